"""The empty homes in which a rehearsal takes place, on the laptop and on the host."""

import contextlib
import os
import secrets
import shlex
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence

from bootstrap.errors import Stopped
from bootstrap.features.throwaway import PREFIX, Throwaway
from bootstrap.transport.host import Host, SshHost, T
from bootstrap.transport.shell_library import Library

_SHELL, _ENTER = Library(__file__, "stage.sh"), Library(__file__, "enter.sh")
_SECONDS, _CLEARING_SECONDS = 60, 900
# By these, a program on the laptop would find the tester's own settings, agent or keyring.
_TESTERS_OWN = ("XDG_", "ZDOTDIR", "SSH_AUTH_SOCK", "KUBECONFIG", "DOCKER_CONFIG", "RUNAI_", "VSCODE_", "DBUS_")


class _Connection(Host):
    """The tester's own connection. With a `home`, every script and Ansible find that one through it."""

    def __init__(self, real: Host, environment: dict[str, str], home: str = "") -> None:
        self._real, self._environment, self._home = real, environment, home
        self._entering = ["sh", f"{home}/.enter"] if home else []

    def shell_argv(self, prefix: Sequence[str] = ()) -> list[str]:
        # ssh joins its words for a shell.
        entering = map(shlex.quote, self._entering) if isinstance(self._real, SshHost) else self._entering
        return self._real.shell_argv([*entering, *prefix])

    def ansible_variables(self) -> dict[str, str]:
        shell = shlex.join([*self._entering, "sh"])
        own = {"ansible_shell_executable": shell, "ansible_remote_tmp": f"{self._home}/.ansible"}
        return self._real.ansible_variables() | own

    def environment(self) -> dict[str, str]:
        return self._environment

    def opening(self) -> bytes:
        return self._real.opening()

    def with_room(self, attempt: Callable[[], T]) -> T:
        return self._real.with_room(attempt)


class HostStage:
    def __init__(self, real: Host) -> None:
        self._given = real
        # As it is before the laptop's home is swapped, since `host: local` has no other.
        self._real = _Connection(real, real.environment())
        self._name = PREFIX + secrets.token_hex(4)
        # The hidden folders in which the rehearsal may write.
        self.ready: set[str] = set()
        self._tried: set[str] = set()

    def begin(self) -> tuple[Throwaway, Host]:
        reply = self._real.run(_SHELL.script("begin", self._name, PREFIX, _ENTER.text), _SECONDS)
        if reply.status:
            problem = f"no throwaway home can be made in yours: {reply.err}"
            raise Stopped(problem, next_step="Make room in your home on the host.")
        user, home = reply.text.splitlines()[-2:]
        throwaway = Throwaway(self._name, user, os.path.normpath(home))
        self.ready.add(throwaway.home)
        return throwaway, _Connection(self._given, self._real.environment(), throwaway.home)

    def prepare(self, roots: set[str], member_folder: str) -> bool:
        """Make the hidden folders, except the member's own, which is the setup's work. Tell whether any was new."""
        if not (due := sorted(roots - self.ready - self._tried)):
            return False
        self._tried.update(due)
        reply = self._real.run(_SHELL.script("prepare", self._name, member_folder, *due), _SECONDS)
        self.ready.update(reply.text.splitlines())
        return True

    def leading_out(self, paths: Iterable[str]) -> set[str]:
        """Give those of the paths that a link on the host leads out of the hidden folders."""
        return set(self._real.run(_SHELL.script("leading_out", self._name, *paths), _SECONDS).text.splitlines())

    def clear_away(self) -> list[str]:
        """Remove all that was made, and give the folders that could not be."""
        return self._real.run(_SHELL.script("clear_away", self._name), _CLEARING_SECONDS).text.splitlines()


@contextlib.contextmanager
def empty_laptop_home() -> Iterator[str]:
    """Give this process, and all that it starts, a home with nothing in it."""
    earlier = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="labstrap-test-", ignore_cleanup_errors=True) as folder:
        home = os.path.realpath(folder)
        try:
            for name in (name for name in earlier if name.startswith(_TESTERS_OWN)):
                del os.environ[name]
            os.environ["HOME"] = home
            yield home
        finally:
            os.environ.update(earlier)
