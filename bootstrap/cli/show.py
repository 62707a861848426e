"""labstrap show"""

import os
from typing import Any

import click

from bootstrap.cli import candidates, options, setup_argument
from bootstrap.cli.head_start import head_start


def _is_file(word: str) -> bool:
    return os.path.isfile(word) or word.lower().endswith(".json")


def _names_a_job(values: dict[str, Any]) -> bool:
    words = [word for word in (values["first"], values["second"]) if word]
    return not words or not all(map(_is_file, words))


@click.command("show")
@setup_argument.argument("project", is_needed=_names_a_job)
@click.argument("first", metavar="[ID]", required=False, shell_complete=candidates.complete_job_ids)
@click.argument("second", metavar="[ID]", required=False, shell_complete=candidates.complete_job_ids)
@options.of_output
def command(name: str, first: str | None, second: str | None, output_format: str) -> None:
    """Show what made a job's result and what it used, or what differs between two jobs.

    With no ID it is your latest job; ID_N is an array's task. In place of an ID, name a file that
    `labstrap show --format json` has written, such as a colleague's. -v shows all packages and edits.
    """
    wanted = [first, second] if second else [first]
    files = [word for word in wanted if word and _is_file(word)]
    with head_start([name]):
        from bootstrap.cli import showing

        showing.show(name, wanted, files, output_format)
