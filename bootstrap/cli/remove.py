"""labstrap remove"""

import click

from bootstrap.cli import options
from bootstrap.cli.undo import revert
from bootstrap.engine import further_hosts, undo
from bootstrap.resources.base import Place


@click.command("remove")
@options.setup_name_to_take_back
@click.option(
    "--forget", is_flag=True, help="For a host that is gone: take back the laptop's part and forget the rest."
)
@options.of_change
def command(name: str, forget: bool, yes: bool, dry_run: bool, only: Place | None, output_format: str) -> int:
    """Take back all that a setup did, and forget it. Your data, keys and packages stay."""
    if forget and only == "remote":
        raise click.UsageError("--forget contacts no host, so it cannot go with --only remote")
    place = "laptop" if forget else only
    names = [*(each.name for each in further_hosts.saved(name)), name]
    return revert(names, lambda hosts, lock: undo.remove(hosts, lock, dry_run, forget), yes, place, output_format)
