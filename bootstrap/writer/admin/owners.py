"""Giving every file of some uids and gids other ones, with the same change in its ACLs."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
import struct
from typing import Callable, Collection, Iterator, Mapping, NamedTuple

_ACLS = ("system.posix_acl_access", "system.posix_acl_default")
_CAPABILITIES = "security.capability"
# An ACL is a version number, then a tag, rights and an id for each entry.
_ACL_HEADER, _ACL_ENTRY, _OF_USER, _OF_GROUP = 4, "<HHI", 2, 8


class Change(NamedTuple):
    """New ids by old ones. No new one may also be an old one, so that making it twice does no harm."""

    uids: Mapping[int, int]
    gids: Mapping[int, int]

    def concerns(self, found: os.stat_result) -> bool:
        return found.st_uid in self.uids or found.st_gid in self.gids


def entries(top: str, pruned: Collection[str] = ()) -> Iterator[tuple[int, str]]:
    """Give each entry as an open folder and a name. No link is followed, whatever is renamed meanwhile."""
    for folder, folders, files, descriptor in os.fwalk(top):
        folders[:] = [name for name in folders if os.path.join(folder, name) not in pruned]
        if folder == top:
            yield descriptor, "."
        for name in (*folders, *files):
            yield descriptor, name


def change_all(top: str, change: Change, pruned: Collection[str], on_progress: Callable[[], object]) -> None:
    for folder, name in entries(top, pruned):
        on_progress()
        with contextlib.suppress(FileNotFoundError):
            descriptor = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=folder)
            try:
                _change(descriptor, folder, name, change)
            finally:
                os.close(descriptor)


def _change(descriptor: int, folder: int, name: str, change: Change) -> None:
    # This path leads to the very file that was opened, even if its name has been given to a link since.
    found, path = os.fstat(descriptor), f"/proc/self/fd/{descriptor}"
    ids = change.uids.get(found.st_uid, -1), change.gids.get(found.st_gid, -1)
    if stat.S_ISLNK(found.st_mode):
        if change.concerns(found):
            os.chown(name, *ids, dir_fd=folder, follow_symlinks=False)
        return
    attributes = _attributes(path)
    if change.concerns(found):
        os.chown(path, *ids)
        # A new owner clears setuid, setgid and capabilities.
        if found.st_mode & (stat.S_ISUID | stat.S_ISGID):
            os.chmod(path, stat.S_IMODE(found.st_mode))
        if _CAPABILITIES in attributes:
            os.setxattr(path, _CAPABILITIES, attributes[_CAPABILITIES])
    for key in attributes.keys() & _ACLS:
        if (changed := _changed_acl(attributes[key], change)) != attributes[key]:
            os.setxattr(path, key, changed)


def _attributes(path: str) -> dict[str, bytes]:
    try:
        return {key: os.getxattr(path, key) for key in os.listxattr(path) if key in (*_ACLS, _CAPABILITIES)}
    except OSError as error:
        if error.errno in (errno.ENOTSUP, errno.ENODATA):
            return {}
        raise


def _changed_acl(acl: bytes, change: Change) -> bytes:
    new_ids = {_OF_USER: change.uids, _OF_GROUP: change.gids}
    changed = [
        (tag, rights, new_ids.get(tag, {}).get(number, number))
        for tag, rights, number in struct.iter_unpack(_ACL_ENTRY, acl[_ACL_HEADER:])
    ]
    changed.sort(key=lambda entry: (entry[0], entry[2]))
    return acl[:_ACL_HEADER] + b"".join(struct.pack(_ACL_ENTRY, *entry) for entry in changed)
