"""What a round of a run does: the resources that are ready to apply, and those that are no longer wanted."""

from collections.abc import Collection

from bootstrap.engine import dispatch, undo_steps
from bootstrap.engine.compare import Comparison
from bootstrap.engine.session import Session
from bootstrap.engine.undo_steps import UndoStep
from bootstrap.resources.base import UNWANTED, Finding, Resource
from bootstrap.resources.command import Command
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.resources.python.conda import CondaBase
from bootstrap.results import Result
from bootstrap.state import journal


def ready(comparison: Comparison, postponed: Collection[str] = ()) -> list[Resource]:
    """Those that this round can apply, leaving out the `postponed` ids and what needs them."""
    due, findings = comparison.actionable(), comparison.findings
    bases = {each.id for each in due if isinstance(each, CondaBase) and each.id not in postponed}
    if bases and not dispatch.python_for_scripts(comparison.session):
        # Ansible needs a Python, so getting one comes first.
        for resource in reversed(due):
            bases.update(resource.needs if resource.id in bases else ())
        return [each for each in due if each.id in bases or each.access or each.place == "laptop"]
    pending = {each.id for each in due}
    later = pending.intersection(postponed)
    commands = {each.id for each in due if isinstance(each, Command)}
    for resource in due:
        waits = (
            need in later
            or need in commands
            or (need in pending and resource.awaits_needs)
            or (need in findings and findings[need].blocked_by and need not in pending)
            for need in resource.needs
        )
        if any(waits) or not resource.is_ready_to_apply(comparison.observation.view(resource)):
            later.add(resource.id)
    return [each for each in due if each.id not in later]


def unwanted(comparison: Comparison) -> list[UndoStep]:
    """What the setup once applied, and its profile or answers no longer ask for."""
    session, wanted = comparison.session, comparison.wanted().resources
    identities = {each.identity() for each in wanted}
    claims = {(each.place, claim) for each in wanted for claim in each.claims()}
    steps = [
        step
        for step in journal.net(session.setup.steps())
        if step.resource.identity() not in identities
        and not step.stays_until_removal
        # Under another id the same thing is still wanted; its step stays for `remove`.
        and not any((step.resource.place, claim) in claims for claim in step.resource.claims())
        # An earlier key may be what this login rests on.
        and not (step.resource.place == "remote" and (step.resource.access or session.host is None))
    ]
    planned = undo_steps.plan(session, steps)
    for each in planned:
        # The audit tells of a former member's account and data, once.
        resource = each.step.resource
        if isinstance(resource, Permanent) and resource.id.startswith("members.") and each.is_finished:
            each.finding = Finding("ok", "")
    return planned


def unwanted_results(session: Session, planned: list[UndoStep]) -> list[Result]:
    found = undo_steps.results(session, planned)
    for result in (each for each in found if each.action):
        result.status, result.cause, result.detail = "drift", "profile_changed", "it is no longer wanted"
        result.fault = UNWANTED
        result.next = session.again
    return found
