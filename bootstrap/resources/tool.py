"""A program built from a checksummed source archive into the group's tree, with its modulefile."""

from typing import ClassVar, Self

from bootstrap.files.edits import Item
from bootstrap.formats import diffs
from bootstrap.resources import paths
from bootstrap.resources.base import Finding, Resource, Reversal, Trace, View, edited, missing
from bootstrap.transport.queries import Look, Query


class Tool(Resource, frozen=True, kw_only=True, tag="tool"):
    urls: tuple[str, ...]
    sha256: str
    build: str
    modules: tuple[str, ...] = ()
    group: str = ""
    modulefile: str
    module_text: str

    role: ClassVar[str] = "tool"

    def queries(self) -> list[Query]:
        return [self.look(), self._mark("built"), self._mark("unfinished"), self._modulefile()]

    def compare(self, view: View) -> Finding:
        entry, built, modulefile = view[self.look()], view[self._mark("built")], view[self._modulefile()]
        for each in (entry, built, modulefile):
            if each.kind == "unreadable":
                return paths.unreadable(each)
        if entry.absent or not view[self._mark("unfinished")].absent:
            finding = missing(f"build it from {self.urls[0]}", diffs.diff([], self.build.splitlines()))
            return finding if entry.writable else paths.cannot_write(self, view, entry)
        if built.content.decode(errors="replace").strip() != self.sha256:
            return view.by_hand(
                "it was not built from the profile's archive", f"Rename {self.path}, or name another version"
            )
        if modulefile.content == self.module_text.encode():
            return Finding("ok", "built, with its modulefile")
        if not modulefile.writable:
            return paths.cannot_write(self, view, modulefile)
        if modulefile.absent:
            return missing(f"write {self.modulefile}", detail="its modulefile is missing")
        return edited("its modulefile differs", f"write {self.modulefile} again, keeping the old one beside it")

    def item(self, view: View) -> Item:
        keys = ("id", "path", "urls", "sha256", "build", "modules", "group", "modulefile", "module_text")
        return {key: getattr(self, key) for key in keys}

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        return None if view[self.look()].absent else Reversal("the whole group may be using it")

    def _mark(self, name: str) -> Look:
        return Look(f"{self.path}/.labstrap-{name}", read=True)

    def _modulefile(self) -> Look:
        return Look(self.modulefile, read=True)
