"""questionary, drawn on stderr, with Ctrl-C and Ctrl-D both meaning stop."""

import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import questionary
from prompt_toolkit.application import get_app
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.output import ColorDepth, create_output

from bootstrap.reports.style import wrapped

_WORD = re.compile(r"[^\s,]+")


def text(message: str, default: str, problem: Callable[[str], str], help: str = "", words: Sequence[str] = ()) -> str:
    """`words` are offered while typing."""
    settings: dict[str, Any] = {"default": default, "validate": lambda typed: problem(typed) or True}
    if words:
        settings["completer"] = WordCompleter(list(words), ignore_case=True, match_middle=True, pattern=_WORD)
    return str(_ask(questionary.text, _closed(message), instruction=help and f"{_below(help)}\n  >", **settings))


def select(message: str, titles: Mapping[str, str], default: str | None = None, help: str = "") -> str:
    """`titles` maps each value to what is shown for it."""
    choices = [questionary.Choice(title, value) for value, title in titles.items()]
    settings = {"default": default if default in titles else None, "instruction": _below(help) if help else None}
    return str(_ask(questionary.select, message, choices=choices, **settings))


def password(message: str) -> str:
    return str(_ask(questionary.password, _closed(message)))


def tick(message: str, titles: Mapping[str, str]) -> list[str]:
    choices = [questionary.Choice(title, value) for value, title in titles.items()]
    return list(_ask(questionary.checkbox, message, choices=choices))


def confirm(message: str, default: bool, help: str = "") -> bool:
    # Otherwise "y" alone answers, and the Enter after it answers the next question.
    instruction = f"{_below(help)}\n  {'(Y/n)' if default else '(y/N)'} " if help else None
    return bool(_ask(questionary.confirm, message, default=default, auto_enter=False, instruction=instruction))


def decide(message: str, keys: Mapping[str, str]) -> str:
    """As `confirm`, with further keys that answer at once. Returns y, n or one of those."""
    bindings = KeyBindings()
    for key in keys:
        bindings.add(key, filter=~has_text)(lambda event: event.app.exit(result=event.data))
    listed = "".join(f", {key}: {meaning}" for key, meaning in keys.items())
    settings = {"validate": lambda typed: typed.strip().lower() in ("", "y", "yes", "n", "no") or "type y or n"}
    typed = _ask(questionary.text, message, instruction=f"(Y/n{listed})", key_bindings=bindings, **settings)
    return str(typed).strip().lower()[:1] or "y"


@Condition
def has_text() -> bool:
    return bool(get_app().current_buffer.text)


def _closed(message: str) -> str:
    return message if message.endswith(("?", ":", ".")) else f"{message}:"


def _below(help: str) -> str:
    return "".join(f"\n{line}" for line in wrapped(help, 2))


def _ask(kind: Callable[..., questionary.Question], message: str, **settings: Any) -> Any:
    depth = ColorDepth.MONOCHROME if os.environ.get("NO_COLOR") else None
    try:
        return kind(message, output=create_output(sys.stderr), color_depth=depth, **settings).unsafe_ask()
    except EOFError:
        raise KeyboardInterrupt from None
