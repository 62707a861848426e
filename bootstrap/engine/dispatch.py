"""Handing work to whoever does it: the writer, Fabric, or Ansible."""

import json
import re
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from bootstrap.dialogue import Dialogue
from bootstrap.engine.session import Session
from bootstrap.facts import OLDEST_FOR_ANSIBLE, OLDEST_PYTHON, Interpreter
from bootstrap.formats import diffs
from bootstrap.resources.base import Finding, Resource, View
from bootstrap.state import store
from bootstrap.transport import probe, scripts
from bootstrap.transport.host import Host, HostLost
from bootstrap.transport.host_lock import STATE_FOLDER
from bootstrap.writer import DONE, Item, LocalDisk, Outcome, Writer

FILES = "files"
_LONGEST_STALL = 120
NEEDS_ADMIN = "labstrap-needs-admin: "
NO_PYTHON = "the host has no Python between 3.8 and 3.14"


class Task(NamedTuple):
    role: str
    item: Item


def laptop_writer() -> Writer:
    return Writer(LocalDisk(), store.backups())


def on_host(
    session: Session, host: Host, tasks: list[Task], before_python: bool, has_account_lock: bool = True
) -> list[Outcome]:
    """Carry out one host's tasks by the cheapest means that can do them all.

    File work alone needs only the writer, and a role needs Ansible. Fabric and sh serve where Python is missing or
    must not be counted on. Without `has_account_lock`, the caller has only one project's lock.
    """
    python = python_for_scripts(session) if tasks and not before_python else None
    if python and all(each.role == FILES for each in tasks):
        return _by_script(session, host, python, [each.item for each in tasks], has_account_lock)
    if python and python_for_ansible(session):
        (ending,) = by_ansible("member.yml", [(session, tasks)], session.dialogue)
        if isinstance(ending, HostLost):
            raise ending
        return ending
    from bootstrap.transport import fabric_tasks

    backups = f"{session.setup.host_facts.home}/{STATE_FOLDER}/backups"
    outcomes: list[Outcome] = []
    for step in steps_of(tasks):
        undone = [outcome.id for outcome in outcomes if outcome.status not in DONE]
        if step["role"] == FILES:
            session.dialogue.progress("Writing files on the host")
            outcomes += fabric_tasks.write_files(host, step["wanted"], backups, undone)
        elif set(undone).intersection(step["needs"]):
            outcomes.append(Outcome(step["id"], "held"))
        else:
            outcomes.append(Outcome(step["id"], "failed", NEEDS_ADMIN + NO_PYTHON))
    return outcomes


def _by_script(
    session: Session, host: Host, python: Interpreter, items: list[Item], has_account_lock: bool
) -> list[Outcome]:
    """The file module's writer, without Ansible."""
    from bootstrap.transport import move_progress, streaming

    said: list[str] = []
    began = due = time.monotonic()

    def hear(line: str) -> None:
        nonlocal due
        if not line.startswith(scripts.PROGRESS):
            said.append(line)
        elif (now := time.monotonic()) >= due:
            due = now + move_progress.pause_after(now - began)
            session.dialogue.progress(line.removeprefix(scripts.PROGRESS))

    session.dialogue.progress("Writing folders, files and links")
    backups = f"{session.setup.host_facts.home}/{STATE_FOLDER}/backups"
    is_root = session.setup.host_facts.uid == 0
    script = scripts.of_writer(
        scripts.python_words(python), items, backups, _stall_seconds(), is_root, has_account_lock
    )
    status = streaming.stream(host, script, hear)
    if said and said[-1].startswith(scripts.OUTCOMES):
        return [Outcome(*each) for each in json.loads(said[-1].removeprefix(scripts.OUTCOMES))]
    why = scripts.STALLED if status == scripts.ALARM else "\n".join(said)
    return [Outcome(item["id"], "failed", why) for item in items]


