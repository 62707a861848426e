"""The jobs that wait or run, and which folder and environment each of them uses."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bootstrap import locations
from bootstrap.engine.job_host import JobHost, Listing
from bootstrap.engine.job_records import Record
from bootstrap.engine.submission import LONGEST_DELAY, USUAL_DELAY
from bootstrap.features import project
from bootstrap.schedulers.listed import Listed

# A job on another cluster that shares the storage cannot be asked about. If it has never started, it counts this long.
_LONGEST_WAIT = 30 * 86400
_NAMED = 3


class LiveJob(NamedTuple):
    id: str
    # The project's folder or side folder that it runs in, by its name; empty for any other.
    folder: str
    # The environment's folder name. None if the job was not submitted by `run`, which may use any of its project's.
    environment: str | None
    project: str
    # Its working folder, for a job that `run` did not submit.
    path: str = ""


@dataclass
class LiveJobs:
    jobs: list[LiveJob] = field(default_factory=list)
    # The records that are still open, although their jobs are over.
    over: list[Record] = field(default_factory=list)
    # Why there may be further jobs in any folder.
    doubt: str = ""

    def in_folder(self, name: str) -> list[LiveJob]:
        return [job for job in self.jobs if job.folder == name]

    def is_busy(self, name: str) -> bool:
        return bool(self.doubt or self.in_folder(name))

    def using(self, environment: str, project_name: str) -> list[LiveJob]:
        """Those that use this environment of a project's, or of the setup's own if no project is named."""
        return [
            job
            for job in self.jobs
            if job.environment == environment
            or (job.environment is None and project_name and job.project == project_name)
        ]


def named(jobs: Sequence[LiveJob]) -> str:
    """As in "jobs 4, 5 and 7"."""
    ids = list(dict.fromkeys(job.id for job in jobs if job.id))
    if len(ids) < 2:
        return f"job {ids[0]}" if ids else "a job"
    *first, last = ids if len(ids) <= _NAMED else [*ids[: _NAMED - 1], f"{len(ids) - _NAMED + 1} more"]
    return f"jobs {', '.join(first)} and {last}"


def of(host: JobHost, listing: Listing) -> LiveJobs:
    scheduler = host.scheduler
    is_doubtful = scheduler.kind.is_batch and not listing.lacks_scheduler
    live = LiveJobs(doubt=listing.problem if is_doubtful else "")
    rows: dict[str, list[Listed]] = {}
    for row in listing.rows:
        if row.is_live and not row.owner:
            rows.setdefault(row.id, []).append(row)
    for record in listing.records:
        is_here = record.about.get("cluster") == scheduler.cluster
        job_id = scheduler.read_id(record.said) if is_here else ""
        listed = rows.pop(job_id, [])
        if _lives(host, listing, record, job_id, listed) if is_here else _lives_elsewhere(listing, record):
            about = record.about
            live.jobs.append(
                LiveJob(job_id, about.get("folder", ""), about.get("environment"), about.get("project", ""))
            )
        elif record.is_open:
            live.over.append(record)
    root = project.synced_root(scheduler.context)
    roots = [each for each in (scheduler.path_in_job(root), listing.real_root) if each]
    for job_id, (row, *_) in rows.items():
        within = next((each for each in roots if row.folder and locations.lies_in(row.folder, each)), "")
        folder = posixpath.relpath(row.folder, within).partition("/")[0] if within else ""
        live.jobs.append(LiveJob(job_id, folder, None, folder.partition("+")[0], row.folder))
    return live


def _lives(host: JobHost, listing: Listing, record: Record, job_id: str, rows: list[Listed]) -> bool:
    if any(row.state == "waiting" for row in rows):
        return True
    # A scheduler goes on listing a job for a moment after its script has ended.
    if record.has_ended or rows:
        return not record.has_ended
    if not record.is_open:
        return False
    if listing.problem:
        return _lives_elsewhere(listing, record)
    if "" in record.cancelled or any(row.id == job_id for row in listing.rows):
        return False
    asking = host.scheduler.is_known(job_id, record.tasks[0]) if job_id else ""
    age = listing.now - (record.number("submitted") or 0)
    if not record.has_started and age < (LONGEST_DELAY if asking else USUAL_DELAY):
        return True
    # A workload that was preempted has no pod for a while.
    return bool(asking) and not host.on_scheduler(asking).status


def _lives_elsewhere(listing: Listing, record: Record) -> bool:
    """Judge by the record alone, where the job's scheduler cannot be asked."""
    if not record.is_open or record.has_ended or "" in record.cancelled:
        return False
    has_waiting_task = any("started" not in record.notes.get(task, {}) for task in record.tasks)
    is_recent = listing.now - (record.number("submitted") or 0) < _LONGEST_WAIT
    return not record.is_silent or (has_waiting_task and is_recent)
