"""labstrap shell"""

import sys
from dataclasses import replace
from typing import Any

import click

from bootstrap import schedulers
from bootstrap.cli import options, sizes
from bootstrap.cli.job_commands import session_of
from bootstrap.engine import job_host
from bootstrap.engine.session import Session
from bootstrap.engine.sync import projects, tidying
from bootstrap.facts import Newest
from bootstrap.jobs import environment, shell
from bootstrap.jobs.runs import overview
from bootstrap.schedulers.job_limits import Request


@click.command("shell")
@options.setup_name
@sizes.options("1h, but no limit on a machine with no scheduler")
@sizes.partition
@sizes.own_option
@click.option("--job", "job_id", metavar="ID", help="Join this running job, and start none.")
@options.wait(120, "The longest wait for a pod.")
@options.workspace
@options.project
@options.verbose
def command(name: str, job_id: str | None, **settings: Any) -> int:
    """Open a terminal on a compute node or in a pod, in your project, with its environment active.

    `exit` gives the resources back, and the command exits with the shell's code.
    """
    if job_id is not None and (sizes.given_subjects() or settings["own_options"]):
        raise click.UsageError("a running job keeps its size, so --job takes no sizes; leave them out")
    has_tty = sys.stdin.isatty() and sys.stdout.isatty()
    request = replace(sizes.request("labstrap-shell", settings), mail=False, interactive=True)
    with session_of(name) as session:
        projects.choose(session, settings["project"], None)
        workspace = projects.choose_workspace(session, settings["workspace"])
        if job_id is not None:
            return _in_job(session, job_id, request, workspace, has_tty)
        with tidying.visiting(session):
            scheduler = schedulers.of(session.project_context(), request, workspace)
            notes = scheduler.adopt("", sizes.own_words(settings), ())
            for note in filter(None, [*notes, environment.offline_note(scheduler.context)]):
                session.dialogue.say(note)
            return shell.in_new_job(session, scheduler, has_tty, settings["wait"])


def _in_job(session: Session, job_id: str, request: Request, workspace: str, has_tty: bool) -> int:
    """A terminal in a job of `run` has that job's own code and packages."""
    with job_host.opened(session) as host:
        job = overview.find(host, job_id)
    about = job.record.about if job.record else {}
    if about.get("project") in session.setup.inputs.projects:
        session.project = about["project"]
    context = session.project_context()
    if about.get("project") == context.project and about.get("folder"):
        own = Newest(
            about["folder"].removeprefix(context.project),
            about["environment"].removeprefix(f"project-{context.project}"),
        )
        context = replace(context, host=context.host.with_newest({context.project: own}))
    return shell.in_job(session, schedulers.of(context, request, about.get("workspace", workspace)), job, has_tty)
