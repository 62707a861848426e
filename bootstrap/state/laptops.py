"""The record that each laptop keeps in the account, so that one of them does not take away what another uses."""

import os
import platform
import shlex
from collections.abc import Iterable, Iterator
from typing import cast, get_args

import msgspec
from msgspec import Struct, structs

from bootstrap import locations
from bootstrap.profiles.answers import Layer, checked
from bootstrap.resources.base import Resource
from bootstrap.resources.files.block import Block
from bootstrap.resources.files.directory import Directory
from bootstrap.resources.files.file import File
from bootstrap.resources.files.link import Link
from bootstrap.state.journal import Step
from bootstrap.state.store import Setup
from bootstrap.transport import probe
from bootstrap.transport.host import Host
from bootstrap.transport.host_lock import STATE_FOLDER
from bootstrap.writer import digest

Watched = File | Block | Link | Directory
FOLDER = f"{STATE_FOLDER}/laptops"
_OF_ONE_LAPTOP = {"cluster", "persist", "laptop", "done", "skip", "vscode", "vscode_everywhere", "windows_key"}
_OF_ONE_LAPTOP |= {"forward_agent", "kube_replace", "credential_store", "container_tool", "registry", "launcher"}
_NOT_FROM_A_HOST = (
    "host",
    "user",
    "port",
    "jump",
    "fingerprint",
    "known_keys",
    "laptop_path",
    "env_file",
    "source",
    "url",
)
_READ = f"""cd "$HOME/{FOLDER}" || exit 0
for file in *.json; do printf '%s ' "$file"; cat "./$file"; echo; done"""


class Record(Struct, kw_only=True):
    """What one setup on one laptop uses in the account."""

    laptop: str
    claims: list[str] = []
    # For a further laptop to start from: the site, and the member's own answers about the host.
    site: str = ""
    answers: Layer = {}
    # Once the setup is removed: the steps that it has left for the last laptop to take back.
    steps: list[Step] = []
    # For the admin's board: the host's own name, the profile's name and version, and the files that it wants.
    host: str = ""
    lab: str = ""
    version: str = ""
    files: list[Watched] = []


def own_name(setup: Setup) -> str:
    """It comes out the same after the saved setup was lost. It is saved, since a Mac's name follows its network."""
    home = locations.home()
    setup.laptop = setup.laptop or digest(os.fsencode(f"{platform.node()} {home} {os.stat(home).st_ino}"))[:12]
    return f"{setup.laptop}.{setup.name}.json"


def are_any(setup: Setup) -> bool:
    return any(_is_anothers(name, setup) for name in setup.host_facts.laptops)


def read(setup: Setup, host: Host) -> dict[str, Record]:
    """The other laptops' records, by file name. Raises HostLost."""
    records = {}
    for line in host.run(_READ, probe.deadline()).out.splitlines():
        name, _, text = line.decode(errors="replace").partition(" ")
        if text and _is_anothers(name, setup):
            records[name] = decoded(text)
    return records


def register(setup: Setup, host: Host, resources: Iterable[Resource]) -> None:
    """Write this laptop's record, if it has changed. `resources` are all that the setup wants."""
    claims = sorted({claim for each in setup.settled.values() if each.place == "remote" for claim in each.claims()})
    answers = {key: value for key, value in setup.answers().own().items() if _travels(setup, key)}
    pinned = setup.inputs.pinned
    record = Record(
        laptop=platform.node(),
        claims=claims,
        site=pinned.site,
        answers={} if setup.parent else answers,
        host=setup.host_facts.hostname,
        lab=pinned.profile.name,
        version=pinned.version,
        files=list(_watched(resources)) if pinned.version else [],
    )
    wanted = digest(msgspec.json.encode([claims, record.answers, record.version, record.files]))
    is_due = claims and (setup.registered != wanted or own_name(setup) not in setup.host_facts.laptops)
    if is_due and _run(host, _writing(setup, record)):
        listed = sorted({*setup.host_facts.laptops, own_name(setup)})
        setup.registered, setup.host_facts = wanted, structs.replace(setup.host_facts, laptops=listed)


def _watched(resources: Iterable[Resource]) -> Iterator[Watched]:
    """Give those that one look at a path can judge. A subclass, such as a starter script, has rules of its own."""
    for resource in resources:
        is_plain = isinstance(resource, Watched) and type(resource) in get_args(Watched)
        if is_plain and resource.place == "remote" and not resource.id.startswith("projects."):
            yield cast(Watched, resource)


def answers_in(record: Record, setup: Setup) -> Layer:
    """Those that fit this setup. They come from the host, so each is checked as if it had been typed."""
    if record.site != setup.inputs.pinned.site:
        return {}
    written = {key: value for key, value in record.answers.items() if _travels(setup, key)}
    return checked(written, setup.answers().questions, dict.fromkeys(written, ""), "")[0]


def _travels(setup: Setup, key: str) -> bool:
    """Not what is about one laptop, or would make it fetch or trust something."""
    question = setup.inputs.pinned.profile.questions.get(key)
    return question is not None and key not in _OF_ONE_LAPTOP and question.type not in _NOT_FROM_A_HOST


def leave(setup: Setup, host: Host, others: dict[str, Record], left: list[Step]) -> None:
    """Hand the `left` steps to the other laptops, or remove our record. The last laptop removes all records."""
    if left:
        _run(host, _writing(setup, Record(laptop=platform.node(), steps=left)))
    else:
        gone = [own_name(setup), *([] if any(each.claims for each in others.values()) else others)]
        _run(host, f'cd "$HOME/{FOLDER}" && rm -f -- {shlex.join(gone)} && cd .. && rmdir laptops')


def _is_anothers(name: str, setup: Setup) -> bool:
    return name.partition(".")[0] != own_name(setup).partition(".")[0]


def decoded(text: str) -> Record:
    try:
        record = msgspec.json.decode(text, type=Record)
    except msgspec.DecodeError:
        return Record(laptop="?")
    # A record comes from the host, so it must not make us change anything on this laptop.
    record.steps = [step for step in record.steps if step.resource.place == "remote"]
    return record


def _writing(setup: Setup, record: Record) -> str:
    name, text = own_name(setup), shlex.quote(msgspec.json.encode(record).decode())
    return f"""umask 077; mkdir -p "$HOME/{FOLDER}" && cd "$HOME/{FOLDER}" || exit
printf %s {text} >.{name} && mv .{name} {name} || {{ rm -f .{name}; exit 1; }}"""


def _run(host: Host, script: str) -> bool:
    return host.run(script, probe.deadline()).status == 0
