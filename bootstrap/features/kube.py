"""A Run:AI cluster: its kubeconfig entries, the login and the project."""

import json
from collections.abc import Iterator

from bootstrap.features import registry
from bootstrap.features.client_places import ClientPlace, client_places
from bootstrap.features.context import Context
from bootstrap.resources.base import Resource
from bootstrap.resources.files.file import File, stamp
from bootstrap.resources.kube.access import Cluster, KubeAccess, KubeLogin, KubeProject, KubeVolume
from bootstrap.resources.kube.config import KubeConfig
from bootstrap.resources.kube.pull_secret import PullSecret
from bootstrap.resources.notice import Notice

PULL_SECRET = "labstrap-registry"


def pull_secret(context: Context) -> str:
    return PULL_SECRET if context.answers.text("robot") else ""


def cli(context: Context, client_place: ClientPlace) -> str:
    """The version that somebody named, else that of the machine's own runai."""
    named = context.answers.text("runai_cli").replace("auto", "")
    is_chosen = context.answers.sources.get("runai_cli") in ("lab", "you")
    return named if named and is_chosen else client_place.clients.runai or named or "v1"


def cluster(context: Context, client_place: ClientPlace) -> Cluster:
    answers = context.answers
    return Cluster(
        files=tuple(client_place.clients.kubeconfigs) or (f"{client_place.home}/.kube/config",),
        selector=f"{client_place.home}/.kube/labstrap-{context.name}.yaml",
        context=json.loads(context.laptop.kube_entries)["contexts"]["name"],
        project=answers.text("project"),
        namespace=answers.text("namespace"),
        cli=cli(context, client_place),
        url=answers.text("runai_url"),
        pvc=answers.text("pvc") if answers.holds("pvc") else "",
        secret=pull_secret(context),
        network=context.profile.help.network,
        may_refresh=not context.only_looks,
    )


def usual_cluster(context: Context) -> Cluster:
    """As seen from the machine that jobs are started at."""
    return cluster(context, client_places(context)[0])


def resources(context: Context) -> Iterator[Resource]:
    if not context.answers.text("kubeconfig"):
        return
    for number, client_place in enumerate(client_places(context)):
        if context.laptop.kube_entries:
            yield from _on(context, client_place, is_first=number == 0)
        else:
            yield Notice(
                id=client_place.id("kube.config"),
                place=client_place.place,
                reason="The cluster in your kubeconfig",
                status="unknown",
                detail=f"{context.answers.text('kubeconfig')} could not be read",
                next_step=f"{context.profile.help.network} Then run: {context.again}".strip(),
            )


def _on(context: Context, client_place: ClientPlace, is_first: bool) -> Iterator[Resource]:
    here, place, named = cluster(context, client_place), client_place.place, client_place.id
    yield KubeConfig(
        id=named("kube.config"),
        place=place,
        reason="The cluster in your kubeconfig",
        path=here.files[0],
        files=here.files,
        entries=context.laptop.kube_entries,
        may_replace=context.answers.holds("kube_replace"),
    )
    yield File(
        id=named("kube.selector"),
        place=place,
        reason="Points runai at this cluster, while your own current context stays",
        path=here.selector,
        content=f"{stamp(context.name)}apiVersion: v1\nkind: Config\ncurrent-context: {json.dumps(here.context)}\n",
        mode=0o600,
        parent_mode=0o700,
    )
    clients = tuple(map(named, ("kube.config", "kube.selector", "tools.kubectl", "tools.runai")))
    if client_place.clients.runai not in ("", here.cli):
        clients += (named("kube.cli"),)
        yield Notice(
            id=clients[-1],
            place=place,
            reason="The version of runai",
            status="waiting",
            detail=f"runai is {client_place.clients.runai} here, but the answer runai_cli says {here.cli}",
            next_step=f"Install {here.cli}; or, to use the one that you have: {context.again} --set runai_cli=auto",
        )
    yield KubeLogin(id=named("kube.login"), place=place, reason="Your Run:AI login", needs=clients, cluster=here)
    logged_in, allowed = (*clients, named("kube.login")), (named("kube.access"),)
    yield KubeAccess(id=allowed[0], place=place, reason="Your rights in the project", needs=logged_in, cluster=here)
    yield KubeProject(
        id=named("kube.project"), place=place, reason="runai's project", needs=(*logged_in, *allowed), cluster=here
    )
    if is_first and here.pvc:
        yield KubeVolume(id=named("kube.volume"), place=place, reason="The lab's volume", needs=allowed, cluster=here)
    if is_first and here.secret:
        yield PullSecret(
            id=named("kube.pull_secret"),
            place=place,
            reason="Lets the cluster pull your private images",
            needs=(*logged_in, *allowed),
            cluster=here,
            registry=registry.host(context) or context.answers.text("image").partition("/")[0],
            robot=context.answers.text("robot"),
        )
