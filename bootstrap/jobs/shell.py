"""`shell`: a terminal in a job, in the project's folder and environment."""

import shlex
from dataclasses import replace

from bootstrap import schedulers
from bootstrap.engine.session import Session
from bootstrap.engine.submission import Submission, on_scheduler, place_of
from bootstrap.errors import Refusal
from bootstrap.facts import Newest
from bootstrap.features import project, python
from bootstrap.features.context import Context
from bootstrap.jobs.overview import Found
from bootstrap.schedulers import environment
from bootstrap.schedulers.base import Scheduler
from bootstrap.schedulers.request import Commands, Request
from bootstrap.transport.executor import Laptop, hand_over
from bootstrap.transport.login_shell import keeping_stdin


def in_new_job(session: Session, scheduler: Scheduler, has_tty: bool, wait_minutes: int) -> int:
    """Open the terminal in a job that ends with it, and return the shell's exit code."""
    scheduler.require_allowed()
    _require_module(session, scheduler)
    script = _script(scheduler, has_tty)
    if command := scheduler.shell(script, has_tty):
        check = scheduler.before_shell()
        if check and (refusal := scheduler.refusal(on_scheduler(session, scheduler, check).text)):
            raise refusal
        return _attach(session, scheduler, command, has_tty)
    submission = Submission(session, scheduler)
    with submission.temporary(Commands(words=["sleep", str(scheduler.request.minutes * 60)]), what="a pod"):
        pod = submission.wait_for_start(wait_minutes)
        return _attach(session, scheduler, scheduler.join(pod, script, has_tty), has_tty)


def in_job(session: Session, usual_project: str, request: Request, job: Found, has_tty: bool) -> int:
    """Open the terminal in a running job. In one of `run`, it has that job's own code and packages."""
    task = next((task for task in job.tasks if task.state == "running"), None)
    if task is None:
        how = "has not started yet" if job.status.state == "waiting" else "has ended"
        raise Refusal(f"job {job.status.id} {how}", next_step=f"See your jobs with: labstrap queue {job.status.setup}")
    about = job.record.about if job.record else {}
    request = replace(request, workspace=about.get("workspace", request.workspace))
    scheduler = schedulers.of(_context_of(session, usual_project, about), request)
    cards = job.record.notes.get(task.task, {}).get("gpus") if job.record else None
    first = "" if cards is None else f"export CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES={shlex.quote(cards)}\n"
    return _attach(session, scheduler, scheduler.join(task, first + _script(scheduler, has_tty), has_tty), has_tty)


def _context_of(session: Session, usual_project: str, about: dict[str, str]) -> Context:
    name = about.get("project", "")
    if name not in session.setup.inputs.projects:
        return session.context(usual_project)
    context = session.context(name)
    if not about.get("folder"):
        return context
    own = Newest(about["folder"].removeprefix(name), about["environment"].removeprefix(f"project-{name}"))
    return replace(context, host=context.host.with_newest({name: own}))


def _require_module(session: Session, scheduler: Scheduler) -> None:
    """Refuse now, or the member would wait for a node only to see `module load` fail."""
    context = scheduler.context
    is_loaded = context.host.has_modules and python.env_path(context) and not scheduler.kind.in_pods
    is_own = context.project or not context.is_further
    if is_loaded and is_own and context.id("modules.modulefile") not in session.setup.settled:
        mend = f"labstrap sync {context.name}" if context.project else session.again
        without = "\nFor a shell without it, add --project none." if context.project else ""
        raise Refusal("the Python environment has not been built yet", next_step=f"Run: {mend}{without}")


def _script(scheduler: Scheduler, has_tty: bool) -> str:
    context = scheduler.context
    folder = scheduler.path_in_job(project.folder(context) or context.work_folder)
    entering = f"cd {shlex.quote(folder)}" if folder else ":"
    return "\n".join([environment.script(scheduler), entering, environment.interactive_shell(scheduler.wrap(has_tty))])


def _attach(session: Session, scheduler: Scheduler, command: str, has_tty: bool) -> int:
    place = place_of(session, scheduler)
    session.dialogue.rest()
    return hand_over(place, f"exec {keeping_stdin(command)}" if not isinstance(place, Laptop) else command, has_tty)
