"""The folder that holds the members' folders. One that exists is never changed."""

import os

from bootstrap.resources.base import Finding, View, missing, octal
from bootstrap.resources.machine.mount import Mount
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.resources.machine.share import MOUNTS, ShareFolder, tables, unmounted
from bootstrap.transport.queries import Query
from bootstrap.writer import Item, mounts

_MOUNT_FOLDERS = ("/mnt", "/media", "/net", "/nfs")
_HOMES_MODE = 0o1775


class Homes(Permanent, frozen=True, kw_only=True, tag="homes"):
    group: str
    # The profile's own mount that it lies on.
    mount: Mount | None = None
    is_ready: bool = True

    on_share = True

    def queries(self) -> list[Query]:
        return [MOUNTS, ShareFolder(self.path, self.group).ask()]

    def compare(self, view: View) -> Finding:
        sight, mounted = ShareFolder(self.path, self.group).seen(view), tables(view)[0]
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
