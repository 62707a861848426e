"""What a move has done so far. It lies in a private folder on the share, with the unfinished copy.

A link beside the original leads there, so the copy is known as ours from any node that has this home.
"""

from __future__ import annotations

import contextlib
import errno
import json
import os
import time
from typing import NamedTuple

from .. import syscalls
from ..disk import POINTER_SUFFIX
from . import trees
from .progress import Progress
from .trees import Identity, Version

_PREFIX = ".labstrap-move-"
_SECONDS_BETWEEN_SAVES = 20
COPYING, PUBLISHED, SWITCHED = "copying", "published", "switched"


class Entry(NamedTuple):
    original: Version
    # What may lie at its place and is ours to replace: two, while one replaces the other. None for a folder.
    copies: tuple[Identity, ...] = ()


class MoveRecord:
    """Saved as lines of JSON, each with what is new. A line that was cut short is skipped."""

    def __init__(self, pointer: str, folder: str, destination: str) -> None:
        self.pointer, self.folder, self.destination = pointer, folder, destination
        self.staging = f"{folder}/copy"
        self.phase = COPYING
        # All of these go by the name relative to the original folder.
        self.entries: dict[str, Entry] = {}
        # What the destination had already: the same file, or a folder to merge into.
        self.shared: set[str] = set()
        # What lies under another name there.
        self.places: dict[str, str] = {}
        self.clashes: list[str] = []
        self._unsaved: dict[str, Entry | None] = {}
        self._saved_shared: set[str] = set()
        self._saved_at = time.monotonic()

    @classmethod
    def create(cls, source: str, destination: str) -> MoveRecord:
        # On the destination's own file system, so that a rename publishes the copy.
        parent = destination if os.path.isdir(destination) else os.path.dirname(destination)
        record = cls(source + POINTER_SUFFIX, f"{parent}/{_PREFIX}{os.urandom(6).hex()}", destination)
        try:
            os.symlink(record.folder, record.pointer)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            # A full home is a common reason to move. A short link needs no block there.
            os.symlink(os.path.basename(record.folder), record.pointer)
        os.mkdir(record.folder, 0o700)
        os.mkdir(record.staging, 0o700)
        os.close(os.open(f"{record.folder}/record", os.O_WRONLY | os.O_CREAT, 0o600))
        return record

    @classmethod
    def load(cls, source: str, destination: str) -> MoveRecord | None:
        """Its destination is empty if nothing of it was saved."""
        pointer = source + POINTER_SUFFIX
        if not os.path.islink(pointer):
            return None
        inside, beside = (
            os.path.join(each, os.readlink(pointer)) for each in (destination, os.path.dirname(destination))
        )
        record = cls(pointer, inside if os.path.isdir(inside) else beside, "")
        with contextlib.suppress(*trees.GONE), open(f"{record.folder}/record", "rb") as lines:
            for line in lines:
                with contextlib.suppress(ValueError):
                    record._read(line)
        record._saved_shared = set(record.shared)
        return record

    def put(self, name: str, entry: Entry) -> None:
        self.entries[name] = self._unsaved[name] = entry

    def forget(self, name: str) -> None:
        self.entries.pop(name, None)
        self._unsaved[name] = None

    def place(self, name: str) -> str:
        """Where its copy belongs now."""
        if self.phase == COPYING:
            return f"{self.staging}/{name}"
        head = name
        while head and head not in self.places:
            head = head.rpartition("/")[0]
        if head not in self.places:
            return f"{self.destination}/{name}".rstrip("/")
        return f"{self.destination}/{self.places[head]}/{name[len(head) :].lstrip('/')}".rstrip("/")

    def redirect(self, name: str, place: str, is_clash: bool) -> None:
        self.places[name] = place[len(self.destination) + 1 :]
        if is_clash:
            self.clashes.append(self.places[name])

    def save(self) -> None:
        """The copies first: the record must not vouch for what a power cut would lose."""
        if self._unsaved:
            syscalls.flush(self.folder)
        self._append(self._unsaved, self.shared - self._saved_shared)
        self._unsaved, self._saved_shared = {}, set(self.shared)
        self._saved_at = time.monotonic()

    def save_now_and_then(self) -> None:
        if time.monotonic() - self._saved_at > _SECONDS_BETWEEN_SAVES:
            self.save()

    def announce(self, name: str, entry: Entry) -> None:
        """Before a step in the destination, so that what it leaves there is known as ours after a kill."""
        self._append({name: entry}, set())

    def discard(self, progress: Progress) -> None:
        if os.path.basename(self.folder).startswith(_PREFIX) and trees.is_folder(self.folder):
            # First, or it would describe a copy that is half deleted.
            with contextlib.suppress(FileNotFoundError):
                os.unlink(f"{self.folder}/record")
            trees.remove_tree(self.folder, progress)
        os.unlink(self.pointer)

    def _append(self, entries: dict[str, Entry | None], shared: set[str]) -> None:
        news = [self.destination, self.phase, self.places, self.clashes, list(shared), entries]
        with open(os.open(f"{self.folder}/record", os.O_WRONLY | os.O_APPEND), "w") as file:
            file.write("\n" + json.dumps(news, check_circular=False, separators=(",", ":")))
            file.flush()
            os.fsync(file.fileno())

    def _read(self, line: bytes) -> None:
        self.destination, self.phase, self.places, self.clashes, shared, entries = json.loads(line)
        self.shared.update(shared)
        for name, entry in entries.items():
            if entry:
                self.entries[name] = Entry(Version(*entry[0]), tuple(map(tuple, entry[1])))
            else:
                self.entries.pop(name, None)
