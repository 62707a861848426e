"""Making a run's folder, with a copy of the code, and handing its script to the scheduler."""

import datetime
import os
import re
import secrets
import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bootstrap.errors import Refusal, Stopped
from bootstrap.features import project
from bootstrap.jobs import environment
from bootstrap.jobs.runs import folder, status
from bootstrap.jobs.runs.folder import FROZEN, Runs, with_site_commands
from bootstrap.jobs.runs.overview import Found
from bootstrap.jobs.runs.records import Record
from bootstrap.schedulers import job_limits
from bootstrap.schedulers.base import Scheduler, Start
from bootstrap.schedulers.kubernetes import PodScheduler
from bootstrap.schedulers.listed import Listed
from bootstrap.transport.queries import Output
from bootstrap.transport.shell_library import Library

_JOB = Library(__file__, "job.sh")
# A larger file is data, and is linked instead of copied.
_LARGEST_COPIED = 1_000_000
_COPY_SECONDS = 1800


class Work(NamedTuple):
    # The command or, with a script, its arguments.
    words: Sequence[str]
    script: str = ""
    variables: Mapping[str, str] = {}
    # Where in the project it starts.
    subfolder: str = ""


def require_possible(scheduler: Scheduler) -> None:
    """Before anything is sent."""
    context = scheduler.context
    scheduler.require_allowed()
    job_limits.require_right_host(context, scheduler.request)
    if not scheduler.seen(context.work_folder):
        raise Refusal(
            f"pods cannot see {context.work_folder}, where your code and results would be",
            next_step=f"Name the lab's folder on the storage that pods mount: {context.again} --set homes=FOLDER",
        )


def submit(runs: Runs, work: Work, files: Mapping[str, os.stat_result]) -> Found:
    """`files` are the project's, as they were just sent."""
    scheduler, name = runs.scheduler, runs.session.setup.name
    context, request = scheduler.context, scheduler.request
    key = f"{datetime.datetime.now(datetime.UTC):%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}"
    limit = job_limits.seconds(context, request, is_needed=scheduler.keeps_time)
    about = {"cluster": scheduler.cluster, "name": request.name, "project": context.project}
    about |= {"tasks": " ".join(request.tasks), "limit": str(limit), "workspace": scheduler.workspace}
    preparing = _preparing(scheduler, key, about, work, files, 0 if scheduler.keeps_time else limit)
    script = f"{scheduler.seen(folder.path(context))}/{key}/job.sh" if scheduler.in_pods else ""
    starting = scheduler.start(Start(script, f"code/{work.subfolder}".rstrip("/") if context.project else ""))
    runs.session.dialogue.progress("Submitting the job")
    recording = f"""printf '%s\\n' "$said" | sed 's/^/said=/' >>"$runs/{key}/about\""""
    if scheduler.place == "remote":
        # It is recorded before anything is printed, in case labstrap has gone by then.
        both = f"""{preparing}\nsaid=$({with_site_commands(starting)})\n{recording}\nprintf '@@said\\n%s\\n' "$said\""""
        made, mark, text = runs.on_host(both, _COPY_SECONDS).text.partition("@@said\n")
    else:
        # A pod's name is known beforehand.
        assert isinstance(scheduler, PodScheduler)
        expected = shlex.quote(scheduler.acceptance())
        made, mark, _ = runs.on_host(
            f"{preparing}\nsaid={expected}; {recording}; echo @@said", _COPY_SECONDS
        ).text.partition("@@said")
        text = runs.on_scheduler(starting).text if mark else ""
    said = Output(0, text)
    if not (job_id := scheduler.id_in(text)):
        runs.on_host(f"abandon {key}")
        raise _failure(runs, said) if mark else _not_written(runs, made)
    for note in filter(None, scheduler.notes(said)):
        runs.session.dialogue.say(note)
    record = Record(key, about | {"submitted": str(int(datetime.datetime.now().timestamp()))})
    tasks = [Listed(job_id, "waiting", task) for task in record.tasks]
    where = next(line.removeprefix("@runs ") for line in made.splitlines() if line.startswith("@runs "))
    return Found(status.summed_up(name, job_id, tasks, record, where), tasks, record)


