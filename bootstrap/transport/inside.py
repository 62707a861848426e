"""A shell that a command on another host starts, such as a step of a job or `kubectl exec`."""

import shlex
import subprocess
from collections.abc import Sequence

from bootstrap.transport import probe
from bootstrap.transport.host import Host, read_until, send
from bootstrap.transport.login_shell import keeping_stdin


class Inside(Host):
    def __init__(self, outer: Host, command: str, login_shell: bool = True) -> None:
        self.outer = outer
        self.command = command
        self.login_shell = login_shell

    def shell_argv(self, prefix: Sequence[str] = ()) -> list[str]:
        return self.outer.shell_argv()

    def environment(self) -> dict[str, str]:
        return self.outer.environment()

    def start(self) -> "subprocess.Popen[bytes]":
        process = self.outer.start()
        script = f"echo @@entering; {self.command}"
        send(process, f"exec {keeping_stdin(script) if self.login_shell else shlex.join(['sh', '-c', script])}\n")
        # Only now, or the outer shell would read ahead into what is meant for the inner one.
        read_until(process, rb"@@entering\n", probe.deadline())
        return process
