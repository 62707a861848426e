"""pyproject.toml, with its uv.lock."""

import posixpath
import re
from collections.abc import Iterator

from bootstrap.facts import Choices, Project
from bootstrap.formats import requirements
from bootstrap.formats.projects.pip import Lines
from bootstrap.formats.projects.reading import (
    MAX_DEPTH,
    Files,
    Reading,
    Table,
    Unusable,
    among,
    list_at,
    selection,
    table_at,
    texts_at,
    values_under,
)

_ONLY_FOR_UV = ("sources", "index", "index-url", "workspace", "override-dependencies")
# In the directive's own table: {file = [...]} for setuptools, {files = [...]} for hatch.
_DYNAMIC = (("setuptools", "dynamic"), ("hatch", "metadata", "hooks", "requirements_txt"))


def read(files: Files, name: str, document: Table, choices: Choices) -> Reading | None:
    """None if it lists no packages, so that a requirements.txt or setup.py beside it decides."""
    folder, about, tools = posixpath.dirname(name), table_at(document, "project"), table_at(document, "tool")
    uv, poetry, dynamic = table_at(tools, "uv"), table_at(tools, "poetry"), texts_at(about, "dynamic")
    lock, has_other = files.get(folder, "uv.lock"), files.get(folder, "requirements.txt") is not None
    is_poetrys = bool(table_at(poetry, "dependencies")) and "dependencies" not in about
    is_dynamic, is_script = is_poetrys or "dependencies" in dynamic, poetry.get("package-mode") is False
    lists_packages = about.get("dependencies") or (is_dynamic and not is_script)
    is_asked_for = choices.file or choices.extras or choices.groups
    if not (lock is not None or lists_packages or is_asked_for or ((about or is_poetrys) and not has_other)):
        return None
    own = requirements.canonical(str(about.get("name") or poetry.get("name", "")))
    extras, groups, listed = _selected(document, own, choices, is_open=is_poetrys or "optional-dependencies" in dynamic)
    lines = Lines(files)
    lines.add("\n".join(listed), name)
    is_package = bool(uv.get("package", ("build-system" in document or is_dynamic) and not is_script))
    needs_uv, notes = any(key in uv for key in _ONLY_FOR_UV), [*left_out(document, extras), *_only_poetrys(poetry)]
    if choices.no_uv and (lock is not None or needs_uv):
        unused = "uv.lock" if lock is not None else "its [tool.uv] table"
        notes.append(f"{unused} is not used. {choices.no_uv.rstrip('.')}")
        lock, needs_uv = None, False
    # An override may replace the version that a dependency's line asks for.
    named = map(_without_version, lines.named) if "override-dependencies" in uv else lines.named
    project = Project(
        file=name,
        format="pyproject",
        folder=folder,
        lock="" if lock is None else "uv.lock",
        needs_uv=needs_uv or lock is not None,
        python=allowed_python(document),
        pinned_python=pinned_python(files, folder),
        requirements=tuple(dict.fromkeys(named)),
        roots=(f"pip:{own}",) if own and is_package else (),
        selection=selection(extras, groups),
        local=(".", *(each for each in values_under(table_at(uv, "sources"), ("path",)) if each.startswith(".."))),
        notes=tuple(notes),
    )
    itself = [f"-e .[{','.join(extras)}]" if extras else "-e ."] if is_package else []
    is_default = any(isinstance(each, dict) and each.get("default") for each in list_at(uv, "index"))
    step = {
        "is_package": is_package,
        "extras": extras,
        "groups": groups,
        "needs_uv": needs_uv,
        "has_index": "index-url" in uv or is_default,
        # For pip, which cannot read a pyproject.toml as a list of requirements.
        "requirements": "\n".join([*listed, *itself]),
    }
    elsewhere = [each for keys in _DYNAMIC for each in values_under(table_at(tools, *keys), ("file", "files"))]
    elsewhere = [each for each in elsewhere if each.endswith((".txt", ".in"))]
    elsewhere += ["setup.py", "setup.cfg", "requirements.txt"] if is_dynamic else []
    scripts = [about.get(key) for key in ("name", "scripts", "entry-points")]
    described = [files.get(folder, each) for each in elsewhere]
    return Reading(project, step, (listed, itself, scripts, uv, lock, described, poetry))


