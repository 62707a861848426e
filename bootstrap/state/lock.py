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

_WAIT = "Let it finish, or stop it with Ctrl-C in its terminal. Then try again."
_UNNAMED = "another labstrap run"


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
    """One run at a time works on a setup, and one at a time changes the laptop's files, which setups share."""

    def __init__(self, setup: str, with_projects: bool = False) -> None:
        """`with_projects` also keeps out the commands that work on one of the setup's projects."""
        self._setup, self._as_loaded, self._with_projects = setup, store.stored(setup), with_projects
        self._others_as_loaded = self._others()
        self._taken: dict[Path, BaseFileLock] = {}
        warm_up()

    def take(self, create: bool) -> None:
        """Lock the setup. Without `create`, nothing is written, and a setup with no lock file is not locked yet."""
        path = store.lock_file(self._setup)
        if path in self._taken or not (create or path.exists()):
            return
        projects = sorted(store.project_locks(self._setup).glob("*.lock")) if self._with_projects else []
        for each in (path, *projects):
            self._take(each, None)
        if store.stored(self._setup) != self._as_loaded:
            raise Refusal(f"another run changed the setup '{self._setup}' meanwhile", next_step="Try again.")

    def take_laptop(self, create: bool, on_waiting: Callable[[str], None] | None) -> None:
        """Lock the laptop's files, just before they change. With `on_waiting`, another setup's run is waited for."""
        path = locations.state_directory() / "lock"
        if path not in self._taken and (create or path.exists()):
            self._take(path, on_waiting)

    def others_were_saved(self) -> bool:
        """Tell whether another setup was saved or removed since this command began."""
        return self._others() != self._others_as_loaded

    def close(self) -> None:
        while self._taken:
            _release(*self._taken.popitem())

    def _take(self, path: Path, on_waiting: Callable[[str], None] | None) -> None:
        if not (taken := _waited_for(path, on_waiting) if on_waiting else try_to_lock(path)):
            self.close()
            raise Refusal(f"{_holder(path)} is at work on this laptop", next_step=_WAIT)
        self._taken[path] = taken
        _sign(path, f"{_UNNAMED} for '{self._setup}'")

    def _others(self) -> dict[str, bytes | None]:
        return {name: store.stored(name) for name in store.names() if name != self._setup}


class ProjectLock:
    """One command at a time sends a project, builds its environment or submits its job. Others wait their turn."""

    def __init__(self, setup: str, project: str) -> None:
        self._path = store.project_locks(setup) / f"{project}.lock"

    @contextlib.contextmanager
    def waited_for(self, command: str, on_waiting: Callable[[str], None]) -> Iterator[None]:
        """Wait for the lock. `on_waiting` is told each holder, as in "`labstrap sync` (process 12, since 10:15)"."""
        taken = _waited_for(self._path, on_waiting)
        try:
            _sign(self._path, f"`labstrap {command}`")
            yield
        finally:
            _release(self._path, taken)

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


def _waited_for(path: Path, on_waiting: Callable[[str], None]) -> "BaseFileLock":
    named = None

    def pause(_: float) -> None:
        nonlocal named
        if (holder := _holder(path)) != named:
            on_waiting(named := holder)
        time.sleep(0.05)

    taken = wait_until(lambda: try_to_lock(path), math.inf, pause)
    assert taken
    return taken


def _sign(lock: Path, who: str) -> None:
    """Name the holder for those who find the lock taken. A full disk must not stop a run that would free it."""
    with contextlib.suppress(OSError):
        about = f"{who} (process {os.getpid()}, since {time.strftime('%H:%M')})"
        lock.with_suffix(".holder").touch(0o600)
        lock.with_suffix(".holder").write_text(about)


def _release(lock: Path, taken: "BaseFileLock") -> None:
    lock.with_suffix(".holder").unlink(missing_ok=True)
    taken.release()


def _holder(lock: Path) -> str:
    with contextlib.suppress(OSError):
        return lock.with_suffix(".holder").read_text() or _UNNAMED
    return _UNNAMED
