"""What building and pushing an image needs: a running engine, and a project on the registry."""

import base64
import json
import os
import subprocess
from typing import Literal

from bootstrap.resources.base import Finding, View
from bootstrap.resources.command import BIN, BOUNDED, PATH, Command
from bootstrap.resources.containers.client import Client
from bootstrap.transport import laptop, web
from bootstrap.transport.queries import Ask, Call, Query

_SECONDS = 6


class Engine(Command, frozen=True, kw_only=True, tag="engine"):
    """People stop their daemon when they do not build, so it is waited for only until it has been seen once."""

    derived = True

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


# "hidden" is private or missing, "closed" exists and may not be read, and "plain" is a registry without projects.
Standing = Literal["public", "private", "closed", "missing", "hidden", "refused", "plain", "unknown"]


def harbor_standing(client: Client, project: str, with_login: bool) -> Standing:
    """Without a login first, as the cluster pulls; a robot may not even read a public project."""
    base = f"https://{client.registry}/api/v2.0/projects"
    status, body = _fetch(f"{base}/{project}")
    if status == 200 and _is_public(body):
        return "public"
    if status in (200, 404) and b'"errors"' not in body:
        return "plain"
    if status not in (401, 403, 404):
        return "unknown"
    if not with_login:
        return "hidden"
    credentials = _credentials(client)
    status, body = _fetch(f"{base}/{project}", credentials)
    if status == 200:
        return "public" if _is_public(body) else "private"
    # Harbor says 403 of a project that is not there, too. This question needs only a login.
    by_status: dict[int, Standing] = {200: "closed", 401: "refused", 404: "missing"}
    return by_status.get(_fetch(f"{base}?project_name={project}", credentials, "HEAD")[0], "unknown")


def _is_public(body: bytes) -> bool:
    try:
        return bool(json.loads(body)["metadata"]["public"] == "true")
    except (ValueError, LookupError, TypeError):
        return False


def _fetch(url: str, credentials: str = "", method: str = "GET") -> tuple[int, bytes]:
    """Ask the registry. The status 0 means no answer."""
    headers = {"X-Is-Resource-Name": "true"} | ({"Authorization": f"Basic {credentials}"} if credentials else {})
    try:
        response = web.fetch(url, _SECONDS, method=method, headers=headers)
    except web.NoAnswer:
        return 0, b""
    return response.status, response.body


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
    # With the login. That takes the password out of its store, which a check never does.
    may_ask: bool = False
    has_pull_secret: bool = False
    is_robot: bool = False

    derived = True

    def queries(self) -> list[Query]:
        return [Call(harbor_standing, (self.client, self.project, self.may_ask))]

    def compare(self, view: View) -> Finding:
        registry, project, standing = self.client.registry, self.project, view.seen[self.queries()[0]]
        was_seen = not self.may_ask and view.settled and view.settled.signature() == self.signature()
        other = "or name yours with --set registry_project=NAME"
        if standing in ("public", "plain"):
            return Finding("ok", f"{project} is public" if standing == "public" else "this registry needs no project")
        if was_seen and (self.has_pull_secret or standing == "unknown"):
            return Finding("skipped", f"{project} was there at the last setup, and could not be looked at now")
        if standing == "unknown":
            return Finding(
                "unknown", f"{registry} did not say whether {project} exists", f"Check the VPN, then run: {view.again}"
            )
        if standing == "hidden":
            return Finding("waiting", f"{project} is private or missing on {registry}", f"To see which: {view.again}")
        if standing == "refused":
            return view.by_hand(f"{registry} refused your login", f"Run `{self.client.tool} login {registry}`")
        if standing == "missing":
            create = f"Create the project {project} at https://{registry}, {other}"
            return view.by_hand(f"{registry} has no project {project}", create)
        if standing == "closed" and not self.is_robot:
            return view.by_hand(
                f"you are no member of {project}", f"Ask {view.admin} to add you on {registry}, {other}"
            )
        if self.has_pull_secret:
            return Finding("ok", f"{project} exists")
        steps = [
            f"Make it public at https://{registry}, then run: {view.again}",
            f"Or name a robot account that may pull from it: {view.again} --set robot=NAME",
            f"If the cluster has a login of its own for it, add {self.id} to the answer skip.",
        ]
        return Finding("waiting", f"{project} is private, so the cluster cannot pull your image", "\n".join(steps))

    def signature(self) -> object:
        return self.client.registry, self.project
