"""Moving a cache to another file system, beside `cp -a` and `sync` of the same files."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench import times

ROUNDS = 3
# Folders, files in each, and bytes in each file.
SHAPES = {"200,000 files of 2 kB": (2000, 100, 2000), "20,000 files of 50 kB": (200, 100, 50_000)}
SHAPES["8 files of 250 MB"] = (1, 8, 250_000_000)
_MOVE = "import sys; from bootstrap.files.relocation import Relocation; Relocation(*sys.argv[1:], int).run()"


@contextlib.contextmanager
def two_disks():
    """Two mounts of this machine's disk, between which nothing can be renamed. Yields how to run a command there."""
    with tempfile.TemporaryDirectory(prefix="lsb-", dir="/var/tmp") as folder:
        home, share = Path(folder, "home"), Path(folder, "share")
        home.mkdir()
        share.mkdir()
        yield home, share, ["unshare", "--mount", "sh", "-ec", 'mount --bind "$0" "$0"; exec "$@"', share]


def fill(cache, folders, files, size):
    data = os.urandom(size)
    for number in range(folders):
        folder = cache / f"{number % 40}/{number}"
        folder.mkdir(parents=True)
        for name in range(files):
            (folder / f"file{name}").write_bytes(data)
    os.sync()
    # A folder that was written this very moment is waited for.
    time.sleep(2)


def seconds(argv):
    began = time.monotonic()
    subprocess.run(argv, check=True)
    return time.monotonic() - began


def one_round(shape):
    with two_disks() as (home, share, there):
        fill(home / ".cache", *shape)
        copy = seconds([*there, "sh", "-ec", 'cp -a "$0" "$1"; sync', home / ".cache", share / "by-cp"])
        move = seconds([*there, sys.executable, "-c", _MOVE, home / ".cache", share / ".cache"])
        assert (home / ".cache").is_symlink() and os.listdir(home) == [".cache"]
        subprocess.run(["diff", "-r", share / "by-cp", share / ".cache"], check=True)
    return copy, move


def beside_cp():
    yield "Folder", "`cp -a` and `sync`", "The move, with deleting the originals", "Ratio", "Each round"
    for name, shape in SHAPES.items():
        rounds = [one_round(shape) for _ in range(ROUNDS)]
        ratios = [move / copy for copy, move in rounds]
        medians = map(statistics.median, zip(*rounds, strict=True))
        yield name, *medians, times(statistics.median(ratios)), ", ".join(map(times, ratios))
