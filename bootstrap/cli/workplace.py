"""What `code` and `tunnel` share."""

import contextlib
from collections.abc import Iterator
from typing import Any

import click

from bootstrap.cli import sizes
from bootstrap.cli.connected import connected
from bootstrap.cli.options import combined, project, wait, workspace
from bootstrap.cli.terminal import Terminal
from bootstrap.engine.hosts import Hosts
from bootstrap.engine.session import Session
from bootstrap.engine.sync import projects, tidying
from bootstrap.features import workplace
from bootstrap.jobs import workplaces
from bootstrap.jobs.allocation import Allocation, Workplace
from bootstrap.schedulers.job_limits import Request
from bootstrap.state import store

_USUAL_HOURS = 3

options = combined(
    sizes.options(f"{_USUAL_HOURS}h"),
    project,
    wait(120, "The longest wait in the queue."),
    click.option("--on-login", is_flag=True, help="Use the login host, where the site allows that."),
    workspace,
    click.option("--print", "only_print", is_flag=True, help="Show what would be run, and contact nothing."),
)


@contextlib.contextmanager
def opened(name: str, path: str | None, settings: dict[str, Any], stays: bool = False) -> Iterator[Workplace]:
    """With `stays` the place is used on after the command, as by an editor."""
    with Terminal() as terminal:
        session = Session(store.load(name), terminal, "laptop" if settings["only_print"] else "remote")
        session.only_looks = settings["only_print"]
        projects.choose(session, settings["project"], path)
        minutes, job = settings["minutes"] or _USUAL_HOURS * 60, workplace.job_name(session.context())
        request = Request(
            job,
            minutes,
            settings["cpus"],
            settings["gpus"].number,
            settings["megabytes"],
            mail=False,
            interactive=True,
            has_time_limit=False,
            gpu_fraction=settings["gpus"].fraction,
            gpu_model=settings["gpus"].model,
        )
        with connected(Hosts(session)), tidying.visiting(session, stays):
            yield workplaces.choose(session, request, settings["on_login"], settings["workspace"])


def notes(place: Workplace, settings: dict[str, Any]) -> list[str]:
    is_sized = settings["minutes"] or settings["gpus"].number or settings["megabytes"] or settings["cpus"] > 1
    if is_sized and place.is_reused:
        stop = f"labstrap code {place.context.name} --stop"
        return [f"It was running already, and keeps its size. For another, first run: {stop}"]
    if is_sized and not isinstance(place, Allocation):
        return ["The sizes were not used, since there is no job here."]
    return []
