"""Answering queries about the laptop."""

import os
import stat
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any

from bootstrap.transport.queries import MAX_CONTENT, Ask, Entry, Look, NoAnswer, Output, Query
from bootstrap.writer.disk import group_name, kind_of

_ASK_SECONDS = 30
_TIMED_OUT = 124


def answer(query: Query) -> Any:
    if isinstance(query, Ask):
        said = run(["sh", "-c", f"exec 2>&1\n{query.library}{query.script}"], _ASK_SECONDS)
        return NoAnswer(f"no answer within {_ASK_SECONDS} seconds") if said.status == _TIMED_OUT else said
    return look(query) if isinstance(query, Look) else query.function(*query.arguments)


def look(query: Look) -> Entry:
    path = query.path
    entry = Entry(kind="unreadable", target=os.readlink(path) if os.path.islink(path) else "")
    parent = os.path.dirname(os.path.realpath(path) if entry.target and query.follow else path)
    try:
        found = os.stat(path, follow_symlinks=query.follow)
        entry.mode, entry.uid = stat.S_IMODE(found.st_mode), found.st_uid
        if query.read and stat.S_ISREG(found.st_mode):
            if found.st_size > MAX_CONTENT:
                raise OSError(0, "it is too large to read")
            with open(path, "rb") as file:
                entry.content = file.read()
    except OSError as error:
        if isinstance(error, FileNotFoundError | NotADirectoryError):
            entry.kind = "absent"
        while parent and not os.path.exists(parent):
            parent = os.path.dirname(parent)
        entry.problem, entry.anchor = str(error.strerror), parent
    else:
        entry.kind, entry.gid, entry.group = kind_of(found.st_mode), found.st_gid, group_name(found.st_gid)
    entry.writable = os.path.isdir(parent) and os.access(parent, os.W_OK)
    return entry


def read(path: str) -> bytes:
    """A file's content; empty if there is none to read."""
    return look(Look(path, read=True)).content


def launch(argv: Sequence[str], seconds: float = 10, env: Mapping[str, str] | None = None) -> Output:
    """Start a program that may stay. Only an early failure is noticed."""
    with tempfile.TemporaryFile() as said:
        try:
            status = subprocess.Popen(
                argv, stdin=subprocess.DEVNULL, stdout=said, stderr=said, start_new_session=True, env=env
            ).wait(seconds)
        except subprocess.TimeoutExpired:
            status = 0
        except OSError as error:
            return Output(127, f"{argv[0]}: {error.strerror}")
        said.seek(0)
        return Output(status, said.read(65536).decode(errors="replace"))


def run(argv: Sequence[str], deadline: float = 15) -> Output:
    """Run a program that asks nothing. Its text is stdout when it succeeds, else its complaint."""
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=deadline)
    except subprocess.TimeoutExpired:
        return Output(_TIMED_OUT, f"{argv[0]} did not answer within {deadline:.0f} seconds")
    except OSError as error:
        return Output(127, f"{argv[0]}: {error.strerror}")
    text = done.stdout if done.returncode == 0 else done.stderr or done.stdout
    return Output(done.returncode, text.decode(errors="replace").replace("\r\n", "\n"))
