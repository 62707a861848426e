"""What `pull` and `push` share."""

from collections.abc import Callable
from dataclasses import dataclass

import click

from bootstrap.cli import options
from bootstrap.cli.job_commands import session_of
from bootstrap.projects import choosing, project_host, remote
from bootstrap.projects.copying import Copied, Copier
from bootstrap.reports import job_text


@dataclass(frozen=True)
class Choices:
    name: str
    path: str
    destination: str | None
    force: bool
    project: str | None
    output_format: str


arguments = options.gathered(
    "choices",
    Choices,
    options.setup_name,
    click.argument("path"),
    click.argument("destination", metavar="[DEST]", required=False),
    click.option("--force", "-y", "--yes", is_flag=True, help="Overwrite newer or edited files without asking."),
    options.project,
    options.of_output,
)


def copy(direction: Callable[[Copier, str, str | None], Copied], choices: Choices) -> int:
    with session_of(choices.name, choices.force) as session:
        project = choosing.choose(session, choices.project)
        with project_host.opened(session, remote.LIBRARY.text) as host:
            outcome = direction(Copier(host, project, choices.force), choices.path, choices.destination)
    plan = outcome.plan
    kept = [*plan.newer, *plan.blocked, *plan.restless, *plan.in_use]
    about = {"to": outcome.target, "copied": plan.copy, "bytes": outcome.size, "not_copied": kept}
    options.show_as(choices.output_format, job_text.copied(outcome), copy=about)
    return 4 if kept or outcome.odd else 0
