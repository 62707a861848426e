"""Beginning an environment as a copy of the one before it, which jobs still use. So it keeps what was added by hand.

Such an environment's name ends with a number, as in project-thesis+2.
"""

from __future__ import annotations

import base64
import glob
import hashlib
import os
import re
import shutil

from .builders import link_or_copy, remove
from .inspection import UNFINISHED, read, write
from .step import Build, Failure

_LARGEST_SCRIPT = 1_000_000


def begin(build: Build) -> None:
    """Does nothing unless the environment is new and follows a whole one of its kind."""
    earlier = "" if os.path.exists(build.sign) and not os.path.exists(_mark(build)) else _predecessor(build)
    # pixi removes whatever its files do not list, so there is nothing to keep.
    if not earlier or build.step.get("pixi") or os.path.isdir(f"{earlier}/conda-meta") != bool(build.step.get("conda")):
        return
    build.say("Making a copy of the environment")
    write(_mark(build), "")
    remove(build.path)
    if build.step.get("conda"):
        _clone_with_conda(build, earlier)
    else:
        _copy_venv(build, earlier)
    os.unlink(_mark(build))


def _mark(build: Build) -> str:
    """It is there while the copy is not whole."""
    return f"{build.beside}/.copying-{build.name}"


def _predecessor(build: Build) -> str:
    if build.step.get("copy_of"):
        return str(build.step["copy_of"])
    numbered = re.fullmatch(r"(project-.*)\+(\d+)", build.path.rpartition("/")[2])
    for number in range(int(numbered[2]) - 1, 0, -1) if numbered else ():
        assert numbered
        path = f"{build.beside}/{numbered[1]}{f'+{number}' if number > 1 else ''}"
        if (
            not os.path.islink(path)
            and os.path.lexists(path + build.sign[len(build.path) :])
            and not os.path.exists(f"{path}/{UNFINISHED}")
        ):
            return path
    return ""


def _clone_with_conda(build: Build, earlier: str) -> None:
    conda = f"{os.path.expanduser(build.step['conda'])}/bin/conda"
    # Each package has its own address, so no channel is needed, nor the terms of the account's own ones.
    cloning = [conda, "create", "--yes", "--quiet", "--override-channels", "--channel", "local"]
    build.run([*cloning, "--clone", earlier, "--prefix", build.path], CONDA_PKGS_DIRS=f"{build.beside}/.pkgs")


def _copy_venv(build: Build, earlier: str) -> None:
    """Hard links make it cheap. The few files that name the environment's own path are written anew."""
    try:
        shutil.copytree(earlier, build.path, symlinks=True, copy_function=link_or_copy)
    except shutil.Error as error:
        raise Failure(f"the environment could not be copied: {error.args[0][0][2]}") from None
    top = glob.escape(build.path)
    patterns = (
        "bin/*",
        "pyvenv.cfg",
        ".labstrap-*",
        "lib/python3*/site-packages/*.pth",
        "share/jupyter/kernels/*/*.json",
    )
    old_name = re.compile(re.escape(f"/{os.path.basename(earlier)}") + r"(?![\w.+-])")
    new_hashes = {}
    for path in (each for pattern in patterns for each in glob.glob(f"{top}/{pattern}")):
        if os.path.islink(path) or not os.path.isfile(path) or os.path.getsize(path) > _LARGEST_SCRIPT:
            continue
        with open(path, encoding="utf-8", errors="surrogateescape", newline="") as file:
            old = file.read()
        if "\0" not in old:
            new = old_name.sub(f"/{build.name}", old)
            write(path, new, os.stat(path).st_mode & 0o777)
            new_hashes.update({_as_recorded(old): _as_recorded(new)} if new != old else {})
    for record in glob.glob(f"{top}/lib/python3*/site-packages/*.dist-info/RECORD"):
        old = read(record)
        new = re.sub(r"sha256=[\w-]+,\d+", lambda found: new_hashes.get(found[0], found[0]), old)
        if new != old:
            write(record, new)


def _as_recorded(text: str) -> str:
    """A file's hash and size, as its package's RECORD has them."""
    content = text.encode(errors="surrogateescape")
    return f"sha256={base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip('=')},{len(content)}"
