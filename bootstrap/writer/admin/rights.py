"""The one rule for what a roster's row gives a member on a machine, for `provision` and for an exported project."""

from __future__ import annotations

from fnmatch import fnmatchcase
from typing import Any, Collection, Iterable, NamedTuple, Sequence

from .account_files import sudo_rule


class Rights(NamedTuple):
    is_shut_out: bool
    # They are shut out only because they belong on other machines. Those may share their home, so their keys stay.
    is_elsewhere: bool = False
    sudo: bool = False
    expires: str = ""
    shell: str = ""


def matches(patterns: Iterable[str], names: Collection[str]) -> bool:
    """Tell whether any pattern fits one of a machine's names or groups."""
    return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns for name in names)


def on_machine(
    names: Collection[str], has_left: bool, hosts: Sequence[str], sudo: bool | Sequence[str], expires: str, shell: str
) -> Rights:
    """Decide a member's rights on the machine with these names. `sudo` may list the hosts on which it holds."""
    is_elsewhere = bool(hosts) and not has_left and not matches(hosts, names)
    has_sudo = sudo if isinstance(sudo, bool) else matches(sudo, names)
    return Rights(has_left or is_elsewhere, is_elsewhere, has_sudo, expires, shell)


def for_admin(rights: Rights) -> Rights:
    """Leave out what would lock out the account that provisions."""
    shell = "" if rights.shell.endswith(("/nologin", "/false")) else rights.shell
    return rights._replace(is_shut_out=False, expires="", shell=shell)


def groups_of(usual: Iterable[str], own: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, [*usual, *own])))


def rule_of(user: str, is_local: bool, rights: Rights) -> str:
    """Write the member's sudo rule. It is empty for none."""
    return sudo_rule(user, is_local) if rights.sudo and not rights.is_shut_out else ""


def account_keys(
    lab: str, user: str, is_local: bool, rights: Rights, groups: Sequence[str], uid: int | None, name: str
) -> dict[str, Any]:
    """Give the keys of a member's account item, without the empty ones."""
    is_out = rights.is_shut_out
    keys = {
        "uid": None if is_out else uid,
        "name": name or None,
        "shell": rights.shell or None,
        "expires": rights.expires or None,
        "left": is_out or None,
        "sudo": rule_of(user, is_local, rights) or None,
    }
    return {
        "lab": lab,
        "user": user,
        "local": is_local,
        "groups": [] if is_out else list(groups),
        "grant": f"{lab}:{user}:{','.join(groups)}:{'left' if is_out else rights.expires}\n",
        **{key: value for key, value in keys.items() if value is not None},
    }


def authorized(keys: Iterable[str], is_local: bool, rights: Rights) -> str:
    """Write the member's lines of authorized_keys."""
    # sshd then refuses a directory's account on the day itself, before any run has denied it.
    option = f'expiry-time="{rights.expires.replace("-", "")}" ' if rights.expires and not is_local else ""
    return "\n".join(option + key for key in keys)


def allowed_logins(admins: Iterable[str], users: Iterable[str]) -> list[str]:
    """Write sshd's lines that let in only these. The first one has root and the admins who are not listed."""
    first = " ".join(dict.fromkeys(["root", *admins]))
    return [f"AllowUsers {line}" for line in [first, *sorted(set(users))]]
