"""Moving a folder to other storage and leaving a link, so that an interruption at any point loses nothing.

The folder is copied while it stays in use, then set aside and replaced by the link. A file in the folder that was
set aside is deleted only when its copy is known to be the same. Nothing at the destination is ever overwritten.
"""

from __future__ import annotations

import contextlib
import errno
import glob
import itertools
import os
import socket
import stat
from typing import Callable, Iterator

from .disk import LeftAlone

ASIDE_SUFFIX = ".labstrap-moving"
_CHUNK = 1 << 20


class Relocation:
    def __init__(self, source: str, destination: str, on_progress: Callable[[], object]) -> None:
        self.source = source
        self.destination = destination
        self.aside = source + ASIDE_SUFFIX
        self.on_progress = on_progress
        self.machine = socket.gethostname().split(".")[0]
        self.clashes: set[str] = set()
        # Copies made by this run, by the original's identity: spares a comparison, and keeps hard links.
        self._copies: dict[tuple[int, int, int, int], list[str]] = {}

    def is_complete(self) -> bool:
        return self._is_linked() and os.path.isdir(self.destination) and not os.path.lexists(self.aside)

    def run(self) -> str:
        """Returns a note for the user if both sides held different files of the same name."""
        holds_data = os.path.isdir(self.source) and not os.path.islink(self.source)
        self._check_places(holds_data)
        if holds_data:
            self._check_unused()
            holds_data = not self._renamed_in_place()
        if holds_data:
            self._check_room()
        # Caches hold tokens, and the share is more public than the home was.
        with contextlib.suppress(FileExistsError):
            os.mkdir(self.destination, 0o700)
        if holds_data:
            self._drain_aside()
            self._merge(self.source, self.destination, "", delete=False)
            os.rename(self.source, self.aside)
        if not self._is_linked():
            if os.path.islink(self.source):
                os.unlink(self.source)
            os.symlink(self.destination, self.source)
        self._drain_aside()
        if not self.clashes:
            return ""
        return f"{len(self.clashes)} name(s) were taken there; this machine's versions end in .from-{self.machine}"

    def _is_linked(self) -> bool:
        return os.path.islink(self.source) and os.readlink(self.source) == self.destination

    def _check_places(self, holds_data: bool) -> None:
        if not os.path.isdir(os.path.dirname(self.destination)):
            raise LeftAlone(f"{os.path.dirname(self.destination)} does not exist")
        if os.path.lexists(self.destination) and not os.path.isdir(self.destination):
            raise LeftAlone(f"{self.destination} is not a folder")
        if os.path.lexists(self.source) and not holds_data and not os.path.islink(self.source):
            raise LeftAlone("it is a file, not a folder")
        if not holds_data:
            return
        source, destination = os.path.realpath(self.source), os.path.realpath(self.destination)
        nested = os.path.commonpath([source, destination]) in (source, destination)
        if nested or (os.path.exists(destination) and os.path.samefile(source, destination)):
            raise LeftAlone(f"it and {self.destination} are one folder, or one lies in the other")
        if os.path.ismount(source):
            raise LeftAlone("it is a mount point")

    def _check_unused(self) -> None:
        inside = os.path.realpath(self.source) + "/"
        for pattern in ("/proc/[0-9]*/exe", "/proc/[0-9]*/cwd", "/proc/[0-9]*/fd/*"):
            for link in glob.glob(pattern):
                with contextlib.suppress(OSError):
                    if (os.readlink(link) + "/").startswith(inside):
                        pid = link.split("/")[2]
                        with open(f"/proc/{pid}/comm", errors="replace") as name:
                            raise LeftAlone(f"{name.read().strip()} (process {pid}) is using it")

    def _renamed_in_place(self) -> bool:
        if os.path.lexists(self.destination):
            return False
        if any(self._escaping_link(path, name) for path, name in self._walk(self.source, "")):
            return False
        try:
            os.rename(self.source, self.destination)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            return False
        os.chmod(self.destination, stat.S_IMODE(os.stat(self.destination).st_mode) & ~0o077)
        return True

    def _check_room(self) -> None:
        sizes = {}
        for path, name in self._walk(self.source, ""):
            found, there = os.lstat(path), os.path.join(self.destination, name)
            if not (os.path.isfile(there) and os.path.getsize(there) == found.st_size) and not os.path.isdir(there):
                sizes[found.st_ino] = -(-found.st_size // 4096) * 4096
        folder = os.path.dirname(self.destination)
        room = os.statvfs(folder)
        free, needed = room.f_bavail * room.f_frsize, sum(sizes.values())
        if needed > free:
            raise LeftAlone(f"it needs {needed / 1e6:,.1f} MB, and {folder} has room for {free / 1e6:,.1f} MB")
        if room.f_files and len(sizes) > room.f_favail:
            raise LeftAlone(f"it holds {len(sizes):,} files, and {folder} has room for {room.f_favail:,}")

    def _walk(self, folder: str, relative: str) -> Iterator[tuple[str, str]]:
        self.on_progress()
        for entry in list(os.scandir(folder)):
            name = os.path.join(relative, entry.name)
            yield entry.path, name
            if entry.is_dir(follow_symlinks=False):
                yield from self._walk(entry.path, name)

    def _drain_aside(self) -> None:
        if os.path.isdir(self.aside):
            self._merge(self.aside, self.destination, "", delete=True)

    def _merge(self, folder: str, into: str, relative: str, delete: bool) -> None:
        mode = stat.S_IMODE(os.lstat(folder).st_mode)
        if delete and ~mode & 0o700:
            os.chmod(folder, mode | 0o700)
        for name in sorted(os.listdir(folder)):
            self.on_progress()
            path, inner = os.path.join(folder, name), os.path.join(relative, name)
            found = os.lstat(path)
            if stat.S_ISDIR(found.st_mode):
                place = self._place(into, name, lambda other: os.path.isdir(other) and not os.path.islink(other))
                with contextlib.suppress(FileExistsError):
                    os.mkdir(place, stat.S_IMODE(found.st_mode) & 0o777 | 0o700)
                self._merge(path, place, inner, delete)
                continue
            if stat.S_ISLNK(found.st_mode):
                self._copy_link(self._escaping_link(path, inner) or os.readlink(path), into, name)
            elif stat.S_ISREG(found.st_mode):
                self._copy_file(path, found, into, name)
            # What remains are sockets and pipes, which hold no data.
            if delete:
                os.unlink(path)
        if delete:
            os.rmdir(folder)

    def _place(self, folder: str, name: str, is_same: Callable[[str], bool]) -> str:
        """The first name that is free, or already holds the same thing."""
        for attempt in itertools.count():
            suffix = f".from-{self.machine}" + (f"-{attempt}" if attempt > 1 else "")
            place = os.path.join(folder, name[:180] + suffix if attempt else name)
            if not os.path.lexists(place) or is_same(place):
                break
        if attempt:
            self.clashes.add(place)
        return place

    def _escaping_link(self, path: str, relative: str) -> str:
        """The absolute target of a relative link that points out of the folder, which a move would break."""
        if not os.path.islink(path) or os.path.isabs(os.readlink(path)):
            return ""
        target = os.path.normpath(os.path.join(os.path.dirname(relative), os.readlink(path)))
        return os.path.normpath(os.path.join(self.source, target)) if target.split("/")[0] == ".." else ""

    def _copy_link(self, target: str, into: str, name: str) -> None:
        place = self._place(into, name, lambda other: os.path.islink(other) and os.readlink(other) == target)
        if not os.path.lexists(place):
            os.symlink(target, place)

    def _copy_file(self, path: str, found: os.stat_result, into: str, name: str) -> None:
        copies = self._copies.setdefault((found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns), [])

        def is_same(other: str) -> bool:
            if other in copies:
                return True
            there = os.lstat(other)
            return stat.S_ISREG(there.st_mode) and there.st_size == found.st_size and self._same_bytes(path, other)

        place = self._place(into, name, is_same)
        if not os.path.lexists(place):
            if not (copies and _hard_link(copies[0], place)):
                self._write_copy(path, found, place)
            copies.append(place)

    def _same_bytes(self, path: str, other: str) -> bool:
        with open(path, "rb") as first, open(other, "rb") as second:
            for chunk in iter(lambda: first.read(_CHUNK), b""):
                self.on_progress()
                if chunk != second.read(_CHUNK):
                    return False
        return True

    def _write_copy(self, path: str, found: os.stat_result, place: str) -> None:
        draft = os.path.join(os.path.dirname(place), f".labstrap-copy-{self.machine}")
        try:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(draft)
            with open(path, "rb") as original, open(os.open(draft, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as copy:
                for chunk in iter(lambda: original.read(_CHUNK), b""):
                    self.on_progress()
                    copy.write(chunk)
                copy.flush()
                os.fsync(copy.fileno())
            os.chmod(draft, stat.S_IMODE(found.st_mode))
            os.utime(draft, ns=(found.st_atime_ns, found.st_mtime_ns))
            os.rename(draft, place)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(draft)


def _hard_link(existing: str, place: str) -> bool:
    try:
        os.link(existing, place)
    except OSError:
        return False
    return True
