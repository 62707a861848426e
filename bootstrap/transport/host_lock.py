"""Keeping two runs, even from two laptops, from changing one account at once."""

import contextlib
import os
import select
import subprocess
import time
from collections.abc import Iterator

from bootstrap.transport.host import Host, HostLost, ended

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
""".encode()


class HostBusy(Exception):
    pass


@contextlib.contextmanager
def host_lock(host: Host, deadline: float) -> Iterator[None]:
    with ended(host.start()) as session:
        assert session.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            session.stdin.write(_HOLD)
            session.stdin.flush()
        if b"@@labstrap-busy" in _verdict(session, deadline):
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


def _verdict(session: "subprocess.Popen[bytes]", deadline: float) -> bytes:
    assert session.stdout is not None
    heard, end = b"", time.monotonic() + deadline
    while b"@@labstrap-held" not in heard and b"@@labstrap-busy" not in heard:
        ready = select.select([session.stdout], [], [], max(0.0, end - time.monotonic()))[0]
        more = os.read(session.stdout.fileno(), 4096) if ready else b""
        if not more:
            raise HostLost("the host stopped answering")
        heard += more
    return heard


def _release(session: "subprocess.Popen[bytes]") -> None:
    assert session.stdin is not None
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        session.stdin.close()
        session.wait(2)
