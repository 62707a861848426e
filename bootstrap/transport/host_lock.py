"""Keeping two runs, even from two laptops, from changing one account at once."""

import contextlib
from collections.abc import Iterator

from bootstrap.transport.held_session import BUSY, HELD, held_session
from bootstrap.transport.host import Host

STATE_FOLDER = ".local/state/labstrap"

# The lock lives as long as this session's stdin, so it clears itself when its run dies.
# `read` would give up after TMOUT seconds.
_HOLD = f"""hold() {{
  umask 077
  if command -v flock && mkdir -p "$HOME/{STATE_FOLDER}" && command exec 9>>"$HOME/{STATE_FOLDER}/host.lock"; then
    flock -n 9
    [ $? = 1 ] && return 1
  fi
  return 0
}}
if hold >/dev/null 2>&1; then echo {HELD}; head -n 1 >/dev/null; else echo {BUSY}; fi; exit
"""


@contextlib.contextmanager
def host_lock(host: Host, deadline: float) -> Iterator[None]:
    """Raises HostBusy. On a host that allows one session only, just the writer's own lock applies."""
    with held_session(host, _HOLD, deadline, seconds_to_end=2) as release:
        try:
            yield
        finally:
            release()
