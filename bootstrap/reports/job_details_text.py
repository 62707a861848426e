"""What `show` says of a job, and the short form at a job's end."""

import datetime
import posixpath
import shlex
from collections import Counter
from collections.abc import Iterator

from bootstrap.formats import sizes, sweeps
from bootstrap.formats.diffs import printable
from bootstrap.formats.wording import counted, first_few
from bootstrap.jobs.details import Details, TaskDetails
from bootstrap.reports import job_text
from bootstrap.reports.style import paint, table, wrapped

_LABEL_WIDTH = 10
_SOURCES = {"accounting": "This is from the site's accounting.", "measured": "This was measured in the job.", None: ""}
# The exit codes of a job that was stopped from outside, and of one whose command is wrong.
_STOPPED, _NOT_STARTED = (None, 124, 137, 143), (126, 127)
# How much is shown without -v.
_NAMES, _FAILURES = 6, 3


def whole(details: Details, verbose: bool) -> Iterator[str]:
    yield from wrapped(job_text.state(details.job), 0)
    yield ""
    for label, text in _facts(details, verbose).items():
        first, *rest = wrapped(text, _LABEL_WIDTH) if text else [""]
        yield from [paint(label.ljust(_LABEL_WIDTH), "bold") + first[_LABEL_WIDTH:], *rest] if text else []
    if not details.command:
        yield from wrapped("`labstrap run` did not submit it, so its command and its code are not on record.", 0)
    yield from _use(details)
    yield from _tasks(details, verbose)
    yield from _failures(details, verbose)
    if verbose and details.patch:
        yield from ["", paint("Its uncommitted edits", "bold"), *printable(details.patch).splitlines()]
    if steps := [line for step in _next_steps(details) for line in wrapped(step, 0)]:
        yield from ["", *steps]


def ending(details: Details) -> str:
    """Say in a few lines how a job has ended, what it has used and written, and what to do next."""
    job, lines = details.job, [job_text.state(details.job)]
    if job.is_over:
        lines += _use_in_short(details)
        lines += [f"Written while it ran: {first_few(details.wrote, 3)}."] if details.wrote else []
        lines += [f"For more: labstrap show {job.setup} {job.id}"] if job.state == "failed" else []
        lines += _next_steps(details)
    return "\n".join(line for text in lines for line in wrapped(text, 0))


def _use_in_short(details: Details) -> list[str]:
    used, asked = details.used, details.asked
    if used.seconds is None:
        return []
    time = f"{'Its longest task' if len(details.tasks) > 1 else 'It'} ran for {sizes.shown_seconds(used.seconds)}"
    if details.rounds > 1:
        time += f" in {details.rounds} rounds"
    elif asked.seconds:
        time += f" of its {sizes.shown_seconds(asked.seconds)}"
    # A job that was too short for a sample of its memory has no telling figure for its CPUs either.
    if not used.megabytes:
        return [f"{time}."]
    memory = _memory(used.megabytes) + (f" of {_memory(asked.megabytes)}" if asked.megabytes else "")
    cpus = f"{used.cpus or 0:.1f}" + (f" of {asked.cpus}" if asked.cpus else "")
    load = f" Its GPUs were busy {used.gpu_percent}% of the time." if used.gpu_percent is not None else ""
    return [f"{time}, and used {memory} of memory and {cpus} CPUs.{load}"]


def _memory(megabytes: int) -> str:
    return f"{megabytes}M" if megabytes < 1024 else f"{megabytes / 1024:.1f}G".replace(".0G", "G")


def _facts(details: Details, verbose: bool) -> dict[str, str]:
    job, most = details.job, 10**6 if verbose else _NAMES
    variables = [f"{name}={shlex.quote(value)}" for name, value in details.variables.items()]
    when = f"{datetime.datetime.fromisoformat(job.submitted):%Y-%m-%d %H:%M}" if job.submitted else ""
    history = [
        f"{job.name}, submitted {when}" if when else job.name,
        f"to run job {details.rerun_of} again" if details.rerun_of else "",
        f"to start after job {' and '.join(details.after)}" if details.after else "",
        f"in {details.rounds} rounds" if details.rounds > 1 else "",
    ]
    packages = [f"{name} {version}" for name, version in details.packages.items()]
    sharing = f"\nSome may be from jobs that ran at the same time: {first_few(details.ran_beside)}"
    cards = ", ".join(f"{number} {model}" for model, number in Counter(details.gpu_models).items())
    return {
        "Job": ", ".join(filter(None, history)),
        "Command": " ".join([*variables, details.command]).strip(),
        "Folder": posixpath.normpath(f"{job.folder}/{details.subfolder}") if job.folder else "",
        "Code": _code(details, most),
        "Packages": first_few(packages, most) + ("; -v lists all" if packages[most:] else ""),
        "Modules": ", ".join(details.modules),
        "Node": job.node + (f", with {cards} and the driver {details.driver}" if cards else ""),
        "Wrote": first_few(details.wrote, most) + (sharing if details.wrote and details.ran_beside else ""),
    }


