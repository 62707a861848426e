"""labstrap check"""

import contextlib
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
@check_reports.output_options
@click.option(
    "--deep",
    is_flag=True,
    help="Also read every file of each Python environment, and try a machine's roles. It can take minutes.",
)
@check_reports.limit_option
@click.option("--members", is_flag=True, help="Add the board of a lab's members and GPUs. The HTML page always has it.")
@click.option("--strict", is_flag=True, help="Exit with 1 on any warning that the profile does not accept.")
@options.verbose
def command(
    names: tuple[str, ...],
    only: "Place | None",
    output_format: str | None,
    output: str | None,
    deep: bool,
    limit: tuple[str, ...],
    members: bool,
    strict: bool,
) -> int:
    """Report what has drifted, in all setups by default. It never prompts, and changes nothing.

    A NAME can also be a lab's profile, whose machines are then checked with no saved setup.

    Exit codes: 0 in order, 1 drift, 3 could not look, 4 waiting for a person.
    """
    output_format = output_format or check_reports.format_of(output or "")
    board = members or output_format == "html"
    with contextlib.nullcontext() if only == "laptop" else head_start(names):
        from bootstrap.dialogue import Dialogue
        from bootstrap.engine import check, further_hosts
        from bootstrap.fleet.machines import hosts_of
        from bootstrap.profiles import sources
        from bootstrap.results import exit_code
        from bootstrap.state import store

        profiles, saved = (
            list(filter(sources.is_location, names)),
            [each for each in names if not sources.is_location(each)],
        )
        saved = list(further_hosts.with_theirs(saved) if names else store.names())
        if not (saved or profiles):
            raise Refusal("there is no setup to check", next_step="Make one with: labstrap setup")
        with contextlib.ExitStack() as stack:
            terminal = None
            if deep:
                from bootstrap.cli.terminal import Terminal

                terminal = stack.enter_context(Terminal())
            reports = check.check_all(
                saved, lambda setup: hosts_of(setup, Dialogue(), only, limit, board), deep=terminal
            )
            for profile in profiles:
                from bootstrap.fleet import audit

                if only == "laptop":
                    raise Refusal("a profile's check looks only at the machines", next_step="Leave out --only.")
                reports.append(audit.of_profile(profile, limit, terminal, board))
    for report in reports:
        report.is_strict = strict
    check_reports.deliver(reports, output_format, output)
    return exit_code((result for report in reports for result in report.results), strict)
