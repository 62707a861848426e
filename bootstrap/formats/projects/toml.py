"""pyproject.toml and pixi.toml, with their lock files."""

import posixpath
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from bootstrap.errors import did_you_mean
from bootstrap.facts import Choices, Project
from bootstrap.formats import requirements
from bootstrap.formats.projects.pip import Lines
from bootstrap.formats.projects.reading import Files, Reading, Unusable

Table = dict[str, Any]
_MAX_DEPTH = 20


def read(files: Files, name: str, choices: Choices) -> Reading | None:
    folder, base = posixpath.split(name)
    is_pixis = base.startswith("pixi") and files.get(folder, "pixi.toml") is not None
    manifest = posixpath.join(folder, "pixi.toml" if is_pixis else "pyproject.toml")
    text = files.get(manifest)
    if text is None:
        raise Unusable(f"the {'pixi' if 'pixi' in base else 'pyproject'}.toml that it belongs to is not there")
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Unusable(f"{posixpath.basename(manifest)} is not valid TOML: {error}") from None
    pixi = document if is_pixis else _table(document, "tool", "pixi")
    if base.startswith("pixi") or (base != "uv.lock" and (pixi.get("workspace") or pixi.get("project"))):
        own = [] if is_pixis else _texts(_table(document, "project"), "dependencies")
        return _pixi(files, manifest, pixi, own, choices)
    return _pyproject(files, manifest, document, choices)


def _pixi(files: Files, name: str, manifest: Table, own: list[str], choices: Choices) -> Reading:
    folder, environments = posixpath.dirname(name), ["default", *_table(manifest, "environments")]
    if not (_table(manifest, "workspace") or _table(manifest, "project")):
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
    return Reading(project, {"pixi_env": chosen}, (manifest, own, lock, chosen))


def _channels(manifest: Table) -> Iterator[str]:
    listed = (_table(manifest, "workspace") or _table(manifest, "project")).get("channels")
    for each in listed if isinstance(listed, list) else []:
        yield re.sub(r"//[^/]*@", "//", str(each.get("channel") if isinstance(each, dict) else each))


def _dependency_keys(table: Table, depth: int) -> Iterator[str]:
    """Of every feature. Only those that pixi has installed are ever looked for."""
    for key, value in table.items():
        manager = {"dependencies": "conda", "pypi-dependencies": "pip"}.get(key)
        if manager and isinstance(value, dict):
            yield from (f"{manager}:{requirements.canonical(name)}" for name in value)
        elif isinstance(value, dict) and depth < 4:
            yield from _dependency_keys(value, depth + 1)