def _selected(document: Table, own: str, choices: Choices, is_open: bool) -> tuple[list[str], list[str], list[str]]:
    """The extras, the groups, and all the requirements that go with them."""
    about, uv = table_at(document, "project"), table_at(document, "tool", "uv")
    offered, groups = table_at(about, "optional-dependencies"), table_at(document, "dependency-groups")
    if "dev-dependencies" in uv:
        groups = groups | {"dev": [*list_at(groups, "dev"), *list_at(uv, "dev-dependencies")]}
    usual = [*groups] if uv.get("default-groups") == "all" else texts_at(uv, "default-groups")
    usual = usual if "default-groups" in uv else [each for each in groups if each == "dev"]
    chosen = among([each for each in choices.groups or usual if each != "none"], [*groups], "group")
    extras = among(choices.extras, [*offered], "extra", is_open)
    listed = [*texts_at(about, "dependencies"), *(each for group in chosen for each in group_of(groups, group, 0))]
    listed.append(f"{own}[{','.join(extras)}]")
    return extras, chosen, list(dict.fromkeys(without_itself(listed, own, offered, 0)))


def left_out(document: Table, extras: list[str]) -> Iterator[str]:
    if (offered := extras_of(document)) and not extras:
        yield f"its extras {', '.join(offered)} are left out; the answer extras adds them"


def extras_of(document: Table) -> Table:
    return table_at(document, "project", "optional-dependencies") | table_at(document, "tool", "poetry", "extras")


def _only_poetrys(poetry: Table) -> Iterator[str]:
    if groups := [f"the group {each}" for each in table_at(poetry, "group")]:
        yield f"not used without a poetry.lock, which `poetry lock` makes: {', '.join(groups)}"


def allowed_python(document: Table) -> str:
    written = str(table_at(document, "tool", "poetry", "dependencies").get("python", ""))
    ranges = (re.findall(r"([<>=!~^]*) *(\d[\w.*]*)", each) for each in re.split(r"\|+", written))
    poetrys = " | ".join(",".join(_clause(*clause) for clause in each) for each in ranges)
    return str(table_at(document, "project").get("requires-python", "")) or poetrys


def _clause(operator: str, version: str) -> str:
    """One of Poetry's, in the standard notation."""
    if operator in ("", "~") and version.count(".") < 2:
        return f"=={version.removesuffix('.*')}.*"
    return {"^": ">=", "~": "~=", "": "==", "=": "=="}.get(operator, operator) + version


def pinned_python(files: Files, folder: str) -> str:
    pinned = re.search(r"(?m)^(?:cpython[@-])?(3\.\d+)", files.get(folder, ".python-version") or "")
    return pinned[1] if pinned else ""


def _without_version(requirement: str) -> str:
    return requirements.name_of(requirement) + "".join(requirement.partition(";")[1:])


def group_of(groups: Table, name: str, depth: int) -> Iterator[str]:
    if depth > MAX_DEPTH:
        raise Unusable(f"its group '{name}' includes itself")
    for entry in list_at(groups, name):
        if isinstance(entry, dict):
            (included,) = among([str(entry.get("include-group"))], [*groups], "group")
            yield from group_of(groups, included, depth + 1)
        else:
            yield str(entry)


def without_itself(listed: list[str], own: str, offered: Table, depth: int) -> Iterator[str]:
    """A project may name its own extras, as in `all = ["mine[a,b]"]`."""
    spelt = {requirements.canonical(each): each for each in offered}
    for line in listed:
        if requirements.name_of(line) != own:
            yield line
        elif depth < 4 and (extras := re.search(r"\[(.*?)\]", line)):
            names = (spelt.get(requirements.canonical(each.strip()), "") for each in extras[1].split(","))
            included = [each for name in names for each in texts_at(offered, name)]
            yield from without_itself(included, own, offered, depth + 1)
