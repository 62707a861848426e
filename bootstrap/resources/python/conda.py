"""conda and pixi themselves, and the environments that they make."""

import re
from typing import Any, ClassVar

from bootstrap.facts import NEWEST_PYTHON, OLDEST_PYTHON, Choices, Interpreter, Project
from bootstrap.formats import requirements
from bootstrap.formats.projects import channels, cuda
from bootstrap.resources.base import Finding, View, role_item
from bootstrap.resources.python.environment import Environment
from bootstrap.resources.python.prefix import Prefix
from bootstrap.writer import Item

# Not the newest, which Ansible may not run on yet.
USUAL_PYTHON = "3.12"


class CondaBase(Prefix, frozen=True, kw_only=True, tag="conda_base"):
    """Made by a pinned micromamba, with no Python needed: conda, pixi, R, or a private interpreter."""

    channel: str
    # Where to fetch micromamba, in the order to try; none if there is no build for the host.
    urls: tuple[str, ...] = ()
    sha256: str = ""
    # For all accounts of the machine.
    shared: bool = False

    role = "conda_base"
    noun: ClassVar[str] = "a conda-forge installation"
    mark: ClassVar[str] = "conda-meta"

    def parts(self) -> tuple[str, ...]:
        if any(each.startswith("r-base") for each in self.packages):
            return ("bin/Rscript", *(["bin/python"] if "python" in self.packages else []))
        programs = [f"bin/{requirements.name_of(each)}" for each in self.packages]
        return tuple(programs) if "bin/pixi" in programs else ("bin/python", *programs)

    def rights_of_others(self) -> int:
        return 0o055 if self.shared else 0

    def for_ansible(self) -> Interpreter | None:
        major, minor = map(int, (self.version or USUAL_PYTHON).split(".")[:2])
        is_usable = OLDEST_PYTHON <= (major, minor) <= NEWEST_PYTHON and "bin/python" in self.parts()
        return Interpreter(f"{self.path}/bin/python", (major, minor)) if is_usable else None

    def lack(self, view: View) -> Finding | None:
        if self.urls or not view.host.known:
            return None
        return view.by_hand(f"no micromamba is pinned for {view.host.platform}", "Install conda in ~/miniforge3")

    def item(self, view: View) -> Item:
        return role_item(self.common_keys(view) | self.keys())

    def keys(self) -> dict[str, Any]:
        python = [f"python={self.version or USUAL_PYTHON}"] if "bin/python" in self.parts() else []
        keys = {"channel": self.channel, "specs": [*python, *self.packages], "urls": self.urls, "sha256": self.sha256}
        return {"path": self.path, **keys} | ({"shared": "yes"} if self.shared else {})


class CondaEnv(Environment, frozen=True, kw_only=True, tag="conda_env"):
    # The prefix that holds bin/conda.
    conda: str
    channel: str
    choices: Choices = Choices()
    # The wheel to fetch, if the lock's own tool is needed and the host has no uv.
    uv: str = ""
    uv_sha256: str = ""

    role = "conda_env"
    noun: ClassVar[str] = "a conda environment"
    mark: ClassVar[str] = "conda-meta"

    def needed(self) -> dict[str, list[str]]:
        specs, for_pip = split_packages(self.packages)
        listed = self.project.requirements if self.project else ()
        return {"conda": [*map(requirements.from_conda, specs), *super().needed()["conda"]], "pip": [*for_pip, *listed]}

    def compare_contents(self, view: View, signs: list[str]) -> Finding:
        finding, wanted = super().compare_contents(view, signs), self.choices.cuda
        if finding.status != "ok" or not wanted or f"cuda={wanted}" in signs:
            return finding
        action = "pick its builds for no GPU" if wanted == "none" else f"pick its builds for CUDA {wanted}"
        return Finding("drift", "the answer cuda has changed", cause="profile_changed", action=action)

    def contents(self) -> str:
        plan = channels.plan([], split_packages(self.packages)[0], self.choices)
        if self.project and self.project.format == "conda":
            return super().contents() + "".join(f"\n- {note}" for note in plan.notes if note not in self.project.notes)
        first, line_break, notes = super().contents().partition("\n")
        first += f", from {', '.join(plan.channels)}" if plan.unusual else ""
        return first + line_break + notes + "".join(f"\n- {note}" for note in plan.notes)

    def item(self, view: View) -> Item:
        keys = self.common_keys(view)
        keys |= {"uv": self.uv, "uv_sha256": self.uv_sha256} if self.uv else {}
        return role_item(
            keys | {"conda": self.conda} | conda_keys(self.project, keys, self.version, self.packages, self.choices)
        )


class PixiEnv(Environment, frozen=True, kw_only=True, tag="pixi_env"):
    # The program.
    pixi: str

    role = "conda_env"
    noun: ClassVar[str] = "a pixi environment"
    mark: ClassVar[str] = "conda-meta"

    def item(self, view: View) -> Item:
        return role_item(self.common_keys(view) | {"pixi": self.pixi, "packages": self.packages})


def split_packages(packages: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """Specs for conda, and what only pip understands: extras, addresses and markers."""
    for_pip = [each for each in packages if re.search(r"[\[@;]", each)]
    return [each.replace(" ", "") for each in packages if each not in for_pip], for_pip


def conda_keys(
    found: Project | None, of_project: dict[str, Any], version: str, packages: tuple[str, ...], choices: Choices
) -> dict[str, Any]:
    specs, for_pip = split_packages(packages)
    plan = channels.plan([], specs, choices)
    if found and found.uses_conda and found.lock:
        return {"specs": plan.specs, "packages": for_pip}
    specs = [*([f"python={version}"] if version else []), *of_project.get("specs", ()), *plan.specs]
    if found and found.python and not found.uses_conda:
        specs.append(f"python{found.python.replace(' ', '')}")
    specs += [each for each in ("python", "pip") if each not in map(requirements.name_of, specs)]
    keys = {"channels": of_project.get("channels") or plan.channels, "specs": specs, "packages": for_pip}
    return keys | cuda.keys(choices, specs)
