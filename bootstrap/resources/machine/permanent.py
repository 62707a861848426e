"""What the kinds share that an admin's run makes for good."""

from typing import Self

from bootstrap.resources.base import Resource, Reversal, Trace, View


class Permanent(Resource, frozen=True, kw_only=True):
    """What an admin's run makes, and nothing takes back."""

    has_claims = False

    def trace(self, view: View) -> Trace:
        return Trace()

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        return Reversal("accounts, keys, data, packages and mounts are never deleted")

    def identity(self) -> tuple[str, ...]:
        return self.place, type(self).__name__, self.id
