"""Groups and accounts, through the system's own tools. Nothing here deletes one."""

from __future__ import annotations

import contextlib
import grp
import os
import pwd
import shlex
import subprocess
from typing import Callable

from ..disk import LeftAlone
from ..schema import Item
from .account_files import FIRST_UID, LEFT, expiry_days


class Accounts:
    def __init__(self, pretends: bool, on_edit: Callable[[str, bytes, bytes], object] | None = None) -> None:
        self.pretends, self.on_edit = pretends, on_edit

    def ensure_group(self, item: Item) -> bool:
        name, gid = str(item["name"]), item.get("gid")
        with contextlib.suppress(KeyError):
            return not grp.getgrnam(name)
        if gid is None:
            raise LeftAlone(f"the directory does not know the group {name} yet")
        options = ["--gid", str(gid)]
        if item.get("any_gid") and any(group.gr_gid == gid for group in grp.getgrall()):
            options = ["--system"] if int(gid) < FIRST_UID else []
        self.run("groupadd", *options, "--", name)
        return True

    def ensure_account(self, item: Item) -> bool:
        try:
            account = pwd.getpwnam(item["user"])
        except KeyError:
            # A directory that has forgotten them leaves their name in the machine's groups.
            return self._join(item, []) if item.get("left") else self._create(item)
        if account.pw_uid < FIRST_UID or item.get("uid", account.pw_uid) != account.pw_uid:
            raise LeftAlone(f"{item['user']} has the uid {account.pw_uid} here")
        options = self._differences(item, account) if item.get("local") else []
        if options:
            self.run("usermod", *options, "--", item["user"])
        return self._join(item, os.getgrouplist(account.pw_name, account.pw_gid)) or bool(options)

    def lock(self, user: str) -> None:
        self.run("usermod", "--lock", "--expiredate", LEFT, "--", user)

    def take_out(self, user: str, group: str) -> None:
        """An earlier item may have done it."""
        self._join({"user": user, "former_groups": [group]}, [])

    def run(self, *argv: str) -> None:
        if self.on_edit:
            self.on_edit("accounts and groups", b"", f"{shlex.join(argv)}\n".encode())
        if self.pretends:
            return
        environment = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C.UTF-8"}
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, env=environment)
        if done.returncode:
            # Without its name before a colon, since what follows "gpasswd:" would be masked as a password.
            said = done.stderr.decode(errors="replace").replace(f"{argv[0]}: ", "").strip()
            raise OSError(0, f"{argv[0]} failed ({said or done.returncode})")

    def _create(self, item: Item) -> bool:
        if not item.get("local"):
            raise LeftAlone(f"the directory does not know {item['user']} yet")
        # No password, but not locked either: without PAM, sshd refuses a locked account's keys.
        options = ["--no-create-home", "--no-log-init", "--no-user-group", "--password", "*", "--uid", str(item["uid"])]
        options += [
            "--gid",
            item["groups"][0],
            "--groups",
            ",".join(item["groups"]),
            "--comment",
            item.get("name") or "",
        ]
        options += ["--shell", self._shell(item.get("shell") or "/bin/bash"), "--expiredate", item.get("expires") or ""]
        self.run("useradd", *options, "--", item["user"])
        return True

    def _differences(self, item: Item, account: pwd.struct_passwd) -> list[str]:
        with open("/etc/shadow", errors="replace") as shadow:
            fields = next((line.split(":") for line in shadow if line.startswith(f"{item['user']}:")), None)
        if fields is None:
            raise LeftAlone(f"{item['user']} is not a local account")
        if item.get("left"):
            return [] if fields[7] == LEFT else ["--lock", "--expiredate", LEFT]
        options = ["--unlock"] if fields[7] == LEFT and fields[1][:1] == "!" and fields[1][1:] else []
        if fields[7] != expiry_days(item.get("expires") or ""):
            options += ["--expiredate", item.get("expires") or ""]
        if item.get("shell", account.pw_shell) != account.pw_shell:
            options += ["--shell", self._shell(str(item["shell"]))]
        if item.get("name", account.pw_gecos) not in (account.pw_gecos, account.pw_gecos.partition(",")[0]):
            options += ["--comment", str(item["name"])]
        return options

    def _join(self, item: Item, gids: list[int]) -> bool:
        """Only the machine's own groups can be changed here, and not a directory's."""
        with open("/etc/group", errors="replace") as file:
            rows = [line.rstrip("\n").split(":") for line in file if line.count(":") == 3]
        listed = [name for name, _, _, users in rows if item["user"] in users.split(",")]
        changes = [
            ("--add", name) for name, _, gid, _ in rows if name in item.get("groups", ()) and int(gid) not in gids
        ]
        changes += [
            ("--delete", name) for name in listed if item.get("left") or name in (item.get("former_groups") or ())
        ]
        for flag, name in changes:
            self.run("gpasswd", flag, item["user"], name)
        return bool(changes)

    def _shell(self, shell: str) -> str:
        if not os.path.exists(shell) and not self.pretends:
            raise LeftAlone(f"the shell {shell} is not installed")
        return shell
