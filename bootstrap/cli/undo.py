"""labstrap undo"""

import click

from bootstrap.cli import options
from bootstrap.cli.reverting import revert
from bootstrap.engine import reverting
from bootstrap.engine.fleet import reverting as fleet_reverting
from bootstrap.resources.base import Place


@click.command("undo")
@options.setup_name
@options.yes
@options.dry_run
@options.only
@options.output_format
@options.verbose
def command(name: str, yes: bool, dry_run: bool, only: Place | None, output_format: str) -> int:
    """Take back the last run that changed something. Each call goes one run further back."""
    return revert(
        name,
        lambda session, lock: reverting.undo(session, lock, dry_run),
        lambda crew, lock: fleet_reverting.undo(crew, lock, dry_run),
        yes,
        only,
        output_format,
    )
