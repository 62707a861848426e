"""`job`: handing a script to the site's scheduler, and following a test job to its end."""

import contextlib
import re
import shlex
import time
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from bootstrap.engine.access import Unreachable
from bootstrap.engine.session import Session
from bootstrap.errors import Refusal, Stopped
from bootstrap.features import git, job_scripts, python
from bootstrap.features.job_limits import Request
from bootstrap.resources.base import Finding
from bootstrap.transport.host import Host, HostLost
from bootstrap.transport.queries import Output

_FILE_SECONDS = 1.0
# Sites ask scripts not to poll the scheduler, so the job's output file is watched, and the queue seldom.
_QUEUE_SECONDS = 60
_ENDED = "labstrap-test-ended"
_TEST = """echo "node=$(uname -n)"
echo "python=$(python -c 'import sys; print(sys.prefix)')"
echo "gpus=${CUDA_VISIBLE_DEVICES-}\""""


class _Scheduler(NamedTuple):
    submit: str
    job_id: str
    state: str
    cancel: str


_SCHEDULERS = {
    "slurm": _Scheduler("sbatch", r"Submitted batch job (\d+)", "squeue -h -o '%T %r' -j", "scancel"),
    "lsf": _Scheduler("bsub", r"Job <(\d+)>", "bjobs -noheader -o stat", "bkill"),
}


class Job(Struct, kw_only=True):
    id: str
    output: str
    cancel: str
    # Only a test job has these.
    node: str = ""
    environment: str = ""
    gpus: str = ""


def not_accepted(what: str, said: str) -> Stopped:
    lines = said.strip().splitlines()[-4:]
    return Stopped(f"{what} was not accepted:", *lines, next_step="See the command by adding --print.")


def note_test_output(job: Job, output: str) -> None:
    found = dict(re.findall(r"^(node|python|gpus)=(.*)$", output, re.MULTILINE))
    job.node, job.environment, job.gpus = found.get("node", ""), found.get("python", ""), found.get("gpus", "")


def script(session: Session, request: Request, command: list[str] | None) -> str:
    """With no command, the test job's."""
    if not session.answers.holds("scheduler"):
        next_step = f"If its host has Slurm: labstrap setup {session.setup.name} --set scheduler=slurm"
        raise Refusal(f"'{session.setup.name}' has no job scheduler", next_step=next_step)
    if not session.setup.host_facts.known:
        raise Refusal(
            "the setup has not logged in yet", next_step=f"Finish it first: labstrap setup {session.setup.name}"
        )
    text = job_scripts.render(session.context(), request, [shlex.join(command)] if command else [_TEST])
    # A trap, so that a failed `module load` ends the wait too.
    return text if command else text.replace("\n\n", f"\n\ntrap 'echo {_ENDED}' EXIT\n", 1)


def submit(session: Session, request: Request, text: str, folder: str | None) -> Job:
    scheduler, rules = _SCHEDULERS[session.answers.text("scheduler")], session.answers.profile.jobs
    if request.gpus and (advice := rules.no_gpus_from.get(session.answers.text("host"))):
        raise Refusal(f"GPU jobs cannot be submitted from {session.answers.text('host')}", next_step=advice)
    context = session.context()
    usual = git.clone_path(context) or context.work_folder
    place = (
        f'"${{{rules.submit_from}:?}}"'
        if rules.submit_from and not folder
        else shlex.quote(context.path(folder or usual))
    )
    session.dialogue.progress("Submitting the job")
    said = _run(session, f'cd {place} && echo "folder=$PWD" && printf %s {shlex.quote(text)} | {scheduler.submit}')
    job_id, where = re.search(scheduler.job_id, said), re.search(r"^folder=(.*)$", said, re.MULTILINE)
    if job_id is None or where is None:
        complaint = [line for line in said.splitlines() if not line.startswith("folder=")]
        raise Stopped("the job was not accepted:", *complaint[-4:], next_step="See the script by adding --print.")
    cancel = f"{scheduler.cancel} {job_id[1]}"
    return Job(id=job_id[1], output=f"{where[1]}/{request.name}-{job_id[1]}.out", cancel=cancel)


def follow_test(session: Session, job: Job, minutes: int) -> None:
    """Wait for the test job, and fill in what it found. A job that nobody waits for is cancelled."""
    with _cancelled_unless_ended(session, job):
        output = _wait(session, job, minutes)
    note_test_output(job, output)
    wanted = real = python.env_path(session.context())
    if wanted and job.environment != wanted:
        real = _run(session, f"cd {shlex.quote(wanted)} && pwd -P").strip()
    if not job.node or (wanted and job.environment not in (wanted, real)):
        lines = [line for line in output.splitlines() if line.strip() and line != _ENDED][-6:] or ["it left no output"]
        problem = f"job {job.id} did not run in your environment. From {job.output}:"
        raise Stopped(problem, *lines, next_step=f"Run: labstrap check {session.setup.name}")
    _run(session, f"rm -f {shlex.quote(job.output)}")


def _wait(session: Session, job: Job, minutes: int) -> str:
    scheduler, began = _SCHEDULERS[session.answers.text("scheduler")], time.monotonic()
    asked, state, is_gone = began - _QUEUE_SECONDS + 10, "submitted", False
    assert session.host is not None
    while True:
        session.dialogue.progress(f"Waiting for job {job.id} ({state}); Ctrl-C cancels it")
        output = session.host.run(f"cat {shlex.quote(job.output)}", _QUEUE_SECONDS).out.decode(errors="replace")
        if _ENDED in output or is_gone:
            return output
        if time.monotonic() - began > minutes * 60:
            next_step = "Try again when the queue is shorter, or with a longer --wait."
            raise Unreachable(
                Finding("unknown", f"job {job.id} was cancelled after {minutes} minute(s): {state}", next_step)
            )
        if time.monotonic() - asked >= _QUEUE_SECONDS:
            asked, state = time.monotonic(), _run(session, f"{scheduler.state} {job.id}").strip().lower()
            is_gone = not state or re.search(r"invalid job id|not found|^(done|exit)", state) is not None
        time.sleep(min(_FILE_SECONDS + (time.monotonic() - began) / 30, 10))


@contextlib.contextmanager
def _cancelled_unless_ended(session: Session, job: Job) -> Iterator[None]:
    try:
        yield
    except HostLost as error:
        next_step = f"It ends by itself within minutes once it starts. To cancel it, run there: {job.cancel}"
        raise Unreachable(Finding("unknown", f"lost the host while job {job.id} waited: {error}", next_step)) from None
    except (KeyboardInterrupt, Unreachable):
        _run(session, job.cancel)
        raise


def logged_in(session: Session) -> Host:
    if session.host is None and not session.was_reached:
        session.log_in(may_trust=False)
    if session.host is None:
        raise Unreachable(session.login_finding)
    return session.host


def _run(session: Session, command: str) -> str:
    return run_on_host(session, command).text


def run_on_host(session: Session, command: str, seconds: float = 120) -> Output:
    """In a login shell, logging in first if need be."""
    from bootstrap.transport import fabric_tasks
    from bootstrap.transport.fabric_connection import MasterConnection

    try:
        done = fabric_tasks.site_command(MasterConnection(logged_in(session)), command, seconds)
    except HostLost as error:
        session.lose_host(error, f"labstrap login {session.setup.name}")
        raise Unreachable(session.login_finding) from None
    return Output(done.exited, done.stdout)
