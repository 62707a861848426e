"""Keeping two runs, even from two laptops, from changing one account at once."""

import contextlib
import subprocess
from collections.abc import Iterator

from bootstrap.transport.host import Host, HostLost, ended, read_until, send

STATE_FOLDER = ".local/state/labstrap"

# The lock lives as long as this session's stdin, so it clears itself when its run dies.
_HOLD = f"""hold() {{
  umask 077
  if command -v flock && mkdir -p "$HOME/{STATE_FOLDER}" && command exec 9>>"$HOME/{STATE_FOLDER}/host.lock"; then
    flock -n 9
    [ $? = 1 ] && return 1
  fi
  return 0
}}
if hold >/dev/null 2>&1; then echo @@labstrap-held; read -r _; else echo @@labstrap-busy; fi; exit
"""


class HostBusy(Exception):
    pass


@contextlib.contextmanager
def host_lock(host: Host, deadline: float) -> Iterator[None]:
    with ended(host.start()) as session:
        send(session, _HOLD)
        if read_until(session, rb"@@labstrap-(held|busy)", deadline)[1] == b"busy":
            raise HostBusy
        try:
            host.run(":", deadline)
        except HostLost:
            # With MaxSessions 1 the lock would shut out the work. The writer's own lock still applies.
            _release(session)
        try:
            yield
        finally:
            _release(session)


def _release(session: "subprocess.Popen[bytes]") -> None:
    assert session.stdin is not None
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        session.stdin.close()
        session.wait(2)
