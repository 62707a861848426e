"""What quota tools print.

An area for which the tool has no figures comes back with its `problem`. Other output that a parser does not understand
raises ValueError.
"""

import json
import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from bootstrap.formats.sizes import amount, shown_bytes

_NUMBER = r"\d+(?:[.,]\d+)?"
_SPACE, _COUNT = rf"({_NUMBER} *(?:[kKMGTP]i?B?|B)?)", rf"({_NUMBER} ?[kKMG]?)"
_DISKUSAGE_ROW = re.compile(rf"[\s>-]*(\S.*?)\s*\((.*?)\)\s+{_SPACE}\s*/\s*{_SPACE}\s+{_COUNT}\s*/\s*{_COUNT}\s*")
_FIGURE = re.compile(rf"\[?({_NUMBER}[kKMGTP]?)\]?(\*?)")

_ABSURD = 1e30


class Usage(NamedTuple):
    # A path, a device or an account.
    area: str
    unit: Literal["bytes", "files", "hours"]
    used: float
    # 0 means that there is none.
    limit: float
    # The group that it is charged to, if any.
    group: str = ""
    is_marked_exceeded: bool = False
    # What the tool said in place of this area's figures.
    problem: str = ""
    # The two figures with their units, as the tool wrote them. Empty for one that counts blocks or files.
    written: tuple[str, str] | None = None

    @property
    def share(self) -> float:
        return max(self.used / self.limit if self.limit else 0, float(self.is_marked_exceeded))

    def shown(self, number: float) -> str:
        """Bytes are counted by the thousand or by 1,024, whichever the site's tool does."""
        is_decimal = bool(self.written and re.search(r"(?i)[kMGTP]B$", self.written[1]))
        return shown_bytes(number, not is_decimal) if self.unit == "bytes" else f"{number:,.0f} {self.unit}"

    def __str__(self) -> str:
        area = f"{self.area} ({self.group})" if self.group else self.area
        used, limit = self.written or (self.shown(self.used), self.shown(self.limit))
        return f"{area} is at {self.share:.0%}: {used} of {limit}"


def _space(area: str, used: str, limit: str, group: str = "") -> Usage:
    """Read a row of storage. A tool may write the unit only once, as in 98.27/100 GiB."""
    used, limit = (re.sub(r"(?<=\d) *(?=[A-Za-z])", " ", each.strip()) for each in (used, limit))
    unit = limit.partition(" ")[2]
    used = used if " " in used else f"{used} {unit}".strip()
    return Usage(area, "bytes", amount(used), amount(limit), group, written=(used, limit) if unit else None)


def diskusage_report(text: str) -> list[Usage]:
    found = []
    for line in _plain(text).split("\n--")[0].splitlines():
        if row := _DISKUSAGE_ROW.fullmatch(line):
            area, owner = "/" + row[1].lower().lstrip("/"), row[2].split()
            group = owner[-1] if owner and area in ("/project", "/nearline") else ""
            found.append(_space(area, row[3], row[4], group))
            found.append(Usage(area, "files", amount(row[5], 1000), amount(row[6], 1000), group))
        elif row := re.match(r"[\s>-]*((?:/|Home|Scratch|Project|Nearline)\S*).*", line):
            found.append(_unread(row[1], line))
    return _at_least_one(found, text)


def lquota(text: str) -> list[Usage]:
    found = []
    for line in _plain(text).splitlines():
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        if line.lstrip().startswith("|") and cells[0].startswith("/"):
            area, kind, used, soft, hard = cells
            limit = next((each for each in (soft, hard) if each not in ("-", "") and amount(each)), "0")
            is_space = kind == "space"
            found.append(_space(area, used, limit) if is_space else Usage(area, "files", amount(used), amount(limit)))
    # Euler keeps a few kilobytes of its own for each account there.
    return _at_least_one([each for each in found if each.area != "/cluster/shadow"], text)


