"""The jobs that a new one is to wait for."""

from dataclasses import replace

from bootstrap.engine.job_host import JobHost
from bootstrap.errors import Refusal
from bootstrap.jobs import overview
from bootstrap.schedulers.request import Awaited, Request


def looked_up(host: JobHost, request: Request) -> Request:
    """Keep those of the ids as typed that still wait or run. It refuses if one can no longer succeed."""
    awaited = []
    for job in (overview.find(host, typed.name) for typed in dict.fromkeys(request.after)):
        state, record = job.status.state, job.record
        is_doomed = any(task.state in ("failed", "cancelled") for task in job.tasks)
        if is_doomed:
            ending = {"failed": "has failed", "cancelled": "was cancelled"}.get(
                state, "has a task that did not succeed"
            )
            problem = f"job {job.status.id} {ending}, so a job that waits for it could never start"
            raise Refusal(problem, next_step=f"See why with: labstrap show {job.status.setup} {job.status.id}")
        if state != "done":
            files = (f"task-{task.task}" if task.task else "task" for task in job.tasks)
            notes = tuple(f"{record.key}/{file}" for file in files) if record else ()
            awaited.append(Awaited(job.tasks[0].id, job.tasks[0].task if job.is_part else "", notes))
    return replace(request, after=tuple(awaited))
