"""Taking away keys and sudo rules that no roster grants. Their text is kept, where it has no effect."""

from __future__ import annotations

import os
import shutil
from typing import Any, Collection, cast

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


def put_keys_aside(writer: Writer, home: str, keys: Collection[str]) -> bool:
    encoded, aside, is_changed = {key.split()[1] for key in keys}, f"{home}/.ssh/authorized_keys.revoked", False
    for path in (f"{home}/.ssh/authorized_keys{end}" for end in ("", "2")):
        lines = _lines(writer, path)
        if gone := [line for line in lines if encoded.intersection(line.split())]:
            kept = "".join(line.rstrip("\n") + "\n" for line in [*_lines(writer, aside), *gone])
            changed(writer, "file", aside, content=kept, mode="0600")
            is_changed |= changed(writer, "file", path, content="".join(x for x in lines if x not in gone), mode="0600")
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
