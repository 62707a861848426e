"""Carrying out an ordered list of wanted things. docs/reference.md describes an item's keys."""

from __future__ import annotations

import contextlib
import itertools
import os
import stat
from typing import Callable, Iterable, Iterator, NamedTuple

from .backups import Backups
from .disk import ABSENT, Disk, LeftAlone, LocalDisk, Node, PretendDisk, digest
from .edits import EDITS, differs_only_by_our_layout, is_removal
from .schema import Item

DONE = ("changed", "unchanged")
_TAKE_LOCK = '[ "$(cat "$1")" = labstrap ] || { set -C; echo labstrap >"$1"; }'


class Outcome(NamedTuple):
    id: str
    # changed, unchanged, failed, left_alone (a person must act) or held (by the item named in `message`)
    status: str
    message: str = ""
    before: str = ""
    after: str = ""
    # The new name of what was in the way.
    displaced: str = ""


class Writer:
    def __init__(
        self,
        disk: Disk,
        backups: str,
        on_progress: Callable[[], object] = lambda: None,
        show: Callable[[str], object] = lambda text: None,
    ) -> None:
        """`on_progress` gets a sign of life, and `show` a line on how far long work has come."""
        self.disk = disk
        self.backups = Backups(disk, backups)
        self.on_progress = on_progress
        self.show = show
        # It gets a file's path, and its content before and after.
        self.on_edit: Callable[[str, bytes, bytes], object] = lambda path, old, new: None

    def apply_all(self, items: Iterable[Item], undone: Iterable[str] = ()) -> list[Outcome]:
        """Go on past failures, holding back only the items that need a failed one."""
        failed, outcomes = set(undone), []
        for item in items:
            obstacle = next((need for need in item.get("needs", ()) if need in failed), None)
            outcome = Outcome(item["id"], "held", obstacle) if obstacle else self.apply(item)
            if outcome.status not in DONE:
                failed.add(item["id"])
            outcomes.append(outcome)
        return outcomes

    def apply(self, item: Item) -> Outcome:
        self.on_progress()
        try:
            displaced = self._displace(item) if item.get("displace") else ""
            with self._locked(item):
                outcome = self._edit(item) if item["kind"] in EDITS else self._arrange(item)
            self._put_back(item)
            self._remove_created_parents(item)
        except LeftAlone as reason:
            return Outcome(item["id"], "left_alone", str(reason))
        except OSError as error:
            return Outcome(item["id"], "failed", _explain(error, item["path"]))
        return (
            outcome._replace(message=f"what was in its place is now {displaced}", displaced=displaced)
            if displaced
            else outcome
        )

    @contextlib.contextmanager
    def _locked(self, item: Item) -> Iterator[None]:
        """Take the lock file of the program that owns the file. One with our name in it is a dead run's."""
        lock = item.get("lock")
        if lock:
            self._make_parents(item)
            if self.disk.run(["sh", "-c", _TAKE_LOCK, "sh", lock], b"")[0]:
                raise LeftAlone(f"another program holds {lock}; if none is running, delete that file")
        try:
            yield
        finally:
            if lock:
                self.disk.remove(lock)

    def _displace(self, item: Item) -> str:
        """Rename whatever is in the way and of the wrong kind. Returns its new name."""
        path = item["path"]
        kind = "link" if item["kind"] == "relocation" else item["kind"]
        node = self.disk.look(path, follow=kind != "link") or self.disk.look(path, follow=False)
        if node is None or node.kind == kind:
            return ""
        names = (f"{path}.displaced" + (f"-{number}" if number > 1 else "") for number in itertools.count(1))
        free = next(name for name in names if self.disk.look(name, follow=False) is None)
        self.disk.rename(path, free)
        return free

    def _put_back(self, item: Item) -> None:
        aside = item.get("put_back")
        if aside and self.disk.look(aside, follow=False) and not self.disk.look(item["path"], follow=False):
            self.disk.rename(aside, item["path"])

    def _edit(self, item: Item) -> Outcome:
        path = item["path"]
        node = self.disk.look(path)
        if node and node.kind != "file":
            raise LeftAlone(f"it is a {node.kind}, not a file")
        old = self.disk.read(path) if node else None
        new = self._new_content(item, old)
        if new == old:
            changed = node is not None and self._adjust(item, node)
            return Outcome(item["id"], "changed" if changed else "unchanged", "", digest(old), digest(old))

        if item.get("expected", digest(old)) != digest(old):
            return Outcome(item["id"], "failed", "it changed after the preview, so it was not touched")
        if node and not node.mode & stat.S_IWUSR and "mode" not in item:
            raise LeftAlone("it is read-only")
        if (judge := item.get("validate")) and new and not is_removal(item):
            self._validate(judge, old, new)
        self.on_edit(path, old or b"", new or b"")
        if old is not None:
            self.backups.save(path, old, item.get("originals", ()))
        if new is None:
            self._remove_file(path, old)
        else:
            self._make_parents(item)
            mode = _mode(item, "mode" if node or "mode" in item else "new_mode")
            self.disk.write(path, new, old, mode, item.get("group"))
        return Outcome(item["id"], "changed", "", digest(old), digest(new))

    def _new_content(self, item: Item, old: bytes | None) -> bytes | None:
        path, rewind = item["path"], item.get("rewind")
        if rewind and rewind["from"] == digest(old):
            earlier = self.backups.recall(path, rewind["to"])
            if earlier is not None or rewind["to"] == ABSENT:
                return earlier
            if item["kind"] == "file" and is_removal(item):
                raise LeftAlone("the backup of its earlier content is gone")
        if "match" in item and is_removal(item) and (first := next(iter(item.get("originals", ())), ABSENT)) != ABSENT:
            if (original := self.backups.recall(path, first)) is None:
                raise LeftAlone("the backup with its earlier line is gone")
            item = item.copy()
            item["original"] = original
        new = EDITS[item["kind"]](self.disk, item, old)
        if new is not None and new != old and is_removal(item):
            for version in item.get("originals", ()):
                original = b"" if version == ABSENT else self.backups.recall(path, version)
                if original is not None and differs_only_by_our_layout(item, new, original):
                    return None if version == ABSENT else original
        return new

    def _validate(self, command: list[str], old: bytes | None, new: bytes) -> None:
        status, _, complaint = self.disk.run(command, new)
        if status in (0, 127):
            return
        old_status, _, old_complaint = self.disk.run(command, old or b"")
        if old_status:
            raise LeftAlone(f"{command[0]} finds it broken: {_first_line(old_complaint)}")
        raise LeftAlone(f"{command[0]} would reject it after the edit: {_first_line(complaint)}")

    def _remove_file(self, path: str, old: bytes | None) -> None:
        node = self.disk.look(path, follow=False)
        if node and node.kind == "link":
            self.disk.write(path, b"", old, None, None)
        else:
            self.disk.remove(path)

    def _arrange(self, item: Item) -> Outcome:
        if item["kind"] == "relocation":
            return self._relocate(item)
        changed = {"directory": self._directory, "link": self._link, "attributes": self._attributes}[item["kind"]](item)
        return Outcome(item["id"], "changed" if changed else "unchanged")

    def _directory(self, item: Item) -> bool:
        path = item["path"]
        node = self.disk.look(path)
        if is_removal(item):
            if node and not self.disk.remove_if_empty(path):
                raise LeftAlone("it is not empty")
            return node is not None
        if node:
            if node.kind != "directory":
                raise LeftAlone(f"it is a {node.kind}, not a folder")
            return self._adjust(item, node)
        self._make_parents(item)
        # Closed to others until it has its group.
        self.disk.make_directories(path, 0o700 if "mode" in item else None)
        self._attributes(item)
        return True

    def _link(self, item: Item) -> bool:
        path = item["path"]
        node = self.disk.look(path, follow=False)
        is_ours = node is not None and node.kind == "link" and node.target == item["to"]
        if is_removal(item):
            if is_ours:
                self.disk.remove(path)
            return is_ours
        if node and node.kind != "link":
            raise LeftAlone(f"a {node.kind} is in the link's place")
        if not is_ours:
            self._make_parents(item)
            self.disk.link(path, item["to"])
        return not is_ours

    def _attributes(self, item: Item) -> bool:
        node = self.disk.look(item["path"])
        return node is not None and self._adjust(item, node)

    def _adjust(self, item: Item, node: Node) -> bool:
        mode, group = _mode(item, "mode"), item.get("group")
        if group in (node.group, str(node.gid)):
            group = None
        if mode is not None and node.kind == "directory" and not item.get("exact_mode"):
            mode |= node.mode & stat.S_ISGID
        if group is None and mode in (None, node.mode):
            return False
        self.disk.set_attributes(item["path"], mode, group)
        return True

    def _relocate(self, item: Item) -> Outcome:
        from .move.relocation import Relocation

        if not isinstance(self.disk, LocalDisk):
            raise LeftAlone("moving a folder safely needs Python 3.8 or newer on the host")
        relocation = Relocation(item["path"], item["to"], self.on_progress, self.show)
        if is_removal(item):
            if relocation.is_under_way() and not isinstance(self.disk, PretendDisk):
                relocation.abandon()
                if not os.path.islink(item["path"]):
                    return Outcome(item["id"], "changed")
            if not self.disk.remove_if_empty(item["to"]):
                raise LeftAlone(f"its data stays in {item['to']}")
            return Outcome(item["id"], "changed" if self._link(item) else "unchanged")
        if relocation.is_complete():
            return Outcome(item["id"], "unchanged")
        try:
            return Outcome(item["id"], "changed", "" if isinstance(self.disk, PretendDisk) else relocation.run())
        finally:
            self.show("")

    def _make_parents(self, item: Item) -> None:
        self.disk.make_directories(os.path.dirname(item["path"]), _mode(item, "parent_mode"))

    def _remove_created_parents(self, item: Item) -> None:
        anchor, folder = item.get("prune_up_to"), os.path.dirname(item["path"])
        while anchor and len(folder) > len(anchor) and self.disk.remove_if_empty(folder):
            folder = os.path.dirname(folder)


def _mode(item: Item, key: str) -> int | None:
    return int(str(item.get(key)), 8) if key in item else None


def _first_line(complaint: str) -> str:
    line = complaint.strip().split("\n")[0]
    return line[line.index("line ") :] if "line " in line else line


def _explain(error: OSError, path: str) -> str:
    elsewhere = error.filename and os.path.dirname(str(error.filename)) != os.path.dirname(path)
    return f"{error.strerror or error}" + (f" ({error.filename})" if elsewhere else "")
