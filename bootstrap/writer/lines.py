"""Adding and removing whole lines. Everything is bytes, so that any ASCII-compatible encoding survives."""

from __future__ import annotations

import codecs
import re

from .disk import LeftAlone


def split(data: bytes) -> tuple[bytes, list[bytes]]:
    """The byte-order mark, and the lines with their endings."""
    if b"\0" in data:
        raise LeftAlone("it is UTF-16 or not text")
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    return mark, re.findall(rb"[^\n]*\n|[^\n]+", data[len(mark) :])


def ending(data: bytes) -> bytes:
    return b"\r\n" if data.count(b"\r\n") * 2 > data.count(b"\n") else b"\n"


def insert(data: bytes, new: list[bytes], at: str) -> bytes:
    """Add lines at the "top" (below a #! line) or at the "end"."""
    mark, lines = split(data)
    end = ending(data)
    index = len(lines) if at == "end" else int(data.startswith(b"#!"))
    if index and not lines[index - 1].endswith(b"\n"):
        lines[index - 1] += end
    lines[index:index] = [line + end for line in new]
    return mark + b"".join(lines)


def contains(data: bytes, line: bytes) -> bool:
    return any(each.strip() == line for each in split(data)[1])


def without(data: bytes, line: bytes) -> bytes:
    mark, lines = split(data)
    return mark + b"".join(each for each in lines if each.strip() != line)


def _last_match(lines: list[bytes], pattern: str, ours: bytes) -> int | None:
    bare = [line.rstrip(b"\r\n") for line in lines]
    found = [
        index for index, line in enumerate(bare) if line == ours or re.search(pattern, line.decode(errors="replace"))
    ]
    return found[-1] if found else None


def setting(data: bytes, pattern: str, ours: bytes) -> bytes | None:
    """The last line that matches or is ours."""
    lines = split(data)[1]
    index = _last_match(lines, pattern, ours)
    return None if index is None else lines[index].rstrip(b"\r\n")


def replace(data: bytes, pattern: str, ours: bytes, new: bytes | None) -> bytes:
    """Of that line, which must be there. With None it is removed."""
    mark, lines = split(data)
    index = _last_match(lines, pattern, ours)
    assert index is not None
    lines[index] = b"" if new is None else new + lines[index][len(lines[index].rstrip(b"\r\n")) :]
    return mark + b"".join(lines)
