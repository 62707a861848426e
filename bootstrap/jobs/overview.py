"""A setup's jobs, from one trip to the host: those that the scheduler lists, and those that `run` has recorded."""

import re
from dataclasses import dataclass, field

from bootstrap.engine.job_host import JobHost
from bootstrap.engine.job_records import Record
from bootstrap.engine.submission import LONGEST_DELAY, USUAL_DELAY
from bootstrap.errors import Refusal
from bootstrap.features import project
from bootstrap.jobs import status
from bootstrap.jobs.status import Status
from bootstrap.login.unreachable import Unreachable
from bootstrap.projects import tidying
from bootstrap.resources.base import Finding
from bootstrap.schedulers.listed import Gpus, Listed

_ID = re.compile(r"([a-z0-9](?:[a-z0-9._-]{0,120}?[a-z0-9])??)(?:_(\d{1,7}))?")


@dataclass
class Found:
    status: Status
    tasks: list[Listed]
    record: Record | None
    # Only one task of an array was named.
    is_part: bool = False


@dataclass
class Overview:
    # The oldest first.
    jobs: list[Found] = field(default_factory=list)
    gpus: list[Gpus] = field(default_factory=list)
    # Why the scheduler gave no list, in which case only recorded jobs are here, as their records have them.
    problem: str = ""
    # Of other people's jobs, by id.
    owners: dict[str, str] = field(default_factory=dict)
    runs: str = ""


def look(host: JobHost, job_id: str = "", with_gpus: bool = False, tidies: bool = True) -> Overview:
    """List the jobs. `job_id` is looked for however old it is."""
    scheduler = host.scheduler
    owner = scheduler.owner(job_id) if job_id else ":"
    gpus = scheduler.gpus() if with_gpus else ":"
    listing = host.list_jobs(job_id, further=f"(\n{owner}\n) 2>/dev/null\n(\n{gpus}\n) 2>/dev/null")
    runs = project.records_folder(scheduler.context)
    overview = Overview(gpus=scheduler.read_gpus(listing.further), problem=listing.problem, runs=runs)
    rows: dict[str, list[Listed]] = {}
    for row in listing.rows:
        if row.owner:
            overview.owners[row.id] = row.owner
        else:
            rows.setdefault(row.id, []).append(row)
    if found := re.search(r"(?m)^owner=(\S+)$", listing.further):
        overview.owners[job_id] = found[1]
    ours = (record for record in listing.records if record.about.get("cluster") == scheduler.cluster)
    recorded = {scheduler.read_id(record.said): record for record in ours}
    for each in filter(None, {**rows, **recorded}):
        record, tasks = recorded.get(each), rows.get(each, [])
        if record:
            tasks = _merged(host, each, record, tasks, listing.now, was_asked=not listing.problem)
        overview.jobs.append(Found(status.summed_up(host.session.setup.name, each, tasks, record, runs), tasks, record))
    has_numbers = all(job.status.id.isdecimal() for job in overview.jobs)
    overview.jobs.sort(key=lambda job: _order(job, has_numbers))
    if tidies:
        tidying.after_listing(host, listing)
    return overview


def _order(job: Found, has_numbers: bool) -> tuple[float, str]:
    """Give a job's place in time. One cluster gives its numbers out in order, and other jobs have a time."""
    when = (job.record.number("submitted") if job.record else 0) or job.tasks[0].submitted
    return int(job.status.id) if has_numbers else when, job.record.key if job.record else ""


def _merged(host: JobHost, job_id: str, record: Record, rows: list[Listed], now: int, was_asked: bool) -> list[Listed]:
    scheduler, by_task = host.scheduler, {row.task: row for row in rows}
    known = set(record.tasks)
    # A batch scheduler gives the tasks that never started as one range.
    rest = next((row for row in rows if row.task not in known), None) if scheduler.kind.is_batch else None
    is_new = now - (record.number("submitted") or 0) < (LONGEST_DELAY if scheduler.is_known(job_id) else USUAL_DELAY)
    tasks = []
    for task in record.tasks:
        row, notes = by_task.get(task, rest), record.notes.get(task, {})
        is_open = ("exit" not in notes or "again" in notes) and not (record.cancelled or "ended" in record.about)
        asking = scheduler.is_known(job_id, task)
        if was_asked and is_open and asking and not row and not host.on_scheduler(asking).status:
            row = Listed(job_id, "waiting", task, reason="it has no pod for now, as when it is new or was preempted")
        tasks.append(status.of_task(record, task, row, was_asked, is_new)._replace(id=job_id))
    return tasks


def find(host: JobHost, wanted: str | None) -> Found:
    """Find the job with this id, which may be ID_TASK; or else the latest."""
    name, parts = host.session.setup.name, _ID.fullmatch(wanted or "")
    see = f"See your jobs with: labstrap queue {name}"
    if wanted is not None and not parts:
        raise Refusal(f"'{wanted}' is not the id of a job", next_step=see)
    job_id, task = (parts[1], parts[2]) if parts else ("", None)
    overview = look(host, job_id)
    job = next((each for each in reversed(overview.jobs) if job_id in ("", each.status.id)), None)
    # A job on another cluster may be named by its number alone.
    job = job or next((other for other in overview.jobs if other.status.id.startswith(f"{job_id}.")), None)
    if job is None and overview.problem:
        raise Unreachable(Finding("unknown", f"the scheduler did not answer: {overview.problem}", "Try again later."))
    if job is None and job_id in overview.owners:
        raise Refusal(f"job {job_id} belongs to {overview.owners[job_id]}, not to you", next_step=see)
    if job is None:
        start = f"To start one, run in a project's folder: labstrap run {name} -- COMMAND"
        raise Refusal(
            f"you have no job {job_id + ' ' if job_id else ''}on '{name}'", next_step=see if job_id else start
        )
    if task is None:
        return job
    if not (part := only_task(job, task, overview.runs)):
        raise Refusal(f"job {job_id} has no task {task}", next_step=see)
    return part


def only_task(job: Found, task: str, runs: str) -> Found | None:
    tasks = [each for each in job.tasks if each.task == task]
    if not tasks:
        return None
    return Found(
        status.summed_up(job.status.setup, f"{tasks[0].id}_{task}", tasks, job.record, runs), tasks, job.record, True
    )