def _pyproject(files: Files, name: str, document: Table, choices: Choices) -> Reading | None:
    folder, about, uv = posixpath.dirname(name), _table(document, "project"), _table(document, "tool", "uv")
    lock, offered = files.get(folder, "uv.lock"), _table(about, "optional-dependencies")
    groups = _table(document, "dependency-groups")
    groups = groups | (
        {"dev": [*_list(groups, "dev"), *_list(uv, "dev-dependencies")]} if "dev-dependencies" in uv else {}
    )
    is_poetrys = bool(_table(document, "tool", "poetry", "dependencies")) and "dependencies" not in about
    is_dynamic = is_poetrys or "dependencies" in _texts(about, "dynamic")
    says_something = is_dynamic or about.get("dependencies") or offered or (about and groups)
    is_only_file = about and files.get(folder, "requirements.txt") is None
    if not (lock is not None or says_something or is_only_file or choices.file):
        return None
    extras = _among(choices.extras, [*offered], "extra", is_open=is_dynamic)
    usual = [*groups] if uv.get("default-groups") == "all" else _texts(uv, "default-groups")
    usual = usual if "default-groups" in uv else [each for each in groups if each == "dev"]
    chosen = _among([each for each in choices.groups or usual if each != "none"], [*groups], "group")
    own = requirements.canonical(str(about.get("name") or _table(document, "tool", "poetry").get("name", "")))
    listed = [*_texts(about, "dependencies"), *(each for group in chosen for each in _group(groups, group, 0))]
    listed = list(dict.fromkeys(_without_itself([*listed, f"{own}[{','.join(extras)}]"], own, offered, 0)))
    lines = Lines(files)
    lines.add("\n".join(listed), name)
    is_package = bool(uv.get("package", "build-system" in document or is_dynamic))
    needs_uv = any(key in uv for key in ("sources", "index", "index-url", "workspace", "override-dependencies"))
    notes = (
        [f"its extras {', '.join(offered)} are left out; the answer extras adds them"] if offered and not extras else []
    )
    if files.get(folder, "poetry.lock") is not None and lock is None:
        notes.append("poetry.lock is not used, since only Poetry reads it")
    if choices.no_uv and (lock is not None or needs_uv):
        notes.append(
            f"{'uv.lock' if lock is not None else 'its [tool.uv] table'} is not used. {choices.no_uv.rstrip('.')}"
        )
        lock, needs_uv = None, False
    pinned = re.search(r"(?m)^(?:cpython[@-])?(3\.\d+)", files.get(folder, ".python-version") or "")
    # An override may replace the version that a dependency's line asks for.
    named = map(_without_version, lines.named) if "override-dependencies" in uv else lines.named
    project = Project(
        file=name,
        format="pyproject",
        folder=folder,
        lock="" if lock is None else "uv.lock",
        python=str(about.get("requires-python", "")),
        pinned_python=pinned[1] if pinned else "",
        requirements=tuple(dict.fromkeys(named)),
        roots=(f"pip:{own}",) if own and is_package else (),
        selection=(*(f"extra {each}" for each in extras), *(f"group {each}" for each in chosen)),
        local=(".",),
        notes=tuple(notes),
    )
    itself = [f"-e .[{','.join(extras)}]" if extras else "-e ."] if is_package else []
    indexes = [each for each in _list(uv, "index") if isinstance(each, dict)]
    step = {
        "project": own,
        "is_package": is_package,
        "extras": extras,
        "groups": chosen,
        "needs_uv": needs_uv,
        "has_index": "index-url" in uv or any(each.get("default") for each in indexes),
        # For pip, which cannot read a pyproject.toml as a list of requirements.
        "requirements": "\n".join([*listed, *itself]),
    }
    described = (
        [files.get(folder, each) for each in ("setup.py", "setup.cfg", "requirements.txt")] if is_dynamic else []
    )
    scripts = [about.get(key) for key in ("name", "scripts", "entry-points")]
    return Reading(project, step, (listed, itself, scripts, uv, lock, described, _table(document, "tool", "poetry")))


def _without_version(requirement: str) -> str:
    return requirements.name_of(requirement) + "".join(requirement.partition(";")[1:])


def _among(names: list[str] | tuple[str, ...], offered: list[str], noun: str, is_open: bool = False) -> list[str]:
    spelt = {requirements.canonical(each): each for each in offered}
    for name in (each for each in names if requirements.canonical(each) not in spelt and not is_open):
        raise Unusable(f"it has no {noun} '{name}'. {did_you_mean(name, offered)}".strip())
    return [spelt.get(requirements.canonical(each), each) for each in names]


def _group(groups: Table, name: str, depth: int) -> Iterator[str]:
    if depth > _MAX_DEPTH:
        raise Unusable(f"its group '{name}' includes itself")
    for entry in _list(groups, name):
        if isinstance(entry, dict):
            (included,) = _among([str(entry.get("include-group"))], [*groups], "group")
            yield from _group(groups, included, depth + 1)
        else:
            yield str(entry)


def _without_itself(listed: list[str], own: str, offered: Table, depth: int) -> Iterator[str]:
    """A project may name its own extras, as in `all = ["mine[a,b]"]`."""
    spelt = {requirements.canonical(each): each for each in offered}
    for line in listed:
        if requirements.name_of(line) != own:
            yield line
        elif depth < 4 and (extras := re.search(r"\[(.*?)\]", line)):
            names = (spelt.get(requirements.canonical(each.strip()), "") for each in extras[1].split(","))
            yield from _without_itself(
                [each for name in names for each in _texts(offered, name)], own, offered, depth + 1
            )


def _table(table: Table, *keys: str) -> Table:
    for key in keys:
        if not isinstance(table := table.get(key, {}), dict):
            raise Unusable(f"{key} must be a table")
    return table


def _list(table: Table, key: str) -> list[Any]:
    if not isinstance(found := table.get(key, []), list):
        raise Unusable(f"{key} must be a list")
    return found


def _texts(table: Table, key: str) -> list[str]:
    return list(map(str, _list(table, key)))
