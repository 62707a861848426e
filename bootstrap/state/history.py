"""What earlier checks found, so that a report can say what is new, what was mended, and since when."""

import contextlib
import datetime
from collections import defaultdict
from collections.abc import Iterator

import msgspec
from msgspec import Struct, structs

from bootstrap.errors import Refusal
from bootstrap.resources.base import Point, Status
from bootstrap.results import LOGIN, Event, Report, Result, Sample, of_records, worst
from bootstrap.state import store

FORMAT = 1
MAX_EVENTS, MAX_DAYS = 500, 90
UNSEEN_DAYS = 3
_LOOK_SECONDS = 600
# A login that fails for one of these is news. Any other failure may be the VPN.
_NOT_THE_NETWORK = ("host_key", "key_rejected", "too_many_keys")


class Open(Struct, frozen=True):
    """A result that is not in order, or one of its points."""

    host: str | None
    id: str
    status: Status
    since: str
    # It could not be looked at, and nobody was told yet.
    is_quiet: bool = False
    # The name of its cause. Another one would be news.
    marks: tuple[str, ...] = ()
    # For a point: its id, and what it said.
    finding: str = ""
    detail: str = ""
    # None if it was stored by a release that knew no points.
    level: int | None = None


class History(Struct, kw_only=True):
    format: int = FORMAT
    open: dict[str, Open] = {}
    events: list[Event] = []
    days: list[Sample] = []
    # When each host was last looked at.
    looks: dict[str, str] = {}
    # By channel, the number of the last event that was delivered.
    told: dict[str, int] = {}

    @property
    def latest(self) -> int:
        return self.events[-1].number if self.events else 0

    def untold(self, channel: str) -> list[Event]:
        """Give one event for each finding, spanning all its changes. What came and went meanwhile is left out."""
        spans: dict[tuple[str | None, str, str], Event] = {}
        for event in (each for each in self.events if each.number > self.told.get(channel, 0)):
            first = spans.get((event.host, event.id, event.finding), event)
            spans[event.host, event.id, event.finding] = structs.replace(event, before=first.before)
        return [event for event in spans.values() if event.before != "ok" or event.status != "ok"]


def now() -> datetime.datetime:
    return datetime.datetime.now().astimezone().replace(microsecond=0)


def age(time: str) -> datetime.timedelta:
    return now() - datetime.datetime.fromisoformat(time)


