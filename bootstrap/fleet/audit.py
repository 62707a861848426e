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
    draft = fleet_drafts.fresh(target)
    if not draft.pinned.profile.machine.hosts:
        next_step = "List them under machine.hosts. To check a saved setup, give its name: labstrap list"
        raise Refusal(f"{target} does not say which machines the lab has", next_step=next_step)
    project = AnsibleProject(draft.pinned, Dialogue())
    setup = fleet_drafts.finish(draft, fleet_drafts.Request(), project)
    machines = Machines(setup, Dialogue(), "remote", limit)
    machines.with_board, machines.project = with_board, project
    run = FleetRun(machines, None, [], dry_run=True)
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
        report = machines.report(joined(each.comparison.results() for each in run.runs))
    finally:
        machines.close(keep_open=False, keep_folders=False)
    for result in report.results:
        result.next = result.next.replace(f"labstrap provision {setup.name}", f"labstrap provision {target}")
    return structs.replace(report, invitations=[], notes=draft.notes, source=target)
