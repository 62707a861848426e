"""`check` and `login`, which change nothing that a setup looks after."""

import contextlib
import itertools
import time
from collections.abc import Callable, Collection, Iterator, Sequence

from msgspec import structs

from bootstrap import locations
from bootstrap.dialogue import Dialogue
from bootstrap.engine import verify
from bootstrap.engine.compare import Comparison
from bootstrap.engine.hosts import Hosts, in_parallel, joined
from bootstrap.engine.session import Session
from bootstrap.errors import Refusal
from bootstrap.features import host_entries
from bootstrap.login import login_failures, renewing
from bootstrap.profiles import sources
from bootstrap.results import Report, Result, of_records
from bootstrap.state import history, store
from bootstrap.state.store import Setup
from bootstrap.transport.host import SshHost
from bootstrap.writer import LocalDisk, digest

_URL_SECONDS = 5
_DAY = 24 * 3600


def check_all(
    names: Sequence[str], hosts_of: Callable[[Setup], Hosts], unattended: bool = False, deep: Dialogue | None = None
) -> list[Report]:
    """One setup that cannot be read does not stop the others. `deep` is told of the progress of reading every file."""
    reports = []
    for name in names:
        try:
            hosts = hosts_of(store.load(name))
            try:
                hosts.log_in_to_check(unattended)
                reports.append(of_hosts(hosts, deep))
            finally:
                hosts.close(keep_open=False, keep_folders=False)
        except Refusal as refusal:
            if not unattended and (len(names) == 1 or name not in store.names()):
                raise
            problem = "; ".join(refusal.problems)
            result = of_records(name, "setup", problem, refusal.next_step, "drift" if unattended else "unknown")
            report = Report(setup=name, results=[result])
            reports.append(history.record(report, is_whole=False) if unattended else report)
    return reports


def of_hosts(hosts: Hosts, deep: Dialogue | None = None, undone: Collection[str] = ()) -> Report:
    def compared(session: Session) -> Comparison:
        session.memos.takes_earlier = not deep
        return verify.verified(Comparison(session), everything=bool(deep), dialogue=deep)

    def results_of(comparison: Comparison) -> list[Result]:
        left_out = _with_consequences(undone, comparison)
        return [each for each in comparison.results() if each.id not in left_out]

    changes = [each for each in _source_changes(hosts.setup) if each.id not in undone]
    comparisons = in_parallel(compared, hosts.sessions)
    hosts.save_memos()
    hosts.look_deeper(comparisons if deep else [])
    report = hosts.report(changes + joined(map(results_of, comparisons)))
    return history.record(report, is_whole=not (undone or hosts.sessions[0].is_partial or hosts.is_limited))


def overdue_check(hosts: Hosts, minutes: int, undone: Collection[str] = ()) -> Report | None:
    """On connections that are open anyway, since a timer may never find one.

    The `undone` ids were taken back just now. They are neither reported nor noted in the history.
    """
    with contextlib.suppress(Refusal):
        looks = history.load(hosts.setup.name).looks
        if any(_is_due(looks.get(each.host_label), minutes) and _is_connected(each) for each in hosts.sessions):
            hosts.dialogue.progress("Running an overdue check")
            for session in hosts.sessions:
                session.include_both_places()
                if undone:
                    session.refresh_laptop()
            hosts.log_in_to_check()
            return of_hosts(hosts, undone=undone)
    return None


def _is_due(last_look: str | None, minutes: int) -> bool:
    return last_look is None or history.age(last_look).total_seconds() >= minutes * 60


def _is_connected(session: Session) -> bool:
    return session.host.is_open() if isinstance(session.host, SshHost) else session.host is not None


def _with_consequences(undone: Collection[str], comparison: Comparison) -> set[str]:
    """Adds what is out of order for want of them. A warning, such as a quota's, stands by itself."""
    ids = set(undone)
    for resource in comparison.resources:
        if ids.intersection(resource.needs) and comparison.findings[resource.id].status not in ("ok", "warning"):
            ids.add(resource.id)
    return ids


def log_in(hosts: Hosts) -> Report:
    """`login`: opens each connection, or a new one where the open one is frozen."""

    def needs_new_master(session: Session) -> bool:
        if isinstance(master := session.host, SshHost):
            session.observe(list)
            if session.login_finding.fault == login_failures.STARTUP_BLOCKS:
                return False
            if session.host is None:
                master.stop()
            elif renewing.on_laptop(session.context(), session.dialogue) and _passes_ticket_on(session):
                master.stop()
                session.host = None
        elif session.host:
            renewing.on_laptop(session.context(), session.dialogue)
        return session.host is None

    due = itertools.compress(hosts.sessions, in_parallel(needs_new_master, hosts.sessions))
    hosts.log_in(due, leave_no_trace=False, may_trust=bool(hosts.setup.fleet))
    for session in hosts.sessions:
        if session.host and not hosts.setup.fleet:
            renewing.on_host(session.context(), session.dialogue, session.host)
    return Report(setup=hosts.setup.name, results=joined(each.login_result() for each in hosts.sessions))


def _passes_ticket_on(session: Session) -> bool:
    """Tell whether the host gets a copy of the Kerberos ticket, which only a new login renews."""
    options = session.laptop.route[-1].carried | host_entries.lab_options(session.context())
    return options.get("GSSAPIDelegateCredentials", "").lower() == "yes"


def _source_changes(setup: Setup) -> Iterator[Result]:
    fleet, again = setup.fleet, f"labstrap {'provision' if setup.fleet else 'setup'} {setup.name}"
    if damage := store.damage(setup.name):
        result = of_records(setup.name, "setup.record", f"{damage}, so its spare copy is used", again)
        yield structs.replace(result, reason="labstrap's record of this setup")
    roster = {fleet.roster: fleet.roster_hash} if fleet and fleet.roster else {}
    published = {url: digest(text.encode()) for url, text in fleet.published.items()} if fleet else {}
    current = in_parallel(lambda each: _current_hash(*each), published.items())
    if changed := [url for url, now in zip(published, current, strict=True) if now != published[url]]:
        result = of_records(setup.name, "roster.keys", f"the keys at {', '.join(changed)} have changed", again)
        yield structs.replace(result, cause="profile_changed", reason="The members' published keys")
    for kind, files in {"profile": setup.inputs.pinned.hashes, "roster": roster}.items():
        for source in [source for source, pinned in files.items() if _current_hash(source, pinned) != pinned][-1:]:
            result = of_records(
                setup.name, f"{kind}.source", f"{source} has changed since this setup was made from it", again
            )
            path = None if sources.is_url(source) else source
            yield structs.replace(result, path=path, cause="profile_changed", reason=f"The lab's {kind}")


def _current_hash(source: str, pinned: str) -> str:
    """The pinned hash stands in when the source cannot be read."""
    if not sources.is_url(source):
        return _read_hash(source, pinned)
    disk, memo = LocalDisk(), locations.state_directory() / "sources" / digest(f"{source} {pinned}".encode())[:16]
    remembered = disk.read(str(memo))
    if remembered and 0 <= time.time() - memo.stat().st_mtime < _DAY:
        return remembered.decode(errors="replace")
    current = _read_hash(source, pinned)
    with contextlib.suppress(OSError):
        disk.make_directories(str(memo.parent), 0o700)
        disk.write(str(memo), current.encode(), remembered, 0o600, None)
    return current


def _read_hash(source: str, pinned: str) -> str:
    try:
        return digest(sources.read(source, _URL_SECONDS, may_prompt=False))
    except Refusal:
        return pinned
