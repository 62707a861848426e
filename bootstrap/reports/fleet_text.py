"""A fleet's previews and reports, for a person to read. What is the same on several hosts is said once."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from bootstrap.formats import diffs
from bootstrap.formats.wording import counted, first_few
from bootstrap.reports import board
from bootstrap.reports.as_text import diff_lines, findings, how_to_accept, left_in_place, mended, tally
from bootstrap.reports.style import paint, paragraphs, table, wrapped
from bootstrap.resources.base import LEFT_IN_PLACE
from bootstrap.resources.machine.service import NOT_RUN
from bootstrap.results import LOGIN, Preview, Report, Result


def preview(shown: Preview) -> Iterator[str]:
    yield from ("", *paragraphs(shown.notes, 0))
    changes = [result for result in shown.results if result.action]
    for heading, results in by_hosts(changes, lambda result: (result.action, *result.diff)):
        yield paint(heading, "bold")
        for reason, group in itertools.groupby(results, lambda result: result.reason):
            yield from _change(reason, list(group))
        yield ""
    pending = {(result.host, result.id) for result in changes}
    rest = [each for each in shown.results if not {(each.host, each.id), (each.host, each.blocked_by)} & pending]
    if left := [each for each in rest if each.fault == LEFT_IN_PLACE]:
        yield from (*left_in_place(left), "")
    rest = [each for each in rest if each.fault != LEFT_IN_PLACE]
    if any(each.is_open for each in rest):
        yield from (paint("Not changed by this run", "bold"), *_open_points(rest, verbose=False), "")
    yield f"{counted(len(changes), 'change') if changes else 'Nothing to change'} for '{shown.setup}'."


def card(report: Report, verbose: bool, notes: list[str]) -> Iterator[str]:
    ready = sum(host.status in ("ok", "warning") for host in report.hosts)
    changed = sum(result.changed for result in report.results)
    colour = "green" if ready == len(report.hosts) else "yellow"
    headline = paint(f"'{report.setup}': {ready} of {counted(len(report.hosts), 'machine')} ready", colour)
    yield from (
        "",
        *paragraphs(notes, 0),
        f"{headline}; {counted(changed, 'change') if changed else 'nothing changed'}.",
    )
    yield from _open_points(report.results, verbose)
    yield from _leavers(report.results)
    if report.invitations:
        yield from ("", paint("Send each new member their command", "bold"))
        for each in report.invitations:
            yield diffs.printable(f"  {each.user}{f' <{each.email}>' if each.email else ''}")
            yield diffs.printable(f"    {each.command}")
        yield from paragraphs(report.notes, 2)
    yield from ("", *_hosts(report), "")
    if any(host.fingerprint for host in report.hosts):
        yield from wrapped("With the fingerprint as `host_key` in the lab's profile, members need not confirm it.", 0)
    yield f"To audit the machines: {paint(f'labstrap check {report.setup}', 'bold')}"


def check(report: Report, verbose: bool) -> Iterator[str]:
    yield f"{paint(report.setup, 'bold')}: {tally(report.results)}"
    yield from _open_points(report.results, verbose)
    yield from _leavers(report.results)
    yield from paragraphs([*(report.notes if report.source else []), *untried_roles(report)], 0)
    yield from mended(report)
    yield from how_to_accept(report)
    if report.members:
        yield from ("", *table(board.COLUMNS, board.rows(report)), *paragraphs(board.notes(report), 0))
    if report.cards:
        yield from ("", *table(board.CARD_COLUMNS, board.card_rows(report)))
    if report.hosts[1:]:
        yield from ("", *_hosts(report))
    if any(result.status == "drift" and result.action for result in report.results):
        yield f"To repair it: {paint(f'labstrap provision {report.source or report.setup}', 'bold')}"


def untried_roles(report: Report) -> list[str]:
    names = ", ".join(dict.fromkeys(each.id.partition(":")[2] for each in report.results if each.fault == NOT_RUN))
    command = f"labstrap check {report.source or report.setup} --deep"
    return [f"Ansible roles were not looked at ({names}). To run them in check mode: {command}"] if names else []


def _leavers(results: list[Result]) -> Iterator[str]:
    """The data of those whom this run has locked out, and the hosts on which that could not be seen to."""
    locked = {(each.host, each.id.removesuffix(".account")) for each in results if each.changed}
    leftovers = [each for each in results if each.id.endswith(".leftovers")]
    for each in leftovers:
        if each.status == "ok" and (each.host, each.id.removesuffix(".leftovers")) in locked:
            yield from wrapped(f"On {each.host}, {each.detail}. Nothing was deleted.", 0)
    if unseen := [each for each in leftovers if each.blocked_by == LOGIN]:
        users = first_few(list(dict.fromkeys(each.id[8:].rpartition(".")[0] for each in unseen)))
        hosts = ", ".join(dict.fromkeys(str(each.host) for each in unseen))
        yield from wrapped(f"Not reached: {hosts}. Those who have left ({users}) may still get in there.", 0)


def _change(reason: str, results: list[Result]) -> Iterator[str]:
    """A member's resources share a reason, and so a heading."""
    is_of_member = results[1:] and results[0].id.startswith("members.")
    name = results[0].id.rpartition(".")[0] if is_of_member else first_few([each.id for each in results], 2)
    yield f"  {paint('*', 'cyan')} {diffs.printable(reason)}  {paint(f'[{name}]', 'dim')}"
    for result in results:
        is_named = not result.short_path or result.id.startswith("members.")
        yield from wrapped(result.action if is_named else f"{result.path}: {result.action}", 6)
        yield from diff_lines(result)


def _open_points(results: list[Result], verbose: bool) -> Iterator[str]:
    shown = [result for result in results if verbose or result.is_open]
    for heading, group in by_hosts(shown, lambda each: (*likeness(each), each.blocked_by), keep_causes=True):
        yield from (heading, *findings(group, verbose))


def likeness(result: Result) -> tuple[object, ...]:
    """Give what must be equal for the results of several hosts to be shown as one."""
    points = ((point.id, point.new, point.accepted) for point in result.points)
    return result.status, result.detail, result.accepted, *points


def by_hosts(
    results: list[Result], trait: Callable[[Result], tuple[object, ...]], keep_causes: bool = False
) -> Iterator[tuple[str, list[Result]]]:
    """Group results by the hosts that have them alike. With `keep_causes`, a blocked result stays with its cause."""
    hosts: dict[tuple[object, ...], list[str | None]] = defaultdict(list)
    keys = {(result.host, result.id): (result.id, *trait(result)) for result in results}
    for (host, _), key in keys.items():
        hosts[key].append(host)
    groups: dict[tuple[str | None, ...], dict[str, Result]] = defaultdict(dict)
    for result in results:
        cause = keys.get((result.host, result.blocked_by or "")) if keep_causes else None
        groups[tuple(hosts[cause or keys[result.host, result.id]])].setdefault(result.id, result)
    for names, group in groups.items():
        yield f"On {first_few([name or 'this laptop' for name in names])}", list(group.values())


def _hosts(report: Report) -> list[str]:
    changed = Counter(result.host for result in report.results if result.changed)
    open_points = Counter(each.host for each in report.results if each.is_open and not each.blocked_by)
    rows = [
        {
            "host": each.host,
            "state": "ready" if each.status in ("ok", "warning") else each.status,
            "changed": str(changed[each.host]),
            "problems": str(open_points[each.host]),
            "fingerprint": each.fingerprint,
        }
        for each in report.hosts
    ]
    return table(["host", "state", "changed", "problems", "fingerprint"], rows)
