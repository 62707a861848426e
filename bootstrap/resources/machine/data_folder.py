"""A shared folder: what one member puts there, all can change."""

import os

from bootstrap.resources.base import Finding, View, edited, missing, octal
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.resources.machine.share import (
    MOUNTS,
    SeenFolder,
    ShareFolder,
    Status,
    differences,
    on_the_server,
    tables,
)
from bootstrap.transport.queries import Query
from bootstrap.writer import Item, mounts
from bootstrap.writer.admin.account_files import FIRST_UID

_WITHOUT_ACLS = ("nfs4", "cifs", "smb3", "ramfs", "vfat")
_DATA_MODE = 0o2775


class DataFolder(Permanent, frozen=True, kw_only=True, tag="data_folder"):
    group: str
    # Members as whom it may be made, where root is squashed.
    makers: tuple[str, ...] = ()

    on_share = True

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

    def _acl(self, view: View, sight: SeenFolder, may_change: bool) -> Finding:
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

    def _spots(self) -> tuple[ShareFolder, ShareFolder]:
        return ShareFolder(self.path, self.group), ShareFolder(os.path.dirname(self.path), self.group)
