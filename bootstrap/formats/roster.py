"""A lab's members, from a spreadsheet or YAML."""

import contextlib
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from bootstrap.formats import dates, roster_headers, roster_keys, tables, text, yaml_text
from bootstrap.formats.member import ARCHIVE, Member
from bootstrap.formats.roster_headers import IGNORE, Headers
from bootstrap.writer.admin.account_files import FIRST_UID, NOBODY

MAX_MEMBERS = 20_000

_STATUSES = {
    **dict.fromkeys(("active", "current", "member", "new", "present"), "active"),
    **dict.fromkeys(("left", "gone", "former", "alumni", "alumnus", "alumna", "departed", "inactive"), "left"),
}
_SWITCHES = {
    **dict.fromkeys(("yes", "y", "true", "x", "1", "1.0", "on", "oui", "ja", "vrai", "wahr"), True),
    **dict.fromkeys(("no", "n", "false", "0", "0.0", "off", "non", "nein", "faux", "falsch"), False),
}
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|count):?")
_EMPTY = ("", "-", "n/a")


class Roster(NamedTuple):
    members: list[Member]
    ignored_columns: list[str]
    # What it was read as, if it is text but not Unicode.
    code_page: str = ""
    # Lines for `machine.columns`; and those who answered more than once, with the row that counts.
    suggestions: list[str] = []
    replaced: list[str] = []


class Mistakes(ValueError):
    """A roster's errors. Each argument names a place and a cause."""


class Undecodable(Mistakes):
    pass


class _Cell(NamedTuple):
    where: str
    text: str


class _Row(NamedTuple):
    where: str
    cells: dict[str, _Cell]


class _Reading:
    """What is learnt about a roster while it is read."""

    def __init__(self, mapped: Mapping[str, str]) -> None:
        self.headers = Headers(mapped)
        # Each header, with its column if it has one.
        self.seen: dict[str, str] = {}
        self.replaced: list[str] = []


def parse(data: bytes, is_yaml: bool, encoding: str = "", mapped: Mapping[str, str] | None = None) -> Roster:
    """`mapped` gives the columns of headers that are not known by themselves."""
    reading = _Reading(mapped or {})
    if tables.is_workbook(data):
        rows, encoding = _from_table(tables.sheets(data), reading), "utf"
    else:
        encoding = encoding or text.encoding_of(data)
        try:
            decoded = text.exactly(data, encoding)
        except text.Undecodable as error:
            raise Undecodable(str(error)) from None
        rows = _from_yaml(decoded, reading) if is_yaml else _from_table(tables.readings(decoded), reading)
    members = _members(rows, reading)
    if lacking := roster_headers.absent(mapped or {}, reading.seen):
        # A question that was reworded would otherwise take everybody's keys away.
        raise Mistakes(*(f"it has no column '{header}', which machine.columns names" for header in lacking))
    ignored = [header for header, column in reading.seen.items() if not column]
    guesses = roster_headers.suggestions(ignored, reading.seen.values())
    return Roster(members, ignored, "" if encoding.startswith("utf") else encoding, guesses, reading.replaced)


def _members(found: Iterable[_Row], reading: _Reading) -> list[Member]:
    members, problems, first_seen = [], list[str](), dict[tuple[str, object], str]()
    if len(rows := list(itertools.islice(found, MAX_MEMBERS + 1))) > MAX_MEMBERS:
        raise Mistakes(f"it has more than {MAX_MEMBERS:,} members")
    if not rows:
        raise Mistakes("it has a header, but no member below it. Was the right sheet saved?")
    order = _order(rows, "expires")
    rules = _RULES | {"expires": lambda cell: None if cell.lower() == "never" else dates.parse(cell, order)}
    for row in _latest_answers(rows, reading, problems):
        fields = _fields(row, rules, problems)
        for column in (column for column in ("user", "uid") if column in fields):
            earlier = first_seen.setdefault((column, str(fields[column]).lower()), row.where)
            if earlier != row.where:
                problems.append(f"{row.cells[column].where}: {fields[column]} is already in {earlier}")
        if "user" in fields:
            members.append(Member(**fields))
    problems += _wrong_references(members, {str(value): where for (column, value), where in first_seen.items()})
    if problems:
        raise Mistakes(*problems)
    return members


