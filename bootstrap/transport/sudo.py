"""Working as root through sudo. A password travels on stdin only."""

import shlex
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from bootstrap.transport import probe
from bootstrap.transport.host import Host, send

# -k, so that sudo reads the password every time, and the shell never gets it.
_WITH_PASSWORD, _WITHOUT = ("sudo", "-S", "-k", "-H", "--prompt="), ("sudo", "-n", "-H")
# Ansible knows its prompt only at the start of a line, and sudo-rs puts words before it. So it gets a line of its own.
_FOR_ANSIBLE = r"""sh -c 'prompt=$(printf "\n%s" "$2"); shift 2; exec sudo -H -S -p "$prompt" "$@"' sudo"""
_NOT_FOUND = 127


class SudoHost(Host):
    def __init__(self, host: Host, password: str | None = None) -> None:
        self.host = host
        self.sudo_password = password

    def shell_argv(self, prefix: Sequence[str] = ()) -> list[str]:
        return self.host.shell_argv(_WITHOUT if self.sudo_password is None else _WITH_PASSWORD)

    def environment(self) -> dict[str, str]:
        return self.host.environment()

    def ansible_variables(self) -> dict[str, str]:
        asked = {} if self.sudo_password is None else {"ansible_become_exe": _FOR_ANSIBLE, "ansible_become_flags": ""}
        return self.host.ansible_variables() | {"ansible_become": "yes"} | asked

    def start(self) -> "subprocess.Popen[bytes]":
        process = super().start()
        if self.sudo_password is not None:
            send(process, f"{self.sudo_password}\n")
        return process


class Denial(NamedTuple):
    # In sudo's own words, which differ from one sudo to the next.
    said: str
    is_installed: bool = True


def refusal(host: Host, password: str | None) -> Denial | None:
    """None if this account will do. A wrong password is tried only once."""
    script = "sudo -n -k true"
    if password is not None:
        script = f"printf '%s\\n' {shlex.quote(password)} | {' '.join(_WITH_PASSWORD)} true"
    reply = host.run(f"command -v sudo >/dev/null || exit {_NOT_FOUND}\n{script} 2>&1", probe.deadline())
    if reply.status == _NOT_FOUND:
        return Denial("it is not installed", is_installed=False)
    lines = [line.removeprefix("sudo: ").rstrip(". ") for line in reply.readable.splitlines()]
    return Denial("; ".join(filter(None, lines)) or "sudo failed") if reply.status else None
