"""Fabric, riding the open master.

Left to itself Fabric logs in through paramiko, which trusts any host key, misreads ssh configs, and would cost a second
factor. So the connection never opens, and its runner hands each command to `Host.run`.
"""

from typing import Any

import fabric
import invoke

from bootstrap.transport.host import Host, Reply
from bootstrap.transport.probe import deadline


class _MasterRunner(invoke.runners.Runner):  # type: ignore[misc]
    def __init__(self, context: "MasterConnection", inline_env: object = None) -> None:
        super().__init__(context)
        self.reply = Reply(0, b"", "")

    def start(self, command: str, shell: str, env: dict[str, str]) -> None:
        self.reply = self.context.master.run(command, self.opts["timeout"] or deadline())

    def start_timer(self, timeout: float) -> None:
        """`Host.run` keeps the deadline."""

    def read_proc_output(self, reader: Any) -> list[str]:
        # Whole, because invoke's own chunks split UTF-8 characters.
        return [self.reply.readable if reader == self.read_proc_stdout else self.reply.err]

    @property
    def process_is_finished(self) -> bool:
        return True

    @property
    def timed_out(self) -> bool:
        return False

    def returncode(self) -> int:
        return self.reply.status


class MasterConnection(fabric.Connection):  # type: ignore[misc]
    # Declared, because Fabric stores an unknown attribute in its config.
    master: Host | None = None

    def __init__(self, master: Host) -> None:
        settings = {
            "load_ssh_configs": False,
            "runners": {"remote": _MasterRunner},
            "run": {"in_stream": False, "hide": True, "warn": True},
        }
        super().__init__("labstrap", config=fabric.Config(lazy=True, overrides=settings))
        self.master = master

    def open(self) -> None:
        """The master is open already."""
