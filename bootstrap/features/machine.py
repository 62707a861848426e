"""What makes a freshly installed machine the lab's."""

import datetime
import os
from collections.abc import Iterator

from bootstrap import locations
from bootstrap.features import gpu, machine_modules, python, tools
from bootstrap.features.context import Context
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.files.file import File
from bootstrap.resources.machine.account import Group
from bootstrap.resources.machine.data_folder import DataFolder
from bootstrap.resources.machine.disks import DiskRoom
from bootstrap.resources.machine.homes import Homes
from bootstrap.resources.machine.mount import Mount
from bootstrap.resources.machine.renumbering import IDS, Renumbering
from bootstrap.resources.machine.selinux import NfsHomes
from bootstrap.resources.machine.system import Packages
from bootstrap.resources.notice import Notice

PACKAGES, GROUP, SHARE = "machine.packages", "machine.group", "machine.share"
_CONDA = "/opt/conda"
_PACKAGED_SHELLS = ("zsh", "fish", "tcsh")
_NOTICE_DAYS = 14
_FEW = 3


def resources(context: Context) -> Iterator[Resource]:
    yield from _ids(context)
    yield _packages(context)
    yield from _mounts(context)
    yield from _group_and_homes(context)
    has_conda = context.answers.text("python") == "conda"
    if has_conda:
        reason = "conda for everyone, from conda-forge only"
        yield python.conda_base(
            context, id="machine.conda", reason=reason, path=_CONDA, needs=(PACKAGES,), packages=("conda",), shared=True
        )
    yield from machine_modules.resources(context, _data_paths(context), _CONDA if has_conda else "")
    yield from tools.clients(context, context.host.clients, "remote", "/usr/local/bin", lambda name: f"machine.{name}")
    yield File(
        **on_host("machine.motd", "The login message"),
        path=f"/etc/motd.d/labstrap-{context.name}",
        content=_message(context),
        mode=0o644,
        parent_mode=0o755,
    )
    if users := _a_few_members(context):
        needs = tuple(_mounts_under(context, "/home"))
        yield NfsHomes(**on_host("machine.selinux", "Keys in homes on NFS"), needs=needs, users=users)
    yield from gpu.resources(context, PACKAGES)
    yield from _disks(context)
    yield from _reservation(context)


def _ids(context: Context) -> Iterator[Resource]:
    """It comes first, since accounts and groups with the wrong id point to it."""
    assert context.lab
    answers, lab, machine = context.answers, context.lab, context.profile.machine
    is_local, group, homes = answers.text("accounts") == "local", answers.text("group"), answers.text("homes")
    groups = [*machine.gids, *([group] if is_local or answers.text("gid") else [])]
    is_on_share = homes.startswith("/") and homes != "/home"
    yield Renumbering(
        **on_host(IDS, "The same uids and gids as on the lab's other machines"),
        uids={each.user: lab.uids[each.user] for each in lab.members if is_local and each.user in lab.uids},
        gids={name: lab.gids[name] for name in groups if name in lab.gids},
        renamed={member.formerly: member.user for member in lab.members if member.formerly},
        homes=homes if homes.startswith("/") else "",
        shares=(*([homes] if is_on_share else []), *_data_paths(context).values()),
        admin=context.user,
        is_asked_for=lab.may_renumber,
    )


def _a_few_members(context: Context) -> tuple[str, ...]:
    assert context.lab
    return tuple(member.user for member in context.lab.members if member.status == "active")[:_FEW]


def data_folders(context: Context) -> Iterator[Resource]:
    for name, path in _data_paths(context).items():
        needs = [PACKAGES, GROUP, *_mounts_under(context, path)]
        # With no answer, it lies beside the members' folders.
        if not context.answers.text(name):
            needs.append(SHARE)
        yield DataFolder(
            **on_host(f"data.{name}", f"The lab's shared {name}"),
            path=path,
            needs=tuple(needs),
            group=context.answers.text("group"),
            makers=_a_few_members(context),
            is_protected=context.answers.holds("protect_data"),
        )


def _packages(context: Context) -> Resource:
    assert context.lab
    machine, members = context.profile.machine, [each for each in context.lab.members if each.status == "active"]
    shells = sorted({os.path.basename(member.shell) for member in members}.intersection(_PACKAGED_SHELLS))
    sudo = ["sudo"] if any(member.sudo for member in members) else []
    extras = [*shells, *sudo, *(() if machine.repositories else context.answers.items("system_packages"))]
    apt, dnf = [*machine.apt], [*machine.dnf]
    if any(mount.type.startswith("nfs") for mount in machine.mounts.values()):
        apt.append("nfs-common")
        dnf.append("nfs-utils")
    return Packages(
        **on_host(PACKAGES, "Base packages, and Lmod"),
        apt=tuple(dict.fromkeys(apt + extras)),
        dnf=tuple(dict.fromkeys(dnf + extras)),
    )


