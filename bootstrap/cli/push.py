"""labstrap push"""

import click

from bootstrap.cli import copy_commands
from bootstrap.projects.copying import Copier


@click.command("push")
@copy_commands.arguments
def command(choices: copy_commands.Choices) -> int:
    """Send a file or folder to the host, such as data that .gitignore keeps from `sync`.

    A relative PATH is in your project, and by default goes to the same place in the project there. Newer files are not
    overwritten unasked. After an interruption, the same command goes on where it stopped.
    """
    return copy_commands.copy(Copier.push, choices)
