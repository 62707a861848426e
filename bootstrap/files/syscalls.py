"""Linux calls that the os module lacks."""

from __future__ import annotations

import errno
import os
import signal
from typing import Any

_library: Any
try:
    import ctypes

    _library = ctypes.CDLL(None, use_errno=True)
except (ImportError, OSError, TypeError):
    _library = None

_AT_FDCWD, _RENAME_EXCHANGE, _PR_SET_PDEATHSIG = -100, 2, 1


def exchange(first: str, second: str) -> bool:
    """Swap two names in one step. False where that cannot be done, as on NFS."""
    if not hasattr(_library, "renameat2"):
        return False
    return not _library.renameat2(_AT_FDCWD, os.fsencode(first), _AT_FDCWD, os.fsencode(second), _RENAME_EXCHANGE)


def flush(folder: str) -> None:
    """Make the folder's whole file system durable: far cheaper than an fsync for each file."""
    if hasattr(_library, "syncfs"):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            if _library.syncfs(descriptor) == 0:
                return
            number = ctypes.get_errno()
        finally:
            os.close(descriptor)
        if number not in (errno.ENOSYS, errno.EPERM):
            raise OSError(number, os.strerror(number), folder)
    os.sync()


def can_end_with_parent() -> bool:
    return hasattr(_library, "prctl")


def end_with_parent() -> None:
    _library.prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
