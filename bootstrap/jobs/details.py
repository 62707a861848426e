"""All that is known of one job, from one trip to the host."""

import math
import os
import re
import shlex
from collections import defaultdict
from dataclasses import dataclass

from msgspec import Struct

from bootstrap import schedulers
from bootstrap.engine.job_host import JobHost
from bootstrap.formats import diffs, sweeps
from bootstrap.jobs import overview, packages, status, usage
from bootstrap.jobs.overview import Found, Further
from bootstrap.jobs.recipe import Recipe
from bootstrap.jobs.status import Status, Task
from bootstrap.jobs.submitting import CONTENTS
from bootstrap.jobs.usage import Asked, Used
from bootstrap.schedulers import job_limits
from bootstrap.schedulers.listed import Accounted
from bootstrap.transport.shell_library import Library

_DETAILS = Library(__file__, "details.sh")
_CHANGES = {"A": "added", "D": "deleted"}


class TaskDetails(Struct, kw_only=True):
    task: Task
    used: Used
    # The end of its output, if it has not succeeded.
    last_lines: list[str]


class Details(Struct, kw_only=True):
    """A job as `show --format json` gives it. Members pass it on, so what looks like a credential is masked."""

    job: Status
    # These are empty for a job that `run` did not submit.
    command: str = ""
    script: str = ""
    variables: dict[str, str] = {}
    subfolder: str = ""
    options: list[str] = []
    after: list[str] = []
    rerun_of: str | None = None
    rounds: int = 1
    branch: str | None = None
    # By file, how it differed from the commit; and the edits of the files that the commit has.
    changes: dict[str, str] = {}
    patch: str = ""
    # The git tree of its exact code, and the SHA-256 of each file as it was sent.
    tree: str | None = None
    files: dict[str, str] = {}
    packages: dict[str, str] = {}
    modules: list[str] = []
    gpu_models: list[str] = []
    driver: str | None = None
    asked: Asked
    used: Used
    # The flags to change next time.
    advice: list[str] = []
    # The project's files that changed while it ran, and the project's other jobs that ran meanwhile.
    wrote: list[str] = []
    ran_beside: list[str] = []
    tasks: list[TaskDetails]


@dataclass
class Shown:
    """A job, the files of its record by their names, and what they come to."""

    found: Found
    files: dict[str, str]
    details: Details


def of_id(host: JobHost, wanted: str | None, is_whole: bool = False) -> Shown:
    """Describe the job with this id, or else the latest. With `is_whole`, also each of its files of code."""
    job_id = overview.id_in(host, wanted)
    task = (wanted or "").removeprefix(job_id).removeprefix("_")
    reading = _reading(task, is_whole, f"$(keys_of {job_id})" if job_id else "$(latest_key)")
    seen = overview.look(host, job_id, Further(host.scheduler.accounting(job_id), reading))
    job = overview.pick(host, seen, wanted)
    files = _files(seen.from_host, job)
    if job.record and not files:
        # The latest record is that of another cluster on the same storage.
        files = _files(host.on_host(_reading(task, is_whole, job.record.key)).text, job)
    details = _details(host, job, files, host.scheduler.read_accounting(seen.from_scheduler, job.tasks[0].id))
    details.ran_beside = [other.status.id for other in seen.jobs if _overlaps(job, other)]
    return Shown(job, files, details)


def of_ended(host: JobHost, job: Found) -> Details:
    """Describe a job that was just followed to its end. The site's accounting lags behind, and is not asked."""
    task = job.tasks[0].task if job.is_part else ""
    said = host.on_host(_reading(task, False, job.record.key)).text if job.record else ""
    return _details(host, job, _files(said, job), {})


def edits_between(host: JobHost, first: Details, second: Details) -> str:
    """Give the lines in which two jobs' code differs. It is empty unless this host keeps the code of both."""
    project = first.job.project
    trees = [tree for tree in (first.tree, second.tree) if tree and re.fullmatch(r"[0-9a-f]+", tree)]
    if len(set(trees)) < 2 or not project or not re.fullmatch(r"[\w.-]+", project):
        return ""
    return diffs.mask(host.on_host(f"{_DETAILS.script('edits', project, *trees)} 2>/dev/null").text)


def _overlaps(job: Found, other: Found) -> bool:
    if other.tasks[0].id == job.tasks[0].id or not job.status.project or other.status.project != job.status.project:
        return False
    (start, end), (other_start, other_end) = _span(job), _span(other)
    return start < other_end and other_start < end


def _span(job: Found) -> tuple[float, float]:
    """Give the times between which a job ran. Earlier rounds may lie anywhere after its submission."""
    started = [task for task in job.tasks if task.started]
    has_rounds = job.record and any("earlier" in notes for notes in job.record.notes.values())
    submitted = (job.record.number("submitted") or 0) if job.record and has_rounds else math.inf
    ends = (math.inf if task.is_live else task.ends for task in started)
    return min([submitted, *(task.started for task in started)]), max(ends, default=0)


