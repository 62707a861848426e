"""A share that a machine mounts at every start."""

import re

from bootstrap.formats import diffs
from bootstrap.resources.base import Finding, View, edited, missing
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.resources.machine.share import MOUNTS, tables
from bootstrap.transport.queries import Query
from bootstrap.writer import Item, mounts


class Mount(Permanent, frozen=True, kw_only=True, tag="mount"):
    source: str
    type: str
    options: str

    def queries(self) -> list[Query]:
        return [MOUNTS]

    def compare(self, view: View) -> Finding:
        mounted, listed = tables(view)
        entry, is_ours = listed.get(self.path), f"labstrap mount {self.path} >>>" in view[MOUNTS].text
        entries = (mounted.get(self.path), None if is_ours else entry)
        if other := max(mounts.another_mount(each, self.source, self.type) for each in entries):
            return view.by_hand(
                f"it is {other} here, not {self.source}", "Unmount it and mend fstab, or correct the profile"
            )
        if entry is None:
            return missing(
                "add it to /etc/fstab and mount it", diffs.diff([], [self._line()]), "it is not in /etc/fstab"
            )
        if is_ours and entry != [self.source, self.type, self.options]:
            return edited("its line in /etc/fstab differs", "rewrite that line", diffs.diff([], [self._line()]))
        return (
            Finding("ok", f"{self.source} is mounted")
            if self.path in mounted
            else missing("mount it", detail="it is not mounted")
        )

    def is_mounted(self, mounted: dict[str, list[str]]) -> bool:
        return self.path in mounted and not mounts.another_mount(mounted[self.path], self.source, self.type)

    def item(self, view: View) -> Item:
        return self.as_item("mount", line=self._line())

    def _line(self) -> str:
        words = (re.sub(r"[ \\#]", lambda found: f"\\{ord(found[0]):03o}", word) for word in (self.source, self.path))
        return f"{' '.join(words)} {self.type} {self.options} 0 0"
