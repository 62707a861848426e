"""A program built from a checksummed source archive into the group's tree, with its modulefile."""

import os
from typing import Self

from bootstrap.formats import diffs
from bootstrap.resources.base import Finding, Resource, Reversal, Route, Trace, View, edited, missing, role_item
from bootstrap.resources.files import built, paths
from bootstrap.transport.queries import Ask, Look, Query
from bootstrap.transport.shell_library import Library
from bootstrap.writer import Item

_SHELL = Library(__file__, "tool.sh")


class Tool(Resource, frozen=True, kw_only=True, tag="tool"):
    urls: tuple[str, ...]
    sha256: str
    build: str
    modules: tuple[str, ...] = ()
    group: str = ""
    modulefile: str
    module_text: str
    in_job: bool = False

    role = "tool"

    @property
    def route(self) -> Route:
        return "script" if self.in_job else "role"

    def queries(self) -> list[Query]:
        return [self.look(), self._mark("built"), self._mark("unfinished"), self._modulefile(), self._state()]

    def compare(self, view: View) -> Finding:
        entry, record, modulefile = view[self.look()], view[self._mark("built")], view[self._modulefile()]
        if finding := built.unusable(self, view, "directory"):
            return finding
        for each in (record, modulefile):
            if each.kind == "unreadable":
                return paths.unreadable(self, view, each)
        if entry.absent or not view[self._mark("unfinished")].absent:
            action = f"build it from {self.urls[0]}{', in a job' if self.in_job else ''}"
            finding = missing(action, diffs.diff([], self.build.splitlines()))
            return finding if entry.writable else paths.cannot_write(self, view, entry)
        if record.content.decode(errors="replace").strip() != self.sha256:
            return view.by_hand(
                "it was not built from the profile's archive", f"Rename {self.path}, or name another version"
            )
        if finding := self._damage(view):
            return finding
        if modulefile.content == self.module_text.encode():
            if changed := self._faults(view).get("changed"):
                next_step = f"To get the profile's again, its owner renames {self.path} and runs: {view.again}"
                return Finding("warning", f"kept {changed}, which was changed after the build", next_step)
            return Finding("ok", "built, with its modulefile")
        if not modulefile.writable:
            return paths.cannot_write(self, view, modulefile)
        if modulefile.absent:
            return missing(f"write {self.modulefile}", detail="its modulefile is missing")
        return edited("its modulefile differs", f"write {self.modulefile} again, keeping the old one beside it")

    def item(self, view: View) -> Item:
        keys = ("id", "path", "urls", "sha256", "build", "modules", "group", "modulefile", "module_text")
        faults = self._faults(view)
        mending = {"displace": "yes"} if "gone" in faults else {"reopen": "yes"} if "closed" in faults else {}
        return role_item(
            {key: getattr(self, key) for key in keys} | mending | built.displacing(self, view, "directory")
        )

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        return None if view[self.look()].absent else Reversal("the whole group may be using it")

    def _damage(self, view: View) -> Finding | None:
        faults, owner = self._faults(view), view[self.look()].uid
        if "gone" in faults:
            finding = edited(f"{faults['gone']} is gone or empty", "rename it to *.displaced, and build it again")
        elif "closed" in faults:
            name = os.path.normpath(f"{self.path}/{faults['closed']}")
            finding = edited(f"{name} has another group or mode", "let the group read it, and only its owner write")
        else:
            return None
        if owner != view.host.uid:
            return view.by_hand(finding.detail, f"Ask its owner (uid {owner}) to run their own `labstrap setup`")
        return finding

    def _faults(self, view: View) -> dict[str, str]:
        """An example of each kind. A build that was interrupted is simply finished."""
        if not view[self._mark("unfinished")].absent:
            return {}
        if view[self._mark("built")].kind == "unreadable":
            return {"closed": "."}
        return dict(line.partition(" ")[::2] for line in view[self._state()].text.splitlines())

    def _state(self) -> Ask:
        other_group = ["-o", "!", "-group", self.group] if self.group else []
        return _SHELL.ask("tool_state", self.path, *other_group, touches=self.path)

    def _mark(self, name: str) -> Look:
        return Look(f"{self.path}/.labstrap-{name}", read=True)

    def _modulefile(self) -> Look:
        return Look(self.modulefile, read=True)
