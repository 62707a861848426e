"""labstrap export"""

import shlex
from pathlib import Path

import click

from bootstrap.cli import options
from bootstrap.export import project
from bootstrap.reports.style import wrapped
from bootstrap.state import store


@click.command("export")
@options.any_setup_name
@click.argument("folder", metavar="DIR")
@options.verbose
def command(name: str, folder: str) -> None:
    """Write what a setup does on its hosts as an Ansible project, for AWX or plain ansible-playbook.

    DIR may hold an earlier export. Files that you have added or edited there are kept.
    """
    left_out, outdated = project.export(store.load(name), Path(folder).absolute())
    for each in outdated:
        note = f"{each} has your edits, so it was kept, and is out of date. Take the changes over from {each}.new"
        options.show(wrapped(note, 0))
    if left_out:
        note = f"Left out, since Ansible alone cannot do these. Run labstrap for them: {', '.join(left_out)}"
        options.show(wrapped(note, 0))
    command = f"cd {shlex.quote(folder)} && ansible-playbook site.yml"
    options.show([f"Wrote the project. With ansible-core installed, run: {command}"])
