"""What `code` and `tunnel` share."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

import click

from bootstrap.cli import sizes as flags
from bootstrap.cli.connected import connected
from bootstrap.cli.options import combined, gathered, project, wait, workspace
from bootstrap.cli.sizes import Sizes
from bootstrap.cli.terminal import Terminal
from bootstrap.editor import routes
from bootstrap.editor.workplace import Workplace
from bootstrap.engine.hosts import Hosts
from bootstrap.engine.session import Session
from bootstrap.features import workplace
from bootstrap.projects import choosing, tidying
from bootstrap.state import store

_USUAL_HOURS = 3


@dataclass(frozen=True)
class Choices:
    project: str | None
    wait: int
    on_login: bool
    workspace: str | None
    only_print: bool


options = combined(
    flags.options(f"{_USUAL_HOURS}h"),
    gathered(
        "choices",
        Choices,
        project,
        wait(120, "The longest wait in the queue."),
        click.option("--on-login", is_flag=True, help="Use the login host, where the site allows that."),
        workspace,
        click.option("--print", "only_print", is_flag=True, help="Show what would be run, and contact nothing."),
    ),
)


@contextlib.contextmanager
def opened(
    name: str, path: str | None, sizes: Sizes, choices: Choices, stays: bool = False, is_service: bool = False
) -> Iterator[Workplace]:
    """Choose the place. With `stays` it is used on after the command, as by an editor."""
    with Terminal() as terminal:
        session = Session(store.load(name), terminal, "laptop" if choices.only_print else "remote")
        chosen, context = choosing.choose(session, choices.project, path), session.context()
        request = replace(
            sizes.request(context, workplace.job_name(context), _USUAL_HOURS * 60),
            mail=False,
            interactive=True,
            has_time_limit=False,
            workspace=choosing.choose_workspace(session, choices.workspace, preferred=context.laptop.editor_job),
        )
        with connected(Hosts(session)), tidying.visiting(session, chosen, stays):
            yield routes.choose(session, session.context(chosen), request, choices.on_login, is_service)


def notes(place: Workplace, used: frozenset[str] = frozenset()) -> list[str]:
    """Say which sizes have had no effect. `used` are the subjects that count even with no job."""
    if place.request.given and place.is_reused:
        stop = f"labstrap code {place.context.name} --stop"
        return [f"It was running already, and keeps its size. For another, first run: {stop}"]
    if place.request.given - used and not place.is_job:
        which = "sizes other than the GPUs" if place.request.given & used else "sizes"
        return [f"The {which} were not used, since there is no job here."]
    return []
