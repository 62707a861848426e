"""labstrap check"""

import contextlib
import os
from typing import TYPE_CHECKING

import click

from bootstrap.cli import check_reports, options
from bootstrap.cli.head_start import head_start
from bootstrap.errors import Refusal

if TYPE_CHECKING:
    from bootstrap.resources.base import Place


@click.command("check")
@options.setup_names
@options.only
@click.option(
    "--format",
    "output_format",
    type=click.Choice(check_reports.FORMATS),
    help="Default: text, or what the ending of --output suggests.",
)
@click.option("--output", metavar="FILE", help="Write the report to a file, in one step.")
@click.option("--deep", is_flag=True, help="Also read every file of each Python environment. It can take minutes.")
@options.verbose
def command(
    names: tuple[str, ...], only: "Place | None", output_format: str | None, output: str | None, deep: bool
) -> int:
    """Report what has drifted, in all setups by default. It never prompts, and changes nothing.

    Exit codes: 0 in order, 1 drift, 3 could not look, 4 waiting for a person.
    """
    with contextlib.nullcontext() if only == "laptop" else head_start(names):
        from bootstrap.dialogue import Dialogue
        from bootstrap.engine import check, further_hosts
        from bootstrap.fleet.machines import hosts_of
        from bootstrap.results import exit_code
        from bootstrap.state import store

        names = tuple(further_hosts.with_theirs(names) if names else store.names())
        if not names:
            raise Refusal("there is no setup to check", next_step="Make one with: labstrap setup")
        if deep:
            from bootstrap.cli.terminal import Terminal

            with Terminal() as terminal:
                reports = check.check_all(names, lambda setup: hosts_of(setup, Dialogue(), only), deep=terminal)
        else:
            reports = check.check_all(names, lambda setup: hosts_of(setup, Dialogue(), only))
    text = check_reports.render(reports, output_format or check_reports.format_of(output or ""), options.is_verbose())
    if output and output != "-":
        check_reports.write(os.path.abspath(output), text)
    else:
        options.show([text])
    return exit_code(result for report in reports for result in report.results)
