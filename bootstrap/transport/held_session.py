"""A shell that stays open on the host beside the work, and so learns when labstrap has gone."""

import contextlib
import subprocess
from collections.abc import Callable, Iterator

from bootstrap.transport.host import Host, HostLost, ended, read_until, send

# The script prints one of these. After HELD it reads a line, which is DISMISSED unless labstrap has vanished.
HELD, BUSY = "@@labstrap-held", "@@labstrap-busy"
DISMISSED = "dismissed"


class HostBusy(Exception):
    pass


@contextlib.contextmanager
def held_session(host: Host, script: str, deadline: float, seconds_to_end: float) -> Iterator[Callable[[], None]]:
    """Yields the function that dismisses it."""
    with ended(host.start()) as session:

        def dismiss() -> None:
            send(session, f"{DISMISSED}\n")
            with contextlib.suppress(subprocess.TimeoutExpired):
                session.wait(seconds_to_end)

        send(session, script)
        if read_until(session, f"{HELD}|{BUSY}".encode(), deadline)[0] == BUSY.encode():
            raise HostBusy
        try:
            host.run(":", deadline)
        except HostLost:
            # With MaxSessions 1 this session would shut out the work.
            dismiss()
        yield dismiss
