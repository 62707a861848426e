"""Previews, findings and the closing card, for a person to read."""

import itertools
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from bootstrap.formats import diffs
from bootstrap.formats.wording import counted, first_few
from bootstrap.reports.style import beside, paint, paragraphs, status, width, wrapped
from bootstrap.resources.base import LEFT_PREFIX, WHEN_DONE, Point
from bootstrap.results import Command, Preview, Report, Result

_CAUSES = {"edited": "edited since", "profile_changed": "the profile or an answer changed"}
_UNSEEN = re.compile("PLATFORM|LMOD/")
_DIFF_COLOURS = {"+": "green", "$": "yellow", "#": "dim"}
_DETAIL = 11
_NAMED = 4


def diff_lines(result: Result) -> Iterator[str]:
    return ("        " + paint(line, _DIFF_COLOURS.get(line[:1], "red")) for line in result.diff)


def preview(shown: Preview) -> Iterator[str]:
    yield from ("", *paragraphs(shown.notes, 0))
    changes = [result for result in shown.results if result.action]
    for host, results in itertools.groupby(changes, lambda result: result.host):
        assumed = "(as for a new account; anything that would be replaced is shown after the login)"
        yield from beside(paint(place(host), "bold"), assumed if host and shown.assumed else "", 2)
        if host and shown.assumed and any(_UNSEEN.search(f"{each.path} {each.diff}") for each in changes):
            yield f"  {paint('PLATFORM and LMOD stand for what the login will find there.', 'dim')}"
        for result in results:
            first, *more = wrapped(result.reason, 4) or [""]
            *above, last = [f"  {paint('*', 'cyan')} {first.lstrip()}", *more]
            yield from (*above, *beside(last, f"[{result.id}]", 4))
            yield from wrapped(f"{result.short_path}: {result.action}" if result.short_path else result.action, 6)
            yield from diff_lines(result)
        yield ""
    if rest := left_open(shown):
        yield paint("Not changed by this run", "bold")
        yield from findings(rest)
        yield ""
    yield f"{counted(len(changes), 'change') if changes else 'Nothing to change'} for '{shown.setup}'."


def left_open(shown: Preview) -> list[Result]:
    """What is out of order, and will not be mended by the run."""
    pending = {each.id for each in shown.results if each.action}
    pending |= {"ssh.login", "ssh.certificate"} if shown.assumed else set()
    rest = [each for each in shown.results if each.is_open and not {each.id, each.blocked_by} & pending]
    return [each for each in rest if not (shown.assumed and each.id.startswith("steps."))]


def steps(open_steps: list[Result]) -> Iterator[str]:
    yield from ("", paint("Before your first login, these are yours to do", "bold"))
    for number, step in enumerate(open_steps, 1):
        yield f"  {number}. {diffs.printable(step.reason)}{' (recommended)' if step.status == 'warning' else ''}"
        yield from wrapped(step.next.partition(WHEN_DONE)[0], 5)
    yield ""


def check(report: Report, verbose: bool) -> Iterator[str]:
    yield f"{paint(report.setup, 'bold')}: {tally(report.results)}"
    for host, results in itertools.groupby(report.results, lambda result: result.host):
        if shown := [result for result in results if verbose or result.is_open]:
            yield place(host)
            yield from findings(shown, verbose)
    yield from mended(report)
    yield from how_to_accept(report)
    if any(result.status == "drift" and result.action for result in report.results):
        yield f"To repair it: {paint(f'labstrap setup {report.setup}', 'bold')}"


def mended(report: Report) -> Iterator[str]:
    if names := list(dict.fromkeys(event.id for event in report.mended if not event.finding)):
        yield from wrapped(f"Mended since the last look: {first_few(names, _NAMED)}.", 0)
    for event in report.mended:
        if event.finding:
            yield from wrapped(f"Mended: {event.id} on {event.host or 'this laptop'}: {event.detail}.", 0)


def how_to_accept(report: Report) -> Iterator[str]:
    """Give the lines for the profile, where `--strict` fails on warnings."""
    points = (point for result in report.results for point in result.itemised())
    names = dict.fromkeys(each.id for each in points if each.status == "warning" and not (each.accepted or each.level))
    if report.is_strict and names:
        yield from wrapped(
            "With --strict a warning fails. To live with one, name it in the lab's profile, with the reason:", 0
        )
        yield "  accept:"
        yield from (diffs.printable(f"    {json.dumps(name, ensure_ascii=False)}: WHY") for name in names)


def diagnosis(result: Result) -> Iterator[str]:
    yield from wrapped(result.detail, 2)
    yield from wrapped(_next_step(result), 2)


