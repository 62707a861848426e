"""Values of a TOML document, of the type that they must have."""

from typing import Any

from bootstrap.formats.projects.reading import Unusable

Table = dict[str, Any]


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
