"""labstrap schedule"""

import os

import click

from bootstrap.cli import check_reports, options
from bootstrap.cli.terminal import Terminal
from bootstrap.dialogue import Dialogue
from bootstrap.engine import check
from bootstrap.errors import Refusal, Stopped
from bootstrap.fleet.machines import hosts_of
from bootstrap.formats import sizes
from bootstrap.reports import as_json, as_text
from bootstrap.reports.style import paragraphs
from bootstrap.results import Report
from bootstrap.state import history, store
from bootstrap.timers import install, notifications, settings, systems
from bootstrap.timers.settings import DAY, Schedule

WEBHOOK_VARIABLE = "LABSTRAP_WEBHOOK_URL"
_WORDS = {"hourly": "1h", "daily": "1d", "weekly": "7d"}
_MAIL = {
    "cron": "cron mails it, if this machine can send mail",
    "systemd": "it goes to the journal",
    "launchd": "it goes to a log",
}


def _interval(text: str) -> int:
    minutes = sizes.minutes(_WORDS.get(text.lower(), text))
    if not systems.is_regular(minutes):
        raise ValueError(f"'{text}' must divide an hour or a day evenly, such as 30m or 6h, or be 7d")
    return minutes


@click.group("schedule", invoke_without_command=True)
@options.verbose
@click.pass_context
def command(context: click.Context) -> int:
    """Install, show or remove a periodic check. It never prompts and never repairs."""
    return 0 if context.invoked_subcommand else int(context.invoke(show))


@command.command("install")
@options.setup_names
@click.option(
    "--every",
    "minutes",
    default="6h",
    callback=options.read_by(_interval),
    metavar="TIME",
    help="Such as 30m, 6h, daily or weekly. Default: 6h.",
)
@click.option(
    "--notify",
    "channels",
    type=click.Choice(notifications.CHANNELS),
    multiple=True,
    help="Where changes go. Default: the desktop, else mail.",
)
@click.option("--report", "reports", metavar="FORMAT=FILE", multiple=True, help="Also write a report at every run.")
@click.option("--test", "tests", metavar="NAME", multiple=True, help="Also run `profile test NAME`, once a day.")
@click.option("--run-commands", is_flag=True, help="Let that test run the profile's own commands.")
@click.option("--with", "timer", type=click.Choice(list(systems.TIMERS)), help="Default: whichever this machine has.")
@options.verbose
def install_schedule(
    names: tuple[str, ...],
    minutes: int,
    channels: tuple[str, ...],
    reports: tuple[str, ...],
    tests: tuple[str, ...],
    run_commands: bool,
    timer: str | None,
) -> int:
    """Check the named setups, or all, from now on. It replaces the earlier schedule, and is tried once."""
    pairs = (each.partition("=") for each in reports)
    files = {os.path.abspath(os.path.expanduser(file)): kind for kind, _, file in pairs}
    if not all("=" in each for each in reports) or not set(files.values()) <= set(check_reports.FORMATS):
        raise click.UsageError(f"--report takes FORMAT=FILE, with one of {', '.join(check_reports.FORMATS)}")
    channels = channels or ("desktop" if notifications.has_desktop() else "mail",)
    schedule = Schedule(
        timer=systems.choose(timer).name,
        minutes=minutes,
        names=list(names),
        channels=list(dict.fromkeys(channels)),
        reports=files,
        tests=list(dict.fromkeys(tests)),
        runs_commands=run_commands,
    )
    install.require_allowed(schedule)
    with Terminal() as terminal:
        if "webhook" in channels:
            _take_webhook(terminal)
        install.install(schedule)
        terminal.progress("Running it once, as the timer will")
        notes = install.run_trial(schedule)
    texts = (f"{note['setup']}: {note['detail']}\n{note['next']}".strip() for note in notes)
    options.show(["Installed.", *_described(schedule)])
    options.show(paragraphs(texts, 0))
    return 3 if any(note["status"] == "unknown" for note in notes) else 0


@command.command()
@options.of_output
def show(output_format: str = "text") -> int:
    """Show the schedule, and how its last run went."""
    schedule = settings.load()
    is_installed = bool(schedule and systems.TIMERS[schedule.timer].is_installed())
    if output_format == "json":
        options.show([as_json.document(schedule=schedule, installed=is_installed)])
    elif schedule is None:
        options.show(["No check is scheduled. To have one: labstrap schedule install"])
    else:
        last = schedule.last_run[:16].replace("T", " ") or "never"
        lines = [*_described(schedule), f"Last run: {last}", *(f"It failed: {each}" for each in schedule.problems)]
        if not is_installed:
            lines.append("The timer is gone or switched off. To restore it: labstrap schedule install")
        options.show(lines)
    return 1 if schedule and not is_installed else 0


