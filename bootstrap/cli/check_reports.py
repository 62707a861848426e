"""A check's reports in each format, and writing them to a file."""

import os
from typing import TYPE_CHECKING

import click

from bootstrap.cli import options
from bootstrap.errors import Refusal
from bootstrap.writer import LocalDisk

if TYPE_CHECKING:
    from bootstrap.results import Report

FORMATS = ("text", "json", "junit", "prometheus", "html")
_ENDINGS = {".json": "json", ".xml": "junit", ".prom": "prometheus", ".html": "html", ".htm": "html"}

limit_option = click.option(
    "--limit",
    metavar="HOSTS",
    multiple=True,
    help="Only these machines: hosts, groups or patterns, with commas between.",
)
output_options = options.combined(
    click.option(
        "--format",
        "output_format",
        type=click.Choice(FORMATS),
        help="Default: text, or what the ending of --output suggests.",
    ),
    click.option("--output", metavar="FILE", help="Write the report to a file, in one step."),
)


def deliver(reports: "list[Report]", output_format: str | None, output: str | None) -> None:
    """Print the reports, or write them to the file that --output names."""
    text = render(reports, output_format or format_of(output or ""), options.is_verbose())
    if output and output != "-":
        write(os.path.abspath(output), text)
    else:
        options.show([text])


def format_of(path: str) -> str:
    return _ENDINGS.get(os.path.splitext(path)[1].lower(), "text")


def render(reports: "list[Report]", output_format: str, verbose: bool = False) -> str:
    # Not at the top, so that `check` can call the host first.
    import msgspec

    from bootstrap.reports import as_json, as_text, fleet_text, rehearsal

    if output_format == "json":
        results = [result for report in reports for result in report.results]
        mended = [{"setup": each.setup, **msgspec.to_builtins(event)} for each in reports for event in each.mended]
        members = [{"setup": each.setup, **msgspec.to_builtins(row)} for each in reports for row in each.members]
        gpus = [{"setup": each.setup, **msgspec.to_builtins(card)} for each in reports for card in each.cards]
        boards = {name: rows for name, rows in {"members": members, "gpus": gpus}.items() if rows}
        return as_json.document(results=results, mended=mended, **boards)
    if output_format == "text":
        writers = (
            rehearsal.text if each.is_rehearsal else fleet_text.check if each.hosts else as_text.check
            for each in reports
        )
        texts = (writer(report, verbose) for writer, report in zip(writers, reports, strict=True))
        return "\n".join(line for lines in texts for line in lines)
    from bootstrap.reports import junit, page, prometheus

    return {"junit": junit.render, "prometheus": prometheus.render, "html": page.render}[output_format](reports)


def write(path: str, text: str) -> None:
    """Replace the file atomically, so that a reader never sees half of it."""
    disk, text = LocalDisk(), click.unstyle(text) + "\n"
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            with open(path, "w") as device:
                device.write(text)
        else:
            disk.write(path, text.encode(), disk.read(path), None, None)
    except OSError as error:
        raise Refusal(f"{path}: {error.strerror}", next_step="Name a file in a folder that you can write to.") from None