def _group_and_homes(context: Context) -> Iterator[Resource]:
    assert context.lab
    answers = context.answers
    group, homes = answers.text("group"), answers.text("homes")
    # An undecided gid may be on the share. Otherwise the share's folder needs the group.
    awaits_share = bool(group) and group not in context.lab.gids and answers.text("accounts") == "local"
    if group:
        yield Group(
            **on_host(GROUP, "The lab's group"),
            needs=(SHARE,) if awaits_share else (),
            name=group,
            gid=context.lab.gids.get(group),
            is_shared=True,
            from_directory=answers.text("accounts") == "ldap" and not answers.text("gid"),
        )
    if homes.startswith("/"):
        mounts = _mounts_under(context, homes)
        yield Homes(
            **on_host(SHARE, "The folder that holds the members' folders"),
            path=homes,
            needs=tuple(mounts) if awaits_share else (*mounts, GROUP),
            is_ready=not awaits_share,
            group=group,
            mount=next(reversed(mounts.values()), None),
        )


def _mounts(context: Context) -> Iterator[Mount]:
    for point, mount in context.profile.machine.mounts.items():
        point = os.path.normpath(point)
        yield Mount(
            **on_host(f"machine.mount:{point}", "The lab's share, mounted at every start"),
            path=point,
            needs=(PACKAGES,),
            source=mount.source,
            type=mount.type,
            options=mount.options,
        )


def _disks(context: Context) -> Iterator[Resource]:
    assert context.lab
    mounts = list(_mounts(context))
    paths = [mount.path for mount in mounts]
    # The members' share is watched also where something else mounts it.
    shares = (path for path in context.host.network_mounts if locations.lies_in(context.answers.text("homes"), path))
    paths += [path for path in sorted(shares, key=len)[-1:] if path not in paths]
    yield DiskRoom(**on_host("machine.disk", "Room on the machine's own disks"), others=tuple(paths))
    for path in paths:
        yield DiskRoom(
            **on_host(f"machine.disk:{path}", f"Room in {path}"),
            path=path,
            is_measured_elsewhere=path in context.host.network_mounts and not context.lab.is_first,
        )


def _mounts_under(context: Context, path: str) -> dict[str, Mount]:
    """The innermost last."""
    return {
        each.id: each
        for each in sorted(_mounts(context), key=lambda each: each.path)
        if locations.lies_in(path, each.path)
    }


def _data_paths(context: Context) -> dict[str, str]:
    """Beside the members' folders, unless that would be off the share."""
    homes = context.answers.text("homes")
    parent, points = os.path.dirname(homes), map(os.path.normpath, context.profile.machine.mounts)
    has_room = parent.startswith("/") and parent != "/" and homes not in [*points, *context.host.network_mounts]
    paths = {
        name: context.answers.text(name) or (f"{parent}/{name}" if has_room else "") for name in ("datasets", "models")
    }
    return {name: path for name, path in paths.items() if path.startswith("/") and context.answers.text("group")}


def _message(context: Context) -> str:
    answers, name, homes = context.answers, context.profile.name, context.answers.text("homes")
    facts = {
        "Keep your work in": f"{homes}/USER; a reinstall erases the rest" if homes else "",
        **{f"Shared {key}": path for key, path in _data_paths(context).items()},
        "Shared tools": f"module load {name}",
        "Reserved until": answers.text("reserved_until"),
        "Our conventions": answers.text("conventions") or f"ask {context.profile.help.admin}",
    }
    lines = [f"  {what + ':':<19}{value}" for what, value in facts.items() if value]
    return "\n".join(["", f"This machine belongs to {answers.text('lab') or name}.", *lines, "", ""])


def _reservation(context: Context) -> Iterator[Resource]:
    assert context.lab
    if last_day := context.answers.text("reserved_until"):
        days = (datetime.date.fromisoformat(last_day) - context.lab.today).days
        is_near = days <= _NOTICE_DAYS
        advice = f"Extend it, or save what is on its disks. Then: {context.again} --set reserved_until=DATE"
        yield Notice(
            **on_host("machine.reservation", "The reservation"),
            status="warning" if is_near else "ok",
            detail=f"the reservation {'ended' if days < 0 else 'ends'} on {last_day}",
            next_step=advice if is_near else "",
        )
