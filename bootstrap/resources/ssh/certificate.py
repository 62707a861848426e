"""The certificate that a site gives a key for a while, and the profile's commands that a login runs."""

import datetime
import re

from bootstrap.resources.base import Commands, Finding, Resource, View
from bootstrap.transport import laptop
from bootstrap.transport.queries import Call, Query

# One that ends sooner would not last through a login.
_SPARE = datetime.timedelta(seconds=30)


def problem(path: str) -> str:
    """Empty while it is valid."""
    said = laptop.run(["ssh-keygen", "-L", "-f", path])
    if said.status:
        return "your key has no certificate"
    end = re.search(r"Valid: .*(?:to|before) (\S+)", said.text)
    is_over = end and datetime.datetime.fromisoformat(end[1]) < datetime.datetime.now() + _SPARE
    return f"your key's certificate was valid until {end[1][:16].replace('T', ' at ')}" if end and is_over else ""


class Certificate(Resource, frozen=True, kw_only=True, tag="certificate"):
    has_claims = False

    def queries(self) -> list[Query]:
        return [Call(problem, (self.path,))]

    def compare(self, view: View) -> Finding:
        if detail := view.seen[self.queries()[0]]:
            return Finding("warning", detail, f"labstrap login {view.setup}")
        return Finding("ok", "it is valid")


class LoginCommands(Resource, frozen=True, kw_only=True, tag="login_commands"):
    texts: dict[str, str]

    has_claims = False

    def commands(self) -> Commands:
        return Commands("let each login run this", self.texts)

    def queries(self) -> list[Query]:
        return []

    def compare(self, view: View) -> Finding:
        return Finding("ok", "you have confirmed them")
