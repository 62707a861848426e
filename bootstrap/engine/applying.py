"""Handing work to whoever does it: the laptop's writer, Fabric, or Ansible."""

from typing import Any, NamedTuple

from msgspec import structs

from bootstrap.engine import store
from bootstrap.engine.session import Session
from bootstrap.facts import UNIDENTIFIED
from bootstrap.files.disk import LocalDisk
from bootstrap.files.edits import Item
from bootstrap.files.items import Outcome, Writer
from bootstrap.formats import diffs
from bootstrap.resources.base import Finding, Resource, View
from bootstrap.transport.host import Host
from bootstrap.transport.host_lock import STATE_FOLDER

FILES = "files"
_NEEDS_ADMIN = "labstrap-needs-admin: "
_NO_RIGHT_TO_CLONE = ("Permission denied (publickey", "could not read Username", "Host key verification failed")


class Work(NamedTuple):
    role: str
    item: Item


def laptop_writer() -> Writer:
    return Writer(LocalDisk(), store.backups())


def on_host(session: Session, host: Host, work: list[Work], before_python: bool) -> list[Outcome]:
    """One run of Ansible; or Fabric and sh, where Python is missing or must not be counted on."""
    python = "" if before_python else session.setup.host_facts.python()
    if python:
        from bootstrap.transport.ansible import PlaybookFailed, run_playbook

        variables = {"labstrap_steps": _steps(work), "labstrap_reads_outcomes": True}
        session.dialogue.progress("Starting Ansible")
        try:
            return run_playbook("member.yml", host, python, variables, session.dialogue.progress)
        except PlaybookFailed as error:
            return [Outcome(each.item["id"], "failed", f"Ansible failed: {error}") for each in work]
    from bootstrap.transport import fabric_tasks
    from bootstrap.transport.fabric_connection import MasterConnection

    session.dialogue.progress("Writing files on the host")
    unable = [
        Outcome(each.item["id"], "failed", f"{_NEEDS_ADMIN}it needs Python 3.8 or newer")
        for each in work
        if each.role != FILES
    ]
    items, backups = (
        [each.item for each in work if each.role == FILES],
        f"{session.setup.host_facts.home}/{STATE_FOLDER}/backups",
    )
    outcomes: list[Outcome] = fabric_tasks.write_files(
        MasterConnection(host), items, backups, [each.id for each in unable]
    )
    return unable + outcomes


def identify_pythons(session: Session, host: Host) -> bool:
    """Run the interpreters whose names do not tell their version, if no other will do. Returns whether any was."""
    facts = session.setup.host_facts
    candidates = [each.path for each in facts.pythons if each.version == UNIDENTIFIED]
    if not candidates or (facts.python() and facts.python(session.answers.text("python_version"))):
        return False
    from bootstrap.transport import fabric_tasks
    from bootstrap.transport.fabric_connection import MasterConnection

    found = {each.path: each for each in fabric_tasks.identify_pythons(MasterConnection(host), candidates)}
    session.setup.host_facts = structs.replace(facts, pythons=[found.get(each.path, each) for each in facts.pythons])
    return bool(found)


def _steps(work: list[Work]) -> list[dict[str, Any]]:
    """As few tasks as the order allows: all file work that needs no other role's goes first."""
    first: list[Item] = []
    steps: list[dict[str, Any]] = []
    late: set[str] = set()
    for role, item in work:
        if role == FILES and not late.intersection(item.get("needs", ())):
            first.append(item)
            continue
        late.add(item["id"])
        if role != FILES:
            steps.append({"role": role, **item})
        elif steps[-1]["role"] == FILES:
            steps[-1]["wanted"].append(item)
        else:
            steps.append({"id": item["id"], "role": FILES, "wanted": [item]})
    return [{"id": FILES, "role": FILES, "wanted": first}, *steps] if first else steps


def setback(resource: Resource, view: View, outcome: Outcome) -> Finding:
    """What to report about a step that did not succeed."""
    lines = [line.strip() for line in diffs.mask(outcome.message).strip().splitlines() if line.strip()] or [
        "no reason given"
    ]
    said = " ".join(lines)
    if outcome.status == "left_alone":
        return view.by_hand(f"left alone: {said}", "See to that")
    if _NEEDS_ADMIN in said:
        lack = said.partition(_NEEDS_ADMIN)[2]
        return view.ask_admin(lack, f"I cannot set up {resource.path}: {lack}. Could you install it?")
    if any(sign in said for sign in _NO_RIGHT_TO_CLONE):
        instruction = (
            f"Log in with `ssh {view.setup}` and give git access there (an ssh key or a token for the git server)"
        )
        return view.by_hand(f"the host may not read the repository: {lines[0]}", instruction)
    errors = [line for line in lines if line.lower().startswith(("error", "fatal"))]
    return Finding("drift", f"failed: {(errors or lines)[-1][:400]}", f"See to that, then run: {view.again}", "failed")
