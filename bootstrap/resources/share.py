"""An admin's view of the lab's share: its mount, the folder of the members' folders, and shared data folders."""

import os
import re
from typing import ClassVar, NamedTuple

from msgspec import Struct

from bootstrap.files import mounts
from bootstrap.files.account_files import FIRST_UID
from bootstrap.files.edits import Item
from bootstrap.formats import diffs, quoting
from bootstrap.resources.account import Kept
from bootstrap.resources.base import Finding, View, edited, missing, octal
from bootstrap.transport.queries import Ask, Query

MOUNTS = Ask("cat /proc/mounts; echo @fstab; cat /etc/fstab 2>/dev/null; exit 0", touches="the mounts")
# Squashed root is nobody, but keeps any group other than root's.
AS_GROUP = """as_group() {
  gid=$1; shift
  setpriv --reuid 65534 --regid "${gid:-65534}" --clear-groups "$@"
}"""
_SPOT = """cd /; export LC_ALL=C
gid=$(getent group {group} | cut -d: -f3)
echo "gid=$gid"
about() {{ stat -L -c '%u %g %a %F' -- {path} 2>/dev/null || as_group "$gid" stat -L -c '%u %g %a %F' -- {path}; }}
echo "status=$(about 2>&1)"
[ -w {path} ] && echo root_writes=
as_group "$gid" test -w {path} && echo group_writes=
[ -L {path} ] && echo "link=$(stat -c %u -- {path})"
echo "first=$(find {path} -mindepth 1 -print -quit 2>/dev/null)"
echo "real=$(readlink -m -- {path})"
echo "owner=$(stat -c %U -- {path} 2>/dev/null)"
{{ getfacl -cdnp -- {path} || as_group "$gid" getfacl -cdnp -- {path}; }} 2>/dev/null |
  grep -q "^group:$gid:rwx" && echo acl=
exit 0"""
_WITHOUT_ACLS = ("nfs4", "cifs", "smb3", "ramfs", "vfat")
_MOUNT_FOLDERS = ("/mnt", "/media", "/net", "/nfs")
_DATA_MODE, _HOMES_MODE = 0o2775, 0o1775


def tables(view: View) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """What is mounted, and what fstab lists."""
    mounted, _, listed = view[MOUNTS].text.partition("@fstab\n")
    return mounts.mount_table(mounted), mounts.mount_table(listed)


class Status(NamedTuple):
    uid: int
    gid: int
    mode: int
    kind: str

    @staticmethod
    def read(text: str) -> "Status | None":
        found = re.fullmatch(r"(\d+) (\d+) ([0-7]+) (.*)", text)
        return Status(int(found[1]), int(found[2]), int(found[3], 8), found[4]) if found else None


class Sight(NamedTuple):
    status: Status | None
    lab_gid: int | None
    root_writes: bool
    said: dict[str, str]

    def unreadable(self) -> Finding | None:
        if self.status or "No such file" in self.said.get("status", "No such file"):
            return None
        return Finding("unknown", f"cannot look at it: {self.said['status'].rpartition(': ')[2]}", "See to the mount.")


class Spot(Struct, frozen=True):
    """A folder, seen as root and as the lab's group."""

    path: str
    group: str

    def ask(self) -> Ask:
        script = _SPOT.format(path=quoting.sh(self.path or "/"), group=quoting.sh(self.group))
        return Ask(script, self.path or "/", library=AS_GROUP)

    def seen(self, view: View) -> Sight:
        said = dict(line.partition("=")[::2] for line in view[self.ask()].text.splitlines())
        gid = int(said["gid"]) if said.get("gid", "").isdigit() else None
        return Sight(Status.read(said.get("status", "")), gid, "root_writes" in said, said)


