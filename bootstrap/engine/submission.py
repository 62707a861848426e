"""Submitting a job to the setup's scheduler, waiting for it, and cancelling it."""

import contextlib
import time
from collections.abc import Callable, Iterator

from bootstrap.engine import clients
from bootstrap.engine.session import Session
from bootstrap.errors import Refusal, Stopped
from bootstrap.login.access import Unreachable
from bootstrap.resources.base import Finding
from bootstrap.schedulers.base import TEST_ENDED, Job, Scheduler, State
from bootstrap.schedulers.kubernetes import PodScheduler
from bootstrap.transport.guard import guarded
from bootstrap.transport.host import Host, HostLost
from bootstrap.transport.login_shell import in_login_shell
from bootstrap.transport.queries import Output
from bootstrap.transport.runner import ThisMachine

# Seconds until a new pod job shows: users have measured up to 12 as a rule, and once nine minutes.
USUAL_DELAY, LONGEST_DELAY = 30, 600


def logged_in(session: Session) -> Host:
    if session.host is None and not session.was_reached and session.can_log_in:
        session.log_in(may_trust=False)
    if session.host is None:
        raise Unreachable(session.login_finding)
    return session.host


def run_on_host(session: Session, command: str, seconds: float = 120) -> Output:
    """In a login shell, logging in first if need be."""
    from bootstrap.transport import fabric_tasks

    try:
        return fabric_tasks.site_command(logged_in(session), command, seconds)
    except HostLost as error:
        session.lose_host(error, f"labstrap login {session.setup.name}")
        raise Unreachable(session.login_finding) from None


def not_accepted(what: str, said: str) -> Stopped:
    lines = [line for line in said.strip().splitlines() if not line.startswith("@")][-4:]
    return Stopped(f"{what} was not accepted:", *lines, next_step="To see what was submitted, add --print.")


def usual_pause(waited: float) -> None:
    time.sleep(min(1 + waited / 10, 10))


def wait(
    minutes: float,
    look: Callable[[float], str | None],
    give_up: Callable[[str], Finding],
    pause: Callable[[float], None] = usual_pause,
) -> None:
    """The one wait for a scheduler. `look` gets the seconds so far, and returns the state, or None to end the wait."""
    began = time.monotonic()
    while (state := look(time.monotonic() - began)) is not None:
        if (waited := time.monotonic() - began) > minutes * 60:
            raise Unreachable(give_up(state))
        pause(waited)


