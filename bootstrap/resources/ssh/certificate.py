"""The certificate that a site gives a key for a while."""

import datetime
import re

from bootstrap.resources.base import Finding, Resource, View, listing
from bootstrap.resources.site import expiry
from bootstrap.resources.site.expiry import Term
from bootstrap.transport import laptop
from bootstrap.transport.queries import Call, Query

# One that ends sooner would not last through a login.
_SPARE = datetime.timedelta(seconds=30)


def _term(path: str) -> Term | None:
    """Give None if there is no certificate."""
    said = laptop.run(["ssh-keygen", "-L", "-f", path])
    if said.status:
        return None
    found = re.search(r"Valid: (?:from (\S+) to|before) (\S+)", said.text)
    start, end = (
        (each and datetime.datetime.fromisoformat(each).astimezone() for each in found.groups())
        if found
        else (None, None)
    )
    return Term(end or datetime.datetime.max.replace(tzinfo=datetime.UTC), start or None)


def problem(path: str) -> str:
    """Say why the certificate cannot be used. It is empty while it is valid."""
    if (term := _term(path)) is None:
        return "your key has no certificate"
    is_over = term.end < datetime.datetime.now(datetime.UTC) + _SPARE
    return f"your key's certificate was valid until {term.end:%Y-%m-%d at %H:%M}" if is_over else ""


class Certificate(Resource, frozen=True, kw_only=True, tag="certificate"):
    # Otherwise a login renews it.
    is_renewed_by_hand: bool = False

    has_claims = False

    def query(self) -> Query:
        return Call(_term if self.is_renewed_by_hand else problem, (self.path,))

    def compare(self, view: View) -> Finding:
        seen = view.seen[self.query()]
        if not self.is_renewed_by_hand:
            return Finding("warning", seen, f"labstrap login {view.setup}") if seen else Finding("ok", "it is valid")
        if points := list(expiry.warning("end", "your key's certificate", seen) if seen else ()):
            return listing(points, f"Ask {view.admin} for a new one. If you no longer need it, delete the file.")
        return Finding("ok", "it needs no renewal ahead of time")
