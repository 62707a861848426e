"""labstrap setup"""

import contextlib
import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bootstrap import locations
from bootstrap.cli import candidates, options, project_turn
from bootstrap.cli.connected import connected
from bootstrap.cli.terminal import Terminal, is_interactive
from bootstrap.dialogue import NotConfirmed
from bootstrap.doctor import chain
from bootstrap.engine import drafts, further_hosts, further_runs, unused
from bootstrap.engine.hosts import Hosts
from bootstrap.engine.member_run import MemberRun
from bootstrap.engine.session import Session
from bootstrap.engine.sync import listing
from bootstrap.errors import Interrupted, Refusal
from bootstrap.facts import TrustedKey
from bootstrap.formats.wording import first_few
from bootstrap.profiles import sources
from bootstrap.profiles.answers import Answers, base_key, given_on_command_line
from bootstrap.profiles.schema import Pinned
from bootstrap.projects import choosing, project_host, syncing
from bootstrap.reports import as_text, sync_text
from bootstrap.resources.base import Place
from bootstrap.results import Preview, Report, exit_code
from bootstrap.state import store, unfinished

if TYPE_CHECKING:
    from bootstrap.cli.questionnaire import Questionnaire


@click.command("setup")
@click.argument("target", required=False, shell_complete=candidates.complete_targets)
@click.option("--name", help="The setup's name, which is also its ssh alias. Default: the profile's.")
@options.in_place
@options.of_setup
def command(
    target: str | None,
    name: str | None,
    in_place: bool,
    answers_file: str | None,
    settings: tuple[str, ...],
    unset: tuple[str, ...],
    yes: bool,
    dry_run: bool,
    only: Place | None,
    output_format: str,
) -> int:
    """Ask, preview, confirm, apply and verify.

    TARGET is a saved setup (to resume or repair it), a site, a lab's profile file, or its https or git address.
    With none, it asks.
    """
    if locations.is_native_windows():
        note = "On Windows, labstrap sets up your key, ssh and VS Code. The host's part needs WSL."
        options.show([note, locations.GET_WSL], err=True)
    if target is None:
        target, further_name = _chosen_target()
        name = name or further_name
    questionnaire = _questionnaire() if is_interactive() else None
    reviser, kept_file = questionnaire if not yes else None, unfinished.file_for(target, name)
    kept = unfinished.load(kept_file)
    if not (reviser and kept and reviser.goes_on_with(kept)):
        kept = None

    def cluster_of(pinned: Pinned) -> str:
        given = given_on_command_line(
            kept.given if kept else {}, pinned.profile.questions, answers_file, settings, unset
        )
        answers = Answers(pinned, {}, given)
        asked = answers.questions["cluster"].asked
        is_offered = asked == "always" or (asked == "without_lab" and not pinned.has_lab)
        is_due = not answers.text("cluster") or (is_offered and not yes and not kept)
        if questionnaire and answers.sources["cluster"] == "default" and is_due:
            is_known = any(each.inputs.pinned.site == pinned.site for each in store.others(""))
            return questionnaire.choose_cluster(pinned, given, is_new_member=not (yes or is_known))
        return answers.text("cluster")

    draft = drafts.draft(target, kept.name if kept and "name" in kept.asked else name, cluster_of)
    if draft.saved:
        draft.saved.require_member()
    earlier, questions = draft.given | (kept.given if kept else {}), draft.pinned.profile.questions
    draft.given = given_on_command_line(earlier, questions, answers_file, settings, unset, draft.notes)
    asking, trusted_keys = reviser if draft.saved is None else None, kept.trusted_keys if kept else {}
    with (
        _answers_kept(target, draft, None if dry_run else asking, trusted_keys, kept_file),
        Terminal(yes, output_format == "json", is_brief=not options.is_verbose()) as terminal,
    ):
        if asking:
            asking.before_login(draft, is_named=name is not None)
        elif questionnaire:
            questionnaire.ask_required(draft)
        setup = draft.finish(is_complete=not asking)
        if asking:
            setup.trusted_keys = trusted_keys
        session = Session(setup, terminal, only)
        if asking:
            with _closed_on_failure(session):
                asking.after_login(draft, session)
        try:
            outcome = _converge(draft, session, dry_run, reviser, in_place)
        except NotConfirmed as refusal:
            if terminal.interactive and not refusal.next_step:
                refusal.next_step = _how_to_repeat(target, draft)
            raise
        if asking and asking.project and isinstance(outcome, Report) and not exit_code(outcome.results):
            _send(asking.project, draft.name, terminal, outcome)
    if isinstance(outcome, Preview):
        # A real run shows them after its preview, just before the login.
        steps = [each for each in outcome.results if each.id.startswith("steps.") and each.is_open and outcome.assumed]
        lines, diagnosis = [*as_text.preview(outcome), *(as_text.steps(steps) if steps else ())], None
    else:
        lines, diagnosis = list(as_text.card(outcome, options.is_verbose())), outcome.diagnosis
    options.show_as(output_format, lines, results=outcome.results, notes=draft.notes, diagnosis=diagnosis)
    return exit_code(outcome.results)


