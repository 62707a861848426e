"""Dates as people and spreadsheets write them."""

import calendar
import contextlib
import datetime
import re

_MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_name) if name}


def parse(text: str) -> str:
    """As YYYY-MM-DD. Raises ValueError unless it can mean only one day."""
    written = re.sub(r"[ T]\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?(Z|[+-]\d\d:?\d\d)?$", "", text.strip())
    days = set()
    for year, month, day in _readings(written):
        with contextlib.suppress(ValueError):
            days.add(datetime.date(int(year), int(month), int(day)).isoformat())
    if len(days) > 1:
        raise ValueError(f"'{text}' could be {' or '.join(sorted(days))}; write it as one of these")
    if not days or min(days) < "1971":
        raise ValueError(f"'{text}' is not a date such as 2027-08-31")
    return days.pop()


def _readings(text: str) -> list[tuple[str, str, str]]:
    if found := re.fullmatch(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})", text):
        return [(found[1], found[2], found[3])]
    if found := re.fullmatch(r"([0-9]{1,2})([-/.])([0-9]{1,2})\2([0-9]{4})", text):
        first, mark, second, year = found.groups()
        # Where dates have dots, the day comes first.
        return [(year, second, first), *([] if mark == "." else [(year, first, second)])]
    words = re.fullmatch(r"(?:([0-9]{1,2})\.?[ -])?([A-Za-z]{3,9})\.?[ -](?:([0-9]{1,2}),? )?([0-9]{4})", text)
    if words is None or bool(words[1]) == bool(words[3]):
        return []
    months = [number for name, number in _MONTHS.items() if name.startswith(words[2].lower())]
    return [(words[4], str(month), words[1] or words[3]) for month in months]
