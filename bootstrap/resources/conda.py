"""conda itself, and an environment made with it. Both take packages from one channel only."""

import re
from typing import ClassVar

from bootstrap.facts import NEWEST_PYTHON, OLDEST_PYTHON, Interpreter
from bootstrap.files.edits import Item
from bootstrap.resources.base import Finding, View
from bootstrap.resources.environment import Environment

# Not the newest, which Ansible may not run on yet.
_USUAL_PYTHON = "3.12"


class CondaBase(Environment, frozen=True, kw_only=True, tag="conda_base"):
    """Made by a pinned micromamba, with no Python needed: conda, or a private interpreter."""

    channel: str
    # Where to fetch micromamba, in the order to try; none if there is no build for the host.
    urls: tuple[str, ...] = ()
    sha256: str = ""
    # For all accounts of the machine.
    shared: bool = False

    role: ClassVar[str] = "conda_base"
    noun: ClassVar[str] = "a conda-forge installation"
    mark: ClassVar[str] = "conda-meta"

    def parts(self) -> tuple[str, ...]:
        return ("bin/python", "bin/conda") if "conda" in self.packages else ("bin/python",)

    def rights_of_others(self) -> int:
        return 0o055 if self.shared else 0

    def for_ansible(self) -> Interpreter | None:
        major, minor = map(int, (self.version or _USUAL_PYTHON).split(".")[:2])
        is_usable = OLDEST_PYTHON <= (major, minor) <= NEWEST_PYTHON
        return Interpreter(f"{self.path}/bin/python", (major, minor)) if is_usable else None

    def lack(self, view: View) -> Finding | None:
        if self.urls or not view.host.known:
            return None
        return view.by_hand(f"no micromamba is pinned for {view.host.platform}", "Install conda in ~/miniforge3")

    def item(self, view: View) -> Item:
        specs = [f"python={self.version or _USUAL_PYTHON}", *self.packages]
        return {
            **self.common_keys(view),
            "channel": self.channel,
            "specs": specs,
            "urls": self.urls,
            "sha256": self.sha256,
        } | ({"shared": "yes"} if self.shared else {})


class CondaEnv(Environment, frozen=True, kw_only=True, tag="conda_env"):
    # The prefix that holds bin/conda.
    conda: str
    channel: str

    role: ClassVar[str] = "conda_env"
    noun: ClassVar[str] = "a conda environment"
    mark: ClassVar[str] = "conda-meta"

    def item(self, view: View) -> Item:
        listed = self.listed(view)
        # Extras, addresses and markers mean something only to pip.
        for_pip = [each for each in self.packages if re.search(r"[\[@;]", each)]
        specs = [f"python={self.version}" if self.version else "python", "pip", *(listed.conda if listed else [])]
        specs += [each.replace(" ", "") for each in self.packages if each not in for_pip]
        keys = {"conda": self.conda, "channel": self.channel, "specs": specs, "packages": for_pip}
        return {**self.common_keys(view), **keys}
