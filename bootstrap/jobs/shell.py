"""`shell`: a terminal in a job, in the project's folder and environment."""

import shlex

from bootstrap.engine.session import Session
from bootstrap.engine.submission import Submission, logged_in
from bootstrap.errors import Refusal
from bootstrap.features import project, python
from bootstrap.jobs import environment
from bootstrap.jobs.runs.overview import Found
from bootstrap.schedulers.base import Scheduler
from bootstrap.schedulers.kubernetes import PodScheduler
from bootstrap.schedulers.listed import Listed
from bootstrap.transport.login_shell import in_login_shell, keeping_stdin
from bootstrap.transport.queries import Output
from bootstrap.transport.runner import ThisMachine, hand_over

# The member's .bashrc may put another Python first, or leave the folder.
_START_UP = '[ ! -r ~/.bashrc ] || . ~/.bashrc; PATH=$LABSTRAP_PATH:$PATH; cd "$LABSTRAP_FOLDER"'
_SHELL = f"""export LABSTRAP_PATH="$PATH" LABSTRAP_FOLDER="$PWD"
command -v bash >/dev/null || exec sh
exec bash -c 'exec bash --rcfile <(echo "$0")' {shlex.quote(_START_UP)}"""


def in_new_job(session: Session, scheduler: Scheduler, has_tty: bool, wait_minutes: int) -> int:
    """Returns the shell's exit code. The job ends with it."""
    scheduler.require_allowed()
    _require_module(session, scheduler)
    if not isinstance(scheduler, PodScheduler):
        command = scheduler.terminal(_script(scheduler, has_tty), has_tty)
        if check := scheduler.before_terminal():
            said = logged_in(session).run(in_login_shell(check), 60)
            if refusal := scheduler.refusal(Output(said.status, said.out.decode(errors="replace"))):
                raise refusal
        return _attach(session, scheduler, command, has_tty)
    submission = Submission(session, scheduler)
    with submission.temporary(scheduler.bare_script(["sleep", str(scheduler.request.minutes * 60)]), what="a pod"):
        submission.wait_for_start(wait_minutes)
        pod = Listed(scheduler.name, "running", pod=submission.state.pod)
        return _attach(session, scheduler, scheduler.join(pod, _script(scheduler, has_tty), has_tty), has_tty)


def in_job(session: Session, scheduler: Scheduler, job: Found, has_tty: bool) -> int:
    task = next((each for each in job.tasks if each.state == "running"), None)
    if task is None:
        how = "has not started yet" if job.status.state == "waiting" else "has ended"
        raise Refusal(f"job {job.status.id} {how}", next_step=f"See your jobs with: labstrap queue {job.status.setup}")
    cards = job.record.notes.get(task.task, {}).get("gpus") if job.record else None
    first = "" if cards is None else f"export CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES={shlex.quote(cards)}\n"
    return _attach(session, scheduler, scheduler.join(task, first + _script(scheduler, has_tty), has_tty), has_tty)


def _require_module(session: Session, scheduler: Scheduler) -> None:
    """Otherwise the member would wait for a node, only to see `module load` fail."""
    context = scheduler.context
    is_loaded = context.host.has_modules and python.env_path(context) and not scheduler.in_pods
    if (
        is_loaded
        and (context.project or not context.is_further)
        and context.id("modules.modulefile") not in session.setup.settled
    ):
        mend = f"labstrap sync {context.name}" if context.project else session.again
        without = "\nFor a shell without it, add --project none." if context.project else ""
        raise Refusal("the Python environment has not been built yet", next_step=f"Run: {mend}{without}")


def _script(scheduler: Scheduler, has_tty: bool) -> str:
    context = scheduler.context
    folder = scheduler.seen(project.folder(context) or context.work_folder)
    shell = f"exec {scheduler.wrap(has_tty)}sh -c {shlex.quote(_SHELL)}" if scheduler.wrap() else _SHELL
    return f"{environment.script(scheduler)}\n{f'cd {shlex.quote(folder)}' if folder else ':'}\n{shell}"


def _attach(session: Session, scheduler: Scheduler, command: str, has_tty: bool) -> int:
    is_here = scheduler.place == "laptop"
    machine = ThisMachine() if is_here else logged_in(session)
    session.dialogue.rest()
    return hand_over(machine, command if is_here else f"exec {keeping_stdin(command)}", has_tty)
