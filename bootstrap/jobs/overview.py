"""A setup's jobs, from one trip to the host: those that the scheduler lists, and those that `run` has recorded."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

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
from bootstrap.schedulers.listed import Listed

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
    # Why the scheduler gave no list, in which case only recorded jobs are here, as their records have them.
    problem: str = ""
    # Of other people's jobs, by id.
    owners: dict[str, str] = field(default_factory=dict)
    runs: str = ""
    # What the further scripts have printed.
    from_scheduler: str = ""
    from_host: str = ""


class Further(NamedTuple):
    """Scripts for the scheduler's place and for the host, which go along on the same trip."""

    on_scheduler: str = ":"
    on_host: str = ":"


_NOTHING_FURTHER = Further()


def look(
    host: JobHost, job_id: str = "", further: Further = _NOTHING_FURTHER, tidies: bool = True, is_whole: bool = False
) -> Overview:
    """List the recent jobs or, with `is_whole`, all on record. `job_id` is looked for however old it is."""
    scheduler = host.scheduler
    owner = scheduler.owner(job_id) if job_id else ":"
    asking = f"(\n{owner}\n) 2>/dev/null\n(\n{further.on_scheduler}\n) 2>/dev/null"
    listing = host.list_jobs(job_id, further=asking, on_host=further.on_host, is_whole=is_whole)
    runs = project.records_folder(scheduler.context)
    overview = Overview(
        problem=listing.problem, runs=runs, from_scheduler=listing.further, from_host=listing.further_on_host
    )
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
    overview.jobs = [_beside_awaited(job, overview) for job in overview.jobs]
    has_numbers = all(job.status.id.isdecimal() for job in overview.jobs)
    overview.jobs.sort(key=lambda job: _order(job, has_numbers))
    if tidies:
        tidying.after_listing(host, listing)
    return overview


def _beside_awaited(job: Found, overview: Overview) -> Found:
    """Say of a job that has not started what has become of those that it waits for."""
    record = job.record
    if not (record and record.about.get("after")) or record.has_started or record.cancelled:
        return job
    others = [found.status for name in record.about["after"].split() if (found := _named(overview, name))]
    if broken := next((other for other in others if other.state in ("failed", "cancelled")), None):
        ending = "has failed" if broken.state == "failed" else "was cancelled"
        reason = f"it can never start, since job {broken.id} {ending}"
        tasks = [task._replace(state="failed", reason=reason, exit_code=None) for task in job.tasks]
    elif living := next((other for other in others if not other.is_over), None):
        reason = f"it starts when job {living.id} has succeeded"
        tasks = [task._replace(reason=reason) if task.state == "waiting" else task for task in job.tasks]
    else:
        return job
    return Found(status.summed_up(job.status.setup, job.status.id, tasks, record, overview.runs), tasks, record)


def _named(overview: Overview, name: str) -> Found | None:
    job_id, _, task = name.partition("_")
    job = next((each for each in reversed(overview.jobs) if each.status.id == job_id), None)
    return only_task(job, task, overview.runs) if job and task else job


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
    return pick(host, look(host, id_in(host, wanted)), wanted)


def id_in(host: JobHost, wanted: str | None) -> str:
    """Give the job's id in what the member has typed, which is then safe in a script."""
    if wanted is None:
        return ""
    if not (parts := _ID.fullmatch(wanted)):
        raise Refusal(f"'{wanted}' is not the id of a job", next_step=_see_queue(host))
    return parts[1]


def _see_queue(host: JobHost) -> str:
    return f"See your jobs with: labstrap queue {host.session.setup.name}"


def pick(host: JobHost, overview: Overview, wanted: str | None) -> Found:
    name, see, job_id = host.session.setup.name, _see_queue(host), id_in(host, wanted)
    task = (wanted or "").removeprefix(job_id).removeprefix("_")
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
    if not task:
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
