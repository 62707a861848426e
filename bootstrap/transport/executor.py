"""Acting on the laptop or the host without Ansible: for clients that prompt, and for whatever handles a secret."""

import signal
import subprocess
from collections.abc import Sequence

from bootstrap.formats import quoting
from bootstrap.transport.host import Host, HostLost, SshHost, explain_loss
from bootstrap.transport.queries import Output
from bootstrap.writer import Item, LocalDisk, Outcome, Writer

_SSH_FAILED = 255


class Laptop(Host):
    def shell_argv(self, prefix: Sequence[str] = ()) -> list[str]:
        return ["sh", "-s"]


def hand_over(host: Host, script: str, has_tty: bool) -> int:
    """Runs a script of any length with the person's own stdin and stdout, and returns its exit code."""
    argv = ["sh", "-c", script]
    if isinstance(host, SshHost):
        line = quoting.for_any_shell(script)
        argv = ["ssh", *host.riding_options(), "-qt" if has_tty else "-qT", "labstrap", line]
    with subprocess.Popen(argv, env=host.environment()) as process:
        try:
            code = process.wait()
        except KeyboardInterrupt:
            process.send_signal(signal.SIGHUP)
            raise
    if code == _SSH_FAILED and isinstance(host, SshHost) and not host.is_open():
        raise HostLost(explain_loss(""))
    return 128 - code if code < 0 else code


class Executor:
    def __init__(self, host: Host, backups: str) -> None:
        self.host = host
        self.backups = backups

    def run(self, script: str, seconds: float = 60) -> Output:
        """The script travels on stdin, so a secret that only the shell's builtins touch is in no argv."""
        script = f"exec 2>&1\n{script}"
        if isinstance(self.host, Laptop):
            reply = self.host.run(script, seconds)
            return Output(reply.status, reply.readable)
        from bootstrap.transport import fabric_tasks

        return fabric_tasks.run(self.host, script, seconds)

    def attend(self, script: str) -> int:
        """Run a script with the person's terminal, and return its exit code."""
        argv = ["sh", "-c", script]
        if isinstance(self.host, SshHost):
            argv = ["ssh", *self.host.riding_options(), "-qt", "labstrap", quoting.for_any_shell(script)]
        return subprocess.run(argv, stdout=2, env=self.host.environment()).returncode

    def apply(self, item: Item) -> Outcome:
        if item["kind"] == "script":
            done = self.run(item["script"], item.get("seconds", 60))
            return Outcome(item["id"], "failed", done.text) if done.status else Outcome(item["id"], "changed")
        if isinstance(self.host, Laptop):
            return Writer(LocalDisk(), self.backups).apply(item)
        from bootstrap.transport import fabric_tasks

        return fabric_tasks.write_files(self.host, [item], self.backups, [])[0]
