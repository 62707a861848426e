"""Fetching the progress of a move from the hosts, since Ansible says nothing until a task has ended."""

import contextlib
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from bootstrap.transport import probe
from bootstrap.transport.host import Host, HostLost, ended, read_until, send
from bootstrap.transport.shell_library import Library
from bootstrap.writer.move.progress import PROGRESS_FILE

_LISTEN = Library(__file__, "move_progress.sh").script("listen", PROGRESS_FILE) + "; exit\n"
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 5.0
_AT_ONCE = 20

Listener = subprocess.Popen[bytes]


@contextlib.contextmanager
def relayed(hosts: Sequence[Host], progress: Callable[[str], None]) -> Iterator[None]:
    """A host that cannot be listened to only shows no progress."""
    with contextlib.ExitStack() as stack:
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            started = [each for each in pool.map(_listen, hosts) if each]
        for listener, closing in started:
            stack.enter_context(closing)
            stack.callback(_dismiss, listener)
        is_over = threading.Event()
        stack.callback(is_over.set)
        if started:
            listeners = [listener for listener, _ in started]
            threading.Thread(target=_relay, args=[listeners, progress, is_over], daemon=True).start()
        yield


def pause_after(seconds: float) -> float:
    """The time until the next line of progress. It grows, since without a terminal each is a line of the log."""
    return min(_LONGEST_PAUSE, _FIRST_PAUSE + seconds / 20)


def _listen(host: Host) -> tuple[Listener, contextlib.ExitStack] | None:
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(ended(host.start()))
        try:
            send(listener, _LISTEN)
            read_until(listener, b"@@labstrap-listening", probe.deadline())
            # Where sessions are few, it must not take the one that Ansible needs.
            host.run(":", probe.deadline())
        except HostLost:
            _dismiss(listener)
            return None
        return listener, stack.pop_all()


def _dismiss(listener: Listener) -> None:
    assert listener.stdin is not None
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        listener.stdin.close()
        listener.wait(1)


def _relay(listeners: list[Listener], progress: Callable[[str], None], is_over: threading.Event) -> None:
    shown, since = "", 0.0
    while not is_over.wait(pause_after(time.monotonic() - since if shown else 0)):
        lines = [line for listener in list(listeners) if (line := _ask(listener, listeners))]
        others = f" (and on {len(lines) - 1} more)" if len(lines) > 1 else ""
        if lines and lines[0] + others != shown and not is_over.is_set():
            shown, since = lines[0] + others, since or time.monotonic()
            progress(shown)


def _ask(listener: Listener, listeners: list[Listener]) -> str:
    try:
        send(listener, "\n")
        return read_until(listener, rb"@@labstrap-at (.*)\n", probe.deadline())[1].decode(errors="replace").strip()
    # The last two, once it has been closed.
    except (HostLost, OSError, ValueError):
        listeners.remove(listener)
        return ""
