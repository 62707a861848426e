"""labstrap profile"""

import json
import os

import click

from bootstrap import locations
from bootstrap.cli import check_reports, options
from bootstrap.cli.terminal import Terminal, is_interactive
from bootstrap.discover.laptop_facts import laptop_facts
from bootstrap.engine import profile_trial, unused
from bootstrap.errors import Refusal
from bootstrap.formats import ssh_keys
from bootstrap.formats.diffs import mask, printable
from bootstrap.login.access import recorded_keys
from bootstrap.profiles import describing, loading, sources, values
from bootstrap.profiles.answers import Answers, Layer, base_key, given_on_command_line
from bootstrap.reports.style import paint, paragraphs
from bootstrap.results import exit_code
from bootstrap.state import store
from bootstrap.state.store import Setup


@click.group("profile")
def command() -> None:
    """Write, validate, test or show a lab's profile."""


@command.command()
@click.argument("file", required=False)
@click.option("--site", help="The site that it extends.")
@click.option("--from", "start", metavar="SETUP", help="Start from the answers of a setup of yours that works.")
@click.option("--name", help="The lab's short name. Default: the file's.")
@options.settings
@options.verbose
def new(file: str | None, site: str | None, start: str | None, name: str | None, settings: tuple[str, ...]) -> None:
    """Write a profile, asking for what all of the lab's members share."""
    name = name or os.path.splitext(os.path.basename(file or ""))[0]
    if site and start:
        raise click.UsageError("give either --site or --from; a setup has its site already")
    if is_interactive():
        from bootstrap.cli import lab_questions

        site, start = (site, start) if site or start else lab_questions.choose_start()
        name = name or lab_questions.ask_name()
    if not (site or start) or not name:
        raise Refusal("no terminal to ask on", next_step="Run: labstrap profile new FILE --site SITE --set KEY=VALUE")
    if not values.NAME.fullmatch(name):
        problem = f"the name '{name}' must be up to 32 lower-case letters, digits, - and _"
        raise Refusal(problem, next_step="Add --name NAME.")
    file = file or f"{name}.yml"
    if os.path.lexists(file):
        raise Refusal(f"{file} exists", next_step="Name another file.")
    setup = store.load(start) if start else None
    parent = setup.inputs.pinned if setup else loading.load(site or "")
    given = given_on_command_line(_for_all(setup) if setup else {}, parent.profile.questions, None, settings, ())
    if is_interactive() and not setup:
        given = lab_questions.ask(parent, given)
    # A profile holds whole lists, where a member's answers may only add to one.
    given = {key: Answers(parent, {}, given).value(key) for key in map(base_key, given)}
    profile_trial.rehearse(parent, given)
    if "env_file" in given:
        # A path from the laptop would mean nothing on a member's.
        given["env_file"] = str(given["env_file"]).rpartition("/./")[2]
    with open(file, "x", encoding="utf-8") as written:
        written.write(describing.new_profile(name, parent.source, given, parent.profile.questions))
    target = file if sources.is_location(file) else f"./{file}"
    advice = "Read it, then send it to your members, or put it in a git repository."
    options.show([f"Wrote {file}. {advice} They run:", f"  labstrap setup {target}"])


def _for_all(setup: Setup) -> Layer:
    """The answers that are not about one member or one laptop, and the host's key as this one has confirmed it."""
    setup.require_member()
    if setup.parent or not setup.host_facts.known:
        next_step = f"Name {setup.parent}." if setup.parent else f"Finish it first: labstrap setup {setup.name}"
        raise Refusal(f"'{setup.name}' is no whole setup that has logged in", next_step=next_step)
    answers = setup.answers()
    shared = {key: value for key, value in answers.own().items() if not answers.questions[key].personal}
    if not (answers.is_local or answers.text("host_key") or answers.profile.host_keys):
        hop = laptop_facts(setup, answers).route[-1]
        if keys := recorded_keys(hop):
            shared["host_key"] = ssh_keys.fingerprint(keys[0])
    if answers.holds("jump") and "@" not in answers.text("jump"):
        shared["jump"] = answers.text("jump")
    return shared


