"""The steps of `labstrap run`, and the watching that `logs` shares."""

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click

from bootstrap.cli import options, project_turn, usual_sizes
from bootstrap.cli.connected import connected
from bootstrap.cli.run import Choices
from bootstrap.cli.sizes import Sizes
from bootstrap.cli.terminal import Terminal
from bootstrap.engine.hosts import Hosts
from bootstrap.engine.session import Session
from bootstrap.errors import Refusal
from bootstrap.formats import text
from bootstrap.jobs.following import Follower
from bootstrap.jobs.run import Launch, Order, project_of
from bootstrap.jobs.status import Status
from bootstrap.projects import choosing, project_host, syncing
from bootstrap.reports import as_text, job_text, sync_text
from bootstrap.transport.host import HostLost

_LARGEST_SCRIPT = 4_000_000


def run(name: str, words: Sequence[str], sizes: Sizes, choices: Choices) -> int:
    script = _read_script(choices.script) if choices.script else ""
    # All that is not the job's own output goes to stderr.
    with Terminal(choices.yes, as_json=True) as terminal, contextlib.ExitStack() as stack:
        turn = stack.enter_context(contextlib.ExitStack())
        taking = project_turn.taken(name, terminal, "run", lambda session: project_of(session, choices.project)[0])
        session = turn.enter_context(taking)
        order = _order(session, words, script, sizes, choices)
        launch = Launch(session, order)
        stack.enter_context(connected(Hosts(session), checks=False))
        host = stack.enter_context(project_host.opened(session))
        launch.send(host, lambda outcome: _show_sent(session, outcome))
        try:
            job, size = launch.submit(host)
        except (KeyboardInterrupt, HostLost) as error:
            raise _left(error, "the job may have been submitted", f"To find out: labstrap queue {name}") from None
        turn.close()
        terminal.rest()
        submitted = job_text.submitted(job.status.id, size)
        if choices.detach:
            options.show_as(choices.output_format, [submitted, job_text.ways_back(job.status)], jobs=[job.status])
            return 0
        with leaving(job.status):
            terminal.say(f"{submitted} Ctrl-C stops watching, and leaves it running.")
            follower = Follower(host, job, write)
            follower.follow()
        ending = follower.job.status
        has_results = order.project and ending.state == "done"
        terminal.say(
            job_text.state(ending) + (f" Fetch its results with: labstrap pull {name} PATH" if has_results else "")
        )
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


def _order(session: Session, words: Sequence[str], script: str, sizes: Sizes, choices: Choices) -> Order:
    project, source = project_of(session, choices.project)
    sizes = usual_sizes.added(sizes, session, source, script)
    request = replace(
        sizes.request(session.context(), project or session.setup.name),
        script=script,
        program="" if script else words[0],
        workspace=choosing.choose_workspace(session, choices.workspace),
    )
    return Order(request, words, choices.variables, project, source, choices.script or "", choices.in_place)


def _show_sent(session: Session, outcome: syncing.Outcome) -> None:
    plan = outcome.sent.plan
    session.dialogue.rest()
    lines = [sync_text.headline(plan, session.setup.name)] if plan.changes_files else []
    lines += sync_text.arrangements(outcome)
    lines += as_text.findings([result for result in outcome.report.results if result.is_open])
    if lines:
        options.show(lines, err=True)


def _read_script(path: str) -> str:
    if os.path.getsize(path) > _LARGEST_SCRIPT or "\0" in (script := text.decode(Path(path).read_bytes())):
        raise click.UsageError(f"--script: {path} is not a script of text; to run a program, name it after --")
    if not script.strip():
        raise click.UsageError(f"--script: {path} is empty")
    return script
