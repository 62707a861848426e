"""The place that a site's profile leads to."""

from bootstrap.engine.session import Session
from bootstrap.engine.workplaces.base import Workplace
from bootstrap.engine.workplaces.pods import LauncherPod, RunaiPod
from bootstrap.engine.workplaces.slurm import NodeJob, SiteTunnel
from bootstrap.errors import Refusal
from bootstrap.features import pods, workplace
from bootstrap.features.job_limits import Request
from bootstrap.features.workplace import Route

_KINDS: dict[Route, type[Workplace]] = {
    "login": Workplace,
    "slurm": NodeJob,
    "site_tunnel": SiteTunnel,
    "runai": RunaiPod,
    "launcher": LauncherPod,
}


def choose(session: Session, request: Request, on_login: bool, workspace: str | None) -> Workplace:
    context = session.context()
    route, spaces = workplace.route(context, on_login), pods.workspaces(context)
    if not (context.laptop.kube_entries if route == "runai" else context.host.known):
        raise Refusal("the setup is not finished", next_step=f"Run: {session.again}")
    if workspace is not None and workspace not in spaces:
        raise Refusal(
            f"'{workspace}' is not one of this setup's workspaces",
            next_step=f"Add it: {session.again} --set workspaces=...",
        )
    held = context.laptop.held if context.laptop.held in spaces else None
    return _KINDS[route](session, request, workspace or held or "".join(spaces[:1]))
