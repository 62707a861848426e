"""The one way to submit a job to the setup's scheduler, to wait for it, and to cancel it."""

import contextlib
import os
import shlex
import time
from collections.abc import Callable, Iterator

from bootstrap import interrupts
from bootstrap.engine.session import Session
from bootstrap.errors import Refusal, Stopped
from bootstrap.login.unreachable import Unreachable
from bootstrap.resources.base import Finding
from bootstrap.schedulers.base import ENDED, UNSURE, Accepted, Job, Scheduler
from bootstrap.schedulers.listed import Listed
from bootstrap.schedulers.pods import retried
from bootstrap.schedulers.request import Commands
from bootstrap.state import known_jobs
from bootstrap.transport.executor import Laptop
from bootstrap.transport.guard import guarded
from bootstrap.transport.host import Host, HostLost
from bootstrap.transport.login_shell import in_login_shell
from bootstrap.transport.queries import Output
from bootstrap.waiting import wait_until

# Seconds until a new pod job shows: users have measured up to 12 as a rule, and once nine minutes.
USUAL_DELAY, LONGEST_DELAY = 30, 600
_SECONDS = 120


class NotAccepted(Stopped):
    """The scheduler has refused a job."""

    def __init__(self, what: str, said: str) -> None:
        next_step = "Change what it objects to, and run the command again."
        super().__init__(f"{what} was not accepted:", *_last_lines(said), next_step=next_step)


class MaybeAccepted(Stopped):
    """It is not known whether the scheduler has taken a job."""


def require_set_up(scheduler: Scheduler) -> None:
    if not scheduler.is_set_up:
        raise scheduler.context.unfinished()


def place_of(session: Session, scheduler: Scheduler) -> Host:
    """Give the laptop or the host, whichever runs the scheduler's commands."""
    return session.logged_in() if scheduler.place == "remote" else session.client_host()


def on_scheduler(session: Session, scheduler: Scheduler, script: str, seconds: float = _SECONDS) -> Output:
    """Run a script where the scheduler's commands run."""
    if scheduler.place == "remote":
        return session.run_on_host(script, seconds)
    try:
        place = session.client_host()
        reply = place.run(for_place(place, f"exec 2>&1\n{script}"), seconds)
    except HostLost as error:
        network = session.answers.profile.help.network
        raise Unreachable(Finding("unknown", f"the scheduler did not answer: {error}", network)) from None
    return Output(reply.status, reply.text)


def for_place(place: Host, script: str) -> str:
    """On a host, only a login shell may find the scheduler's commands."""
    return script if isinstance(place, Laptop) else in_login_shell(script)


def read_jobs(session: Session, scheduler: Scheduler, listing: str) -> list[Listed]:
    """Read the scheduler's list. The pod that reaches the member's files is no job, and makes way for those."""
    jobs = scheduler.read_queue(listing)
    if not session.answers.works_in_pod or scheduler.request.holds_files:
        return jobs
    from bootstrap.engine import file_pod

    jobs = [job for job in jobs if not file_pod.is_ours(session, job)]
    if isinstance(session.host, file_pod.FilePod):
        session.host.make_way(jobs)
    return jobs


def usual_pause(waited: float) -> None:
    time.sleep(min(1 + waited / 10, 10))