def is_wrapped(scheduler: Scheduler, work: Work) -> bool:
    """A script that starts containers or a job's steps itself must stay outside."""
    commands = re.sub(r"(?m)^\s*#.*", "", work.script) if work.script else work.words[0]
    return bool(scheduler.wrap()) and not re.search(r"\b(srun|mpirun|mpiexec|apptainer|singularity)\b", commands)


def _preparing(
    scheduler: Scheduler, key: str, about: dict[str, str], work: Work, files: Mapping[str, os.stat_result], seconds: int
) -> str:
    context = scheduler.context
    source = project.folder(context) if context.project else context.work_folder
    steps = [
        shlex.join(["create", key, "\n".join(f"{name}={value}" for name, value in about.items())]),
        f'printf %s {shlex.quote(_job_script(scheduler, key, work, source, seconds))} >"$run/job.sh"',
    ]
    if work.script:
        steps.append(f'printf %s {shlex.quote(work.script)} >"$run/script"')
    if context.project:
        large = "\n".join(path for path, each in files.items() if each.st_size > _LARGEST_COPIED)
        steps += ['mkdir -p "$results"', shlex.join(["freeze", source, large])]
    return f"""tidy\n{" && ".join(steps)} || exit\nprintf '@runs %s\\n' "$runs\""""


def _job_script(scheduler: Scheduler, key: str, work: Work, source: str, seconds: int) -> str:
    values = {
        "key": key,
        "source": scheduler.seen(source),
        "subfolder": work.subfolder,
        "tasks": str(len(scheduler.request.tasks) or 1),
        "seconds": str(seconds),
        "is_alone": "" if scheduler.is_batch else "yes",
    }
    command = shlex.join(work.words)
    if work.script:
        # As a scheduler reads it, and with no need for the storage to allow programs.
        interpreter = (
            work.script.partition("\n")[0].removeprefix("#!").split(None, 1) if work.script[:2] == "#!" else []
        )
        command = f'{shlex.join(each.strip() for each in interpreter or ["sh"])} "$run/script" {command}'
    before = scheduler.wrap() if is_wrapped(scheduler, work) else ""
    if not work.script:
        before = scheduler.on_each_node((before.split() or work.words)[0]) + before
    exports = [f"export {name}={shlex.quote(value)}" for name, value in work.variables.items()]
    return "\n".join(
        [
            "runs=${BASH_SOURCE:-$0}; runs=${runs%/*/*}",
            *(f"{name}={shlex.quote(value)}" for name, value in values.items()),
            FROZEN.text + _JOB.text + scheduler.job_prelude(),
            f"prepare() {{\n{environment.script(scheduler)}\n}}",
            # The member's variables come last, since they may have the names of this script's.
            "\n".join(["work() {", f"set -- {command}", *exports, f'exec {before}"$@"', "}"]),
            *(['echo "The output of this job is in $runs/$key"'] if scheduler.in_pods else []),
            'labstrap_job "$@"\n',
        ]
    )


def _not_written(runs: Runs, said: str) -> Stopped:
    next_step = f"See whether the storage is full: labstrap doctor {runs.session.setup.name}"
    return Stopped(
        "the job's folder could not be made on the host:", *said.strip().splitlines()[-3:], next_step=next_step
    )


def _failure(runs: Runs, said: Output) -> Refusal:
    lines = [line for line in said.text.strip().splitlines() if not line.startswith("@")][-6:]
    next_step = "Change what it objects to, and run the command again."
    return runs.scheduler.refusal(said) or Stopped("the job was not accepted:", *lines, next_step=next_step)
