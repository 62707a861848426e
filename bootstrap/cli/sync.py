"""labstrap sync"""

import os

import click

from bootstrap.cli import options, setup_argument
from bootstrap.cli.head_start import head_start


@click.command("sync")
@setup_argument.argument("project", folder="folder")
@click.argument("folder", metavar="[DIR]", required=False)
@click.option("--as", "project", metavar="PROJECT", help="The project's name there. Default: the folder's.")
@options.settings
@options.unset
@click.option(
    "-y", "--yes", is_flag=True, help="Send unasked what is huge, private or no project, and replace a module."
)
@click.option("--dry-run", is_flag=True, help="Show what would be sent and installed, and write nothing.")
@options.in_place
@options.of_output
def command(
    name: str,
    folder: str | None,
    project: str | None,
    settings: tuple[str, ...],
    unset: tuple[str, ...],
    yes: bool,
    dry_run: bool,
    in_place: bool,
    output_format: str,
) -> int:
    """Send a project's folder to the host, and bring its environment there up to date.

    DIR is the current repository by default. Uncommitted work goes too, and what .gitignore names does not. Nothing
    that was made or edited on the host is overwritten or deleted. --set gives this project an answer of its own.
    """
    # One for the files, and one to look at the environment.
    with head_start([name], sessions=2):
        from bootstrap.cli import project_turn
        from bootstrap.cli.connected import connected
        from bootstrap.cli.terminal import Terminal
        from bootstrap.engine.hosts import Hosts
        from bootstrap.engine.session import Session
        from bootstrap.engine.sync import consent, listing
        from bootstrap.projects import choosing, project_host, syncing
        from bootstrap.reports import sync_text
        from bootstrap.results import exit_code

        def chosen(session: Session) -> tuple[str, str]:
            source = os.path.realpath(folder) if folder else choosing.usual_folder(session)
            consent.require_sendable(source)
            return choosing.name_for(session, source, project), source

        with (
            Terminal(yes, output_format == "json") as terminal,
            project_turn.taken(name, terminal, "sync", lambda each: "" if dry_run else chosen(each)[0]) as session,
        ):
            called, source = chosen(session)
            if not (folder or dry_run or called in session.setup.inputs.projects):
                consent.require_project(source, terminal)
            answers = choosing.own_answers(session, source, called, settings, unset)
            order = syncing.Order(called, source, answers, in_place, dry_run)
            with connected(Hosts(session), checks=False), project_host.opened(session) as host:
                outcome = syncing.sync(host, order, listing.of_folder(source))
    plan, report = outcome.sent.plan, outcome.report
    lines = sync_text.summary(outcome, f"{name}:{outcome.path}", dry_run, options.is_verbose())
    about = {
        "project": called,
        "folder": outcome.path,
        "is_side_folder": outcome.sent.folder != called,
        "sent": plan.to_send,
        "removed": [*plan.remove],
        "kept": [*plan.clashes, *plan.edited, *plan.orphans],
    }
    options.show_as(output_format, lines, results=report.results, notes=report.notes, sync=about)
    return exit_code(report.results)
