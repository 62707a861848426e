"""Colour and wrapping for text reports. The caller strips the colour where it is not wanted."""

import re
import shutil
import textwrap
from collections.abc import Iterable

from bootstrap.formats import diffs

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "magenta": 35, "cyan": 36}
_STATUS = {
    "ok": "green",
    "warning": "yellow",
    "skipped": "dim",
    "drift": "red",
    "unknown": "magenta",
    "waiting": "cyan",
}
_MIN_WIDTH, _MAX_WIDTH = 30, 110
_COLOUR = re.compile(r"\x1b\[\d+m")


def paint(text: str, style: str) -> str:
    return f"\x1b[{_CODES[style]}m{diffs.printable(text)}\x1b[0m"


def status(name: str) -> str:
    return paint(f"{name:<8}", _STATUS[name])


def width() -> int:
    """Count the columns that a line of prose may fill."""
    return min(max(shutil.get_terminal_size((_MAX_WIDTH, 0)).columns, _MIN_WIDTH), _MAX_WIDTH) - 1


def beside(text: str, remark: str, indent: int) -> list[str]:
    """Put a faint remark after a line, or below it where the two would not fit."""
    if len(_COLOUR.sub("", text)) + 2 + len(remark) <= width():
        return [f"{text}  {paint(remark, 'dim')}" if remark else text]
    return [text.rstrip(), *(paint(line, "dim") for line in wrapped(remark, indent) if remark)]


def wrapped(text: str, indent: int) -> list[str]:
    """Lines that begin with a space, and the command after a colon, are for pasting and stay whole."""
    columns, margin = width(), " " * indent
    wrapper = textwrap.TextWrapper(columns, initial_indent=margin, break_long_words=False, break_on_hyphens=False)
    lines = []
    for line in diffs.printable(text).split("\n"):
        prose, *command = re.split(r"(?<=:) (?=labstrap \w+ |rm |git |ssh-add )", line, maxsplit=1)
        if line.startswith((" ", "labstrap ")) or indent + len(line) <= columns:
            lines.append(margin + line)
            continue
        wrapper.subsequent_indent = margin + ("  " if line.startswith("- ") else "")
        lines += [*wrapper.wrap(prose), *(f"{margin}  {each}" for each in command)]
    return lines


def paragraphs(texts: Iterable[str], indent: int) -> list[str]:
    return [line for text in texts for line in wrapped(text, indent)]


def table(columns: list[str], rows: list[dict[str, str]]) -> list[str]:
    cells = [[column.upper() for column in columns]]
    cells += [[diffs.printable(row.get(column, "")) for column in columns] for row in rows]
    widths = [max(_width(line[index]) for line in cells) for index in range(len(columns))]
    padded = ([cell + " " * (most - _width(cell)) for cell, most in zip(line, widths, strict=True)] for line in cells)
    return ["  ".join(line).rstrip() for line in padded]


def _width(text: str) -> int:
    """Count a terminal's columns, of which a Chinese character takes two."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
