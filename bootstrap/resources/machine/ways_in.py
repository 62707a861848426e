"""What a machine says of its ways in: sshd's settings for each account, keys, sudo's rules and root's connections."""

import functools
import re
from collections import defaultdict
from typing import NamedTuple

from bootstrap.formats import ssh_keys, sudoers
from bootstrap.resources.machine.account_list import AccountList
from bootstrap.transport.shell_library import Library

SHELL = Library(__file__, "ways_in.sh")
# The name under which the settings lie that hold for every account with none of its own.
ANYBODY = "*"


class KeyLine(NamedTuple):
    user: str
    path: str
    line: str

    @property
    def key(self) -> str:
        return ssh_keys.bare_key(self.line)

    @property
    def is_authority(self) -> bool:
        return bool(re.search(r"(?i)(^|,)cert-authority[, ]", self.line.strip()))


class Connection(NamedTuple):
    """One of root's."""

    pid: str
    peer: str
    # Its key's fingerprint. It is empty for a login with no key, and None if the logs do not say.
    fingerprint: str | None
    predates_revocation: bool


class Conditional(NamedTuple):
    """A setting that holds only for some addresses or ports, which cannot all be asked about."""

    keyword: str
    where: str


class WaysIn:
    def __init__(self, text: str) -> None:
        self.keys: list[KeyLine] = []
        # By their file.
        self.authorities: dict[str, list[str]] = defaultdict(list)
        self.connections: list[Connection] = []
        self.conditionals: list[Conditional] = []
        # By account, or ANYBODY, then by keyword in lower case.
        self.settings: dict[str, dict[str, str]] = defaultdict(dict)
        self.sshd_complaint = ""
        self.has_key_options = False
        self.has_keytab = False
        self.has_directory_rules = False
        self._sudo_lines: list[tuple[str, int, str]] = []
        lines = text.split("\n")
        for line in lines:
            self._read(*line.split("\t"))
        self.groups = AccountList("\n".join(line for line in lines if line.startswith("group:")))
        self.rules = sudoers.rules(self._sudo_lines)

    def setting(self, user: str, keyword: str) -> str:
        """Give an empty text for `none`."""
        value = self.settings.get(user, self.settings[ANYBODY]).get(keyword, "")
        return "" if value == "none" else value

    def takes_keys(self, user: str) -> bool:
        """Tell whether sshd lets any key in as this account, from any address."""
        varying = {each.keyword for each in self.conditionals}
        keywords = {"pubkeyauthentication", *(["permitrootlogin"] if user == "root" else [])}
        return all(self.setting(user, keyword) != "no" for keyword in keywords - varying)

    def accounts_by_value(self, keyword: str) -> dict[str, list[str]]:
        """Group the accounts for which the setting is on. One that holds for ANYBODY names only that and root."""
        found = defaultdict(list)
        for user in dict.fromkeys(["root", *self.settings]):
            value = self.setting(user, keyword)
            is_implied = user not in ("root", ANYBODY) and value == self.setting(ANYBODY, keyword)
            if value not in ("", "no") and not is_implied:
                found[value].append(user)
        return found

    def _read(self, kind: str, *fields: str) -> None:
        match kind, fields:
            case "rule", (path, number, *line):
                self._sudo_lines.append((path, int(number), "\t".join(line)))
            case "setting", (user, keyword, value):
                self.settings[user][keyword] = value
            case "key", (user, path, *line) if ssh_keys.bare_key(" ".join(line)):
                self.keys.append(KeyLine(user, path, " ".join(line)))
            case "authority", (path, *line) if key := ssh_keys.bare_key(" ".join(line)):
                self.authorities[path].append(key)
            case "matched", (keyword, path, number, *criteria) if _depends_on_place(" ".join(criteria)):
                self.conditionals.append(Conditional(keyword.lower(), f"{path}, line {number}"))
            case "connection", (pid, peer, key, since):
                self.connections.append(Connection(pid, peer, key[1:] if key else None, bool(since)))
            case "unreadable", (complaint, *_):
                self.sshd_complaint = complaint or "it gives no reason"
            case "options", (title, *_):
                self.has_key_options = bool(re.search(r"(?i) -o ?(authorizedkeys|trusteduser)", title))
            case "keytab", _:
                self.has_keytab = True
            case "directory_rules", _:
                self.has_directory_rules = True


def _depends_on_place(criteria: str) -> bool:
    return bool(re.search(r"(?i)(^|\s)(address|host|localaddress|localport|rdomain|version)[\s=]", criteria))


read = functools.lru_cache(maxsize=64)(WaysIn)
