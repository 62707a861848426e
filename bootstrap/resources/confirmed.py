"""Commands of a profile's that run later, at a login or for a service, and that a member confirms at setup."""

from bootstrap.resources.base import Commands, Finding, Resource, View
from bootstrap.transport.queries import Query


class Confirmed(Resource, frozen=True, kw_only=True, tag="login_commands"):
    texts: dict[str, str]
    action: str = "let each login run this"

    has_claims = False

    def commands(self) -> Commands:
        return Commands(self.action, self.texts)

    def queries(self) -> list[Query]:
        return []

    def compare(self, view: View) -> Finding:
        return Finding("ok", "you have confirmed them")
