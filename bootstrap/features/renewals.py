"""The profile's logins that expire, each with the command that renews it and its proof."""

from collections.abc import Iterator

from bootstrap.features.context import Context
from bootstrap.profiles import known_logins
from bootstrap.profiles.schema import Renewal
from bootstrap.resources.ssh.expiring_login import ExpiringLogin


def with_proof(context: Context) -> Iterator[ExpiringLogin]:
    """List those that a command proves. On the laptop, they come before every login."""
    login = context.profile.login
    for name, written in {"": login, **login.also}.items():
        is_reached = written.place == "laptop" or not context.answers.works_in_pod
        if (found := _filled(context, name, written)).renew and found.check and is_reached:
            yield found


def without_proof(context: Context) -> str:
    """Give the command that gets the key a certificate or, where there is no key, goes before each new login."""
    found = _filled(context, "", context.profile.login)
    return "" if found.check else found.renew


def _filled(context: Context, name: str, written: Renewal) -> ExpiringLogin:
    renew = context.filled(written.renew).strip()
    title, check = known_logins.of(renew)
    title = written.title.strip() or title or name or "login"
    return ExpiringLogin(
        id=f"ssh.renewal{name and '.'}{name}",
        place=written.place,
        reason=f"Your {title}",
        title=title,
        renew=renew,
        check=context.filled(written.check).strip() or check,
    )
