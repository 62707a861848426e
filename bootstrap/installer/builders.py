"""What each way of building an environment offers."""

from __future__ import annotations

import contextlib
import os
import shutil

from . import pip
from .inspection import Package
from .step import Build, Failure


class Builder:
    def __init__(self, build: Build, settings: dict[str, str]) -> None:
        """`settings` are pip's."""
        self.build, self.settings = build, settings
        # The packages whose versions a lock file decides.
        self.locked: list[str] = []
        # What activation sets.
        self.variables: dict[str, str] = dict(build.step.get("variables") or {})
        # Paths outside the environment that it cannot do without.
        self.links: list[str] = []

    def create(self) -> None:
        """Make it, or mend its interpreter. Installed packages stay."""
        raise NotImplementedError

    def install(self, missing: list[str]) -> None:
        """`missing` are the keys of dependencies that have gone."""
        raise NotImplementedError

    def finish(self) -> None:
        """Leave what a check or a later build must know."""

    def reinstall(self, damaged: list[Package]) -> None:
        """The same versions again, where they can be had. `install` follows, and the caller sees what is lacking."""
        for package, requirement in [(each, pip.same_again(each)) for each in damaged]:
            forget(package)
            with contextlib.suppress(Failure):
                self.install_alone(package, pip.as_file(self.build, requirement, "again.txt"))

    def install_alone(self, package: Package, file: str) -> None:
        pip.install(self.build, ["--no-deps", "--requirement", file])


def forget(package: Package) -> None:
    """An installer believes its record, and cannot uninstall what has lost it."""
    remove(os.path.join(package.prefix, package.record))


def remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path, ignore_errors=True)
    elif os.path.lexists(path):
        os.unlink(path)


def link_or_copy(path: str, to: str) -> None:
    """Installers replace files and do not rewrite them, so a hard link is a copy that takes no room."""
    try:
        os.link(path, to)
    except OSError:
        shutil.copy2(path, to)


def displace(path: str) -> str:
    """Rename what is in the way. Returns its new name."""
    aside, number = f"{path}.displaced", 1
    while os.path.lexists(aside):
        number += 1
        aside = f"{path}.displaced-{number}"
    os.rename(path, aside)
    return aside
