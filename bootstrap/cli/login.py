"""labstrap login"""

import click

from bootstrap.cli import options
from bootstrap.cli.connected import connected
from bootstrap.cli.terminal import Terminal
from bootstrap.engine import check
from bootstrap.fleet.machines import hosts_of
from bootstrap.reports import as_text
from bootstrap.results import exit_code
from bootstrap.state import store


@click.command("login")
@options.any_setup_name
@options.of_output
def command(name: str, output_format: str) -> int:
    """Open a setup's shared connection, so that checks, ssh and editors need no further login while it lasts."""
    with Terminal() as terminal:
        hosts = hosts_of(store.load(name), terminal, "remote")
        with connected(hosts):
            report = check.log_in(hosts)
    options.show_as(output_format, as_text.check(report, verbose=True), results=report.results)
    return exit_code(report.results)
