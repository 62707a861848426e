"""One key of the user's global git config."""

from typing import Self

from bootstrap.formats import quoting
from bootstrap.resources.base import Finding, Resource, Reversal, Trace, View, edited, missing
from bootstrap.resources.files import paths
from bootstrap.resources.files.repository import lacks_git
from bootstrap.transport.queries import Ask, Query
from bootstrap.writer import Item

_NOT_SET = 1


class GitSetting(Resource, frozen=True, kw_only=True, tag="git_setting"):
    key: str
    value: str

    reads_content = True

    def queries(self) -> list[Query]:
        return [self.look(), self._current()]

    def compare(self, view: View) -> Finding:
        if finding := lacks_git(view):
            return finding
        current, line = view[self._current()], f"{self.key} = {self.value}"
        value = current.text.removesuffix("\n")
        if current.status > _NOT_SET:
            return view.by_hand(f"git cannot read its config: {value}", f"Correct that in {self.shown(view)}")
        if value == self.value:
            return Finding("ok", line)
        command = f"git config --global {self.key} {quoting.sh(self.value)}"
        if value and self.key not in view.added:
            return Finding("warning", f"kept your own {self.key}, {value}", f"To change it, run on the host: {command}")
        if finding := paths.uneditable(self, view, view[self.look()], [line]):
            return finding
        if value:
            return edited(f"{self.key} is {value}, wanted {self.value}", f"set {self.key}", [f"+ {line}"])
        return missing(f"set {self.key}", [f"+ {line}"], f"{self.key} is not set")

    def item(self, view: View) -> Item:
        return self.as_item("git_config", key=self.key, value=self.value)

    def trace(self, view: View) -> Trace:
        trace = super().trace(view)
        trace.added = [] if view[self._current()].text else [self.key]
        return trace

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        if view[self._current()].text.removesuffix("\n") != self.value:
            return None
        if trace.added:
            return Reversal(f"unset {self.key}", paths.part_removal(self, trace, "git_config", key=self.key))
        item = (previous or self).item(view) | {"rewind": paths.rewind(trace)}
        return Reversal(f"restore the earlier {self.key}", item)

    def identity(self) -> tuple[str, ...]:
        return *super().identity(), self.key

    def claims(self) -> dict[str, object]:
        return {f"{self.path}#{self.key}": self.value}

    def _current(self) -> Ask:
        # --global would stop reading ~/.config/git/config once ~/.gitconfig exists.
        return Ask(f"GIT_CONFIG_NOSYSTEM=1 git -C / config --includes --get {self.key}", touches=self.path)
