"""Taking steps back, for `undo`, `remove`, and resources that are no longer wanted."""

from dataclasses import dataclass

from msgspec import structs

from bootstrap.discover import laptop_answers
from bootstrap.engine import clients, dispatch
from bootstrap.engine.dispatch import FILES, Task
from bootstrap.engine.file_pod import FilePod
from bootstrap.engine.session import PLAIN_LOOK, Observation, Scope, Session
from bootstrap.formats import ssh_keys
from bootstrap.resources.base import Finding, Resource, Reversal, View, left_in_place
from bootstrap.resources.command import Command
from bootstrap.resources.files import paths
from bootstrap.resources.ssh.agent_key import agent_keys
from bootstrap.resources.ssh.authorized_key import AuthorizedKey
from bootstrap.resources.ssh.host_entry import HostEntry
from bootstrap.resources.ssh.ssh_key import public_key_of
from bootstrap.results import LOGIN, Result
from bootstrap.state import laptops, store
from bootstrap.state.journal import Step
from bootstrap.transport.host import HostLost
from bootstrap.writer import ABSENT, DONE, Item, LeftAlone, Outcome

# For these, the writer's "left alone" means that they hold data, which is final.
_HOLDING_DATA = ("directory", "relocation")

_IF_UNCLEAR = "If this does not tell you what to do, send it to whoever runs the machine. Then try again."


@dataclass
class UndoStep:
    step: Step
    finding: Finding
    item: Item | None = None
    changed: bool = False

    @property
    def is_finished(self) -> bool:
        """Nothing more will be done about it: it is gone, or is left for good."""
        return self.item is None and self.finding.status in ("ok", "warning")


def plan(session: Session, steps: list[Step], scope: Scope = PLAIN_LOOK) -> list[UndoStep]:
    """Plan to take the steps back: in reverse, the host before the laptop, and access last."""
    ordered = [step for step in reversed(steps) if step.resource.place in session.places]
    ordered.sort(key=lambda step: (step.resource.place == "laptop", step.resource.access))
    if not ordered:
        return []
    observation = session.observe(lambda: [step.resource for step in ordered], scope)
    if "remote" in observation.seen and laptops.are_any(session.setup) and not read_laptops(session):
        del observation.seen["remote"]
    return [_planned(session, observation, step) for step in ordered]


def read_laptops(session: Session) -> bool:
    """Returns whether the host was there to tell."""
    try:
        if session.host:
            session.other_setups.laptops = laptops.read(session.setup, session.host)
    except HostLost as error:
        session.lose_host(error)
    return session.host is not None


def carry_out(session: Session, planned: list[UndoStep], is_removal: bool = False) -> list[Step]:
    """Returns the steps that are finished with. Another setup that wants the same thing inherits its step."""
    for place, access in (("remote", False), ("remote", True), ("laptop", False), ("laptop", True)):
        # The pod can be deleted only while the kubeconfig is still there.
        if is_removal and (place, access) == ("laptop", False) and isinstance(session.host, FilePod):
            session.host.end()
        stage = [each for each in planned if (each.step.resource.place, each.step.resource.access) == (place, access)]
        stuck = [each for each in planned if each.step.resource.place == "remote" and not each.is_finished]
        if access and (culprit := next((each for each in stuck if each not in stage), None)):
            root = culprit.finding.blocked_by or culprit.step.resource.id
            for each in (each for each in stage if each.item):
                each.item = None
                each.finding = Finding(culprit.finding.status, "it is needed to log in", blocked_by=root)
        elif pending := [each for each in stage if each.item]:
            _carry_out_stage(session, pending, place == "laptop", access)
    finished, others = [each.step for each in planned if each.is_finished], session.other_setups
    heirs = {other.name: other for step in reversed(finished) if not step.dropped for other in others.hand_over(step)}
    for other in heirs.values():
        store.save(other)
    return finished


def on_host(session: Session, planned: list[UndoStep]) -> dict[Session, list[Resource]]:
    """Give what the plan would change on the host, if anything."""
    resources = [each.step.resource for each in planned if each.item and each.step.resource.place == "remote"]
    return {session: resources} if resources else {}


def results(session: Session, planned: list[UndoStep]) -> list[Result]:
    """Leaves out the steps of which nothing remained."""
    found = [session.result(each.step.resource, each.finding, each.changed) for each in planned if each.finding.detail]
    return session.login_result() + found if any(each.blocked_by == LOGIN for each in found) else found


