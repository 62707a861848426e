"""Checking a lab's machines against its profile alone, with no saved setup, as a CI runner does."""

from collections.abc import Sequence

from msgspec import structs

from bootstrap.dialogue import Dialogue
from bootstrap.engine import verify
from bootstrap.engine.hosts import in_parallel, joined
from bootstrap.errors import Refusal
from bootstrap.fleet import fleet_drafts
from bootstrap.fleet.ansible_project import AnsibleProject
from bootstrap.fleet.machines import Machines
from bootstrap.fleet.provision import FleetRun
from bootstrap.results import Report


def of_profile(target: str, limit: Sequence[str], deep: Dialogue | None, with_board: bool) -> Report:
    """Nothing is saved. Naming the file counts as confirming its commands."""
    run = _run_of(target, limit)
    machines = run.machines
    machines.with_board = with_board
    try:
        machines.log_in(machines.sessions, leave_no_trace=True)
        machines.set_twins_aside()
        machines.become_root(machines.sessions, may_ask=False)
        for session in (each for each in machines.sessions if each.lacks_login()):
            session.note_login(structs.replace(session.login_finding, status="unknown"))
        run.look_at_all()
        run.accept_commands()
        if deep:
            in_parallel(lambda each: verify.verified(each.comparison, everything=True), run.runs)
            machines.look_deeper([each.comparison for each in run.runs])
        return report_of(run, target)
    finally:
        machines.close(keep_open=False, keep_folders=False)


def compared(target: str, connected: Machines) -> FleetRun:
    """Compare a profile with its machines, through connections that are open."""
    run = _run_of(target, ())
    run.machines.use_connections_of(connected)
    run.look_at_all()
    return run


def report_of(run: FleetRun, target: str) -> Report:
    report = run.machines.report(joined(each.comparison.results() for each in run.runs))
    for result in report.results:
        result.next = result.next.replace(f"labstrap provision {report.setup}", f"labstrap provision {target}")
    return structs.replace(report, invitations=[], notes=run.notes, source=target)


def _run_of(target: str, limit: Sequence[str]) -> FleetRun:
    draft = fleet_drafts.fresh(target)
    if not draft.pinned.profile.machine.hosts:
        next_step = "List them under machine.hosts. To check a saved setup, give its name: labstrap list"
        raise Refusal(f"{target} does not say which machines the lab has", next_step=next_step)
    project = AnsibleProject(draft.pinned, Dialogue())
    machines = Machines(fleet_drafts.finish(draft, fleet_drafts.Request(), project), Dialogue(), "remote", limit)
    machines.project = project
    return FleetRun(machines, None, draft.notes, dry_run=True)
