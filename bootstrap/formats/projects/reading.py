"""What the readers of a project's files share."""

import posixpath
from typing import Any, NamedTuple

from bootstrap.facts import Project


class Unusable(Exception):
    """Why the file's own tool would refuse it."""


class Reading(NamedTuple):
    project: Project
    # Keys for the installer's step. They are never saved, as they may hold a password.
    step: dict[str, Any] = {}
    # All that an environment depends on. Its hash is the stamp.
    identity: tuple[object, ...] = ()


class Files:
    """Notes which files were asked for, so that those not yet at hand can be fetched."""

    def __init__(self, texts: dict[str, str]) -> None:
        self._texts = texts
        self.asked: dict[str, None] = {}

    def get(self, *parts: str) -> str | None:
        path = posixpath.normpath(posixpath.join(*parts))
        self.asked[path] = None
        return self._texts.get(path)
