"""Keeping why a job has died, since its scheduler will forget."""

import shlex
from collections.abc import Iterable

from bootstrap.engine.job_host import JobHost
from bootstrap.jobs.runs import status
from bootstrap.jobs.runs.overview import Found


def record(host: JobHost, jobs: Iterable[Found]) -> None:
    """It takes a trip only for those that are newly dead."""
    lines = []
    for job in jobs:
        why = next((each.reason for each in job.tasks if each.state == job.status.state), "")
        # One that has vanished may only be missing from a list.
        is_dead = job.status.state == "failed" and why not in ("", status.GONE)
        if is_dead and job.record and not job.is_part and "ended" not in job.record.about:
            notes = shlex.join([f"ended={job.status.state}", f"why={' '.join(why.split())}"])
            lines.append(f"""printf '%s\\n' {notes} >>"$runs/{job.record.key}/about\"""")
    if lines:
        host.on_host("\n".join(lines))