@command.command()
@click.argument("profiles", metavar="PROFILE...", nargs=-1, required=True)
@options.of_output
def validate(profiles: tuple[str, ...], output_format: str) -> None:
    """List every mistake in a profile, or else what its members will be asked and which keys have no effect.

    No host is contacted.
    """
    problems, valid, idle = list[str](), {}, {}
    for profile in profiles:
        try:
            pinned = loading.load(profile)
            valid[profile] = profile_trial.rehearse(pinned, {})
            idle[profile] = [*pinned.notes, *unused.of_profile(Answers(pinned, {}, {}))]
        except Refusal as refusal:
            problems += refusal.problems
    if problems:
        raise Refusal(*problems, next_step="Correct the profile and try again.")
    lines = []
    for name, asks in valid.items():
        lines.append(f"{name} is valid. A member is asked for: {', '.join(asks) or 'nothing'}.")
        lines += [f"  {paint('warning', 'yellow')} {printable(each)}" for each in idle[name]]
    rows = [{"profile": name, "asks": asks, "warnings": idle[name]} for name, asks in valid.items()]
    options.show_as(output_format, lines, profiles=rows)


@command.command()
@click.argument("profile")
@options.answers_file
@options.settings
@click.option("--run-commands", is_flag=True, help="Also run the profile's own commands, wherever they write.")
@options.wait(30, "How long the job may wait.")
@check_reports.output_options
@options.verbose
def test(
    profile: str,
    answers_file: str | None,
    settings: tuple[str, ...],
    run_commands: bool,
    wait: int,
    output_format: str | None,
    output: str | None,
) -> int:
    """Rehearse a new member's first day on the real site: setup, a tiny job, check and remove.

    It logs in once, as you, and works in throwaway folders, which it deletes. Your own answers, such as your user name,
    come from your setup of this profile, or from --set.

    Exit codes: 0 it works, 1 it fails, 3 could not look, 4 waiting for a person.
    """
    from bootstrap.rehearsal import first_day
    from bootstrap.rehearsal.casting import Order

    if locations.is_native_windows():
        raise Refusal("on Windows, a rehearsal needs WSL", next_step=locations.GET_WSL)
    with Terminal() as terminal:
        order = Order(profile, answers_file, settings, run_commands, wait)
        report = first_day.rehearse(order, terminal, is_unattended=not terminal.can_log_in)
    check_reports.deliver([report], output_format, output)
    return exit_code(report.results)


@command.command()
@click.argument("profile")
@click.option("--site", "is_site", is_flag=True, help="Show the site, even if a setup of yours has its name.")
@options.of_output
def show(profile: str, is_site: bool, output_format: str) -> None:
    """Show a profile merged with all that it extends, with where each value came from.

    PROFILE may also be a saved setup, for its answers. With -v, the copy of the profile that it keeps is shown too.
    """
    is_saved = profile in store.names() and not is_site
    answers = store.load(profile).answers() if is_saved else Answers(loading.load(profile), {}, {})
    found = list(describing.merged_values(answers))
    if is_saved and not options.is_verbose():
        lines = _answers_of(profile, [each for each in found if each[0].startswith("answers.")])
    else:
        lines = [*paragraphs(answers.pinned.notes, 0), *(_line(*each) for each in found)]
    options.show_as(output_format, lines, values=[{"key": key, "value": value, "from": at} for key, value, at in found])


def _answers_of(name: str, found: list[tuple[str, object, str]]) -> list[str]:
    """A line of a bundled site's file means nothing to a member."""
    command = "provision" if store.load(name).fleet else "setup"
    return [
        *(_line(key.partition(".")[2], value, "default" if at.startswith("site ") else at) for key, value, at in found),
        "",
        f"To change one: labstrap {command} {name} --set KEY=VALUE",
        "To see the whole profile too, add -v.",
    ]


def _line(key: str, value: object, origin: str) -> str:
    return f"{printable(f'{key}: {mask(json.dumps(value, ensure_ascii=False))}')}  {paint(f'# {origin}', 'dim')}"


@command.command()
@options.verbose
def schema() -> None:
    """Print the JSON Schema of a profile, for an editor's completion and checks."""
    click.echo(json.dumps(describing.json_schema(), indent=2))
