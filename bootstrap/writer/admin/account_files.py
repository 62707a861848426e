"""Where a member's rights are written on a machine, and how."""

from __future__ import annotations

import datetime
import os
import re
from typing import Mapping

# The expiry of somebody who has left: the day after the epoch, as 0 is ambiguous.
LEFT = "1"
FIRST_UID = 1000
NOBODY = 65534
GRANTS = "/etc/labstrap/members"
RESTARTS = "/var/lib/labstrap/restart"
PROVED_GPUS = "/var/lib/labstrap/gpus"
RENUMBERING = "/var/lib/labstrap/renumbering.json"
ROSTERS = "/etc/labstrap/rosters"
# Where cron, at and systemd keep what they start for a user, and where that lies while the user is shut out.
SPOOLS = ("/var/spool/cron", "/var/spool/at", "/var/lib/systemd/linger")
SET_ASIDE = "/var/lib/labstrap/left"
# The names of the processes that serve a login.
LOGIN_SERVERS = "sshd|sshd-session|mosh-server|dropbear"
SSHD_CONFIG = "/etc/ssh/sshd_config"
# For grep -E and for Python. Only a pattern that takes in our files counts.
INCLUDES_DROP_INS = r"^\s*Include\s+(\S+\s+)*(/etc/ssh/)?sshd_config\.d/(labstrap-)?\*(\.conf)?(\s|$)"


def expiry_days(date: str) -> str:
    """As /etc/shadow has it."""
    return str((datetime.date.fromisoformat(date) - datetime.date(1970, 1, 1)).days) if date else ""


def has_expired(date: str) -> bool:
    return "" < date <= datetime.date.today().isoformat()


def grant_path(lab: str, user: str) -> str:
    """The record of what a lab's roster gave a member, for whichever admin comes next."""
    return f"{GRANTS}/{lab}.{user}"


def sudo_rule(user: str, is_local: bool) -> str:
    # A local account has no password to give.
    return f'"{user}" ALL=(ALL) {"NOPASSWD: " if is_local else ""}ALL\n'


def sudoers_path(lab: str, user: str) -> str:
    # sudo skips a file whose name has a dot.
    return f"/etc/sudoers.d/labstrap-{lab}+{user.replace('.', '%')}"


def user_in_title(title: str) -> str:
    """Whom one of sshd's processes serves."""
    found = re.fullmatch(r"sshd(?:-session)?: ([^@ ]+)(@.*)?", title.strip())
    return found[1] if found else ""


def scheduled_work(spooled: Mapping[str, int], user: str, uid: int | None) -> dict[str, str]:
    """Say, by path, what each of a user's spooled files is. `spooled` has each file's owner."""
    named = {
        f"/var/spool/cron/crontabs/{user}": "a crontab",
        f"/var/spool/cron/{user}": "a crontab",
        f"/var/lib/systemd/linger/{user}": "lingering services",
    }
    found = {path: kind for path, kind in named.items() if path in spooled}
    for path, owner in spooled.items():
        if owner == uid and os.path.dirname(path) in ("/var/spool/cron/atjobs", "/var/spool/at"):
            found[path] = "at jobs"
    return found


def restorable_work(spooled: Mapping[str, int], user: str) -> list[str]:
    """List the places of what was set aside for a user, where nothing new lies now."""
    folder = f"{SET_ASIDE}/{user}"
    places = (path[len(folder) :] for path in spooled if path.startswith(f"{folder}/") and not path.endswith("~"))
    return [place for place in places if place not in spooled]
