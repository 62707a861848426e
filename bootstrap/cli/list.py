"""labstrap list"""

import click

from bootstrap.cli import options
from bootstrap.errors import Refusal
from bootstrap.formats.wording import first_few
from bootstrap.profiles.answers import Layer
from bootstrap.reports.style import table
from bootstrap.state import store

_NAMED = 3


@click.command("list")
@options.of_output
def command(output_format: str) -> None:
    """List your saved setups. No host is contacted."""
    rows = [_row(name) for name in store.names()]
    lines = table(["name", "site", "user", "host", "changed", "profile"], rows)
    options.show_as(output_format, lines if rows else ["No setup yet. Make one with: labstrap setup"], setups=rows)


def _row(name: str) -> dict[str, str]:
    try:
        setup = store.load(name)
    except Refusal as refusal:
        return {"name": name, "site": "?", "profile": refusal.problems[0]}
    answers, pinned = setup.answers(), setup.inputs.pinned
    machines = setup.fleet.machines if setup.fleet else []
    runs = [*setup.journal, *(run for machine in machines for run in machine.journal)]

    def listed(key: str) -> str:
        names = list(dict.fromkeys(_shown(machine.given, key) for machine in machines)) or [answers.text(key)]
        return first_few(names, _NAMED)

    return {
        "name": name,
        "site": pinned.site,
        "user": listed("user"),
        "host": listed("host"),
        "changed": max((run.time[:10] for run in runs), default=""),
        "profile": pinned.source if pinned.has_lab else "",
    }


def _shown(login: Layer, key: str) -> str:
    return f"{login[key]}:{login['port']}" if key == "host" and login["port"] != "22" else str(login[key])
