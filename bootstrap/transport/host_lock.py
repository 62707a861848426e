"""Keeping two runs, even from two laptops, from changing one account at once."""

import contextlib
import math
import platform
import shlex
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from bootstrap.formats.diffs import printable
from bootstrap.transport.host import Host
from bootstrap.transport.open_shell import HostBusy, OpenShell, open_shell

STATE_FOLDER = ".local/state/labstrap"
ACCOUNT_LOCK = "host"


@contextlib.contextmanager
def host_lock(
    host: Host, deadline: float, on_wait: Callable[[str], None] = lambda _: None, name: str = ACCOUNT_LOCK
) -> Iterator[OpenShell]:
    """Raises HostBusy with the holder's name. On a host that allows one session only, just the writer's lock applies.

    The lock ends with its run, or once that has been silent for twice the deadline.
    """
    patience, pause = math.ceil(2 * deadline), min(deadline / 4, 2)
    with contextlib.ExitStack() as stack:
        end, first_beat = time.monotonic() + patience + deadline, ""
        while True:
            try:
                session = stack.enter_context(open_shell(host, _script(name, patience), deadline, seconds_to_end=2))
                break
            except HostBusy as busy:
                beat, _, holder = printable(str(busy)).partition(" ")
            if not holder or first_beat not in ("", beat) or time.monotonic() > end:
                raise HostBusy(holder)
            first_beat = beat
            on_wait(f"Waiting up to {patience} s to see whether the run on {holder} is still alive")
            time.sleep(1.5 * pause)
        stack.callback(session.dismiss)
        stack.enter_context(session.beating(pause))
        yield session


def _script(name: str, patience: int) -> str:
    holder = f"{platform.node()} (begun at {time.strftime('%H:%M %Z')})"
    settings = f'folder="$HOME/{STATE_FOLDER}" name={name} holder={shlex.quote(holder)} patience={patience}\n'
    return f"{settings}{Path(__file__).with_suffix('.sh').read_text()}hold; exit\n"
