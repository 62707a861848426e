"""A lab's command that finds an answer on the host. Being confirmed is all that is wanted of it."""

from bootstrap.resources.base import Commands, Finding, Resource, View
from bootstrap.transport.queries import Query


class LookupCommand(Resource, frozen=True, kw_only=True, tag="lookup_command"):
    text: str

    has_claims = False

    def commands(self) -> Commands:
        return Commands("run this on the host", {"": self.text})

    def queries(self) -> list[Query]:
        return []

    def compare(self, view: View) -> Finding:
        return Finding("ok", "you have confirmed it")