def _planned(session: Session, observation: Observation, step: Step) -> UndoStep:
    if blind_spot := observation.blind_spot(step.resource):
        return UndoStep(step, blind_spot)
    view = observation.view(step.resource)
    entry = view.seen.get(step.resource.look())
    if entry and entry.kind == "unreadable":
        return UndoStep(step, paths.unreadable(step.resource, view, entry))
    try:
        reversal = _restoration(step.resource, view) if step.dropped else _reversal(session, step, view)
    except LeftAlone as error:
        return UndoStep(step, Finding("waiting", f"left alone: {error}", "Correct that in the file, then try again."))
    if reversal is None:
        return UndoStep(step, Finding("ok", ""))
    if reversal.item is None:
        return UndoStep(step, left_in_place(reversal.text))
    text, item = reversal.text, reversal.item
    if step.trace.displaced and item.get("state") == "absent":
        text, item = f"{text}, and put {step.trace.displaced} back", item | {"put_back": step.trace.displaced}
    return UndoStep(step, Finding("ok", text, action=text), item)


def _restoration(resource: Resource, view: View) -> Reversal | None:
    finding = resource.compare(view)
    if finding.intrusive:
        return Reversal("something else is in its place now")
    return Reversal(finding.action, resource.item(view)) if finding.action and resource.route == "writer" else None


def _reversal(session: Session, step: Step, view: View) -> Reversal | None:
    resource: Resource | None = step.resource
    trace, shared = step.trace, session.other_setups.shared(step.resource)
    users = {claim: f"the setup {name}" for claim, name in shared.items()}
    users |= {
        claim: f"another laptop ({name})"
        for claim, name in session.other_setups.on_other_laptops(step.resource).items()
    }
    if users:
        resource, trace = step.resource.without(users), structs.replace(trace, after="")
    if resource is None:
        return Reversal(f"{' and '.join(sorted(set(users.values())))} uses it too")
    reversal = resource.undo(view, trace, step.previous)
    if reversal and isinstance(resource, AuthorizedKey) and _is_last_way_in(session, resource, view):
        return Reversal("it is your only way to log in")
    return reversal


def _is_last_way_in(session: Session, resource: AuthorizedKey, view: View) -> bool:
    in_agent = agent_keys(session.laptop.agent) or []
    ours = {ssh_keys.bare_key(key) for key in [*map(public_key_of, laptop_answers.private_keys()), *in_agent]}
    return not ours.intersection(resource.other_keys(view)) and not session.access.offers_password()


def _carry_out_stage(session: Session, pending: list[UndoStep], on_laptop: bool, access: bool) -> None:
    items = [(each.item or Item()) | {"id": str(number)} for number, each in enumerate(pending)]
    if on_laptop and any(
        isinstance(each.step.resource, HostEntry) and each.step.trace.kind == ABSENT for each in pending
    ):
        release(session)
    outcomes: list[Outcome] = []
    work = list(zip(items, pending, strict=True))
    try:
        # Clients go first, while their files are still there. What they handle never passes through Ansible.
        for item, each in work:
            if isinstance(each.step.resource, Command) or on_laptop:
                outcomes.append(clients.executor(session, each.step.resource.place).apply(item))
        rest = [Task(FILES, item) for item, each in work if not isinstance(each.step.resource, Command)]
        if rest and session.host and not on_laptop:
            outcomes += dispatch.on_host(session, session.host, rest, access)
    except HostLost as error:
        session.lose_host(error)
    answered = {outcome.id: outcome for outcome in outcomes}
    for item, each in work:
        outcome = answered.get(item["id"])
        each.item, each.changed = None, outcome is not None and outcome.status == "changed"
        each.finding = _finding(each.finding, item, outcome)


def release(session: Session) -> None:
    """Close its shared connection, unless another setup uses the same login."""
    if all(other.login != session.setup.login for other in session.other_setups.others):
        session.access.release()


def _finding(planned: Finding, item: Item, outcome: Outcome | None) -> Finding:
    if outcome is None:
        return Finding("unknown", "it needs a login", blocked_by=LOGIN)
    if outcome.status in DONE:
        return Finding("ok", planned.detail)
    if outcome.status != "left_alone":
        return Finding("drift", f"failed: {outcome.message}", _IF_UNCLEAR, "failed")
    if item["kind"] in _HOLDING_DATA or (item["kind"] == "file" and "lock" not in item):
        return left_in_place(outcome.message)
    return Finding("waiting", f"left alone: {outcome.message}", _IF_UNCLEAR)
