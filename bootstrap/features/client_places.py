"""The places from which a member drives a Kubernetes cluster: the laptop, the host, or both."""

import os
from typing import NamedTuple

from bootstrap.facts import Clients
from bootstrap.features.context import Context
from bootstrap.resources.base import Place


class ClientPlace(NamedTuple):
    place: Place
    home: str
    shell: str
    clients: Clients

    def id(self, name: str) -> str:
        return name if self.place == "laptop" else f"{name}.remote"

    def container_tool(self, context: Context) -> str:
        named = context.answers.text("container_tool")
        if named not in ("", "auto"):
            return named
        return next((tool for tool in ("docker", "podman") if tool in self.clients.tools), "docker")


def client_places(context: Context, chosen: str | None = None) -> list[ClientPlace]:
    """List the places with clients, by default those of the answer kube_place."""
    laptop, host, chosen = context.laptop, context.host, chosen or context.answers.text("kube_place")
    if chosen and (context.answers.is_local or context.answers.works_in_pod):
        chosen = "laptop"
    every = [
        ClientPlace("laptop", laptop.home, os.path.basename(laptop.shell), laptop.clients),
        ClientPlace("remote", host.home, os.path.basename(host.shell), host.clients),
    ]
    return [client_place for client_place in every if chosen in (client_place.place, "both")]
