"""From a profile, hosts and a roster to the setup that `provision` works on. Nothing is saved here."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import structs

from bootstrap.discover import laptop_answers
from bootstrap.engine import drafts
from bootstrap.engine.drafts import Draft
from bootstrap.engine.hosts import in_parallel
from bootstrap.errors import Refusal, did_you_mean
from bootstrap.fleet import inventory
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
    hosts: Sequence[str]
    dropped: Sequence[str]
    inventory: str | None
    roster: str | None
    host_keys: Sequence[str]
    invite: Sequence[str]
    encoding: str


class Reading(NamedTuple):
    members: list[Member]
    hash: str
    # What the admin should know of how it was understood.
    notes: list[str]


def read_roster(source: str, encoding: str, remembered: str = "") -> Reading:
    data = sources.read(source)
    # A roster that has since been saved as Unicode would be garbled by the encoding that it once had.
    if remembered and not encoding and text.encoding_of(data) == text.WESTERN:
        encoding = remembered
    try:
        read = roster.parse(data, source.lower().endswith((".yml", ".yaml", ".json")), encoding)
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
    if why := found.pinned.profile.machine.forbidden:
        raise Refusal(
            f"machines of {found.pinned.profile.title} cannot be provisioned. {why}",
            next_step="Members run: labstrap setup",
        )
    if found.saved and not found.saved.fleet:
        raise Refusal(f"'{found.name}' is a member's setup", next_step="Choose another name with --name NAME.")
    return found


def finish(found: Draft, request: Request) -> Setup:
    answers = Answers(found.pinned, {}, found.given)
    if forbidden := answers.forbidden():
        raise Refusal(*forbidden, next_step="Choose another answer with --set KEY=VALUE.")
    fleet = structs.replace(found.saved.fleet) if found.saved and found.saved.fleet else Fleet()
    _take_roster(fleet, request.roster, request.encoding, found.notes)
    users = [member.user for member in fleet.members if member.status == "active"]
    for user in (user for user in request.invite if user not in users):
        raise Refusal(f"--invite: the roster has no active member '{user}'. {did_you_mean(user, users)}".strip())
    fleet.invited = [user for user in fleet.invited if user not in request.invite]
    fleet.machines = _machines(fleet, found, answers, request)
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


def _take_roster(fleet: Fleet, named: str | None, encoding: str, notes: list[str]) -> None:
    source = fleet.roster
    if named:
        source = named if sources.is_url(named) else os.path.abspath(named)
    if encoding and not source:
        raise Refusal("--encoding is for a roster, and none is named", next_step="Add --roster FILE.")
    if not source:
        return
    remembered = fleet.roster_encoding if source == fleet.roster else ""
    try:
        read = read_roster(source, encoding, remembered)
    except sources.Unavailable as error:
        if named or encoding:
            raise
        notes.append(f"Using the saved copy of the roster, since it cannot be read now: {error.problems[-1]}")
        return
    # A uid that only the earlier roster gave is decided anew.
    stated = {member.user for member in fleet.members if member.uid is not None}
    fleet.uids = {user: uid for user, uid in fleet.uids.items() if user not in stated}
    fleet.roster, fleet.members = source, read.members
    fleet.roster_hash, fleet.roster_encoding = read.hash, encoding or remembered
    notes += read.notes


def _machines(fleet: Fleet, found: Draft, answers: Answers, request: Request) -> list[Machine]:
    """Hosts that are named join the saved ones."""
    logins = [inventory.named(each, answers.questions) for each in request.hosts]
    logins += inventory.of_inventory(request.inventory, answers.questions) if request.inventory else []
    if not logins and not fleet.machines:
        if not answers.text("host"):
            raise Refusal(
                "no host is named", next_step="Name one after the profile, such as root@node42, or give -i INVENTORY."
            )
        logins = [{"host": answers.text("host")}]
    inventory.refuse_too_many(len(logins) + len(fleet.machines))
    machines = {_address(each.given): each for each in fleet.machines}
    for new in in_parallel(lambda login: _machine(found, answers, login, machines), logins):
        old = machines.get(_address(new.given))
        machines[_address(new.given)] = (
            structs.replace(old, given=new.given, discovered=old.discovered | new.discovered) if old else new
        )
    for dropped in request.dropped:
        login = inventory.named(dropped, answers.questions)
        matching = [key for key in machines if key[0] == login["host"] and key[1] == login.get("port", key[1])]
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
