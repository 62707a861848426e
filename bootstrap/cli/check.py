"""labstrap check"""

import os

import click

from bootstrap.cli import options
from bootstrap.engine import checking, store
from bootstrap.engine.results import exit_code
from bootstrap.errors import Refusal
from bootstrap.files.disk import LocalDisk
from bootstrap.reports import as_json, as_text, fleet_text
from bootstrap.resources.base import Place


@click.command("check")
@options.setup_names
@options.only
@options.output_format
@click.option("--output", metavar="FILE", help="Write the report to a file, in one step.")
@options.verbose
def command(names: tuple[str, ...], only: Place | None, output_format: str, output: str | None) -> int:
    """Report what has drifted, in all setups by default. It never prompts, and changes nothing.

    Exit codes: 0 in order, 1 drift, 3 could not look, 4 waiting for a person.
    """
    names = tuple(dict.fromkeys(names or store.names()))
    if not names:
        raise Refusal("there is no setup to check", next_step="Make one with: labstrap setup")
    reports = checking.check_all(names, only)
    results = [result for report in reports for result in report.results]
    if output_format == "json":
        lines = [as_json.document(results=results)]
    else:
        lines = [
            line
            for report in reports
            for line in (fleet_text if report.hosts else as_text).check(report, options.is_verbose())
        ]
    if output and output != "-":
        _write(os.path.abspath(output), click.unstyle("\n".join(lines)) + "\n")
    else:
        options.show(lines)
    return exit_code(results)


def _write(path: str, text: str) -> None:
    disk = LocalDisk()
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            with open(path, "w") as device:
                device.write(text)
        else:
            disk.write(path, text.encode(), disk.read(path), None, None)
    except OSError as error:
        raise Refusal(f"--output {path}: {error.strerror}") from None
