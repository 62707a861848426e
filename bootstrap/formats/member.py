"""One row of a roster."""

from typing import Literal

from msgspec import Struct

ARCHIVE = "archive"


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
