"""Making a job's record, and handing its script to the scheduler."""

import datetime
import re
import secrets
import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bootstrap.engine import job_host, job_records
from bootstrap.engine.job_host import JobHost, with_site_commands
from bootstrap.engine.job_records import Record
from bootstrap.engine.sync.syncing import Outcome
from bootstrap.errors import Refusal, Stopped
from bootstrap.features import project, python
from bootstrap.jobs import environment
from bootstrap.jobs.runs import status
from bootstrap.jobs.runs.overview import Found
from bootstrap.schedulers import job_limits
from bootstrap.schedulers.base import Scheduler, Start
from bootstrap.schedulers.kubernetes import PodScheduler
from bootstrap.schedulers.listed import Listed
from bootstrap.transport.queries import Output
from bootstrap.transport.shell_library import Library

_JOB = Library(__file__, "job.sh")
_SUBMITTING = Library(__file__, "submitting.sh")
_SECONDS = 1800


class Work(NamedTuple):
    # The command or, with a script, its arguments.
    words: Sequence[str]
    script: str = ""
    variables: Mapping[str, str] = {}
    # Where in the project it starts.
    subfolder: str = ""


def require_possible(scheduler: Scheduler) -> None:
    """Refuse what the site forbids, before anything is sent."""
    context = scheduler.context
    scheduler.require_allowed()
    job_limits.require_right_host(context, scheduler.request)
    if not scheduler.seen(context.work_folder):
        raise Refusal(
            f"pods cannot see {context.work_folder}, where your code and results would be",
            next_step=f"Name the lab's folder on the storage that pods mount: {context.again} --set homes=FOLDER",
        )


def submit(host: JobHost, work: Work, code: Outcome | None) -> Found:
    """`code` is what has just been sent, if the job has a project."""
    scheduler = host.scheduler
    key = f"{job_records.key_at(datetime.datetime.now())}-{secrets.token_hex(2)}"
    runs = job_host.runs_folder(scheduler.context)
    about = _about(scheduler, work, code)
    preparing = _preparing(scheduler, key, about, work, code)
    record_folder = f"{runs}/{key}"
    starting = scheduler.start(Start(record_folder, f"{code.path}/{work.subfolder}" if code else record_folder))
    host.session.dialogue.progress("Submitting the job")
    if scheduler.place == "remote":
        # It is recorded before anything is printed, in case labstrap has gone by then.
        both = f'{preparing}\nsaid=$({with_site_commands(starting)} 9<&-)\nnote_answer "$said"'
        made, mark, text = host.on_host(both, _SECONDS).text.partition("@@said\n")
    else:
        # A pod's name is known beforehand.
        assert isinstance(scheduler, PodScheduler)
        both = f"{preparing}\nnote_answer {shlex.quote(scheduler.acceptance())}"
        made, mark, _ = host.on_host(both, _SECONDS).text.partition("@@said\n")
        text = host.on_scheduler(starting).text if mark else ""
    said = Output(0, text)
    if not (job_id := scheduler.id_in(text)):
        host.on_host(f"abandon {key}")
        raise _failure(host, said) if mark else _not_written(host, made)
    for note in filter(None, scheduler.notes(said)):
        host.session.dialogue.say(note)
    record = Record(key, about | {"submitted": str(int(datetime.datetime.now().timestamp()))})
    tasks = [Listed(job_id, "waiting", task) for task in record.tasks]
    return Found(status.summed_up(host.session.setup.name, job_id, tasks, record, runs), tasks, record)


def is_wrapped(scheduler: Scheduler, work: Work) -> bool:
    """A script that starts containers or a job's steps itself must stay outside."""
    commands = re.sub(r"(?m)^\s*#.*", "", work.script) if work.script else work.words[0]
    return bool(scheduler.wrap()) and not re.search(r"\b(srun|mpirun|mpiexec|apptainer|singularity)\b", commands)


