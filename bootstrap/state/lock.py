"""The locks by which runs on one laptop keep out of each other's way. Each ends with its process."""

import contextlib
import importlib
import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from bootstrap import locations
from bootstrap.errors import Refusal
from bootstrap.state import store
from bootstrap.waiting import wait_until
from bootstrap.writer import LocalDisk

if TYPE_CHECKING:
    from filelock import BaseFileLock

_WAIT = "Wait for it to end, then try again."


def try_to_lock(path: Path) -> "BaseFileLock | None":
    """Take a lock, or give None if another process has it."""
    import filelock

    LocalDisk().make_directories(str(path.parent), 0o700)
    try:
        return filelock.FileLock(path, mode=0o600, blocking=False).acquire().lock
    except filelock.Timeout:
        return None


def warm_up() -> None:
    """The library's import is slow, so it overlaps the wait for ssh."""
    threading.Thread(target=importlib.import_module, args=["filelock"]).start()


class Lock:
    """One run at a time changes the laptop's files, which setups share."""

    def __init__(self, setup: str, with_projects: bool = False) -> None:
        """`with_projects` also keeps out the commands that work on one of the setup's projects."""
        self._setup, self._as_loaded, self._with_projects = setup, store.stored(setup), with_projects
        self._taken: list[BaseFileLock] = []
        warm_up()

    def take(self, create: bool) -> None:
        """Without `create`, nothing is written, and a laptop with no lock file is not locked yet."""
        path = locations.state_directory() / "lock"
        if self._taken or not (create or path.exists()):
            return
        projects = sorted(store.project_locks(self._setup).glob("*.lock")) if self._with_projects else []
        for each in (path, *projects):
            if not (taken := try_to_lock(each)):
                self.close()
                raise Refusal(f"{_holder(each) or 'another labstrap run'} is at work here", next_step=_WAIT)
            self._taken.append(taken)
        if store.stored(self._setup) != self._as_loaded:
            raise Refusal(f"another run changed the setup '{self._setup}' meanwhile", next_step="Try again.")

    def close(self) -> None:
        while self._taken:
            self._taken.pop().release()


class ProjectLock:
    """One command at a time sends a project, builds its environment or submits its job. Others wait their turn."""

    def __init__(self, setup: str, project: str) -> None:
        self._path = store.project_locks(setup) / f"{project}.lock"

    @contextlib.contextmanager
    def waited_for(self, command: str, on_waiting: Callable[[str], None]) -> Iterator[None]:
        """Wait for the lock. `on_waiting` is told each holder, as in "`labstrap sync` (process 12, since 10:15)"."""
        named = None

        def pause(_: float) -> None:
            nonlocal named
            if (holder := _holder(self._path) or "another labstrap command") != named:
                on_waiting(named := holder)
            time.sleep(0.05)

        taken = wait_until(lambda: try_to_lock(self._path), math.inf, pause)
        assert taken
        try:
            about = f"`labstrap {command}` (process {os.getpid()}, since {time.strftime('%H:%M')})"
            self._path.with_suffix(".holder").write_text(about)
            yield
        finally:
            self._path.with_suffix(".holder").unlink(missing_ok=True)
            taken.release()

    @contextlib.contextmanager
    def if_free(self) -> Iterator[bool]:
        """Take the lock if it is free, and yield whether it was."""
        taken = try_to_lock(self._path)
        try:
            yield taken is not None
        finally:
            if taken:
                taken.release()


@contextlib.contextmanager
def one_of_few(setup: str, count: int) -> Iterator[bool]:
    """Yields whether this process is among the first that have asked for a place with this setup."""
    places = (store.project_locks(setup) / f"{number}.place" for number in range(count))
    taken = next(filter(None, map(try_to_lock, places)), None)
    try:
        yield taken is not None
    finally:
        if taken:
            taken.release()


def _holder(lock: Path) -> str:
    with contextlib.suppress(OSError):
        return lock.with_suffix(".holder").read_text()
    return ""
