"""A job's state, from what its scheduler lists and what its own script has noted. Either may have forgotten or died."""

import datetime
import posixpath
import time
from collections import Counter
from collections.abc import Sequence
from typing import cast

from msgspec import Struct

from bootstrap.engine.job_records import Record
from bootstrap.formats import sweeps
from bootstrap.schedulers import listed
from bootstrap.schedulers.listed import JobState, Listed

_WAITS_FOR = {
    "allowance": "your other jobs have as many GPUs as one person may",
    "gpus": "no GPU that it can use is idle",
    "job": listed.AWAITS_ANOTHER,
}
_NEVER_STARTS = "it never started, since a job that it waited for did not succeed"
# As `timeout` has it.
_TIME_LIMIT_CODE = 124
_BY_WEIGHT: tuple[JobState, ...] = ("running", "waiting", "failed", "cancelled", "done")


class Task(Struct, kw_only=True):
    """One task of an array."""

    id: str
    # Its values in a sweep.
    values: dict[str, str]
    state: JobState
    reason: str
    exit_code: int | None
    node: str
    seconds_used: int | None
    seconds_left: int | None


class Status(Struct, kw_only=True):
    """A job as `--format json` gives it."""

    setup: str
    id: str
    name: str
    state: JobState
    reason: str
    exit_code: int | None
    submitted: str | None
    node: str
    project: str | None
    # On the host. For an array, each task's is this with -INDEX.
    log: str | None
    # Of an array: how many of its tasks are in each state.
    tasks: dict[str, int] | None
    # On the host: the folder that it runs in. And the commit that its code was at, apart from uncommitted changes.
    folder: str | None
    commit: str | None
    # Files that an earlier job had written, and that were written again while this one ran.
    replaced: list[str]
    # In all its rounds, and for an array by its longest task. Only a running job with a limit has time left.
    seconds_used: int | None = None
    seconds_left: int | None = None
    sweep: list[Task] | None = None

    @property
    def is_over(self) -> bool:
        return self.state not in ("waiting", "running")


def of_task(record: Record, task: str, row: Listed | None, was_asked: bool = True, is_new: bool = False) -> Listed:
    """Decide one task's state.

    Without `was_asked`, the record alone decides. A job that `is_new` may not be listed yet.
    """
    notes, code = record.notes.get(task, {}), record.number("exit", task)
    # Format 1 has kept one reason for all of an array's tasks.
    stored_reason = record.about.get(f"why{task}") or record.about.get("why", "")
    is_cancelled = bool(record.cancelled & {"", task})
    base = (row or Listed("", "waiting"))._replace(task=task, node=notes.get("node") or (row.node if row else ""))
    base = _with_times(base, record)

    def state(name: JobState, reason: str = "", exit_code: int | None = None) -> Listed:
        # One that was killed has noted no end, and its limit is none.
        ends = base.ends if name == "running" or "ended" in notes or (row and not row.is_live) else 0
        return base._replace(state=name, reason=reason, exit_code=exit_code, error="", ends=ends)

    if row and row.state == "waiting" and not is_cancelled:
        return base._replace(reason=_with_round(base.reason, record, task, is_next=True))
    if code is not None and "again" not in notes:
        if notes.get("why") == "time":
            return state("failed", _out_of_time(record, task), _TIME_LIMIT_CODE)
        if notes.get("why") == "after":
            return state("failed", _NEVER_STARTS)
        reason = row.reason if row and row.state == "failed" else stored_reason if code else ""
        return state("failed" if code or reason else "done", reason, code)
    is_alive = row.state == "running" if row else not was_asked and "started" in notes
    if is_cancelled and (code is not None or not is_alive or "started" not in notes):
        return state("cancelled")
    if is_alive and "waits" in notes and "started" not in notes:
        return state("waiting", _with_round(_WAITS_FOR[notes["waits"]], record, task))
    if is_alive:
        return state("running", "it is being cancelled" if is_cancelled else _with_round(base.reason, record, task))
    if row:
        return base._replace(exit_code=row.exit_code if code is None else code)
    if record.about.get("ended") in _BY_WEIGHT:
        return state(cast(JobState, record.about["ended"]), stored_reason, code)
    if not was_asked or (is_new and "started" not in notes):
        return state("waiting", "the scheduler does not list it yet" if was_asked else "")
    if code is None:
        return state("failed", listed.GONE)._replace(has_vanished=True)
    lasted, allowed = (
        (record.number("ended", task) or 0) - (record.number("started", task) or 0),
        record.number("limit"),
    )
    # The scheduler's clock starts before the script does.
    return state("failed", listed.TIME_LIMIT if allowed and lasted >= allowed - 20 else "", code)


