"""What the readers of a project's files share."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from bootstrap.errors import did_you_mean
from bootstrap.facts import Choices, Project
from bootstrap.formats import requirements

MAX_DEPTH = 20
# A TOML table.
Table = dict[str, Any]


class Unusable(Exception):
    """Why the file's own tool would refuse it."""


class Reading(NamedTuple):
    project: Project
    # Keys for the installer's step. They are never saved, as they may hold a password.
    step: dict[str, Any] = {}
    # All that an environment depends on. Its hash is the stamp.
    identity: tuple[object, ...] = ()


class Files:
    """Notes which files were asked for, so that those not yet at hand can be fetched."""

    def __init__(self, texts: dict[str, str]) -> None:
        self._texts = texts
        self.asked: dict[str, None] = {}

    def get(self, *parts: str) -> str | None:
        path = posixpath.normpath(posixpath.join(*parts))
        self.asked[path] = None
        return self._texts.get(path)


def table_at(table: Table, *keys: str) -> Table:
    for key in keys:
        if not isinstance(table := table.get(key, {}), dict):
            raise Unusable(f"{key} must be a table")
    return table


def list_at(table: Table, key: str) -> list[Any]:
    if not isinstance(found := table.get(key, []), list):
        raise Unusable(f"{key} must be a list")
    return found


def texts_at(table: Table, key: str) -> list[str]:
    return list(map(str, list_at(table, key)))


def values_under(node: object, keys: tuple[str, ...], depth: int = 0) -> Iterator[str]:
    """The texts under those keys, wherever they stand."""
    if depth < MAX_DEPTH and isinstance(node, dict):
        for key, value in node.items():
            if key in keys and not isinstance(value, dict):
                yield from map(str, value if isinstance(value, list) else [value])
            else:
                yield from values_under(value, keys, depth + 1)
    elif depth < MAX_DEPTH and isinstance(node, list):
        yield from (each for entry in node for each in values_under(entry, keys, depth + 1))


def among(names: Sequence[str], offered: list[str], noun: str, is_open: bool = False) -> list[str]:
    """The names as the file spells them. With `is_open`, the file need not offer them."""
    spelt = {requirements.canonical(each): each for each in offered}
    for name in (each for each in names if requirements.canonical(each) not in spelt and not is_open):
        raise Unusable(f"it has no {noun} '{name}'. {did_you_mean(name, offered)}".strip())
    return [spelt.get(requirements.canonical(each), each) for each in names]


def selection(extras: list[str], groups: list[str]) -> tuple[str, ...]:
    return (*(f"extra {each}" for each in extras), *(f"group {each}" for each in groups))


def parse_toml(text: str, name: str) -> Table:
    import tomllib

    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Unusable(f"{posixpath.basename(name)} is not valid TOML: {error}") from None


def require_uv(choices: Choices, instead: str) -> None:
    """Refuse a file that only uv installs, at a site that asks for pip and its own wheels."""
    if choices.no_uv:
        ways = f"The answer wheelhouse_only=no installs it as it is; {instead}"
        raise Unusable(f"it cannot be obeyed here. {choices.no_uv.rstrip('.')}. {ways}")
