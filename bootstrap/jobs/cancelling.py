"""Ending a job."""

from bootstrap.engine.job_host import JobHost
from bootstrap.errors import Stopped
from bootstrap.formats.wording import last_lines
from bootstrap.jobs import overview
from bootstrap.jobs.overview import Found
from bootstrap.login.unreachable import Unreachable
from bootstrap.resources.base import Finding


def live(host: JobHost) -> list[Found]:
    """List all that waits or runs, the oldest first."""
    seen = overview.look(host)
    if seen.problem:
        raise Unreachable(Finding("unknown", f"the scheduler did not answer: {seen.problem}", "Try again later."))
    return [job for job in seen.jobs if not job.status.is_over]


def cancel(host: JobHost, job: Found) -> None:
    scheduler, record, job_id = host.scheduler, job.record, job.tasks[0].id
    tasks = [each for each in job.tasks if each.is_live]
    # Noted first, since a deleted pod leaves no trace, and the job then knows that it will not start again.
    mark = f'"$runs/{record.key}/cancelled{f"-{tasks[0].task}" if job.is_part else ""}"' if record else "/dev/null"
    host.on_host(f'echo "at=$(date +%s)" >{mark}')
    said = host.on_scheduler(scheduler.cancel(job_id, [each.task for each in tasks if each.task], not job.is_part))
    if said.status:
        host.on_host(f"rm -f {mark}" if record else ":")
        next_step = "A new job can take a minute to show. Run the command again."
        raise Stopped(f"job {job.status.id} was not cancelled:", *last_lines(said.text, 3), next_step=next_step)
