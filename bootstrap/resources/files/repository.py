"""A git repository, cloned once. What happens in it afterwards is the member's business."""

from typing import Self

from bootstrap.formats import diffs, quoting
from bootstrap.resources.base import Finding, Resource, Reversal, Trace, View, missing, role_item
from bootstrap.resources.files import built, ownership, paths
from bootstrap.transport.queries import Ask, Query
from bootstrap.writer import Item

_STATE = """cd {path} || exit 0
if [ -e .git ]; then echo clone; git config --get-regexp '^remote[.].*[.]url$'; else ls -A | sed 1q; fi"""


def lacks_git(view: View) -> Finding | None:
    if view.host.known and "git" not in view.host.tools:
        return view.ask_admin("git is not installed on the host", "Could you install git there?")
    return None


class Repository(Resource, frozen=True, kw_only=True, tag="repository"):
    url: str

    usual_route = "clone"
    role = "repository"

    def queries(self) -> list[Query]:
        return [self.look(), self._state()]

    def compare(self, view: View) -> Finding:
        entry, state = view[self.look()], view[self._state()].text.splitlines()
        if finding := lacks_git(view) or built.unusable(self, view, "directory"):
            return finding
        if finding := ownership.taken_by_root(self, view, entry, self.path):
            return finding
        if entry.absent or (entry.kind == "directory" and not state):
            return missing(f"clone {self.url}") if entry.writable else paths.cannot_write(self, view, entry)
        if state[:1] != ["clone"]:
            return view.by_hand("it exists, and is not a git repository", f"Rename {self.shown(view)}")
        remotes = [line.partition(" ")[2] for line in state[1:]]
        if _name(self.url) not in map(_name, remotes):
            detail = diffs.mask(f"it is a clone of {', '.join(remotes) or 'nothing'}, not of {self.url}")
            return Finding("warning", detail, f"In it, run: git remote add lab {quoting.sh(self.url)}")
        return Finding("ok", f"a clone of {self.url}")

    def item(self, view: View) -> Item:
        return role_item(
            {"id": self.id, "path": self.path, "url": self.url, **built.displacing(self, view, "directory")}
        )

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        return None if view[self.look()].absent else Reversal("it may hold your work")

    def _state(self) -> Ask:
        return Ask(_STATE.format(path=quoting.sh(self.path)), touches=self.path)


def _name(url: str) -> list[str]:
    """Owner and project, which an https and an ssh address of one repository share."""
    return url.rstrip("/").removesuffix(".git").replace(":", "/").split("/")[-2:]
