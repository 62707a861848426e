"""The one schedule of this account, as it is stored."""

import contextlib
import os
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from bootstrap import locations
from bootstrap.errors import Refusal
from bootstrap.state import lock, store

FORMAT = 1
DAY = 24 * 60
# What labstrap and its clients need, and a timer does not provide.
_KEPT = (
    "HOME PATH PYTHONPATH XDG_STATE_HOME XDG_CONFIG_HOME XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS SSH_AUTH_SOCK"
    " SSL_CERT_FILE LABSTRAP_DEADLINE LABSTRAP_LOCAL_HOME"
)
# A socket whose name is new at each login: ssh-agent's, sshd's, launchd's or VS Code's. The trial must not count on it,
# and it must not hide the one that launchd or systemd passes.
_TEMPORARY_AGENT = re.compile(
    r"^(/private)?/tmp/|/ssh-\w+/agent\.\d+$|/\.ssh/agent/s\.|/com\.apple\.launchd\.|/vscode-ssh-auth-"
)


class Schedule(Struct, kw_only=True):
    format: int = FORMAT
    timer: str
    minutes: int
    # With none, all setups, including later ones.
    names: list[str] = []
    channels: list[str] = []
    # The format of each report file, by its path.
    reports: dict[str, str] = {}
    # The setups whose profiles are rehearsed, and whether with their commands.
    tests: list[str] = []
    runs_commands: bool = False
    last_run: str = ""
    # Why the last run could not deliver or write something.
    problems: list[str] = []


def path_of(name: str) -> Path:
    return locations.state_directory() / "schedule" / name


def launcher() -> Path:
    return path_of("check")


def load() -> Schedule | None:
    path = path_of("settings.json")
    try:
        schedule = msgspec.json.decode(path.read_bytes(), type=Schedule)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        next_step = "Run `labstrap schedule remove`, and install it again."
        raise Refusal(f"{path} is damaged: {error}", next_step=next_step) from None
    if schedule.format != FORMAT:
        raise Refusal(f"{path} has format {schedule.format}, from a newer labstrap", next_step="Upgrade labstrap.")
    return schedule


def save(schedule: Schedule) -> None:
    store.write_private(path_of("settings.json"), msgspec.json.format(msgspec.json.encode(schedule), indent=1))


def write_launcher() -> None:
    """What the timer starts. Every timer then needs to carry only one path."""
    kept = {name: os.environ[name] for name in _KEPT.split() if os.environ.get(name)}
    if _TEMPORARY_AGENT.search(kept.get("SSH_AUTH_SOCK", "")):
        del kept["SSH_AUTH_SOCK"]
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in kept.items())
    command = f'exec {shlex.quote(sys.executable)} -P -m bootstrap schedule run "$@" </dev/null'
    script = f"#!/bin/sh\n# Written by `labstrap schedule`.\n{exports}{command}\n"
    store.write_private(launcher(), os.fsencode(script), 0o700)


def forget() -> None:
    for name in ("settings.json", "check", "webhook", "lock", "log"):
        path_of(name).unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        launcher().parent.rmdir()


@contextlib.contextmanager
def run_lock() -> Iterator[bool]:
    """Hold the scheduled check's lock. Yields False if another scheduled check has it."""
    taken = lock.try_to_lock(path_of("lock"))
    try:
        yield taken is not None
    finally:
        if taken:
            taken.release()
