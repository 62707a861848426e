"""labstrap code"""

import shlex

import click

from bootstrap.cli import options, workplace
from bootstrap.cli.sizes import Sizes
from bootstrap.editor import vscode
from bootstrap.editor.allocation import Allocation
from bootstrap.editor.in_pods import AttachedPod
from bootstrap.editor.workplace import Workplace
from bootstrap.formats.diffs import printable

_EDITORS = ("code", "code-insiders", "codium", "cursor")


@click.command("code")
@options.setup_name
@click.argument("path", required=False)
@click.option("--stop", is_flag=True, help="End the job or pod, and give its resources back.")
@click.option("--editor", "program", type=click.Choice(_EDITORS), help="Default: the first that is installed.")
@workplace.options
@options.verbose
def command(
    name: str, path: str | None, stop: bool, program: str | None, sizes: Sizes, choices: workplace.Choices
) -> None:
    """Open VS Code where the site allows it: on the host, in a job, or in a pod.

    PATH is a folder there; by default your project, else your folder. A job or pod that is running is used again.
    """
    if stop and choices.only_print:
        raise click.UsageError("--stop cannot go with --print")
    with workplace.opened(name, path, sizes, choices, stays=not stop) as place:
        if stop:
            lines = [f"Ended {place.title.partition(' (')[0]}." if place.release() else "Nothing was running."]
        else:
            lines = _open(place, program, path, choices)
    options.show(map(printable, lines))


def _open(place: Workplace, program: str | None, path: str | None, choices: workplace.Choices) -> list[str]:
    """Start the editor, and return the lines to print."""
    chosen = vscode.choose_editor(place, program, must_exist=not choices.only_print)
    folder = place.folder(path)
    # First, so that a size that the site forbids is refused before anything is done.
    commands, directions = place.commands(), place.directions(folder)
    if choices.only_print:
        return [*commands, f"# {directions}" if directions else shlex.join(vscode.opening(place, chosen, folder))]
    vscode.require_ready(place, chosen)
    place.require_ready(folder)
    vscode.install_extensions(place, chosen)
    with place.allocated(choices.wait, keep=True):
        note = vscode.prepare_project(place, folder)
        if not directions:
            vscode.start(place, chosen, folder)
    lines = [directions or f"Opened {folder} on {place.title} in {chosen.title}."]
    if note:
        lines.append(note)
    lines += workplace.notes(place)
    if isinstance(place, AttachedPod) and not directions:
        lines.append(
            f"If it does not attach, quit {chosen.title} and run this again, since one that was already running "
            "may not find kubectl. Or right-click the pod in the Kubernetes view."
        )
    if isinstance(place, Allocation):
        stop = f"labstrap code {place.context.name} --stop"
        lines.append(f"Closing the editor does not end it. When you are done: {stop}")
    return lines
