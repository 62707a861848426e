"""Working as a member: root is nobody on a share, and must not trust what a member's folder holds."""

from __future__ import annotations

import json
import os
import pwd
import signal
from typing import Callable, TypeVar, cast

from ..disk import LeftAlone

# Anything that JSON can carry.
Result = TypeVar("Result")


class Stalled(OSError):
    """The work made no progress for too long, as on a hung share."""


def account_of(user: str) -> pwd.struct_passwd:
    try:
        return pwd.getpwnam(user)
    except KeyError:
        raise LeftAlone(f"there is no account named {user}") from None


def as_user(user: str, work: Callable[[], Result]) -> Result:
    """Runs `work` in a child with only that user's rights, and passes on what it returns or raises."""
    account = account_of(user)
    reading, writing = os.pipe()
    # The watch on a stalled share passes to the child, which does not inherit it.
    patience = signal.alarm(0)
    child = os.fork()
    if child == 0:
        try:
            signal.alarm(patience)
            with open(writing, "wb") as answer:
                answer.write(json.dumps(_attempt(account, work)).encode())
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        said = pipe.read()
    status = os.waitpid(child, 0)[1]
    if os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGALRM:
        raise Stalled(0, "its storage does not answer")
    signal.alarm(patience)
    kind, *details = json.loads(said) if said else ["error", 0, "the work was killed"]
    if kind == "done":
        return cast(Result, details[0])
    raise LeftAlone(*details) if kind == "left_alone" else OSError(*details)


def _attempt(account: pwd.struct_passwd, work: Callable[[], object]) -> list[object]:
    try:
        os.initgroups(account.pw_name, account.pw_gid)
        os.setgid(account.pw_gid)
        os.setuid(account.pw_uid)
        os.umask(0o022)
        os.chdir("/")
        return ["done", work()]
    except LeftAlone as reason:
        return ["left_alone", str(reason)]
    except OSError as error:
        return ["error", error.errno, error.strerror, error.filename]
