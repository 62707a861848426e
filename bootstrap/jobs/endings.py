"""Keeping why a job has died, since its scheduler will forget."""

import shlex
from collections.abc import Iterable

from bootstrap.engine.job_host import JobHost
from bootstrap.jobs.overview import Found


def record(host: JobHost, jobs: Iterable[Found]) -> None:
    """Note why each job has died. It takes a trip only for those that are newly dead."""
    lines = []
    for job in jobs:
        dead = [task for task in job.tasks if task.state == "failed" and task.reason and not task.has_vanished]
        if job.status.state == "failed" and dead and job.record and not job.is_part and "ended" not in job.record.about:
            reasons = (f"why{task.task}={' '.join(task.reason.split())}" for task in dead)
            notes = shlex.join(["ended=failed", *reasons])
            lines.append(f"""printf '%s\\n' {notes} >>"$runs/{job.record.key}/about\"""")
    if lines:
        host.on_host("\n".join(lines))
