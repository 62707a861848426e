"""A root process that stays open beside an admin's run, and can give the admin back a way in.

It needs neither a new login nor sudo, so it still works when a step has broken those. It answers one word at a time:
`note` before a step, `judge` and `restore` after it, and `clear` when the step has passed.
"""

from __future__ import annotations

import contextlib
import fcntl
import fnmatch
import grp
import json
import os
import re
import shutil
import signal
import subprocess
import time
from typing import Any, Iterator

from ..backups import Backups
from ..disk import LeftAlone, LocalDisk
from . import snapshots, sshd
from .accounts import Accounts
from .guards import Guard, Objection
from .privileges import account_of, as_user
from .services import Service

_SSHD_FILES = ("/etc/ssh", "/etc/default/ssh", "/etc/sysconfig/sshd", "/etc/hosts.allow", "/etc/hosts.deny")
_SUDO_FILES = ("/etc/sudoers", "/etc/sudoers.d", "/etc/sudo.conf")
_PAM_FILES = ("/etc/pam.d", "/etc/security", "/etc/nsswitch.conf", "/etc/nologin", "/etc/shells")
_FIREWALL_FILES = ("/etc/ufw", "/etc/iptables", "/etc/nftables.conf", "/etc/firewalld")
# These take a member's access away, which is never undone for the admin's sake.
_OF_THE_ROSTER = ("/etc/ssh/sshd_config.d/labstrap-left-*", "/etc/sudoers.d/labstrap-*+*")
# Each with the command that prints its rules, and the one that reads them.
_FIREWALLS = (("iptables-save", "iptables-restore"), ("ip6tables-save", "ip6tables-restore"))
_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


class _Files:
    def __init__(self, tops: tuple[str, ...], backups: Backups) -> None:
        self._tops, self._backups = tops, backups
        self._earlier = snapshots.take(self._paths())

    def restore(self) -> list[str]:
        """What it replaces is kept among the backups."""
        for path, now in snapshots.take(self._paths()).items():
            if "content" in now and now != self._earlier.get(path):
                self._backups.save(path, LocalDisk().read(path) or b"", ())
        return snapshots.restore(self._earlier, LocalDisk(), self._paths())

    def _paths(self) -> list[str]:
        every = snapshots.with_contents(self._tops)
        return [path for path in every if not any(fnmatch.fnmatch(path, ours) for ours in _OF_THE_ROSTER)]


class _Sshd(_Files):
    def __init__(self, backups: Backups) -> None:
        super().__init__((*_SSHD_FILES, sshd.config_path()), backups)
        self._was_listening = sshd.is_listening()

    def restore(self) -> list[str]:
        restored = super().restore()
        if self._was_listening and not sshd.is_listening():
            for name in ("ssh", "sshd"):
                with contextlib.suppress(LeftAlone, OSError):
                    Service(name, LocalDisk(), pretends=False).ensure("running")
                    return [*restored, "the running sshd"]
        if restored:
            sshd.reload()
        return restored


class _Keys:
    """They are read and written as the admin, since root may be squashed in their home."""

    def __init__(self, admin: str) -> None:
        home = account_of(admin).pw_dir
        paths = [home, f"{home}/.ssh", f"{home}/.ssh/authorized_keys", f"{home}/.ssh/authorized_keys2"]
        self._admin = admin
        self._earlier = as_user(admin, lambda: snapshots.take(paths))

    def restore(self) -> list[str]:
        try:
            return as_user(self._admin, lambda: snapshots.restore(self._earlier, LocalDisk()))
        except PermissionError:
            # The step has given them to another owner.
            return snapshots.restore(self._earlier, LocalDisk())


class _Account:
    def __init__(self, admin: str) -> None:
        self._admin = admin
        self._options, self._groups = self._read()

    def restore(self) -> list[str]:
        options, groups = self._read()
        accounts = Accounts(pretends=False)
        for option, value in self._options.items() - options.items():
            if option == "password":
                # On stdin, since a command line is public.
                LocalDisk().run([_program("chpasswd"), "--encrypted"], f"{self._admin}:{value}\n".encode())
            else:
                accounts.run("usermod", option, value, "--", self._admin)
        for group in self._groups - groups:
            accounts.run("gpasswd", "--add", self._admin, group)
        is_changed = options != self._options or self._groups - groups
        return [f"the account {self._admin}"] if is_changed else []

    def _read(self) -> tuple[dict[str, str], set[str]]:
        """Give the options with which usermod would make the account as it is, and its groups."""
        options = {}
        with open("/etc/shadow", errors="replace") as shadow:
            for fields in (line.split(":") for line in shadow if line.startswith(f"{self._admin}:")):
                shell = account_of(self._admin).pw_shell
                options = {"password": fields[1], "--expiredate": fields[7] or "-1", "--shell": shell}
        return options, {group.gr_name for group in grp.getgrall() if self._admin in group.gr_mem}


