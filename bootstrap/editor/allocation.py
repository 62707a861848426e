"""A job or a pod in which an editor or a notebook runs."""

import contextlib
import datetime
import functools
import os
import shlex
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator

from bootstrap import interrupts, schedulers
from bootstrap.editor import windows_side
from bootstrap.editor.workplace import Workplace
from bootstrap.engine import submission
from bootstrap.errors import Refusal, Stopped
from bootstrap.features import workplace
from bootstrap.formats.wording import last_lines
from bootstrap.login import login_failures
from bootstrap.login.unreachable import Unreachable
from bootstrap.resources.base import Finding
from bootstrap.schedulers import environment
from bootstrap.schedulers.base import Scheduler
from bootstrap.schedulers.listed import Listed
from bootstrap.state import store
from bootstrap.transport import probe
from bootstrap.transport.guard import guarded
from bootstrap.transport.host import CommandHost, Host, HostLost, Reply, ended
from bootstrap.transport.host_lock import STATE_FOLDER
from bootstrap.waiting import wait_until


class Allocation(Workplace, ABC):
    """A job or a pod. One that this command starts is given back unless it is handed over to an editor."""

    is_job = True
    wait_minutes = 0
    # As the scheduler has last listed it.
    listed: Listed | None = None

    @functools.cached_property
    def scheduler(self) -> Scheduler:
        return schedulers.of(self.context, self.request)

    @abstractmethod
    def find(self) -> bool:
        """Ask the scheduler, and tell whether it runs or is on its way."""

    @abstractmethod
    def start(self) -> None:
        """Submit it."""

    @abstractmethod
    def guard(self) -> tuple[Host, str]:
        """Tell where to run which script to give it back."""

    @abstractmethod
    def connect(self) -> None:
        """Make the way to it, once it runs."""

    def environment(self) -> str:
        return environment.script(self.scheduler)

    def jobs(self, job_id: str = "", before: str = ":") -> tuple[list[Listed], str]:
        """List the member's jobs, or at least this one. Also returns all that was printed, by `before` too."""
        said = submission.on_scheduler(self.session, self.scheduler, f"{before}\n{self.scheduler.queue(job_id, False)}")
        if said.status:
            next_step = f"{self.context.profile.help.network} Try again later.".strip()
            detail = f"the scheduler did not answer: {said.text.strip()[-200:]}"
            raise Unreachable(Finding("unknown", detail, next_step))
        return submission.read_jobs(self.session, self.scheduler, said.text), said.text

    def end(self) -> list[str]:
        """End it, and return the scheduler's complaint if it is still there."""
        host, script = self.guard()
        said = host.run(script, 120)
        return complaint(said) if self.find() else []

    def pause(self, waited: float) -> None:
        submission.usual_pause(waited)

    @contextlib.contextmanager
    def allocated(self, wait_minutes: int, keep: bool) -> Iterator[None]:
        is_new, self.wait_minutes = not self.find(), wait_minutes
        self.is_reused, is_handed_over = not is_new, False
        store.write_private(store.editor_job_file(self.context.name), self.request.workspace.encode())
        # Once an editor has it, the command that started it no longer ends it.
        (host, ending), mark = self.guard(), self._mark()
        unless_handed_over = f"[ -e {mark} ] || {{\n{ending}\n}}"
        guard = guarded(host, unless_handed_over, first=f"rm -f {mark}") if is_new else contextlib.nullcontext()
        with guard as dismiss:
            try:
                if is_new:
                    self.start()
                self._wait(wait_minutes)
                self.connect()
                yield
                is_handed_over = keep
                if keep:
                    host.run(f'umask 077; mkdir -p "$HOME/{STATE_FOLDER}"; : >{mark}', probe.deadline())
            finally:
                # A second Ctrl-C must not leave the job behind.
                with contextlib.suppress(Unreachable, HostLost), interrupts.ignored():
                    if dismiss and not is_handed_over and host.run(f"[ -e {mark} ]", probe.deadline()).status:
                        self.release()
                    if dismiss:
                        dismiss()

    def last_words(self) -> list[str]:
        """Give the last lines of a job that has ended."""
        return []

    def _mark(self) -> str:
        return f'"$HOME/{STATE_FOLDER}/editing-{self.context.name}"'

    def release(self) -> bool:
        was_there = self.find()
        self.guard()[0].run(f"rm -f {self._mark()}", probe.deadline())
        if lines := self.end():
            raise Stopped(
                f"{self.title} could not be ended:",
                *lines,
                next_step=f"Try again: labstrap code {self.context.name} --stop",
            )
        for path in (store.editor_job_file(self.context.name), *store.job_entry_files(self.context.name)):
            path.unlink(missing_ok=True)
        windows_side.write_job_entry(self.context, "", [])
        return was_there

    def _wait(self, minutes: int) -> None:
        began = time.monotonic()

        def is_usable() -> bool:
            is_there, waited = self.find(), time.monotonic() - began
            if self.listed and self.listed.is_usable:
                return True
            if self.listed and self.listed.error:
                stop = f"End this pod: labstrap code {self.context.name} --stop"
                raise self.scheduler.never_starts(self.listed, stop if self.is_reused else "")
            if not is_there and waited > 15:
                next_step = f"Try: labstrap job {self.context.name} --test"
                raise Stopped(f"{self.title} ended before it could be used", *self.last_words(), next_step=next_step)
            waiting = f"Waiting for {self.title}, {waited // 60:.0f} min so far ({self._progress()})"
            self.session.dialogue.progress(waiting if self.is_reused else f"{waiting}; Ctrl-C cancels it")
            return False

        if not wait_until(is_usable, minutes * 60, self.pause):
            outcome = "is still queued" if self.is_reused else "was cancelled"
            detail = f"{self.title} {outcome} after {minutes} minute(s): {self._progress()}"
            raise Unreachable(Finding("unknown", detail, "Ask for less, or for a longer --wait."))

    def _progress(self) -> str:
        if not self.listed:
            return "submitted"
        start = self.listed.expected_start
        return self.listed.progress + (
            f", expected at {datetime.datetime.fromtimestamp(start):%Y-%m-%d %H:%M}" if start else ""
        )