def _code(details: Details, most: int) -> str:
    if not details.job.commit:
        return f"not from a git commit; labstrap has kept a copy ({details.tree[:12]})" if details.tree else ""
    commit = f"commit {details.job.commit[:12]}" + (f" on {details.branch}" if details.branch else "")
    if not details.tree:
        return f"{commit}; a host without git does not record uncommitted changes"
    changes = [f"{path} ({kind})" for path, kind in details.changes.items()]
    return f"{commit}, with uncommitted changes: {first_few(changes, most)}" if changes else f"{commit}, unchanged"


def _use(details: Details) -> Iterator[str]:
    asked, used = details.asked, details.used
    each_round = " a round" if details.rounds > 1 else ""
    load = f"{used.gpus} in use; busy {used.gpu_percent}% of the time" if used.gpus is not None else ""
    cells = {
        "Time": (
            sizes.shown_seconds(asked.seconds) + each_round if asked.seconds else "",
            "" if used.seconds is None else sizes.shown_seconds(used.seconds),
        ),
        "CPUs": (str(asked.cpus or ""), "" if used.cpus is None else f"{used.cpus:.1f} on average"),
        "Memory": (_memory(asked.megabytes) if asked.megabytes else "", _peak(used.megabytes)),
        "GPUs": (str(asked.gpus or ""), load),
        "GPU memory": (_memory(asked.gpu_megabytes) if asked.gpu_megabytes else "", _peak(used.gpu_megabytes)),
    }
    rows = [{"": name, "asked": a or "-", "used": u or "-"} for name, (a, u) in cells.items() if a or u]
    if not rows:
        return
    yield from ["", *table(["", "asked", "used"], rows)]
    remarks = [
        _SOURCES[used.source],
        "It ended before its memory was sampled." if used.source and not used.megabytes and details.job.is_over else "",
        "CPUs and memory are those of one node." if (asked.nodes or 1) > 1 else "",
        "Each is the most that any task has used." if len(details.tasks) > 1 and used.source else "",
    ]
    yield from wrapped(" ".join(filter(None, remarks)), 0) if any(remarks) else []


def _peak(megabytes: int | None) -> str:
    return f"{_memory(megabytes)} at most" if megabytes else ""


def _tasks(details: Details, verbose: bool) -> Iterator[str]:
    if len(details.tasks) < 2 and not details.tasks[0].task.values:
        return
    chosen = {task.id for task in job_text.telling_tasks([each.task for each in details.tasks], verbose)}
    rows = [
        {
            "task": each.task.id,
            "state": each.task.state,
            "time": "" if each.used.seconds is None else sizes.shown_seconds(each.used.seconds),
            "memory": _memory(each.used.megabytes) if each.used.megabytes else "",
            "values": sweeps.shown(each.task.values),
        }
        for each in details.tasks
        if each.task.id in chosen
    ]
    yield from ["", *table([column for column in rows[0] if any(row[column] for row in rows)], rows)]
    if left_out := len(details.tasks) - len(rows):
        yield f"{counted(left_out, 'more task')}; -v lists all"


def _failures(details: Details, verbose: bool) -> Iterator[str]:
    failed = _failed(details)
    for each in failed if verbose else failed[:_FAILURES]:
        values = f" ({sweeps.shown(each.task.values)})" if each.task.values else ""
        heading = f"Task {each.task.id}{values} has failed: {each.task.reason}. " if len(details.tasks) > 1 else ""
        if heading or each.last_lines:
            yield from ["", *wrapped(heading + ("Its output ends with:" if each.last_lines else ""), 0)]
        yield from (printable(f"  {line}") for line in each.last_lines)


def _failed(details: Details) -> list[TaskDetails]:
    return [each for each in details.tasks if each.task.state == "failed"]


def _next_steps(details: Details) -> list[str]:
    job, steps = details.job, []
    flags = " ".join(details.advice)
    if _failed(details) and details.command and job.node:
        rerun = f"labstrap rerun {job.setup} {job.id}{' --failed' if len(details.tasks) > 1 else ''}"
        if flags:
            steps.append(f"To run it again with more: {rerun} {flags}")
        elif all(each.task.exit_code in _STOPPED for each in _failed(details)):
            steps.append(f"To run it again: {rerun}")
        elif all(each.task.exit_code in _NOT_STARTED for each in _failed(details)):
            steps.append("Check the first word after --. A script needs its program before it, as in: python train.py")
        else:
            steps.append(f"{_correction(_failed(details))}: {rerun} --current-code")
            steps.append("If the command itself was wrong, use `labstrap run` again.")
    elif flags:
        steps.append(f"Next time, ask for: {flags}")
    if details.wrote and job.state == "done":
        steps.append(f"Fetch its results with: labstrap pull {job.setup} {shlex.quote(_holding(details))}")
    return steps


def _correction(failed: list[TaskDetails]) -> str:
    if any(line.startswith("ModuleNotFoundError") for each in failed for line in each.last_lines):
        return "Add the missing package to your project's list, such as requirements.txt. Then"
    return "Once you have corrected the code"


def _holding(details: Details) -> str:
    """Give the smallest file or folder that holds all that a job has written, from the folder that it started in."""
    return posixpath.relpath(posixpath.commonpath(details.wrote) or ".", details.subfolder or ".")
