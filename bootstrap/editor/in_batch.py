"""A service's job on a batch scheduler that gives a terminal, but no way to join a job that is running."""

import contextlib
import functools
import os
import secrets
import shlex
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bootstrap import interrupts, schedulers
from bootstrap.editor import node_server
from bootstrap.editor.workplace import Workplace
from bootstrap.engine import submission
from bootstrap.engine.submission import NotAccepted
from bootstrap.features import host_entries
from bootstrap.formats import quoting
from bootstrap.login.unreachable import Unreachable
from bootstrap.resources.base import Finding
from bootstrap.schedulers import environment
from bootstrap.schedulers.base import Scheduler
from bootstrap.transport.guard import guarded
from bootstrap.transport.host import CommandHost, Host, HostLost, SshHost, ended, read_until, send
from bootstrap.waiting import wait_until

_ALIAS = "job"


class InteractiveJob(Workplace):
    """The job is the one that `shell` gets. It runs an ssh server, and ends with the one connection to that."""

    is_job = True
    _inside: SshHost

    @functools.cached_property
    def scheduler(self) -> Scheduler:
        # Grid Engine lists only ten letters of a name.
        return schedulers.of(self.context, replace(self.request, name=f"ls{secrets.token_hex(4)}"))

    def commands(self) -> list[str]:
        self.scheduler.require_allowed()
        return [self.scheduler.shell("sshd -i", has_tty=False)]

    def environment(self) -> str:
        return environment.script(self.scheduler)

    def files(self) -> Host:
        return self._inside

    def ssh_host(self) -> Host:
        return self._inside

    @contextlib.contextmanager
    def allocated(self, wait_minutes: int, keep: bool) -> Iterator[None]:
        session, name = self.session, self.scheduler.request.name
        removal = f"rm -rf {shlex.quote(node_server.folder(session, name))}"
        with (
            tempfile.TemporaryDirectory(prefix="labstrap-", dir="/tmp") as private,
            guarded(session.logged_in(), removal),
            ended(CommandHost(self._connecting(Path(private))).start()) as process,
        ):
            self._inside = SshHost(f"{private}/master")
            session.dialogue.progress("Waiting for a job; Ctrl-C cancels it")
            try:
                if not wait_until(lambda: process.poll() is not None or self._inside.is_open(), wait_minutes * 60, 0.2):
                    detail = f"the job was cancelled after {wait_minutes} minute(s) in the queue"
                    raise Unreachable(Finding("unknown", detail, "Ask for less, or for a longer --wait."))
                try:
                    send(process, "echo @@node=$(uname -n)\n")
                    node = read_until(process, rb"@@node=(.+)\n", 60)[1]
                    self.title = f"a job on {os.fsdecode(node)}"
                except HostLost as error:
                    raise NotAccepted("the job", str(error)) from None
                yield
            finally:
                with contextlib.suppress(Unreachable, HostLost), interrupts.ignored():
                    self._cancel()

    def _connecting(self, private: Path) -> list[str]:
        session, name = self.session, self.scheduler.request.name
        public_key = node_server.new_key(private / "key")
        keys = node_server.prepare(session, name, public_key, lambda script: self.scheduler.shell(script, False))
        (private / "known_hosts").write_text("".join(f"{_ALIAS} {key}\n" for key in keys))
        way, login = node_server.entering(session, name), session.logged_in()
        if isinstance(login, SshHost):
            way = ["ssh", *login.riding_options(), "-T", "labstrap", quoting.for_any_shell(shlex.join(way))]
        options = {
            "ProxyCommand": host_entries.proxy_command(way),
            "UserKnownHostsFile": private / "known_hosts",
            "StrictHostKeyChecking": "yes",
            "IdentityFile": private / "key",
            "IdentitiesOnly": "yes",
            "BatchMode": "yes",
            "User": session.setup.host_facts.user,
            "ControlMaster": "yes",
            "ControlPath": private / "master",
        }
        # Its shell reads from labstrap, so that the job ends however labstrap does.
        return ["ssh", "-F", os.devnull, "-T", *(f"-o{key}={value}" for key, value in options.items()), _ALIAS, "sh -s"]

    def _cancel(self) -> None:
        """One that still waits would not notice that nobody listens until it had started."""
        session, scheduler = self.session, self.scheduler
        said = submission.on_scheduler(session, scheduler, scheduler.queue(with_past=False))
        for job in [] if said.status else scheduler.read_queue(said.text):
            if job.name == scheduler.request.name and job.is_live:
                submission.on_scheduler(session, scheduler, scheduler.cancel(job.id))
