"""The running sshd: its configuration, its reload, and the connections that it serves."""

from __future__ import annotations

import contextlib
import glob
import os
import pwd
import re
import shutil
import signal
import subprocess
import time
from typing import Collection

from .account_files import LOGIN_SERVERS, SSHD_CONFIG, user_in_title


def program() -> str:
    return shutil.which("sshd", path="/usr/sbin:/sbin:/usr/bin:/usr/local/sbin") or "sshd"


def config_path() -> str:
    """Give the file that the running sshd reads."""
    named = re.search(r" -f ?(/\S+)", _title(_listener()))
    return named[1] if named else SSHD_CONFIG


def is_listening() -> bool:
    return bool(_listener())


def ask(*options: str) -> tuple[int, str]:
    """What sshd says of the configuration that the running one reads."""
    argv = [program(), "-f", config_path(), *options]
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    return done.returncode, (done.stderr if done.returncode else done.stdout).decode(errors="replace").strip()


def complaint() -> str:
    """sshd ends if it is told to reload a broken file."""
    status, said = ask("-t") if _listener() else (0, "")
    return said or "sshd -t fails" if status else ""


def reload() -> None:
    """Returns once it listens again, since until then it would miss a second signal."""
    if (pid := _listener()) and not complaint():
        started = os.stat("/run/sshd.pid").st_mtime_ns
        os.kill(pid, signal.SIGHUP)
        for _ in range(100):
            with contextlib.suppress(OSError):
                if os.stat("/run/sshd.pid").st_mtime_ns != started:
                    return
            time.sleep(0.05)


def connections(users: Collection[str]) -> list[int]:
    """By title too, since a directory may have forgotten the account."""
    uids, found = set(), []
    for user in users:
        with contextlib.suppress(KeyError):
            uids.add(pwd.getpwnam(user).pw_uid)
    for path in glob.glob("/proc/[0-9]*/status") if users else ():
        with contextlib.suppress(OSError), open(path, errors="replace") as file:
            status, pid = dict(line.partition(":")[::2] for line in file), int(path.split("/")[2])
            if re.fullmatch(LOGIN_SERVERS, status["Name"].strip()) and (title := _title(pid)):
                uid = int(status["Uid"].split()[0])
                found += [pid] if uid and (uid in uids or user_in_title(title) in users) else []
    return found


def end_connections(users: Collection[str]) -> None:
    for _ in range(20):
        if not (pids := connections(users)):
            return
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.05)


def end_connection_of_root(pid: int) -> None:
    """The number may have gone to another process since the look."""
    if user_in_title(_title(pid)) == "root":
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def _listener() -> int:
    with contextlib.suppress(OSError, ValueError), open("/run/sshd.pid") as file:
        pid = int(file.read())
        if os.path.basename(os.readlink(f"/proc/{pid}/exe")).startswith("sshd"):
            return pid
    return 0


def _title(pid: int) -> str:
    with contextlib.suppress(OSError), open(f"/proc/{pid}/cmdline", errors="replace") as file:
        return file.read().replace("\0", " ").strip()
    return ""