def _wrong_references(members: list[Member], rows: dict[str, str]) -> Iterator[str]:
    active = {member.user for member in members if member.status == "active"}
    earlier = Counter(name for member in members for name in (member.user, member.formerly) if name)
    for member in members:
        where = rows[member.user.lower()]
        if earlier[member.formerly] > 1:
            yield f"{where} (formerly): {member.formerly} is in the roster twice; a renamed member has one row"
        if member.handover not in ("", ARCHIVE, *active.intersection([member.handover])):
            yield f"{where} (handover): {member.handover} is neither '{ARCHIVE}' nor an active member"


def _order(rows: list[_Row], column: str) -> dates.Order | None:
    return dates.order_of(row.cells[column].text for row in rows if column in row.cells)


def _latest_answers(rows: list[_Row], reading: _Reading, problems: list[str]) -> Iterator[_Row]:
    """A cell that the latest leaves empty keeps its earlier text, so that answering again undoes no admin's entry."""
    timed = [row.cells for row in rows if "timestamp" in row.cells]
    for cells, time in zip(timed, dates.with_full_years([each["timestamp"].text for each in timed]), strict=True):
        cells["timestamp"] = cells["timestamp"]._replace(text=time)
    by_user, order = defaultdict[object, list[_Row]](list), _order(rows, "timestamp")
    for number, row in enumerate(rows):
        user = row.cells["user"].text.lower() if {"user", "timestamp"} <= row.cells.keys() else ""
        by_user[user or number].append(row)
    for answers in by_user.values():
        if answers[1:]:
            where = " and ".join(row.where for row in answers)
            emails = " ".join(row.cells["email"].text.lower() for row in answers if "email" in row.cells)
            # Or whoever asks for a name that is taken would get its account.
            if len(set(re.findall(r"\S+@\S+", emails))) > 1:
                problems.append(
                    f"{where} ask for the user {answers[0].cells['user'].text} from different e-mail addresses. "
                    "If they are one person's, write the same address in each; if not, give one another user name"
                )
            try:
                answers = _by_time(answers, order)
            except ValueError as error:
                problems.append(f"{where}: which answer is the latest? {error}")
            reading.replaced.append(f"{answers[-1].cells['user'].text} ({answers[-1].where})")
        filled = {key: cell for row in answers for key, cell in row.cells.items() if cell.text}
        yield _Row(
            answers[-1].where, {key: cell for key, cell in (answers[-1].cells | filled).items() if key != "timestamp"}
        )


def _by_time(rows: list[_Row], order: dates.Order | None) -> list[_Row]:
    def in_order(way: dates.Order | None) -> list[_Row]:
        return sorted(rows, key=lambda row: dates.moment(row.cells["timestamp"].text, way))

    # Where the days could be read in two ways, it may not matter.
    with contextlib.suppress(ValueError):
        if order is None and in_order("day") == in_order("month"):
            order = "day"
    return in_order(order)


def _fields(row: _Row, rules: dict[str, Callable[[str], Any]], problems: list[str]) -> dict[str, Any]:
    fields = {}
    for column, cell in row.cells.items():
        try:
            if cell.text.lower() not in _EMPTY or column == "user":
                fields[column] = rules[column](cell.text)
        except ValueError as error:
            problems.append(f"{cell.where}: {error}")
    if "key" in fields:
        fields["key"], fields["published"] = fields["key"]
    if isinstance(fields.get("sudo"), tuple):
        fields["sudo_hosts"] = fields.pop("sudo")
    if "user" not in row.cells:
        problems.append(f"{row.where}: the user is missing")
    return fields