def _converge(
    draft: drafts.Draft, session: Session, dry_run: bool, questionnaire: "Questionnaire | None", in_place: bool
) -> Report | Preview:
    setup, earlier, answers = session.setup, draft.saved.inputs if draft.saved else None, session.answers
    if not earlier or earlier.pinned.hashes != draft.pinned.hashes:
        draft.notes += [] if setup.parent else unused.of_profile(answers)
    said = [base_key(key) for key, value in draft.given.items() if not earlier or earlier.given.get(key) != value]
    draft.notes += unused.of_member(answers, said)
    if new := [name for name in further_hosts.wanted(setup).values() if name not in store.names()]:
        draft.notes.insert(0, f"Afterwards {first_few(new, 4)} get your login and key too.")
    run = MemberRun(
        session,
        earlier,
        draft.notes,
        dry_run,
        diagnose=chain.diagnosis,
        revise=partial(questionnaire.revise, draft, session) if questionnaire else None,
        spares_live_jobs=not in_place,
        ask_about_host=partial(questionnaire.after_late_login, draft, session) if questionnaire else None,
    )
    outcome = run.run(draft.lock)
    if isinstance(outcome, Report) and not run.was_confirmed:
        outcome.notes = [*draft.notes, *outcome.notes]
    if session.was_reached or dry_run or "remote" not in session.places:
        outcome.results += further_runs.converge(run, is_agreed=run.was_confirmed)
    return outcome


def _send(folder: str, name: str, terminal: Terminal, report: Report) -> None:
    """The project that the member has chosen, as `sync` would send it."""
    with (
        project_turn.taken(name, terminal, "setup", lambda each: choosing.name_for(each, folder, None)) as session,
        connected(Hosts(session), checks=False),
        project_host.opened(session) as host,
    ):
        order = syncing.Order(choosing.name_for(session, folder, None), folder, {})
        outcome = syncing.sync(host, order, listing.of_folder(folder))
    known = {each.id for each in report.results}
    report.results += [each for each in outcome.report.results if each.id not in known]
    report.notes.insert(0, sync_text.headline(outcome.sent.plan, name))


@contextlib.contextmanager
def _answers_kept(
    target: str, draft: drafts.Draft, asking: "Questionnaire | None", trusted_keys: dict[str, TrustedKey], file: Path
) -> Iterator[None]:
    """Whatever stops a run, the person need not answer again. Who says no to the preview leaves nothing behind."""

    def keep() -> bool:
        so_far = asking.so_far(draft, trusted_keys) if asking and draft.name not in store.names() else None
        if so_far:
            unfinished.save(file, so_far)
        return so_far is not None

    given, as_loaded, is_kept = dict(draft.given), store.stored(draft.name), False
    try:
        yield
    except NotConfirmed:
        raise
    except KeyboardInterrupt:
        if is_kept := keep():
            raise Interrupted("Your answers are kept. Run the same command again to go on.") from None
        if asking and draft.name in store.names():
            raise Interrupted(f"To go on: labstrap setup {draft.name}") from None
        if draft.given != given and store.stored(draft.name) == as_loaded:
            raise Interrupted(_how_to_repeat(target, draft)) from None
        raise
    except Refusal:
        is_kept = keep()
        raise
    finally:
        if asking and not is_kept:
            file.unlink(missing_ok=True)


@contextlib.contextmanager
def _closed_on_failure(session: Session) -> Iterator[None]:
    """The folder that was made for the login's socket must not stay."""
    try:
        yield
    except BaseException:
        session.access.close(keep_open=True, keep_folders=False)
        raise


def _questionnaire() -> "Questionnaire":
    from bootstrap.cli.questionnaire import Questionnaire

    return Questionnaire()


def _chosen_target() -> tuple[str, str | None]:
    if not is_interactive():
        choices = ", ".join(dict.fromkeys(store.names() + sources.site_names()))
        raise Refusal("no terminal to ask on, and no target", next_step=f"Name a profile file or one of: {choices}")
    from bootstrap.cli import targets

    return targets.choose()


def _how_to_repeat(target: str, draft: drafts.Draft) -> str:
    """The answers were not saved, so they go on the command line."""
    saved = draft.saved.inputs.given if draft.saved else {}
    changed = {key: value for key, value in draft.given.items() if saved.get(key) != value}
    texts = (f"{key}={value if isinstance(value, str) else ', '.join(value)}" for key, value in changed.items())
    flags = [word for text in texts for word in ("--set", text)]
    name = [] if draft.name in (target, draft.pinned.profile.name) else ["--name", draft.name]
    return f"To come back with the same answers: {shlex.join(['labstrap', 'setup', target, *name, *flags])}"
