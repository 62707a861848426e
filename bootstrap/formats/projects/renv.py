"""renv.lock."""

import posixpath
import re

from bootstrap.facts import Choices, Project
from bootstrap.formats.projects.reading import Files, Reading, Unusable


def read(files: Files, name: str, choices: Choices) -> Reading:
    gist = files.get(name) or ""
    version = re.search(r'"R": *\{\s*"Version": *"([\d.]+)"', gist)
    if not version:
        raise Unusable("it names no version of R, so renv did not write it as it is. In R, run renv::snapshot()")
    folder, lock = posixpath.split(name)
    return Reading(Project(file=name, format="renv", folder=folder, lock=lock, r_version=version[1]), {}, (gist,))
