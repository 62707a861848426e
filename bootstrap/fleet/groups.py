"""What differs between a fleet's hosts: the names that each answers to, its settings, and its members."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from msgspec import structs

from bootstrap.errors import Refusal, did_you_mean
from bootstrap.formats.member import Member
from bootstrap.profiles.machine_schema import Gpu, Settings
from bootstrap.profiles.schema import Pinned
from bootstrap.state.store import Fleet, Machine
from bootstrap.writer.admin import rights
from bootstrap.writer.admin.rights import matches


def names_of(machine: Machine, pinned: Pinned) -> list[str]:
    """Its own, and those of its groups."""
    host = str(machine.given["host"]).lower()
    short = [] if re.fullmatch(r"[\d.]+", host) else [host.partition(".")[0]]
    own = [machine.name, host, *short, f"{host}:{machine.given.get('port', '22')}", *machine.groups]
    groups = [name for name, group in pinned.profile.machine.groups.items() if matches(group.hosts, own)]
    return list(dict.fromkeys(name.lower() for name in [*own, *groups, "all"] if name))


def profile_for(pinned: Pinned, names: Collection[str]) -> Pinned:
    """With what its groups add, in the profile's order. A later role or key replaces one of the same name."""
    profile = pinned.profile
    for group in (group for name, group in pinned.profile.machine.groups.items() if name.lower() in names):
        added: dict[str, Any] = {}
        for key in Settings.__struct_fields__:
            usual, more = getattr(profile.machine, key), getattr(group, key)
            if isinstance(usual, Gpu):
                added[key] = more if more.driver else usual
            else:
                added[key] = usual | more if isinstance(usual, dict) else usual + more
        added["roles"] = list({role.name: role for role in added["roles"]}.values())
        machine = structs.replace(profile.machine, **added)
        profile = structs.replace(profile, machine=machine, answers=profile.answers | group.answers)
    return pinned if profile is pinned.profile else structs.replace(pinned, profile=profile)


def members_on(members: Sequence[Member], names: Collection[str]) -> tuple[list[Member], set[str]]:
    """Give the roster as it holds on one host, and those who are shut out only because they belong elsewhere."""
    here, elsewhere = [], set()
    for member in members:
        granted = rights.on_machine(
            names,
            member.status == "left",
            member.hosts,
            member.sudo_hosts or member.sudo,
            member.expires or "",
            member.shell,
        )
        here.append(structs.replace(member, status="left" if granted.is_shut_out else "active", sudo=granted.sudo))
        if granted.is_elsewhere:
            elsewhere.add(member.user)
    return here, elsewhere


def limited(fleet: Fleet, pinned: Pinned, limit: Sequence[str]) -> list[Machine]:
    if not (patterns := [each.strip() for given in limit for each in given.split(",") if each.strip()]):
        return fleet.machines
    names = [names_of(machine, pinned) for machine in fleet.machines]
    for unknown in _unknown(patterns, names):
        raise Refusal(f"--limit: {unknown}", next_step="Name a host, a group, or a pattern such as 'gpu*'.")
    return [machine for machine, own in zip(fleet.machines, names, strict=True) if matches(patterns, own)]


def unknown_names(fleet: Fleet, pinned: Pinned) -> tuple[list[str], list[str]]:
    """What the roster's `sudo`, and what its `hosts` and the profile's groups, name in vain."""
    names, groups = [names_of(machine, pinned) for machine in fleet.machines], pinned.profile.machine.groups
    active = [member for member in fleet.members if member.status == "active"]
    sudo = _unknown([name for member in active for name in member.sudo_hosts], [*names, list(groups)])
    hosts = _unknown([name for member in active for name in member.hosts], [*names, list(groups)])
    others = [f"the roster's column hosts: {each}" for each in hosts]
    for name, group in groups.items():
        others += [f"machine.groups.{name}: {each}" for each in _unknown(group.hosts or [name], names)]
    return [f"the roster's column sudo takes yes, no or hosts, and {each}" for each in sudo], others


def _unknown(patterns: list[str], names: list[list[str]]) -> list[str]:
    every = list(dict.fromkeys(name for own in names for name in own))
    return [
        f"no host or group is named '{pattern}'. {did_you_mean(pattern, every[:40])}"
        for pattern in dict.fromkeys(patterns)
        if not matches([pattern], every)
    ]
