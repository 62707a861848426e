"""labstrap job"""

import contextlib

import click

from bootstrap import schedulers
from bootstrap.cli import options, sizes
from bootstrap.cli.connected import check_if_overdue, connected
from bootstrap.cli.terminal import Terminal
from bootstrap.engine.hosts import Hosts
from bootstrap.engine.session import Session
from bootstrap.engine.submission import Submission
from bootstrap.engine.sync import projects, tidying
from bootstrap.errors import Refusal
from bootstrap.features import runai_pods
from bootstrap.formats.diffs import printable
from bootstrap.jobs import test_job
from bootstrap.profiles import values
from bootstrap.reports import as_json
from bootstrap.schedulers import job_limits
from bootstrap.schedulers.base import Job, Scheduler
from bootstrap.schedulers.job_limits import Request
from bootstrap.state import store


@click.command("job")
@options.setup_name
@click.argument("words", metavar="[-- COMMAND]", nargs=-1)
@click.option("--test", is_flag=True, help="Submit a tiny job, wait, and show that it ran in your environment.")
@click.option("--print", "only_print", is_flag=True, help="Print the script, and submit nothing.")
@sizes.options("1h")
@sizes.partition
@click.option(
    "--in",
    "folder",
    callback=options.read_by(values.remote_path),
    metavar="FOLDER",
    help="Default: your project, or your folder.",
)
@options.wait(30, "How long --test waits.")
@click.option(
    "--interactive", is_flag=True, help="On Run:AI: a pod to attach to. On most node pools it is not preempted."
)
@options.workspace
@options.project
@options.of_output
def command(
    name: str,
    words: tuple[str, ...],
    test: bool,
    only_print: bool,
    gpus: sizes.Gpus,
    cpus: int,
    megabytes: int | None,
    minutes: int | None,
    partition: str | None,
    folder: str | None,
    wait: int,
    interactive: bool,
    workspace: str | None,
    project: str | None,
    output_format: str,
) -> int:
    """Print or submit a job with the site's account, GPU syntax and modules, within the site's limits."""
    if bool(words) == test:
        raise click.UsageError("give either --test, or a command after --")
    with Terminal() as terminal, contextlib.ExitStack() as stack:
        session = Session(store.load(name), terminal, "laptop" if only_print else "remote")
        projects.choose(session, project, folder)
        if not only_print:
            stack.enter_context(connected(Hosts(session), checks=False))
            stack.enter_context(tidying.visiting(session))
        usual_minutes, fewest_gpus = job_limits.smallest_test(session.context()) if test else (60, 0)
        request = Request(
            "labstrap-test" if test else name,
            minutes or usual_minutes,
            cpus,
            gpus.number or fewest_gpus,
            megabytes,
            mail=not test,
            interactive=interactive,
            has_time_limit=minutes is not None,
            gpu_fraction=gpus.fraction,
            is_test=test,
            gpu_model=gpus.model,
            partition=partition or "",
        )
        scheduler = schedulers.of(session.project_context(), request)
        if scheduler.in_pods and folder:
            raise click.UsageError("this site's jobs run in pods, where --in does not apply; leave it out")
        if not scheduler.in_pods and (interactive or workspace):
            raise click.UsageError("--interactive and --workspace are only for jobs in pods; leave them out")
        scheduler.workspace = projects.choose_workspace(session, workspace)
        _require_ready(session, scheduler)
        script = test_job.script(scheduler) if test else scheduler.script(list(words))
        if only_print:
            click.echo(as_json.document(script=script) if output_format == "json" else script.rstrip("\n"))
            return 0
        if scheduler.in_pods and session.answers.holds("pvc") and _lacks_folder(session):
            problem = "your folder on the share does not exist yet, and a pod cannot make it"
            raise Refusal(problem, next_step=f"Run: {session.again}")
        submission = Submission(session, scheduler)
        job = test_job.run(submission, script, folder, wait) if test else submission.submit(script, folder)
        check_if_overdue(Hosts(session))
    lines = _described(job, name, request, runs_here=scheduler.place == "laptop" or session.answers.is_local)
    options.show_as(output_format, map(printable, lines), job=job)
    return 0


def _require_ready(session: Session, scheduler: Scheduler) -> None:
    if not scheduler.in_pods and session.answers.holds("scheduler") and not session.setup.host_facts.known:
        raise Refusal("the setup has not logged in yet", next_step=f"Finish it first: {session.again}")
    context = scheduler.context
    if runai_pods.project_environment(context) and context.id(runai_pods.ON_SHARE) not in session.setup.settled:
        raise Refusal("the project's environment has not been built yet", next_step=f"Run: {session.again}")


def _lacks_folder(session: Session) -> bool:
    return bool(session.context().member_folder) and "home.directory" not in session.setup.settled


def _described(job: Job, name: str, request: Request, runs_here: bool) -> list[str]:
    if not job.node:
        return [
            f"Submitted job {job.id}. Its output goes to {job.output}",
            f"To cancel it, run{'' if runs_here else ' there'}: {job.cancel}",
        ]
    model = f" ({job.gpu_model})" if job.gpu_model else ""
    gpus = f", with GPU {job.gpus}{model}" if job.gpus else ""
    where = f", in the environment {job.environment}" if job.environment else ""
    size = f" --gpus {request.gpu_fraction or request.gpus}" if request.gpus else ""
    return [
        f"Job {job.id} ran on {job.node}{gpus}{where}.",
        *([f"It imported {', '.join(job.imported)}."] if job.imported else []),
        f"Now your own, from its project's folder: labstrap run {name}{size} -- python train.py",
    ]
