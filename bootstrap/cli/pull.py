"""labstrap pull"""

import click

from bootstrap.cli import copy_commands
from bootstrap.projects.copying import Copier


@click.command("pull")
@copy_commands.arguments
def command(choices: copy_commands.Choices) -> int:
    """Fetch a file or folder from the host, also one that a running job is filling.

    A relative PATH is in your project, and by default goes to the same place in the project here. Newer files are not
    overwritten unasked. After an interruption, the same command goes on where it stopped.
    """
    return copy_commands.copy(Copier.pull, choices)