def classic(text: str) -> list[Usage]:
    """`quota` and `lfs quota`."""
    found, group, pending = [], "", list[str]()
    for line in _plain(text).splitlines():
        words = pending + line.split()
        if line.startswith("quota: "):
            # Its complaint of one file system, such as an NFS server with no rquotad.
            found.append(_unread("", line.removeprefix("quota: ")))
        elif title := re.match(r"Disk quotas for (\w+) (\S+)", line):
            group = title[2] if title[1] in ("group", "grp") else ""
        elif len(words) == 1:
            pending = words
        elif words and words[0] != "Filesystem" and not re.match(r"[ug]id \d+ is using default", line):
            found += _classic_row(words, group)
            pending = []
    if pending or not (found or re.search(r": (none|no limited resources used)", text)):
        raise ValueError(_first_line(text))
    return _plausible(found, text)


def _classic_row(words: list[str], group: str) -> list[Usage]:
    # The grace periods are the only columns that may be blank, and they never look like a figure.
    figures = [match for word in words[1:] if (match := _FIGURE.fullmatch(word))]
    if len(figures) != 6 or len(words) > 9:
        raise ValueError(" ".join(words))
    blocks = [amount(each[1], 1024, 1024) for each in figures[:3]]
    files = [amount(each[1], 1000) for each in figures[3:]]
    return [
        Usage(words[0], "bytes", blocks[0], blocks[1] or blocks[2], group, bool(figures[0][2])),
        Usage(words[0], "files", files[0], files[1] or files[2], group, bool(figures[3][2])),
    ]


def df(text: str) -> list[Usage]:
    """`df -Pk`, and then `df -Pi` where the file system counts files."""
    rows = re.findall(r"^.*?\s(\d+)\s+(\d+)\s+(\d+)\s+(?:\d+%|-)\s+(/.*)$", text, re.MULTILINE)
    found = [Usage(area, "bytes", int(used) * 1024, (int(used) + int(free)) * 1024) for _, used, free, area in rows[:1]]
    found += [Usage(area, "files", int(used), int(total)) for total, used, _, area in rows[1:2]]
    return _at_least_one(found, text)


def hc(text: str) -> list[Usage]:
    """`hc quotas -o json`, which counts compute hours."""
    found = []
    try:
        for account in json.loads(text):
            for meter in {**account["usage"], **account["quota"]}:
                used, limit = float(account["usage"].get(meter, 0)), float(account["quota"].get(meter, "inf"))
                if limit or used:
                    found.append(Usage(f"{account['account_id']} {meter}", "hours", used, limit, "", used >= limit))
    except (TypeError, KeyError, AttributeError, OverflowError, RecursionError, json.JSONDecodeError):
        raise ValueError(_first_line(text)) from None
    return _at_least_one(found, text)


def by_pattern(text: str, pattern: str, unit: Literal["bytes", "files", "hours"], area: str) -> list[Usage]:
    """Each match is an area. A limit that is no figure, such as a dash, means that there is none."""

    found = []
    for match in re.finditer(pattern, _plain(text), re.MULTILINE):
        used, limit = (re.sub(r",(?=\d{3}\b)|\*", "", match[name] or "") for name in ("used", "limit"))
        name, limit = (match.groupdict().get("area") or area).strip(), limit if re.search(r"\d", limit) else "0"
        is_space = unit == "bytes"
        found.append(
            _space(name, used, limit) if is_space else Usage(name, unit, amount(used, 1000), amount(limit, 1000))
        )
    return _at_least_one(found, text)


def _unread(area: str, line: str) -> Usage:
    return Usage(area, "bytes", 0, 0, problem=" ".join(line.split())[:200])


def _at_least_one(found: list[Usage], text: str) -> list[Usage]:
    if all(each.problem for each in found):
        raise ValueError(found[0].problem if found else _first_line(text))
    return _plausible(found, text)


def _plausible(found: list[Usage], text: str) -> list[Usage]:
    found = [each._replace(limit=0) if each.limit == float("inf") else each for each in found]
    if not all(abs(number) < _ABSURD for each in found for number in (each.used, each.limit)):
        raise ValueError(_first_line(text))
    return found


def _plain(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


def _first_line(text: str) -> str:
    return text.strip().split("\n")[0] or "it printed nothing"


PARSERS: dict[str, Callable[[str], list[Usage]]] = {
    "diskusage_report": diskusage_report,
    "lquota": lquota,
    "quota": classic,
    "lfs": classic,
    "df": df,
    "hc": hc,
}
