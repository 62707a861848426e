"""A shared folder: what one member puts there, all can read, and change unless the lab protects it."""

import os
import re
import shlex
import stat

from bootstrap.resources.base import Finding, Point, View, edited, listing, missing, octal
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.resources.machine.share import (
    MOUNTS,
    SHELL,
    SeenFolder,
    ShareFolder,
    Status,
    differences,
    on_the_server,
    tables,
)
from bootstrap.transport.queries import Ask, Query
from bootstrap.writer import Item, mounts
from bootstrap.writer.admin.account_files import FIRST_UID

_WITHOUT_ACLS = ("nfs4", "cifs", "smb3", "ramfs", "vfat")
_DATA_MODE = 0o2775
_NAMED = 5


class DataFolder(Permanent, frozen=True, kw_only=True, tag="data_folder"):
    group: str
    # Members as whom it may be made, where root is squashed.
    makers: tuple[str, ...] = ()
    # Only its owner may change or delete what a member has put there.
    is_protected: bool = False

    on_share = True

    def queries(self) -> list[Query]:
        return [MOUNTS, self._contents(), *(spot.ask() for spot in self._spots())]

    def compare(self, view: View) -> Finding:
        sight, parent = (spot.seen(view) for spot in self._spots())
        found, gid = sight.status, sight.lab_gid
        create = missing(f"create the folder (group {self.group}, mode {octal(self._new_mode())}, with a default ACL)")
        if gid is None:
            return (
                missing(f"see that it has the group {self.group} and mode {octal(self._new_mode())}")
                if found
                else create
            )
        if finding := sight.unreadable():
            return finding
        if (found and found.kind != "directory") or "link" in sight.said:
            return view.by_hand("it is a link or a file, not a folder", "Name the real folder in the profile")
        if found is None:
            is_possible = parent.root_writes or ("group_writes" in parent.said and self.makers) or not parent.status
            return (
                create
                if is_possible
                else on_the_server(view, "it is missing", self.path, None, gid, self._new_mode(), False)
            )
        mode = self._mode(found)
        may_change = found.uid >= FIRST_UID or parent.root_writes
        if (finding := differences(found, found.uid, gid, mode)) and not may_change:
            return on_the_server(view, finding.detail, self.path, None, gid, mode, True)
        finding = finding or self._acl(view, sight, may_change)
        return finding if finding.action else self._of_contents(view) or finding

    def item(self, view: View) -> Item:
        sight = self._spots()[0].seen(view)
        is_members = sight.status and sight.status.uid >= FIRST_UID and sight.said["owner"] not in ("", "UNKNOWN")
        through = [sight.said["owner"]] if is_members else list(self.makers)
        mode = self._mode(sight.status) if sight.status else self._new_mode()
        return self.as_item("share_folder", group=self.group, mode=octal(mode), acl=self._rights(), through=through)

    def signature(self) -> object:
        return ("data folder", self.group, "protected") if self.is_protected else ("data folder", self.group)

    def _contents(self) -> Ask:
        return SHELL.ask("odd_entries", self.path, self.group, "yes" * self.is_protected, touches=self.path)

    def _of_contents(self, view: View) -> Finding | None:
        """What is moved or copied in keeps its own mode and group, whatever the folder's ACL says."""
        found = re.findall(r"(?m)^(closed|open) (\S+) (.*)$", view[self._contents()].text)
        if not found:
            return None
        wording = {"closed": f"the group {self.group} cannot read", "open": "other members can delete the files in"}
        mends = {
            "closed": f"chgrp -R {shlex.quote(self.group)} {{0}} && chmod -R g+rX {{0}}",
            "open": "chmod -R g-w {0}",
        }
        points = [Point(f"{kind}:{path}", f"{wording[kind]} {path} ({owner}'s)") for kind, owner, path in found]
        commands = [f"  {mends[kind].format(shlex.quote(path))}" for kind, _, path in found[:_NAMED]]
        return listing(points, "\n".join(["Ask each owner to run:", *commands]))

    def _rights(self) -> str:
        return "r-x" if self.is_protected else "rwx"

    def _new_mode(self) -> int:
        return _DATA_MODE | (stat.S_ISVTX if self.is_protected else 0)

    def _acl(self, view: View, sight: SeenFolder, may_change: bool) -> Finding:
        mounted = tables(view)[0]
        _, kind, options = mounted.get(mounts.mount_point(self.path, mounted), ["", "", ""])
        if sight.said.get("acl") == self._rights():
            return Finding("ok", f"group {self.group}, setgid, and a default ACL")
        if self.is_protected and "acl" not in sight.said and (kind in _WITHOUT_ACLS or not may_change):
            return Finding("ok", f"group {self.group}, setgid and sticky")
        if kind in _WITHOUT_ACLS or "noacl" in options.split(",") or not may_change:
            why = (
                f"this share ({kind}) has no POSIX ACLs"
                if may_change or kind in _WITHOUT_ACLS
                else "it has no default ACL"
            )
            return Finding(
                "warning", f"{why}, so new files are not the group's to change", "Ask members to use umask 002 there."
            )
        return edited("its default ACL is missing or differs", f"give {self.group} the default ACL {self._rights()}")

    def _mode(self, found: Status) -> int:
        """What others may do is the lab's choice, short of writing."""
        return self._new_mode() & ~0o005 | (found.mode & 0o1005)

    def _spots(self) -> tuple[ShareFolder, ShareFolder]:
        return ShareFolder(self.path, self.group), ShareFolder(os.path.dirname(self.path), self.group)
