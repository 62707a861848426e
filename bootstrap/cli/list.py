"""labstrap list"""

import click

from bootstrap.cli import options
from bootstrap.engine import store
from bootstrap.errors import Refusal
from bootstrap.reports import as_json
from bootstrap.reports.style import table


@click.command("list")
@options.output_format
@options.verbose
def command(output_format: str) -> None:
    """List your saved setups. No host is contacted."""
    rows = [_row(name) for name in store.names()]
    if output_format == "json":
        options.show([as_json.document(setups=rows)])
    elif rows:
        options.show(table(["name", "site", "user", "host", "changed", "profile"], rows))
    else:
        options.show(["No setup yet. Make one with: labstrap setup"])


def _row(name: str) -> dict[str, str]:
    try:
        setup = store.load(name)
    except Refusal as refusal:
        return {"name": name, "site": "?", "profile": refusal.problems[0]}
    answers, pinned = setup.answers(), setup.inputs.pinned
    return {
        "name": name,
        "site": pinned.site,
        "user": answers.text("user"),
        "host": answers.text("host"),
        "changed": setup.journal[-1].time[:10] if setup.journal else "",
        "profile": pinned.source if pinned.has_lab else "",
    }
