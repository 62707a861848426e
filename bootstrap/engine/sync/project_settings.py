"""A project's own settings, in labstrap.toml or under [tool.labstrap] in pyproject.toml."""

import glob
import os
import posixpath
from pathlib import Path
from typing import Any

from bootstrap.errors import Refusal, did_you_mean
from bootstrap.formats import text

FILE = "labstrap.toml"
_KEYS = ["include"]


def included(folder: str) -> list[str]:
    """The paths that are sent although .gitignore names them, or although they are links out of the project."""
    file, settings = _read(folder)
    if unknown := [key for key in settings if key not in _KEYS]:
        problem = f"{file}: unknown key '{unknown[0]}'. {did_you_mean(unknown[0], _KEYS)}".strip()
        raise Refusal(problem, next_step="Correct it, or take it out.")
    written = settings.get("include", [])
    patterns = [written] if isinstance(written, str) else written
    if not (isinstance(patterns, list) and all(isinstance(each, str) for each in patterns)):
        raise Refusal(f"{file}: include should be a list of paths", next_step='Write it as: include = [".env"]')
    paths = []
    for pattern in map(posixpath.normpath, patterns):
        if pattern.partition("/")[0] in ("", ".", ".."):
            problem = f"{file}: include names '{pattern}', which is not inside the project"
            raise Refusal(problem, next_step="Make a link to it in the project, and name that link.")
        is_name = os.path.exists(f"{folder}/{pattern}")
        paths += [pattern] if is_name else sorted(glob.glob(pattern, root_dir=folder, include_hidden=True))
    return paths


def _read(folder: str) -> tuple[str, dict[str, Any]]:
    """The file that has the settings, and what it says."""
    for name in (FILE, "pyproject.toml"):
        path = Path(folder, name)
        content = text.decode(path.read_bytes()) if path.is_file() else ""
        if content and (name == FILE or "tool.labstrap" in content):
            import tomllib

            try:
                document = tomllib.loads(content)
            except tomllib.TOMLDecodeError as error:
                raise Refusal(f"{path}: {error}", next_step="Correct it.") from None
            return str(path), document if name == FILE else document.get("tool", {}).get("labstrap", {})
    return "", {}
