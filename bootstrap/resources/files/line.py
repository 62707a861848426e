"""One setting in a file that is otherwise the user's."""

from typing import Self

from bootstrap.formats import diffs
from bootstrap.resources.base import Finding, Resource, Reversal, Trace, View, edited, missing
from bootstrap.resources.files import paths
from bootstrap.writer import Item, LeftAlone, lines


class Line(Resource, frozen=True, kw_only=True, tag="line"):
    """Of several lines that match, the last one counts, as it does for most programs."""

    match: str
    content: str
    at: str = "end"

    reads_content = True

    def compare(self, view: View) -> Finding:
        try:
            found = self._present(view)
        except LeftAlone as error:
            return paths.broken(self, view, error)
        if found == self.content:
            return Finding("ok", "it has the line")
        if finding := paths.uneditable(self, view, view[self.look()], [self.content]):
            return finding
        if found is None:
            return missing(f"add a line at the {self.at}", diffs.diff([], [self.content]), "the line is missing")
        ours = [view.settled.content] if isinstance(view.settled, Line) else []
        return edited("the line differs", "replace that line", diffs.diff([found], [self.content], ours))

    def item(self, view: View) -> Item:
        return self.as_item(
            "line", match=self.match, content=self.content, at=self.at, validate=paths.judge_of(self.path)
        )

    def trace(self, view: View) -> Trace:
        trace = super().trace(view)
        trace.added = [self.match] if self._present(view) is None else []
        return trace

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        if (found := self._present(view)) != self.content:
            return None if found is None else Reversal("the line was edited since")
        # The earlier line is the user's, so it comes from the backup and is not in the journal.
        item = paths.part_removal(self, trace, "line", match=self.match, content=self.content)
        return Reversal("take the line out" if trace.added else "restore the earlier line", item)

    def identity(self) -> tuple[str, ...]:
        return *super().identity(), self.match

    def claims(self) -> dict[str, object]:
        return {f"{self.path}#{self.match}": self.content}

    def _present(self, view: View) -> str | None:
        found = lines.setting(view[self.look()].content, self.match, self.content.encode())
        return None if found is None else found.decode(errors="replace")
