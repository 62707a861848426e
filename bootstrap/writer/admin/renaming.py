"""Giving an account another name. Each step tells by itself whether it is due, so a killed run is finished later."""

from __future__ import annotations

import contextlib
import grp
import os
import pwd

from ..disk import LeftAlone, LocalDisk
from ..schema import Item
from .account_files import SPOOLS, grant_path, sudoers_path
from .accounts import Accounts
from .privileges import as_user
from .renumbering import has_processes


def rename(item: Item) -> bool:
    old, new, accounts, disk = str(item["name"]), item["user"], Accounts(pretends=False), LocalDisk()
    if _account(old):
        if _account(new):
            raise LeftAlone(f"both {old} and {new} have an account here")
        if has_processes(old):
            raise LeftAlone(f"an account cannot be renamed under a running program, and {old} has one")
        accounts.run("usermod", "--login", new, "--", old)
    if account := _account(new):
        with contextlib.suppress(KeyError):
            if grp.getgrgid(account.pw_gid).gr_name == old:
                accounts.run("groupmod", "--new-name", new, "--", old)
        if os.path.basename(account.pw_dir) == old:
            if has_processes(new):
                raise LeftAlone(f"a home cannot be renamed under a running program, and {new} has one")
            _move_folder(account.pw_dir, new)
            accounts.run("usermod", "--home", os.path.join(os.path.dirname(account.pw_dir), new), "--", new)
        if homes := item.get("share_home"):
            _move_folder(f"{homes}/{old}", new)
    for folder in (*SPOOLS, "/var/spool/cron/crontabs"):
        if os.path.isfile(f"{folder}/{old}") and not os.path.lexists(f"{folder}/{new}"):
            disk.rename(f"{folder}/{old}", f"{folder}/{new}")
    disk.remove(sudoers_path(item["lab"], old))
    disk.remove(grant_path(item["lab"], old))
    return True


def _account(user: str) -> pwd.struct_passwd | None:
    with contextlib.suppress(KeyError):
        return pwd.getpwnam(user)
    return None


def _move_folder(path: str, user: str) -> None:
    """A link stays under the old name, since environments and scripts hold that path."""
    target = os.path.join(os.path.dirname(path), user)

    def move() -> None:
        if not os.path.islink(path) and os.path.isdir(path):
            if os.path.lexists(target):
                raise LeftAlone(f"{target} is in the way of {path}")
            os.rename(path, target)
        if os.path.isdir(target) and not os.path.lexists(path):
            os.symlink(user, path)

    try:
        as_user(user, move)
    except PermissionError:
        try:
            move()
        except PermissionError:
            raise LeftAlone(f"only the file server's admin can rename {path} to {target}") from None
