"""What a resource can ask about a machine, and the answers."""

from collections.abc import Callable, Hashable
from typing import Any

from msgspec import Struct

MAX_CONTENT = 8_000_000


class Look(Struct, frozen=True):
    """What is at a path. Answered with an Entry."""

    path: str
    follow: bool = True
    read: bool = False


class Ask(Struct, frozen=True):
    """A read-only POSIX sh script for the host, and the path whose storage it touches. Answered with an Output."""

    script: str
    touches: str = ""
    # Functions that the script calls. They are sent once, however many scripts use them.
    library: str = ""
    # It is a burden to the site, so its answer serves for a day. The script fails if it could not ask.
    is_daily: bool = False


class Call(Struct, frozen=True):
    """A read-only function to call on the laptop. Answered with what it returns."""

    function: Callable[..., Any]
    arguments: tuple[Hashable, ...] = ()


Query = Look | Ask | Call


class Entry(Struct, kw_only=True):
    # "file", "directory", "link" or "special"; else "absent" or "unreadable".
    kind: str
    mode: int = 0
    uid: int = -1
    gid: int = -1
    group: str = ""
    # Set for a symlink, whether or not it was followed.
    target: str = ""
    content: bytes = b""
    # Whether it could be replaced or, when absent, created.
    writable: bool = False
    # When absent or unreadable: the nearest parent that exists.
    anchor: str = ""
    problem: str = ""

    @property
    def absent(self) -> bool:
        return self.kind == "absent"


class Output(Struct):
    status: int
    text: str


class NoAnswer(Struct):
    """The host did not get to this query."""

    problem: str
