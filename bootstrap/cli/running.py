"""The steps of `labstrap run`, which `rerun` shares, and the watching that `logs` shares."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click

from bootstrap.cli import options, project_turn, usual_sizes
from bootstrap.cli.connected import connected
from bootstrap.cli.run import Choices
from bootstrap.cli.sizes import Sizes
from bootstrap.cli.terminal import Terminal
from bootstrap.engine.hosts import Hosts
from bootstrap.engine.job_host import JobHost
from bootstrap.engine.session import Session
from bootstrap.errors import Refusal
from bootstrap.formats import sweeps, text
from bootstrap.jobs import details
from bootstrap.jobs.following import Follower
from bootstrap.jobs.overview import Found
from bootstrap.jobs.recipe import Work
from bootstrap.jobs.run import Launch, Order, project_of, within
from bootstrap.jobs.status import Status
from bootstrap.projects import choosing, project_host, syncing
from bootstrap.reports import as_text, job_details_text, job_text, sync_text
from bootstrap.schedulers.request import Awaited, Size
from bootstrap.transport.host import HostLost

_LARGEST_SCRIPT = 4_000_000


def run(name: str, words: Sequence[str], sizes: Sizes, choices: Choices) -> int:
    script = read_script(choices.script) if choices.script else ""
    with Stage(name, choices.yes, "run", lambda session: project_of(session, choices.project)[0]) as stage:
        order = _order(stage.session, words, script, sizes, choices)
        return stage.watch(stage.launch(order), choices.detach, choices.output_format)


class Stage(contextlib.ExitStack):
    """What `run` and `rerun` hold while they submit a job and watch it. All but the job's own output goes to stderr."""

    def __init__(self, name: str, yes: bool, command: str, project_of: Callable[[Session], str]) -> None:
        super().__init__()
        with contextlib.ExitStack() as opening:
            self._terminal = opening.enter_context(Terminal(yes, as_json=True))
            # The project is let go once the job is submitted.
            self._turn = opening.enter_context(contextlib.ExitStack())
            self.session = self._turn.enter_context(project_turn.taken(name, self._terminal, command, project_of))
            self.push(opening.pop_all())

    @functools.cached_property
    def host(self) -> JobHost:
        self.enter_context(connected(Hosts(self.session), checks=False))
        return self.enter_context(project_host.opened(self.session))

    def launch(self, order: Order) -> tuple[Found, Size]:
        """Send the project and submit the job."""
        launch = Launch(self.session, order)
        launch.send(self.host, lambda outcome: _show_sent(self.session, outcome))
        with self.submitting():
            return launch.submit(self.host)

    @contextlib.contextmanager
    def submitting(self) -> Iterator[None]:
        try:
            yield
        except (KeyboardInterrupt, HostLost) as error:
            next_step = f"To find out: labstrap queue {self.session.setup.name}"
            raise _left(error, "the job may have been submitted", next_step) from None

    def watch(self, submitted: tuple[Found, Size], detach: bool, output_format: str) -> int:
        """Announce the job and, unless it is detached, follow it. Returns the exit code."""
        job, size = submitted
        self._turn.close()
        self._terminal.rest()
        announcement = job_text.submitted(job.status.id, size)
        if detach:
            options.show_as(output_format, [announcement, job_text.ways_back(job.status)], jobs=[job.status])
            return 0
        with leaving(job.status):
            self._terminal.say(f"{announcement} Ctrl-C stops watching, and leaves it running.")
            follower = Follower(self.host, job, write)
            follower.follow()
        say_ending(self.host, follower.job)
        ending = follower.job.status
        return 0 if ending.state == "done" else ending.exit_code or 1


def say_ending(host: JobHost, job: Found) -> None:
    try:
        lines = job_details_text.ending(details.of_ended(host, job))
    except HostLost:
        # How it has ended is known, and matters more than the rest.
        lines = job_text.state(job.status)
    options.show([lines], err=True)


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
    if choices.sweep:
        sizes = replace(sizes, array=f"1-{sweeps.size(choices.sweep)}")
    sizes = usual_sizes.added(sizes, session, source, script)
    request = replace(
        sizes.request(session.context(), project or session.setup.name),
        script=script,
        program="" if script else words[0],
        workspace=choosing.choose_workspace(session, choices.workspace),
        after=tuple(map(Awaited, choices.after)),
        repeat=choices.repeat or 0,
    )
    work = Work(words, choices.variables, within(source, "."), within(source, choices.script or ""), choices.sweep)
    return Order(request, work, project, source, choices.in_place)


def _show_sent(session: Session, outcome: syncing.Outcome) -> None:
    plan = outcome.sent.plan
    session.dialogue.rest()
    lines = [sync_text.headline(plan, session.setup.name)] if plan.changes_files else []
    lines += sync_text.arrangements(outcome)
    lines += as_text.findings([result for result in outcome.report.results if result.is_open])
    if lines:
        options.show(lines, err=True)


def read_script(path: str) -> str:
    if os.path.getsize(path) > _LARGEST_SCRIPT or "\0" in (script := text.decode(Path(path).read_bytes())):
        raise click.UsageError(f"--script: {path} is not a script of text; to run a program, name it after --")
    if not script.strip():
        raise click.UsageError(f"--script: {path} is empty")
    return script
