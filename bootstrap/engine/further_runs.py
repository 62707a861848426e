"""Carrying `setup`, `undo` and `remove` on to a profile's further hosts."""

from collections.abc import Callable

from msgspec import structs

from bootstrap.engine import drafts, further_hosts, undo
from bootstrap.engine.hosts import Hosts
from bootstrap.engine.member_run import MemberRun
from bootstrap.engine.session import Session
from bootstrap.errors import Refusal
from bootstrap.resources.base import Place
from bootstrap.results import Preview, Report, Result, of_records
from bootstrap.state import store
from bootstrap.state.lock import Lock
from bootstrap.state.store import Setup


def converge(first: MemberRun, is_agreed: bool) -> list[Result]:
    """After the first host's run. One that fails does not stop the others."""
    parent, dialogue, results = first.session.setup, first.session.dialogue, []
    only: Place | None = first.session.places[0] if first.session.is_partial else None

    def one(alias: str, name: str) -> Report | Preview:
        draft = drafts.of_further_host(parent, alias, name)
        session, earlier = Session(draft.finish(), dialogue, only), draft.saved.inputs if draft.saved else None
        run = MemberRun(session, earlier, [], first.dry_run, is_agreed=is_agreed and not earlier)
        run.time = first.time
        outcome = run.run(draft.lock)
        # Only now is it known whether that machine has a scheduler.
        pinned = further_hosts.profile_of(parent, alias, session.setup)
        if not first.dry_run and pinned != session.setup.inputs.pinned:
            session.setup.inputs = structs.replace(session.setup.inputs, pinned=pinned)
            store.save(session.setup)
        return outcome

    def removal(setup: Setup) -> Report | Preview:
        return undo.remove(Hosts(Session(setup, dialogue, only)), Lock(setup.name), first.dry_run, forget=False)

    for alias, name in further_hosts.wanted(parent).items():
        results += _attempted(parent.name, alias, lambda alias=alias, name=name: one(alias, name))
    for setup in further_hosts.unwanted(parent):
        results += _attempted(parent.name, setup.alias, lambda setup=setup: removal(setup))
    return results


def of_last_run(name: str) -> list[str]:
    """The setups that `undo` is about: those of the first host and its further ones that were changed last."""
    further = further_hosts.saved(name)
    setups = [each for each in (*further, store.load(name)) if each.journal] if further else []
    latest = max((each.journal[-1].when for each in setups), default=None)
    return [each.name for each in setups if each.journal[-1].when == latest] or [name]


def as_part(alias: str, results: list[Result]) -> list[Result]:
    """With ids that tell them from the first host's."""
    prefix = f"hosts.{alias}."
    return [
        structs.replace(each, id=prefix + each.id, blocked_by=each.blocked_by and prefix + each.blocked_by)
        for each in results
    ]


def _attempted(name: str, alias: str, work: Callable[..., Report | Preview]) -> list[Result]:
    try:
        return as_part(alias, work().results)
    except Refusal as refusal:
        next_step = refusal.next_step or f"labstrap setup {name}"
        return [of_records(name, f"hosts.{alias}", "; ".join(refusal.problems), next_step, "waiting")]
