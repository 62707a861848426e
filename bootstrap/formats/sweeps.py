"""A sweep: lists of values, of which each combination is one task of an array. Tasks are counted from 1."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence

# By name, the values that it takes.
Sweep = Mapping[str, Sequence[str]]

_MOST = 1000
_NAME = r"[A-Za-z_][\w.-]*"


def read(texts: Iterable[str]) -> dict[str, list[str]]:
    r"""Read texts such as lr=0.1,0.01. A comma within a value is written as \,."""
    sweep: dict[str, list[str]] = {}
    for text in texts:
        name, _, listed = (part.strip() for part in text.partition("="))
        values = [value.strip().replace(r"\,", ",") for value in re.split(r"(?<!\\),", listed)]
        if not (re.fullmatch(_NAME, name) and all(values)):
            raise ValueError(f"'{text}' is not a name with its values, such as lr=0.1,0.01")
        if name in sweep:
            raise ValueError(f"{name} is given twice; put all its values in one list")
        sweep[name] = values
    if size(sweep) > _MOST:
        raise ValueError(f"that makes {size(sweep):,} tasks, and a sweep has at most {_MOST:,}")
    return sweep


def size(sweep: Sweep) -> int:
    return math.prod(map(len, sweep.values()))


def values_of(sweep: Sweep, task: str) -> dict[str, str]:
    """Give one task's values. The last name changes fastest, as in nested loops."""
    rest, found = int(task or 1) - 1, {}
    for name in reversed(list(sweep)):
        rest, position = divmod(rest, len(sweep[name]))
        found[name] = sweep[name][position]
    return {name: found[name] for name in sweep}


def filled(text: str, values: Mapping[str, str]) -> str:
    """Put the values in the place of {NAME}. Any other braces stay."""
    return re.sub(rf"\{{({_NAME})\}}", lambda found: values.get(found[1], found[0]), text)


def unused(sweep: Sweep, texts: Sequence[str]) -> list[str]:
    return [name for name in sweep if not any(f"{{{name}}}" in text for text in texts)]


def shown(values: Mapping[str, str]) -> str:
    return " ".join(f"{name}={value}" for name, value in values.items())
