"""A machine's file with an owner, a judge or a service of its own, or on which the admin's access rests."""

import shlex
from dataclasses import replace
from typing import Any, Self

from msgspec import structs

from bootstrap.resources.base import Finding, Resource, Reversal, Trace, View, edited
from bootstrap.resources.files.absent import Absent
from bootstrap.resources.files.block import Block
from bootstrap.resources.files.directory import Directory
from bootstrap.resources.files.file import File
from bootstrap.resources.files.line import Line
from bootstrap.resources.files.link import Link
from bootstrap.transport.queries import Ask, Look, Query
from bootstrap.writer import Item

Plain = File | Block | Line | Link | Directory | Absent


class SystemFile(Resource, frozen=True, kw_only=True, tag="system_file"):
    inner: Plain
    validate: str = ""
    restart: str = ""
    # The account that must keep its login and its sudo; empty if the path has no part in those.
    guard: str = ""
    # A user's name or number.
    owner: str = ""

    def look(self) -> Look:
        return self.inner.look()

    def queries(self) -> list[Query]:
        return [*self.inner.queries(), *([self._uid_of_owner()] if self.owner else [])]

    def compare(self, view: View) -> Finding:
        finding = self.inner.compare(self._inside(view))
        if finding.status == "ok" and self.owner and str(uid := view[self.look()].uid) != self._wanted_uid(view):
            return edited(f"it belongs to uid {uid}, not to {self.owner}", f"give it to {self.owner}")
        if not finding.action:
            return finding
        action = finding.action + (f", and restart {self.restart}" if self.restart else "")
        judged = ["# to validate it:", *(f"$ {line}" for line in self.validate.splitlines())] if self.validate else []
        return structs.replace(finding, action=action, diff=[*finding.diff, *judged])

    def item(self, view: View) -> Item:
        item = self.inner.item(self._inside(view)) | self._more()
        return (
            item | ({"judge": self.validate} if self.validate else {}) | ({"owner": self.owner} if self.owner else {})
        )

    def trace(self, view: View) -> Trace:
        return self.inner.trace(self._inside(view))

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        earlier: Any = getattr(previous, "inner", previous)
        reversal = self.inner.undo(self._inside(view), trace, earlier)
        entry = view[self.look()]
        owner = Item(owner=trace.uid) if self.owner and entry.kind == trace.kind and entry.uid != trace.uid else Item()
        if reversal is None and owner:
            return Reversal(f"give it back to uid {trace.uid}", self.as_item("attributes") | owner)
        if reversal is None or reversal.item is None:
            return reversal
        return Reversal(reversal.text, reversal.item | self._more() | owner | {"restart_now": True})

    def signature(self) -> object:
        return (self.inner.signature(), self.owner) if self.owner else self.inner.signature()

    def identity(self) -> tuple[str, ...]:
        return self.inner.identity()

    def claims(self) -> dict[str, object]:
        return self.inner.claims()

    def _uid_of_owner(self) -> Ask:
        return Ask(f"id -u -- {shlex.quote(self.owner)}", touches="the directory")

    def _wanted_uid(self, view: View) -> str:
        return self.owner if self.owner.isdigit() else view[self._uid_of_owner()].text.strip()

    def _more(self) -> Item:
        return (Item(restart=self.restart) if self.restart else Item()) | ({"guard": self.guard} if self.guard else {})

    def _inside(self, view: View) -> View:
        settled = getattr(view.settled, "inner", view.settled)
        # sudo's files are read-only by rule, which is no sign that somebody else's must be left alone.
        is_ours = self.guard and isinstance(self.inner, File) and view[self.look()].kind == "file"
        return replace(view, settled=settled or (self.inner if is_ours else None))