class _Firewall(_Files):
    def __init__(self, backups: Backups) -> None:
        super().__init__(_FIREWALL_FILES, backups)
        self._rules = {reader: _rules_by(printer) for printer, reader in _FIREWALLS}
        self._ruleset = _rules_by("nft", "--stateless", "list", "ruleset")

    def restore(self) -> list[str]:
        restored, is_changed = super().restore(), False
        for printer, reader in _FIREWALLS:
            if (now := _rules_by(printer)) != self._rules[reader]:
                is_changed = True
                # A table that was not there before is only emptied if it is named.
                emptied = "".join(f"{table}\nCOMMIT\n" for table in re.findall(r"(?m)^\*\w+$", now))
                opened = emptied.replace("*filter\n", "*filter\n:INPUT ACCEPT [0:0]\n:OUTPUT ACCEPT [0:0]\n")
                LocalDisk().run([_program(reader)], (opened + self._rules[reader]).encode())
        if not is_changed and _rules_by("nft", "--stateless", "list", "ruleset") != self._ruleset:
            is_changed = True
            LocalDisk().run([_program("nft"), "--file", "-"], f"flush ruleset\n{self._ruleset}".encode())
        return [*restored, "the firewall's rules"] if is_changed else restored


def _program(name: str) -> str:
    return shutil.which(name, path=_PATH) or name


def _rules_by(program: str, *arguments: str) -> str:
    """Leave out dates and counters, which change by themselves."""
    said = LocalDisk().run([_program(program), *arguments], b"")[1].decode(errors="replace")
    return re.sub(r"\[\d+:\d+\]", "[0:0]", re.sub(r"(?m)^#.*\n", "", said))


class Lifeline:
    def __init__(self, admin: str, by_key: bool | None, own_key: str, backups: str) -> None:
        self._admin, self._by_key, self._own_key = admin, by_key, own_key
        self._backups = Backups(LocalDisk(), backups)
        self._guard: Guard | None = None
        self._untried: dict[str, _Files | _Keys | _Account] = {}

    def note(self) -> None:
        self._guard = Guard(self._admin, self._by_key, self._own_key)
        self._untried = {
            "keys": _Keys(self._admin),
            "account": _Account(self._admin),
            "sshd": _Sshd(self._backups),
            "pam": _Files(_PAM_FILES, self._backups),
            "firewall": _Firewall(self._backups),
            "sudo": _Files(_SUDO_FILES, self._backups),
        }

    def judge(self) -> Objection | None:
        """Say why the machine's own settings would now refuse the admin, if they would."""
        return self._guard.objection() if self._guard else None

    def restore(self, suspect: str = "") -> list[str]:
        """Restore one more part that the step has changed, the suspected one first. Returns what that was."""
        for name in sorted(self._untried, key=lambda name: name != suspect):
            if restored := self._untried.pop(name).restore():
                return restored
        return []

    def clear(self) -> None:
        self._guard = None

    def finish_alone(self) -> None:
        """For a run that has vanished during a step. No login can be tried, so the settings decide."""
        if self._guard is None:
            return
        time.sleep(0.5)
        # A writer holds this lock until it has stopped.
        fcntl.flock(os.open(os.path.expanduser("~"), os.O_RDONLY), fcntl.LOCK_EX)
        while (objection := self.judge()) and self.restore(objection.suspect):
            pass


def serve(ready: str, mark: str, words_from: int, settings: dict[str, Any]) -> None:
    """Say `ready`, and then answer each request that comes on the descriptor with `mark` and JSON."""
    for ending in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(ending, signal.SIG_IGN)
    lifeline = Lifeline(**settings)
    _say(ready)
    for verb, *arguments in _requests(words_from):
        try:
            answer = {"done": getattr(lifeline, verb)(*arguments)}
        except (LeftAlone, OSError, subprocess.TimeoutExpired) as error:
            answer = {"failed": str(error)}
        _say(mark + json.dumps(answer))
    lifeline.finish_alone()


def _requests(descriptor: int) -> Iterator[list[str]]:
    with open(descriptor) as lines:
        for words in map(str.split, lines):
            if words[0] not in ("note", "judge", "restore", "clear"):
                return
            yield words


def _say(line: str) -> None:
    with contextlib.suppress(OSError):
        os.write(1, f"{line}\n".encode())
