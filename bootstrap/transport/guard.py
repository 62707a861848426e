"""A script that the host runs if labstrap vanishes, as with a dropped connection or kill -9."""

import contextlib
from collections.abc import Callable, Iterator

from bootstrap.transport import probe
from bootstrap.transport.host import Host
from bootstrap.transport.open_shell import DISMISSED, READY, open_shell


@contextlib.contextmanager
def guarded(host: Host, script: str, first: str = ":") -> Iterator[Callable[[], None]]:
    """Yields the function that dismisses it. Leaving without that call runs the script."""
    # Not `read`, which bash ends after TMOUT seconds.
    program = f"""trap '' HUP PIPE
{first}
guard() {{ echo {READY}; word=$(head -n 1); [ "$word" = {DISMISSED} ] || {{\n{script}\n}} </dev/null >/dev/null 2>&1; }}
guard; exit
"""
    with open_shell(host, program, probe.deadline(), seconds_to_end=5) as session:
        yield session.dismiss
