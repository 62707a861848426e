"""The hosts of a setup, each with its session. A member's setup has one, and `fleet` adds what several need."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from msgspec import structs

from bootstrap.engine.compare import Comparison
from bootstrap.engine.session import Session
from bootstrap.resources.base import Resource
from bootstrap.results import Preview, Report, Result
from bootstrap.state import store
from bootstrap.state.store import Setup

T = TypeVar("T")
U = TypeVar("U")
_AT_ONCE = 16


def in_parallel(work: Callable[[T], U], things: Iterable[T]) -> list[U]:
    """A single thing stays in this thread, where it can prompt and gets Ctrl-C."""
    if len(every := list(things)) < 2:
        return list(map(work, every))
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        return list(pool.map(work, every))
    finally:
        pool.shutdown(cancel_futures=True)


def joined(per_host: Iterable[list[Result]]) -> list[Result]:
    """The results of several hosts, with the laptop's first and once each."""
    if len(lists := list(per_host)) == 1:
        return lists[0]
    results = [result for each in lists for result in each]
    on_laptop = {result.id: result for result in reversed(results) if result.place == "laptop"}
    return [*reversed(on_laptop.values()), *(result for result in results if result.place == "remote")]


class Hosts:
    # Whether the command was told to leave some out.
    is_limited = False

    def __init__(self, session: Session) -> None:
        self.setup: Setup = session.setup
        self.dialogue = session.dialogue
        self.sessions: Sequence[Session] = [session]

    def log_in(self, sessions: Iterable[Session], leave_no_trace: bool, may_trust: bool = True) -> None:
        """Opens the connections that are not open yet."""
        for session in filter(Session.lacks_login, sessions):
            session.log_in(leave_no_trace, may_trust)

    def become_root(self, sessions: Iterable[Session], may_ask: bool) -> None:
        """Get root's rights on the hosts. Only an admin's setup needs them."""

    def guarding(self, work: Mapping[Session, Sequence[Resource]]) -> AbstractContextManager[None]:
        """Watch over a change to these resources on the hosts. Only root can do harm that needs it."""
        return nullcontext()

    def reload_others(self) -> bool:
        """Read the other setups anew. Returns whether they want something else than they did."""
        others = store.others(self.setup.name)
        changed = [session for session in self.sessions if session.other_setups.follow(others)]
        return bool(changed)

    def last_run(self) -> int:
        return max((run.number for run in self.setup.journal), default=0)

    def look_deeper(self, comparisons: Sequence[Comparison]) -> None:
        """What only `check --deep` looks at, on all hosts at once."""

    def log_in_to_check(self, unattended: bool = False) -> None:
        """By key alone, and only where that sets off no second factor."""

        def may_log_in(session: Session) -> bool:
            is_forbidden = unattended and session.answers.profile.unattended.no_logins
            return session.lacks_login() and not (session.answers.has_second_factor or is_forbidden)

        in_parallel(lambda each: each.log_in(leave_no_trace=True, may_trust=False), filter(may_log_in, self.sessions))
        self.become_root(self.sessions, may_ask=False)
        for session in filter(Session.lacks_login, self.sessions):
            if session.login_finding.status != "skipped":
                session.note_login(structs.replace(session.login_finding, status="unknown"))

    def preview(self, results: list[Result], notes: list[str]) -> Preview:
        return Preview(setup=self.setup.name, results=results, notes=notes, is_fleet=bool(self.setup.fleet))

    def report(self, results: list[Result]) -> Report:
        return Report(setup=self.setup.name, results=results)

    def save(self) -> None:
        store.save(self.setup)

    def save_memos(self) -> None:
        for session in self.sessions:
            session.memos.save()

    def close(self, keep_open: bool, keep_folders: bool) -> None:
        # Those that opened a jump host or made a folder go last.
        for session in sorted(self.sessions, key=lambda each: len(each.access.opened) + len(each.access.made_folders)):
            session.access.close(keep_open, keep_folders)