def load(name: str) -> History:
    path = store.history_file(name)
    try:
        history = msgspec.json.decode(path.read_bytes(), type=History)
    except FileNotFoundError:
        return History()
    except (OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Refusal(f"{path} cannot be read: {error}", next_step="Delete it to start the history afresh.") from None
    if history.format != FORMAT:
        raise Refusal(f"{path} has format {history.format}, from a newer labstrap", next_step="Upgrade labstrap.")
    return history


def save(name: str, history: History) -> None:
    # A full disk must not cost the report that says so.
    with contextlib.suppress(OSError):
        store.write_private(store.history_file(name), msgspec.json.encode(history))


def record(report: Report, is_whole: bool) -> Report:
    """Record a check, and return its report with what the history adds. `is_whole`: no place was left out."""
    try:
        history = load(report.setup)
    except Refusal as refusal:
        problem = of_records(report.setup, "history", refusal.problems[0], refusal.next_step)
        return structs.replace(report, results=[*report.results, problem])
    report = structs.replace(report, results=[structs.replace(each) for each in report.results])
    time, earlier = now().isoformat(), history.latest
    unreached = {each.host for each in report.results if each.id == LOGIN and each.status not in ("ok", "warning")}
    known: dict[tuple[str | None, str], list[str]] = defaultdict(list)
    for key, entry in history.open.items():
        known[entry.host, entry.id].append(key)
    changes = [change for each in report.results for change in _note(history, each, known[each.host, each.id], time)]
    changes += _vanished(history, report.results, unreached) if is_whole else []
    fresh = [structs.replace(each, number=earlier + count, time=time) for count, each in enumerate(changes, 1)]
    history.events = [*history.events, *fresh][-max(MAX_EVENTS, len(fresh)) :]
    for host in {each.host for each in report.results if each.host} - unreached:
        # Coarse, so that a check which finds nothing new seldom writes.
        if host and (host not in history.looks or not 0 <= age(history.looks[host]).total_seconds() < _LOOK_SECONDS):
            history.looks[host] = time
    today = [each for each in history.days[-1:] if each.day == time[:10] and each.status != "unknown"]
    sample = Sample(time[:10], worst([*today, *report.results]))
    history.days = [*(each for each in history.days if each.day != sample.day), sample][-MAX_DAYS:]
    save(report.setup, history)
    mended = [each for each in fresh if each.status == "ok" and each.before != "unknown"]
    last_look = min(history.looks.values(), default=None, key=datetime.datetime.fromisoformat)
    return structs.replace(report, mended=mended, events=history.events, days=history.days, last_look=last_look)


def _note(history: History, result: Result, known_keys: list[str], time: str) -> Iterator[Event]:
    """Bring the history up to date with one result, and the result with the history."""
    if result.blocked_by:
        return
    if result.status == "unknown" and not result.points:
        # What was wrong before still is, for all that anybody knows.
        yield from _note_unknown(history, result, known_keys, time)
        return
    _adopt_earlier_points(history, result)
    points = {f"{result.host or ''} {point.id}": point for point in result.itemised()}
    for key in known_keys:
        if key not in points and (gone := history.open.pop(key, None)) and not gone.is_quiet:
            yield _mended(gone, result)
    noted = [_note_point(history, key, result, point, time) for key, point in points.items()]
    yield from (event for _, event in noted if event)
    result.points = [point for point, _ in noted] if result.points else []
    result.since = min((point.since for point, _ in noted if point.since), default=None)
    result.new = any(point.new for point, _ in noted)


def _note_point(history: History, key: str, result: Result, point: Point, time: str) -> tuple[Point, Event | None]:
    if point.accepted:
        history.open.pop(key, None)
        return point, None
    known = history.open.get(key)
    before: Status = known.status if known and not known.is_quiet else "ok"
    since = known.since if known and known.status == point.status else time
    entry = history.open[key] = _entry(result, point, since)
    is_worse = known and (point.level > (known.level or 0) or not set(entry.marks) <= set(known.marks))
    point = structs.replace(point, since=since, new=before != point.status or bool(is_worse))
    return point, _event(entry, before, point.status, point.detail, point.next or result.next) if point.new else None


def _entry(result: Result, point: Point, since: str) -> Open:
    if not result.points:
        return Open(result.host, result.id, point.status, since, marks=(result.fault or "",), level=0)
    return Open(result.host, result.id, point.status, since, finding=point.id, detail=point.detail, level=point.level)


def _adopt_earlier_points(history: History, result: Result) -> None:
    """Take a result's points for known, if a release that knew no points has told of the result as a whole."""
    whole = history.open.get(result.key)
    if result.points and whole and whole.level is None and whole.status == result.status:
        del history.open[result.key]
        for point in result.points:
            history.open[f"{result.host or ''} {point.id}"] = _entry(result, point, whole.since)


def _note_unknown(history: History, result: Result, known_keys: list[str], time: str) -> Iterator[Event]:
    known = history.open.get(result.key)
    before: Status = known.status if known and not known.is_quiet else "ok"
    is_quiet = _may_be_the_network(result)
    if is_quiet and any(history.open[key].status != "unknown" for key in known_keys):
        return
    since = known.since if known and known.status == "unknown" else time
    if result.id == LOGIN and is_quiet and (last_seen := history.looks.get(result.host or "")):
        since = last_seen
        result.detail += f"; last seen on {since[:10]}"
    marks = () if is_quiet else (result.fault or "",)
    is_quiet = is_quiet and before == "ok" and age(since).days < UNSEEN_DAYS
    entry = history.open[result.key] = Open(result.host, result.id, "unknown", since, is_quiet, marks, level=0)
    is_news = before != "unknown" or not set(marks) <= set(known.marks if known else ())
    result.since, result.new = since, is_news and not is_quiet
    if result.new:
        yield _event(entry, before, "unknown", result.detail, result.next)


def _mended(gone: Open, result: Result) -> Event:
    if gone.finding:
        return _event(gone, gone.status, "ok", f"no longer so: {gone.detail}")
    return _event(gone, gone.status, "ok", "it no longer applies" if result.points else result.detail)


def _may_be_the_network(result: Result) -> bool:
    # On the laptop it is a cluster's API, or a keyring that only the desktop can open.
    return result.fault not in _NOT_THE_NETWORK if result.id == LOGIN else result.place == "laptop"


def _vanished(history: History, results: list[Result], unreached: set[str | None]) -> Iterator[Event]:
    present = {(result.host, result.id) for result in results}
    for key, gone in list(history.open.items()):
        if (gone.host, gone.id) not in present and gone.host not in unreached:
            del history.open[key]
            if not gone.is_quiet:
                yield _event(gone, gone.status, "ok", "it no longer applies")
    hosts = {result.host for result in results}
    history.looks = {host: time for host, time in history.looks.items() if host in hosts}


def _event(about: Open, before: Status, status: Status, detail: str, next: str = "") -> Event:
    """Make an event. `record` fills in its number and time."""
    return Event(
        number=0,
        time="",
        host=about.host,
        id=about.id,
        finding=about.finding,
        before=before,
        status=status,
        detail=detail,
        next=next,
    )
