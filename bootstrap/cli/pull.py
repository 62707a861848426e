"""labstrap pull"""

import functools

import click

from bootstrap.cli import copy_commands
from bootstrap.projects.copying import Copier


@click.command("pull", context_settings={"allow_extra_args": True})
@copy_commands.arguments
@click.option(
    "--exclude",
    "excluded",
    metavar="PATTERN",
    multiple=True,
    help="Leave out the files and folders that match, such as '*.ckpt'. It can be given several times.",
)
def command(choices: copy_commands.Choices, excluded: tuple[str, ...]) -> int:
    """Fetch a file or folder from the host, also one that a running job is filling.

    A relative PATH is in your project, and by default goes to the same place in the project here. It may be a pattern
    in quotes, such as 'runs/*/metrics.csv' or '**/*.png'. Newer files are not overwritten unasked. After an
    interruption, the same command goes on where it stopped.
    """
    if click.get_current_context().args:
        raise click.UsageError("give one PATH. If you typed a pattern, put it in quotes, as in 'results/*.csv'")
    return copy_commands.copy(functools.partial(Copier.pull, excluded=excluded), choices)
