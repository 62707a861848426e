"""One row of a roster."""

from collections.abc import Iterable
from typing import Literal

import msgspec
from msgspec import Struct, structs

from bootstrap.writer import digest

ARCHIVE = "archive"
# Machines keep the hash of a roster, so a field that format 1 lacked counts only where it is filled in.
_HASHED_IF_FILLED = ("formerly", "handover")


class Member(Struct, frozen=True, kw_only=True):
    user: str
    name: str = ""
    email: str = ""
    uid: int | None = None
    groups: tuple[str, ...] = ()
    # Public keys, one on each line.
    key: str = ""
    shell: str = ""
    sudo: bool = False
    expires: str | None = None
    status: Literal["active", "left"] = "active"
    # Hosts, groups of hosts or patterns. With none, it is all of them.
    hosts: tuple[str, ...] = ()
    # Where they have sudo, if that is not everywhere.
    sudo_hosts: tuple[str, ...] = ()
    # Addresses at which further keys are published.
    published: tuple[str, ...] = ()
    # The user name that they had before.
    formerly: str = ""
    # Who gets a copy of their data once they have left: another member, or "archive".
    handover: str = ""


def roster_hash(members: Iterable[Member]) -> str:
    rows = [
        {key: value for key, value in structs.asdict(member).items() if value or key not in _HASHED_IF_FILLED}
        for member in members
    ]
    return digest(msgspec.json.encode(rows))[:16]
