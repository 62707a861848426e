"""A conda environment from conda-lock.yml or from an explicit list, with no solving."""

from __future__ import annotations

import os
import re

from . import inspection, lockers, pip
from .builders import forget
from .conda import Conda
from .step import Failure
from .venvs import pins

_ADDRESS = re.compile(r"(?m)^\S+/(([^/\s]+)-[^-/\s]+-[^-/\s]+)\.(?:conda|tar\.bz2)(?:#\S*)?\s*$")


class LockedConda(Conda):
    def install(self, missing: list[str]) -> None:
        build, text = self.build, self._explicit_list()
        records = {
            f"conda:{inspection.canonical(name)}": f"conda-meta/{stem}.json" for stem, name in _ADDRESS.findall(text)
        }
        if build.step.get("mirror"):
            text = re.sub(r"(?m)^https?://[^/]+/conda-forge(?=/)", lambda _: build.step["mirror"].rstrip("/"), text)
        self._make_way(records)
        inspection.write(f"{build.scratch}/explicit.txt", text, 0o600)
        # Each package has its own address, so no channel is needed, nor the terms of the account's own ones.
        self.conda(["--override-channels", "--channel=local", "--file", f"{build.scratch}/explicit.txt"])
        self._add_further(records)
        self.isolate()
        for_pip = re.findall(r"(?m)^# pip (.*)", text)
        if for_pip:
            pip.install(build, ["--no-deps", "--requirement", pip.as_file(build, "\n".join(for_pip))], build.folder)
        packages = inspection.installed(build.path)
        twins = [key for key, each in packages.items() if each.manager == "pip" and f"conda:{key[4:]}" in records]
        named = [f"pip:{inspection.canonical(re.split(r'[ =@]', line)[0])}" for line in for_pip]
        self.locked = list(dict.fromkeys([*records, *twins, *named]))
        if build.listed("packages"):
            pip.install(build, ["--constraint", pins(self), "--", *build.listed("packages")])
        self.set_variables()

    def _explicit_list(self) -> str:
        build = self.build
        if build.step["locker"] == "explicit":
            return inspection.read(f"{build.folder}/{build.step['lock']}")
        groups = build.listed("groups")
        # Its groups and its extras are both categories. As with `conda-lock install`, dev is among the usual ones.
        selection = [f"--extras={each}" for each in (*build.listed("extras"), *groups) if each not in ("dev", "none")]
        selection += ["--no-dev-dependencies"] if groups and "dev" not in groups else []
        rendering = [lockers.program(build, self.settings, "conda-lock"), "render", "--kind=explicit", *selection]
        rendering += [f"--platform={build.step['platform']}", "--filename-template={platform}.lock"]
        said = build.run([*rendering, f"{build.folder}/{build.step['lock']}"], build.scratch, True, PYTHONPATH="")
        text = inspection.read(f"{build.scratch}/{build.step['platform']}.lock")
        if not _ADDRESS.search(text):
            raise Failure(f"{said}\nconda-lock finds no packages for {build.step['platform']} in it")
        return text

    def _make_way(self, records: dict[str, str]) -> None:
        """conda believes its records, although pip has replaced their files, or they lie with another Python."""
        packages = inspection.installed(self.build.path)
        python, wanted = packages.get("conda:python"), records.get("conda:python", "")
        is_another = python and wanted and python.record.split(".")[:2] != wanted.split(".")[:2]
        for key, package in packages.items():
            if key in records and inspection.is_replaced(package, packages):
                self.build.run([*pip.command(self.build), "uninstall", "--yes", package.name], quiet=True)
                forget(package)
            elif is_another and key.startswith("conda:") and _is_for_python(package):
                forget(package)

    def _add_further(self, records: dict[str, str]) -> None:
        """The answer's packages, and a Python if the lock has none. They may move nothing that is locked."""
        build = self.build
        specs = [*build.listed("specs"), *([] if os.path.exists(build.python) else ["python"])]
        if not specs:
            return
        locked = ["=".join(each[len("conda-meta/") : -len(".json")].rsplit("-", 2)) for each in records.values()]
        self.solve(["--freeze-installed"], [*specs, *locked])


def _is_for_python(package: inspection.Package) -> bool:
    return any("site-packages/" in path for path in package.files())
