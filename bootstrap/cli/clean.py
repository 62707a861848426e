"""labstrap clean"""

import click

from bootstrap.cli import candidates, options, project_turn
from bootstrap.cli.connected import connected
from bootstrap.cli.terminal import Terminal
from bootstrap.dialogue import NotConfirmed
from bootstrap.engine.hosts import Hosts
from bootstrap.engine.session import Session
from bootstrap.projects import choosing, project_host, space
from bootstrap.projects.cleaning import Cleaning
from bootstrap.projects.space import Item, Wishes
from bootstrap.reports import space_text


@click.command("clean")
@options.setup_name
@click.option(
    "--retire",
    "project",
    metavar="PROJECT",
    shell_complete=candidates.complete_projects,
    help="Also delete this project's environment and code there, and forget it. Its results and data stay.",
)
@click.option(
    "--records",
    "record_days",
    type=click.IntRange(0),
    metavar="DAYS",
    help="Also delete the records and logs of the jobs that ended more than so many days ago.",
)
@click.option("-y", "--yes", is_flag=True, help="Do not ask for confirmation.")
@options.dry_run
@options.of_output
def command(
    name: str, project: str | None, record_days: int | None, yes: bool, dry_run: bool, output_format: str
) -> None:
    """Show what takes your space on the host, and free what can be made again.

    That is downloaded packages, and environments that no project uses. It shows the list and asks first. It never
    deletes a result, nor what a job that waits or runs may be using.
    """
    if project in ("", "none"):
        raise click.UsageError("--retire takes the name of a project")
    wishes, as_json = Wishes(project or "", record_days), output_format == "json"

    def project_of(session: Session) -> str:
        chosen = choosing.choose(session, project) if project else ""
        return "" if dry_run else chosen

    with (
        Terminal(yes, as_json) as terminal,
        project_turn.taken(name, terminal, "clean", project_of) as session,
        connected(Hosts(session), checks=False),
        project_host.opened(session, space.LIBRARY.text) as host,
    ):
        cleaning = Cleaning(host, wishes)
        items = cleaning.plan(dry_run)
        terminal.rest()
        lines = space_text.preview(items, session.setup.host_facts.home, wishes.project, options.is_verbose())
        options.show([*lines, ""], err=as_json)
        if not dry_run and (project or any(item.is_freed for item in items)):
            _confirm(terminal, items)
            cleaning.carry_out(items)
    lines = space_text.outcome(items, name, wishes.project, dry_run)
    options.show_as(output_format, lines, clean=_as_document(items, wishes, dry_run))


def _confirm(terminal: Terminal, items: list[Item]) -> None:
    if not terminal.allows(f"Free {space_text.total([item for item in items if item.is_freed])}?"):
        next_step = "" if terminal.interactive else "To go ahead, add --yes."
        raise NotConfirmed("not confirmed, so nothing was deleted", next_step=next_step)


def _as_document(items: list[Item], wishes: Wishes, dry_run: bool) -> dict[str, object]:
    def rows(is_freed: bool) -> list[dict[str, object]]:
        chosen = (item for item in items if item.is_freed == is_freed)
        return [{"kind": item.kind, "path": item.path, "bytes": item.size, "about": item.about} for item in chosen]

    return {"dry_run": dry_run, "retired": wishes.project or None, "freed": rows(True), "kept": rows(False)}
