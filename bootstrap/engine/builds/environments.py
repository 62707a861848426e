"""Building environments and what they rest on, with the installer's progress shown as it comes."""

import json
import re
import shlex
from collections.abc import Mapping
from typing import Any

from bootstrap.dialogue import Dialogue
from bootstrap.engine import dispatch
from bootstrap.engine.session import Session
from bootstrap.formats import diffs
from bootstrap.formats.projects.exports import REFREEZE
from bootstrap.resources.base import Finding, Resource, View
from bootstrap.resources.command import DISPLACE
from bootstrap.resources.python.container_env import ContainerEnv
from bootstrap.resources.python.environment import Environment
from bootstrap.resources.python.pod_env import PodEnv
from bootstrap.resources.python.project_source import Source, after_an_edit
from bootstrap.resources.python.python_env import PythonEnv
from bootstrap.transport import probe, scripts
from bootstrap.transport.host import Host
from bootstrap.transport.shell_library import Library
from bootstrap.transport.streaming import stream

_NOTICE, _RESULT = "@@notice ", "@@result "
_PROGRESS = re.compile(r" ?[^\s+-]|\s*(Building|Built|Download\w+|Linking) ")
_LINES_KEPT, _PINS_OF_AN_EXPORT = 12, 12
_EXPORT = "conda env export --from-history"

SHELL = Library(__file__, DISPLACE, "builds.sh")


class Listener:
    """Takes a build's lines."""

    def __init__(self, dialogue: Dialogue, title: str) -> None:
        self._dialogue, self._title = dialogue, title
        self.last_lines: list[str] = []
        self.result: dict[str, Any] | None = None
        dialogue.progress(title)

    def __call__(self, line: str) -> None:
        if line.startswith(_RESULT):
            self.result = json.loads(line.removeprefix(_RESULT))
        elif line.startswith(_NOTICE):
            self._dialogue.rest()
            self._dialogue.say(diffs.mask(line.removeprefix(_NOTICE)))
        else:
            self.last_lines = [*self.last_lines[1 - _LINES_KEPT :], line]
            # Not the lists of packages, which pass too quickly to be read.
            if _PROGRESS.match(line):
                self._dialogue.progress(f"{self._title}: {diffs.mask(line.strip())[:160]}")

    def setback(self, resource: Resource, view: View) -> Finding | None:
        """None if the installer has said that all went well."""
        result = self.result or {"status": "failed", "message": "\n".join(self.last_lines), "log": ""}
        message = diffs.mask(result["message"]) or "the installer ended without a word"
        if result["status"] in ("changed", "unchanged"):
            return None
        if result["status"] == "needs_admin" or dispatch.NEEDS_ADMIN in message:
            return dispatch.lack_for_admin(resource, view, message.rpartition(dispatch.NEEDS_ADMIN)[2])
        steps = [
            *(["Your environment is as it was before."] if result.get("kept") else []),
            *_hints(resource, message),
            f"Correct what it names, then run: {after_an_edit(resource.id, view)}",
            *([f"The whole log is on the host:\n  {result['log']}"] if result["log"] else []),
        ]
        quoted = "".join(f"\n  {line}" for line in message.splitlines())
        return Finding("drift", f"the build failed:{quoted}", "\n".join(steps), "failed")


def _hints(resource: Resource, message: str) -> list[str]:
    found = resource.source.found if isinstance(resource, Environment | PodEnv) and resource.source else None
    if (
        re.search("Distribution not found at: file:|No such file or directory: '/", message)
        and found
        and not found.lock
    ):
        return [f"If the list names files of another machine: {REFREEZE[0].lower()}{REFREEZE[1:]}"]
    if found and found.format == "renv":
        is_unreached = re.search("(?i)download|repositor|retriev|not available|failed to find", message)
        return ["If the host cannot reach CRAN, name a mirror in the answer r_mirror."] if is_unreached else []
    if found and re.search(r"Python version .* is not allowed by|incompatible with .* Python requirement", message):
        return ["To take a Python that fits, name its release in full: --set python_version=3.X.Y"]
    if found and found.lock and not found.uses_conda and "Failed to build" in message:
        return ["The lock may be older than this Python. To take its author's, add: --set python_version=VERSION"]
    if not re.search("PackagesNotFound|UnsatisfiableError", message):
        return []
    if found and sum("==" in each for each in found.conda) >= _PINS_OF_AN_EXPORT:
        return [f"The file pins each package of the machine that exported it. There, run: {_EXPORT} >{found.file}"]
    return ["conda's names can differ from pip's: torch is pytorch."] if "PackagesNotFound" in message else []


def build(session: Session, host: Host, resource: Resource, view: View) -> Finding | None:
    """Returns what to report if it fails."""
    listener = Listener(session.dialogue, resource.reason)
    if isinstance(resource, ContainerEnv):
        return _in_container(session, host, resource, view, listener)
    if not isinstance(resource, Environment):
        status = stream(host, scripts.of_role(resource.role, resource.item(view)), listener)
        return listener.setback(resource, view) if status else None
    python = dispatch.python_for_scripts(session)
    if python is None:
        return dispatch.lack_for_admin(resource, view, dispatch.NO_PYTHON)
    if obstacle := send_laptop_files(session, host, resource.source):
        return obstacle
    stream(host, scripts.of_installer(scripts.python_words(python), resource.item(view)), listener)
    return listener.setback(resource, view)


def build_copy(session: Session, host: Host, original: PythonEnv, changes: Mapping[str, object]) -> str:
    """Copy a virtual environment with some packages exchanged. Returns why that has failed, if it has."""
    listener = Listener(session.dialogue, "Installing the earlier packages")
    python = dispatch.python_for_scripts(session)
    if python is None:
        return dispatch.NO_PYTHON
    stream(host, scripts.of_installer(scripts.python_words(python), {**original.tools(), **changes}), listener)
    result = listener.result or {"status": "failed", "message": "\n".join(listener.last_lines)}
    return "" if result["status"] in ("changed", "unchanged") else diffs.mask(result["message"]) or "it said nothing"


def _in_container(
    session: Session, host: Host, resource: ContainerEnv, view: View, listener: Listener
) -> Finding | None:
    # A container cannot be shown a folder that is not there.
    clearing = f"mkdir -p {shlex.quote(resource.folder)} || exit\n{resource.item(view)['script']}"
    if (said := host.run(clearing, probe.deadline())).status:
        return view.by_hand(f"it could not be prepared for the build: {said.err}", f"Look at {resource.path}")
    if (step := resource.installer_step(view)) is None:
        return None
    if obstacle := send_laptop_files(session, host, resource.source):
        return obstacle
    stream(host, scripts.of_installer(resource.launch, step), listener)
    return listener.setback(resource, view)


def send_laptop_files(session: Session, host: Host, source: Source | None) -> Finding | None:
    """The folders and archives that an env_file on the laptop refers to."""
    if not (source and source.on_laptop and source.project and (source.project.local or source.project.lock)):
        return None
    from bootstrap.engine.sync import referred

    return referred.send(session, host, source)
