"""Pipfile, with its lock."""

import posixpath
import re

from bootstrap.facts import Choices, Project
from bootstrap.formats import requirements
from bootstrap.formats.projects import pyproject
from bootstrap.formats.projects.reading import (
    Files,
    Reading,
    Unusable,
    among,
    list_at,
    parse_toml,
    require_uv,
    selection,
    table_at,
    values_under,
)

_NOT_GROUPS = ("source", "packages", "requires", "scripts", "pipenv", "pipfile")


def read(files: Files, name: str, choices: Choices) -> Reading:
    folder = posixpath.dirname(name)
    manifest, lock = posixpath.join(folder, "Pipfile"), files.get(folder, "Pipfile.lock")
    text = files.get(manifest)
    if text is None:
        raise Unusable("the Pipfile that it belongs to is not there")
    document = parse_toml(text, manifest)
    require_uv(choices, "or on your laptop run `pipenv requirements >requirements.txt`, and name that in env_file")
    offered = [key for key in document if key not in _NOT_GROUPS and table_at(document, key)]
    asked = ["dev-packages" if each == "dev" else each for each in choices.groups if each != "none"]
    groups = among(asked, offered, "group")
    listed = {key: each for group in ("packages", *groups) for key, each in table_at(document, group).items()}
    wishes = table_at(document, "requires")
    python = re.match(r"3\.\d+", str(wishes.get("python_version") or wishes.get("python_full_version")))
    left_out = ", ".join(each for each in offered if each not in groups)
    project = Project(
        file=manifest,
        format="pipenv",
        folder=folder,
        lock="" if lock is None else "Pipfile.lock",
        needs_uv=True,
        python=f"=={python[0]}.*" if python else "",
        pinned_python=python[0] if python else pyproject.pinned_python(files, folder),
        roots=tuple(f"pip:{requirements.canonical(each)}" for each in listed),
        selection=selection([], groups),
        local=tuple(posixpath.normpath(each) for each in values_under([*listed.values()], ("path",))),
        notes=(f"its groups {left_out} are left out; the answer groups adds them",) if left_out else (),
    )
    has_index = any(each != "pypi" for each in values_under(list_at(document, "source"), ("name",)))
    step = {"locker": "pipenv", "groups": groups, "has_index": has_index}
    return Reading(project, step, ({key: each for key, each in document.items() if key != "scripts"}, lock, groups))
