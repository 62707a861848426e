"""labstrap adopt"""

from collections.abc import Iterator
from pathlib import Path

import click

from bootstrap.adoption import adopt
from bootstrap.adoption.description import INVENTORY, PROFILE, ROSTER
from bootstrap.cli import options
from bootstrap.cli.terminal import Terminal
from bootstrap.errors import Refusal
from bootstrap.formats.wording import counted
from bootstrap.profiles import loading, values
from bootstrap.profiles.answers import given_on_command_line
from bootstrap.reports import fleet_text
from bootstrap.reports.style import paragraphs
from bootstrap.results import exit_code

_ANSWERS = ("group", "homes", "host_key")


@click.command("adopt")
@click.argument("hosts", metavar="HOST...", nargs=-1, required=True)
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--name", help="The lab's name. Default: that of its group.")
@click.option(
    "--set",
    "settings",
    metavar="KEY=VALUE",
    multiple=True,
    help="Give the lab's group or homes, if they are guessed wrongly, or a new host's host_key.",
)
@options.of_output
def command(
    hosts: tuple[str, ...], folder: Path, name: str | None, settings: tuple[str, ...], output_format: str
) -> int:
    """Describe machines that are kept by hand, as a profile and a roster in DIR. It changes nothing on them.

    A HOST is [user@]host or ssh://user@host:port, where you are root or have sudo. The exit code is that of `check`
    for the written profile.
    """
    questions = loading.load(loading.DEFAULT_SITE).profile.questions
    given = [pair for each in settings for pair in given_on_command_line({}, questions, None, [each], ()).items()]
    for key in (key for key, _ in given if key not in _ANSWERS):
        raise Refusal(
            f"adopt takes no answer {key}, only {', '.join(_ANSWERS)}", next_step="Add it to the profile later."
        )
    if name and not values.NAME.fullmatch(name):
        raise Refusal(f"--name: '{name}' must be up to 32 lower-case letters, digits, - and _")
    group, homes = (str(dict(given).get(key, "")) for key in ("group", "homes"))
    host_keys = [str(value) for key, value in given if key == "host_key"]
    with Terminal(False, output_format == "json") as terminal:
        adopted = adopt.adopt(adopt.Request(hosts, folder, name or "", group, homes, host_keys), terminal)
    report = adopted.report
    options.show_as(
        output_format, _lines(adopted, folder), results=report.results, notes=adopted.notes, hosts=report.hosts
    )
    return exit_code(report.results)


def _lines(adopted: adopt.Adopted, folder: Path) -> Iterator[str]:
    what = f"{counted(len(adopted.report.hosts), 'machine')} and {counted(adopted.members, 'member')}"
    yield f"Wrote {PROFILE}, {ROSTER} and {INVENTORY} in {folder}, with {what}. No machine was changed."
    yield from paragraphs(adopted.notes, 2)
    yield ""
    yield from fleet_text.check(adopted.report, options.is_verbose())
    yield f"Read the files. Then see what taking over would do: labstrap provision {folder / PROFILE} --dry-run"
