"""The login to a container registry."""

from collections.abc import Iterator

from bootstrap.features.client_places import ClientPlace, client_places
from bootstrap.features.context import Context
from bootstrap.resources.base import Resource
from bootstrap.resources.containers.client import OURS, Client
from bootstrap.resources.containers.credential_store import CredentialStore
from bootstrap.resources.containers.registry_login import RegistryLogin


def host(context: Context) -> str:
    """Empty if no login is wanted. A lab with a shared image needs none, unless it names one."""
    answers = context.answers
    is_needless = answers.text("image") and answers.sources.get("registry") == "default"
    return answers.text("registry") if answers.holds("registry") and not is_needless else ""


def client(context: Context, client_place: ClientPlace) -> Client:
    tool, choice = client_place.container_tool(context), context.answers.text("credential_store") or "auto"
    docker = f"{client_place.clients.docker_config or f'{client_place.home}/.docker'}/config.json"
    is_here = client_place.place == "laptop"
    return Client(
        tool=tool,
        config=docker if tool == "docker" else f"{client_place.home}/.config/containers/auth.json",
        registry=host(context),
        # The keyring is the laptop's.
        choice=choice if is_here or choice != OURS else "auto",
        python=context.laptop.python if is_here else "",
    )


def resources(context: Context) -> Iterator[Resource]:
    for client_place in client_places(context) if host(context) else ():
        chosen, store, program = (
            client(context, client_place),
            client_place.id("registry.store"),
            client_place.id("tools.containers"),
        )
        reason = "Where the registry's password is kept"
        yield CredentialStore(
            id=store, place=client_place.place, reason=reason, path=chosen.config, needs=(program,), client=chosen
        )
        yield RegistryLogin(
            id=client_place.id("registry.login"),
            place=client_place.place,
            reason="Your registry login",
            needs=(program, store, client_place.id("tools.credential_helper")),
            client=chosen,
            user=context.answers.text("registry_user") or context.user,
        )
