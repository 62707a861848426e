"""pixi.toml, or pixi's tables in a pyproject.toml."""

import posixpath
from collections.abc import Iterator

from bootstrap.errors import did_you_mean
from bootstrap.facts import Choices, Project
from bootstrap.formats import diffs, requirements
from bootstrap.formats.projects import cuda
from bootstrap.formats.projects.reading import Files, Reading, Table, Unusable, table_at, values_under


def read(files: Files, name: str, manifest: Table, own: list[str], choices: Choices) -> Reading:
    folder, environments = posixpath.dirname(name), ["default", *table_at(manifest, "environments")]
    if not (table_at(manifest, "workspace") or table_at(manifest, "project")):
        raise Unusable("it has no [workspace] table")
    chosen = choices.pixi_env or "default"
    if chosen not in environments:
        raise Unusable(f"it has no environment '{chosen}'. {did_you_mean(chosen, environments)}")
    lock = files.get(folder, "pixi.lock")
    roots = [*_dependency_keys(manifest, 0), *(f"pip:{requirements.name_of(each)}" for each in own)]
    project = Project(
        file=name,
        format="pixi",
        folder=folder,
        lock="" if lock is None else "pixi.lock",
        channels=tuple(_channels(manifest)),
        has_variables=True,
        roots=tuple(dict.fromkeys(roots)),
        local=(".",),
        notes=(f"its environment is {chosen}; the answer pixi_env picks another",) if environments[1:] else (),
    )
    needed = [f"__cuda={each}" for each in values_under(manifest, ("cuda",))]
    step = {"pixi_env": chosen} | cuda.keys(choices, needed)
    return Reading(project, step, (manifest, own, lock, chosen, *cuda.identity(choices)))


def _channels(manifest: Table) -> Iterator[str]:
    listed = (table_at(manifest, "workspace") or table_at(manifest, "project")).get("channels")
    for each in listed if isinstance(listed, list) else []:
        if each != "nodefaults":
            yield diffs.mask(str(each.get("channel") if isinstance(each, dict) else each))


def _dependency_keys(table: Table, depth: int) -> Iterator[str]:
    """Of every feature. Only those that pixi has installed are ever looked for."""
    for key, value in table.items():
        manager = {"dependencies": "conda", "pypi-dependencies": "pip"}.get(key)
        if manager and isinstance(value, dict):
            yield from (f"{manager}:{requirements.canonical(name)}" for name in value)
        elif isinstance(value, dict) and depth < 4:
            yield from _dependency_keys(value, depth + 1)
