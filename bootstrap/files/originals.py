"""Deleting the originals after a move: each only if it is still what was copied, and nobody writes to it."""

from __future__ import annotations

import contextlib
import errno
import os
import stat

from . import trees, writers
from .move_record import MoveRecord
from .progress import Meter
from .trees import Version


class Originals:
    def __init__(self, record: MoveRecord, root: str, meter: Meter) -> None:
        self.record, self.root, self.meter = record, root, meter
        self._is_local = writers.is_local(root)
        # The first that had to stay.
        self._kept = ""

    def delete(self) -> str:
        """Returns the name of one that stays, if any does."""
        self.meter.begin("deleting the originals", sum(bool(each.copies) for each in self.record.entries.values()))
        modes, pending = {}, [""]
        while pending:
            folder = pending.pop()
            modes[folder] = stat.S_IMODE(os.lstat(f"{self.root}/{folder}").st_mode)
            if ~modes[folder] & 0o700:
                os.chmod(f"{self.root}/{folder}", modes[folder] | 0o700)
            pending += self._empty(folder)
        for folder in reversed(modes):
            self._delete_folder(folder, modes[folder])
            self.meter.advance()
        return self._kept

    def _empty(self, folder: str) -> list[str]:
        """Of all but its folders, which are returned."""
        prefix, entries, inner = f"{folder}/" if folder else "", self.record.entries, []
        descriptor = os.open(f"{self.root}/{folder}", os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            # In the order of the inodes, which a disk deletes fastest.
            for each in sorted(os.scandir(descriptor), key=os.DirEntry.inode):
                name = prefix + each.name
                entry = entries.get(name)
                if each.is_dir(follow_symlinks=False) and entry:
                    inner.append(name)
                elif self._delete_file(descriptor, each.name, entry.original if entry else None):
                    self.record.forget(name)
                    self.meter.advance(1)
                else:
                    self._kept = self._kept or name
        except OSError as error:
            raise OSError(error.errno, error.strerror, f"{self.root}/{prefix}{error.filename or ''}") from None
        finally:
            os.close(descriptor)
        return inner

    def _delete_file(self, folder: int, name: str, copied: Version | None) -> bool:
        try:
            if copied and stat.S_ISREG(copied.mode):
                # On NFS, only opening it gets past what this machine remembers of it.
                file = os.open(name, trees.TO_READ, dir_fd=folder)
                try:
                    if self._is_local and writers.has_writer(file):
                        return False
                    found = os.fstat(file)
                finally:
                    os.close(file)
            else:
                found = os.lstat(name, dir_fd=folder)
            holds_data = stat.S_IFMT(found.st_mode) in trees.KINDS
            if holds_data and not (copied and copied.matches(trees.version_of(found))):
                return False
            os.unlink(name, dir_fd=folder)
        except FileNotFoundError:
            return False
        return True

    def _delete_folder(self, folder: str, mode: int) -> None:
        path = f"{self.root}/{folder}"
        try:
            os.rmdir(path)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
            os.chmod(path, mode)
            self._kept = self._kept or folder or "."
            return
        self.record.forget(folder)
        if folder and ~mode & 0o700:
            # Its copy had to be writable until now.
            with contextlib.suppress(OSError):
                place = self.record.place(folder)
                os.chmod(place, stat.S_IMODE(os.stat(place).st_mode) & (mode | 0o7077))
