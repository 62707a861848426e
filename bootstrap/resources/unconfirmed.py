"""What stands in for a resource whose commands nobody has confirmed yet. It looks at nothing, and is never stored."""

from bootstrap.resources.base import Commands, Finding, Resource, View
from bootstrap.transport.queries import Query


class Unconfirmed(Resource, frozen=True, kw_only=True):
    real: Resource
    asked: Commands

    def queries(self) -> list[Query]:
        return []

    def commands(self) -> Commands:
        return self.asked

    def compare(self, view: View) -> Finding:
        detail = "its commands have changed" if view.settled else "you have not confirmed its commands yet"
        return Finding("drift", detail, cause="missing", action=self.asked.action, diff=self.asked.lines())

    def identity(self) -> tuple[str, ...]:
        return self.real.identity()

    def claims(self) -> dict[str, object]:
        return self.real.claims()


def instead_of(real: Resource, asked: Commands) -> Unconfirmed:
    return Unconfirmed(
        id=real.id, place=real.place, reason=real.reason, path=real.path, needs=real.needs, real=real, asked=asked
    )
