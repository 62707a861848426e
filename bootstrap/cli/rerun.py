"""labstrap rerun"""

import os
import re
from dataclasses import dataclass, replace

import click

from bootstrap.cli import candidates, options, run, running
from bootstrap.cli import sizes as flags
from bootstrap.cli.job_commands import host_of
from bootstrap.cli.sizes import Sizes
from bootstrap.engine.session import Session
from bootstrap.errors import Refusal
from bootstrap.jobs import details, recipe, rerun
from bootstrap.jobs.rerun import Earlier
from bootstrap.jobs.run import Order
from bootstrap.schedulers.request import Awaited, Request


@dataclass(frozen=True)
class Choices:
    failed: bool
    current_code: bool
    current_packages: bool
    after: tuple[str, ...]
    repeat: int | None
    variables: dict[str, str]
    detach: bool
    yes: bool
    output_format: str


@click.command("rerun")
@options.setup_name
@click.argument("job_id", metavar="ID", shell_complete=candidates.complete_job_ids)
@options.gathered(
    "choices",
    Choices,
    click.option("--failed", is_flag=True, help="Take only an array's failed tasks."),
    click.option("--current-code", is_flag=True, help="Send the project as it is now, and use its packages."),
    click.option("--current-packages", is_flag=True, help="Keep the job's code, but use today's environment."),
    run.after,
    run.repeat,
    run.variables,
    run.detach,
    run.yes,
    options.of_output,
)
@flags.options("", flags.job_name, flags.partition, flags.nodes, flags.tasks_per_node, flags.own_option)
def command(name: str, job_id: str, sizes: Sizes, choices: Choices) -> int:
    """Submit a job again, with the same command, code, packages and sizes, unless a flag says otherwise.

    ID_N is one task of an array. It shows the output and exits as `labstrap run` does.
    """
    run.require_detached_for_json(choices.output_format, choices.detach)
    with host_of(name) as host:
        job = rerun.earlier(host.session.context(), details.of_id(host, job_id), choices.failed)
    job = replace(job, work=job.work._replace(variables={**job.work.variables, **choices.variables}))
    with running.Stage(name, choices.yes, "rerun", lambda _: job.project) as stage:
        request = _request(stage.session, job, sizes, choices)
        if choices.current_code and job.project:
            submitted = stage.launch(_with_current_code(stage.session, job, request))
        else:
            host = stage.host
            with stage.submitting():
                submitted = rerun.submit(host, job, request, choices.current_packages or choices.current_code)
        return stage.watch(submitted, choices.detach, choices.output_format)


for _option in command.params:
    if isinstance(_option, click.Option) and _option.help and _option.name in Sizes.__dataclass_fields__:
        _option.help = re.sub(r"Default: .*", "Default: as before.", _option.help)


def _request(session: Session, job: Earlier, sizes: Sizes, choices: Choices) -> Request:
    context = session.context()
    request = recipe.with_flags(context, job.request, sizes.request(context, job.request.name))
    repeat = request.repeat if choices.repeat is None else choices.repeat
    return replace(request, after=tuple(map(Awaited, choices.after)) or request.after, repeat=repeat)


def _with_current_code(session: Session, job: Earlier, request: Request) -> Order:
    synced = session.setup.inputs.projects.get(job.project)
    if synced is None or not os.path.isdir(synced.folder):
        problem = f"the folder of the project {job.project} is not known on this laptop"
        raise Refusal(problem, next_step=f"Run this in that folder first: labstrap sync {session.setup.name}")
    if job.work.script_file:
        request = replace(request, script=running.read_script(f"{synced.folder}/{job.work.script_file}"))
    return Order(request, job.work, job.project, synced.folder)
