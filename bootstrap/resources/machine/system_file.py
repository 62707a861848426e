"""A machine's file that a command judges first, that a service reads, or on which the admin's own access rests."""

from dataclasses import replace
from typing import Any, Self

from msgspec import structs

from bootstrap.resources.base import Finding, Resource, Reversal, Trace, View
from bootstrap.resources.files.block import Block
from bootstrap.resources.files.directory import Directory
from bootstrap.resources.files.file import File
from bootstrap.resources.files.line import Line
from bootstrap.resources.files.link import Link
from bootstrap.transport.queries import Look, Query
from bootstrap.writer import Item

Plain = File | Block | Line | Link | Directory


class SystemFile(Resource, frozen=True, kw_only=True, tag="system_file"):
    inner: Plain
    validate: str = ""
    restart: str = ""
    # The account that must keep its login and its sudo; empty if the path has no part in those.
    guard: str = ""

    def look(self) -> Look:
        return self.inner.look()

    def queries(self) -> list[Query]:
        return self.inner.queries()

    def compare(self, view: View) -> Finding:
        finding = self.inner.compare(self._inside(view))
        if not finding.action:
            return finding
        action = finding.action + (f", and restart {self.restart}" if self.restart else "")
        judged = ["# to validate it:", *(f"$ {line}" for line in self.validate.splitlines())] if self.validate else []
        return structs.replace(finding, action=action, diff=[*finding.diff, *judged])

    def item(self, view: View) -> Item:
        return self.inner.item(self._inside(view)) | self._more() | ({"judge": self.validate} if self.validate else {})

    def trace(self, view: View) -> Trace:
        return self.inner.trace(self._inside(view))

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        earlier: Any = getattr(previous, "inner", previous)
        reversal = self.inner.undo(self._inside(view), trace, earlier)
        if reversal is None or reversal.item is None:
            return reversal
        return Reversal(reversal.text, reversal.item | self._more() | {"restart_now": True})

    def signature(self) -> object:
        return self.inner.signature()

    def identity(self) -> tuple[str, ...]:
        return self.inner.identity()

    def claims(self) -> dict[str, object]:
        return self.inner.claims()

    def _more(self) -> Item:
        return (Item(restart=self.restart) if self.restart else Item()) | ({"guard": self.guard} if self.guard else {})

    def _inside(self, view: View) -> View:
        settled = getattr(view.settled, "inner", view.settled)
        # sudo's files are read-only by rule, which is no sign that somebody else's must be left alone.
        is_ours = self.guard and isinstance(self.inner, File) and view[self.look()].kind == "file"
        return replace(view, settled=settled or (self.inner if is_ours else None))
