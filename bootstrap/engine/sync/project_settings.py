"""A project's own settings, in labstrap.toml or under [tool.labstrap] in pyproject.toml."""

import glob
import os
import posixpath
from pathlib import Path
from typing import Any, NamedTuple

from bootstrap.errors import Refusal, did_you_mean
from bootstrap.formats import text

FILE = "labstrap.toml"
# Each is a flag of `run`, without its dashes.
SIZES = ("gpus", "cpus", "mem", "time", "partition", "nodes", "tasks-per-node", "array", "name", "option")
_KEYS = ["setup", "include", *SIZES]
# What people write for a key, where that looks nothing like it.
_OTHER_WORDS = {"memory": "mem", "queue": "partition", "site": "setup", "cluster": "setup", "host": "setup"}


class Settings(NamedTuple):
    # Empty if the project has none.
    file: str = ""
    setup: str = ""
    include: list[str] = []
    # By key, as they were written. Their flags' own rules judge them.
    sizes: dict[str, object] = {}


def read(folder: str) -> Settings:
    file, written = _table(folder)
    if unknown := [key for key in written if key not in _KEYS]:
        problems = (
            f"{file}: unknown key '{key}'. {did_you_mean(_OTHER_WORDS.get(key, key), _KEYS)}" for key in unknown
        )
        raise Refusal(*problems, next_step="Correct it, or take it out.")
    setup, include = written.get("setup", ""), written.get("include", [])
    if not isinstance(setup, str):
        raise Refusal(f"{file}: setup should be a setup's name", next_step='Write it as: setup = "NAME"')
    patterns = [include] if isinstance(include, str) else include
    if not (isinstance(patterns, list) and all(isinstance(each, str) for each in patterns)):
        raise Refusal(f"{file}: include should be a list of paths", next_step='Write it as: include = [".env"]')
    return Settings(file, setup, patterns, {key: value for key, value in written.items() if key in SIZES})


def included(folder: str) -> list[str]:
    """The paths that are sent although .gitignore names them, or although they are links out of the project."""
    settings, paths = read(folder), []
    for pattern in map(posixpath.normpath, settings.include):
        if pattern.partition("/")[0] in ("", ".", ".."):
            problem = f"{settings.file}: include names '{pattern}', which is not inside the project"
            raise Refusal(problem, next_step="Make a link to it in the project, and name that link.")
        is_name = os.path.exists(f"{folder}/{pattern}")
        paths += [pattern] if is_name else sorted(glob.glob(pattern, root_dir=folder, include_hidden=True))
    return paths


def _table(folder: str) -> tuple[str, dict[str, Any]]:
    """Give the file that has the settings, and what it says."""
    own, shared = Path(folder, FILE), Path(folder, "pyproject.toml")
    in_own, in_shared = _parsed(own), _parsed(shared, "tool.labstrap").get("tool", {}).get("labstrap", {})
    if not isinstance(in_shared, dict):
        raise Refusal(f"{shared}: tool.labstrap should be a table", next_step="Begin it with the line [tool.labstrap]")
    if in_own and in_shared:
        problem = f"{folder} has settings both in {FILE} and under [tool.labstrap] in {shared.name}"
        raise Refusal(problem, next_step="Move them all into one of the two.")
    if "tool" in in_own:
        raise Refusal(f"{own}: this file needs no line [tool.labstrap]", next_step="Take that line out.")
    return (str(own), in_own) if in_own else (str(shared), in_shared) if in_shared else ("", {})


def _parsed(path: Path, needed: str = "") -> dict[str, Any]:
    """Read a file of TOML, unless it lacks the needed text and so is no concern of ours."""
    content = text.decode(path.read_bytes()) if path.is_file() else ""
    if not (content and needed in content):
        return {}
    import tomllib

    try:
        return tomllib.loads(content)
    except tomllib.TOMLDecodeError as error:
        raise Refusal(f"{path}: {error}", next_step='Correct it. Text needs quotes, as in: time = "8h"') from None
