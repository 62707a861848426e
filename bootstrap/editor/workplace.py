"""Where an editor or a notebook runs. This is the login host, and `allocation` adds jobs and pods."""

import contextlib
import os
from collections.abc import Iterator

from bootstrap import schedulers
from bootstrap.engine.session import Session
from bootstrap.errors import Stopped
from bootstrap.features import project, python
from bootstrap.features.context import Context
from bootstrap.schedulers import environment
from bootstrap.schedulers.direct import Direct
from bootstrap.schedulers.request import Request
from bootstrap.transport.host import Host, SshHost


class Workplace:
    is_job = False

    def __init__(self, session: Session, context: Context, request: Request) -> None:
        self.session = session
        self.context = context
        self.request = request
        # What the person is told: where it is, and whether it was there already.
        self.title = session.host_label
        self.is_reused = False

    def commands(self) -> list[str]:
        """List what getting it would run."""
        return []

    @contextlib.contextmanager
    def allocated(self, wait_minutes: int, keep: bool) -> Iterator[None]:
        self.session.logged_in()
        yield

    def require_ready(self, folder: str) -> None:
        """Refuse now what would otherwise fail after the wait."""

    def release(self) -> bool:
        """Give it back, and tell whether there was anything to give back."""
        return False

    def authority(self) -> str:
        """Name the remote as VS Code does. It is empty for the laptop."""
        return "" if self.context.answers.is_local else f"ssh-remote+{self.context.name}"

    def directions(self, folder: str) -> str:
        """Say what the person must do in the editor, where no address leads there."""
        return ""

    def folder(self, path: str | None) -> str:
        usual = project.folder(self.context) or self.context.work_folder
        return os.path.normpath(os.path.join(self.context.work_folder, self.context.path(path or usual)))

    def interpreter(self) -> str:
        prefix = python.env_path(self.context)
        return f"{prefix}/bin/python" if prefix else ""

    def environment(self) -> str:
        """Write the lines of bash that enter the environment there."""
        return environment.on_login_host(self.context)

    def taking_gpus(self) -> str:
        """Write the lines by which a service gets the GPUs that were asked for, where no scheduler has given them."""
        is_asked = self.request.gpus and not self.context.answers.holds("scheduler")
        return Direct(self.context, self.request).taking_cards() if is_asked else ":"

    def require_gpus(self) -> None:
        """Refuse a service that would wait for more GPUs than the host has."""
        if self.request.gpus and not self.context.answers.holds("scheduler"):
            direct = Direct(self.context, self.request)
            if refusal := direct.refusal(self.session.run_on_host(direct.before_shell()).text):
                raise refusal

    def wrap(self) -> str:
        """Write what goes before a program to run it in the lab's container."""
        return schedulers.of(self.context).wrap(has_tty=False)

    def files(self) -> Host:
        """Give a shell that sees its files."""
        return self.session.logged_in()

    def inside(self) -> Host:
        """Give a shell within its allocation."""
        return self.files()

    def ssh_host(self) -> Host:
        """Give the machine whose ports `forwarding` reaches."""
        return self.session.logged_in()

    @contextlib.contextmanager
    def forwarding(self, local: int, remote: int) -> Iterator[int]:
        """Forward a port, and yield its number on the laptop."""
        host, route = self.ssh_host(), f"-L127.0.0.1:{local}:127.0.0.1:{remote}"
        if not isinstance(host, SshHost):
            yield remote
            return
        if not host.control("forward", route):
            raise Stopped(f"ssh could not forward the port {local}", next_step="Choose another with --local-port.")
        try:
            yield local
        finally:
            host.control("cancel", route)
