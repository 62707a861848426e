"""From a profile, hosts and a roster to the setup that `provision` works on. Nothing is saved here."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import structs

from bootstrap.discover import laptop_answers
from bootstrap.engine import drafts
from bootstrap.engine.drafts import Draft
from bootstrap.engine.hosts import in_parallel
from bootstrap.errors import Refusal, did_you_mean
from bootstrap.fleet import attachments, groups, inventory, published_keys
from bootstrap.fleet.ansible_project import AnsibleProject
from bootstrap.formats import roster, tables, text
from bootstrap.formats.member import Member
from bootstrap.profiles import loading, sources
from bootstrap.profiles.answers import Answers, Layer
from bootstrap.state import store
from bootstrap.state.journal import Inputs
from bootstrap.state.store import Fleet, Machine, Setup
from bootstrap.writer import digest

_SUFFIX = "-machines"
_MAX_MISTAKES, _NAMED = 50, 3
_OTHER_ENCODING = "save the roster as UTF-8, or name its encoding, such as --encoding windows-1250."


class Request(NamedTuple):
    hosts: Sequence[str] = ()
    dropped: Sequence[str] = ()
    inventory: str | None = None
    roster: str | None = None
    host_keys: Sequence[str] = ()
    invite: Sequence[str] = ()
    encoding: str = ""


class Reading(NamedTuple):
    members: list[Member]
    hash: str
    # What the admin should know of how it was understood.
    notes: list[str]


def read_roster(source: str, encoding: str, remembered: str = "", columns: Mapping[str, str] | None = None) -> Reading:
    data = sources.read(source)
    # A roster that has since been saved as Unicode would be garbled by the encoding that it once had.
    if remembered and not encoding and text.encoding_of(data) == text.WESTERN:
        encoding = remembered
    try:
        read = roster.parse(data, source.lower().endswith((".yml", ".yaml", ".json")), encoding, columns)
    except roster.Undecodable as mistake:
        next_step = f"Type that character again, or {_OTHER_ENCODING} Nothing was changed."
        raise Refusal(f"{source}: {mistake}", next_step=next_step) from None
    except roster.Mistakes as mistakes:
        problems = [f"{source}: {each}" for each in mistakes.args[:_MAX_MISTAKES]]
        if len(mistakes.args) > _MAX_MISTAKES:
            problems.append(f"{source}: and {len(mistakes.args) - _MAX_MISTAKES} more")
        raise Refusal(*problems, next_step="Correct the roster. Nothing was changed.") from None
    notes = [f"These columns of the roster are ignored: {', '.join(read.ignored_columns)}."] * bool(
        read.ignored_columns
    )
    if read.suggestions:
        lines = "".join(f"\n  {each}" for each in read.suggestions)
        notes.append(f"To use them, add to machine.columns in the profile:{lines}")
    if read.replaced:
        more = f" and {len(read.replaced) - _MAX_MISTAKES} more" if read.replaced[_MAX_MISTAKES:] else ""
        notes.append(f"Of several answers, the latest counts for {', '.join(read.replaced[:_MAX_MISTAKES])}{more}.")
    if encoding and tables.is_workbook(data):
        notes.append("--encoding is ignored, since a workbook says its own.")
    if read.code_page:
        names = [member.name for member in read.members if not member.name.isascii()][:_NAMED]
        examples = f", which gives {', '.join(names)}" if names else ""
        notes.append(
            f"The roster was read as {text.title(read.code_page)}{examples}."
            if encoding
            else f"The roster is not Unicode, so it was read as {text.title(read.code_page)}{examples}. "
            f"If a name is wrong, {_OTHER_ENCODING} If it should be UTF-8, --encoding utf-8 finds the damaged line."
        )
    return Reading(read.members, digest(data), notes)


def draft(target: str, name: str | None) -> Draft:
    if name is None and not (target in store.names() and store.load(target).fleet):
        source = store.load(target).inputs.pinned if target in store.names() else loading.load(target)
        target, name = source.source, source.profile.name[: 32 - len(_SUFFIX)] + _SUFFIX
    found = drafts.draft(target, name, lambda pinned: Answers(pinned, {}, {}).text("cluster"))
    return _allowed(found)


def fresh(target: str) -> Draft:
    """From the profile alone, whatever this laptop has saved."""
    pinned = loading.load(target)
    return _allowed(Draft(pinned.profile.name[: 32 - len(_SUFFIX)] + _SUFFIX, pinned, None, {}))


def _allowed(found: Draft) -> Draft:
    if why := found.pinned.profile.machine.forbidden:
        raise Refusal(
            f"machines of {found.pinned.profile.title} cannot be provisioned. {why}",
            next_step="Members run: labstrap setup",
        )
    if found.saved and not found.saved.fleet:
        raise Refusal(f"'{found.name}' is a member's setup", next_step="Choose another name with --name NAME.")
    return found


def finish(found: Draft, request: Request, project: AnsibleProject) -> Setup:
    answers = Answers(found.pinned, {}, found.given)
    if forbidden := answers.forbidden():
        raise Refusal(*forbidden, next_step="Choose another answer with --set KEY=VALUE.")
    fleet = structs.replace(found.saved.fleet) if found.saved and found.saved.fleet else Fleet()
    machine = found.pinned.profile.machine
    if machine.roster and request.roster and _source(request.roster) != machine.roster:
        next_step = "Leave out --roster, or change machine.roster in the profile."
        raise Refusal(f"--roster: the profile names its own, {machine.roster}", next_step=next_step)
    moved = machine.roster if machine.roster != fleet.roster else ""
    _take_roster(fleet, request.roster or moved, request.encoding, found.notes, machine.columns)
    for key in (key for key in ("exclusive", "roster_only") if answers.holds(key) and not fleet.roster):
        raise Refusal(f"{key} is answered yes, and there is no roster", next_step="Name one as machine.roster.")
    fleet.attachments = attachments.read(machine, project.folder, fleet.attachments, found.notes)
    users = [member.user for member in fleet.members if member.status == "active"]
    for user in (user for user in request.invite if user not in users):
        raise Refusal(f"--invite: the roster has no active member '{user}'. {did_you_mean(user, users)}".strip())
    fleet.invited = [user for user in fleet.invited if user not in request.invite]
    fleet.machines = _machines(fleet, found, answers, request, project)
    if request.inventory and os.path.exists(request.inventory):
        fleet.inventory = os.path.abspath(request.inventory)
    refused, doubtful = groups.unknown_names(fleet, found.pinned)
    # Without the profile's list, the lab may have hosts that this setup does not know.
    if refused := refused + (doubtful if machine.hosts else []):
        raise Refusal(*refused, next_step="Correct that name. Nothing was changed.")
    found.notes += [f"In {each}" for each in doubtful]
    inventoried = [str(each.given["host_key"]) for each in fleet.machines if "host_key" in each.given]
    fleet.host_keys = list(dict.fromkeys([*request.host_keys, *inventoried, *answers.items("host_key")]))
    if len(fleet.machines) == len(request.host_keys) == 1:
        fleet.machines[0].given = fleet.machines[0].given | {"host_key": request.host_keys[0]}
    inputs = Inputs(pinned=found.pinned, given=found.given)
    return (
        structs.replace(found.saved, inputs=inputs, fleet=fleet)
        if found.saved
        else Setup(name=found.name, inputs=inputs, fleet=fleet)
    )


def _source(named: str) -> str:
    return named if sources.is_url(named) else os.path.abspath(named)


def _take_roster(
    fleet: Fleet, named: str | None, encoding: str, notes: list[str], columns: Mapping[str, str] | None = None
) -> None:
    source = _source(named) if named else fleet.roster
    if encoding and not source:
        raise Refusal("--encoding is for a roster, and none is named", next_step="Add --roster FILE.")
    if not source:
        return
    remembered = fleet.roster_encoding if source == fleet.roster else ""
    try:
        read = read_roster(source, encoding, remembered, columns)
    except sources.Unavailable as error:
        if named or encoding:
            raise
        notes.append(f"Using the saved copy of the roster, since it cannot be read now: {error.problems[-1]}")
        return
    # A uid that only the earlier roster gave is decided anew.
    stated = {member.user for member in fleet.members if member.uid is not None}
    fleet.uids = {user: uid for user, uid in fleet.uids.items() if user not in stated}
    fleet.roster = source
    fleet.members, fleet.published = published_keys.fetched(read.members, fleet.published, notes)
    fleet.roster_hash, fleet.roster_encoding = read.hash, encoding or remembered
    notes += read.notes


def _machines(fleet: Fleet, found: Draft, answers: Answers, request: Request, project: AnsibleProject) -> list[Machine]:
    """Hosts that are named join the saved ones. Of those that the profile lists, it has the last word."""
    logins = [inventory.Login(inventory.named(each, answers.questions)) for each in request.hosts]
    logins += inventory.of_inventory(request.inventory, answers.questions, project) if request.inventory else []
    logins[:0] = inventory.of_profile(found.pinned.profile.machine.hosts, answers.questions, project)
    if not logins and all(each.is_listed for each in fleet.machines):
        if fleet.machines or not answers.text("host"):
            next_step = "List them under machine.hosts in the profile, or name one after it, such as root@node42."
            raise Refusal("no host is named", next_step=next_step)
        logins = [inventory.Login({"host": answers.text("host")})]
        found.notes.append(
            f"No host is named, so this is only about {answers.text('host')}, where members log in. "
            "If the lab has other machines, list them all under machine.hosts in the profile."
        )
    inventory.refuse_too_many(len(logins) + sum(not each.is_listed for each in fleet.machines))
    machines, listed = {_address(each.given): each for each in fleet.machines}, dict[tuple[str, str], str]()
    made = in_parallel(lambda login: _machine(found, answers, login.given, machines), logins)
    for login, new in zip(logins, made, strict=True):
        old = machines.get(address := _address(new.given), new)
        if login.is_listed and address in listed:
            twice = " and ".join(dict.fromkeys([listed[address], login.name or address[0]]))
            raise Refusal(f"machine.hosts names one machine twice: {twice}", next_step="Take one of them out.")
        new = structs.replace(old, given=new.given, discovered=old.discovered | new.discovered)
        if login.is_listed:
            listed[address], new.is_listed, new.name = login.name or address[0], True, login.name
        new.groups = list(login.groups) if login.name or login.is_listed else new.groups
        new.inventory_name = login.name or new.inventory_name
        machines[address] = new
    for address in [key for key, each in machines.items() if each.is_listed and key not in listed]:
        found.notes.append(
            f"{machines.pop(address).name or address[0]} is no longer in the profile, and stays as it is."
        )
    if listed and (further := [address[0] for address in machines if address not in listed]):
        found.notes.append(f"Not in machine.hosts, so unknown to the other admins: {', '.join(further)}.")
    for dropped in request.dropped:
        named = inventory.named(dropped, answers.questions)
        matching = [key for key in machines if key[0] == named["host"] and key[1] == named.get("port", key[1])]
        if listed.keys() & matching:
            raise Refusal(f"--drop {dropped}: the profile lists it", next_step="Take it out of machine.hosts.")
        if not matching or len(matching) == len(machines):
            why = "it is the last one" if matching else "the setup has no such host"
            raise Refusal(
                f"--drop {dropped}: {why}", next_step=f"See `labstrap list`, or: labstrap remove {found.name} --forget"
            )
        machines = {key: each for key, each in machines.items() if key not in matching}
    return list(machines.values())


def _machine(found: Draft, answers: Answers, login: Layer, saved: dict[tuple[str, str], Machine]) -> Machine:
    discovered = laptop_answers.discover(found.name, str(login["host"]))
    discovered.pop("agent_key", None)
    # The profile's port is that of the members' login host, and the admin's alias may lead to another machine.
    usual_port = answers.text("port") if answers.sources["port"] != "default" else "22"
    port = usual_port if answers.sources["port"] == "you" else discovered.get("port", usual_port)
    given = {"port": port} | login
    earlier = saved.get(_address(given))
    usual = found.given.get("user") or (earlier.given["user"] if earlier else discovered.get("user", "root"))
    return Machine(given={"user": usual} | given, discovered=discovered)


def _address(login: Layer) -> tuple[str, str]:
    return str(login["host"]), str(login["port"])