class Submission:
    job: Job

    def __init__(self, session: Session, scheduler: Scheduler) -> None:
        self.session, self.scheduler = session, scheduler
        self.state = State()
        self._was_seen = False
        self._next_listing = min(scheduler.poll_seconds, 10.0)

    def run(self, script: str) -> Output:
        """Where the scheduler's commands run."""
        if self.scheduler.place == "remote":
            return run_on_host(self.session, script)
        try:
            return clients.runner(self.session, "laptop").run(script, 120)
        except HostLost as error:
            network = self.session.answers.profile.help.network
            raise Unreachable(Finding("unknown", f"the scheduler did not answer: {error}", network)) from None

    def submit(self, script: str, folder: str | None = None, what: str = "the job") -> Job:
        session, scheduler = self.session, self.scheduler
        command = scheduler.submit(script, folder)
        session.dialogue.progress(f"Submitting {what}")
        if not (job := scheduler.submitted(said := self.run(command))):
            raise not_accepted(what, said.text)
        for note in filter(None, scheduler.notes(said)):
            session.dialogue.say(note)
        self.job = job
        return job

    @contextlib.contextmanager
    def temporary(self, script: str, folder: str | None = None, what: str = "the job") -> Iterator[Job]:
        """A job that must not outlive the run's wait for it."""
        if isinstance(self.scheduler, PodScheduler):
            with self._deleted_afterwards(self.scheduler):
                yield self.submit(script, folder, what)
            return
        job = self.submit(script, folder, what)
        try:
            yield job
        except HostLost as error:
            next_step = f"It ends by itself within minutes once it starts. To cancel it, run there: {job.cancel}"
            raise Unreachable(
                Finding("unknown", f"lost the host while job {job.id} waited: {error}", next_step)
            ) from None
        except (KeyboardInterrupt, Unreachable, Stopped):
            self.run(self.scheduler.cancel(job.id))
            raise

    def wait_for_end(self, minutes: int, meanwhile: Callable[[], None] | None = None) -> None:
        """`meanwhile` is called while the job runs."""

        def look(waited: float) -> str | None:
            if waited >= self._next_listing:
                self._next_listing = waited + (self.scheduler.poll_seconds and self.scheduler.follow_seconds)
                self._ask()
            # Where the scheduler is seldom asked, the output tells sooner.
            if self.state.phase in ("ended", "failed") or (self.scheduler.poll_seconds and TEST_ENDED in self.output()):
                return None
            state = self.state.text or "submitted"
            if meanwhile and self.state.phase == "running":
                meanwhile()
            else:
                self.session.dialogue.progress(f"Waiting for job {self.job.id} ({state}); Ctrl-C cancels it")
            return state

        wait(minutes, look, lambda state: self._given_up(minutes, state))

    def wait_for_start(self, minutes: int) -> None:
        def look(_: float) -> str | None:
            self._ask()
            if self.state.phase in ("ended", "failed"):
                next_step = f"Try: labstrap job {self.session.setup.name} --test"
                raise Stopped(f"job {self.job.id} ended before it could be used", next_step=next_step)
            state = self.state.text or "submitted"
            self.session.dialogue.progress(f"Waiting for job {self.job.id} ({state}); Ctrl-C cancels it")
            return None if self.state.phase == "running" else state

        wait(minutes, look, lambda state: self._given_up(minutes, state))

    def _given_up(self, minutes: int, state: str) -> Finding:
        next_step = "Try again when the cluster has room, or with a longer --wait."
        if self.scheduler.in_pods and not self._was_seen:
            next_step = f"It never got a pod. Run: labstrap check {self.session.setup.name}"
        return Finding("unknown", f"job {self.job.id} was cancelled after {minutes} minute(s): {state}", next_step)

    def output(self) -> str:
        """Of a test job."""
        command = self.scheduler.test_output(self.job, self.state)
        if self.scheduler.in_pods:
            return self.run(command).text
        return logged_in(self.session).run(command, 60).out.decode(errors="replace")

    def _ask(self) -> None:
        scheduler, said = self.scheduler, self.run(self.scheduler.listing())
        if said.status:
            self.state = State(text=f"the scheduler did not answer: {said.text.strip()[-200:]}")
            return
        self.state = scheduler.state(self.job.id, said.text)
        if self.state.error:
            raise scheduler.never_starts(self.state)
        if self.state.phase != "unlisted":
            self._was_seen = True
        elif self._was_seen and self.run(scheduler.is_known(self.job.id) or "false").status:
            raise Stopped(f"job {self.job.id} was deleted before it had ended", next_step="Try again.")

    @contextlib.contextmanager
    def _deleted_afterwards(self, scheduler: PodScheduler) -> Iterator[None]:
        """Also if labstrap is killed."""
        is_here, ending = scheduler.place == "laptop", scheduler.cancel(scheduler.name, LONGEST_DELAY)
        machine, seconds = ThisMachine() if is_here else logged_in(self.session), USUAL_DELAY
        with guarded(machine, ending if is_here else in_login_shell(ending)) as dismiss:
            try:
                yield
            except Refusal:
                # One that was not accepted will not show later.
                seconds = seconds if hasattr(self, "job") else 0
                raise
            finally:
                seconds = 0 if self._was_seen else seconds
                self.session.dialogue.progress(f"Deleting job {scheduler.name}")
                if self.run(scheduler.cancel(scheduler.name, seconds)).status and seconds:
                    self.session.dialogue.say(
                        f"The job may still start. If it does, delete it: {scheduler.job().cancel}"
                    )
                dismiss()
