"""Whom the rules of sudo's files are for."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_WORD = r'(?:"[^"]*"|\\.|[^\s,\\"])+'
_USERS = re.compile(rf"{_WORD}(?:\s*,\s*{_WORD})*")
_NO_RULE = re.compile(r"$|#(?!\d)|@include|Defaults|(Host|Cmnd|Cmd|Runas)_Alias\s")


class Rule(NamedTuple):
    path: str
    # By number, as they are written.
    lines: dict[int, str]
    # Each is a user, %GROUP, #UID, +NETGROUP or ALL.
    names: list[str]


def rules(lines: Iterable[tuple[str, int, str]]) -> list[Rule]:
    """`lines` has each line's file, number and text."""
    found, aliases = [], dict[str, list[str]]()
    for path, written in _joined(lines):
        text = " ".join(line.removesuffix("\\") for line in written.values()).strip()
        if re.match(r"User_Alias\s", text):
            for name, members in re.findall(rf"([A-Z][A-Z0-9_]*)\s*=\s*({_USERS.pattern})", text):
                aliases[name] = _names(members.removesuffix(":"))
        elif not _NO_RULE.match(text) and (users := _USERS.match(text)):
            found.append(Rule(path, written, _names(users[0])))
    return [rule._replace(names=list(_expanded(rule.names, aliases))) for rule in found]


def _joined(lines: Iterable[tuple[str, int, str]]) -> Iterator[tuple[str, dict[int, str]]]:
    written: dict[int, str] = {}
    for path, number, text in lines:
        written[number] = text
        if not text.endswith("\\"):
            yield path, written
            written = {}


def _names(text: str) -> list[str]:
    return [re.sub(r'"|\\(.)', r"\1", word) for word in re.findall(_WORD, text) if not word.startswith("!")]


def _expanded(names: list[str], aliases: dict[str, list[str]]) -> Iterator[str]:
    for name in names:
        others = {key: each for key, each in aliases.items() if key != name}
        yield from _expanded(aliases[name], others) if name in aliases else [name]