def by_ansible(
    playbook: str, batches: Sequence[tuple[Session, list[Task]]], dialogue: Dialogue
) -> list[list[Outcome] | HostLost]:
    from bootstrap.transport.ansible import PlaybookFailed, Target, run_playbook

    targets = []
    for session, tasks in batches:
        python = python_for_ansible(session)
        assert session.host and python
        variables = {
            "labstrap_steps": [_packed(step) for step in steps_of(tasks)],
            "labstrap_environment": {"LABSTRAP_STALL_SECONDS": str(_stall_seconds())}
            | ({"LD_LIBRARY_PATH": python.libraries} if python.libraries else {}),
            "labstrap_reads_outcomes": True,
        }
        targets.append(Target(session.host, python.path, variables))
    dialogue.progress("Starting Ansible")
    endings: list[list[Outcome] | HostLost] = []
    for (_, tasks), ending in zip(batches, run_playbook(playbook, targets, dialogue.progress), strict=True):
        if isinstance(ending, PlaybookFailed):
            ending = [Outcome(each.item["id"], "failed", f"Ansible failed: {ending}") for each in tasks]
        endings.append(ending if isinstance(ending, HostLost) else _for_each_item(steps_of(tasks), ending))
    return endings


def _packed(step: dict[str, Any]) -> dict[str, Any]:
    return step | {"wanted": json.dumps(step["wanted"])} if step["role"] == FILES else step


def _for_each_item(steps: list[dict[str, Any]], outcomes: list[Outcome]) -> list[Outcome]:
    """If the file module itself fails, that is the outcome of all its items."""
    items = {step["id"]: step["wanted"] for step in steps if step["role"] == FILES}
    if any(each.message == scripts.STALLED for each in outcomes):
        answered = {each.id for each in outcomes}
        skipped = [name for name, wanted in items.items() if not answered & {name, wanted[0]["id"]}]
        outcomes = outcomes + [Outcome(name, "failed", scripts.STALLED) for name in skipped]
    return [each._replace(id=item["id"]) for each in outcomes for item in items.get(each.id, [{"id": each.id}])]


def python_for_scripts(session: Session, oldest: tuple[int, int] = OLDEST_PYTHON) -> Interpreter | None:
    if session.answers.profile.python.only_in_pods:
        return None
    private = session.private_python
    return session.setup.host_facts.python_for_scripts(oldest) or (
        private if private and private.version >= oldest else None
    )


def python_for_ansible(session: Session) -> Interpreter | None:
    return python_for_scripts(session, OLDEST_FOR_ANSIBLE)


def _stall_seconds() -> int:
    """How long one write may hang."""
    return min(6 * int(probe.deadline()), _LONGEST_STALL)


def steps_of(tasks: list[Task]) -> list[dict[str, Any]]:
    """As few tasks as the order allows: all file work that needs no other role's goes first."""
    first: list[Item] = []
    steps: list[dict[str, Any]] = []
    late: set[str] = set()
    for role, item in tasks:
        if role == FILES and not late.intersection(item.get("needs", ())):
            first.append(item)
            continue
        late.add(item["id"])
        if role != FILES:
            steps.append({"role": role, **item})
        elif steps[-1]["role"] == FILES:
            steps[-1]["wanted"].append(item)
        else:
            steps.append({"id": f"{FILES} {len(steps)}", "role": FILES, "wanted": [item]})
    return [{"id": FILES, "role": FILES, "wanted": first}, *steps] if first else steps


def lack_for_admin(resource: Resource, view: View, lack: str) -> Finding:
    return view.ask_admin(lack, f"I cannot set up {resource.path or resource.id}: {lack}. Could you help with that?")


def setback(resource: Resource, view: View, outcome: Outcome) -> Finding:
    """What to report about a step that did not succeed."""
    message = diffs.mask(outcome.message).strip() or "no reason given"
    lines = [line.strip() for line in message.splitlines() if line.strip()]
    said = " ".join(lines)
    if outcome.status == "left_alone":
        return view.by_hand(f"left alone: {said}", f"Put that right yourself, or ask {view.admin} to")
    if scripts.STALLED in said:
        next_step = f"If that lasts, tell {view.admin}. Then run: {view.again}"
        return Finding("unknown", "not done, since a write got no answer; a share may be hung", next_step)
    if NEEDS_ADMIN in said:
        return lack_for_admin(resource, view, said.partition(NEEDS_ADMIN)[2])
    errors = [line for line in lines if re.match(r"(?i)\w*error|fatal|critical", line)]
    return Finding(
        "drift",
        f"failed: {(errors or lines)[-1][:400]}",
        f"If this error does not tell you what to do, send it to {view.admin}. Then run: {view.again}",
        "failed",
    )
