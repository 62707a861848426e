"""Keeping why a job has died, since its scheduler will forget."""

import shlex
from collections.abc import Iterable

from bootstrap.engine.job_host import JobHost
from bootstrap.jobs.overview import Found


def record(host: JobHost, jobs: Iterable[Found]) -> None:
    """Note why each job has died. It takes a trip only for those that are newly dead."""
    lines = []
    for job in jobs:
        first = next((task for task in job.tasks if task.state == job.status.state), job.tasks[0])
        why = first.reason
        is_dead = job.status.state == "failed" and why and not first.has_vanished
        if is_dead and job.record and not job.is_part and "ended" not in job.record.about:
            notes = shlex.join([f"ended={job.status.state}", f"why={' '.join(why.split())}"])
            lines.append(f"""printf '%s\\n' {notes} >>"$runs/{job.record.key}/about\"""")
    if lines:
        host.on_host("\n".join(lines))
