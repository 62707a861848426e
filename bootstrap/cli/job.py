"""labstrap job"""

import contextlib
from dataclasses import dataclass, replace

import click

from bootstrap import schedulers
from bootstrap.cli import options, usual_sizes
from bootstrap.cli import sizes as flags
from bootstrap.cli.connected import check_if_overdue, connected
from bootstrap.cli.sizes import Sizes
from bootstrap.cli.terminal import Terminal
from bootstrap.engine.hosts import Hosts
from bootstrap.engine.session import Session
from bootstrap.engine.submission import Submission, require_set_up
from bootstrap.errors import Refusal
from bootstrap.features import runai_pods
from bootstrap.formats.diffs import printable
from bootstrap.jobs import selftest
from bootstrap.profiles import values
from bootstrap.projects import choosing, tidying
from bootstrap.reports import as_json, job_text
from bootstrap.schedulers import environment, job_limits
from bootstrap.schedulers.base import Job, Scheduler
from bootstrap.schedulers.request import Request, Size
from bootstrap.state import store


@dataclass(frozen=True)
class _Choices:
    test: bool
    only_print: bool
    folder: str | None
    wait: int
    interactive: bool
    workspace: str | None
    project: str | None
    output_format: str


@click.command("job")
@options.setup_name
@click.argument("words", metavar="[-- COMMAND]", nargs=-1)
@flags.options("1h", flags.partition)
@options.gathered(
    "choices",
    _Choices,
    click.option("--test", is_flag=True, help="Submit a tiny job, wait, and show that it ran in your environment."),
    click.option("--print", "only_print", is_flag=True, help="Print the script, and submit nothing."),
    click.option(
        "--in",
        "folder",
        callback=options.read_by(values.remote_path),
        metavar="FOLDER",
        help="Default: your project, or your folder.",
    ),
    options.wait(30, "How long --test waits."),
    click.option(
        "--interactive",
        is_flag=True,
        help="On Kubernetes and Run:AI: a pod to attach to, which Run:AI seldom preempts.",
    ),
    options.workspace,
    options.project,
    options.of_output,
)
def command(name: str, words: tuple[str, ...], sizes: Sizes, choices: _Choices) -> int:
    """Print or submit a job with the site's account, GPU syntax and modules, within the site's limits."""
    if bool(words) == choices.test:
        raise click.UsageError("give either --test, or a command after --")
    with Terminal() as terminal, contextlib.ExitStack() as stack:
        session = Session(store.load(name), terminal, "laptop" if choices.only_print else "remote")
        project = choosing.choose(session, choices.project, choices.folder)
        if not choices.only_print:
            stack.enter_context(connected(Hosts(session), checks=False))
            stack.enter_context(tidying.visiting(session, project))
        sizes = sizes if choices.test else usual_sizes.of_synced(sizes, session, project)
        scheduler = schedulers.of(session.context(project), _request(session, sizes, choices))
        _require_ready(session, scheduler, choices.only_print)
        commands = selftest.commands(scheduler) if choices.test else environment.of_command(scheduler, words)
        script = scheduler.script(commands)
        if choices.only_print:
            click.echo(as_json.document(script=script) if choices.output_format == "json" else script.rstrip("\n"))
            return 0
        submission = Submission(session, scheduler)
        folder = scheduler.context.path(choices.folder) if choices.folder else ""
        if choices.test:
            job = selftest.run(submission, folder, choices.wait)
            lines = _tested(job, name, scheduler.request)
        else:
            job, size, _ = submission.submit(commands, folder)
            is_here = scheduler.place == "laptop" and not session.answers.has_kubectl_on_host
            is_here = is_here or session.answers.is_local or job.cancel.startswith("labstrap ")
            lines = _submitted(job, size, is_here)
        check_if_overdue(Hosts(session))
    options.show_as(choices.output_format, map(printable, lines), job=job)
    return 0


def _request(session: Session, sizes: Sizes, choices: _Choices) -> Request:
    context, kind = session.context(), session.answers.scheduler
    if kind.in_pods and choices.folder:
        raise click.UsageError("this site's jobs run in pods, where --in does not apply; leave it out")
    if not kind.in_pods and (choices.interactive or choices.workspace):
        raise click.UsageError("--interactive and --workspace are only for jobs in pods; leave them out")
    if choices.interactive and kind.route != "attached_pod":
        raise Refusal(
            "--interactive is for Kubernetes and Run:AI", next_step="Run your launch script on the login node."
        )
    if choices.test:
        request = replace(sizes.request(context, "labstrap-test", *job_limits.smallest_test(context)), is_test=True)
    else:
        request = sizes.request(context, session.setup.name)
    workspace = choosing.choose_workspace(session, choices.workspace)
    return replace(request, mail=not choices.test, interactive=choices.interactive, workspace=workspace)


def _require_ready(session: Session, scheduler: Scheduler, only_print: bool) -> None:
    context = scheduler.context
    require_set_up(scheduler)
    if runai_pods.project_environment(context) and context.id(runai_pods.ON_SHARE) not in session.setup.settled:
        raise Refusal("the project's environment has not been built yet", next_step=f"Run: {session.again}")
    if not only_print and scheduler.kind.in_pods and session.answers.holds("pvc") and session.lacks_own_folder():
        problem = "your folder on the share does not exist yet, and a pod cannot make it"
        raise Refusal(problem, next_step=f"Run: {session.again}")


def _submitted(job: Job, size: Size, is_cancelled_here: bool) -> list[str]:
    return [
        f"{job_text.submitted(job.id, size)} Its output goes to {job.output}",
        f"To cancel it, run{'' if is_cancelled_here else ' there'}: {job.cancel}",
    ]


def _tested(job: Job, name: str, request: Request) -> list[str]:
    model = f" ({job.gpu_model})" if job.gpu_model else ""
    gpus = f", with GPU {job.gpus}{model}" if job.gpus else ""
    where = f", in the environment {job.environment}" if job.environment else ""
    size = f" --gpus {request.gpu_fraction or request.gpus}" if request.gpus else ""
    return [
        f"Job {job.id} ran on {job.node}{gpus}{where}.",
        *([f"It imported {', '.join(job.imported)}."] if job.imported else []),
        f"Now your own, from its project's folder: labstrap run {name}{size} -- python train.py",
    ]
