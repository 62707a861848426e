"""Ending a job."""

from bootstrap.engine.job_host import JobHost
from bootstrap.errors import Stopped
from bootstrap.formats.wording import last_lines
from bootstrap.jobs.overview import Found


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
