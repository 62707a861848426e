"""labstrap code"""

import shlex
from typing import Any

import click

from bootstrap.cli import options, workplace
from bootstrap.engine.workplaces import editing
from bootstrap.engine.workplaces.base import Allocation
from bootstrap.engine.workplaces.pods import RunaiPod
from bootstrap.formats.diffs import printable


@click.command("code")
@options.setup_name
@click.argument("path", required=False)
@click.option("--stop", is_flag=True, help="End the job or pod, and give its resources back.")
@click.option(
    "--editor",
    type=click.Choice(["code", "code-insiders", "codium", "cursor"]),
    help="Default: the first that is installed.",
)
@workplace.options
@options.verbose
def command(name: str, path: str | None, stop: bool, editor: str | None, **settings: Any) -> None:
    """Open VS Code where the site allows it: on the host, in a job, or in a pod.

    PATH is a folder there; by default your clone, else your folder. A job or pod that is running already is used again.
    """
    if stop and settings["only_print"]:
        raise click.UsageError("--stop cannot go with --print")
    with workplace.opened(name, settings) as place:
        if stop:
            lines = [f"Ended {place.title.partition(' (')[0]}." if place.release() else "Nothing was running."]
        else:
            program, folder = (
                editing.choose_editor(place, editor, must_exist=not settings["only_print"]),
                place.folder(path),
            )
            # First, so that a size that the site forbids is refused before anything is done.
            lines = place.commands()
            if settings["only_print"]:
                lines.append(shlex.join(editing.opening(place, program, folder)))
            else:
                place.require_ready(folder)
                editing.install_extensions(place, program)
                with place.held(settings["wait"], keep=True):
                    note = editing.prepare_project(place, folder)
                    editing.start(place, program, folder)
                lines = [
                    f"Opened {folder} on {place.title} in {program.title}.",
                    *filter(None, [note]),
                    *workplace.notes(place, settings),
                ]
                lines += ["If it does not attach, right-click the pod in the Kubernetes view."] * isinstance(
                    place, RunaiPod
                )
                lines += [
                    f"Closing the editor does not end it. When you are done: labstrap code {name} --stop"
                ] * isinstance(place, Allocation)
    options.show(map(printable, lines))
