"""Results as one self-contained HTML page."""

import datetime
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import jinja2

from bootstrap.engine.wanted import FEATURES
from bootstrap.formats.diffs import printable
from bootstrap.reports import board, rehearsal
from bootstrap.reports.as_text import tally
from bootstrap.reports.fleet_text import by_hosts, likeness, untried_roles
from bootstrap.results import FINE, Report, Result, worst

# Each status has a sign of its own, so that colour only repeats it.
SIGNS = {"ok": "✓", "warning": "!", "drift": "✗", "unknown": "?", "waiting": "…", "skipped": "-"}
_ORDER = ("drift", "unknown", "waiting", "warning", "ok")
_OPEN_ROWS, _EVENTS = 12, 20
# A member's resources have only their name as a reason.
_WANTED = {
    "account": "The account of {} has the access, groups and sudo that the roster gives",
    "groups": "The directory has {} in the roster's groups",
    "home": "{} has a folder on the share",
    "keys": "The keys of {} are as the roster has them",
    "caches": "The caches of {} lie on the share",
    "leftovers": "Nothing that {} started still runs",
    "admin": "The roster does not lock out {}, who provisions",
}
_MEMBER = re.compile(rf"members\.(.+)\.({'|'.join(_WANTED)})")
_COLUMNS = {
    "lab_packages": "packages",
    "roster": "roster",
    "unlisted": "access",
    "logins": "access",
    "access": "access",
}


class Cell(NamedTuple):
    status: str
    # The finding that explains it.
    anchor: str


class Grid(NamedTuple):
    title: str
    columns: list[str]
    rows: list[tuple[str, dict[str, Cell]]]
    # Rows with nothing to see, where there are many.
    folded: list[tuple[str, dict[str, Cell]]]


class Card(NamedTuple):
    anchor: str
    where: str
    result: Result
    held: int
    wanted: str


def render(reports: list[Report]) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True, finalize=_shown)
    template = environment.from_string(Path(__file__).with_name("page.html.j2").read_text("utf-8"))
    time = datetime.datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z")
    return template.render(
        sections=[_section(report) for report in reports], signs=SIGNS, time=time, needs_attention=board.needs_attention
    )


def _shown(value: object) -> object:
    return printable(value) if type(value) is str else value


def _section(report: Report) -> dict[str, object]:
    results = report.results
    causes = [each for each in results if each.status not in FINE and not each.blocked_by]
    blocked = Counter((result.host, result.blocked_by) for result in results)
    groups = by_hosts(causes, likeness)
    found = [(where, each) for where, group in groups for each in group]
    found.sort(key=lambda pair: (bool(pair[1].accepted), _ORDER.index(pair[1].status)))
    cards = [
        Card(f"{report.setup}-{number}", where, each, blocked[each.host, each.id], _wanted(each))
        for number, (where, each) in enumerate(found)
    ]
    anchors = {(card.result.id, card.result.detail): card.anchor for card in cards}
    links = {(each.host, each.id): anchors.get((each.id, each.detail), "") for each in causes}

    def cell(group: list[Result]) -> Cell:
        status = "skipped" if all(each.status == "skipped" for each in group) else worst(group)
        culprit = next((each for each in group if each.status == status), group[0])
        return Cell(status, links.get((culprit.host, culprit.blocked_by or culprit.id), ""))

    # A host that is down says nothing about a member. Its own row shows that.
    unseen = board.unseen(report) if len(board.unseen(report)) < len(report.hosts) else []
    members = [each for each in results if _MEMBER.fullmatch(each.id) and each.host not in unseen]
    grids = [
        _grid("host", results, lambda each: (each.host or "laptop", _feature(each, bool(report.hosts))), cell),
        _grid("member", members, lambda each: (each.id[8:].rpartition(".")[0], each.id.rpartition(".")[2]), cell),
    ]
    return {
        "report": report,
        "status": worst(results),
        "tally": tally(results),
        "grids": [grid for grid in grids if grid.columns and not report.is_rehearsal],
        "boards": rehearsal.boards(report)
        if report.is_rehearsal
        else {"Members": board.rows(report), "GPUs": board.card_rows(report)},
        "notes": [*(board.notes(report) if members else []), *untried_roles(report)],
        "cards": cards,
        "gauges": list({gauge.text: gauge for result in results for gauge in result.usage}.values()),
        "events": report.events[: -_EVENTS - 1 : -1],
    }


def _wanted(result: Result) -> str:
    found = _MEMBER.fullmatch(result.id)
    return _WANTED[found[2]].format(found[1]) if found else result.reason


def _feature(result: Result, is_fleet: bool) -> str:
    first, _, rest = result.id.partition(".")
    if is_fleet and rest in _COLUMNS:
        return _COLUMNS[rest]
    if first == "machine":
        return re.split("[:_]", rest)[0]
    return first if is_fleet or first in (*FEATURES, "profile", "history", "setup") else "resources"


def _grid(
    title: str, results: list[Result], place: Callable[[Result], tuple[str, str]], cell: Callable[[list[Result]], Cell]
) -> Grid:
    grouped: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        row, column = place(result)
        grouped[row][column].append(result)
    rows = [(row, {column: cell(group) for column, group in cells.items()}) for row, cells in grouped.items()]
    columns = list(dict.fromkeys(column for _, cells in rows for column in cells))
    # A wide table scrolls, and what is wrong must not lie out of sight.
    columns.sort(
        key=lambda column: all(
            cells[column].status in FINE for _, cells in rows if column in cells and cells[column].anchor
        )
    )
    fine = [row for row in rows if all(each.status in FINE for each in row[1].values())]
    folded = dict(fine) if len(rows) > _OPEN_ROWS else {}
    return Grid(title, columns, [row for row in rows if row[0] not in folded], list(folded.items()))
