"""Credentials that are about to expire."""

import base64
import contextlib
import datetime
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from bootstrap.resources.base import Finding, Point, Resource, View, listing
from bootstrap.transport.queries import Ask

_NOTICE = datetime.timedelta(days=14)
# What lasts less than this is renewed as a matter of routine, and a warning would be noise.
_ROUTINE = datetime.timedelta(days=7)
_OWN_ACCOUNT = Ask('LC_ALL=C chage -l "$(id -un)" 2>/dev/null; :', touches="the account", is_daily=True)


class Term(NamedTuple):
    """The time for which a credential holds. Its start may not be known."""

    end: datetime.datetime
    start: datetime.datetime | None = None


def warning(name: str, subject: str, term: Term) -> Iterator[Point]:
    """Give a point once two weeks are left, or a quarter of a shorter life. It worsens when the time is up."""
    life = term.end - term.start if term.start else _NOTICE * 4
    left = term.end - _now()
    if life >= _ROUTINE and left < min(_NOTICE, life / 4):
        is_over = left <= datetime.timedelta()
        day = term.end.astimezone().date()
        yield Point(name, f"{subject} {'has expired' if is_over else 'expires'} on {day}", level=int(is_over))


def _now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC)


def of_kube_user(user: Mapping[str, Any]) -> Iterator[Point]:
    """Look at a kubeconfig's user. A token that can be renewed lasts as long as its refresh token."""
    provider = (user.get("auth-provider") or {}).get("config") or {}
    token = provider.get("refresh-token") or provider.get("id-token") or user.get("token") or ""
    # Either may be in a form that says nothing of its end.
    with contextlib.suppress(ValueError, LookupError, TypeError, OverflowError):
        claims = json.loads(base64.urlsafe_b64decode(str(token).split(".")[1] + "=="))
        times = (datetime.datetime.fromtimestamp(claims[key], datetime.UTC) for key in ("exp", "iat") if key in claims)
        yield from warning("token", "your login to the cluster", Term(*times)) if claims["exp"] else ()
    if data := user.get("client-certificate-data"):
        from cryptography import x509

        with contextlib.suppress(ValueError, TypeError):
            certificate = x509.load_pem_x509_certificate(base64.b64decode(data))
            term = Term(certificate.not_valid_after_utc, certificate.not_valid_before_utc)
            yield from warning("certificate", "your certificate for the cluster", term)


class AccountExpiry(Resource, frozen=True, kw_only=True, tag="account_expiry"):
    """Only a machine's own accounts tell this. A directory keeps it to itself."""

    has_claims = False

    def query(self) -> Ask:
        return _OWN_ACCOUNT

    def compare(self, view: View) -> Finding:
        advice = {"Account": f"Ask {view.admin} to extend it.", "Password": "Change it on the host with: passwd"}
        points = []
        for what, day in re.findall(
            r"(?m)^(Account|Password) expires\s*: (\w{3} \d\d, \d{4})$", view[_OWN_ACCOUNT].text
        ):
            term = Term(datetime.datetime.strptime(day, "%b %d, %Y").astimezone())
            points += [
                Point(each.id, each.detail, level=each.level, next=advice[what])
                for each in warning(what.lower(), f"your {what.lower()}", term)
            ]
        return listing(points) if points else Finding("ok", "the host tells of no end in the next two weeks")
