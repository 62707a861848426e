"""The writer as one task on a host, whether Ansible or a script has started it."""

from __future__ import annotations

import contextlib
import fcntl
import os
import signal
import time
from typing import Callable

from .disk import Disk
from .items import Writer

_HOST_LOCK = "~/.local/state/labstrap/host.lock"
_SECONDS_BETWEEN_LOOKS = 0.2


class RunWatch:
    """Tells when the run that started this task has ended. A run holds a lock on the host while it lives."""

    def __init__(self, has_account_lock: bool) -> None:
        self._lock = -1
        self._looked = time.monotonic()
        self._was_told = False
        with contextlib.suppress(OSError):
            self._lock = os.open(os.path.expanduser(_HOST_LOCK), os.O_RDONLY)
        # Plain ansible-playbook takes no lock.
        self._is_unwatched = not has_account_lock or self._lock < 0 or self._is_free()

    def note_ending(self, *_: object) -> None:
        self._was_told = True

    def has_ended(self) -> bool:
        if self._was_told:
            return True
        if self._is_unwatched or time.monotonic() - self._looked < _SECONDS_BETWEEN_LOOKS:
            return False
        self._looked = time.monotonic()
        return self._is_free()

    def _is_free(self) -> bool:
        with contextlib.suppress(OSError):
            fcntl.flock(self._lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            fcntl.flock(self._lock, fcntl.LOCK_UN)
            return True
        return False


def begin(
    disk: Disk, backups: str, stall_seconds: int, show_progress: Callable[[str], object], has_account_lock: bool = True
) -> Writer:
    """Wait for any earlier task, and return a writer that stops between items once the run has ended."""
    watch = RunWatch(has_account_lock)

    def still_working() -> None:
        # An unhandled alarm is fatal, and only a fatal signal ends a wait on a hung NFS server.
        signal.alarm(stall_seconds)
        if watch.has_ended():
            raise SystemExit("the run was interrupted")

    # A task outlives a killed run, so the next run's task waits for it. Locking the home creates no file.
    still_working()
    with contextlib.suppress(OSError):
        fcntl.flock(os.open(os.path.expanduser("~"), os.O_RDONLY), fcntl.LOCK_EX)
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, watch.note_ending)
    if os.getuid() == 0:
        from .admin.items import AdminWriter

        return AdminWriter(disk, backups, still_working, show_progress)
    return Writer(disk, backups, still_working, show_progress)
