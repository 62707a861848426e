"""A file, link or empty folder that must not be there."""

from typing import Self

from bootstrap.resources.base import Finding, Resource, Reversal, Trace, View, edited, octal
from bootstrap.resources.files import paths
from bootstrap.transport.queries import Look
from bootstrap.writer import ABSENT, Item, digest


class Absent(Resource, frozen=True, kw_only=True, tag="absent"):
    # What may be removed: "file", "link" or "directory". A link may always be.
    what: str

    owns_whole_file = True

    def look(self) -> Look:
        return Look(self.path, follow=False, read=True)

    def compare(self, view: View) -> Finding:
        entry = view[self.look()]
        if entry.absent:
            return Finding("ok", "it is not there")
        if entry.kind == "unreadable":
            return paths.unreadable(self, view, entry)
        if entry.kind not in (self.what, "link"):
            detail = f"it is a {paths.noun(entry.kind)}, not a {paths.noun(self.what)}"
            return view.by_hand(detail, "Remove it by hand, or correct the profile")
        how = {"file": "delete the file, keeping a backup", "link": "remove the link"}
        return edited("it is there", how.get(entry.kind, "remove the folder, if it is empty"))

    def item(self, view: View) -> Item:
        entry = view[self.look()]
        if entry.kind == "file":
            content = digest(entry.content)
            rewind = {"from": content, "to": ABSENT}
            return self.as_item("file", state="absent", rewind=rewind, expected=content, mode=octal(entry.mode))
        return self.as_item(entry.kind, state="absent", to=entry.target)

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        if not view[self.look()].absent or trace.kind == ABSENT:
            return None
        if trace.kind == "link":
            return Reversal("make the link again", self.as_item("link", to=trace.target))
        item = self.as_item(trace.kind, mode=octal(trace.mode), group=str(trace.gid), owner=trace.uid)
        if trace.kind == "file":
            item |= Item(state="absent", rewind={"from": ABSENT, "to": trace.digest})
        return Reversal(f"put the {paths.noun(trace.kind)} back", item)
