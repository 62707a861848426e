"""labstrap shell"""

import sys
from dataclasses import replace

import click

from bootstrap import schedulers
from bootstrap.cli import candidates, options, usual_sizes
from bootstrap.cli import sizes as flags
from bootstrap.cli.job_commands import session_of
from bootstrap.cli.sizes import Sizes
from bootstrap.jobs import overview, shell
from bootstrap.projects import choosing, project_host, tidying
from bootstrap.schedulers import environment


@click.command("shell")
@options.setup_name
@flags.options("1h, but no limit on a machine with no scheduler", flags.partition, flags.own_option)
@click.option(
    "--job",
    "job_id",
    metavar="ID",
    shell_complete=candidates.complete_job_ids,
    help="Join this running job, and start none.",
)
@options.wait(120, "The longest wait for a pod.")
@options.workspace
@options.project
@options.verbose
def command(name: str, sizes: Sizes, job_id: str | None, wait: int, workspace: str | None, project: str | None) -> int:
    """Open a terminal on a compute node or in a pod, in your project, with its environment active.

    `exit` gives the resources back, and the command exits with the shell's code.
    """
    if job_id is not None and sizes != Sizes():
        raise click.UsageError("a running job keeps its size, so --job takes no sizes; leave them out")
    has_tty = sys.stdin.isatty() and sys.stdout.isatty()
    with session_of(name) as session:
        chosen = choosing.choose(session, project)
        sizes = usual_sizes.of_synced(sizes, session, chosen) if job_id is None else sizes
        request = replace(
            sizes.request(session.context(), "labstrap-shell"),
            mail=False,
            interactive=True,
            workspace=choosing.choose_workspace(session, workspace),
        )
        if job_id is not None:
            with project_host.opened(session) as host:
                job = overview.find(host, job_id)
            return shell.in_job(session, chosen, request, job, has_tty)
        with tidying.visiting(session, chosen):
            scheduler = schedulers.of(session.context(chosen), request)
            for note in filter(None, [*scheduler.remarks(), environment.offline_note(scheduler.context)]):
                session.dialogue.say(note)
            return shell.in_new_job(session, scheduler, has_tty, wait)
