import os
import shutil
import socket
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SUPPORT = Path(__file__).parent
SYSTEM_PATH = "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def lacking(reason):
    """A missing service skips a test, except in CI, where it must not go unnoticed."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def need(*programs):
    for program in programs:
        if not (os.path.exists(program) if "/" in program else shutil.which(program, path=SYSTEM_PATH)):
            lacking(f"{program} is not installed; scripts/test installs it when run as root")


def need_root():
    if os.getuid() != 0:
        lacking("an isolated host needs root")


def new_folder(prefix):
    """A folder with a short path, as a socket's must be. scripts/test names a place in memory where it can."""
    return Path(tempfile.mkdtemp(prefix=prefix, dir=os.environ.get("LABSTRAP_TEST_FOLDER", "/tmp")))


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def wait_for(condition, what, seconds=30):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, f"timed out waiting for {what}"
        time.sleep(0.03)
    return result
