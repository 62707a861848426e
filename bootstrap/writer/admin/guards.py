"""Judging a change to a machine's file: by the profile's own command, and by whether the admin can still get in."""

from __future__ import annotations

import contextlib
import fnmatch
import grp
import ipaddress
import os
import re
import shlex
import shutil
import stat
import subprocess
import tempfile
from collections import defaultdict
from typing import Dict, Iterator, List

from ..disk import Disk, LeftAlone
from . import sshd
from .privileges import account_of, as_user

Settings = Dict[str, List[str]]
# sshd cannot tell whether another value of these would still let the admin in.
_KEPT = ("forcecommand", "chrootdirectory", "authenticationmethods", "authorizedkeysfile", "port", "listenaddress")


def judge(command: str, path: str, content: bytes) -> None:
    with tempfile.TemporaryDirectory(prefix="labstrap-") as folder:
        draft = f"{folder}/{os.path.basename(path)}"
        with open(draft, "wb") as file:
            file.write(content)
        argv = ["sh", "-c", 'PATH=$PATH:/usr/sbin:/sbin; eval "$0"', command.replace("%s", shlex.quote(draft))]
        try:
            done = subprocess.run(argv, input=content, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=60)
        except subprocess.TimeoutExpired:
            raise LeftAlone(f"`{command}` did not end within a minute") from None
    if done.returncode:
        said = done.stdout.decode(errors="replace").replace(draft, path).strip()
        raise LeftAlone(f"`{command}` rejects the new file: {said or f'exit code {done.returncode}'}")


class Guard:
    """Made before a change. sshd is not reloaded until the change has passed."""

    def __init__(self, admin: str, by_key: bool | None, path: str, disk: Disk) -> None:
        self.admin, self.path, self.disk = admin, path, disk
        self.by_key = bool(_usable_keys(admin)) if by_key is None else by_key
        self._link = os.readlink(path) if os.path.islink(path) else None
        self._status = os.stat(path) if os.path.exists(path) else None
        self._content = disk.read(path) if os.path.isfile(path) else None
        self._sshd, self._sudo = self._ask_sshd(), self._ask_sudo()
        # Unless a new login is tried afterwards, any of their keys may be the one that they need.
        self._keys = _usable_keys(admin) if by_key is None else []

    def objection(self) -> str:
        before, after = self._sshd, self._ask_sshd()
        if isinstance(after, str):
            return "" if after == before else f"sshd rejects it: {after}"
        known = [] if isinstance(before, str) else list(self._refusals(before))
        reasons = [each for each in self._refusals(after) if each not in known]
        reasons += [] if isinstance(before, str) else list(self._unproved(before, after))
        if reasons:
            return f"sshd might then refuse {self.admin}, because of {reasons[0]}"
        if self._keys and not set(self._keys) <= set(_usable_keys(self.admin)):
            return f"a key of {self.admin}'s would then no longer log in"
        if any(could and not can for could, can in zip(self._sudo, self._ask_sudo())):
            return f"{self.admin} could then no longer use sudo as now"
        return ""

    def take_back(self) -> None:
        path, status = self.path, self._status
        if self._link is not None:
            self.disk.link(path, self._link)
        elif os.path.islink(path) or (status is None and not os.path.isdir(path)):
            self.disk.remove(path)
        elif status is None:
            self.disk.remove_if_empty(path)
        if self._content is not None and self.disk.read(path) != self._content:
            self.disk.write(path, self._content, self.disk.read(path), None, None)
        if status and os.path.exists(path):
            os.chown(path, status.st_uid, status.st_gid)
            os.chmod(path, stat.S_IMODE(status.st_mode))

    def _ask_sshd(self) -> Settings | str:
        """Its settings for the admin's login, or its complaint."""
        if not os.path.isabs(sshd.program()):
            return "sshd is not installed"
        client, _, local, port = _connection()
        status, said = sshd.ask("-T", "-C", f"user={self.admin},host={client},addr={client},laddr={local},lport={port}")
        settings: Settings = defaultdict(list)
        for key, *values in map(str.split, filter(None, said.splitlines())):
            settings[key.lower()] += values
        return said if status else settings

    def _ask_sudo(self) -> list[bool]:
        sudo = shutil.which("sudo", path="/usr/bin:/bin:/usr/local/bin")
        if self.admin == "root" or sudo is None:
            return []
        is_listed = not self.disk.run([sudo, "-l", "-U", self.admin, "/bin/sh"], b"")[0]
        return [is_listed, as_user(self.admin, lambda: not self.disk.run([sudo, "-n", "-k", "/bin/sh"], b"")[0])]

    def _refusals(self, settings: Settings) -> Iterator[str]:
        account, groups = account_of(self.admin), []
        for gid in os.getgrouplist(account.pw_name, account.pw_gid):
            with contextlib.suppress(KeyError):
                groups.append(grp.getgrgid(gid).gr_name)
        for key, names in (("Users", [self.admin]), ("Groups", groups)):
            allowed, denied = settings[f"allow{key.lower()}"], settings[f"deny{key.lower()}"]
            if allowed and not any(_matches(name, pattern) for name in names for pattern in allowed):
                yield f"Allow{key}"
            if any(_matches(name, pattern) for name in names for pattern in denied):
                yield f"Deny{key}"
        ways = ["yes", *(["prohibit-password", "without-password"] if self.by_key else [])]
        if self.admin == "root" and not set(settings["permitrootlogin"]) & set(ways):
            yield "PermitRootLogin"
        for key in (
            ["PubkeyAuthentication"] if self.by_key else ["PasswordAuthentication", "KbdInteractiveAuthentication"]
        ):
            if settings[key.lower()] == ["no"]:
                yield f"{key} no" + ("" if self.by_key else ", while they log in with no key")
        if self.by_key and not all(each == "none" or os.path.isfile(each) for each in settings["revokedkeys"]):
            yield "RevokedKeys, whose file is missing"
        yield from (f"{key} 0" for key in ("MaxSessions", "MaxAuthTries") if settings[key.lower()] == ["0"])

    def _unproved(self, before: Settings, after: Settings) -> Iterator[str]:
        for key in _KEPT:
            if key in ("port", "listenaddress"):
                is_kept = set(before[key]) <= set(after[key])
            elif key == "authorizedkeysfile":
                is_kept = set(before[key][:1]) <= set(after[key])
            else:
                is_kept = after[key] in (before[key], ["none"], ["any"], ["publickey"] if self.by_key else None)
            if not is_kept:
                yield f"{key} {' '.join(after[key])}"


