"""The project and the setup that a command is about when it names neither."""

import contextlib
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from bootstrap import locations
from bootstrap.engine.sync import laptop_git, project_settings
from bootstrap.errors import Refusal, did_you_mean
from bootstrap.state.outlines import Outline


class Fitting(NamedTuple):
    """The setups that a command could be about."""

    names: list[str]
    # Why the others do not fit, where the member has others.
    reason: str = ""


def folder_around(here: str, synced: Collection[str]) -> str:
    """Give the synced folder or the repository that holds a folder, else that folder itself."""
    top = laptop_git.repository_around(here)
    if folder := max((each for each in synced if locations.lies_in(here, each)), key=len, default=""):
        return top if top and top != folder and locations.lies_in(top, folder) else folder
    return top if top and not locations.lies_in(os.path.realpath(locations.home()), top) else here


def fitting(setups: Sequence[Outline], folder: str | None = None, project: str | None = None) -> Fitting:
    """Narrow the setups down by a project: the named one, the one in the folder, or else the one here."""
    synced = {path for each in setups for path in each.projects.values()}
    sources = sorted({each.projects[project] for each in setups if project in each.projects})
    sources = sources or [os.path.realpath(folder) if folder else folder_around(os.getcwd(), synced)]
    settings = project_settings.read(sources[0])
    if settings.setup and len(sources) == 1:
        _require_saved(settings, [each.name for each in setups])
        return Fitting([settings.setup], f"which {os.path.basename(settings.file)} names")
    uses = {
        each.name: _last_use(each.name, name)
        for each in setups
        for name, path in each.projects.items()
        if path in sources
    }
    if uses:
        latest = [name for name, time in uses.items() if time == max(uses.values())]
        return Fitting(latest, "where this project was last sent")
    return Fitting([each.name for each in setups if not each.is_further_host])


def note_use(setup: str, project: str) -> None:
    """Remember that a project has just been sent to a setup."""
    mark = _mark(setup, project)
    # A full disk must not stop a job, and the member can always name the setup.
    with contextlib.suppress(OSError):
        mark.parent.mkdir(0o700, parents=True, exist_ok=True)
        mark.touch(0o600)


def _last_use(setup: str, project: str) -> int:
    with contextlib.suppress(OSError):
        return _mark(setup, project).stat().st_mtime_ns
    return 0


def _mark(setup: str, project: str) -> Path:
    return locations.sent_directory() / setup / f"{project}.used"


def _require_saved(settings: project_settings.Settings, names: list[str]) -> None:
    if settings.setup not in names:
        problem = f"{settings.file} names the setup '{settings.setup}', and you have none of that name."
        next_step = "Correct it there, or give your own setup's name after the command."
        raise Refusal(f"{problem} {did_you_mean(settings.setup, names)}".strip(), next_step=next_step)
