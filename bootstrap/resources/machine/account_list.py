"""A machine's accounts and groups, as root sees them. No password hash leaves the host."""

import functools
import time
from collections import defaultdict
from typing import NamedTuple

from bootstrap.formats import quoting
from bootstrap.resources.machine.share import SHELL
from bootstrap.transport.queries import Ask
from bootstrap.transport.shell_library import Library
from bootstrap.writer.admin.account_files import (
    GRANTS,
    INCLUDES_DROP_INS,
    LOGIN_SERVERS,
    SET_ASIDE,
    SPOOLS,
    SSHD_CONFIG,
    user_in_title,
)

# One look serves all members.
LOCAL = SHELL.ask("accounts", GRANTS, SSHD_CONFIG, INCLUDES_DROP_INS, *SPOOLS, SET_ASIDE, touches="the accounts")
ACCESS = Library(__file__, "access.sh")
CONNECTIONS = ACCESS.ask("connections", LOGIN_SERVERS, touches="the accounts")


@functools.lru_cache(maxsize=64)
def connected(text: str) -> set[str]:
    """The uids and the names of those who have a connection."""
    lines = (line.partition(" ") for line in text.splitlines())
    return {each for uid, _, title in lines if uid != "0" for each in (uid, user_in_title(title))} - {""}


def from_directory(user: str, groups: tuple[str, ...]) -> Ask:
    """A directory need not list its accounts, so each is asked for by name."""
    name, names = quoting.sh(user), " ".join(map(quoting.sh, groups))
    return Ask(
        f"""getent passwd {name} | sed 's/^/passwd:/'; {f"getent group {names} | sed 's/^/group:/'" if names else ":"}
echo "gids:$(id -G {name} 2>/dev/null)"
""",
        touches="the directory",
    )


class Passwd(NamedTuple):
    uid: int
    gid: int
    name: str
    home: str
    shell: str


class Grant(NamedTuple):
    groups: tuple[str, ...]
    # "left", a date, or nothing.
    until: str


class AccountList:
    def __init__(self, text: str) -> None:
        self.accounts: dict[str, Passwd] = {}
        self.gids: dict[str, int] = {}
        self.listed: dict[str, set[str]] = defaultdict(set)
        self.expiry: dict[str, str] = {}
        self.has_password: set[str] = set()
        self.has_empty_password: set[str] = set()
        # By path, the owner of each file of cron, at and lingering, and of those that are set aside.
        self.spooled: dict[str, int] = {}
        self.sudo: dict[str, str] = defaultdict(str)
        # By path: why sudo does not read one of our rules.
        self.ignored: dict[str, str] = {}
        # By user, then by lab.
        self.grants: dict[str, dict[str, Grant]] = defaultdict(dict)
        self.denied: set[str] = set()
        # By lab: its AllowUsers lines.
        self.allowed: dict[str, list[str]] = {}
        self.has_sshd_config = False
        # Of the one account that a directory was asked for.
        self.account_gids: set[int] = set()
        for line in text.split("\n"):
            self._read(*line.split(":"))
        self.owners = {account.uid: user for user, account in self.accounts.items()}

    def is_in(self, user: str, group: str) -> bool:
        return user in self.listed[group] or self.gids.get(group) in {self.accounts[user].gid, *self.account_gids}

    def has_expired(self, user: str) -> bool:
        days = self.expiry.get(user, "")
        return days.isdigit() and 0 < int(days) <= time.time() / 86400

    def _read(self, kind: str, *fields: str) -> None:
        match kind, fields:
            case "passwd", (user, _, uid, gid, name, home, shell) if uid.isdigit() and gid.isdigit():
                self.accounts.setdefault(user, Passwd(int(uid), int(gid), name, home, shell))
            case "group", (group, _, gid, users) if gid.isdigit():
                self.gids.setdefault(group, int(gid))
                self.listed[group].update(users.split(","))
            case "shadow", (user, password, expiry):
                self.expiry[user] = expiry
                self._read("password", user, password)
            case "password", (user, "hash"):
                self.has_password.add(user)
            case "password", (user, "empty"):
                self.has_empty_password.add(user)
            case "spooled", (uid, path):
                self.spooled[path] = int(uid)
            case "sudo", (path, *rule):
                self.sudo[path] += ":".join(rule) + "\n"
            case "no_file" | "distrusted", (path,):
                self.ignored[path] = kind
            case "grant", (lab, user, groups, until):
                self.grants[user][lab] = Grant(tuple(filter(None, groups.split(","))), until)
            case "deny", (line,):
                self.denied.add(line.removeprefix("DenyUsers "))
            case "allow", (lab, line):
                self.allowed.setdefault(lab, []).append(line)
            case "sshd_config", _:
                self.has_sshd_config = True
            case "gids", (gids,):
                self.account_gids = {int(gid) for gid in gids.split() if gid.isdigit()}


read = functools.lru_cache(maxsize=64)(AccountList)
