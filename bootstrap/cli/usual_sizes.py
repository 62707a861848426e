"""The sizes that a project keeps in its settings, for the flags that a command line leaves out."""

import dataclasses
import datetime
import os
import re
import shlex

import click

from bootstrap import schedulers
from bootstrap.cli import sizes as flags
from bootstrap.cli.sizes import Sizes
from bootstrap.engine.session import Session
from bootstrap.engine.sync import project_settings
from bootstrap.engine.sync.project_settings import Settings
from bootstrap.errors import Refusal
from bootstrap.schedulers import own_options
from bootstrap.schedulers.batch import BatchScheduler

# These mean something to one site's scheduler only.
_OF_ONE_SITE = ("partition", "option")


@click.command()
@flags.options("", flags.job_name, flags.partition, flags.nodes, flags.tasks_per_node, flags.array, flags.own_option)
def _as_flags(sizes: Sizes) -> Sizes:
    """Read a project's sizes by the very rules of the flags."""
    return sizes


def added(given: Sizes, session: Session, folder: str, script: str = "") -> Sizes:
    """Fill in what the running command's flags leave open, from the project in this folder, and say what was taken."""
    settings = project_settings.read(folder) if folder else Settings()
    usual = _checked(settings)
    file, say = os.path.basename(settings.file), session.dialogue.say
    if usual and (directive := _directive_in(script, session)):
        say(f"The script's own {directive} lines decide its size, and not {file}.")
        return given
    keys = [key for key in _for_this_command(usual) if key == "option" or getattr(given, _field(key)) is None]
    has_same_scheduler = session.answers.holds("scheduler") and settings.setup in ("", session.setup.name)
    if foreign := [key for key in keys if key in _OF_ONE_SITE and not has_same_scheduler]:
        say(f"Left out of {file}, as meant for another site's scheduler: {', '.join(foreign)}")
    words = [word for key in keys if key not in foreign for word in _words(key, settings.sizes[key])]
    if not words:
        return given
    say(f"From {file}: {shlex.join(words)}")
    taken = _read(words)
    chosen = {name: value for name, value in vars(given).items() if value is not None}
    # Of two options for a scheduler, the later one counts.
    chosen["own_options"] = taken.own_options + given.own_options
    return dataclasses.replace(taken, **chosen)


def of_synced(given: Sizes, session: Session, project: str) -> Sizes:
    """Do the same for a project that has been sent, or for none."""
    return added(given, session, session.setup.inputs.projects[project].folder if project else "")


def _checked(settings: Settings) -> dict[str, Sizes]:
    """Read each size by itself, so that every mistake is named at once."""
    found, problems = {}, []
    for key, value in settings.sizes.items():
        try:
            found[key] = _read(_words(key, value))
            for text in found[key].own_options:
                own_options.of_flag(text)
        except (click.BadParameter, Refusal) as error:
            problems.append(f"{settings.file}: {key}: {error}")
    if problems:
        raise Refusal(*problems, next_step="Correct it. Each size is written as its flag is: labstrap run --help")
    return found


def _words(key: str, value: object) -> list[str]:
    values = value if key == "option" and isinstance(value, list) else [value]
    # TOML reads 08:30:00 without quotes as a time of day.
    if not all(type(each) in (str, int, float, datetime.time) for each in values):
        raise click.BadParameter("it should be a number, or text in quotes")
    return [f"--{key}={each}" for each in values]


def _read(words: list[str]) -> Sizes:
    with _as_flags.make_context("settings", [*words]) as context:
        sizes: Sizes = _as_flags.invoke(context)
    return sizes


def _field(key: str) -> str:
    return next(str(each.name) for each in _as_flags.params if f"--{key}" in each.opts)


def _for_this_command(usual: dict[str, Sizes]) -> list[str]:
    """List the keys that the running command has a flag for."""
    own = {flag for each in click.get_current_context().command.params for flag in each.opts}
    keys = [key for key in usual if f"--{key}" in own]
    # The GPUs of several nodes together do not fit on one.
    is_spread = "nodes" in usual and "nodes" not in keys and usual["nodes"].nodes != 1
    return [key for key in keys if not (is_spread and key == "gpus")]


def _directive_in(script: str, session: Session) -> str:
    """Give the word that begins the script's lines for this scheduler, or nothing if it has none."""
    scheduler = schedulers.of(session.context())
    directive = scheduler.directive if isinstance(scheduler, BatchScheduler) else ""
    return directive if directive and re.search(rf"(?m)^{re.escape(directive)}\s", script) else ""