def on_the_server(view: View, detail: str, path: str, uid: int | None, gid: int, mode: int, exists: bool) -> Finding:
    mounted = tables(view)[0]
    server = mounted.get(mounts.mount_point(path, mounted), [""])[0].partition(":/")
    commands = mounts.commands_for(mounts.on_server(path, mounted), uid, gid, mode, exists)
    where = (
        f"Root is squashed there. Have the admin of the file server, {server[0]}," if server[1] else "If that is right,"
    )
    return view.by_hand(detail, f"{where} run this", [commands])


def differences(found: Status, uid: int, gid: int, mode: int) -> Finding | None:
    pairs = {"owner": (found.uid, uid), "gid": (found.gid, gid), "mode": (octal(found.mode), octal(mode))}
    if wrong := {what: pair for what, pair in pairs.items() if pair[0] != pair[1]}:
        detail = "; ".join(f"{what} is {actual}, wanted {wanted}" for what, (actual, wanted) in wrong.items())
        return edited(detail, "set its " + " and ".join(f"{what} to {pair[1]}" for what, pair in wrong.items()))
    return None


def unmounted(view: View, path: str) -> Finding | None:
    mounted, listed = tables(view)
    point = mounts.mount_point(path, listed)
    if point == "/" or point in mounted:
        return None
    return view.by_hand(f"{point} is in fstab, but not mounted", "Mount it", [f"mount {quoting.sh(point)}"])


class Mount(Kept, frozen=True, kw_only=True, tag="mount"):
    source: str
    type: str
    options: str

    def queries(self) -> list[Query]:
        return [MOUNTS]

    def compare(self, view: View) -> Finding:
        mounted, listed = tables(view)
        entry, is_ours = listed.get(self.path), f"labstrap mount {self.path} >>>" in view[MOUNTS].text
        entries = (mounted.get(self.path), None if is_ours else entry)
        if other := max(mounts.another_mount(each, self.source, self.type) for each in entries):
            return view.by_hand(
                f"it is {other} here, not {self.source}", "Unmount it and mend fstab, or correct the profile"
            )
        if entry is None:
            return missing(
                "add it to /etc/fstab and mount it", diffs.diff([], [self._line()]), "it is not in /etc/fstab"
            )
        if is_ours and entry != [self.source, self.type, self.options]:
            return edited("its line in /etc/fstab differs", "rewrite that line", diffs.diff([], [self._line()]))
        return (
            Finding("ok", f"{self.source} is mounted")
            if self.path in mounted
            else missing("mount it", detail="it is not mounted")
        )

    def is_mounted(self, mounted: dict[str, list[str]]) -> bool:
        return self.path in mounted and not mounts.another_mount(mounted[self.path], self.source, self.type)

    def item(self, view: View) -> Item:
        return self.as_item("mount", line=self._line())

    def _line(self) -> str:
        words = (re.sub(r"[ \\#]", lambda found: f"\\{ord(found[0]):03o}", word) for word in (self.source, self.path))
        return f"{' '.join(words)} {self.type} {self.options} 0 0"


class Homes(Kept, frozen=True, kw_only=True, tag="homes"):
    """The folder that holds the members' folders. One that exists is never changed."""

    group: str
    # The profile's own mount that it lies on.
    mount: Mount | None = None
    is_ready: bool = True

    on_share: ClassVar[bool] = True

    def queries(self) -> list[Query]:
        return [MOUNTS, Spot(self.path, self.group).ask()]

    def compare(self, view: View) -> Finding:
        sight, mounted = Spot(self.path, self.group).seen(view), tables(view)[0]
        create = missing("create the folder, if the share lacks it")
        if self.mount and not self.mount.is_mounted(mounted):
            return create
        if finding := unmounted(view, self.path) or sight.unreadable():
            return finding
        if sight.status.kind != "directory" if sight.status else "link" in sight.said:
            return view.by_hand("it is a file or a broken link, not a folder", f"Put the folder back at {self.path}")
        is_local = mounts.mount_point(sight.said.get("real", self.path), mounted) == "/"
        is_mount_point = os.path.dirname(self.path) in _MOUNT_FOLDERS and not sight.said.get("first")
        if is_local and (sight.status is None or is_mount_point):
            instruction = "Mount it, or list it under machine.mounts in the profile"
            return view.by_hand(
                f"{self.path} {'is empty' if sight.status else 'does not exist'}; the share may not be mounted",
                instruction,
            )
        if sight.status and is_local:
            next_step = "If a share belongs there, list it under machine.mounts in the profile."
            return Finding("warning", "it lies on the machine's own disk, which a reinstall erases", next_step)
        return Finding("ok", "the share is there") if sight.status else create

    def is_ready_to_apply(self, view: View) -> bool:
        return self.is_ready

    def item(self, view: View) -> Item:
        return self.as_item("share_folder", group=self.group or "0", mode=octal(_HOMES_MODE), only_new=True)


