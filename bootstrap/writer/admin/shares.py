"""Folders that an admin makes where members can write too."""

from __future__ import annotations

import contextlib
import errno
import grp
import os
import stat
import subprocess
from typing import Iterator

from ..disk import LeftAlone
from ..mounts import commands_for, mount_point, on_server, read_table
from ..schema import Item
from .privileges import account_of, as_user

ON_THE_SERVER = "root is squashed there, so only the file server's admin can"
_MAX_LINKS = 8


class Folder:
    """One folder with its owner, group and mode. Its parents are never made, and nothing in it is changed."""

    def __init__(self, item: Item, pretends: bool) -> None:
        self.item = item
        self.pretends = pretends
        self.path: str = item["path"]
        self.uid = account_of(item["user"]).pw_uid if "user" in item else None
        group = str(item.get("group") or account_of(item["user"]).pw_gid)
        try:
            self.gid = int(group) if group.isdigit() else grp.getgrnam(group).gr_gid
        except KeyError:
            raise LeftAlone(f"there is no group named {group}") from None
        self.mode = int(str(item["mode"]), 8)

    def ensure(self) -> bool:
        self._require_mounted()
        if self.item.get("only_new") and not self._is_new_on_a_mount():
            return False
        # As its owner first, since a folder that squashed root makes would belong to nobody.
        for user in [self.item["user"], None] if self.uid is not None else [None, *self.item.get("through", ())]:
            with contextlib.suppress(PermissionError):
                return as_user(user, self._arrange) if user else self._arrange()
        path = on_server(self.path, read_table("/proc/mounts"))
        commands = commands_for(path, self.uid, self.gid, self.mode, os.path.lexists(self.path))
        raise LeftAlone(f"{ON_THE_SERVER} run: {commands}")

    def _is_new_on_a_mount(self) -> bool:
        try:
            return not os.lstat(self.path)
        except PermissionError:
            return False
        except FileNotFoundError:
            if mount_point(os.path.realpath(self.path), read_table("/proc/mounts")) == "/":
                raise LeftAlone(f"{self.path} does not exist; the share may not be mounted") from None
            return True

    def _require_mounted(self) -> None:
        mounted = read_table("/proc/mounts")
        for point in read_table("/etc/fstab"):
            if f"{self.path}/".startswith(f"{point}/") and not {point, os.path.realpath(point)} & set(mounted):
                raise LeftAlone(f"{point} is not mounted")

    def _arrange(self) -> bool:
        name = os.path.basename(self.path)
        with _opened(os.path.dirname(self.path)) as parent:
            is_new = self._made(name, parent)
            if is_new and self.pretends:
                return True
            if not stat.S_ISDIR(os.lstat(name, dir_fd=parent).st_mode):
                raise LeftAlone("it is a link or a file, not a folder")
            folder = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
            try:
                return self._adjust(folder, is_new) or is_new
            except PermissionError:
                if is_new:
                    os.rmdir(name, dir_fd=parent)
                raise
            finally:
                os.close(folder)

    def _made(self, name: str, parent: int) -> bool:
        with contextlib.suppress(FileNotFoundError):
            return not os.lstat(name, dir_fd=parent)
        # Another host may be at the same share.
        with contextlib.suppress(FileExistsError):
            if not self.pretends:
                os.mkdir(name, 0o700, dir_fd=parent)
            return True
        return False

    def _adjust(self, folder: int, is_new: bool) -> bool:
        found = os.fstat(folder)
        if is_new and found.st_uid != os.getuid():
            raise PermissionError(errno.EPERM, "root is squashed")
        uid = found.st_uid if self.uid is None else self.uid
        if found.st_uid not in (uid, 0):
            raise LeftAlone(f"it belongs to uid {found.st_uid}, not to {uid}")
        mode = self.mode & (found.st_mode | 0o7700) if self.item.get("may_be_tighter") and not is_new else self.mode
        mode |= found.st_mode & stat.S_ISGID
        differs = (found.st_uid, found.st_gid, stat.S_IMODE(found.st_mode)) != (uid, self.gid, mode)
        if differs and not self.pretends:
            os.fchown(folder, uid, self.gid)
            os.fchmod(folder, mode)
        return (bool(self.item.get("acl")) and self._give_acl(folder)) or differs

    def _give_acl(self, folder: int) -> bool:
        def run(*argv: str) -> subprocess.CompletedProcess[str]:
            words = [*argv, f"/proc/self/fd/{folder}"]
            return subprocess.run(words, pass_fds=[folder], capture_output=True, text=True, env={"PATH": os.defpath})

        rights = "rwx" if self.item["acl"] is True else self.item["acl"]
        entry = f"group:{self.gid}:{rights}"
        with contextlib.suppress(FileNotFoundError):
            if entry in run("getfacl", "-cdn").stdout.splitlines() or self.pretends:
                return False
            done = run("setfacl", "-d", "-m", f"{entry},group::{rights}")
            if done.returncode and _takes_acls(folder):
                raise PermissionError(errno.EPERM, done.stderr)
            return not done.returncode
        return False


def _takes_acls(folder: int) -> bool:
    try:
        os.getxattr(folder, "system.posix_acl_default")
    except OSError as error:
        return error.errno != errno.ENOTSUP
    return True


@contextlib.contextmanager
def _opened(path: str) -> Iterator[int]:
    """Step by step, following only the links that root has made."""
    descriptor, parts, links = os.open("/", os.O_PATH), path.split("/")[::-1], 0
    try:
        while parts:
            inner = os.open(parts.pop() or ".", os.O_PATH | os.O_NOFOLLOW, dir_fd=descriptor)
            found = os.fstat(inner)
            if stat.S_ISLNK(found.st_mode):
                target, links = os.readlink("", dir_fd=inner), links + 1
                os.close(inner)
                if found.st_uid != 0 or links > _MAX_LINKS:
                    raise LeftAlone(f"{path} leads through a link that uid {found.st_uid} made")
                parts += target.split("/")[::-1]
                inner = os.open("/" if target.startswith("/") else ".", os.O_PATH, dir_fd=descriptor)
            os.close(descriptor)
            descriptor = inner
        yield descriptor
    finally:
        os.close(descriptor)
