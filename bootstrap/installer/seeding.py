"""Unpacking the wheels that come with Python, pip and setuptools, into an environment.

Having pip install itself takes seconds, since it must first be compiled from its archive. These two wheels are plain
Python with no data folder, so unpacking them and writing pip's commands is all that it would do.
"""

from __future__ import annotations

import base64
import glob
import hashlib
import os
import shlex
import shutil
import zipfile

from .inspection import read, write

_LONGEST_FIRST_LINE = 127


def unpack(wheel: str, site_packages: str, python: str) -> None:
    """Install the wheel unless some version of it is there, with a record that lets pip upgrade or remove it."""
    name, version = os.path.basename(wheel).split("-")[:2]
    if glob.glob(f"{glob.escape(site_packages)}/{name}-*.dist-info"):
        return
    shutil.rmtree(f"{site_packages}/{name}", ignore_errors=True)
    info = f"{site_packages}/{name}-{version}.dist-info"
    with zipfile.ZipFile(wheel) as archive:
        for member in archive.namelist():
            # It may be a hard link into the copy that is kept in case the build fails, so it is not written over.
            if os.path.isfile(f"{site_packages}/{member}"):
                os.unlink(f"{site_packages}/{member}")
        archive.extractall(site_packages)
    added = {f"{info}/INSTALLER": "pip\n"}
    write(f"{info}/INSTALLER", "pip\n")
    if name == "pip":
        python_version = os.path.basename(os.path.dirname(site_packages))[len("python") :]
        for suffix in ("", "3", python_version):
            command = f"{os.path.dirname(python)}/pip{suffix}"
            added[command] = _pip_command(python)
            write(command, added[command], 0o755)
    rows = [_record_row(os.path.relpath(path, site_packages), text) for path, text in added.items()]
    write(f"{info}/RECORD", "\n".join([*read(f"{info}/RECORD").splitlines(), *rows, ""]))


def _pip_command(python: str) -> str:
    """The text of a program that starts pip. A first line can name only a short path with no space."""
    if len(os.fsencode(python)) < _LONGEST_FIRST_LINE and shlex.quote(python) == python:
        return f'#!{python}\nimport runpy\nrunpy.run_module("pip", run_name="__main__")\n'
    return f'#!/bin/sh\nexec {shlex.quote(python)} -m pip "$@"\n'


def _record_row(path: str, text: str) -> str:
    content = os.fsencode(text)
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
    return f"{path},sha256={digest},{len(content)}"