def card(report: Report, verbose: bool) -> Iterator[str]:
    results = report.results
    open_points = [result for result in results if result.is_open]
    is_ready = all(result.status == "warning" for result in open_points)
    changed = sum(result.changed for result in results)
    state, colour = ("is ready", "green") if is_ready else ("is not finished", "yellow")
    headline = paint(f"'{report.setup}' {state}", colour)
    counts = f"{tally(results)}; {counted(changed, 'change') if changed else 'nothing changed'}."
    fits = len(f"'{report.setup}' {state}: {counts}") <= width()
    yield from ("", f"{headline}: {counts}") if fits else ("", f"{headline}:", *wrapped(counts, 2))
    # That the packages import is what "ready" rests on.
    proofs = (each for each in results if changed and each.id.endswith(".imports") and each.status == "ok")
    yield from () if verbose else paragraphs((f"In your environment, {each.detail}." for each in proofs), 0)
    if verified := [result for result in results if verbose and result.status == "ok"]:
        yield from ("", paint("Verified", "bold"))
        widest = max(len(result.id) for result in verified[:40])
        for result in verified:
            where = f"{result.short_path}: " if result.short_path not in result.id else ""
            detail = diffs.printable(where + result.detail.partition("\n")[0])
            yield from beside(f"  {diffs.printable(result.id):<{min(widest, 32)}}", detail, 6)
    if open_points:
        yield from ("", paint("Worth knowing" if is_ready else "Still open", "bold"), *findings(open_points, verbose))
    if report.diagnosis:
        yield from ("", paint("The likely cause", "bold"), *diagnosis(report.diagnosis))
    if is_ready or len(report.next_commands) > 1:
        yield from _next_commands(report.next_commands)
        yield from paragraphs(report.notes, 0)


def _next_commands(commands: list[Command]) -> Iterator[str]:
    """Each purpose stands beside its command or, in a narrow terminal, above it."""
    if not commands:
        return
    yield from ("", paint("Next", "bold"))
    widest = min(max(len(each.line) for each in commands), 48)
    fits = all(max(widest, len(each.line)) + len(each.purpose) + 6 <= width() for each in commands)
    for each in commands:
        line, purpose = diffs.printable(each.line), paint(f"# {each.purpose}", "dim")
        yield from [f"  {line:<{widest}}  {purpose}"] if fits else [f"  {purpose}", f"  {line}"]


def taken_back(report: Report) -> Iterator[str]:
    yield ""
    if done := [result for result in report.results if result.status == "ok"]:
        yield f"Took back {counted(len(done), 'thing')}."
    if left := [result for result in report.results if result.status == "warning"]:
        yield from left_in_place(left)
    if still_open := [result for result in report.results if result.status in ("drift", "unknown", "waiting")]:
        yield from (paint("Still open", "bold"), *findings(still_open))
    yield from paragraphs(report.notes, 0)


def left_in_place(results: list[Result]) -> Iterator[str]:
    """What stays for one reason is listed together."""
    yield paint("Left in place", "bold")
    by_reason = defaultdict(list)
    for result in results:
        name = "the members" if result.id.startswith("members.") else result.short_path or result.id
        by_reason[result.host, result.detail.removeprefix(LEFT_PREFIX)].append(name)
    for (host, reason), names in by_reason.items():
        where = f" on {host}" if host not in (None, "local") else ""
        yield from wrapped(f"- {', '.join(dict.fromkeys(names))}{where}: {reason}", 2)


def findings(results: list[Result], verbose: bool = False) -> Iterator[str]:
    """What is held back is named under its cause, and a request that several share is shown once."""
    ids, said, holding = {result.id for result in results}, set(), defaultdict(list)
    for result in results:
        holding[result.blocked_by].append(result.id)
    for result in (each for each in results if each.blocked_by not in ids):
        where = result.short_path if ":" not in result.id else ""
        yield from beside(f"  {status(result.status)} {diffs.printable(result.id)}", where, _DETAIL)
        cause = f" ({_CAUSES[result.cause]})" if result.cause in _CAUSES and result.status == "drift" else ""
        shown = [point for point in result.points if verbose or not point.accepted]
        for point in shown:
            yield from wrapped(f"- {point.detail}{_standing(point)}", _DETAIL)
            yield from wrapped(point.next, _DETAIL + 2) if point.next else ()
            yield from [" " * (_DETAIL + 2) + paint(point.id, "dim")] if verbose else ()
        if not shown:
            yield from wrapped(result.detail + cause + _standing(result), _DETAIL)
        if held := holding[result.id]:
            which = f": {', '.join(held)}" if verbose else ""
            yield from wrapped(f"Until this is solved, {counted(len(held), 'other thing')} must wait{which}.", _DETAIL)
        is_said = result.next in said or any(point.next for point in shown)
        if result.next and not is_said and not (result.status == "drift" and result.action):
            said.add(result.next)
            yield from wrapped(_next_step(result), _DETAIL)


def _standing(finding: Result | Point) -> str:
    if finding.accepted:
        return f" [accepted: {finding.accepted}]"
    if finding.new:
        return " [new]"
    return f" [since {finding.since[:10]}]" if finding.since and finding.id != "ssh.login" else ""


def _next_step(result: Result) -> str:
    return f"Run: {result.next}" if result.next.startswith("labstrap") else result.next


def tally(results: list[Result]) -> str:
    counts = Counter("accepted" if result.accepted else result.status for result in results)
    order = ("drift", "unknown", "waiting", "warning", "accepted", "ok", "skipped")
    return ", ".join(f"{counts[name]} {name}" for name in order if counts[name]) or "nothing to check"


def place(host: str | None) -> str:
    return "On this laptop" if host is None else "On this machine" if host == "local" else f"On {host}"
