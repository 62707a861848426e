"""Starting, stopping and restarting a service, under systemd or through its init script."""

from __future__ import annotations

import glob
import os
import subprocess
import tempfile

from ..disk import Disk, LeftAlone
from .account_files import RESTARTS

_ENVIRONMENT = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C.UTF-8"}


class Service:
    def __init__(self, name: str, disk: Disk, pretends: bool) -> None:
        self.name, self.disk, self.pretends = name, disk, pretends
        self._has_systemd = os.path.isdir("/run/systemd/system")
        # It is there from before a file's change until the restart, so that a killed run loses none.
        self._mark = f"{RESTARTS}/{name}"

    def note_restart(self) -> None:
        if not os.path.exists(self._mark):
            self.disk.make_directories(RESTARTS, 0o755)
            self.disk.write(self._mark, b"", None, 0o644, None)

    def restart_if_there(self) -> None:
        if self._exists():
            self.ensure("")
        else:
            self.disk.remove(self._mark)

    def ensure(self, state: str) -> bool:
        """With no state, it is only restarted if that is due."""
        is_running, is_stale = self._holds("is-active"), os.path.exists(self._mark)
        if state == "stopped":
            verbs = ["stop"] * is_running + ["disable"] * self._holds("is-enabled")
        else:
            verbs = ["enable"] if state and not self._holds("is-enabled") else []
            verbs += ["restart"] if is_running and is_stale else ["start"] if state and not is_running else []
        if self.pretends:
            return bool(verbs)
        if self._has_systemd and (verbs or is_stale):
            _run(["systemctl", "daemon-reload"])
        if (verbs or (is_stale and state != "stopped")) and not self._exists():
            raise LeftAlone(f"there is no service named {self.name}; correct the name, or install its package")
        for verb in verbs:
            status, said = _run(self._command(verb))
            if status:
                raise OSError(0, f"{self.name} does not {verb}: {' '.join(said.split()) or f'exit code {status}'}")
        self.disk.remove(self._mark)
        return bool(verbs) or is_stale

    def _exists(self) -> bool:
        return self._holds("cat") if self._has_systemd else os.path.exists(f"/etc/init.d/{self.name}")

    def _holds(self, question: str) -> bool:
        if self._has_systemd:
            return not _run(["systemctl", question, "--", self.name])[0]
        if question == "is-enabled":
            return bool(glob.glob(f"/etc/rc[2-5].d/S??{self.name}"))
        return self._exists() and not _run(self._command("status"))[0]

    def _command(self, verb: str) -> list[str]:
        if self._has_systemd:
            return ["systemctl", verb, "--", self.name]
        if verb in ("enable", "disable"):
            return ["sh", "-c", 'update-rc.d "$0" defaults && update-rc.d "$0" "$1"', self.name, verb]
        return [f"/etc/init.d/{self.name}", verb]


def _run(argv: list[str]) -> tuple[int, str]:
    # Not a pipe, which a daemon would keep open.
    with tempfile.TemporaryFile() as said:
        try:
            status = subprocess.call(
                argv, stdin=subprocess.DEVNULL, stdout=said, stderr=said, env=_ENVIRONMENT, cwd="/", timeout=100
            )
        except subprocess.TimeoutExpired:
            return 1, "it did not answer within 100 seconds"
        said.seek(0)
        return status, said.read().decode(errors="replace")
