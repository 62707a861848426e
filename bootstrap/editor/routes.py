"""The place that a site's profile leads to."""

from bootstrap import schedulers
from bootstrap.editor.in_batch import InteractiveJob
from bootstrap.editor.in_pods import AttachedPod, LauncherPod
from bootstrap.editor.in_slurm import NodeJob, SiteTunnel
from bootstrap.editor.workplace import Workplace
from bootstrap.engine.session import Session
from bootstrap.engine.submission import require_set_up
from bootstrap.errors import Refusal
from bootstrap.features import workplace
from bootstrap.features.context import Context
from bootstrap.profiles.scheduler_kinds import Route
from bootstrap.schedulers.direct import Direct
from bootstrap.schedulers.request import Request

_KINDS: dict[Route, type[Workplace]] = {
    "login": Workplace,
    "job": NodeJob,
    "site_tunnel": SiteTunnel,
    "attached_pod": AttachedPod,
    "ssh_pod": LauncherPod,
}


def choose(session: Session, context: Context, request: Request, on_login: bool, is_service: bool) -> Workplace:
    has_no_route = context.answers.scheduler.is_batch and workplace.usual_route(context) == "login"
    if is_service and has_no_route and not on_login and schedulers.of(context).has_shell:
        require_set_up(schedulers.of(context, request))
        return InteractiveJob(session, context, request)
    route = workplace.route(context, on_login)
    require_set_up(Direct(context, request) if route == "login" else schedulers.of(context, request))
    if route == "login" and context.answers.holds("scheduler") and request.given:
        if on_login:
            raise Refusal(
                "the login host gives no GPUs, CPUs, memory or time", next_step="Leave out the sizes, or --on-login."
            )
        if is_service:
            problem = "a service runs in a job only once the profile says how to get a terminal from this scheduler"
            raise Refusal(problem, next_step=f"Ask {context.profile.help.admin} to add its `shell`, or give no sizes.")
        raise Refusal(
            "with this scheduler an editor runs on the login host, which takes no sizes",
            next_step=f"Leave the sizes out. For a terminal in a job of that size, use: labstrap shell {context.name}",
        )
    return _KINDS[route](session, context, request)