class DataFolder(Kept, frozen=True, kw_only=True, tag="data_folder"):
    """What one member puts there, all can change."""

    group: str
    # Members as whom it may be made, where root is squashed.
    makers: tuple[str, ...] = ()

    on_share: ClassVar[bool] = True

    def queries(self) -> list[Query]:
        return [MOUNTS, *(spot.ask() for spot in self._spots())]

    def compare(self, view: View) -> Finding:
        sight, parent = (spot.seen(view) for spot in self._spots())
        found, gid = sight.status, sight.lab_gid
        create = missing(f"create the folder (group {self.group}, mode {octal(_DATA_MODE)}, with a default ACL)")
        if gid is None:
            return missing(f"see that it has the group {self.group} and mode {octal(_DATA_MODE)}") if found else create
        if finding := sight.unreadable():
            return finding
        if (found and found.kind != "directory") or "link" in sight.said:
            return view.by_hand("it is a link or a file, not a folder", "Name the real folder in the profile")
        if found is None:
            is_possible = parent.root_writes or ("group_writes" in parent.said and self.makers) or not parent.status
            return (
                create if is_possible else on_the_server(view, "it is missing", self.path, None, gid, _DATA_MODE, False)
            )
        mode = self._mode(found)
        may_change = found.uid >= FIRST_UID or parent.root_writes
        if (finding := differences(found, found.uid, gid, mode)) and not may_change:
            return on_the_server(view, finding.detail, self.path, None, gid, mode, True)
        return finding or self._acl(view, sight, may_change)

    def item(self, view: View) -> Item:
        sight = self._spots()[0].seen(view)
        is_members = sight.status and sight.status.uid >= FIRST_UID and sight.said["owner"] not in ("", "UNKNOWN")
        through = [sight.said["owner"]] if is_members else list(self.makers)
        mode = self._mode(sight.status) if sight.status else _DATA_MODE
        return self.as_item("share_folder", group=self.group, mode=octal(mode), acl=True, through=through)

    def signature(self) -> object:
        return "data folder", self.group

    def _acl(self, view: View, sight: Sight, may_change: bool) -> Finding:
        mounted = tables(view)[0]
        _, kind, options = mounted.get(mounts.mount_point(self.path, mounted), ["", "", ""])
        if "acl" in sight.said:
            return Finding("ok", f"group {self.group}, setgid, and a default ACL")
        if kind in _WITHOUT_ACLS or "noacl" in options.split(",") or not may_change:
            why = (
                f"this share ({kind}) has no POSIX ACLs"
                if may_change or kind in _WITHOUT_ACLS
                else "it has no default ACL"
            )
            return Finding(
                "warning", f"{why}, so new files are not the group's to change", "Ask members to use umask 002 there."
            )
        return edited("its default ACL is missing", f"give {self.group} a default ACL")

    def _mode(self, found: Status) -> int:
        """What others may do is the lab's choice, short of writing."""
        return 0o2770 | (found.mode & 0o1005)

    def _spots(self) -> tuple[Spot, Spot]:
        return Spot(self.path, self.group), Spot(os.path.dirname(self.path), self.group)
