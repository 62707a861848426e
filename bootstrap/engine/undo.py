"""`undo` and `remove`, for a member's setup and for a fleet."""

from collections.abc import Callable

from bootstrap.engine import leftovers, undo_steps
from bootstrap.engine.hosts import Hosts, in_parallel, joined
from bootstrap.engine.locks import Locks, locked
from bootstrap.engine.session import Scope, Session
from bootstrap.engine.undo_steps import UndoStep
from bootstrap.errors import Refusal
from bootstrap.resources.command import Command
from bootstrap.results import Preview, Report, Result
from bootstrap.state import host_change, journal, laptops, store
from bootstrap.state.journal import Step
from bootstrap.state.lock import Lock
from bootstrap.state.store import Setup
from bootstrap.transport.host import HostLost
from bootstrap.transport.host_lock import STATE_FOLDER

Plans = dict[Session, list[UndoStep]]


def undo(hosts: Hosts, lock: Lock, dry_run: bool, afterwards: Callable[[set[str]], None]) -> Report | Preview:
    """`afterwards` gets the ids that the undo has put out of order, before the connections are closed."""
    setup, first = hosts.setup, hosts.sessions[0]
    journals = {
        session: [run for run in session.setup.journal if any(s.resource.place in session.places for s in run.steps)]
        for session in hosts.sessions
    }
    if not (runs := journal.last_run(journals)):
        raise Refusal(
            f"'{setup.name}' has no run left to undo", next_step=f"To forget it: labstrap remove {setup.name}"
        )
    last = next(iter(runs.values()))
    notes = [f"This takes back the run of {last.time[:16].replace('T', ' at ')}."]
    with locked(hosts, lock, dry_run) as locks:
        plans = _plans(hosts, {session: run.steps for session, run in runs.items()})
        if dry_run:
            return hosts.preview(_results(plans), notes)
        _confirm(hosts, locks, plans, notes)
        for session, finished in _carry_out(hosts, plans).items():
            _forget_run(session.setup, finished)
        results, undone = _results(plans), {each.step.resource.id for planned in plans.values() for each in planned}
        is_whole = not any(run.steps for run in runs.values())
        notes = [f"To apply it again: {first.again}"] if is_whole else []
        if is_whole and last.before:
            setup.inputs, notes = last.before, ["The answers and the profile are as they were before that run, too."]
            undone.add("profile.source")
            if not setup.fleet and host_change.follow_answers(setup, first.answers):
                # The connection leads to the account that it has just left.
                first.host = None
        if setup.fleet and all(result.status == "warning" for result in results):
            notes = [
                f"Nothing could be taken back. To revoke a key or sudo, change the roster, then run: {first.again}"
            ]
        hosts.save()
        afterwards(undone)
        return Report(setup=setup.name, results=results, notes=notes)


def remove(hosts: Hosts, lock: Lock, dry_run: bool, forget: bool) -> Report | Preview:
    setup, name, first = hosts.setup, hosts.setup.name, hosts.sessions[0]
    if first.laptop.editor_job is not None and not forget:
        problem = f"a job or pod of '{name}' may still be running"
        raise Refusal(problem, next_step=f"First run: labstrap code {name} --stop")
    with locked(hosts, lock, dry_run) as locks:
        if setup.registered and "remote" in first.places:
            hosts.log_in([first], leave_no_trace=True)
            undo_steps.read_laptops(first)
        staying = [] if setup.fleet else leftovers.adopt(first)
        steps = {session: journal.net(session.setup.steps()) for session in hosts.sessions}
        plans = _plans(hosts, steps, may_log_in=not setup.registered)
        untouched = ", leaving the machines as they are" if setup.fleet else ", leaving the host as it is"
        notes = [f"This takes back all that '{name}' did{untouched if forget else ''}.", *staying, *_in_use(first)]
        if dry_run:
            return hosts.preview(_results(plans), notes)
        _confirm(hosts, locks, plans, notes)
        _leave_account(first, plans[first])
        done = _carry_out(hosts, plans, is_removal=True)
        remaining = [_forget_all(session.setup, finished) for session, finished in done.items()]
        if is_gone := forget or not any(remaining):
            store.forget(name)
            notes = _what_stays(setup, "" if forget or first.answers.is_local else f"~/{STATE_FOLDER}")
        else:
            hosts.save()
            notes = [
                f"The setup stays until the rest is taken back. If a host is gone: labstrap remove {name} --forget"
            ]
    # A member's connection ends with its Host entry, which a fleet does not have.
    in_parallel(undo_steps.release, hosts.sessions if is_gone and setup.fleet else [])
    return Report(setup=name, results=_results(plans), notes=staying + notes)


