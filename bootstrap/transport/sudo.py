"""Working as root through sudo. A password travels on stdin only."""

import shlex
import subprocess
from collections.abc import Sequence

from bootstrap.transport import probe
from bootstrap.transport.host import Host, send

# -k, so that sudo reads the password every time, and the shell never gets it.
_WITH_PASSWORD, _WITHOUT = ("sudo", "-S", "-k", "-H", "--prompt="), ("sudo", "-n", "-H")


class SudoHost(Host):
    def __init__(self, host: Host, password: str | None = None) -> None:
        self.host = host
        self.sudo_password = password

    def shell_argv(self, prefix: Sequence[str] = ()) -> list[str]:
        return self.host.shell_argv(_WITHOUT if self.sudo_password is None else _WITH_PASSWORD)

    def environment(self) -> dict[str, str]:
        return self.host.environment()

    def ansible_variables(self) -> dict[str, str]:
        return self.host.ansible_variables() | {"ansible_become": "yes"}

    def start(self) -> "subprocess.Popen[bytes]":
        process = super().start()
        if self.sudo_password is not None:
            send(process, f"{self.sudo_password}\n")
        return process


def refusal(host: Host, password: str | None) -> str:
    """What sudo says against this account; empty if it will do. A wrong password is tried only once."""
    script = "LC_ALL=C sudo -n -k true"
    if password is not None:
        script = f"printf '%s\\n' {shlex.quote(password)} | LC_ALL=C {' '.join(_WITH_PASSWORD)} true"
    reply = host.run(script, probe.deadline())
    lines = [line for line in reply.err.splitlines() if "sudo" in line or "Sorry" in line]
    return (lines or ["sudo failed"])[-1].removeprefix("sudo: ") if reply.status else ""
