"""The session of the imagined newcomer. It never logs in, and writes only in the throwaway folders."""

import os
from collections.abc import Callable
from dataclasses import replace

from bootstrap import locations
from bootstrap.dialogue import Dialogue
from bootstrap.engine.session import PLAIN_LOOK, Observation, Scope, Session
from bootstrap.features.context import Context
from bootstrap.features.throwaway import Throwaway
from bootstrap.login.access import Access
from bootstrap.login.unreachable import Unreachable
from bootstrap.rehearsal.stage import HostStage
from bootstrap.resources.base import LEFT_OUT, Finding, Place, Resource
from bootstrap.resources.files.link import Link
from bootstrap.resources.lab_command import LabCommand
from bootstrap.resources.software.extension import Extension
from bootstrap.resources.software.tool import Tool
from bootstrap.resources.storage.relocation import Relocation
from bootstrap.resources.unconfirmed import Unconfirmed
from bootstrap.results import Preview
from bootstrap.state.store import Setup
from bootstrap.transport.host import Host, SshHost

_COMMANDS = "a command of the profile's could write anywhere, so it runs only with --run-commands"


class Agreeing(Dialogue):
    """It confirms every preview, answers no question, and passes progress on."""

    def __init__(self, shown_on: Dialogue) -> None:
        self._shown_on = shown_on

    def progress(self, text: str) -> None:
        self._shown_on.progress(text)

    def confirm(self, preview: Preview) -> bool:
        return True


class _NoLogin(Access):
    """The throwaway key opens nothing, and a site counts failed logins."""

    def log_in(self, leave_no_trace: bool = False, may_trust: bool = True) -> SshHost:
        raise Unreachable(Finding("unknown", "the connection was lost", "Try again."))

    def key_alone_fails(self) -> str:
        return ""

    def offers_password(self) -> bool:
        return True


class Newcomer(Session):
    def __init__(
        self, setup: Setup, dialogue: Dialogue, stage: HostStage, throwaway: Throwaway, host: Host, runs_commands: bool
    ) -> None:
        self._stage, self._throwaway, self._given_host, self._runs_commands = stage, throwaway, host, runs_commands
        self._links: list[Link] = []
        self._led_out: set[str] = set()
        super().__init__(setup, Agreeing(dialogue), others=[])

    def context(self, project: str = "") -> Context:
        return replace(super().context(project), throwaway=self._throwaway)

    def observe(self, resources_of: Callable[[], list[Resource]], scope: Scope = PLAIN_LOOK) -> Observation:
        """Make the hidden folders that the resources lie in, and look again if there were new ones."""
        observation = super().observe(resources_of, scope)
        if self.host and self._stage.prepare(self._throwaway.roots, self.context().member_folder):
            observation = super().observe(resources_of, scope)
        self._links = [each for each in observation.resources if isinstance(each, Link)]
        if self.host:
            paths = (path for each in observation.resources if each.place == "remote" for path in _written_in(each))
            self._led_out = self._stage.leading_out(filter(None, paths))
        return observation

    def may_write(self, path: str, place: Place) -> bool:
        """Tell whether a path lies in a hidden folder, also through the links that are there or about to be made."""
        leading_there = (link for link in self._links if link.place == place and locations.lies_in(path, link.path))
        if not all(self._is_hidden(each, place) for each in (path, *(link.to for link in leading_there))):
            return False
        return place == "laptop" or path not in self._led_out

    def _is_hidden(self, path: str, place: Place) -> bool:
        if place == "laptop":
            return locations.lies_in(path, self.laptop.home)
        self._stage.prepare(self._throwaway.roots, self.context().member_folder)
        return any(locations.lies_in(path, root) for root in self._stage.ready)

    def objection(self, resource: Resource) -> Finding | None:
        why = self._why_left_out(resource)
        return Finding("skipped", why, fault=LEFT_OUT) if why else None

    def _why_left_out(self, resource: Resource) -> str:
        if isinstance(resource, LabCommand | Unconfirmed | Tool) and not self._runs_commands:
            return _COMMANDS
        if isinstance(resource, LabCommand | Unconfirmed):
            return ""
        if resource.route == "pod_build":
            return "a pod would build it in your real folder"
        if isinstance(resource, Extension):
            return ""
        for path in _written_in(resource):
            if not self.may_write(path, resource.place):
                return f"it would change {path or 'something'}, which lies outside the throwaway folders"
        return ""

    def _new_access(self) -> Access:
        return _NoLogin(self.setup, self.dialogue, self.context)

    def _open_host(self) -> Host:
        return self._given_host


def _written_in(resource: Resource) -> list[str]:
    """List the paths at which applying it writes. A link is made in its folder, wherever it points."""
    if not isinstance(resource, Link):
        return [resource.path]
    return [os.path.dirname(resource.path), *([resource.to] if isinstance(resource, Relocation) else [])]
