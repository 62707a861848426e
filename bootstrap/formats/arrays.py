"""The indexes of a job array, as Slurm writes them."""

import re
from collections.abc import Iterable

_MOST = 10_000


def ranges(text: str) -> tuple[list[range], int]:
    """Of `0-9`, `1,3,5` or `0-20:2`; and the number after a %, which is how many may run at once, or 0."""
    listed, _, at_once = text.partition("%")
    parts = [re.fullmatch(r"(\d{1,7})(?:-(\d{1,7})(?::([1-9]\d{0,6}))?)?", each) for each in listed.split(",")]
    found = [range(int(part[1]), int(part[2] or part[1]) + 1, int(part[3] or 1)) for part in parts if part]
    if len(found) < len(parts) or not all(found) or not re.fullmatch(r"([1-9]\d{0,6})?", at_once):
        raise ValueError(f"'{text}' is not a list of indexes, such as 0-9, 1,3,5 or 0-99%10")
    if sum(map(len, found)) > _MOST:
        raise ValueError(f"an array has at most {_MOST:,} tasks")
    return found, int(at_once or 0)


def indexes(text: str) -> list[int]:
    return sorted({index for each in ranges(text)[0] for index in each})


def checked(text: str) -> str:
    ranges(text := text.replace(" ", ""))
    return text


def written(numbers: Iterable[int], at_once: int = 0) -> str:
    """Write indexes as `ranges` reads them."""
    runs: list[list[int]] = []
    for number in sorted(numbers):
        if runs and runs[-1][-1] == number - 1:
            runs[-1][1:] = [number]
        else:
            runs.append([number])
    return ",".join("-".join(map(str, run)) for run in runs) + (f"%{at_once}" if at_once else "")
