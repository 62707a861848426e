"""A host's variables, such as $SCRATCH, in a profile's paths and settings."""

import re
from collections.abc import Mapping
from typing import NamedTuple

# A folder's name may hold a dollar sign, so a bare variable counts only where a name begins.
_IN_PATH = re.compile(r"\$\{([A-Za-z_]\w*)\}|(?<![^/])\$([A-Z_][A-Z0-9_]*)(?![a-z])", re.ASCII)
_IN_VALUE = re.compile(r"\$\$|\$\{([A-Za-z_]\w*)\}|\$([A-Za-z_]\w*)|(?:^|(?<=:))(~)(?=/|$)", re.ASCII)


class Variable(NamedTuple):
    name: str


Value = list[str | Variable]


def starts_with_one(path: str) -> bool:
    return _IN_PATH.match(path) is not None


def in_path(path: str) -> list[str]:
    return [match[1] or match[2] for match in _IN_PATH.finditer(path)]


def shell_code(text: str) -> str:
    """The first piece that a shell would work out and labstrap does not: $(whoami), ${A:-b}."""
    found = re.findall(r"\$\$|(\$\([^)]*\)|\$\{(?!\w+\})[^}]*\}|`[^`]+`)", text)
    return next(filter(None, found), "")


def expand(path: str, values: Mapping[str, str]) -> str:
    """One that has no value stays as it is written."""
    return _IN_PATH.sub(lambda match: values.get(match[1] or match[2]) or match[0], path)


def parts(value: str) -> Value:
    """Of a setting, as a shell would read it between double quotes. $$ is a dollar sign, and ~ the home."""
    found: Value = []
    position = 0
    for match in _IN_VALUE.finditer(value):
        name = match[1] or match[2] or (match[3] and "HOME")
        found += [value[position : match.start()], Variable(name) if name else "$"]
        position = match.end()
    return [part for part in [*found, value[position:]] if part]


def names(value: Value) -> list[str]:
    return list(dict.fromkeys(part.name for part in value if isinstance(part, Variable)))
