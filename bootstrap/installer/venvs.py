"""A virtual environment, filled by uv or by pip."""

from __future__ import annotations

import contextlib
import functools
import glob
import os
import re
import shutil
import sys

from . import inspection, pip, uv
from .builders import Builder, remove
from .inspection import Package
from .step import Failure, NeedsAdmin


class Venv(Builder):
    def create(self) -> None:
        build = self.build
        if self._is_empty_with_another_python():
            for path in (build.python, *glob.glob(f"{glob.escape(build.path)}/lib/python3*")):
                remove(path)
        starts = build.python_starts()
        if starts and all(os.path.isfile(f"{build.path}/{name}") for name in ("pyvenv.cfg", "bin/activate")):
            return
        build.say("Making the virtual environment")
        # venv keeps a broken interpreter, and links to one that has vanished.
        for path in [] if starts else glob.glob(f"{glob.escape(build.path)}/bin/python*"):
            if re.fullmatch(r"python[\d.]*", os.path.basename(path)):
                remove(path)
        # In a pod it sees what the image brings, such as a PyTorch that fits its CUDA.
        shared = ["--system-site-packages"] if build.step.get("in_pod") and not build.step.get("lock") else []
        if build.step.get("tool") == "virtualenv":
            build.run(["virtualenv", "--no-download", build.path], quiet=True)
        else:
            making = [build.step.get("python") or sys.executable, "-m", "venv", *shared, build.path]
            # Once it sees the image's pip, ensurepip adds none of its own.
            if not (shared and build.succeeds(making)):
                build.run([*making, "--without-pip"])
                self._add_pip()
        if build.step.get("wheel_lookup"):
            pip.install(build, ["--upgrade", "pip"])

    def _is_empty_with_another_python(self) -> bool:
        """It was made before the project's file was known, or its first build failed, and another Python is wanted."""
        build = self.build
        base = shutil.which(build.step.get("python") or "", path=build.variables.get("PATH"))
        if not (base and build.step.get("format") and os.path.islink(build.python)):
            return False
        is_empty = all(each.name in inspection.BARE for each in inspection.installed(build.path).values())
        return is_empty and os.path.realpath(base) != os.path.realpath(build.python)

    def _add_pip(self) -> None:
        """For what the member installs by hand."""
        build = self.build
        has_work = build.step.get("format") or build.step.get("requirements") or build.listed("packages")
        if not pip.add_to(build):
            # If the index has none either, the result says so.
            with contextlib.suppress(Failure):
                self.uv_install(["pip"]) if uv.find(build) or (has_work and self._uv) else pip.install(build, ["pip"])

    def install(self, missing: list[str]) -> None:
        build, kind = self.build, self.build.step.get("format")
        self._look_up_wheels()
        if build.step.get("lock"):
            self._from_lock()
            if build.listed("packages"):
                self.uv_install(["--constraint", pins(self), "--", *build.listed("packages")])
        elif kind == "pyproject" and self._uv:
            package = ["--editable", "."] if build.step.get("is_package") else []
            words = ["--requirement", "pyproject.toml", *package, *self.selection(), "--", *build.listed("packages")]
            self.uv_install(words)
        elif words := pip.wanted(build):
            self.uv_install(words) if self._uv else pip.install(build, words, build.folder)

    def install_alone(self, package: Package, file: str) -> None:
        # They come with Python, and a site's index may lack them.
        is_bundled = package.name in ("pip", "setuptools") and pip.add_to(self.build)
        if is_bundled and package.key in inspection.installed(self.build.path):
            return
        if not self._uv:
            super().install_alone(package, file)
            return
        # Its files are hard links into the cache, so the damage is there too.
        self.run_uv(["cache", "clean", package.name])
        if not self.build.step.get("lock") or package.key not in self._locked_before():
            self.uv_install(["--no-deps", "--requirement", file])

    def _locked_before(self) -> list[str]:
        return list(inspection.read_json(f"{self.build.path}/{inspection.MANIFEST}").get("locked", []))

    @functools.cached_property
    def _uv(self) -> str:
        """Empty where pip must do it."""
        build = self.build
        # uv does not see the packages that a module or an image brings, and would install them a second time.
        sees_others = build.step.get("in_pod") or {"PYTHONPATH", "EBPYTHONPREFIXES"} & set(build.variables)
        needs_pip = (
            build.step.get("needs_pip") or build.step.get("wheel_lookup") or build.step.get("tool") == "virtualenv"
        )
        is_locked = build.step.get("lock") or build.step.get("locker")
        if not is_locked and (needs_pip or (sees_others and not build.step.get("needs_uv"))):
            return ""
        try:
            return uv.find(build) or uv.fetch(build, self.settings)
        except NeedsAdmin:
            raise
        except Failure as reason:
            if is_locked or build.step.get("needs_uv"):
                lack = f"only uv can install from {build.step.get('lock') or build.step['file']}, and the host has none"
                raise Failure(f"{lack}. Install uv in ~/.local/bin there. Fetching it failed:\n{reason}") from None
            build.say(f"uv cannot be had here, so pip installs: {str(reason).splitlines()[-1]}")
            return ""

    def run_uv(self, words: list[str], quiet: bool = False, **variables: str) -> str:
        build = self.build
        return build.run([self._uv, *words], build.folder, quiet, **uv.basics(build, self.settings), **variables)

    def uv_install(self, words: list[str], has_index: bool | None = None) -> None:
        # Its copies of the index's pages would hide a version that has just been published.
        # While another environment is built from the same cache, they are asked for again and not deleted.
        is_shared = any(path != self.build.scratch for path in glob.glob(f"{glob.escape(self.build.beside)}/.tmp-*"))
        for pages in [] if is_shared else glob.glob(f"{glob.escape(self.build.beside)}/.uv-cache/simple-v*"):
            remove(pages)
        is_own = self.build.step.get("has_index") if has_index is None else has_index
        options, variables = uv.sources(self.build, self.settings, bool(is_own))
        options += ["--refresh"] if is_shared else []
        self.run_uv(["pip", "install", "--python", self.build.python, *options, *words], False, **variables)

    def selection(self) -> list[str]:
        return [f"--{flag}={name}" for flag in ("extra", "group") for name in self.build.listed(f"{flag}s")]

    def _from_lock(self) -> None:
        """--frozen never writes the lock, and --inexact keeps what was installed by hand."""
        build = self.build
        selection = ["--frozen", "--python", build.python, "--no-default-groups", *self.selection()]
        exported = f"{build.scratch}/locked.txt"
        self.run_uv(["export", *selection, "--output-file", exported], quiet=True)
        names = re.findall(r"(?m)^([\w.-]+)==", inspection.read(exported))
        self.locked = [f"pip:{inspection.canonical(name)}" for name in names]
        # A lock holds the addresses that its author used. The site's index has the same files, as the hashes prove.
        if self.settings.get("index-url") or uv.is_on(self.settings, "no-index"):
            try:
                self.uv_install(["--no-deps", "--no-sources", "--requirement", exported])
                return
            except Failure:
                if uv.is_on(self.settings, "no-index"):
                    raise
                build.say("The site's index lacks some of the lock, so the lock's own addresses are tried")
        self.run_uv(["sync", "--inexact", *selection])

    def _look_up_wheels(self) -> None:
        build, absent = self.build, []
        for name in build.listed("names") if build.step.get("wheel_lookup") else []:
            listed = re.sub(r"[_.]", "-", build.run([build.step["wheel_lookup"], name], quiet=True))
            is_listed = re.search(rf"(?im)^{re.escape(name)} ", listed)
            if not is_listed and not build.succeeds([build.python, "-m", "pip", "show", "--quiet", name]):
                absent.append(name)
        if absent:
            allowing = "the answer wheelhouse_only=no allows PyPI"
            raise NeedsAdmin(f"the site's wheelhouse has no {', '.join(absent)} for this Python ({allowing})")


def pins(builder: Builder) -> str:
    """A constraints file, so that further packages cannot move what is locked."""
    packages = inspection.installed(builder.build.path)
    locked = (packages[key] for key in builder.locked if key in packages and key.startswith("pip:"))
    return pip.as_file(builder.build, "\n".join(f"{each.name}=={each.version}" for each in locked), "pins.txt")