class Submission:
    """One job, from its submission on."""

    def __init__(self, session: Session, scheduler: Scheduler) -> None:
        self.session = session
        self.scheduler = scheduler
        self.accepted: Accepted | None = None
        # As the scheduler has last listed it.
        self.listed: Listed | None = None
        self._has_gone = False
        self._was_seen = False
        self._progress = "submitted"

    @property
    def job(self) -> Job:
        assert self.accepted
        return self.accepted.job

    @property
    def has_ended(self) -> bool:
        return self._has_gone or bool(self.listed and not self.listed.is_live)

    def submit(
        self, commands: Commands, folder: str = "", what: str = "the job", through: Callable[[str], str] | None = None
    ) -> Accepted:
        """Submit the job. `through` runs the scheduler's command in its own way, and returns what that has printed."""
        scheduler = self.scheduler
        command = scheduler.submit(commands, folder)
        self.session.dialogue.progress(f"Submitting {what}")
        said = through(command) if through else self._run(command).text
        if not (job_id := scheduler.read_id(said)):
            raise self._failure(what, said)
        self.accepted = scheduler.accepted(job_id, said)
        if not scheduler.request.holds_files:
            known_jobs.note(self.session.setup.name, {job_id: scheduler.request.name})
        for note in filter(None, self.accepted.notes):
            self.session.dialogue.say(note)
        return self.accepted

    @contextlib.contextmanager
    def temporary(self, commands: Commands, folder: str = "", what: str = "the job") -> Iterator[Job]:
        """Submit a job that must not outlive the wait for it."""
        if self.scheduler.foreseen_id:
            with self._deleted_afterwards(self.scheduler.foreseen_id):
                yield self.submit(commands, folder, what).job
            return
        self.session.logged_in()
        try:
            # Otherwise the job's id would be lost, and the job with it.
            with interrupts.deferred():
                self.submit(commands, folder, what)
            yield self.job
        except HostLost as error:
            if not self.accepted:
                raise
            next_step = f"It ends by itself within minutes once it starts. To cancel it, run there: {self.job.cancel}"
            detail = f"lost the host while job {self.job.id} waited: {error}"
            raise Unreachable(Finding("unknown", detail, next_step)) from None
        except (KeyboardInterrupt, Unreachable, Stopped):
            if self.accepted:
                self._run(self.scheduler.cancel(self.job.id))
            raise

    def wait_for_end(self, minutes: int, meanwhile: Callable[[], None] | None = None) -> None:
        """Wait until the job is over. `meanwhile` is called while it runs."""
        is_seldom_asked = bool(self.scheduler.poll_seconds)
        due = time.monotonic() + min(self.scheduler.poll_seconds, 10)

        def is_over() -> bool:
            nonlocal due
            if time.monotonic() >= due:
                due = time.monotonic() + (self.scheduler.follow_seconds if is_seldom_asked else 0)
                self._ask()
            # Where the scheduler is seldom asked, the output tells sooner.
            if self.has_ended or (is_seldom_asked and ENDED in self.output()):
                return True
            if meanwhile and self.listed and self.listed.is_usable:
                meanwhile()
            else:
                self._show_progress()
            return False

        self._wait(is_over, minutes)

    def wait_for_start(self, minutes: int) -> Listed:
        def has_started() -> bool:
            self._ask()
            if self.has_ended:
                next_step = f"Try: labstrap job {self.session.setup.name} --test"
                raise Stopped(f"job {self.job.id} ended before it could be used", next_step=next_step)
            self._show_progress()
            return bool(self.listed and self.listed.is_usable)

        self._wait(has_started, minutes)
        assert self.listed
        return self.listed

    def output(self) -> str:
        """Read what the job has printed."""
        if not self.scheduler.kind.in_pods:
            return self.session.logged_in().run(f"cat {shlex.quote(self.job.output)}", 60).readable
        assert self.listed
        return self.listed.last_words or self._run(self.scheduler.logs(self.listed)).text

    def remove_output(self) -> None:
        if os.path.isabs(self.job.output):
            self.session.logged_in().run(f"rm -f {shlex.quote(self.job.output)}", 60)

    def _run(self, script: str) -> Output:
        return on_scheduler(self.session, self.scheduler, script)

    def _failure(self, what: str, said: str) -> Refusal:
        known = self.scheduler.refusal(said)
        if UNSURE not in said:
            return known or NotAccepted(what, said)
        if known:
            return MaybeAccepted(*known.problems, next_step=known.next_step)
        problem = f"the scheduler did not answer, and may have taken {what} all the same:"
        next_step = f"Before you submit it again, look for it: labstrap queue {self.session.setup.name}"
        return MaybeAccepted(problem, *_last_lines(said), next_step=next_step)

    def _wait(self, look: Callable[[], bool], minutes: int) -> None:
        if wait_until(look, minutes * 60, usual_pause):
            return
        next_step = "Try again when the cluster has room, or with a longer --wait."
        if self.scheduler.kind.in_pods and not self._was_seen:
            next_step = f"It never got a pod. Run: labstrap check {self.session.setup.name}"
        detail = f"job {self.job.id} was cancelled after {minutes} minute(s): {self._progress}"
        raise Unreachable(Finding("unknown", detail, next_step))

    def _show_progress(self) -> None:
        self.session.dialogue.progress(f"Waiting for job {self.job.id} ({self._progress}); Ctrl-C cancels it")

    def _ask(self) -> None:
        scheduler, job_id = self.scheduler, self.job.id
        said = self._run(scheduler.queue(job_id, with_past=False))
        if said.status:
            self._progress = f"the scheduler did not answer: {said.text.strip()[-200:]}"
            return
        self.listed = next((job for job in read_jobs(self.session, scheduler, said.text) if job.id == job_id), None)
        self._progress = self.listed.progress if self.listed else "submitted"
        if self.listed and self.listed.error:
            raise scheduler.never_starts(self.listed)
        if self.listed:
            self._was_seen = True
        elif not scheduler.kind.in_pods:
            self._has_gone = True
        elif self._was_seen and self._run(scheduler.is_known(job_id) or "false").status:
            raise Stopped(f"job {job_id} was deleted before it had ended", next_step="Try again.")

    @contextlib.contextmanager
    def _deleted_afterwards(self, job_id: str) -> Iterator[None]:
        """Delete a pod at the end, also if labstrap is killed."""
        scheduler = self.scheduler
        deletion = scheduler.cancel(job_id)
        insisting = retried(deletion, LONGEST_DELAY)
        place, is_refused = place_of(self.session, scheduler), False
        with guarded(place, for_place(place, insisting)) as dismiss:
            try:
                yield
            except Refusal:
                is_refused = self.accepted is None
                raise
            finally:
                may_show_later = not (is_refused or self._was_seen)
                self.session.dialogue.progress(f"Deleting job {job_id}")
                said = self._run(retried(deletion, USUAL_DELAY) if may_show_later else deletion)
                if said.status and may_show_later:
                    by_hand = scheduler.accepted(job_id, "").job.cancel
                    self.session.dialogue.say(f"The job may still start. If it does, delete it: {by_hand}")
                dismiss()


def _last_lines(said: str) -> list[str]:
    return [line for line in said.strip().splitlines() if not line.startswith("@")][-6:]
