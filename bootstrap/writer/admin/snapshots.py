"""Noting what is at some paths, and putting that back. A snapshot is plain data, so that a child can return it."""

from __future__ import annotations

import contextlib
import os
import stat
from typing import Any, Dict, Iterable, Iterator

from ..disk import Disk

# By path: `link`, or `uid`, `gid` and `mode` with a file's `content`. It is empty for what is absent.
Snapshot = Dict[str, Dict[str, Any]]
# It gives every byte a character of its own.
_BYTES = "latin-1"


def take(paths: Iterable[str]) -> Snapshot:
    """A link's target is noted too, since an edit changes that."""
    return {each: _state(each) for path in paths for each in dict.fromkeys([path, os.path.realpath(path)])}


def with_contents(paths: Iterable[str]) -> Iterator[str]:
    """Give each path, and all that lies below it."""
    for path in paths:
        yield path
        for folder, folders, files in os.walk(path):
            yield from (os.path.join(folder, name) for name in (*folders, *files))


def restore(earlier: Snapshot, disk: Disk, new_paths: Iterable[str] = ()) -> list[str]:
    """Put back what has changed, remove those of `new_paths` that were not noted, and return all these paths."""
    wanted: Snapshot = {**{path: {} for path in new_paths}, **earlier}
    changed = sorted(path for path, state in wanted.items() if _state(path) != state)
    for path in reversed(changed):
        _clear(path, wanted[path], disk)
    for path in changed:
        _put_back(path, wanted[path], disk)
    return changed


def _state(path: str) -> dict[str, Any]:
    with contextlib.suppress(OSError):
        found = os.lstat(path)
        if stat.S_ISLNK(found.st_mode):
            return {"link": os.readlink(path)}
        state: dict[str, Any] = {"uid": found.st_uid, "gid": found.st_gid, "mode": found.st_mode}
        if stat.S_ISREG(found.st_mode):
            with open(path, "rb") as file:
                state["content"] = file.read().decode(_BYTES)
        return state
    return {}


def _clear(path: str, wanted: dict[str, Any], disk: Disk) -> None:
    """Remove what is of another kind than is wanted. A folder goes only if it is empty."""
    if not os.path.lexists(path) or stat.S_IFMT(os.lstat(path).st_mode) == stat.S_IFMT(wanted.get("mode", 0)):
        return
    if os.path.isdir(path) and not os.path.islink(path):
        disk.remove_if_empty(path)
    else:
        disk.remove(path)


def _put_back(path: str, wanted: dict[str, Any], disk: Disk) -> None:
    if "link" in wanted:
        disk.link(path, wanted["link"])
    elif wanted:
        mode = stat.S_IMODE(wanted["mode"])
        if "content" in wanted:
            disk.write(path, wanted["content"].encode(_BYTES), disk.read(path), mode, None)
        elif stat.S_ISDIR(wanted["mode"]):
            disk.make_directories(path, mode)
        if (os.stat(path).st_uid, os.stat(path).st_gid) != (wanted["uid"], wanted["gid"]):
            os.chown(path, wanted["uid"], wanted["gid"])
        os.chmod(path, mode)
