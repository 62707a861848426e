"""How a shell asks for completions. It sends the line up to the cursor, and gets a word and its meaning on each line.

click's own scripts put a space after `KEY=`, and take bash's pieces of `KEY=VALUE` for three arguments.
"""

import os

from click.shell_completion import CompletionItem, ShellComplete, add_completion_class, split_arg_string

_CURSOR = "\0"


class _OfLine(ShellComplete):
    name = "line"

    def get_completion_args(self) -> tuple[list[str], str]:
        *before, typed = split_arg_string(os.environ["COMP_LINE"] + _CURSOR)
        return before[1:], typed.removesuffix(_CURSOR)

    def format_completion(self, item: CompletionItem) -> str:
        return f"{item.value}\t{' '.join((item.help or '').split())}"

    def complete(self) -> str:
        """Give whole words. With none, the shell offers files."""
        before, typed = self.get_completion_args()
        option, equals, _ = typed.partition("=")
        start = option + equals if equals and typed.startswith("-") else ""
        words = (each for each in self.get_completions(before, typed) if each.type == "plain")
        return "\n".join(start + self.format_completion(each) for each in words)


def register() -> None:
    add_completion_class(_OfLine)
