"""Writing a project into a folder in which people may have worked since the last export."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from bootstrap.errors import Refusal
from bootstrap.formats.yaml_text import ANSIBLE_TAGS
from bootstrap.writer import LocalDisk, digest

_RECORD = ".labstrap-export.json"


class Content(NamedTuple):
    data: bytes
    is_program: bool = False


class Template(str):
    """Text that Ansible is meant to evaluate."""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        # Ansible would evaluate these marks.
        tag = "!unsafe" if any(mark in text for mark in ("{{", "{%", "{#", "#jinja2:")) else "tag:yaml.org,2002:str"
        return self.represent_scalar(tag, text, "|" if "\n" in text else '"' if tag == "!unsafe" else None)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(Template, lambda dumper, text: dumper.represent_str(str(text)))


class _EvaluatedDumper(yaml.SafeDumper):
    def represent_marked(self, value: dict[str, Any]) -> yaml.Node:
        for tag, key in ANSIBLE_TAGS.items():
            if value.keys() == {key}:
                return self.represent_scalar(tag, value[key], "|" if "\n" in value[key] else '"')
        return self.represent_dict(value)


_EvaluatedDumper.add_representer(dict, _EvaluatedDumper.represent_marked)


def as_yaml(value: Any, is_evaluated: bool = False) -> Content:
    dumper = _EvaluatedDumper if is_evaluated else _Dumper
    text = yaml.dump(value, Dumper=dumper, sort_keys=False, allow_unicode=True, width=1000, explicit_start=True)
    return Content(text.encode())


def copied(source: Path, to: str) -> dict[str, Content]:
    """With real files in the place of links."""
    found = {}
    for folder, inner, names in os.walk(source, followlinks=True):
        inner[:] = [name for name in inner if name not in ("__pycache__", ".git")]
        for path in (Path(folder, name) for name in names):
            found[f"{to}/{path.relative_to(source)}"] = Content(path.read_bytes(), bool(path.stat().st_mode & 0o100))
    return found


def write(folder: Path, files: dict[str, Content]) -> list[str]:
    """Only what is still as labstrap wrote it is replaced or deleted. Returns the edited files that are out of date."""
    disk, earlier, outdated = LocalDisk(), _written_before(folder), []

    def put(name: str, content: Content) -> None:
        path = str(folder / name)
        disk.make_directories(os.path.dirname(path), None)
        if (present := disk.read(path)) != content.data:
            disk.write(path, content.data, present, 0o755 if content.is_program else None, None)

    record = {name: digest(content.data) for name, content in files.items()}
    for name, content in files.items():
        present = disk.read(str(folder / name))
        if present is None or digest(present) in (earlier.get(name), record[name]):
            put(name, content)
        elif record[name] != earlier.get(name):
            put(f"{name}.new", content)
            outdated.append(name)
    for name in earlier.keys() - files.keys():
        path = folder / name
        if path.resolve().is_relative_to(folder.resolve()) and digest(disk.read(str(path))) == earlier[name]:
            path.unlink()
            while (path := path.parent) != folder and disk.remove_if_empty(str(path)):
                pass
    put(_RECORD, Content(json.dumps(record, indent=1, sort_keys=True).encode()))
    return outdated


def _written_before(folder: Path) -> dict[str, str]:
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return {}
    try:
        return dict(json.loads((folder / _RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        next_step = "Name a folder that is empty, does not exist, or holds an earlier export."
        raise Refusal(f"{folder} is not an empty folder", next_step=next_step) from None