def _with_times(row: Listed, record: Record) -> Listed:
    """While a job runs, the scheduler's times go before its own, since its limit may have been changed there."""
    started, ended = record.number("started", row.task), record.number("ended", row.task)
    if not started or (row.started and row.ends and not ended):
        return row
    limit = record.number("limit")
    is_running = not ended and (row.state == "running" or not row.id)
    return row._replace(started=started, ends=ended or (started + limit if limit and is_running else 0))


def _out_of_time(record: Record, task: str) -> str:
    if not (repeats := record.number("repeat")):
        return listed.TIME_LIMIT
    if (record.number("round", task) or 1) <= repeats and (record.number("started", task) or 0):
        return "it reached its time limit, and the scheduler did not take it back into the queue"
    return f"it was not finished after all its {repeats + 1} rounds"


def _with_round(reason: str, record: Record, task: str, is_next: bool = False) -> str:
    """Say which round it is, from the second on. With `is_next`, the notes may be those of the round before."""
    number = (record.number("round", task) or 1) + (is_next and "started" in record.notes.get(task, {}))
    repeats = record.number("repeat") or 0
    if not 1 < number <= repeats + 1:
        return reason
    return f"round {number} of at most {repeats + 1}" + (f": {reason}" if reason else "")


def task_of(row: Listed, record: Record | None) -> Task:
    now, earlier = time.time(), (record.number("earlier", row.task) if record else 0) or 0
    until = now if row.state == "running" else row.ends
    used = earlier + max(round(until - row.started), 0) if row.started and until else earlier or None
    return Task(
        id=f"{row.id}_{row.task}" if row.task else row.id,
        values=sweeps.values_of(record.sweep, row.task) if record and record.sweep else {},
        state=row.state,
        reason=row.reason or _explained(row),
        exit_code=row.exit_code if row.state in ("done", "failed") else None,
        node=row.node,
        seconds_used=used,
        seconds_left=max(round(row.ends - now), 0) if row.state == "running" and row.ends else None,
    )


def summed_up(setup: str, job_id: str, tasks: Sequence[Listed], record: Record | None, runs: str) -> Status:
    """Sum a job up. An array is in the weightiest state of its tasks."""
    first = min(tasks, key=lambda task: _BY_WEIGHT.index(task.state))
    counts = Counter(task.state for task in tasks) if first.task else None
    reason = first.reason or _explained(first)
    if counts and len(tasks) > 1:
        parts = ", ".join(f"{counts[state]} {state}" for state in _BY_WEIGHT if counts[state])
        reason = f"tasks: {parts}" + (f"; task {first.task}: {reason}" if reason else "")
    when = (record.number("submitted") if record else 0) or first.submitted
    about = record.about if record else {}
    notes = record.notes.values() if record else []
    each_task = [task_of(task, record) for task in tasks]
    return Status(
        setup=setup,
        id=job_id,
        name=record.about.get("name", "") if record else first.name,
        state=first.state,
        reason=reason,
        exit_code=first.exit_code if first.state in ("done", "failed") else None,
        submitted=datetime.datetime.fromtimestamp(when).astimezone().isoformat() if when else None,
        node=first.node,
        project=record.about.get("project") or None if record else None,
        log=f"{runs}/{record.key}/log" if record else None,
        tasks={str(state): number for state, number in counts.items()} if counts else None,
        folder=f"{posixpath.dirname(runs)}/{about['folder']}" if about.get("folder") else first.folder or None,
        commit=about.get("commit") or None,
        replaced=[path for each in notes for path in each.get("replaced", "").split("\t") if path],
        seconds_used=max((task.seconds_used for task in each_task if task.seconds_used is not None), default=None),
        seconds_left=max((task.seconds_left for task in each_task if task.seconds_left is not None), default=None),
        sweep=each_task if record and record.sweep else None,
    )


def _explained(task: Listed) -> str:
    if task.state != "failed" or task.exit_code is None:
        return ""
    return {
        127: "its command was not found (exit code 127)",
        137: "it was killed, most often for lack of memory (exit code 137)",
        139: "it crashed with a segmentation fault (exit code 139)",
        143: "it was told to stop (exit code 143)",
    }.get(task.exit_code, f"its command ended with exit code {task.exit_code}")
