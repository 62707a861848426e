"""Running a profile's command, and builds that a site allows only in a job."""

import re

from bootstrap import schedulers
from bootstrap.engine.builds.environments import Listener
from bootstrap.engine.session import Session
from bootstrap.engine.submission import Submission
from bootstrap.errors import Refusal
from bootstrap.formats import diffs
from bootstrap.login.unreachable import Unreachable
from bootstrap.resources.base import Finding, Resource, View
from bootstrap.resources.lab_command import LabCommand
from bootstrap.schedulers import batch, job_limits
from bootstrap.schedulers.base import ENDED
from bootstrap.schedulers.request import Commands
from bootstrap.transport import scripts
from bootstrap.transport.executor import Laptop
from bootstrap.transport.login_shell import in_login_shell
from bootstrap.transport.streaming import stream

_STATUS = "labstrap-status="
_QUEUE_MINUTES = 24 * 60


def carry_out(session: Session, resource: Resource, view: View) -> Finding | None:
    """Returns what to report if it fails."""
    if isinstance(resource, LabCommand):
        script = resource.script()
    else:
        script = scripts.of_role(resource.role, resource.item(view))
    listener = Listener(session.dialogue, resource.reason)
    if resource.place == "laptop":
        status = stream(Laptop(), script, listener)
    elif not (getattr(resource, "in_job", False) and session.answers.holds("scheduler")):
        status = stream(session.logged_in(), in_login_shell(script), listener)
    else:
        try:
            status = _in_job(session, script, listener)
        except Unreachable as error:
            return error.finding
        except Refusal as refusal:
            next_step = f"The profile's jobs.in_job says how large that job is. Then run: {view.again}"
            return Finding("drift", "\n  ".join(refusal.problems), next_step, "failed")
    if not status:
        return None
    if not isinstance(resource, LabCommand):
        return listener.setback(resource, view)
    said = "".join(f"\n  {diffs.mask(line)}" for line in listener.last_lines)
    next_step = f"If its own words above do not help you, send them to {view.admin}. Then run: {view.again}"
    return Finding("drift", f"its command failed with exit code {status}{said and ':'}{said}", next_step, "failed")


def _in_job(session: Session, script: str, listener: Listener) -> int:
    request = job_limits.of_setup(session.context())
    scheduler = schedulers.of(session.context(), request)
    if not scheduler.kind.is_batch:
        raise Refusal("in_job needs a scheduler that takes job scripts, and jobs here are pods")
    # It comes before the environment, and so gets only the site's modules.
    loading = [f"{line} || exit" for line in batch.site_modules(scheduler.context)]
    commands = Commands("\n".join([scheduler.test_opening(), *loading, f'(\n{script}\n)\necho "{_STATUS}$?"']))
    submission = Submission(session, scheduler)
    with submission.temporary(commands, scheduler.context.host.home) as job:
        submission.wait_for_end(_QUEUE_MINUTES + request.minutes)
        output = submission.output()
    status = re.search(rf"(?m){_STATUS}(\d+)$", output)
    for line in output.splitlines():
        if line.strip() and line != ENDED and _STATUS not in line:
            listener(line)
    if status and status[1] == "0":
        submission.remove_output()
        return 0
    listener(f"{'' if status else 'The job ended early, as at its time limit. '}Its whole output is in {job.output}")
    return int(status[1]) if status else 1
