"""Tokens for jobs, shells and notebooks."""

from collections.abc import Iterator

from bootstrap.features import home, kube
from bootstrap.features.client_places import client_places
from bootstrap.features.context import Context
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.kube.tokens import KubeToken
from bootstrap.resources.secret import FILE, Secret


def folder(context: Context) -> str:
    """Give the home that jobs see."""
    return context.work_folder if context.answers.scheduler.has_home_on_share else context.host.home


def path(context: Context) -> str:
    return f"{folder(context)}/{FILE}"


def secret(context: Context, key: str) -> Secret | KubeToken:
    if context.answers.scheduler.is_plain_kubernetes:
        client = client_places(context)[0]
        return KubeToken(
            id=f"secrets.{key}",
            place=client.place,
            reason=f"Your {key}, for jobs",
            needs=(client.id("kube.login"), client.id("kube.access")),
            cluster=kube.usual_cluster(context),
            key=key,
        )
    needs = () if folder(context) == context.host.home else (home.FOLDER,)
    return Secret(**on_host(f"secrets.{key}", f"Your {key}, for jobs"), path=path(context), key=key, needs=needs)


def resources(context: Context) -> Iterator[Resource]:
    is_reached = kube.is_known(context) or not context.answers.scheduler.is_plain_kubernetes
    return (secret(context, key) for key in context.profile.secrets if is_reached)