def _matches(name: str, pattern: str) -> bool:
    user, _, place = pattern.rpartition("@") if "@" in pattern else (pattern, "", "*")
    client = _connection()[0]
    with contextlib.suppress(ValueError):
        place = "*" if ipaddress.ip_address(client) in ipaddress.ip_network(place) else place
    return fnmatch.fnmatchcase(name, user) and fnmatch.fnmatchcase(client, place)


def _connection() -> list[str]:
    """The addresses and ports of this login. sudo drops the variable, so it is taken from a process above."""
    pid = os.getpid()
    with contextlib.suppress(OSError):
        while pid > 1:
            with open(f"/proc/{pid}/environ", errors="replace") as file:
                if found := re.search(r"(?:^|\0)SSH_CONNECTION=(\S+) (\d+) (\S+) (\d+)", file.read()):
                    return list(found.groups())
            with open(f"/proc/{pid}/stat", errors="replace") as file:
                pid = int(file.read().rpartition(")")[2].split()[1])
    return ["127.0.0.1", "0", "127.0.0.1", "22"]


def _usable_keys(user: str) -> list[str]:
    """sshd reads none from a file or folder that everybody can write to."""
    home = account_of(user).pw_dir
    path = f"{home}/.ssh/authorized_keys"

    def read() -> list[str]:
        with contextlib.suppress(OSError), open(path, errors="replace") as file:
            if not any(os.stat(each).st_mode & stat.S_IWOTH for each in (home, f"{home}/.ssh", path)):
                return [line for line in map(str.strip, file) if line and not line.startswith("#")]
        return []

    return as_user(user, read)
