"""labstrap run"""

import sys
from typing import Any

import click

from bootstrap.cli import options, sizes
from bootstrap.cli.head_start import head_start


@click.command("run")
@options.setup_name
@click.argument("words", metavar="-- COMMAND", nargs=-1)
@sizes.options("1h, but no limit on Run:AI or a machine with no scheduler")
@sizes.experiment
@click.option("-d", "--detach", is_flag=True, help="Return once the job is submitted.")
@options.workspace
@options.project
@click.option(
    "-y", "--yes", is_flag=True, help="Send unasked what is huge, private or no project, and replace a module."
)
@options.in_place
@options.of_output
def command(name: str, words: tuple[str, ...], **settings: Any) -> int:
    """Send the project in this folder, run a command on it as a job, and show its output.

    It exits with the job's own code. Ctrl-C leaves the job running. The job keeps the code and packages as they
    are now, whatever you edit and send later. Fetch what it writes with `labstrap pull`.
    """
    if not (words or settings["script"]):
        raise click.UsageError("give a command after --, as in: labstrap run NAME -- python train.py")
    # Otherwise the program's own --name or --time would be taken for the job's.
    if words and tuple(sys.argv[-len(words) :]) != words:
        raise click.UsageError("put labstrap's options first, then --, then your command with its own options")
    if settings["output_format"] == "json" and not settings["detach"]:
        raise click.UsageError("--format json needs --detach, since the job's own output takes its place")
    # One for the files and the job, and one to look at the environment.
    with head_start([name], sessions=2):
        from bootstrap.cli import running

        return running.run(name, words, settings)
