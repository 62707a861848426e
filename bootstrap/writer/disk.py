"""The file primitives, and their implementation for the machine that this process runs on."""

from __future__ import annotations

import contextlib
import errno
import hashlib
import os
import stat
import subprocess
from typing import NamedTuple, Protocol, Sequence

from . import open_files, syscalls

ABSENT = "absent"
NEW_SUFFIX = ".labstrap-new"
# Beside a folder that is being moved: the link to the move's record, and the originals after the switch.
POINTER_SUFFIX, ASIDE_SUFFIX = ".labstrap-copy", ".labstrap-moving"
_CHANGED_MEANWHILE = "another program changed it meanwhile"
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


class LeftAlone(Exception):
    """A file was not touched, because a person must look at it first."""


class Node(NamedTuple):
    kind: str
    mode: int
    gid: int
    group: str
    target: str = ""


def digest(data: bytes | None) -> str:
    return ABSENT if data is None else hashlib.sha256(data).hexdigest()


def kind_of(mode: int) -> str:
    return {stat.S_IFREG: "file", stat.S_IFDIR: "directory", stat.S_IFLNK: "link"}.get(stat.S_IFMT(mode), "special")


def group_name(gid: int) -> str:
    try:
        import grp

        return grp.getgrgid(gid).gr_name
    except (ImportError, KeyError):
        return str(gid)


def beside(path: str) -> str:
    """Where a new version is written. The name is fixed, so that the next run clears what a killed one left."""
    folder, name = os.path.split(path)
    return os.path.join(folder, "." + name[:100] + NEW_SUFFIX)


class Disk(Protocol):
    def look(self, path: str, follow: bool = True) -> Node | None: ...

    def read(self, path: str) -> bytes | None: ...

    def write(self, path: str, data: bytes, old: bytes | None, mode: int | None, group: str | None) -> None:
        """Replace the file, or its link's target, in one step, provided that it still holds `old`."""

    def make_directories(self, path: str, mode: int | None) -> None:
        """Create the folder and its missing parents, each with `mode`, else as the umask says."""

    def set_attributes(self, path: str, mode: int | None, group: str | None) -> None: ...

    def link(self, path: str, target: str) -> None: ...

    def rename(self, path: str, to: str) -> None: ...

    def remove(self, path: str) -> None: ...

    def remove_if_empty(self, folder: str) -> bool: ...

    def newest_first(self, folder: str) -> list[str]: ...

    def run(self, argv: Sequence[str], stdin: bytes) -> tuple[int, bytes, str]: ...


