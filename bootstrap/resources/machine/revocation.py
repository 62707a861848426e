"""Taking rights away from somebody, even while the resource that would do it has to wait."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from bootstrap.resources.base import Finding, Resource, View, edited
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.transport.queries import Query
from bootstrap.writer import Item


class Taking(NamedTuple):
    """One right that somebody has and should not have."""

    text: str
    # What is done about it, in words and for the writer. There is no work if only a person can judge it.
    action: str = ""
    work: tuple[str, ...] = ()


class Revocation(Permanent, frozen=True, kw_only=True, tag="revocation"):
    """It is worked out from what the waiting resource has seen, so it looks at nothing itself."""

    takings: tuple[Taking, ...] = ()

    @classmethod
    def in_place_of(cls, waiting: Resource, takings: Iterable[Taking]) -> Self:
        return cls(id=f"{waiting.id}.revocation", place=waiting.place, reason=waiting.reason, takings=tuple(takings))

    def queries(self) -> list[Query]:
        return []

    def compare(self, view: View) -> Finding:
        if not self.takings:
            return Finding("ok", "what the roster takes away is gone")
        actions = dict.fromkeys(each.action for each in self.takings)
        return edited("; ".join(each.text for each in self.takings), ", ".join(actions))

    def item(self, view: View) -> Item:
        work = dict.fromkeys(each.work for each in self.takings)
        return self.as_item("revocations", revoke=[list(each) for each in work])
