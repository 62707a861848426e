"""A shell that stays open on the host beside the work, and so learns when labstrap has gone."""

import contextlib
import subprocess
import threading
from collections.abc import Iterator

from bootstrap.transport.host import Host, HostLost, ended, read_until, send

# The script prints one of these. After READY it reads lines, and the last is DISMISSED unless labstrap has vanished.
READY, BUSY = "@@labstrap-ready", "@@labstrap-busy"
DISMISSED = "dismissed"


class HostBusy(Exception):
    pass


class OpenShell:
    def __init__(self, process: "subprocess.Popen[bytes]", seconds_to_end: float) -> None:
        self._process, self._seconds_to_end = process, seconds_to_end
        self._is_dismissed = False

    def dismiss(self) -> None:
        self._is_dismissed = True
        send(self._process, f"{DISMISSED}\n")
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(self._seconds_to_end)

    def ask(self, line: str, mark: str, deadline: float) -> str:
        """Send a line, and give the rest of the line that begins with `mark`. Raises HostLost."""
        if self._is_dismissed:
            raise HostLost("the host had no room for this session")
        send(self._process, f"{line}\n")
        return read_until(self._process, f"{mark}(.*)\n".encode(), deadline)[1].decode(errors="replace")

    def has_lapsed(self) -> bool:
        return not self._is_dismissed and self._process.poll() is not None

    @contextlib.contextmanager
    def beating(self, pause: float) -> Iterator[None]:
        is_over = threading.Event()

        def beat() -> None:
            # Raised once the pipe has been closed.
            with contextlib.suppress(ValueError):
                while not is_over.wait(pause):
                    send(self._process, "beat\n")

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            is_over.set()


@contextlib.contextmanager
def open_shell(host: Host, script: str, deadline: float, seconds_to_end: float) -> Iterator[OpenShell]:
    """Raises HostBusy with the rest of the line that says so."""
    with ended(host.start()) as process:
        session = OpenShell(process, seconds_to_end)
        send(process, script)
        if (said := read_until(process, f"{READY}|{BUSY}(.*)\n".encode(), deadline)[1]) is not None:
            raise HostBusy(said.decode(errors="replace").strip())
        try:
            host.run(":", deadline)
        except HostLost:
            # With MaxSessions 1 this session would shut out the work.
            session.dismiss()
        yield session
