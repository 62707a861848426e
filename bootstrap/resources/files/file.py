"""A file whose whole content is ours."""

import re
import stat
from typing import Self

from bootstrap.formats import diffs
from bootstrap.resources.base import Finding, Resource, Reversal, Trace, View, edited, missing, octal
from bootstrap.resources.files import paths
from bootstrap.writer import ABSENT, Item, digest

_STAMP = re.compile(r"(?<=Written by labstrap for the setup )[a-z0-9_-]+")


def stamp(setup: str, comment: str = "#") -> str:
    """The first line of a generated file."""
    return f"{comment} Written by labstrap for the setup {setup}. Changes made here are replaced.\n"


def is_stamped(text: str) -> bool:
    return _STAMP.search(text) is not None


def _unstamped(text: str) -> str:
    # Two setups can share a file that differs only in which of them wrote it.
    return _STAMP.sub("", text, count=1)


class File(Resource, frozen=True, kw_only=True, tag="file"):
    content: str
    mode: int | None = None
    group: str | None = None
    parent_mode: int | None = None
    # Whether the profile names its owner on a machine, which is otherwise root.
    has_named_owner: bool = False

    owns_whole_file = True
    reads_content = True

    def compare(self, view: View) -> Finding:
        entry, lines = view[self.look()], self.content.splitlines()
        if finding := paths.outside_group(self, view, entry, self.group):
            return finding
        if entry.kind == "unreadable":
            return paths.unreadable(self, view, entry)
        if paths.is_obstacle(entry, "file"):
            return paths.obstacle(self, view, entry, "file")
        if self._is_current(view) and self._owner(view) not in (None, entry.uid):
            return edited(f"it belongs to uid {entry.uid}, not to root", "give it back to root")
        if self._is_current(view):
            return paths.attribute_drift(self, view, entry, self.mode, self.group) or Finding("ok", "as written")
        if not entry.writable:
            return paths.cannot_write(self, view, entry)
        if entry.absent:
            return missing("write the file", diffs.diff([], lines))
        if not entry.mode & stat.S_IWUSR and (view.settled is None or self.mode is None):
            return view.by_hand("it is read-only", f"Make {self.shown(view)} writable, or give it this content", lines)
        ours = view.settled.content.splitlines() if isinstance(view.settled, File) else []
        old = entry.content.decode(errors="replace").splitlines()
        return edited(
            "its content differs", "replace the file, keeping a backup", diffs.diff(old, lines, {*ours, *lines})
        )

    def item(self, view: View) -> Item:
        entry = view[self.look()]
        if self._is_current(view):
            return self.as_item("attributes", mode=octal(self.mode), group=self.group, owner=self._owner(view))
        is_file = entry.kind == "file"
        return self.as_item(
            "file",
            content=self.content,
            validate=paths.judge_of(self.path),
            mode=octal(entry.mode if self.mode is None and is_file else self.mode),
            group=self.group,
            owner=self._owner(view),
            parent_mode=octal(self.parent_mode),
            expected=digest(entry.content) if is_file else ABSENT,
            displace=paths.is_obstacle(entry, "file") or None,
        )

    def trace(self, view: View) -> Trace:
        trace = super().trace(view)
        trace.after = trace.digest if self._is_current(view) else digest(self.content.encode())
        trace.was_stamped = is_stamped(view[self.look()].content.decode(errors="replace"))
        return trace

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        entry = view[self.look()]
        if entry.kind != "file":
            return None
        if digest(entry.content) == trace.digest:
            return paths.earlier_attributes(self, view, trace, self.mode)
        if digest(entry.content) != trace.after:
            return Reversal("it was edited since labstrap wrote it")
        rewind = paths.rewind(trace)
        if trace.digest == ABSENT:
            return Reversal("delete the file", self.as_removal("file", trace, rewind=rewind, mode=octal(entry.mode)))
        group = str(trace.gid) if trace.gid != entry.gid else None
        item = self.as_removal("file", trace, rewind=rewind, mode=octal(trace.mode), group=group)
        return Reversal("restore its earlier content", item)

    def signature(self) -> object:
        return "file", _unstamped(self.content), self.mode, self.group

    def _owner(self, view: View) -> int | None:
        """Whoever owned one of a machine's files could change what every login runs."""
        return 0 if view.command == "provision" and self.place == "remote" and not self.has_named_owner else None

    def _is_current(self, view: View) -> bool:
        entry = view[self.look()]
        return entry.kind == "file" and _unstamped(entry.content.decode(errors="replace")) == _unstamped(self.content)
