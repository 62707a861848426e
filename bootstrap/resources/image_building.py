"""What building and pushing an image needs: a running engine, and a project on the registry."""

import base64
import json
import os
import subprocess
from typing import ClassVar

from bootstrap.resources.base import Finding, View
from bootstrap.resources.command import BIN, BOUNDED, PATH, Command
from bootstrap.resources.container_client import Client
from bootstrap.transport import laptop
from bootstrap.transport.queries import Ask, Call, Query

_SECONDS = 6


class Engine(Command, frozen=True, kw_only=True, tag="engine"):
    """People stop their daemon when they do not build, so it is waited for only until it has been seen once."""

    derived: ClassVar[bool] = True

    def queries(self) -> list[Query]:
        return [Ask(f"{PATH}\n{BOUNDED}\nbounded {_SECONDS} docker info >/dev/null 2>&1 && echo running")]

    def compare(self, view: View) -> Finding:
        if view.seen[self.queries()[0]].text.strip() == "running":
            return Finding("ok", "Docker's daemon is running")
        if view.settled:
            return Finding("ok", "Docker's daemon has run here, and is stopped now")
        return view.by_hand(
            "Docker's daemon is not running, or you may not use it", "Start Docker Desktop or the docker service"
        )


def harbor_status(client: Client, project: str) -> tuple[int, bool]:
    """The HTTP status of the project's page, and whether Harbor gave it. 0 means no answer."""
    import urllib.error
    import urllib.request

    request = urllib.request.Request(f"https://{client.registry}/api/v2.0/projects/{project}")
    request.add_header("X-Is-Resource-Name", "true")
    if credentials := _credentials(client):
        request.add_unredirected_header("Authorization", f"Basic {credentials}")
    try:
        with urllib.request.urlopen(request, timeout=_SECONDS) as response:
            return response.status, True
    except urllib.error.HTTPError as error:
        return error.code, b'"errors"' in error.read(4096)
    except (OSError, ValueError):
        return 0, False


def _credentials(client: Client) -> str:
    try:
        settings = json.loads(laptop.read(client.config) or "{}")
        store = settings.get("credHelpers", {}).get(client.registry, settings.get("credsStore"))
        if not store:
            return str(settings["auths"][client.registry]["auth"])
        path = f"{os.environ.get('PATH', '')}:{os.path.expanduser('~')}/{BIN}"
        argv, environment = [f"docker-credential-{store}", "get"], os.environ | {"PATH": path}
        stored = json.loads(
            subprocess.run(
                argv, input=client.registry.encode(), capture_output=True, timeout=10, env=environment
            ).stdout
        )
        return base64.b64encode(f"{stored['Username']}:{stored['Secret']}".encode()).decode()
    except (OSError, ValueError, LookupError, AttributeError, subprocess.TimeoutExpired):
        return ""


class HarborProject(Command, frozen=True, kw_only=True, tag="harbor_project"):
    client: Client
    project: str
    # Asking takes the password out of its store, which a check never does.
    may_ask: bool = False

    derived: ClassVar[bool] = True

    def queries(self) -> list[Query]:
        return [Call(harbor_status, (self.client, self.project))] if self.may_ask else []

    def compare(self, view: View) -> Finding:
        registry = self.client.registry
        create = (
            f"Create the project {self.project} at https://{registry}, or name yours with --set registry_project=NAME"
        )
        if not self.may_ask:
            was_seen = view.settled and view.settled.signature() == self.signature()
            return (
                Finding("ok", f"{self.project} was there at the last setup")
                if was_seen
                else view.by_hand(f"{self.project} has not been seen on {registry}", create)
            )
        status, is_harbor = view.seen[self.queries()[0]]
        if status == 200 or (status == 404 and not is_harbor):
            return Finding("ok", f"{self.project} exists" if is_harbor else "this registry needs no project")
        if status in (401, 403, 404):
            return view.by_hand(f"{registry} has no project {self.project} that you may see", create)
        return Finding(
            "unknown", f"{registry} did not say whether {self.project} exists", f"Check the VPN, then run: {view.again}"
        )

    def signature(self) -> object:
        return self.client.registry, self.project
