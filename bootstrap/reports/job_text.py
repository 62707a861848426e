"""Jobs and copies, for a person to read."""

import datetime
from collections.abc import Iterator, Sequence

from bootstrap.formats import sizes, sweeps
from bootstrap.formats.diffs import printable
from bootstrap.formats.wording import counted, first_few
from bootstrap.jobs.status import Status, Task
from bootstrap.projects.copying import Copied
from bootstrap.reports import style
from bootstrap.reports.style import table
from bootstrap.schedulers.listed import Gpus
from bootstrap.schedulers.request import Size

_COLUMNS = ["id", "name", "state", "submitted", "used", "left", "node", "why"]
# Of a larger sweep, only so many tasks are listed, and first those that have failed or run.
_MOST_TASKS = 20
_BY_INTEREST = ("failed", "running", "cancelled", "waiting", "done")


def queue(setup: str, jobs: Sequence[Status], gpus: Sequence[Gpus], is_whole: bool = False) -> Iterator[str]:
    rows = []
    for job in jobs:
        rows.append(_row(job) | {"name": job.name, "submitted": _ago(job)})
        tasks = telling_tasks(job.sweep or [], is_whole)
        rows += [_row(task) | {"id": f" {task.id}", "why": _with_values(task)} for task in tasks]
        if left_out := len(job.sweep or []) - len(tasks):
            rows.append({"id": " ...", "why": f"{left_out} more tasks; --all lists them"})
    columns = [column for column in _COLUMNS if column in _COLUMNS[:3] or any(row.get(column) for row in rows)]
    yield from _fitted(columns, rows) if jobs else [f"No jobs. In a project's folder: labstrap run {setup} -- COMMAND"]
    if gpus:
        yield printable(f"Free GPUs: {', '.join(f'{each.free} of {each.total} {each.model}' for each in gpus)}")


def telling_tasks(tasks: Sequence[Task], is_whole: bool) -> list[Task]:
    chosen = {task.id for task in sorted(tasks, key=lambda task: _BY_INTEREST.index(task.state))[:_MOST_TASKS]}
    return [task for task in tasks if is_whole or task.id in chosen]


def _row(job: Status | Task) -> dict[str, str]:
    times = {"used": job.seconds_used, "left": job.seconds_left}
    shown = {column: sizes.shown_seconds(seconds) for column, seconds in times.items() if seconds is not None}
    return {"id": job.id, "state": job.state, "node": job.node, "why": job.reason, **shown}


def _with_values(task: Task) -> str:
    return sweeps.shown(task.values) + (f": {task.reason}" if task.reason else "")


def _fitted(columns: list[str], rows: list[dict[str, str]]) -> Iterator[str]:
    """Write the table. A reason that would not fit in its row gets lines of its own."""
    heading, *lines = table(columns, rows)
    bare = table(columns, [row | {"why": ""} for row in rows])[1:]
    yield heading
    for row, line, without in zip(rows, lines, bare, strict=True):
        yield from [line] if len(line) <= style.width() else [without, *style.wrapped(row.get("why", ""), 4)]


def _ago(job: Status) -> str:
    if not job.submitted:
        return ""
    seconds = (datetime.datetime.now(datetime.UTC) - datetime.datetime.fromisoformat(job.submitted)).total_seconds()
    units = (("d", 86400, 2), ("h", 3600, 2), ("min", 60, 1))
    return next(
        (f"{seconds // size:.0f} {unit} ago" for unit, size, least in units if seconds >= size * least), "just now"
    )


def submitted(job_id: str, size: Size) -> str:
    """Announce a job with its size. What is left to the site is not named."""
    gpus = counted(size.gpus, f"{size.gpu_model} GPU".strip()) if size.gpus else "no GPU"
    parts = [
        f"{size.gpu_fraction:g} of a GPU" if size.gpu_fraction else gpus,
        counted(size.cpus, "CPU") if size.cpus else "",
        f"{sizes.shown_megabytes(size.megabytes)} of memory" if size.megabytes else "",
        f"up to {sizes.shown_minutes(size.minutes)}" if size.minutes else "",
    ]
    # "No GPU" goes last, so that it does not seem to deny the rest.
    *first, last = filter(None, parts if size.gpus else [*parts[1:], parts[0]])
    tasks = f", for {size.tasks} tasks" if size.tasks > max(size.nodes, 1) else ""
    nodes = f", on {size.nodes} nodes" if size.nodes > 1 else ""
    who = "Each of its tasks" if size.array else "It"
    return printable(
        f"Submitted job {job_id}. {who} gets {', '.join(first)}{' and ' if first else ''}{last}{tasks}{nodes}."
    )


def state(job: Status) -> str:
    verb = {"waiting": "waits", "running": "is running", "done": "is done", "failed": "has failed"}
    ending = f"Job {job.id} {verb.get(job.state, 'was cancelled')}{f': {job.reason}' if job.reason else ''}."
    replaced = f" Files from earlier jobs were overwritten: {first_few(job.replaced, 5)}." if job.replaced else ""
    return ending + printable(replaced)


def ways_back(job: Status, resume: bool = False) -> str:
    return "\n".join(
        [
            f"  labstrap logs {job.setup} {job.id} -f{' --resume' if resume else ''}  # watch it",
            f"  labstrap cancel {job.setup} {job.id}  # end it",
        ]
    )


def copied(outcome: Copied) -> Iterator[str]:
    plan = outcome.plan
    same = f"; {len(plan.same):,} {'was' if len(plan.same) == 1 else 'were'} up to date" if plan.same else ""
    what = f"{counted(len(plan.copy), 'file')} ({sizes.shown_bytes(outcome.size)})"
    yield printable(f"Copied {what} to {outcome.target}{same}.")
    reasons = [
        (plan.newer, "newer or edited there", "To overwrite them, add --force."),
        (plan.in_use, "a job that waits or runs uses that code", "`labstrap sync` sends it safely. Or add --force."),
        (plan.blocked, "a folder or a link is in the way", "Move that away, and run the command again."),
        (plan.restless, "still being written", "Run the command again later."),
    ]
    for names, why, next_step in (each for each in reasons if each[0]):
        yield printable(
            f"Not copied, as {why}: {first_few([name or outcome.target for name in names], 8)}\n{next_step}"
        )
    if growing := [name or outcome.target for name in plan.growing]:
        yield printable(f"Still being written, and copied as far as it goes: {first_few(growing, 8)}")
    yield from map(printable, outcome.notes)
    if outcome.odd:
        yield f"Not copied: {outcome.odd} with a line break in the name, or of a special kind. Rename or pack them."
