"""Reading machines, and writing their description. Nothing is changed on them, and no setup is saved."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from bootstrap.adoption.description import PROFILE, Description
from bootstrap.adoption.people import People
from bootstrap.adoption.survey import Survey
from bootstrap.dialogue import Dialogue
from bootstrap.engine.hosts import in_parallel
from bootstrap.errors import Refusal
from bootstrap.fleet import audit, fleet_drafts, invitations
from bootstrap.fleet.ansible_project import AnsibleProject
from bootstrap.fleet.machines import Machines, MachineSession
from bootstrap.fleet.provision import FleetRun
from bootstrap.login.unreachable import Unreachable
from bootstrap.profiles import loading
from bootstrap.results import Report
from bootstrap.transport.host import HostLost

# What labstrap would add to a machine that works without it.
_ADDITIONS = re.compile(r"machine\.(motd|lmod.*|module:.*|selinux)|data\..*|members\..*\.home")


class Request(NamedTuple):
    hosts: Sequence[str]
    folder: Path
    name: str = ""
    group: str = ""
    homes: str = ""
    host_keys: Sequence[str] = ()


class Adopted(NamedTuple):
    members: int
    notes: list[str]
    # What `check` says of the written profile.
    report: Report


def adopt(request: Request, dialogue: Dialogue) -> Adopted:
    if request.folder.exists() and (not request.folder.is_dir() or any(request.folder.glob("[!.]*"))):
        raise Refusal(f"{request.folder} is not an empty folder", next_step="Name a new one, after the hosts.")
    draft = fleet_drafts.fresh(loading.DEFAULT_SITE)
    asked = fleet_drafts.Request(request.hosts, host_keys=request.host_keys)
    machines = Machines(fleet_drafts.finish(draft, asked, AnsibleProject(draft.pinned, dialogue)), dialogue, "remote")
    try:
        machines.log_in(machines.sessions, leave_no_trace=True)
        machines.set_twins_aside()
        machines.become_root(machines.sessions, may_ask=True)
        return _describe(request, machines)
    finally:
        machines.close(keep_open=False, keep_folders=False)


def _describe(request: Request, machines: Machines) -> Adopted:
    machines.dialogue.progress("Reading the machines")
    sessions = _by_name(machines.sessions)
    surveys = dict(
        zip(sessions, in_parallel(lambda each: _survey(each, request.group), sessions.values()), strict=True)
    )
    people, base = People(surveys, request.group), machines.setup.inputs.pinned.profile.machine
    name = request.name or re.sub(r"[^a-z0-9_-]+", "-", people.group.lower()).strip("-_")[:32] or "lab"
    description = Description(name, surveys, {host: _login(session) for host, session in sessions.items()}, people)
    description.homes = request.homes or description.homes
    with tempfile.TemporaryDirectory(prefix="labstrap-") as draft:
        _write(Path(draft), description.files(base))
        _complete(description, people, audit.compared(f"{draft}/{PROFILE}", machines))
    _write(request.folder, description.files(base))
    profile = str(request.folder / PROFILE)
    report = audit.report_of(audit.compared(profile, machines), profile)
    return Adopted(len(people.users), description.notes(), report)


def _survey(session: MachineSession, group: str) -> Survey:
    """A machine that is left out would make the description wrong, so each must answer."""
    try:
        if session.host:
            return Survey(session, group)
    except HostLost as error:
        session.lose_host(error, "Run the same command again.")
    finding = session.login_finding
    next_step = re.sub(r"labstrap (provision|setup|login) \S+", "labstrap adopt HOST... DIR", finding.next_step)
    raise Unreachable(
        structs.replace(finding, detail=f"{session.host_label}: {finding.detail}", next_step=next_step)
    ).as_refusal()


def _by_name(sessions: Sequence[MachineSession]) -> dict[str, MachineSession]:
    """Name each as it is typed, without its domain. An address gives a name that a roster can hold."""

    def name_of(session: MachineSession) -> str:
        label = session.host_label
        return (
            label.partition(".")[0] if re.fullmatch(r"[A-Za-z][\w.-]*", label) else re.sub(r"\W", "-", f"host-{label}")
        )

    names = list(map(name_of, sessions))
    return {
        name if names.count(name) == 1 else session.host_label: session
        for name, session in zip(names, sessions, strict=True)
    }


def _login(session: MachineSession) -> dict[str, str]:
    answers = session.answers
    login = {
        "ansible_host": answers.text("host"),
        "ansible_port": answers.text("port") if answers.text("port") != "22" else "",
        "ansible_user": answers.text("user"),
        "labstrap_host_key": invitations.fingerprint(session),
    }
    return {key: value for key, value in login.items() if value}


def _complete(description: Description, people: People, run: FleetRun) -> None:
    """Take the ids that `provision` would decide on, and skip the additions that no machine has."""
    fleet = run.machines.fleet
    matching = {user: fleet.uids[user] for user in fleet.gids if user in fleet.uids and people.has_matching_group(user)}
    others = {gid for group, gid in fleet.gids.items() if group not in matching}
    description.uids = fleet.uids
    description.gids = fleet.gids | {group: gid for group, gid in matching.items() if gid not in others}
    in_order: dict[str, bool] = {}
    for comparison in (each.comparison for each in run.runs):
        for resource in (each for each in comparison.resources if _ADDITIONS.fullmatch(each.id)):
            if not comparison.observation.blind_spot(resource):
                is_fine = resource.compare(comparison.observation.view(resource)).status in ("ok", "warning", "skipped")
                in_order[resource.id] = in_order.get(resource.id, False) or is_fine
    description.skipped = [name for name, is_fine in in_order.items() if not is_fine]


def _write(folder: Path, files: dict[str, str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