@command.command()
@options.verbose
def test() -> None:
    """Send a message on each of the schedule's channels."""
    title, body = "labstrap: a test", "You will be told of changes here."
    answers = [notifications.send(channel, title, body, click.echo) for channel in _required().channels]
    if problems := list(filter(None, answers)):
        advice = f"Choose another channel with --notify, or put a new webhook address in {WEBHOOK_VARIABLE}."
        raise Stopped(*problems, next_step=f"{advice} Either goes with: labstrap schedule install")
    options.show(["Sent."])


@command.command()
@options.verbose
def remove() -> None:
    """Remove the timer and the webhook's address. Your other timers, and the history, stay."""
    install.remove()
    options.show(["No check is scheduled now."])


@command.command()
@click.option("--trial", is_flag=True, hidden=True)
@options.verbose
def run(trial: bool) -> int:
    """What the timer runs. It prints only changes for mail, and what it could not deliver."""
    schedule = _required()
    with settings.run_lock() as is_only_run:
        if not is_only_run and not trial:
            return 0
        names, earlier = install.covered(schedule), schedule.problems
        board = "html" in schedule.reports.values()
        reports = check.check_all(names, lambda setup: hosts_of(setup, Dialogue(), with_board=board), unattended=True)
        problems = _write_reports(schedule, reports)
        if trial:
            notes = _trial_notes(names, reports, problems, systems.TIMERS[schedule.timer].limits)
            for name in names:
                notifications.skip_past_events(name, schedule.channels)
            click.echo(as_json.document(notes=notes))
        else:
            problems += _deliver(schedule, reports)
            # Only now, since a rehearsal may take an hour.
            if rehearsals := _rehearsals(schedule):
                problems += _write_reports(schedule, [*reports, *rehearsals]) + _deliver(schedule, rehearsals)
        if latest := settings.load():
            latest.last_run, latest.problems = history.now().isoformat(), list(dict.fromkeys(problems))
            settings.save(latest)
    for problem in (each for each in dict.fromkeys(problems) if each not in earlier):
        click.echo(f"labstrap: {problem}. It is tried again at the next run.", err=True)
    return 1 if problems else 0


def _deliver(schedule: Schedule, reports: list[Report]) -> list[str]:
    """Send what is new, and give what failed."""
    return [each for report in reports for each in notifications.deliver(report.setup, schedule.channels, click.echo)]


def _rehearsals(schedule: Schedule) -> list[Report]:
    if not schedule.tests:
        return []
    from bootstrap.rehearsal import daily

    return [daily.report(name, schedule.runs_commands) for name in schedule.tests if name in store.names()]


def _write_reports(schedule: Schedule, reports: list[Report]) -> list[str]:
    """Returns what failed."""
    problems: list[str] = []
    for path, kind in schedule.reports.items():
        try:
            check_reports.write(path, check_reports.render(reports, kind))
        except Refusal as refusal:
            problems += refusal.problems
    return problems


def _trial_notes(names: list[str], reports: list[Report], problems: list[str], limits: str) -> list[dict[str, str]]:
    return [
        *({"setup": each.setup, "status": "ok", "detail": as_text.tally(each.results), "next": ""} for each in reports),
        *(note for name in names for note in install.login_obstacles(name)),
        *({"setup": "--report", "status": "unknown", "detail": each, "next": limits} for each in problems),
    ]


def _required() -> Schedule:
    if schedule := settings.load():
        return schedule
    raise Refusal("no check is scheduled", next_step="Run: labstrap schedule install")


def _take_webhook(terminal: Terminal) -> None:
    url = os.environ.get(WEBHOOK_VARIABLE)
    if not url and settings.path_of("webhook").exists():
        return
    if not (url := url or terminal.secret("The webhook's address")):
        next_step = f"Run this in a terminal, or set {WEBHOOK_VARIABLE}."
        raise Refusal("the webhook's address is missing", next_step=next_step)
    notifications.keep_webhook(url)


def _described(schedule: Schedule) -> list[str]:
    timer, minutes = systems.TIMERS[schedule.timer], schedule.minutes
    every = f"{minutes // DAY}d" if minutes >= DAY else f"{minutes // 60}h" if minutes >= 60 else f"{minutes}m"
    channels = [f"output ({_MAIL[timer.name]})" if each == "mail" else each for each in schedule.channels]
    return [
        f"Every {every}, {timer.name} checks {', '.join(schedule.names) or 'all your setups'} ({timer.where()}).",
        f"Changes go to: {', '.join(channels)}. To try that: labstrap schedule test",
        *(
            f"The setup {name} no longer exists."
            for name in [*schedule.names, *schedule.tests]
            if name not in store.names()
        ),
        *(f"Once a day, it rehearses the profile of {name}." for name in schedule.tests),
        *(f"It writes {kind} to {path}" for path, kind in schedule.reports.items()),
        *filter(None, [timer.caveat()]),
    ]
