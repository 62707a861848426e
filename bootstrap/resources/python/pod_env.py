"""An environment that only a pod may build, as the login node sees it with a little shell and no pod."""

import json
import re
from typing import Any, Self

from bootstrap.facts import Choices
from bootstrap.formats import quoting, requirements
from bootstrap.resources.base import Finding, Reversal, Trace, View, edited, missing
from bootstrap.resources.command import DISPLACE, Command
from bootstrap.resources.kube.pods import ENTER
from bootstrap.resources.python import conda, imports, inspection
from bootstrap.resources.python.environment import problem_of, stale_lock
from bootstrap.resources.python.project_source import Source
from bootstrap.transport.queries import Ask, Query
from bootstrap.transport.shell_library import Library
from bootstrap.writer import Item

_SHELL = Library(__file__, DISPLACE, "pod_env.sh")


class PodEnv(Command, frozen=True, kw_only=True, tag="pod_env"):
    # It is FOLDER/NAME in the first folder that matches this.
    home_pattern: str
    folder: str = ".venvs"
    name: str
    # Changes with the packages and the image. The build records it last.
    stamp: str
    # Lines of bash that run the build in a pod; empty where the scheduler's own command does.
    launch: str
    kernel: str = ""
    packages: tuple[str, ...] = ()
    version: str = ""
    source: Source | None = None
    source_in_pod: str = ""
    # Where the build is written on the host.
    script: str = ""
    # As JSON: the installer's keys that are known beforehand, and those for installing conda or pixi first.
    step: str = "{}"
    base: str = ""

    usual_route = "pod_build"

    def queries(self) -> list[Query]:
        return [self._state(), *(self.source.queries() if self.source else [])]

    def compare(self, view: View) -> Finding:
        text, _, imported = view[self._state()].text.partition("\nimports=")
        said = text.split()
        listed = [*self.packages, *filter(None, [self.source.described() if self.source else ""])]
        contents = (f" with {', '.join(listed)}" if listed else "") + (self.source.notes() if self.source else "")
        action = self.building() + contents
        gone = dict.fromkeys(word.removeprefix("gone=").split("-")[0] for word in said if word.startswith("gone="))
        if problem := problem_of(self.source, view):
            return problem
        if taken := re.search(r"(?m)^roots=(.*)", text):
            command = f"chown -hR {view.host.uid} {quoting.sh(taken[1])}"
            return view.ask_admin("it belongs to root", f"{taken[1]} should be mine. Could you run:", command)
        if "link" in said:
            return view.by_hand("it is a link that leads nowhere here", self.renaming())
        if "obstacle" in said and view.settled is None:
            return view.by_hand("it is no folder", self.renaming())
        if "obstacle" in said:
            return edited("it is no folder", f"rename it to *.displaced, and {action}")
        if "closed" in said:
            return edited("its mode shuts you out", "open it again")
        if not any(word.startswith("stamp=") for word in said):
            return missing(action)
        if f"stamp={self.stamp}" not in said:
            return missing(action, detail="it is half built, or was made for other packages or another image")
        if gone or (self.kernel and "kernel" not in said):
            return edited(f"{', '.join(gone) or 'its Jupyter kernel'} is gone, wholly or in part", action)
        if faults := view.proved_faults.get(self.id):
            return edited("; ".join(faults.values()), action)
        if finding := stale_lock(self.source, view, requirements.installed_from(said)):
            return finding
        if imported.strip() and (finding := imports.verdict(json.loads(imported), self, view)).status != "ok":
            return finding
        return Finding(
            "ok", f"{self.whereabouts()}{', with a Jupyter kernel,' * bool(self.kernel)}{contents}".rstrip(",")
        )

    def building(self) -> str:
        return "start a small pod with no GPU, which makes it"

    def whereabouts(self) -> str:
        return f"~/{self.folder}/{self.name} in the pod"

    def renaming(self) -> str:
        return f"In a pod, rename ~/{self.folder}/{self.name}"

    def test_in_job(self) -> str:
        """The shell by which a job proves its packages; empty if it has none."""
        has_packages = self.roots() or (self.source and self.source.found)
        return inspection.command("python", "test", self.roots()) if has_packages else ""

    def is_built(self, view: View) -> bool:
        return bool(re.search(r"(?m)^stamp=\S", view[self._state()].text))

    def is_ready_to_apply(self, view: View) -> bool:
        return self.source is None or self.source.is_at_hand(view)

    def item(self, view: View) -> Item:
        """What the login node does first."""
        said = view[self._state()].text.split()
        if "closed" in said:
            return self.as_item("script", script=f'{self._enter()}chmod u+rwx "$path"')
        return self.as_item(
            "script", script=f'{self._enter()}{_SHELL.text}displace "$path"' if "obstacle" in said else ":"
        )

    def installer_step(self, view: View) -> dict[str, Any] | None:
        """What a pod then builds, if anything."""
        return None if "closed" in view[self._state()].text.split() else self._step(view)

    def roots(self) -> list[str]:
        found = self.source.found if self.source else None
        specs, for_pip = (
            conda.split_packages(self.packages) if "conda" in json.loads(self.step) else ([], self.packages)
        )
        named = {
            "conda": [*specs, *(found.conda if found else ())],
            "pip": [*for_pip, *(found.requirements if found else ())],
        }
        keys = [f"{by}:{requirements.name_of(each)}" for by, listed in named.items() for each in listed]
        return [*keys, *(found.roots if found else ())]

    def verification(self) -> str:
        return self._enter() + _SHELL.script("verify_pod_env")

    def read_verification(self, said: str) -> dict[str, str]:
        paths = [line.rpartition(": ")[0].rpartition("site-packages/")[2] for line in said.splitlines()]
        if not paths:
            return {}
        others = f" (and {len(paths) - 1} more)" if paths[1:] else ""
        return {"": f"{paths[0]}{others} is not as installed" if paths[0] else "it has no list of files to verify"}

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        return Reversal(f"packages are never uninstalled; in a pod it is ~/{self.folder}/{self.name}")

    def signature(self) -> object:
        return self.name, self.stamp

    def _step(self, view: View) -> dict[str, Any]:
        step: dict[str, Any] = json.loads(self.step) | (
            self.source.step(view, self.source_in_pod) if self.source else {}
        )
        step |= {"packages": self.packages, "roots": self.roots(), "in_pod": self.stamp}
        if "conda" in step:
            step |= conda.conda_keys(
                self.source.found if self.source else None,
                step,
                self.version,
                self.packages,
                self.source.choices if self.source else Choices(),
            )
        return step | {"deep": bool(view.proved_faults.get(self.id))}

    def _enter(self) -> str:
        return f"{ENTER.format(home=self.home_pattern)}path={quoting.sh(f'{self.folder}/{self.name}')}\n"

    def _state(self) -> Ask:
        return Ask(f"{self._enter()}pod_env_state {quoting.sh(self.kernel.lower())}", "the workspaces", _SHELL.text)
