"""labstrap undo, and what `remove` shares with it."""

import contextlib
from collections.abc import Callable

import click

from bootstrap.cli import options
from bootstrap.cli.connected import check_if_overdue
from bootstrap.cli.terminal import Terminal, preview_lines
from bootstrap.engine import further_runs, undo
from bootstrap.engine.hosts import Hosts
from bootstrap.fleet.machines import hosts_of
from bootstrap.reports import as_text
from bootstrap.resources.base import Place
from bootstrap.results import Preview, Report, exit_code
from bootstrap.state import store
from bootstrap.state.lock import Lock


@click.command("undo")
@options.setup_name_to_take_back
@options.of_change
def command(name: str, yes: bool, dry_run: bool, only: Place | None, output_format: str) -> int:
    """Take back the last run that changed something. Each call goes one run further back."""

    def work(hosts: Hosts, lock: Lock) -> Report | Preview:
        def check(undone: set[str]) -> None:
            # The undo is done. Told to run it again, the person would go one run further back.
            with contextlib.suppress(KeyboardInterrupt, OSError):
                if not hosts.setup.fleet:
                    check_if_overdue(hosts, undone)

        return undo.undo(hosts, lock, dry_run, check)

    return revert(further_runs.of_last_run(name), work, yes, only, output_format)


def revert(
    names: list[str], work: Callable[[Hosts, Lock], Report | Preview], yes: bool, only: Place | None, output_format: str
) -> int:
    """A setup's further hosts come before it, since they may share its home and so its key."""
    results = []
    with Terminal(yes, output_format == "json") as terminal:
        for name in names:
            lock, setup = Lock(name, with_projects=True), store.load(name)
            outcome = work(hosts_of(setup, terminal, only), lock)
            results += (
                further_runs.as_part(setup.alias, outcome.results) if setup.parent and names[1:] else outcome.results
            )
            if name != names[-1] and exit_code(outcome.results):
                break
    outcome.results = results
    lines = preview_lines(outcome) if isinstance(outcome, Preview) else as_text.taken_back(outcome)
    options.show_as(output_format, lines, results=outcome.results, notes=outcome.notes)
    return exit_code(outcome.results)
