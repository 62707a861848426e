"""Making a job's record, and submitting the script that surrounds the member's command."""

import datetime
import json
import posixpath
import re
import secrets
import shlex
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from bootstrap import schedulers
from bootstrap.engine import job_host, job_records
from bootstrap.engine.job_host import JobHost, with_site_commands
from bootstrap.engine.job_records import Record
from bootstrap.engine.submission import MaybeAccepted, Submission
from bootstrap.errors import Refusal, Stopped
from bootstrap.features import project, python
from bootstrap.features.context import Context
from bootstrap.formats import sweeps
from bootstrap.formats.wording import last_lines
from bootstrap.jobs import status
from bootstrap.jobs.overview import Found
from bootstrap.jobs.recipe import Recipe, Work
from bootstrap.projects import project_host
from bootstrap.projects.folders import environment_places
from bootstrap.schedulers import environment, job_limits
from bootstrap.schedulers.base import Scheduler
from bootstrap.schedulers.listed import Listed
from bootstrap.schedulers.pods import answer
from bootstrap.schedulers.request import Commands, Request, Size
from bootstrap.transport.shell_library import Library

CONTENTS = Library(__file__, "contents.sh")
_JOB = Library(__file__, "job.sh", "measuring.sh", "rounds.sh")
_SUBMITTING = Library(__file__, "submitting.sh")
_SECONDS = 1800


class Code(NamedTuple):
    """The project's code on the host, as a job is to run it."""

    # The name of the project's own folder or of a side folder, and what stands for the code that it has now.
    folder: str
    version: str
    commit: str = ""
    branch: str = ""


