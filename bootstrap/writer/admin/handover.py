"""Copying a leaver's folder into an archive, or to another member. The original is only read.

The leaver's rights read it and the receiver's write it, so it works where root is squashed, and no link that either
has planted leads anywhere that they could not reach themselves.
"""

from __future__ import annotations

import contextlib
import grp
import os
import subprocess
import tempfile
from typing import IO, Callable

from ..disk import LeftAlone
from ..schema import Item
from .privileges import account_of

_PIECE = 2**20
# Each gets the destination, works beside it, and renames its work only when told that all has come.
_RECEIVE = 'umask 077; mkdir -p "${0%/*}" && rm -rf "$0.part" && '
_PACK = _RECEIVE + 'gzip >"$0.part" && gzip -t "$0.part" && sync "$0.part"'
_UNPACK = _RECEIVE + 'mkdir "$0.part" && tar -x -f - -C "$0.part" && sync -f "$0.part"'
_FINISH = 'mv -T "$0.part" "$0"'


def hand_over(item: Item, on_progress: Callable[[], object], show: Callable[[str], object]) -> bool:
    """Without a `user` who receives it, it is packed into an archive that belongs to the leaver's uid."""
    source, destination, uid = item["path"], item["to"], int(item["uid"] or 0)
    gid = grp.getgrnam(item["group"] or "").gr_gid if item.get("group") else uid
    reader = _as(uid, gid)
    writer = _as(account_of(item["user"]).pw_uid, gid) if "user" in item else reader
    # Keys and tokens lie under the dot files, and are nobody else's to have.
    left_out = ["--anchored", "--exclude=./.*"] if "user" in item else []
    with tempfile.TemporaryFile() as complaints:
        tar = ["tar", "-c", "-f", "-", "--one-file-system", *left_out, "-C", source, "."]
        reading = subprocess.Popen([*reader, *tar], stdout=subprocess.PIPE, stderr=complaints, cwd="/")
        script = _UNPACK if "user" in item else _PACK
        argv = [*writer, "sh", "-c", script, destination]
        writing = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=complaints, stderr=complaints, cwd="/")
        assert reading.stdout and writing.stdin
        with reading, contextlib.suppress(BrokenPipeError), writing:
            _pass_on(reading.stdout, writing.stdin, on_progress, lambda size: show(f"Copying {source}: {size} MB"))
        is_whole = not reading.wait() and not writing.wait()
        if not is_whole or subprocess.call([*writer, "sh", "-c", _FINISH, destination], stderr=complaints, cwd="/"):
            complaints.seek(0)
            said = " ".join(complaints.read(600).decode(errors="replace").split())
            raise LeftAlone(f"{source} could not be copied to {os.path.dirname(destination)}: {said}")
    return True


def _as(uid: int, gid: int) -> list[str]:
    """Who has left is in no group any more, and the share may be closed to all but the lab's."""
    return ["setpriv", "--reuid", str(uid), "--regid", str(gid), "--clear-groups"]


def _pass_on(
    source: IO[bytes], to: IO[bytes], on_progress: Callable[[], object], show: Callable[[int], object]
) -> None:
    for count, piece in enumerate(iter(lambda: source.read(_PIECE), b""), 1):
        to.write(piece)
        on_progress()
        if count % 100 == 0:
            show(count)
