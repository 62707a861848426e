"""labstrap roster"""

import click

from bootstrap.cli import options
from bootstrap.fleet.fleet_drafts import read_roster
from bootstrap.formats import text
from bootstrap.formats.member import Member
from bootstrap.formats.wording import counted, first_few
from bootstrap.profiles import loading
from bootstrap.reports.style import table, wrapped

encoding_option = click.option(
    "--encoding",
    callback=options.read_by(text.codec),
    metavar="NAME",
    help="The roster's encoding, such as windows-1250. Default: Unicode, else Windows-1252.",
)


@click.command("roster")
@click.argument("file")
@click.option("--profile", metavar="PROFILE", help="The lab's profile, whose machine.columns explains the headers.")
@encoding_option
@options.of_output
def command(file: str, profile: str | None, encoding: str | None, output_format: str) -> None:
    """Show a roster as it is understood, or all its mistakes. No host is contacted."""
    mapped = loading.load(profile).profile.machine.columns if profile else {}
    members, _, notes = read_roster(file, encoding or "", columns=mapped)
    rows = list(map(_row, members))
    columns = [column for column in Member.__struct_fields__ if column == "user" or any(row[column] for row in rows)]
    lines = [*table(columns, rows), f"{counted(len(members), 'member')}."]
    if keyless := [
        member.user for member in members if not (member.key or member.published) and member.status == "active"
    ]:
        lines += wrapped(f"No key for {first_few(keyless)}. A new local account needs one to log in.", 0)
    options.show_as(output_format, lines, members=members)
    for note in notes:
        options.show(wrapped(note, 0), err=True)


def _row(member: Member) -> dict[str, str]:
    row = {column: str(getattr(member, column) or "") for column in Member.__struct_fields__}
    kinds = ", ".join(key.split()[0] for key in member.key.splitlines())
    row |= {"hosts": ", ".join(member.hosts), "sudo_hosts": "", "published": ", ".join(member.published)}
    return row | {
        "groups": ", ".join(member.groups),
        "key": kinds,
        "sudo": "yes" if member.sudo else ", ".join(member.sudo_hosts),
    }
