"""Taking away keys and sudo rules that no roster grants. Their text is kept, where it has no effect."""

from __future__ import annotations

import os
import shutil
from typing import Any, Collection, Sequence, cast

from ..disk import LeftAlone
from ..items import Writer
from ..schema import Item


def changed(writer: Writer, kind: str, path: str, **keys: Any) -> bool:
    """One item inside another, which fails with it."""
    outcome = writer.apply(cast(Item, {"id": path, "kind": kind, "path": path, **keys}))
    if outcome.status == "left_alone":
        raise LeftAlone(f"{path}: {outcome.message}")
    if outcome.status == "failed":
        raise OSError(0, f"{path}: {outcome.message}")
    return outcome.status == "changed"


def visudo() -> list[str]:
    program = shutil.which("visudo", path="/usr/sbin:/sbin:/usr/bin")
    if program is None:
        raise LeftAlone("sudo is not installed")
    # Not "-", which the first sudo-rs takes for a name.
    return [program, "-cf", "/proc/self/fd/0"]


def usual_files(home: str) -> list[str]:
    return [f"{home}/.ssh/authorized_keys", f"{home}/.ssh/authorized_keys2"]


def is_roots_alone(folder: str) -> bool:
    """Tell whether nobody else can change what this path leads to."""
    try:
        found = os.lstat(folder)
    except OSError:
        return False
    is_closed = found.st_uid == 0 and not found.st_mode & 0o022
    return is_closed and (folder == "/" or is_roots_alone(os.path.dirname(folder)))


def put_keys_aside(writer: Writer, files: Sequence[str], keys: Collection[str]) -> bool:
    """Move their lines from these files to one beside the first."""
    encoded, aside, is_changed = {key.split()[1] for key in keys}, f"{files[0]}.revoked", False
    for path in files:
        lines = _lines(writer, path)
        if gone := [line for line in lines if encoded.intersection(line.split())]:
            kept = "".join(line.rstrip("\n") + "\n" for line in [*_lines(writer, aside), *gone])
            changed(writer, "file", aside, content=kept, mode="0600")
            rest, mode = "".join(line for line in lines if line not in gone), f"{os.stat(path).st_mode & 0o777:o}"
            is_changed |= changed(writer, "file", path, content=rest, mode=mode)
    return is_changed


def disable_rule(writer: Writer, path: str, number: int, text: str) -> bool:
    lines, rule = _lines(writer, path), text.split("\n")
    span = slice(number - 1, number - 1 + len(rule))
    if [line.rstrip("\n") for line in lines[span]] != rule:
        raise LeftAlone(f"{path} changed after the preview")
    if os.path.basename(path).startswith("labstrap-") and len(lines) == len(rule):
        writer.disk.remove(path)
        return True
    lines[span] = [f"# Disabled by labstrap: {line}" for line in lines[span]]
    mode = f"{os.stat(path).st_mode & 0o7777:o}"
    return changed(writer, "file", path, content="".join(lines), mode=mode, validate=visudo())


def _lines(writer: Writer, path: str) -> list[str]:
    return [line.decode(errors="surrogateescape") for line in (writer.disk.read(path) or b"").splitlines(True)]
