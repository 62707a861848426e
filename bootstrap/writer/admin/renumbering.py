"""Changing accounts' uids and groups' gids, with their files, so that the next run finishes what a killed one began.

The plan is written down first. Where one takes an id that another gives up, all go by way of spare ids, since a file
with that id could otherwise be either's after a kill.
"""

from __future__ import annotations

import contextlib
import glob
import grp
import itertools
import json
import os
import pwd
import re
import shlex
from typing import Any, Callable, Collection, Iterator, Sequence

from ..disk import LeftAlone, LocalDisk
from ..mounts import mount_point, on_server, read_table
from ..schema import Item
from . import owners
from .account_files import RENUMBERING
from .accounts import Accounts
from .privileges import account_of, as_user

_OWN_DISKS = re.compile(r"ext[234]|xfs|btrfs|zfs|f2fs|jfs|bcachefs|tmpfs|overlay")
# The ids in an image or a container are not this machine's.
_NOT_OURS = ("/var/lib/docker", "/var/lib/containerd", "/var/lib/containers", "/var/lib/lxd", "/var/lib/incus")
_NO_DISKS = ("/proc", "/sys", "/run", "/var/snap/lxd", *_NOT_OURS)
_FIRST_SPARE = 50_000


class Renumbering:
    def __init__(self, item: Item, on_progress: Callable[[], object], show: Callable[[str], object]) -> None:
        self._item, self._on_progress, self._show = item, on_progress, show
        self._accounts, self._disk = Accounts(pretends=False), LocalDisk()

    def run(self) -> bool:
        plan = json.loads(self._disk.read(RENUMBERING) or "null") or self._new_plan()
        while plan["stages"]:
            _require_idle([name for kind, name, _, _ in plan["stages"][0] if kind == "uid"])
            self._save(plan)
            self._take_stage(plan["stages"][0], plan["homes"])
            plan["stages"].pop(0)
        self._save(plan)
        self._mend_share(plan["moves"])
        self._disk.remove(RENUMBERING)
        return True

    def _new_plan(self) -> dict[str, Any]:
        """A move is `uid` or `gid`, a name, the old id and the new one. One that is only in the way gets any."""
        spare = _spare_ids(self._item["reserved"])
        moves = [[kind, name, old, new or next(spare)] for kind, name, old, new in self._item["moves"]]
        stages = [moves]
        if {(kind, old) for kind, _, old, _ in moves} & {(kind, new) for kind, _, _, new in moves}:
            aside = [[kind, name, old, next(spare)] for kind, name, old, _ in moves]
            stages = [aside, [[kind, name, via[3], new] for (kind, name, _, new), via in zip(moves, aside)]]
        homes = {name: account_of(name).pw_dir for kind, name, _, _ in self._item["moves"] if kind == "uid"}
        return {"moves": moves, "stages": stages, "homes": homes}

    def _save(self, plan: dict[str, Any]) -> None:
        self._disk.make_directories(os.path.dirname(RENUMBERING), 0o755)
        self._disk.write(RENUMBERING, json.dumps(plan).encode(), self._disk.read(RENUMBERING), 0o600, None)

    def _take_stage(self, moves: list[list[Any]], homes: dict[str, str]) -> None:
        for kind, name, _, new in moves:
            if kind == "gid":
                self._accounts.run("groupmod", "--gid", str(new), "--", name)
                continue
            if account_of(name).pw_uid != new:
                # usermod would also change the files in the home, which may be on the share.
                self._accounts.run("usermod", "--uid", str(new), "--home", "/nonexistent", "--", name)
            if account_of(name).pw_dir != homes[name]:
                self._accounts.run("usermod", "--home", homes[name], "--", name)
        change = owners.Change(*({old: new for kind, _, old, new in moves if kind == each} for each in ("uid", "gid")))
        disks, pruned = own_disks(self._item["shares"])
        for disk in disks:
            self._show(f"Changing the owners of files on {disk}")
            owners.change_all(disk, change, pruned, self._on_progress)

    def _mend_share(self, moves: list[list[Any]]) -> None:
        """In each member's folder, what has the ids that they had here gets their new ones.

        Elsewhere on the share such a file may be another's, who has that id on the other machines.
        """
        homes, commands = self._item.get("share_home"), []
        for user in self._item["names"] if homes else ():
            if change := _change_in_folder_of(user, moves):
                commands += self._mend_folder(f"{homes}/{user}", user, change)
        if commands:
            problem = "the ids are changed, but files on the share still have earlier ones, and root is squashed there"
            raise LeftAlone("\n".join([problem, *commands]))

    def _mend_folder(self, folder: str, user: str, change: owners.Change) -> list[str]:
        """Give the commands for the file server, if root cannot do it from here."""

        def has_strays() -> bool:
            return as_user(user, lambda: _has_strays(folder, change, self._on_progress))

        if not has_strays():
            return []
        with contextlib.suppress(PermissionError):
            owners.change_all(folder, change, (), self._on_progress)
        return _commands_for_server(on_server(folder, read_table("/proc/mounts")), change) if has_strays() else []