def _from_table(readings: Iterable[tables.Table], reading: _Reading) -> Iterator[_Row]:
    table, start = _best_reading(readings, reading.headers)
    if len(table) >= tables.MAX_FILLED:
        raise Mistakes(f"it has more than {MAX_MEMBERS:,} members")
    number, headers = table[start]
    columns: dict[str, int] = {}
    for index, (header, column) in enumerate(zip(headers, reading.headers.columns(headers), strict=True)):
        reading.seen |= {header: column} if header else {}
        # A form may note several times, and the first will do.
        if column in columns and column != "timestamp":
            raise Mistakes(f"row {number}: '{headers[columns[column]]}' and '{header}' mean the same")
        if column not in ("", IGNORE):
            columns.setdefault(column, index)
    for number, row in table[start + 1 :]:
        if any(row[len(headers) :]):
            where = f"row {number}, column {tables.column_name(len(headers))}"
            raise Mistakes(f"{where}: the row has more cells than the header; a cell with a delimiter needs quotes")
        texts = {column: "".join(row[index : index + 1]) for column, index in columns.items()}
        is_comment = row[0].startswith("#") and (row[0].startswith("# ") or texts["user"] in ("", row[0]))
        is_total = number == table[-1][0] and _TOTAL.fullmatch(texts["user"] or row[0]) and not texts.get("key")
        if any(texts.values()) and row != headers and not (is_comment or is_total):
            places = {key: f"row {number}, column {tables.column_name(columns[key])} ({key})" for key in texts}
            yield _Row(f"row {number}", {key: _Cell(places[key], text) for key, text in texts.items()})


def _best_reading(readings: Iterable[tables.Table], headers: Headers) -> tuple[tables.Table, int]:
    """The table whose header names the most columns, and where that header is."""
    best: tuple[int, tables.Table, int] = (0, [], 0)
    widest: list[str] = []
    try:
        for table in readings:
            widest = max([widest, *(row for _, row in table[:1])], key=len)
            for index, (_, row) in enumerate(table[:50]):
                named = set(map(headers.column, row[:200])) - {""}
                if "user" in named and len(named) > best[0]:
                    best = len(named), table, index
    except ValueError as error:
        raise Mistakes(str(error)) from None
    if not best[0]:
        guesses = roster_headers.suggestions(each for each in widest if not headers.column(each))
        hint = "".join(f"\n  {each}" for each in guesses)
        hint = hint and f". For a form's questions, add to machine.columns in the profile:{hint}"
        raise Mistakes(f"no row is a header with a column named 'user' (or Username, or Login){hint}")
    return best[1:]


def _from_yaml(decoded: str, reading: _Reading) -> Iterator[_Row]:
    """A list of members, or a mapping from user names; either may stand under `members`."""
    try:
        node = yaml_text.parse(decoded)
    except yaml_text.YamlError as error:
        raise Mistakes(f"line {error.line}: {error}") from None
    if isinstance(node.value, tuple):
        node = next((value for key, value in node.value if str(key.value).lower() in ("members", "users")), node)
    if not node.value or isinstance(node.value, str):
        raise Mistakes(f"line {node.line}: it should hold a list of members")
    entries = node.value if isinstance(node.value, tuple) else [(each, each) for each in node.value]
    for number, (name, entry) in enumerate(entries, 1):
        cells = {"user": _yaml_cell("user", name)} if isinstance(name.value, str) else {}
        for key, value in entry.value if isinstance(entry.value, tuple) else ():
            column = reading.seen[str(key.value)] = reading.headers.column(str(key.value))
            if column in cells and cells[column].text != _yaml_cell(column, value).text:
                raise Mistakes(f"line {key.line}: this member has '{column}' twice")
            if column not in ("", IGNORE):
                cells[column] = _yaml_cell(column, value)
        yield _Row(f"line {name.line} (member {number})", cells)


