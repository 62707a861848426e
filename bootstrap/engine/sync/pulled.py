"""What `pull` and `push` remember on the laptop. Losing it loses no file."""

import contextlib
import hashlib
import json
import os
import time
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from bootstrap.state import store

Direction = Literal["pulled", "pushed"]
# A file that was copied this soon after it was written may be written again under the same time.
_SECONDS_OF_DOUBT = 2


class Copy(NamedTuple):
    """A file of the laptop's, as it was when it was last known to equal the host's. Format 1 has the first two."""

    size: int
    time: int
    inode_time: int = 0
    hash: str = ""
    on_host: str = ""
    is_certain: bool = False


def hash_of(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Copies:
    def __init__(self, setup: str) -> None:
        self._file = store.sent_folder(setup) / "copies.json"
        # `pairs` are sources, each with its copy.
        self._memory: dict[str, Any] = {"pulled": {}, "pushed": {}, "pairs": []}
        with contextlib.suppress(OSError, ValueError, TypeError):
            self._memory |= json.loads(self._file.read_bytes())

    def last_copy(self, path: str) -> Copy | None:
        known = self._memory["pulled"].get(path) or self._memory["pushed"].get(path)
        return Copy(*known) if known else None

    def is_as_pulled(self, path: str, found: os.stat_result) -> bool:
        return path in self._memory["pulled"] and self.is_as_copied(path, found)

    def is_as_copied(self, path: str, found: os.stat_result) -> bool:
        """Its content decides, since `touch` and `git checkout` give a file new times."""
        known = self.last_copy(path)
        if known is None or known.size != found.st_size:
            return False
        if not known.hash:
            return known.time == int(found.st_mtime)
        with contextlib.suppress(OSError):
            return known.inode_time == found.st_ctime_ns or known.hash == hash_of(path)
        return False

    def note(self, direction: Direction, files: Iterable[tuple[str, str]]) -> None:
        """Each is a path here, and the path on the host that it now equals."""
        copies = {}
        for path, on_host in files:
            with contextlib.suppress(OSError):
                found = os.stat(path)
                is_certain = abs(time.time() - found.st_mtime) > _SECONDS_OF_DOUBT
                copies[path] = Copy(
                    found.st_size, int(found.st_mtime), found.st_ctime_ns, hash_of(path), on_host, is_certain
                )
        if not copies:
            return
        # A result that is pushed back stays a result.
        results = (
            copies.keys()
            if direction == "pulled"
            else {each for each in copies if self._is_same_result(each, copies[each])}
        )
        parts: dict[str, Any] = {
            name: {
                path: each for path, each in self._memory[name].items() if path not in copies and os.path.lexists(path)
            }
            for name in ("pulled", "pushed")
        }
        for path, copy in copies.items():
            parts["pulled" if path in results else "pushed"][path] = copy
        self._save(**parts)

    def _is_same_result(self, path: str, copy: Copy) -> bool:
        return path in self._memory["pulled"] and Copy(*self._memory["pulled"][path]).hash == copy.hash

    def is_copy(self, source: str, destination: str) -> bool:
        return [source, destination] in self._memory["pairs"]

    def note_copy(self, source: str, destination: str) -> None:
        if not self.is_copy(source, destination):
            self._save(pairs=[*self._memory["pairs"][-200:], [source, destination]])

    def _save(self, **parts: object) -> None:
        self._memory |= parts
        store.write_private(self._file, json.dumps(self._memory).encode())