def own_disks(shares: Collection[str]) -> tuple[list[str], set[str]]:
    """Give the mount points that this machine alone writes to, and the folders that a walk of one must leave out."""
    table, exported = read_table("/proc/mounts"), list(_exported())
    foreign = {*_NO_DISKS, *exported, *(os.path.realpath(path) for path in shares)}
    disks = [
        point
        for point, (_, kind, options) in table.items()
        if _OWN_DISKS.fullmatch(kind)
        and "ro" not in options.split(",")
        and os.path.isdir(point)
        and mount_point(point, {path: [] for path in foreign}) == "/"
    ]
    return disks, {*table, *foreign}


def _exported() -> Iterator[str]:
    """Other machines write there too, with their own ids."""
    for path in ("/etc/exports", *glob.glob("/etc/exports.d/*.exports")):
        for quoted, bare in re.findall(rb'(?m)^\s*(?:"(/[^"]*)"|(/\S*))', LocalDisk().read(path) or b""):
            yield os.path.realpath(os.fsdecode(quoted or bare))


def _spare_ids(reserved: Sequence[int]) -> Iterator[int]:
    used = {*reserved, *(each.pw_uid for each in pwd.getpwall()), *(each.gr_gid for each in grp.getgrall())}
    return (number for number in itertools.count(_FIRST_SPARE) if number not in used)


def _require_idle(users: Collection[str]) -> None:
    if busy := [user for user in users if has_processes(user)]:
        names = ", ".join(busy)
        raise LeftAlone(f"no id can change under a running program, and these have one: {names}")


def has_processes(user: str) -> bool:
    uid = account_of(user).pw_uid
    for path in glob.glob("/proc/[0-9]*/status"):
        with contextlib.suppress(OSError), open(path, errors="replace") as file:
            status = dict(line.partition(":")[::2] for line in file)
            if int(status["Uid"].split()[0]) == uid and "zombie" not in status["State"]:
                return True
    return False


def _change_in_folder_of(user: str, moves: list[list[Any]]) -> owners.Change | None:
    """Give None if nothing of theirs has moved. Of their groups, those that have swapped ids cannot be told apart."""
    try:
        account = pwd.getpwnam(user)
    except KeyError:
        return None
    own_gids = os.getgrouplist(user, account.pw_gid)
    uids = {old: new for kind, name, old, new in moves if kind == "uid" and name == user}
    gids = {old: new for kind, _, old, new in moves if kind == "gid" and new in own_gids and old not in own_gids}
    return owners.Change(uids, gids) if uids or gids else None


def _has_strays(folder: str, change: owners.Change, on_progress: Callable[[], object]) -> bool:
    with contextlib.suppress(FileNotFoundError, PermissionError):
        if change.concerns(os.lstat(folder)):
            return True
        for descriptor, name in owners.entries(folder):
            on_progress()
            with contextlib.suppress(FileNotFoundError, PermissionError):
                if change.concerns(os.lstat(name, dir_fd=descriptor)):
                    return True
    return False


def _commands_for_server(folder: str, change: owners.Change) -> list[str]:
    pairs = [*change.uids.items(), *((f":{old}", f":{new}") for old, new in change.gids.items())]
    return [f"chown -R -h --from={old} {new} {shlex.quote(folder)}" for old, new in pairs]
