"""A project's folder on the host, which `sync` fills."""

from typing import Self

from bootstrap.formats import quoting
from bootstrap.resources.base import Finding, Resource, Reversal, Trace, View
from bootstrap.resources.files import paths
from bootstrap.transport.queries import Ask, Query


class SyncedFolder(Resource, frozen=True, kw_only=True, tag="synced_folder"):
    on_laptop: str
    # How the name ends of the side folder that has newer code, if one has.
    side: str = ""

    usual_route = "sync"
    role = ""
    has_claims = False

    def queries(self) -> list[Query]:
        return [self.look(), self._first_entry()]

    def compare(self, view: View) -> Finding:
        entry, origin = view[self.look()], self.on_laptop
        if entry.kind == "unreadable":
            return paths.unreadable(self, view, entry)
        if entry.kind == "directory" and view[self._first_entry()].text:
            newer = f"; the newest code is in {self.path.rpartition('/')[2]}{self.side}, beside it" if self.side else ""
            return Finding("ok", f"sent from {origin}{newer}")
        # Sending unfinished work is the member's decision, so setup does not.
        again = f"labstrap sync {view.setup} {quoting.sh(origin)}"
        return Finding("drift", "the project's files are gone", again, "missing")

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        return None if view[self.look()].absent else Reversal("it may hold your work")

    def _first_entry(self) -> Ask:
        return Ask(f"ls -A {quoting.sh(self.path)}/ 2>/dev/null | sed 1q", touches=self.path)
