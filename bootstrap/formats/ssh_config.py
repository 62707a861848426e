"""Reading the lines of an ssh config. What they add up to is left to `ssh -G`."""

import re
import shlex
from typing import NamedTuple

_DIRECTIVE = re.compile(r"\s*([A-Za-z0-9]+)(?:\s*=\s*|\s+)(.*)")


class Directive(NamedTuple):
    line: int
    keyword: str
    arguments: list[str]
    # The Host or Match line that it falls under, as lower-case words; empty above the first one.
    scope: tuple[str, ...]

    @property
    def applies_to_all(self) -> bool:
        return self.scope in ((), ("host", "*"), ("match", "all"))


def directives(text: str) -> list[Directive]:
    found = []
    scope: tuple[str, ...] = ()
    for number, line in enumerate(text.split("\n"), 1):
        match = _DIRECTIVE.match(line)
        if match is None:
            continue
        try:
            arguments = shlex.split(match[2], comments=True)
        except ValueError:
            arguments = match[2].split()
        keyword = match[1].lower()
        if keyword in ("host", "match"):
            scope = (keyword, *(argument.lower() for argument in arguments))
        found.append(Directive(number, keyword, arguments, scope))
    return found


def is_literal(pattern: str) -> bool:
    return not re.search(r"[*?!]", pattern)


def parse_resolved(output: str) -> dict[str, list[str]]:
    """The output of `ssh -G`."""
    options: dict[str, list[str]] = {}
    for line in output.splitlines():
        keyword, _, value = line.partition(" ")
        options.setdefault(keyword, []).append(value)
    return options


class Destination(NamedTuple):
    user: str
    host: str
    port: int | None


def parse_destination(text: str) -> Destination | None:
    """`[user@]host[:port]`, also as an ssh:// address."""
    match = re.fullmatch(
        r"(?:ssh://)?(?:(\w[\w.@+-]*)@)?(?:\[([0-9a-fA-F:.]+)\]|([A-Za-z0-9_][\w.-]*))(?::([0-9]{1,5}))?", text
    )
    if match is None or not 0 < int(match[4] or 22) < 65536:
        return None
    return Destination(match[1] or "", match[2] or match[3], int(match[4]) if match[4] else None)
