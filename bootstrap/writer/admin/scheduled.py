"""Setting aside what cron, at and systemd would start for a member who is shut out, and putting it back."""

from __future__ import annotations

import contextlib
import glob
import os
import pwd
import signal

from .account_files import SET_ASIDE, SPOOLS, restorable_work, scheduled_work
from .accounts import Accounts


def set_aside(user: str, accounts: Accounts) -> bool:
    uid = None
    with contextlib.suppress(KeyError):
        uid = pwd.getpwnam(user).pw_uid
    work = scheduled_work(_files_below(*SPOOLS), user, uid)
    if "lingering services" in work.values() and not accounts.pretends:
        _end_services(uid)
    for path in work:
        accounts.run("install", "--directory", "--mode=700", SET_ASIDE, f"{SET_ASIDE}/{user}{os.path.dirname(path)}")
        accounts.run("mv", "--backup=numbered", "--", path, f"{SET_ASIDE}/{user}{path}")
    return bool(work)


def put_back(user: str, accounts: Accounts) -> bool:
    if not os.path.isdir(f"{SET_ASIDE}/{user}"):
        return False
    places = restorable_work(_files_below(*SPOOLS, SET_ASIDE), user)
    for place in places:
        accounts.run("mkdir", "--parents", os.path.dirname(place))
        accounts.run("mv", "--no-clobber", "--", f"{SET_ASIDE}/{user}{place}", place)
    return bool(places)


def _files_below(*tops: str) -> dict[str, int]:
    """Give each file's owner."""
    paths = (os.path.join(folder, name) for top in tops for folder, _, names in os.walk(top) for name in names)
    owners = {}
    for path in paths:
        with contextlib.suppress(FileNotFoundError):
            owners[path] = os.lstat(path).st_uid
    return owners


def _end_services(uid: int | None) -> None:
    """A user's own systemd stops its services when it is told to end. What they started by hand goes on."""
    for path in glob.glob("/proc/[0-9]*/status"):
        with contextlib.suppress(OSError), open(path, errors="replace") as file:
            status = dict(line.partition(":")[::2] for line in file)
            if status["Name"].strip() == "systemd" and int(status["Uid"].split()[0]) == uid:
                os.kill(int(path.split("/")[2]), signal.SIGTERM)