def _plans(hosts: Hosts, steps: dict[Session, list[Step]], may_log_in: bool = True) -> Plans:
    remote = [
        each for each in steps if "remote" in each.places and any(s.resource.place == "remote" for s in steps[each])
    ]
    hosts.log_in(remote if may_log_in else [], leave_no_trace=True)
    hosts.become_root(remote, may_ask=True)

    def planned(session: Session) -> list[UndoStep]:
        # The laptop's part must not wait for a look at the host.
        return undo_steps.plan(session, steps[session], Scope(asks_host=session in remote))

    return dict(zip(steps, in_parallel(planned, steps), strict=True))


def _results(plans: Plans) -> list[Result]:
    return joined(undo_steps.results(session, planned) for session, planned in plans.items())


def _confirm(hosts: Hosts, locks: Locks, plans: Plans, notes: list[str]) -> None:
    preview = hosts.preview(_results(plans), notes)
    preview.can_be_undone = False
    hosts.dialogue.require_confirmation(preview)
    if locks.await_turn():
        problem = "another of your setups has changed since this preview, and may now need what would be taken back"
        raise Refusal(problem, next_step="Run the same command again, for a new preview.")
    locks.begin(
        {
            session: []
            for session, steps in plans.items()
            if any(each.item and each.step.resource.place == "remote" for each in steps)
        }
    )


def _carry_out(hosts: Hosts, plans: Plans, is_removal: bool = False) -> dict[Session, list[Step]]:
    """Returns the steps that are finished with. The last host goes first, as its edits of laptop files came last."""
    finished = {}
    for session in reversed(plans):
        hosts.dialogue.progress(f"Taking back on {session.host_label}")
        with hosts.guarding(undo_steps.on_host(session, plans[session])):
            finished[session] = undo_steps.carry_out(session, plans[session], is_removal)
    return finished


def _forget_run(setup: Setup, finished: list[Step]) -> None:
    for step in finished:
        setup.settled.pop(step.resource.id, None)
        if step.previous or step.dropped:
            setup.settled[step.resource.id] = step.previous or step.resource
    gone = set(map(id, finished))
    setup.keep_steps([step for step in setup.steps() if id(step) not in gone])
    # So that `remove` still lists the environments, clones and packages that stay.
    built = [step for step in finished if step.resource.route != "writer" and not isinstance(step.resource, Command)]
    setup.inherited = journal.net([*setup.inherited, *built])


def _forget_all(setup: Setup, finished: list[Step]) -> bool:
    """Returns whether any step remains."""
    gone = {step.resource.identity() for step in finished}
    remaining = {step.resource.identity() for step in journal.net(setup.steps())} - gone
    setup.keep_steps([step for step in setup.steps() if step.resource.identity() in remaining])
    setup.settled = {key: each for key, each in setup.settled.items() if each.identity() not in gone}
    return bool(remaining)


def _in_use(session: Session) -> list[str]:
    return [
        f"What the laptop {record.laptop} uses too stays. If that one is gone, first delete "
        f"~/{laptops.FOLDER}/{name} on the host."
        for name, record in session.other_setups.laptops.items()
        if record.claims
    ]


def _leave_account(session: Session, planned: list[UndoStep]) -> None:
    """First, since the connection is closed with the Host entry."""
    left = [each.step for each in planned if session.other_setups.on_other_laptops(each.step.resource)]
    try:
        if session.host and session.setup.registered:
            laptops.leave(session.setup, session.host, session.other_setups.laptops, left)
    except HostLost as error:
        session.lose_host(error)


def _what_stays(setup: Setup, on_host: str) -> list[str]:
    forgotten = f"The setup '{setup.name}' is forgotten."
    if not setup.fleet:
        places = store.backups() + (f" and, on the host, {on_host}" if on_host else "")
        return [f"{forgotten} Backups of edited files stay in {places}."]
    active = [member for member in setup.fleet.members if member.status == "active"]
    admins = ", ".join(member.user for member in active if member.sudo)
    kept = "The members keep their logins." + (f" Sudo stays with {admins}." if admins else "")
    return [
        forgotten,
        *([f"{kept} To lock one out, provision with the status 'left' in the roster."] if active else []),
    ]
