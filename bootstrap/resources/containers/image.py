"""A Singularity or Apptainer image, pulled or built."""

import os
from typing import Self

from bootstrap.formats import diffs, quoting
from bootstrap.resources.base import Finding, Resource, Reversal, Route, Trace, View, edited, missing, role_item
from bootstrap.resources.files import built, ownership, paths
from bootstrap.transport.queries import Ask, Look, Query
from bootstrap.writer import Item, digest

_HEADER_BYTES = 128
# The file's size; and, of a SIF file, where its data begins and how long that is.
_HEADER = """stat -L -c %s {path} || exit 0
head -c 42 {path} | grep -q SIF_MAGIC && od -An -tu8 -j112 -N16 {path} 2>/dev/null
exit 0"""


class Image(Resource, frozen=True, kw_only=True, tag="image"):
    pull: str = ""
    definition: str = ""
    modules: tuple[str, ...] = ()
    in_job: bool = False

    role = "image"

    @property
    def route(self) -> Route:
        return "script" if self.in_job else "role"

    def queries(self) -> list[Query]:
        return [self.look(), self._record(), self._header()]

    def compare(self, view: View) -> Finding:
        entry, record = view[self.look()], view[self._record()]
        action = f"pull {self.pull}" if self.pull else "build it from this definition"
        action += ", in a job" if self.in_job else ""
        diff = diffs.diff([], self.definition.splitlines())
        if finding := built.unusable(self, view, "file"):
            return finding
        if not entry.absent and record.absent:
            return Finding(
                "warning", "kept an image that labstrap did not make", f"Delete it to get the profile's: {view.again}"
            )
        if finding := ownership.taken_by_root(self, view, entry, self.path):
            return finding
        if (
            not entry.absent
            and record.content.decode(errors="replace").strip() == self._stamp()
            and not self._is_cut_short(view)
        ):
            return Finding("ok", f"pulled from {self.pull}" if self.pull else "built from its definition")
        if not entry.writable:
            return paths.cannot_write(self, view, entry)
        if self._is_cut_short(view):
            return edited("it was cut short", f"rename it to *.displaced, and {action}", diff)
        return missing(action, diff) if entry.absent else edited("it was made from another source", action, diff)

    def item(self, view: View) -> Item:
        source = {"pull": self.pull, "definition": self.definition, "modules": self.modules}
        way = {"displace": "yes"} if self._is_cut_short(view) else built.displacing(self, view, "file")
        record = {"record": self._record().path, "stamp": self._stamp()}
        return role_item({"id": self.id, "path": self.path, **source, **record, **way})

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        return (
            None if view[self.look()].absent else Reversal(f"jobs may use it; to delete it: rm {quoting.sh(self.path)}")
        )

    def _is_cut_short(self, view: View) -> bool:
        """Judged by its own header, since its owner may well have pulled or signed it again."""
        said = view[self._header()].text.split()
        if view[self.look()].kind != "file" or not said or not all(word.isdigit() for word in said):
            return False
        size, *extent = map(int, said)
        return size < max(sum(extent), _HEADER_BYTES)

    def _header(self) -> Ask:
        return Ask(_HEADER.format(path=quoting.sh(self.path)), touches=self.path)

    def _stamp(self) -> str:
        return digest((self.pull + self.definition).encode())[:16]

    def _record(self) -> Look:
        folder, name = os.path.split(self.path)
        return Look(f"{folder}/.{name}.labstrap", read=True)
