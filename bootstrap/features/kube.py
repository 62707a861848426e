"""A Kubernetes cluster: its kubeconfig entries, the login, the volume and, with Run:AI, the project."""

import json
import re
from collections.abc import Iterator

from msgspec import structs

from bootstrap.features import pods, registry
from bootstrap.features.client_places import ClientPlace, client_places
from bootstrap.features.context import Context
from bootstrap.formats import quoting
from bootstrap.resources.base import Resource
from bootstrap.resources.files.file import File, stamp
from bootstrap.resources.kube.access import Cluster, KubeAccess, KubeLogin, KubeProject, KubeVolume
from bootstrap.resources.kube.config import KubeConfig
from bootstrap.resources.kube.plain import Claim, SignIn
from bootstrap.resources.kube.pull_secret import PullSecret
from bootstrap.resources.notice import Notice
from bootstrap.transport.host import SshHost
from bootstrap.transport.login_shell import keeping_stdin

PULL_SECRET = "labstrap-registry"
_CLAIM = re.compile("[a-z0-9][a-z0-9.-]*")


def pull_secret(context: Context) -> str:
    return PULL_SECRET if context.answers.text("robot") else ""


def cli(context: Context, client_place: ClientPlace) -> str:
    """The version that somebody named, else that of the machine's own runai."""
    if context.answers.scheduler.is_plain_kubernetes:
        return ""
    named = context.answers.text("runai_cli").replace("auto", "")
    is_chosen = context.answers.sources.get("runai_cli") in ("lab", "you")
    return named if named and is_chosen else client_place.clients.runai or named or "v1"


def claim(context: Context) -> str:
    """Name the volume claim. The usual one is named after the member, whose name may have any letters."""
    answers = context.answers
    name = answers.text("pvc") if answers.holds("pvc") else ""
    return pods.label(name) if name and answers.sources["pvc"] != "you" and not _CLAIM.fullmatch(name) else name


def is_known(context: Context) -> bool:
    return bool(context.laptop.kube_entries) or context.answers.has_kubectl_on_host


def cluster(context: Context, client_place: ClientPlace) -> Cluster:
    answers, is_plain = context.answers, context.answers.scheduler.is_plain_kubernetes
    found = Cluster(
        files=(),
        selector="",
        context=answers.text("kube_context"),
        project=answers.text("project"),
        namespace=answers.text("namespace"),
        cli=cli(context, client_place),
        url=answers.text("runai_url"),
        pvc=claim(context),
        secret=pull_secret(context),
        network=context.profile.help.network,
        may_refresh=not context.only_looks and (context.is_signed_in or not is_plain),
        tokens=f"labstrap-tokens-{pods.label(context.user)}" if is_plain else "",
    )
    if answers.has_kubectl_on_host:
        shell = quoting.for_any_shell(f"exec {keeping_stdin('exec sh -s')}")
        options = SshHost(context.laptop.route[-1].socket).riding_options()
        return structs.replace(found, through=("ssh", *options, "-T", "labstrap", shell))
    return structs.replace(
        found,
        files=tuple(client_place.clients.kubeconfigs) or (f"{client_place.home}/.kube/config",),
        selector=f"{client_place.home}/.kube/labstrap-{context.name}.yaml",
        context=json.loads(context.laptop.kube_entries)["contexts"]["name"],
    )


def has_login_plugin(context: Context) -> bool:
    """Tell whether a program on the laptop gives the token, which may open a browser for it."""
    return "exec" in (json.loads(context.laptop.kube_entries or "{}").get("users", {}).get("user") or {})


def usual_cluster(context: Context) -> Cluster:
    """As seen from the machine that jobs are started at."""
    return cluster(context, client_places(context)[0])


def resources(context: Context) -> Iterator[Resource]:
    if not (context.answers.text("kubeconfig") or context.answers.has_kubectl_on_host):
        return
    for number, client_place in enumerate(client_places(context)):
        if is_known(context):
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


def _config(context: Context, client_place: ClientPlace, here: Cluster) -> Iterator[Resource]:
    place, named = client_place.place, client_place.id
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
        reason="Points labstrap's jobs at this cluster, while your own current context stays",
        path=here.selector,
        content=f"{stamp(context.name)}apiVersion: v1\nkind: Config\ncurrent-context: {json.dumps(here.context)}\n",
        mode=0o600,
        parent_mode=0o700,
    )


def _on(context: Context, client_place: ClientPlace, is_first: bool) -> Iterator[Resource]:
    here, place, named, answers = cluster(context, client_place), client_place.place, client_place.id, context.answers
    yield from () if here.through else _config(context, client_place, here)
    programs = ("kubectl", "runai") if here.cli else context.profile.programs
    clients = tuple(map(named, ("kube.config", "kube.selector", *(f"tools.{name}" for name in programs))))
    if here.cli and client_place.clients.runai not in ("", here.cli):
        clients += (named("kube.cli"),)
        yield Notice(
            id=clients[-1],
            place=place,
            reason="The version of runai",
            status="waiting",
            detail=f"runai is {client_place.clients.runai} here, but the answer runai_cli says {here.cli}",
            next_step=f"Install {here.cli}; or, to use the one that you have: {context.again} --set runai_cli=auto",
        )
    login, reason = (KubeLogin, "Your Run:AI login") if here.cli else (SignIn, "Your login to the cluster")
    yield login(id=named("kube.login"), place=place, reason=reason, needs=clients, cluster=here)
    logged_in, allowed = (*clients, named("kube.login")), (named("kube.access"),)
    reason = f"Your rights in the {'project' if here.cli else 'namespace'}"
    yield KubeAccess(id=allowed[0], place=place, reason=reason, needs=logged_in, cluster=here)
    if here.cli:
        yield KubeProject(
            id=named("kube.project"), place=place, reason="runai's project", needs=(*logged_in, *allowed), cluster=here
        )
    if is_first and here.pvc and here.cli:
        yield KubeVolume(id=named("kube.volume"), place=place, reason="The lab's volume", needs=allowed, cluster=here)
    elif is_first and here.pvc:
        yield Claim(
            id=named("kube.volume"),
            place=place,
            reason="The volume that keeps your files",
            needs=(*logged_in, *allowed),
            cluster=here,
            size=answers.text("pvc_size"),
            storage_class=answers.text("pvc_class"),
            access_mode=answers.text("pvc_access"),
        )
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
