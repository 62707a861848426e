"""labstrap provision"""

import click

from bootstrap.cli import options
from bootstrap.cli.check_reports import limit_option
from bootstrap.cli.roster import encoding_option
from bootstrap.cli.terminal import Terminal
from bootstrap.fleet import fleet_drafts
from bootstrap.fleet.ansible_project import AnsibleProject
from bootstrap.fleet.machines import Machines
from bootstrap.fleet.provision import FleetRun
from bootstrap.formats.wording import counted
from bootstrap.profiles.answers import given_on_command_line
from bootstrap.profiles.walker import key_name
from bootstrap.reports import fleet_text
from bootstrap.resources.base import Place
from bootstrap.results import Preview, exit_code


@click.command("provision")
@click.argument("profile")
@click.argument("hosts", metavar="[HOST]...", nargs=-1)
@click.option("--roster", metavar="FILE", help="The members, as CSV, TSV, xlsx or YAML.")
@encoding_option
@click.option("-i", "--inventory", metavar="INVENTORY", help="Take the hosts from an Ansible inventory.")
@limit_option
@click.option(
    "--batch", type=click.IntRange(0), metavar="N", help="Change N hosts at a time, and stop if one goes wrong."
)
@click.option("--drop", metavar="HOST", multiple=True, help="Forget a saved host, leaving it as it is.")
@click.option("--invite", metavar="USER", multiple=True, help="Show a member's command again.")
@click.option("--give-back", is_flag=True, help="Apply your roster even where it undoes a later one.")
@click.option("--renumber", is_flag=True, help="Change uids and gids that differ from the lab's, with their files.")
@click.option("--reboot", is_flag=True, help="Restart a machine whose GPU driver needs that, and go on afterwards.")
@click.option("--name", help="The setup's name. Default: the profile's, plus -machines.")
@click.option(
    "--dry-run",
    is_flag=True,
    help="Show the preview, and apply nothing. Your roles run in Ansible's check mode, in which a role's lookups and "
    "its tasks marked `check_mode: false` do run.",
)
@options.combined(options.of_answers, options.yes, options.only, options.of_output)
def command(
    profile: str,
    hosts: tuple[str, ...],
    roster: str | None,
    encoding: str | None,
    inventory: str | None,
    limit: tuple[str, ...],
    batch: int | None,
    drop: tuple[str, ...],
    invite: tuple[str, ...],
    give_back: bool,
    renumber: bool,
    reboot: bool,
    name: str | None,
    answers_file: str | None,
    settings: tuple[str, ...],
    unset: tuple[str, ...],
    yes: bool,
    dry_run: bool,
    only: Place | None,
    output_format: str,
) -> int:
    """Make machines ready for a lab and its members, as root or through sudo.

    PROFILE is a lab's profile, a site, or a saved setup to repair. A HOST is [user@]host or ssh://user@host:port, and
    joins those that are saved. Repeat --set host_key=FINGERPRINT for several new hosts.
    """
    draft = fleet_drafts.draft(profile, name)
    questions = draft.pinned.profile.questions
    fingerprints = [each for each in settings if key_name(each.partition("=")[0]) == "host_key"]
    others = [each for each in settings if each not in fingerprints]
    draft.given = given_on_command_line(draft.given, questions, answers_file, others, unset, draft.notes)
    host_keys = [str(given_on_command_line({}, questions, None, [each], ())["host_key"]) for each in fingerprints]
    request = fleet_drafts.Request(hosts, drop, inventory, roster, [*filter(None, host_keys)], invite, encoding or "")
    with Terminal(yes, output_format == "json") as terminal:
        project = AnsibleProject(draft.pinned, terminal)
        setup = fleet_drafts.finish(draft, request, project)
        machines, earlier = Machines(setup, terminal, only, limit), draft.saved.inputs if draft.saved else None
        machines.gives_back, machines.project = give_back, project
        machines.may_renumber, machines.may_reboot = renumber, reboot
        if machines.is_limited:
            left_out = counted(len(machines.fleet.machines) - len(machines.sessions), "other machine")
            draft.notes.append(f"--limit leaves out {left_out}. Whoever has left may still get in there.")
        outcome = FleetRun(machines, earlier, draft.notes, dry_run, batch).run(draft.lock)
    if isinstance(outcome, Preview):
        options.show_as(output_format, fleet_text.preview(outcome), results=outcome.results, notes=draft.notes)
    else:
        # Otherwise the preview has shown them.
        has_changed = any(each.changed for each in outcome.results)
        card = fleet_text.card(outcome, options.is_verbose(), draft.notes if not has_changed else [])
        fleet = {"hosts": outcome.hosts, "invitations": outcome.invitations}
        options.show_as(output_format, card, results=outcome.results, notes=draft.notes, **fleet)
    return exit_code(outcome.results)