def submit(host: JobHost, context: Context, request: Request, work: Work, code: Code | None) -> tuple[Found, Size]:
    """Submit a job with a record. Only a job with no project has no `code`."""
    key = f"{job_records.key_at(datetime.datetime.now())}-{secrets.token_hex(2)}"
    runs = project.records_folder(context)
    record_folder = f"{runs}/{key}"
    root = project.synced_root(context)
    folder = posixpath.normpath(f"{root}/{code.folder}/{work.subfolder}") if code else record_folder
    # A scheduler's lines cannot carry every path, and the way from one folder to the other is always plain.
    is_plain = re.fullmatch(r"[\w/.+@-]+", record_folder, re.ASCII)
    request = replace(
        request,
        log=f"{record_folder if is_plain else posixpath.relpath(record_folder, folder)}/log",
        script_path=f"{record_folder}/project/{work.script_file}" if code and work.script_file else "",
    )
    scheduler = schedulers.of(context, request)
    about = _about(scheduler, work, code)
    preparing = _preparing(scheduler, key, about, work, code)
    # The job's own script keeps the time where the scheduler does not, and so can say why the job has ended.
    submission = Submission(host.session, schedulers.of(context, replace(request, has_time_limit=False)))
    commands = Commands(file=f"{scheduler.path_in_job(record_folder)}/job.sh")
    try:
        job, size, _ = submission.submit(
            commands, folder, through=lambda command: _with_record(host, submission.scheduler, preparing, command)
        )
    except Refusal as refusal:
        if not isinstance(refusal, MaybeAccepted):
            host.on_host(f"abandon {key}")
        raise
    record = Record(key, about | {"submitted": str(int(datetime.datetime.now().timestamp()))})
    tasks = [Listed(job.id, "waiting", task) for task in record.tasks]
    found = Found(status.summed_up(context.name, job.id, tasks, record, runs), tasks, record)
    return found, size._replace(minutes=int(about["limit"]) // 60)


def _with_record(host: JobHost, scheduler: Scheduler, preparing: str, command: str) -> str:
    """Make the record and run the scheduler's command. Its answer is on record even if labstrap has gone by then."""
    if scheduler.place == "remote":
        answering = f'said=$({with_site_commands(command)} 9<&-)\nnote_answer "$said"'
    else:
        answering = f"note_answer {shlex.quote(answer(scheduler.foreseen_id))}"
    made, mark, said = host.on_host(f"{preparing}\n{answering}", _SECONDS).text.partition("@@said\n")
    if not mark:
        raise _not_written(host, made)
    return said if scheduler.place == "remote" else host.on_scheduler(command).text


def _about(scheduler: Scheduler, work: Work, code: Code | None) -> dict[str, str]:
    """Gather what the record says of the job, as far as the laptop knows it."""
    context, size = scheduler.context, scheduler.size
    return {
        "cluster": scheduler.cluster,
        "name": size.name,
        "project": context.project,
        "tasks": " ".join(size.indexes),
        "limit": str(size.minutes * 60 if scheduler.keeps_time else job_limits.seconds(context, scheduler.request)),
        "workspace": scheduler.request.workspace,
        "folder": code.folder if code else "",
        "environment": python.env_folder_name(context),
        "commit": code.commit if code else "",
        "branch": code.branch if code else "",
        "after": " ".join(awaited.name for awaited in scheduler.request.after),
        "repeat": str(scheduler.request.repeat),
        "sweep": json.dumps(work.sweep) if work.sweep else "",
    }


def _preparing(scheduler: Scheduler, key: str, about: dict[str, str], work: Work, code: Code | None) -> str:
    """Write the script that makes the job's record."""
    script = scheduler.request.script
    seconds = 0 if scheduler.keeps_time else int(about["limit"])
    files = {
        "job.sh": _job_script(scheduler, key, work, about["folder"], seconds),
        "script": script,
        "recipe": Recipe.of(work, scheduler.request, scheduler.size).text,
        "command": shlex.join([*(["./script"] if script else []), *work.words]) + "\n",
    }
    steps = [shlex.join(["create", key, "\n".join(f"{name}={value}" for name, value in about.items())])]
    steps += [f'printf %s {shlex.quote(text)} >"$run/{name}"' for name, text in files.items() if text]
    if places := " ".join(environment_places(scheduler.context)):
        # The job lists them again when it starts, which it may never do.
        listing = f'for place in {places}; do list_packages "$place"/{shlex.quote(about["environment"])}; done'
        steps.append(f'(set +f; {listing}; :) >"$run/packages-before"')
    if scheduler.request.script_path:
        steps.append("stand_in_for_project")
    if code:
        steps.insert(0, shlex.join(["claim_code", scheduler.context.project, code.folder, code.version]))
        steps.append(shlex.join(["record_code", code.folder, key, about["commit"]]))
    return f"{CONTENTS.text}{_SUBMITTING.text}{' && '.join(steps)} || exit"


def _job_script(scheduler: Scheduler, key: str, work: Work, folder: str, seconds: int) -> str:
    context, tasks = scheduler.context, scheduler.size.indexes
    root = scheduler.path_in_job(project.synced_root(context))
    warning, warning_seconds = scheduler.own_warning()
    values = {
        "root": root,
        "key": key,
        "project": context.project,
        "source": f"{root}/{folder}" if folder else scheduler.path_in_job(context.work_folder),
        "subfolder": work.subfolder,
        "tasks": str(len(tasks) or 1),
        "seconds": str(seconds),
        "is_alone": "" if scheduler.kind.is_batch else "yes",
        "gpus": str(scheduler.size.gpus),
        "repeats": str(scheduler.request.repeat),
        "warning": warning,
        "warning_seconds": str(warning_seconds),
    }
    return "\n".join(
        [
            *(f"{name}={shlex.quote(value)}" for name, value in values.items()),
            job_host.LINES.text + project_host.LINKS.text + CONTENTS.text + _JOB.text,
            scheduler.repeating() if scheduler.request.repeat else "",
            f"prepare() {{\n{environment.script(scheduler)}\n}}",
            f"work() {{\n{_work(scheduler, work)}\n}}",
            *(['echo "The output of this job is in $root/.runs/$key"'] if scheduler.kind.in_pods else []),
            'labstrap_job "$LABSTRAP_TASK_ID"\n' if tasks else "labstrap_job\n",
        ]
    )


def _work(scheduler: Scheduler, work: Work) -> str:
    """Write the lines that start the member's command, in a sweep with the task's own values."""
    script, reading = scheduler.request.script, ""
    if script:
        # As a scheduler reads it, and with no need for the storage to allow programs.
        first_line = script.partition("\n")[0]
        interpreter = first_line.removeprefix("#!").split(None, 1) if first_line.startswith("#!") else []
        reading = f'{shlex.join(word.strip() for word in interpreter or ["sh"])} "$run/script" '
        launcher = scheduler.wrap() if environment.is_wrapped(scheduler, script) else ""
    else:
        launcher = environment.launcher(scheduler, work.words[0])

    def setting(values: Mapping[str, str]) -> str:
        command = shlex.join(sweeps.filled(word, values) for word in work.words)
        # The member's variables come last, since they may have the names of this script's.
        variables = ((name, shlex.quote(sweeps.filled(value, values))) for name, value in work.variables.items())
        return "\n".join([f"set -- {reading}{command}", *(f"export {name}={value}" for name, value in variables)])

    if work.sweep:
        cases = (f"{task}) {setting(sweeps.values_of(work.sweep, task))} ;;" for task in scheduler.size.indexes)
        return "\n".join(["case $task in", *cases, "esac", f'exec {launcher}"$@"'])
    return f'{setting({})}\nexec {launcher}"$@"'


def _not_written(host: JobHost, said: str) -> Stopped:
    if said.startswith("overtaken"):
        problem = "no job was submitted, since another laptop has just sent other code for this project"
        return Stopped(problem, next_step="Run the command again.")
    next_step = f"See whether the storage is full: labstrap doctor {host.session.setup.name}"
    problem = "the job's record could not be made on the host:"
    return Stopped(problem, *last_lines(said, 3), next_step=next_step)