class BehindEntry(Allocation):
    """An allocation that is reached through a Host entry of its own."""

    def authority(self) -> str:
        return f"ssh-remote+{workplace.alias(self.context)}"

    def require_ready(self, folder: str) -> None:
        if login_failures.key_is_locked(self.context):
            key = shlex.quote(self.context.key_path)
            raise Refusal(
                "the way into the job needs your key, which no ssh agent holds", next_step=f"Run: ssh-add {key}"
            )

    def ssh(self, *words: str) -> CommandHost:
        config = []
        if self.context.answers.is_local:
            config = ["-F", str(store.job_entry_files(self.context.name)[0])]
        elif self.context.laptop.redirected:
            config = ["-F", f"{self.context.laptop.home}/.ssh/config"]
        return CommandHost(["ssh", *config, "-T", "-oBatchMode=yes", "-oRemoteCommand=none", *words])

    def inside(self) -> Host:
        return self.ssh(workplace.alias(self.context), "sh -s")

    @contextlib.contextmanager
    def forwarding(self, local: int, remote: int) -> Iterator[int]:
        route = f"-L127.0.0.1:{local}:127.0.0.1:{remote}"
        # cat, so that it ends with labstrap however that ends.
        ssh = self.ssh("-oExitOnForwardFailure=yes", "-oLogLevel=QUIET", route, workplace.alias(self.context), "cat")
        with ended(ssh.start()):
            yield local

    def write_entry(self, options: dict[str, str], keys: list[str]) -> None:
        """Write the Host entry. With no keys, the offered one is recorded, since the way is the verified login."""
        entry_file, known_hosts, _ = store.job_entry_files(self.context.name)
        alias, text = workplace.alias(self.context), workplace.entry(self.context, options, str(known_hosts))
        store.write_private(known_hosts, "".join(f"{alias} {key}\n" for key in keys).encode())
        store.write_private(entry_file, os.fsencode(text))
        self.session.dialogue.progress(f"Connecting to {self.title}")
        checking = f"-oStrictHostKeyChecking={'yes' if keys else 'accept-new'}"
        try:
            self.ssh(checking, "-oHashKnownHosts=no", alias, "sh -s").run(":", probe.deadline() * 3)
        except HostLost as error:
            desk = self.context.profile.help.desk or self.context.profile.help.admin
            next_step = f"Run: labstrap doctor {self.context.name}. If it finds nothing, show this to {desk}."
            raise Stopped(f"there is no way into {self.title}: {error}", next_step=next_step) from None
        if problem := windows_side.write_job_entry(self.context, text, known_hosts.read_text().splitlines()):
            raise Stopped(
                f"Windows's ssh config was left alone: {problem}", next_step="Correct that file, and try again."
            )


def complaint(said: Reply) -> list[str]:
    return last_lines(said.readable + said.err, 3) or ["it is still there"]