def _reading(task: str, is_whole: bool, keys: str) -> str:
    return f"{CONTENTS.text}{_DETAILS.script('print_details', task, 'whole' if is_whole else '')} {keys}"


def _files(said: str, job: Found) -> dict[str, str]:
    files: dict[str, str] = defaultdict(str)
    for name, line in re.findall(rf"(?m)^{job.record.key}/([\w-]+):(.*)\|$", said) if job.record else []:
        files[name] += f"{line}\n"
    return files


def _details(host: JobHost, job: Found, files: dict[str, str], accounted: dict[str, Accounted]) -> Details:
    record, recipe = job.record, Recipe.read(files.get("recipe", ""))
    measured: dict[str, list[str]] = defaultdict(list)
    for task, line in re.findall(r"(?m)^\./(?:use|rounds)-?(\d*):(.*)$", files.get("use", "")):
        measured[task].append(line)
    tasks = []
    for row in job.tasks:
        task, log = status.task_of(row, record), files.get(f"log-{row.task}" if row.task else "log", "")
        used = usage.of_task(task, measured[row.task], accounted.get(row.task, Accounted()))
        tasks.append(TaskDetails(task=task, used=used, last_lines=_as_on_a_terminal(log)))
    details = Details(job=job.status, asked=Asked(), used=usage.of_tasks([each.used for each in tasks]), tasks=tasks)
    if record is None:
        return details
    notes = next((record.notes[row.task] for row in job.tasks if "node" in record.notes.get(row.task, {})), {})
    values = tasks[0].task.values if job.is_part else {}
    details.command = diffs.mask(files.get("command", "").removesuffix("\n"))
    details.script = diffs.mask(files.get("script", ""))
    details.after = record.about.get("after", "").split()
    details.rounds = max(len(measured[row.task]) for row in job.tasks) or 1
    details.branch = record.about.get("branch") or None
    details.changes = {
        path: _CHANGES.get(kind, "changed") for kind, path in re.findall(r"(?m)^(\w)\t(.*)$", files.get("changes", ""))
    }
    details.patch = diffs.mask(files.get("patch", ""))
    details.tree = record.about.get("code")
    details.files = {path: found for found, path in re.findall(r"(?m)^(\w{64}) (.*)$", files.get("hashes", ""))}
    details.packages = {name: each.shown for name, each in sorted(packages.read(files.get("packages", "")).items())}
    details.modules = list(filter(None, notes.get("modules", "").split(":")))
    details.gpu_models = list(filter(None, notes.get("cards", "").split("\t")))
    details.driver = notes.get("driver")
    details.wrote = sorted({path.partition("/")[2] for path in files.get("wrote", "").splitlines()})
    details.asked = Asked(
        seconds=record.number("limit") or None, gpu_megabytes=int(notes.get("card_memory", 0)) or None
    )
    if recipe:
        _add_recipe(host, job, recipe, values, details)
    return details


def _add_recipe(host: JobHost, job: Found, recipe: Recipe, values: dict[str, str], details: Details) -> None:
    assert job.record
    context, request = host.session.context(), recipe.as_request(details.script)
    script = [recipe.script_file or "(its script)"] if details.script else []
    details.command = diffs.mask(" ".join([*script, *(_typed(sweeps.filled(word, values)) for word in recipe.words)]))
    details.variables = {
        name: "****" if diffs.SECRET_NAME.search(name) else diffs.mask(sweeps.filled(value, values))
        for name, value in recipe.variables.items()
    }
    details.subfolder = recipe.subfolder
    details.options = [diffs.mask(option) for option in request.options]
    details.rerun_of = recipe.rerun_of or None
    # The scheduler knows what of a request it has not reserved.
    granted = schedulers.of(context, request).accepted(job.tasks[0].id, job.record.said).size
    asked, nodes = details.asked, recipe.nodes or 1
    asked.nodes = recipe.nodes or None
    asked.cpus = recipe.cpus // nodes if granted.cpus else None
    asked.megabytes = recipe.megabytes // nodes or None if granted.megabytes else None
    asked.gpus = recipe.gpus
    tasks, shortest = [each.task for each in details.tasks], job_limits.smallest_test(context)[0]
    details.advice = usage.advice(asked, details.used, tasks, shortest, bool(request.repeat))


def _typed(word: str) -> str:
    """Quote a word for the shell, but not for a sweep's braces alone."""
    return word if re.fullmatch(r"[\w@%+=:./{}-]+", word) else shlex.quote(word)


def _as_on_a_terminal(log: str) -> list[str]:
    """Of a progress bar that redraws its line, only the last state stays."""
    lines = os.fsencode(log).decode(errors="replace").split("\n")[:-1]
    return [diffs.mask(line.rstrip("\r").rpartition("\r")[2]) for line in lines]
