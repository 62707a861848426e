"""The small pod that takes the place of an ssh host: it mounts the member's volume, and ends once nothing uses it."""

import contextlib
import functools
from collections.abc import Sequence
from dataclasses import replace

from bootstrap import schedulers
from bootstrap.engine import submission
from bootstrap.engine.session import Session
from bootstrap.engine.submission import Submission
from bootstrap.errors import Refusal
from bootstrap.features import kube, pods
from bootstrap.formats import sizes
from bootstrap.login.unreachable import Unreachable
from bootstrap.resources.base import Finding
from bootstrap.resources.kube.plain import signing_in
from bootstrap.schedulers import job_limits
from bootstrap.schedulers.listed import Listed
from bootstrap.schedulers.on_volume import VolumeScheduler
from bootstrap.schedulers.request import Commands, Request
from bootstrap.transport.executor import Executor, Laptop
from bootstrap.transport.inside import Inside
from bootstrap.transport.shell_library import Library

_HOLDING = Library(__file__, "file_pod.sh")
_SESSION = 'mkdir -p /tmp/labstrap-sessions && : >/tmp/labstrap-sessions/$$; cd "$HOME" 2>/dev/null; exec sh -s'
_MEGABYTES, _LONGEST_SECONDS, _SHORTEST_IDLE_SECONDS = 512, 24 * 3600, 3
# A check must not hang on a full cluster.
_WAIT_MINUTES, _WAIT_MINUTES_UNATTENDED = 15, 2


class FilePod(Inside):
    def __init__(self, session: Session, pod: Listed) -> None:
        outer = session.client_host()
        super().__init__(outer, "", login_shell=not isinstance(outer, Laptop))
        self._session = session
        self._enter(pod)

    def make_way(self, jobs: Sequence[Listed]) -> None:
        """Move to the node of the member's jobs, if they cannot mount the volume while this pod has it."""
        node = _node_of(jobs)
        if node and node != self._pod.node and self._is_in_the_way:
            self.end()
            self._enter(_started(self._session, node))

    def end(self) -> None:
        scheduler = _scheduler(self._session)
        submission.on_scheduler(self._session, scheduler, scheduler.cancel(self._pod.id))

    @functools.cached_property
    def _is_in_the_way(self) -> bool:
        return _is_on_one_node(self._session)

    def _enter(self, pod: Listed) -> None:
        self._pod, self.place = pod, pod.pod
        self.command = _scheduler(self._session).join(pod, _SESSION, has_tty=False)


def is_ours(session: Session, job: Listed) -> bool:
    return job.name == _name(session) and not job.owner


def running(session: Session) -> FilePod | None:
    """Find the pod, if that takes no login."""
    is_ready = "kube.access" in session.setup.settled and _scheduler(session).is_set_up
    if is_ready and (session.answers.is_local or session.access.open_master()):
        with contextlib.suppress(Unreachable):
            usable = [job for job in _jobs(session) if is_ours(session, job) and job.is_usable]
            return FilePod(session, usable[-1]) if usable else None
    return None


def opened(session: Session) -> FilePod:
    """Find the pod or start it. Raises Unreachable."""
    try:
        scheduler, jobs = _scheduler(session), _jobs(session)
        ours = [job for job in jobs if is_ours(session, job)]
        if usable := [job for job in ours if job.is_usable]:
            return FilePod(session, usable[-1])
        for job in (job for job in ours if not job.is_live):
            submission.on_scheduler(session, scheduler, scheduler.cancel(job.id))
        node = _node_of([job for job in jobs if job not in ours])
        return FilePod(session, _started(session, node if node and _is_on_one_node(session) else ""))
    except Refusal as refusal:
        detail = f"no pod reaches your files: {' '.join(refusal.problems)}"
        raise Unreachable(Finding("waiting", detail, refusal.next_step)) from None


def _jobs(session: Session) -> list[Listed]:
    scheduler, context = _scheduler(session), session.context()
    submission.require_set_up(scheduler)
    if kube.has_login_plugin(context) and not session.dialogue.may_renew:
        detail = f"not looked at, since a program gives your token, and a check runs none. This looks: {session.again}"
        raise Unreachable(Finding("skipped", detail))
    if kube.has_login_plugin(context):
        with session.dialogue.paused():
            Executor(Laptop(), "").attend(signing_in(kube.usual_cluster(context)))
    said = submission.on_scheduler(session, scheduler, scheduler.pods())
    if said.status:
        next_step = f"{context.profile.help.network} To find the cause, run: {session.again}".strip()
        raise Unreachable(
            Finding("unknown", f"the cluster does not list your pods: {said.text.strip()[-200:]}", next_step)
        )
    return scheduler.read_queue(said.text)


def _started(session: Session, node: str) -> Listed:
    scheduler, context = _scheduler(session, node), session.context()
    if not scheduler.path_in_job(context.member_folder):
        problem = (
            f"your folder must lie on the volume, which pods see at {context.answers.text('pvc_path') or 'no path'}"
        )
        raise Refusal(problem, next_step=f"Name a folder there: {session.again} --set homes=FOLDER")
    idle = max(sizes.seconds(context.answers.text("keep_pod")), _SHORTEST_IDLE_SECONDS)
    holding = Commands(words=["sh", "-c", _HOLDING.script("hold_files", idle, _LONGEST_SECONDS)])
    pod = Submission(session, scheduler)
    pod.submit(holding, what="a small pod that reaches your files")
    try:
        return pod.wait_for_start(_WAIT_MINUTES if session.dialogue.may_renew else _WAIT_MINUTES_UNATTENDED)
    except BaseException:
        submission.on_scheduler(session, scheduler, scheduler.cancel(pod.job.id))
        raise


def _node_of(jobs: Sequence[Listed]) -> str:
    """Give the node that has the volume, or else one that waits for it."""
    placed = [job for job in jobs if job.is_live and job.node and not job.is_ending and not job.owner]
    return max(placed, key=lambda job: (job.is_usable, -job.submitted)).node if placed else ""


def _is_on_one_node(session: Session) -> bool:
    scheduler = _scheduler(session)
    return not submission.on_scheduler(session, scheduler, scheduler.has_volume_on_one_node()).status


def _name(session: Session) -> str:
    """Setups that mount one claim at one path could share a pod, but their images and folders may differ."""
    return pods.label(f"files-{session.context().user[:16]}-{session.setup.name[:16]}")


def _scheduler(session: Session, node: str = "") -> VolumeScheduler:
    context, answers = session.context(), session.answers
    # The member's own image may not be pushed yet.
    context = replace(context, answers=answers.changed({"image": answers.text("image") or answers.text("base_image")}))
    minutes = job_limits.smallest_test(context)[0]
    request = Request(_name(session), minutes, megabytes=_MEGABYTES, has_time_limit=False, holds_files=True, node=node)
    scheduler = schedulers.of(context, request)
    assert isinstance(scheduler, VolumeScheduler)
    return scheduler
