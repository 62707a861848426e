"""Dates as people and spreadsheets write them."""

import calendar
import contextlib
import datetime
import re
from collections.abc import Iterable
from typing import Literal

_MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_name) if name}
_TIME = re.compile(
    r"(?i)(?:,?\s|T)(\d{1,2}):(\d\d)(?::(\d\d)(?:\.\d+)?)?(?:\s?([AP]M))?(?: ?[A-Z]{1,5})?(?:[+-][\d:]{1,5})?$"
)
# Which comes first in 03/04/2027.
Order = Literal["day", "month"]


def order_of(texts: Iterable[str]) -> Order | None:
    """How a column's dates are written, if one can be read in only one way and no other contradicts it."""
    orders: set[Order] = set()
    for found in filter(None, (re.match(r"([0-9]{1,2})([-/])([0-9]{1,2})\2[0-9]{4}", text) for text in texts)):
        first, second = int(found[1]), int(found[3])
        orders |= {"day"} if second <= 12 < first else {"month"} if first <= 12 < second else set()
    return orders.pop() if len(orders) == 1 else None


def with_full_years(texts: list[str]) -> list[str]:
    """A form's timestamps, such as 9/3/26 9:05. They stay as they are if the year might come first."""
    short = re.compile(r"^([0-9]{1,2})([-/.])([0-9]{1,2})\2([0-9]{2})\b")
    if all(int(found[1]) > 12 for found in map(short.match, texts) if found):
        return texts
    return [short.sub(r"\1\2\3\g<2>20\4", text) for text in texts]


def moment(text: str, order: Order | None) -> tuple[str, int]:
    """A form's timestamp as a day and its second. All of a form's are in one time zone."""
    hour, minute, second, half = found.groups("0") if (found := _TIME.search(text.strip())) else "0000"
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half.upper() == "PM")
    return parse(text, order), hours * 3600 + int(minute) * 60 + int(second)


def parse(text: str, order: Order | None = None) -> str:
    """As YYYY-MM-DD. Raises ValueError unless it can mean only one day."""
    days = set()
    for year, month, day in _readings(_TIME.sub("", text.strip()), order):
        with contextlib.suppress(ValueError):
            days.add(datetime.date(int(year), int(month), int(day)).isoformat())
    if len(days) > 1:
        raise ValueError(f"'{text}' could be {' or '.join(sorted(days))}; write it as one of these")
    if re.fullmatch(r"[3-7][0-9]{4}([.,][0-9]+)?", text.strip()):
        raise ValueError(f"'{text}' is how Excel keeps a date as a number; format that column as dates, and save again")
    if not days or min(days) < "1971":
        raise ValueError(f"'{text}' is not a date such as 2027-08-31")
    return days.pop()


def _readings(text: str, order: Order | None) -> list[tuple[str, str, str]]:
    if found := re.fullmatch(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})", text):
        return [(found[1], found[2], found[3])]
    if found := re.fullmatch(r"([0-9]{1,2})([-/.])([0-9]{1,2})\2([0-9]{4})", text):
        first, mark, second, year = found.groups()
        # Where dates have dots, the day comes first.
        readings = {"day": (year, second, first), "month": (year, first, second)}
        return [reading for way, reading in readings.items() if ("day" if mark == "." else order) in (way, None)]
    words = re.fullmatch(r"(?:([0-9]{1,2})\.?[ -])?([A-Za-z]{3,9})\.?[ -](?:([0-9]{1,2}),? )?([0-9]{4})", text)
    if words is None or bool(words[1]) == bool(words[3]):
        return []
    months = [number for name, number in _MONTHS.items() if name.startswith(words[2].lower())]
    return [(words[4], str(month), words[1] or words[3]) for month in months]
