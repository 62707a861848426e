"""What `pull` and `push` share."""

from collections.abc import Callable
from typing import Any

import click

from bootstrap.cli import options
from bootstrap.cli.job_commands import session_of
from bootstrap.engine import job_host
from bootstrap.engine.sync import projects
from bootstrap.jobs.copies import remote
from bootstrap.jobs.copies.copying import Copied, Copier
from bootstrap.reports import job_text

arguments = options.combined(
    options.setup_name,
    click.argument("path"),
    click.argument("destination", metavar="[DEST]", required=False),
    click.option("--force", "-y", "--yes", is_flag=True, help="Overwrite newer or edited files without asking."),
    options.project,
    options.of_output,
)


def copy(direction: Callable[[Copier, str, str | None], Copied], settings: dict[str, Any]) -> int:
    with session_of(settings["name"], settings["force"]) as session:
        projects.choose(session, settings["project"], None)
        with job_host.opened(session, remote.LIBRARY.text) as host:
            outcome = direction(Copier(host, settings["force"]), settings["path"], settings["destination"])
    plan = outcome.plan
    kept = [*plan.newer, *plan.blocked, *plan.restless, *plan.in_use]
    about = {"to": outcome.target, "copied": plan.copy, "bytes": outcome.size, "not_copied": kept}
    options.show_as(settings["output_format"], job_text.copied(outcome), copy=about)
    return 4 if kept or outcome.odd else 0
