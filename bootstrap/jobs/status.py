"""A job's state, from what its scheduler lists and what its own script has noted. Either may have forgotten or died."""

import datetime
import posixpath
from collections import Counter
from collections.abc import Sequence
from typing import cast

from msgspec import Struct

from bootstrap.engine.job_records import Record
from bootstrap.schedulers import listed
from bootstrap.schedulers.listed import JobState, Listed

# As `timeout` has it.
_AT_LIMIT = "your other jobs have as many GPUs as one person may"
_TIME_LIMIT_CODE = 124
_BY_WEIGHT: tuple[JobState, ...] = ("running", "waiting", "failed", "cancelled", "done")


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

    @property
    def is_over(self) -> bool:
        return self.state not in ("waiting", "running")


def of_task(record: Record, task: str, row: Listed | None, was_asked: bool = True, is_new: bool = False) -> Listed:
    """Decide one task's state.

    Without `was_asked`, the record alone decides. A job that `is_new` may not be listed yet.
    """
    notes, code = record.notes.get(task, {}), record.number("exit", task)
    is_cancelled = bool(record.cancelled & {"", task})
    base = (row or Listed("", "waiting"))._replace(task=task, node=notes.get("node") or (row.node if row else ""))

    def state(name: JobState, reason: str = "", exit_code: int | None = None) -> Listed:
        return base._replace(state=name, reason=reason, exit_code=exit_code, error="")

    if row and row.state == "waiting" and not is_cancelled:
        return base
    if code is not None and "again" not in notes:
        if notes.get("why") == "time":
            return state("failed", listed.TIME_LIMIT, _TIME_LIMIT_CODE)
        reason = row.reason if row and row.state == "failed" else record.about.get("why", "") if code else ""
        return state("failed" if code or reason else "done", reason, code)
    is_alive = row.state == "running" if row else not was_asked and "started" in notes
    if is_cancelled and (code is not None or not is_alive or "started" not in notes):
        return state("cancelled")
    if is_alive and "waits" in notes and "started" not in notes:
        is_at_limit = notes["waits"] == "allowance"
        return state("waiting", _AT_LIMIT if is_at_limit else "no GPU that it can use is idle")
    if is_alive:
        return state("running", "it is being cancelled" if is_cancelled else base.reason)
    if row:
        return base._replace(exit_code=row.exit_code if code is None else code)
    if record.about.get("ended") in _BY_WEIGHT:
        return state(cast(JobState, record.about["ended"]), record.about.get("why", ""), code)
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
