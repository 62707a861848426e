"""poetry.lock, pdm.lock and pylock.toml, with the pyproject.toml that they belong to."""

import posixpath
import re
from typing import NamedTuple

from bootstrap.facts import Choices, Project
from bootstrap.formats import requirements
from bootstrap.formats.projects import pyproject
from bootstrap.formats.projects.pip import Lines
from bootstrap.formats.projects.reading import (
    Files,
    Reading,
    Table,
    among,
    require_uv,
    selection,
    table_at,
    texts_at,
)


class _Chosen(NamedTuple):
    extras: list[str]
    groups: list[str]
    # The packages to import. Those of a group count only if the member has asked for it, since a tool for
    # developers, which no job uses, often does not import at its locked version.
    named: list[str]
    is_package: bool


def read(files: Files, name: str, lock: str, document: Table, choices: Choices) -> Reading:
    """With no `lock`, it is a project that only Poetry can read."""
    require_uv(choices, "env_file=pyproject.toml or a requirements.txt takes the site's versions instead")
    folder, about, tools = posixpath.dirname(name), table_at(document, "project"), table_at(document, "tool")
    gist = (files.get(folder, lock) or "") if lock else ""
    tool = "pylock" if lock.startswith("pylock.") else "pdm" if lock == "pdm.lock" else "poetry"
    # A package's own lines follow the lock's.
    header = gist.partition("[[packages]]")[0]
    if tool == "pylock":
        chosen = _of_pylock(document, header, choices)
    else:
        chosen = (_of_pdm if tool == "pdm" else _of_poetry)(document, choices)
    own = requirements.canonical(str(about.get("name") or table_at(tools, "poetry").get("name", "")))
    asked = [*texts_at(about, "dependencies"), f"{own}[{','.join(chosen.extras)}]"]
    lines = Lines(files)
    lines.add("\n".join(pyproject.without_itself(asked, own, table_at(about, "optional-dependencies"), 0)), name)
    named = [*map(requirements.name_of, lines.named), *chosen.named, *([own] if chosen.is_package else [])]
    allowed = re.search(r"""(?m)^requires-python = ["'](.*)["']""", header)
    project = Project(
        file=name,
        format="pyproject",
        folder=folder,
        lock=lock,
        needs_uv=True,
        python=allowed[1] if allowed else pyproject.allowed_python(document),
        pinned_python=_only_python(gist) or pyproject.pinned_python(files, folder),
        # Poetry and PDM tell whether their locks are out of date. For pylock.toml, these must.
        requirements=tuple(dict.fromkeys(lines.named)) if tool == "pylock" else (),
        roots=tuple(dict.fromkeys(f"pip:{requirements.canonical(each)}" for each in named if each)),
        selection=selection(chosen.extras, chosen.groups),
        local=(".",) if document else (),
        notes=() if tool == "pylock" else tuple(pyproject.left_out(document, chosen.extras)),
    )
    step = {"locker": tool, "is_package": chosen.is_package, "extras": chosen.extras, "groups": chosen.groups}
    step |= {"has_own_groups": bool(choices.groups)}
    described = [about.get(key) for key in ("name", "scripts", "entry-points", "requires-python", "dependencies")]
    listed = [about.get("optional-dependencies"), document.get("dependency-groups"), tools.get(tool)]
    return Reading(project, step, (gist, step, described, listed))


def _of_poetry(document: Table, choices: Choices) -> _Chosen:
    poetry, standard = table_at(document, "tool", "poetry"), table_at(document, "dependency-groups")
    groups = {name: _names(standard, name) for name in standard}
    for name in table_at(poetry, "group"):
        groups[name] = [*groups.get(name, []), *table_at(poetry, "group", name, "dependencies")]
    if older := table_at(poetry, "dev-dependencies"):
        groups["dev"] = [*groups.get("dev", []), *older]
    # As `poetry install` does.
    usual = [name for name in groups if not table_at(poetry, "group", name).get("optional")]
    chosen = among([each for each in choices.groups or usual if each != "none"], [*groups], "group")
    named = [*table_at(poetry, "dependencies"), *(each for name in chosen if choices.groups for each in groups[name])]
    is_package = "build-system" in document and poetry.get("package-mode") is not False
    return _Chosen(_extras(document, choices), chosen, [each for each in named if each != "python"], is_package)


def _of_pdm(document: Table, choices: Choices) -> _Chosen:
    pdm = table_at(document, "tool", "pdm")
    groups = table_at(pdm, "dev-dependencies") | table_at(document, "dependency-groups")
    chosen = among([each for each in choices.groups or groups if each != "none"], [*groups], "group")
    is_application = pdm.get("distribution") is False or pdm.get("package-type") == "application"
    is_package = "name" in table_at(document, "project") and "build-system" in document and not is_application
    named = [each for name in chosen if choices.groups for each in _names(groups, name)]
    return _Chosen(_extras(document, choices), chosen, named, is_package)


def _of_pylock(document: Table, header: str, choices: Choices) -> _Chosen:
    """Only a lock that lists extras or groups can be asked for them."""

    def chosen(wanted: list[str], key: str, noun: str) -> list[str]:
        line = re.search(rf"(?m)^{key} = (.*)", header)
        offered = re.findall(r"""["']([^"']+)["']""", line[1]) if line else []
        return among(wanted, offered, noun, is_open=bool(line and "]" not in line[1]))

    extras = chosen(list(choices.extras), "extras", "extra")
    groups = chosen([each for each in choices.groups if each != "none"], "dependency-groups", "group")
    if groups:
        # A group that is asked for would otherwise take the place of the usual ones.
        usual = re.search(r"(?m)^default-groups = (.*)", header)
        groups = list(dict.fromkeys([*re.findall(r"""["']([^"']+)["']""", usual[1] if usual else ""), *groups]))
    is_package = "name" in table_at(document, "project") and "build-system" in document
    return _Chosen(extras, groups, [], is_package)


def _extras(document: Table, choices: Choices) -> list[str]:
    return among(choices.extras, [*pyproject.extras_of(document)], "extra")


def _names(groups: Table, name: str) -> list[str]:
    return [requirements.name_of(each.removeprefix("-e ")) for each in pyproject.group_of(groups, name, 0)]


def _only_python(gist: str) -> str:
    """The one version for which a lock has compiled wheels, as when pip wrote it."""
    versions = set(re.findall(r"-cp3(\d+)-cp3", gist))
    return f"3.{versions.pop()}" if len(versions) == 1 else ""
