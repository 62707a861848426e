"""A copy of a leaver's home or folder, in an archive or with another member. The original stays."""

import os

from bootstrap.formats.member import ARCHIVE
from bootstrap.resources.base import Finding, View, missing
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.resources.machine.share import SHELL
from bootstrap.transport.queries import Ask
from bootstrap.writer import Item


class _Handover(Permanent, frozen=True, kw_only=True):
    user: str
    # ARCHIVE, or a member.
    to: str
    # The folder that holds the members' folders, and the lab's group.
    homes: str
    group: str = ""

    awaits_needs = True

    def query(self) -> Ask:
        receiver = "" if self.to == ARCHIVE else self.to
        call = ("handover_state", self.user, self.path, self._destination(), self.group, receiver)
        return SHELL.ask(*call, self.homes, touches=self.homes)

    def compare(self, view: View) -> Finding:
        said = self._said(view)
        if "copied" in said:
            return Finding("ok", f"a copy is in {said['destination']}, and the original stays")
        if "source" not in said:
            return Finding("ok", "there is nothing to copy")
        what = "pack it into" if self.to == ARCHIVE else "copy it, without its dot files, to"
        return missing(f"{said['source']}: {what} {said['destination']}", detail=f"{said['source']} has no copy yet")

    def item(self, view: View) -> Item:
        said = self._said(view)
        receiver = None if self.to == ARCHIVE else self.to
        item = self.as_item("handover", to=said["destination"], uid=int(said["uid"]), group=self.group or None)
        return item | {"path": said["source"], "shows_progress": True} | ({"user": receiver} if receiver else {})

    def _said(self, view: View) -> dict[str, str]:
        return dict(line.partition("=")[::2] for line in view[self.query()].text.splitlines())

    def _destination(self) -> str:
        """The shell puts the machine's name in the place of @HOST@."""
        name = "folder" if self.path else "home-@HOST@"
        if self.to == ARCHIVE:
            return os.path.join(self.homes, f"{self.user}.archive", f"{name}.tar.gz")
        return os.path.join(self.homes, self.to, f"from-{self.user}", name)


class HomeHandover(_Handover, frozen=True, kw_only=True, tag="home_handover"):
    """It has no path, since each machine's account says where the home is."""


class FolderHandover(_Handover, frozen=True, kw_only=True, tag="folder_handover"):
    on_share = True
