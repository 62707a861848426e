"""Whom the rules of sudo's files are for, and what they let them run."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_WORD = r'(?:"[^"]*"|\\.|[^\s,\\"])+'
_USERS = re.compile(rf"{_WORD}(?:\s*,\s*{_WORD})*")
_NO_RULE = re.compile(r"$|#(?!\d)|@include|Defaults|(Host|Runas)_Alias\s")
# What comes before a command: whom it runs as, tags, options, and a further list of hosts.
_PREFIX = re.compile(
    r"\([^)]*\)|\b(?:NO)?(?:PASSWD|EXEC|SETENV|MAIL|FOLLOW|INTERCEPT|LOG_\w+):|\b[A-Z_]{3,}=\S+(?= +\S)"
)
_ANYTHING = re.compile(r"ALL|\S*/(\S*[*?]\S*)?|\S*/(sh|bash|dash|zsh|fish|tcsh|su|sudo|env)( -\w*)*( root| \*)?")


class Rule(NamedTuple):
    path: str
    # By number, as they are written.
    lines: dict[int, str]
    # Each is a user, %GROUP, #UID, +NETGROUP or ALL.
    names: list[str]
    commands: list[str]

    @property
    def allows_anything(self) -> bool:
        """Tell whether it gives every command, a whole folder of them, or a shell."""
        return not self.commands or any(map(_ANYTHING.fullmatch, self.commands))


def rules(lines: Iterable[tuple[str, int, str]]) -> list[Rule]:
    """`lines` has each line's file, number and text."""
    found, aliases, command_aliases = [], dict[str, list[str]](), dict[str, list[str]]()
    for path, written in _joined(lines):
        text = " ".join(line.removesuffix("\\") for line in written.values()).strip()
        if re.match(r"User_Alias\s", text):
            for name, members in re.findall(rf"([A-Z][A-Z0-9_]*)\s*=\s*({_USERS.pattern})", text):
                aliases[name] = _names(members.removesuffix(":"))
        elif re.match(r"Cmn?d_Alias\s", text):
            for name, commands in re.findall(r"([A-Z][A-Z0-9_]*)\s*=((?:\\.|[^:\\])*)", text):
                command_aliases[name] = _commands(commands)
        elif not _NO_RULE.match(text) and (users := _USERS.match(text)):
            found.append(Rule(path, written, _names(users[0]), _commands(text.partition("=")[2])))
    return [
        rule._replace(
            names=list(_expanded(rule.names, aliases)), commands=list(_expanded(rule.commands, command_aliases))
        )
        for rule in found
    ]


def _commands(text: str) -> list[str]:
    """List those that are allowed. One that is taken out again with ! restricts nothing that can be relied on."""
    text = re.sub(r"(?<!\\):(?:\s*[\w.*-]+\s*,?)+=", ",", re.sub(r"\s#(?!\d).*", "", text))
    commands = (" ".join(each.split()) for each in re.split(r"(?<!\\),", _PREFIX.sub(" ", text)))
    return [each for each in commands if each and not each.startswith("!")]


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
