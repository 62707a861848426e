"""labstrap code"""

import shlex
from typing import Any

import click

from bootstrap.cli import options, workplace
from bootstrap.formats.diffs import printable
from bootstrap.jobs import editor
from bootstrap.jobs.allocation import Allocation, Workplace
from bootstrap.jobs.pods import RunaiPod

_EDITORS = ("code", "code-insiders", "codium", "cursor")


@click.command("code")
@options.setup_name
@click.argument("path", required=False)
@click.option("--stop", is_flag=True, help="End the job or pod, and give its resources back.")
@click.option("--editor", "program", type=click.Choice(_EDITORS), help="Default: the first that is installed.")
@workplace.options
@options.verbose
def command(name: str, path: str | None, stop: bool, program: str | None, **settings: Any) -> None:
    """Open VS Code where the site allows it: on the host, in a job, or in a pod.

    PATH is a folder there; by default your project, else your folder. A job or pod that is running is used again.
    """
    if stop and settings["only_print"]:
        raise click.UsageError("--stop cannot go with --print")
    with workplace.opened(name, path, settings, stays=not stop) as place:
        if stop:
            lines = [f"Ended {place.title.partition(' (')[0]}." if place.release() else "Nothing was running."]
        else:
            lines = _open(place, program, path, settings)
    options.show(map(printable, lines))


def _open(place: Workplace, program: str | None, path: str | None, settings: dict[str, Any]) -> list[str]:
    """Start the editor, and return the lines to print."""
    chosen = editor.choose_editor(place, program, must_exist=not settings["only_print"])
    folder = place.folder(path)
    # First, so that a size that the site forbids is refused before anything is done.
    commands, directions = place.commands(), place.directions(folder)
    if settings["only_print"]:
        return [*commands, f"# {directions}" if directions else shlex.join(editor.opening(place, chosen, folder))]
    editor.require_ready(place, chosen)
    place.require_ready(folder)
    editor.install_extensions(place, chosen)
    with place.allocated(settings["wait"], keep=True):
        note = editor.prepare_project(place, folder)
        if not directions:
            editor.start(place, chosen, folder)
    lines = [directions or f"Opened {folder} on {place.title} in {chosen.title}."]
    if note:
        lines.append(note)
    lines += workplace.notes(place, settings)
    if isinstance(place, RunaiPod) and not directions:
        lines.append(
            f"If it does not attach, quit {chosen.title} and run this again, since one that was already running "
            "may not find kubectl. Or right-click the pod in the Kubernetes view."
        )
    if isinstance(place, Allocation):
        stop = f"labstrap code {place.context.name} --stop"
        lines.append(f"Closing the editor does not end it. When you are done: {stop}")
    return lines
