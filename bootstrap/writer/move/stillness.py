"""Judging whether programs have finished with a folder, without counting on seeing them."""

from __future__ import annotations

import heapq
import stat
import time
from typing import NamedTuple

from .. import open_files
from .mirror import Mirror


class Waits(NamedTuple):
    """In seconds."""

    # Without a change, before the switch and before the originals go.
    quiet: float
    # For that to happen.
    patience: float
    between_looks: float
    # After the switch, if the folder was written to lately.
    hold: float


LOCAL = Waits(quiet=2, patience=30, between_looks=0.2, hold=0)
# Another node sends what it wrote up to 35 seconds later.
NETWORK = Waits(quiet=40, patience=100, between_looks=3, hold=40)
_LATELY = 3600
_NEWEST = 200


class Stillness:
    def __init__(self, mirror: Mirror) -> None:
        self.mirror = mirror
        self._is_local = open_files.is_local(mirror.origin)
        self.waits = LOCAL if self._is_local else NETWORK
        self._last_change = time.monotonic()
        self._newest: list[tuple[int, str]] | None = None

    def note_change(self) -> None:
        self._last_change, self._newest = time.monotonic(), None

    def objection(self, since_switch: float | None) -> str:
        """Empty if nothing speaks against going on."""
        origin = self.mirror.origin
        if user := open_files.user_of(origin):
            return f"{user} is using it"
        if self._newest is None:
            entries = self.mirror.record.entries.items()
            files = ((name, each.original) for name, each in entries if not stat.S_ISDIR(each.original.mode))
            self._newest = heapq.nlargest(_NEWEST, ((each.changed or each.modified, name) for name, each in files))
        if not self._newest:
            return ""
        for _, name in self._newest if self._is_local else ():
            if open_files.is_being_written(f"{origin}/{name}"):
                return f"a program has {name} open for writing"
        changed, name = self._newest[0]
        # By our own watch too, since a file's date may lie in the future.
        age = max((self.mirror.copier.now() - changed) / 1e9, time.monotonic() - self._last_change)
        is_recent = since_switch is not None and since_switch < self.waits.hold and age < _LATELY
        return f"a program may still be writing {name}" if is_recent or age < self.waits.quiet else ""
