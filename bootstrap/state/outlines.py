"""The little of each saved setup that choosing among them takes. Reading it imports none of the resources."""

import contextlib
import json
from pathlib import Path
from typing import NamedTuple

from bootstrap import locations


class Outline(NamedTuple):
    name: str
    is_fleet: bool = False
    is_further_host: bool = False
    # By name, each project's folder on the laptop.
    projects: dict[str, str] = {}


def names() -> list[str]:
    return sorted({file.stem for folder in _folders() for file in folder.glob("[a-z0-9]*.json")})


def of_all() -> list[Outline]:
    return [_outline(name) for name in names()]


def _folders() -> tuple[Path, Path]:
    return locations.setups_directory(), locations.spare_directory()


def _outline(name: str) -> Outline:
    for folder in _folders():
        # Whatever is wrong with the file is reported when it is really read.
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            saved = json.loads((folder / f"{name}.json").read_bytes())
            projects = {key: str(each["folder"]) for key, each in saved["inputs"].get("projects", {}).items()}
            return Outline(name, bool(saved.get("fleet")), bool(saved.get("parent")), projects)
    return Outline(name)
