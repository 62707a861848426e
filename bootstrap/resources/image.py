"""A Singularity or Apptainer image, pulled or built."""

import os
from typing import ClassVar, Self

from bootstrap.files.disk import digest
from bootstrap.files.edits import Item
from bootstrap.formats import diffs, quoting
from bootstrap.resources import paths
from bootstrap.resources.base import Finding, Resource, Reversal, Trace, View, edited, missing
from bootstrap.transport.queries import Look, Query


class Image(Resource, frozen=True, kw_only=True, tag="image"):
    pull: str = ""
    definition: str = ""
    modules: tuple[str, ...] = ()

    role: ClassVar[str] = "image"

    def queries(self) -> list[Query]:
        return [self.look(), self._record()]

    def compare(self, view: View) -> Finding:
        entry, record = view[self.look()], view[self._record()]
        action = f"pull {self.pull}" if self.pull else "build it from this definition"
        diff = diffs.diff([], self.definition.splitlines())
        if entry.kind == "unreadable":
            return paths.unreadable(entry)
        if paths.is_obstacle(entry, "file"):
            return view.by_hand(f"it is a {paths.noun(entry.kind)}, wanted an image", f"Rename {self.shown(view)}")
        if not entry.absent and record.absent:
            return Finding(
                "warning", "kept an image that labstrap did not make", f"Delete it to get the profile's: {view.again}"
            )
        if not entry.absent and record.content.decode(errors="replace").strip() == self._stamp():
            return Finding("ok", f"pulled from {self.pull}" if self.pull else "built from its definition")
        if not entry.writable:
            return paths.cannot_write(self, view, entry)
        return missing(action, diff) if entry.absent else edited("it was made from another source", action, diff)

    def item(self, view: View) -> Item:
        source = {"pull": self.pull, "definition": self.definition, "modules": self.modules}
        return {"id": self.id, "path": self.path, **source, "record": self._record().path, "stamp": self._stamp()}

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        return (
            None if view[self.look()].absent else Reversal(f"jobs may use it; to delete it: rm {quoting.sh(self.path)}")
        )

    def _stamp(self) -> str:
        return digest((self.pull + self.definition).encode())[:16]

    def _record(self) -> Look:
        folder, name = os.path.split(self.path)
        return Look(f"{folder}/.{name}.labstrap", read=True)