class LocalDisk:
    def look(self, path: str, follow: bool = True) -> Node | None:
        try:
            found = os.stat(path, follow_symlinks=follow)
        except FileNotFoundError:
            return None
        kind = kind_of(found.st_mode)
        target = os.readlink(path) if kind == "link" else ""
        return Node(kind, stat.S_IMODE(found.st_mode), found.st_gid, group_name(found.st_gid), target)

    def read(self, path: str) -> bytes | None:
        try:
            with open(path, "rb") as file:
                return file.read()
        except FileNotFoundError:
            return None

    def write(self, path: str, data: bytes, old: bytes | None, mode: int | None, group: str | None) -> None:
        path = os.path.realpath(path)
        draft = beside(path)
        self.remove(draft)
        try:
            private = old is not None or mode is not None
            with open(os.open(draft, _NEW_FILE, 0o600 if private else 0o666), "wb") as file:
                if old is not None:
                    _inherit_attributes(path, draft)
                self.set_attributes(draft, mode, group)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            replaced = self._replace(path, draft, old)
        finally:
            self.remove(draft)
        if old is None or replaced is None or replaced == old:
            return
        # A program opened the earlier file in the moment before it was replaced.
        if replaced.startswith(old):
            with open(path, "ab") as file:
                file.write(replaced[len(old) :])
        else:
            self.write(path, replaced, data, None, None)
            raise OSError(errno.EAGAIN, _CHANGED_MEANWHILE, path)

    def _replace(self, path: str, draft: str, old: bytes | None) -> bytes | None:
        """Returns what the earlier file had in the end, where that can be known."""
        with contextlib.ExitStack() as stack:
            earlier = None
            if old is not None and open_files.is_local(path):
                with contextlib.suppress(FileNotFoundError):
                    earlier = stack.enter_context(open(path, "rb"))
            # What it went on to write would go to a file that no longer has a name.
            if earlier and not open_files.await_closing(earlier.fileno()):
                raise LeftAlone("another program has it open for writing, and must end first")
            if self.read(path) != old:
                raise OSError(errno.EAGAIN, _CHANGED_MEANWHILE, path)
            os.replace(draft, path)
            if earlier is None:
                return None
            open_files.await_closing(earlier.fileno())
            return earlier.read()

    def make_directories(self, path: str, mode: int | None) -> None:
        if os.path.isdir(path):
            return
        self.make_directories(os.path.dirname(path), mode)
        os.mkdir(path, 0o777 if mode is None else mode)
        if mode is not None:
            os.chmod(path, mode | os.stat(path).st_mode & stat.S_ISGID)

    def set_attributes(self, path: str, mode: int | None, group: str | None) -> None:
        if group is not None:
            os.chown(path, -1, _gid(group))
        if mode is not None:
            os.chmod(path, mode)

    def link(self, path: str, target: str) -> None:
        draft = beside(path)
        self.remove(draft)
        os.symlink(target, draft)
        os.replace(draft, path)

    def rename(self, path: str, to: str) -> None:
        os.rename(path, to)

    def remove(self, path: str) -> None:
        if os.path.lexists(path):
            os.unlink(path)

    def remove_if_empty(self, folder: str) -> bool:
        try:
            os.rmdir(folder)
        except OSError as error:
            return error.errno == errno.ENOENT
        return True

    def newest_first(self, folder: str) -> list[str]:
        return sorted(os.listdir(folder), key=lambda name: -os.lstat(os.path.join(folder, name)).st_mtime_ns)

    def run(self, argv: Sequence[str], stdin: bytes) -> tuple[int, bytes, str]:
        try:
            done = subprocess.run(argv, input=stdin, capture_output=True, timeout=60)
        except FileNotFoundError:
            return 127, b"", f"{argv[0]} is not installed"
        return done.returncode, done.stdout, done.stderr.decode(errors="replace")


class PretendDisk(LocalDisk):
    """Reads for real and writes nothing: Ansible's check mode."""

    def write(self, path: str, data: bytes, old: bytes | None, mode: int | None, group: str | None) -> None: ...

    def make_directories(self, path: str, mode: int | None) -> None: ...

    def set_attributes(self, path: str, mode: int | None, group: str | None) -> None: ...

    def link(self, path: str, target: str) -> None: ...

    def rename(self, path: str, to: str) -> None: ...

    def remove(self, path: str) -> None: ...

    def remove_if_empty(self, folder: str) -> bool:
        return not os.path.isdir(folder) or not os.listdir(folder)

    def newest_first(self, folder: str) -> list[str]:
        return []


def _gid(group: str) -> int:
    import grp

    try:
        return int(group) if group.isdigit() else grp.getgrnam(group).gr_gid
    except KeyError:
        raise LeftAlone(f"there is no group named {group}") from None


def _inherit_attributes(original: str, draft: str) -> None:
    old, new = os.stat(original), os.stat(draft)
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        try:
            os.chown(draft, old.st_uid, old.st_gid)
        except PermissionError:
            # A group with no rights of its own does not matter, as after `chown USER FILE` by root.
            if old.st_uid != new.st_uid or (old.st_mode >> 3 ^ old.st_mode) & 0o7:
                raise LeftAlone("a new version could not keep its owner and group") from None
    os.chmod(draft, stat.S_IMODE(old.st_mode))
    syscalls.copy_extended_attributes(original, draft)
