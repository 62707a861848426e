"""The login to a container registry."""

from collections.abc import Iterator

from bootstrap.features.context import Context
from bootstrap.features.desks import Desk, desks
from bootstrap.resources.base import Resource
from bootstrap.resources.container_client import OURS, Client
from bootstrap.resources.credential_store import CredentialStore
from bootstrap.resources.registry_login import RegistryLogin


def host(context: Context) -> str:
    """Empty if no login is wanted. A lab with a shared image needs none, unless it names one."""
    answers = context.answers
    is_needless = answers.text("image") and answers.sources.get("registry") == "default"
    return answers.text("registry") if answers.holds("registry") and not is_needless else ""


def client(context: Context, desk: Desk) -> Client:
    tool, choice = desk.container_tool(context), context.answers.text("credential_store") or "auto"
    docker = f"{desk.clients.docker_config or f'{desk.home}/.docker'}/config.json"
    is_here = desk.place == "laptop"
    return Client(
        tool=tool,
        config=docker if tool == "docker" else f"{desk.home}/.config/containers/auth.json",
        registry=host(context),
        # The keyring is the laptop's.
        choice=choice if is_here or choice != OURS else "auto",
        python=context.laptop.python if is_here else "",
    )


def resources(context: Context) -> Iterator[Resource]:
    for desk in desks(context) if host(context) else ():
        chosen, store, program = client(context, desk), desk.id("registry.store"), desk.id("tools.containers")
        reason = "Where the registry's password is kept"
        yield CredentialStore(
            id=store, place=desk.place, reason=reason, path=chosen.config, needs=(program,), client=chosen
        )
        yield RegistryLogin(
            id=desk.id("registry.login"),
            place=desk.place,
            reason="Your registry login",
            needs=(program, store, desk.id("tools.credential_helper")),
            client=chosen,
            user=context.answers.text("registry_user") or context.user,
        )
