"""environment.yml, and the list that `conda list --export` prints."""

import posixpath
import re
from typing import NamedTuple

from bootstrap.facts import Choices, Project
from bootstrap.formats import diffs, requirements, yaml_text
from bootstrap.formats.projects import channels as channel_rules
from bootstrap.formats.projects import cuda, exports
from bootstrap.formats.projects.pip import Lines
from bootstrap.formats.projects.reading import Files, Reading, Unusable
from bootstrap.formats.yaml_text import Node

_OBEYED = ("channels", "dependencies", "variables")
_PLACING = ("name", "prefix")
_ON_LINUX = ("sel(linux)", "sel(unix)")
_SPEC = re.compile(r"\w[^\n;@]{0,400}|https?://\S{1,400}")


class Listed(NamedTuple):
    specs: list[str]
    pip: list[str]
    channels: list[str]
    variables: dict[str, str]
    # The other system that it was exported on; empty if it was not.
    system: str


def read(files: Files, name: str, choices: Choices) -> Reading | None:
    # An env.yaml is as often a program's settings.
    if not (choices.file or name.startswith("environment") or "dependencies" in (files.get(name) or "")):
        return None
    try:
        document = _mapping(yaml_text.parse(files.get(name) or ""), "the file")
    except yaml_text.YamlError as error:
        raise Unusable(f"line {error.line}: {error}") from None
    specs, pip, unknown = _dependencies(document.get("dependencies"))
    prefix = document["prefix"].value if "prefix" in document else ""
    if not specs and not pip:
        raise Unusable("it lists no dependencies")
    variables = {key: _text(each, key) for key, each in _mapping(document.get("variables"), "variables").items()}
    if odd := [key for key in variables if not re.fullmatch(r"(?a)[A-Za-z_]\w*", key)]:
        raise Unusable(f"variables: '{odd[0][:80]}' is not the name of a variable")
    written = [_text(each, "a channel") for each in _list(document.get("channels"), "channels")]
    notes = []
    if placing := [key for key in _PLACING if key in document]:
        notes.append(f"not used, since labstrap names and places the environment: its {' and '.join(placing)}")
    if unknown := [*(key for key in document if key not in (*_OBEYED, *_PLACING)), *unknown]:
        notes.append(f"conda does not install by {', '.join(unknown)}, so that is left out")
    listed = Listed(specs, pip, written, variables, exports.system_of(specs, str(prefix)))
    return _reading(files, name, choices, listed, notes)


def read_list(files: Files, name: str, choices: Choices) -> Reading:
    """What `conda list --export` prints, which is often saved as requirements.txt."""
    text = files.get(name) or ""
    lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
    pip = ["==".join(line.split("=")[:2]) for line in lines if line.endswith("=pypi_0")]
    specs = [line for line in lines if not line.endswith("=pypi_0")]
    if odd := [each for each in specs if not _SPEC.fullmatch(each)]:
        raise Unusable(f"'{diffs.mask(odd[0])[:80]}' is not a conda package")
    platform = re.search(r"(?m)^# platform: (\w+)-", text)
    system = exports.SYSTEMS.get(platform[1], "") if platform else ""
    return _reading(files, name, choices, Listed(specs, pip, [], {}, system), [])


def _reading(files: Files, name: str, choices: Choices, listed: Listed, own_notes: list[str]) -> Reading:
    specs, about_specs = exports.for_linux(listed.specs, listed.system)
    text, about_pip = exports.installable("".join(f"{line}\n" for line in listed.pip))
    python = next((each for each in specs if requirements.name_of(each) == "python"), "")
    plan = channel_rules.plan(listed.channels, specs, choices, adds_python=not python)
    lines, folder, variables = Lines(files), posixpath.dirname(name), listed.variables
    lines.add(text, name)
    notes = [*about_specs, *about_pip, *plan.notes, *own_notes]
    project = Project(
        file=name,
        format="conda",
        folder=folder,
        python=python,
        # A virtual package, such as __cuda, is never installed.
        conda=tuple(requirements.from_conda(each) for each in specs if not each.startswith("__")),
        requirements=tuple(dict.fromkeys(lines.named)),
        channels=tuple(map(diffs.mask, plan.channels)),
        has_variables=bool(variables),
        local=tuple(lines.local),
        notes=tuple(notes),
    )
    step = {"specs": plan.specs, "channels": plan.channels, "requirements": text, "variables": variables}
    further = [*lines.included, *lines.descriptions(folder), *variables.items(), *plan.unusual, *cuda.identity(choices)]
    # Without the prefix, the stamp has the shape that existing environments have stored.
    return Reading(
        project,
        {**step, **cuda.keys(choices, specs)},
        ([each.removeprefix("conda-forge::") for each in specs], text, *further),
    )


def _dependencies(node: Node | None) -> tuple[list[str], list[str], list[str]]:
    """Specs for conda, lines for pip, and the keys that mean nothing."""
    specs, pip, unknown = [], [], []
    for entry in _list(node, "dependencies"):
        inner = {"sel(unix)": entry} if isinstance(entry.value, str) else _mapping(entry, "a dependency")
        for key, value in inner.items():
            if key == "pip":
                pip += [_text(each, "a line for pip") for each in _list(value, "pip")]
            elif key in _ON_LINUX and (spec := _text(value, "a dependency")):
                if not _SPEC.fullmatch(spec):
                    raise Unusable(f"line {value.line}: '{diffs.mask(spec)[:80]}' is not a conda package")
                specs.append(spec)
            elif not key.startswith("sel("):
                unknown.append(key)
    return specs, pip, unknown


def _mapping(node: Node | None, what: str) -> dict[str, Node]:
    if node is None or node.value == "":
        return {}
    if not isinstance(node.value, tuple):
        raise Unusable(f"line {node.line}: {what} must be written as KEY: VALUE")
    return {str(key.value): value for key, value in node.value}


def _list(node: Node | None, what: str) -> list[Node]:
    if node is None or node.value == "":
        return []
    if not isinstance(node.value, list):
        raise Unusable(f"line {node.line}: {what} must be a list, with a dash before each entry")
    return node.value


def _text(node: Node, what: str) -> str:
    if not isinstance(node.value, str):
        raise Unusable(f"line {node.line}: {what} must be plain text")
    return node.value
