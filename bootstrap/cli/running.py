"""The steps of `labstrap run`, and the watching that `logs` shares."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from bootstrap import schedulers
from bootstrap.cli import options, project_turn, sizes
from bootstrap.cli.connected import connected
from bootstrap.cli.terminal import Terminal
from bootstrap.engine import job_host
from bootstrap.engine.hosts import Hosts
from bootstrap.engine.job_host import JobHost
from bootstrap.engine.session import Session
from bootstrap.engine.sync import consent, listing, projects, syncing
from bootstrap.errors import Refusal
from bootstrap.formats import text
from bootstrap.jobs import environment
from bootstrap.jobs.runs import submitting
from bootstrap.jobs.runs.following import Follower
from bootstrap.jobs.runs.status import Status
from bootstrap.reports import as_text, job_text, sync_text
from bootstrap.results import exit_code
from bootstrap.schedulers.base import Scheduler
from bootstrap.transport.host import HostLost

_LARGEST_SCRIPT = 4_000_000


def run(name: str, words: Sequence[str], settings: dict[str, Any]) -> int:
    script = _read_script(settings["script"]) if settings["script"] else ""
    # All that is not the job's own output goes to stderr.
    with Terminal(settings["yes"], as_json=True) as terminal, contextlib.ExitStack() as stack:
        turn = stack.enter_context(contextlib.ExitStack())
        taking = project_turn.taken(name, terminal, "run", lambda each: _project(each, settings["project"])[0])
        session = turn.enter_context(taking)
        project, source = _project(session, settings["project"])
        # What the site forbids is refused before anything is sent.
        trial, notes = _scheduler(session, project or name, script, settings)
        submitting.require_possible(trial)
        if project and project not in session.setup.inputs.projects:
            consent.require_project(source, terminal)
        found = listing.of_folder(source) if project else listing.Listing()
        work = submitting.Work(words, script, dict(settings["variables"]), _subfolder(source, found))
        stack.enter_context(connected(Hosts(session), checks=False))
        host = stack.enter_context(job_host.opened(session))
        code = None
        if project:
            answers = projects.own_answers(session, source, project, (), ())
            code = _sync(host, syncing.Order(project, source, answers, settings["in_place"]), found)
        host.scheduler = scheduler = _scheduler(session, project or name, script, settings)[0]
        for note in filter(None, [*notes, *_warnings(work, scheduler), environment.offline_note(scheduler.context)]):
            terminal.say(note)
        try:
            job = submitting.submit(host, work, code)
        except (KeyboardInterrupt, HostLost) as error:
            raise _left(error, "the job may have been submitted", f"To find out: labstrap queue {name}") from None
        turn.close()
        terminal.rest()
        if settings["detach"]:
            lines = [f"Submitted job {job.status.id}.", job_text.ways_back(job.status)]
            options.show_as(settings["output_format"], lines, jobs=[job.status])
            return 0
        with leaving(job.status):
            terminal.say(f"Submitted job {job.status.id}. Ctrl-C stops watching, and leaves it running.")
            follower = Follower(host, job, write)
            follower.follow()
        ending = follower.job.status
        fetch = f" Fetch its results with: labstrap pull {name} PATH" if project and ending.state == "done" else ""
        terminal.say(job_text.state(ending) + fetch)
        return 0 if ending.state == "done" else ending.exit_code or 1


def write(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


@contextlib.contextmanager
def leaving(job: Status) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, HostLost) as error:
        raise _left(error, f"job {job.id} goes on", f"To come back:\n{job_text.ways_back(job, resume=True)}") from None


def _left(error: BaseException, consequence: str, next_step: str) -> Refusal:
    is_lost = isinstance(error, HostLost)
    refusal = Refusal(f"{f'lost the host ({error})' if is_lost else 'interrupted'}; {consequence}", next_step=next_step)
    refusal.exit_code = 3 if is_lost else 130
    return refusal


def _project(session: Session, named: str | None) -> tuple[str, str]:
    """Its name and its folder on the laptop; empty for none."""
    if named:
        projects.choose(session, named, None)
        if not session.project:
            return "", ""
    source = session.setup.inputs.projects[session.project].folder if named else projects.usual_folder(session)
    consent.require_sendable(source)
    return projects.name_for(session, source, session.project or None), source


def _scheduler(session: Session, usual_name: str, script: str, settings: dict[str, Any]) -> tuple[Scheduler, list[str]]:
    scheduler = schedulers.of(session.project_context(), sizes.request(settings["job_name"] or usual_name, settings))
    scheduler.workspace = projects.choose_workspace(session, settings["workspace"])
    return scheduler, scheduler.adopt(script, sizes.own_words(settings), sizes.given_subjects())


def _subfolder(source: str, found: listing.Listing) -> str:
    inner = os.path.relpath(os.getcwd(), source or os.getcwd())
    if inner.split("/")[0] in (".", ".."):
        return ""
    if inner not in found.empty_folders and not any(path.startswith(f"{inner}/") for path in found.files):
        problem = f"the job would start in {inner}, but no file of that folder is sent"
        raise Refusal(problem, next_step=f"Run the command from {source}.")
    return inner


def _sync(host: JobHost, order: syncing.Order, found: listing.Listing) -> syncing.Outcome:
    outcome = syncing.sync(host, order, found)
    plan, report = outcome.sent.plan, outcome.report
    host.session.dialogue.rest()
    lines = [sync_text.headline(plan, host.session.setup.name)] if plan.changes_files else []
    lines += sync_text.arrangements(outcome)
    lines += as_text.findings([each for each in report.results if each.status not in as_text.FINE])
    if lines:
        options.show(lines, err=True)
    if code := exit_code(report.results):
        problem = "no job was submitted, since it would not have run your code as you have it"
        refusal = Refusal(problem, next_step="Do what is said above, and run the command again.")
        refusal.exit_code = code
        raise refusal
    return outcome


def _read_script(path: str) -> str:
    if os.path.getsize(path) > _LARGEST_SCRIPT or "\0" in (script := text.decode(Path(path).read_bytes())):
        raise click.UsageError(f"--script: {path} is not a script of text; to run a program, name it after --")
    if not script.strip():
        raise click.UsageError(f"--script: {path} is empty")
    return script


def _warnings(work: submitting.Work, scheduler: Scheduler) -> list[str]:
    is_outside = scheduler.wrap() and not submitting.is_wrapped(scheduler, work)
    outside = ["It starts containers or a job's steps itself, so it runs outside the lab's container."]
    tokens = [name for name in work.variables if re.search(r"(TOKEN|SECRET|PASSWORD|API_KEY)$", name)]
    return (outside if is_outside else []) + [
        f"--env keeps {name} in the job's script and your shell's history. Use `labstrap secret set`."
        for name in tokens
    ]
