"""A virtual environment, filled by uv or by pip."""

from __future__ import annotations

import contextlib
import functools
import glob
import os
import re
import sys

from . import inspection, pip, uv
from .builders import Builder, remove
from .inspection import Package
from .job import Failure, NeedsAdmin


class Venv(Builder):
    def create(self) -> None:
        job = self.job
        starts = job.python_starts()
        if starts and all(os.path.isfile(f"{job.path}/{name}") for name in ("pyvenv.cfg", "bin/activate")):
            return
        job.say("Making the virtual environment")
        # venv keeps a broken interpreter, and links to one that has vanished.
        for path in [] if starts else glob.glob(f"{glob.escape(job.path)}/bin/python*"):
            if re.fullmatch(r"python[\d.]*", os.path.basename(path)):
                remove(path)
        # In a pod it sees what the image brings, such as a PyTorch that fits its CUDA.
        shared = ["--system-site-packages"] if job.step.get("in_pod") and not job.step.get("lock") else []
        if job.step.get("tool") == "virtualenv":
            job.run(["virtualenv", "--no-download", job.path], quiet=True)
        else:
            making = [job.step.get("python") or sys.executable, "-m", "venv", *shared, job.path]
            # Once it sees the image's pip, ensurepip adds none of its own.
            if not (shared and job.succeeds(making)):
                job.run([*making, "--without-pip"])
                self._add_pip()
        if job.step.get("wheel_lookup"):
            pip.install(job, ["--upgrade", "pip"])

    def _add_pip(self) -> None:
        """For what the member installs by hand."""
        job = self.job
        has_work = job.step.get("format") or job.step.get("requirements") or job.listed("packages")
        if not pip.add_to(job):
            # If the index has none either, the result says so.
            with contextlib.suppress(Failure):
                self._uv_install(["pip"]) if uv.find(job) or (has_work and self._uv) else pip.install(job, ["pip"])

    def install(self, missing: list[str]) -> None:
        job, kind = self.job, self.job.step.get("format")
        self._look_up_wheels()
        if job.step.get("lock"):
            self._from_lock()
            if job.listed("packages"):
                self._uv_install(["--constraint", pins(self), "--", *job.listed("packages")])
        elif kind == "pyproject" and self._uv:
            package = ["--editable", "."] if job.step.get("is_package") else []
            words = ["--requirement", "pyproject.toml", *package, *self._selection(), "--", *job.listed("packages")]
            self._uv_install(words)
        elif words := pip.wanted(job):
            self._uv_install(words) if self._uv else pip.install(job, words, job.folder)

    def install_alone(self, package: Package, file: str) -> None:
        # They come with Python, and a site's index may lack them.
        is_bundled = package.name in ("pip", "setuptools") and pip.add_to(self.job)
        if is_bundled and package.key in inspection.installed(self.job.path):
            return
        if not self._uv:
            super().install_alone(package, file)
            return
        # Its files are hard links into the cache, so the damage is there too.
        self._run_uv(["cache", "clean", package.name])
        if not self.job.step.get("lock") or package.key not in self._locked_before():
            self._uv_install(["--no-deps", "--requirement", file])

    def _locked_before(self) -> list[str]:
        return list(inspection.read_json(f"{self.job.path}/{inspection.MANIFEST}").get("locked", []))

    @functools.cached_property
    def _uv(self) -> str:
        """Empty where pip must do it."""
        job = self.job
        # uv does not see the packages that a module or an image brings, and would install them a second time.
        sees_others = job.step.get("in_pod") or {"PYTHONPATH", "EBPYTHONPREFIXES"} & set(job.variables)
        needs_pip = job.step.get("needs_pip") or job.step.get("wheel_lookup") or job.step.get("tool") == "virtualenv"
        if not job.step.get("lock") and (needs_pip or (sees_others and not job.step.get("needs_uv"))):
            return ""
        try:
            return uv.find(job) or uv.fetch(job, self.settings)
        except NeedsAdmin:
            raise
        except Failure as reason:
            if job.step.get("lock") or job.step.get("needs_uv"):
                lack = f"only uv can read {job.step.get('lock') or 'its [tool.uv] table'}, and the host has none"
                raise Failure(f"{lack}. Install uv in ~/.local/bin there. Fetching it failed:\n{reason}") from None
            job.say(f"uv cannot be had here, so pip installs: {str(reason).splitlines()[-1]}")
            return ""

    def _run_uv(self, words: list[str], quiet: bool = False, **variables: str) -> str:
        job = self.job
        return job.run([self._uv, *words], job.folder, quiet, **uv.basics(job, self.settings), **variables)

    def _uv_install(self, words: list[str]) -> None:
        # Its copies of the index's pages would hide a version that has just been published.
        # While another environment is built from the same cache, they are asked for again and not deleted.
        is_shared = any(path != self.job.scratch for path in glob.glob(f"{glob.escape(self.job.beside)}/.tmp-*"))
        for pages in [] if is_shared else glob.glob(f"{glob.escape(self.job.beside)}/.uv-cache/simple-v*"):
            remove(pages)
        options, variables = uv.sources(self.job, self.settings, bool(self.job.step.get("has_index")))
        options += ["--refresh"] if is_shared else []
        self._run_uv(["pip", "install", "--python", self.job.python, *options, *words], False, **variables)

    def _selection(self) -> list[str]:
        return [f"--{flag}={name}" for flag in ("extra", "group") for name in self.job.listed(f"{flag}s")]

    def _from_lock(self) -> None:
        """--frozen never writes the lock, and --inexact keeps what was installed by hand."""
        job = self.job
        selection = ["--frozen", "--python", job.python, "--no-default-groups", *self._selection()]
        exported = f"{job.scratch}/locked.txt"
        self._run_uv(["export", *selection, "--output-file", exported], quiet=True)
        names = re.findall(r"(?m)^([\w.-]+)==", inspection.read(exported))
        self.locked = [f"pip:{inspection.canonical(name)}" for name in names]
        # A lock holds the addresses that its author used. The site's index has the same files, as the hashes prove.
        if self.settings.get("index-url") or uv.is_on(self.settings, "no-index"):
            try:
                self._uv_install(["--no-deps", "--no-sources", "--requirement", exported])
                return
            except Failure:
                if uv.is_on(self.settings, "no-index"):
                    raise
                job.say("The site's index lacks some of the lock, so the lock's own addresses are tried")
        self._run_uv(["sync", "--inexact", *selection])

    def _look_up_wheels(self) -> None:
        job, absent = self.job, []
        for name in job.listed("names") if job.step.get("wheel_lookup") else []:
            listed = re.sub(r"[_.]", "-", job.run([job.step["wheel_lookup"], name], quiet=True))
            is_listed = re.search(rf"(?im)^{re.escape(name)} ", listed)
            if not is_listed and not job.succeeds([job.python, "-m", "pip", "show", "--quiet", name]):
                absent.append(name)
        if absent:
            allowing = "the answer wheelhouse_only=no allows PyPI"
            raise NeedsAdmin(f"the site's wheelhouse has no {', '.join(absent)} for this Python ({allowing})")


def pins(builder: Builder) -> str:
    """A constraints file, so that further packages cannot move what is locked."""
    packages = inspection.installed(builder.job.path)
    locked = (packages[key] for key in builder.locked if key in packages and key.startswith("pip:"))
    return pip.as_file(builder.job, "\n".join(f"{each.name}=={each.version}" for each in locked), "pins.txt")