def _yaml_cell(column: str, node: yaml_text.Node) -> _Cell:
    parts = [each.value for each in node.value] if isinstance(node.value, list) else [node.value]
    if not all(isinstance(part, str) for part in parts):
        raise Mistakes(f"line {node.line} ({column}): it should be text, or a list of texts")
    return _Cell(f"line {node.line} ({column})", "\n".join(map(tables.tidy, parts)))


def _matching(pattern: str, what: str) -> Callable[[str], str]:
    def rule(cell: str) -> str:
        if not re.fullmatch(pattern, cell):
            raise ValueError(f"{cell[:60]!r} is not {what}" if cell else "it is empty")
        return cell

    return rule


def _one_of(words: dict[str, Any], what: str) -> Callable[[str], Any]:
    return lambda cell: words[_matching("|".join(map(re.escape, words)), what)(cell.lower())]


def _uid(cell: str) -> int:
    if scientific := re.fullmatch(r"(\d)[.,](\d+)[eE]\+?0?(\d)", cell):
        first, fraction, exponent = scientific[1], scientific[2], int(scientific[3])
        # Only if it is whole, and no digit was rounded away.
        if len(fraction.rstrip("0")) <= exponent <= len(fraction):
            cell = first + fraction[:exponent]
    digits = _matching(r"([0-9]{1,10}|[0-9]{1,3}([,' \u2019\u202f][0-9]{3})+)([.,]00?)?", "a whole number")(cell)
    uid = int(re.sub(r"[.,]00?$|\D", "", digits))
    if not FIRST_UID <= uid < 2**32 - 2 or uid in (NOBODY, NOBODY + 1):
        raise ValueError(f"{uid} is not a uid for a person; those start at {FIRST_UID}")
    return uid


def _groups(cell: str) -> tuple[str, ...]:
    rule = _matching(r"(?a)[A-Za-z_][\w.-]{0,63}", "a group's name")
    return tuple(dict.fromkeys(map(rule, filter(None, re.split(r"[\s,;|]+", cell)))))


def _hosts(cell: str, what: str = "a host or a group of hosts") -> tuple[str, ...]:
    rule = _matching(r"(?a)[\w*][\w.:*?-]*", what)
    return tuple(dict.fromkeys(map(rule, filter(None, re.split(r"[\s,;|]+", cell)))))


def _sudo(cell: str) -> bool | tuple[str, ...]:
    return _SWITCHES[cell.lower()] if cell.lower() in _SWITCHES else _hosts(cell, "yes, no or a host")


def _email(cell: str) -> str:
    """A form that anybody may answer writes 'anonymous'."""
    rule = _matching(r"[^\s@<>\x00-\x1f]+@[^\s@<>\x00-\x1f]+", "an e-mail address")
    return "" if cell.lower() == "anonymous" else rule(cell)


def _shell(cell: str) -> str:
    shell = _matching(r"(?a)(/[\w.+-]+)+|\w+", "a shell, such as /bin/bash")(cell)
    return shell if "/" in shell else f"/bin/{shell.lower()}"


_user = _matching(r"(?a)[A-Za-z_][\w.-]{0,31}", "a user name (a letter, then up to 31 letters, digits and . _ -)")
_RULES: dict[str, Callable[[str], Any]] = {
    "user": _user,
    "formerly": _user,
    "handover": lambda cell: ARCHIVE if cell.lower() == ARCHIVE else _user(cell),
    "name": _matching(r"[^:\x00-\x1f\x7f-\x9f]{1,200}", "a name that an account can have (no colon or line break)"),
    "email": _email,
    "uid": _uid,
    "groups": _groups,
    "key": roster_keys.parse,
    "shell": _shell,
    "sudo": _sudo,
    "hosts": _hosts,
    "status": _one_of(_STATUSES, "active or left"),
}
