"""Where an editor or a notebook runs: on the login host (`Workplace`), or in a job or pod (`Allocation`)."""

import contextlib
import os
import shlex
from collections.abc import Iterator

from bootstrap import interrupts
from bootstrap.engine import submission
from bootstrap.engine.session import Session
from bootstrap.engine.submission import logged_in
from bootstrap.errors import Refusal, Stopped
from bootstrap.features import modules, project, python, workplace
from bootstrap.jobs import environment, windows_side
from bootstrap.login import login_failures
from bootstrap.login.access import Unreachable
from bootstrap.resources.base import Finding
from bootstrap.schedulers.job_limits import Request
from bootstrap.state import store
from bootstrap.transport import probe
from bootstrap.transport.guard import guarded
from bootstrap.transport.host import CommandHost, Host, HostLost, Reply, SshHost, ended
from bootstrap.transport.host_lock import STATE_FOLDER


class Workplace:
    def __init__(self, session: Session, request: Request, workspace: str = "") -> None:
        self.session, self.request, self.workspace = session, request, workspace
        self.context = session.project_context()
        # What the person is told: where it is, and whether it was there already.
        self.title = session.host_label
        self.is_reused = False

    def commands(self) -> list[str]:
        """What getting it would run."""
        return []

    @contextlib.contextmanager
    def allocated(self, wait_minutes: int, keep: bool) -> Iterator[None]:
        logged_in(self.session)
        yield

    def require_ready(self, folder: str) -> None:
        """Refuse now what would otherwise fail after the wait."""

    def release(self) -> bool:
        """Returns whether there was anything to give back."""
        return False

    def authority(self) -> str:
        """As VS Code names the remote; empty for this machine."""
        return "" if self.context.answers.is_local else f"ssh-remote+{self.context.name}"

    def directions(self, folder: str) -> str:
        """What the person must do in the editor, where no address leads there."""
        return ""

    def folder(self, path: str | None) -> str:
        usual = project.folder(self.context) or self.context.work_folder
        return os.path.normpath(os.path.join(self.context.work_folder, self.context.path(path or usual)))

    def interpreter(self) -> str:
        prefix = python.env_path(self.context)
        return f"{prefix}/bin/python" if prefix else ""

    def activation(self) -> list[str]:
        return [*modules.activation_in_bash(self.context), environment.on_login_host(self.context)]

    def files(self) -> Host:
        """A shell that sees its files."""
        return logged_in(self.session)

    def inside(self) -> Host:
        """A shell within its allocation."""
        return self.files()

    @contextlib.contextmanager
    def forwarding(self, local: int, remote: int) -> Iterator[int]:
        """Yields the port on this machine."""
        host, route = logged_in(self.session), f"-L127.0.0.1:{local}:127.0.0.1:{remote}"
        if not isinstance(host, SshHost):
            yield remote
            return
        if not host.control("forward", route):
            raise Stopped(f"ssh could not forward the port {local}", next_step="Choose another with --local-port.")
        try:
            yield local
        finally:
            host.control("cancel", route)


class Allocation(Workplace):
    """A job or a pod. One that this run starts is given back unless the run hands it over."""

    wait_minutes = 0

    def find(self) -> str:
        """Its state: "running", any words for waiting, or nothing if there is none."""
        raise NotImplementedError

    def start(self) -> None:
        raise NotImplementedError

    def guard(self) -> tuple[Host, str]:
        """Where to run which script to give it back."""
        raise NotImplementedError

    def connect(self) -> None:
        """Make the way to it, once it runs."""

    def require_hope(self) -> None:
        """Stop now, if what `find` last saw will never run."""

    def end(self) -> list[str]:
        """Returns the complaint, if it is still there."""
        host, script = self.guard()
        said = host.run(script, 120)
        return complaint(said) if self.find() else []

    def pause(self, waited: float) -> None:
        submission.usual_pause(waited)

    @contextlib.contextmanager
    def allocated(self, wait_minutes: int, keep: bool) -> Iterator[None]:
        is_new, self.wait_minutes = not self.find(), wait_minutes
        self.is_reused, is_handed_over = not is_new, False
        store.write_private(store.editor_job_file(self.context.name), self.workspace.encode())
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
        """Of one that has ended."""
        return []

    def _mark(self) -> str:
        return f'"$HOME/{STATE_FOLDER}/editing-{self.context.name}"'

    def release(self) -> bool:
        was_there = bool(self.find())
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
        def look(waited: float) -> str | None:
            if (state := self.find()) == "running":
                return None
            self.require_hope()
            if not state and waited > 15:
                next_step = f"Try: labstrap job {self.context.name} --test"
                raise Stopped(f"{self.title} ended before it could be used", *self.last_words(), next_step=next_step)
            waiting = f"Waiting for {self.title}, {waited // 60:.0f} min so far ({state or 'submitted'})"
            self.session.dialogue.progress(waiting if self.is_reused else f"{waiting}; Ctrl-C cancels it")
            return state

        def give_up(state: str) -> Finding:
            detail = (
                f"{self.title} {'is still queued' if self.is_reused else 'was cancelled'} after {minutes} minute(s)"
            )
            return Finding("unknown", f"{detail}: {state}", "Ask for less, or for a longer --wait.")

        submission.wait(minutes, look, give_up, self.pause)


class BehindEntry(Allocation):
    """One that is reached through a Host entry of its own."""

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
        """With no keys, the one that is offered is recorded: for an entry whose way is itself the verified login."""
        entry_file, known_hosts = store.job_entry_files(self.context.name)
        alias, text = workplace.alias(self.context), workplace.entry(self.context, options, str(known_hosts))
        store.write_private(known_hosts, "".join(f"{alias} {key}\n" for key in keys).encode())
        store.write_private(entry_file, os.fsencode(text))
        self.session.dialogue.progress(f"Connecting to {self.title}")
        checking = f"-oStrictHostKeyChecking={'yes' if keys else 'accept-new'}"
        try:
            self.ssh(checking, "-oHashKnownHosts=no", alias, "sh -s").run(":", probe.deadline() * 3)
        except HostLost as error:
            desk = self.context.profile.help.desk or self.context.profile.help.admin
            next_step = (
                f"Run: labstrap doctor {self.context.name}. If it finds nothing, "
                f"ask {desk} whether ssh into a job is allowed."
            )
            raise Stopped(f"ssh cannot get into {self.title}: {error}", next_step=next_step) from None
        if problem := windows_side.write_job_entry(self.context, text, known_hosts.read_text().splitlines()):
            raise Stopped(f"Windows's ssh config was left alone: {problem}", next_step="Mend it, and try again.")


def complaint(said: Reply) -> list[str]:
    return (said.out.decode(errors="replace") + said.err).strip().splitlines()[-3:] or ["it is still there"]
