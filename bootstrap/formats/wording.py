"""Small pieces of English that messages share."""

from collections.abc import Sequence

_USUALLY_NAMED = 6


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(names: Sequence[str], most: int = _USUALLY_NAMED, separator: str = ", ") -> str:
    """Join the first names, and count the rest."""
    if len(names) <= most:
        return separator.join(names)
    before = " " if separator == ", " else separator
    return f"{separator.join(names[:most])}{before}and {len(names) - most} more"


def last_lines(text: str, count: int) -> list[str]:
    """Give the end of what a program has said, which is where it explains a failure."""
    return text.strip().splitlines()[-count:]