def _about(scheduler: Scheduler, work: Work, code: Outcome | None) -> dict[str, str]:
    """What the record says of the job, as far as the laptop knows it."""
    context, request = scheduler.context, scheduler.request
    repository = code.repository if code else None
    return {
        "cluster": scheduler.cluster,
        "name": request.name,
        "project": context.project,
        "tasks": " ".join(request.tasks),
        "limit": str(job_limits.seconds(context, request, is_needed=scheduler.keeps_time)),
        "workspace": scheduler.workspace,
        "folder": code.sent.folder if code else "",
        "environment": python.env_folder_name(context),
        "commit": repository.commit if repository else "",
        "branch": repository.branch.removeprefix("refs/heads/") if repository else "",
    }


def _preparing(scheduler: Scheduler, key: str, about: dict[str, str], work: Work, code: Outcome | None) -> str:
    """The script that makes the job's record."""
    context = scheduler.context
    seconds = 0 if scheduler.keeps_time else int(about["limit"])
    files = {"job.sh": _job_script(scheduler, key, work, about["folder"], seconds), "script": work.script}
    files["command"] = shlex.join([*(["./script"] if work.script else []), *work.words]) + "\n"
    steps = [shlex.join(["create", key, "\n".join(f"{name}={value}" for name, value in about.items())])]
    steps += [f'printf %s {shlex.quote(text)} >"$run/{name}"' for name, text in files.items() if text]
    if code:
        steps.insert(0, shlex.join(["claim_code", context.project, code.sent.folder, code.sent.version]))
        steps.append(shlex.join(["record_code", code.sent.folder, key, about["commit"]]))
    return f"{_SUBMITTING.text}{' && '.join(steps)} || exit"


def _job_script(scheduler: Scheduler, key: str, work: Work, folder: str, seconds: int) -> str:
    context = scheduler.context
    root = scheduler.seen(project.synced_root(context))
    values = {
        "root": root,
        "key": key,
        "project": context.project,
        "source": f"{root}/{folder}" if folder else scheduler.seen(context.work_folder),
        "subfolder": work.subfolder,
        "tasks": str(len(scheduler.request.tasks) or 1),
        "seconds": str(seconds),
        "is_alone": "" if scheduler.is_batch else "yes",
    }
    command = shlex.join(work.words)
    if work.script:
        # As a scheduler reads it, and with no need for the storage to allow programs.
        first_line = work.script.partition("\n")[0]
        interpreter = first_line.removeprefix("#!").split(None, 1) if first_line.startswith("#!") else []
        command = f'{shlex.join(each.strip() for each in interpreter or ["sh"])} "$run/script" {command}'
    before = scheduler.wrap() if is_wrapped(scheduler, work) else ""
    if not work.script:
        before = scheduler.on_each_node((before.split() or work.words)[0]) + before
    exports = [f"export {name}={shlex.quote(value)}" for name, value in work.variables.items()]
    return "\n".join(
        [
            *(f"{name}={shlex.quote(value)}" for name, value in values.items()),
            job_host.LINKS.text + _JOB.text + scheduler.job_prelude(),
            f"prepare() {{\n{environment.script(scheduler)}\n}}",
            # The member's variables come last, since they may have the names of this script's.
            "\n".join(["work() {", f"set -- {command}", *exports, f'exec {before}"$@"', "}"]),
            *(['echo "The output of this job is in $root/.runs/$key"'] if scheduler.in_pods else []),
            'labstrap_job "$@"\n',
        ]
    )


def _not_written(host: JobHost, said: str) -> Stopped:
    if said.startswith("overtaken"):
        problem = "no job was submitted, since another laptop has just sent other code for this project"
        return Stopped(problem, next_step="Run the command again.")
    next_step = f"See whether the storage is full: labstrap doctor {host.session.setup.name}"
    problem = "the job's record could not be made on the host:"
    return Stopped(problem, *said.strip().splitlines()[-3:], next_step=next_step)


def _failure(host: JobHost, said: Output) -> Refusal:
    lines = [line for line in said.text.strip().splitlines() if not line.startswith("@")][-6:]
    next_step = "Change what it objects to, and run the command again."
    return host.scheduler.refusal(said) or Stopped("the job was not accepted:", *lines, next_step=next_step)
