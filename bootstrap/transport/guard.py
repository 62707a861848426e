"""A script that the host runs if labstrap vanishes, as with a dropped connection or kill -9."""

import contextlib
import subprocess
from collections.abc import Callable, Iterator

from bootstrap.transport import probe
from bootstrap.transport.host import Host, HostLost, ended, read_until, send


@contextlib.contextmanager
def guarded(host: Host, script: str, first: str = ":") -> Iterator[Callable[[], None]]:
    """Yields the function that dismisses it. Leaving without that call runs the script."""
    program = f"""trap '' HUP PIPE
{first}
guard() {{ echo @@guarding; read -r word; [ "$word" = dismissed ] || {{\n{script}\n}} </dev/null >/dev/null 2>&1; }}
guard; exit
"""
    with ended(host.start()) as session:
        send(session, program)
        read_until(session, rb"@@guarding", probe.deadline())
        try:
            host.run(":", probe.deadline())
        except HostLost:
            # With MaxSessions 1 the guard would shut out the work.
            _dismiss(session)
        yield lambda: _dismiss(session)


def _dismiss(session: "subprocess.Popen[bytes]") -> None:
    send(session, "dismissed\n")
    with contextlib.suppress(subprocess.TimeoutExpired):
        session.wait(5)
