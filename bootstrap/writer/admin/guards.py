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
import time
from collections import defaultdict
from typing import Dict, Iterator, List, NamedTuple

from ..disk import LeftAlone, LocalDisk
from . import sshd
from .privileges import account_of, as_user

Settings = Dict[str, List[str]]
# sshd cannot tell whether another value of these would still let the admin in.
_KEPT = ("forcecommand", "chrootdirectory", "authenticationmethods", "authorizedkeysfile", "listenaddress")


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


class Objection(NamedTuple):
    text: str
    # Where the cause most likely lies: sshd, keys, account, pam or sudo.
    suspect: str


class Guard:
    """It is made before a change, and tells afterwards whether the machine's settings would shut the admin out."""

    def __init__(self, admin: str, by_key: bool | None, own_key: str = "") -> None:
        """`by_key` is None where no new login will be tried. `own_key` is the one on the admin's laptop."""
        self.admin, self.disk = admin, LocalDisk()
        keys = _usable_keys(admin)
        self.by_key = bool(keys) if by_key is None else by_key
        self._sshd, self._sudo, self._account = self._ask_sshd(), self._ask_sudo(), _closure_of(admin)
        # Unless a new login is tried afterwards, any of their keys may be the one that they need.
        own = [line for line in keys if own_key and line.startswith(own_key)]
        self._keys = own if by_key is not None else own or keys

    def objection(self) -> Objection | None:
        before, after = self._sshd, self._ask_sshd()
        if isinstance(after, str):
            return None if after == before else Objection(f"sshd rejects its settings: {after}", "sshd")
        known = [] if isinstance(before, str) else list(self._refusals(before))
        reasons = [each for each in self._refusals(after) if each not in known]
        reasons += [] if isinstance(before, str) else list(self._unproved(before, after))
        if reasons:
            return Objection(f"sshd might refuse {self.admin}, because of {reasons[0]}", "sshd")
        if not self._account and (closure := _closure_of(self.admin)):
            return closure
        if self._keys and not set(self._keys) <= set(_usable_keys(self.admin)):
            return Objection(f"a key of {self.admin}'s would no longer log in", "keys")
        if any(could and not can for could, can in zip(self._sudo, self._ask_sudo())):
            return Objection(f"{self.admin} could no longer use sudo as before", "sudo")
        return None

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
            if key == "listenaddress":
                is_kept = _is_served(after[key]) or not _is_served(before[key])
            elif key == "authorizedkeysfile":
                is_kept = set(before[key][:1]) <= set(after[key])
            else:
                is_kept = after[key] in (before[key], ["none"], ["any"], ["publickey"] if self.by_key else None)
            if not is_kept:
                yield f"{key} {' '.join(after[key])}"


def _is_served(addresses: list[str]) -> bool:
    """Tell whether sshd would listen where this login came in."""
    _, _, local, port = _connection()
    own = [f"[{local}]", "[::]"] if ":" in local else [local, "0.0.0.0"]
    return any(f"{address}:{port}" in addresses for address in own)


def _closure_of(user: str) -> Objection | None:
    """Say what closes an account to every login, whatever sshd allows."""
    shell = account_of(user).pw_shell or "/bin/sh"
    if shell.endswith(("/nologin", "/false")) or not os.path.exists(shell):
        return Objection(f"{user}'s shell would be {shell}", "account")
    if user != "root" and os.path.exists("/etc/nologin"):
        return Objection("/etc/nologin would keep everybody but root out", "pam")
    with contextlib.suppress(OSError), open("/etc/shadow", errors="replace") as shadow:
        for expiry in (line.split(":")[7] for line in shadow if line.startswith(f"{user}:")):
            if expiry.isdigit() and int(expiry) <= time.time() / 86400:
                return Objection(f"{user}'s account would have expired", "account")
    return None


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
