"""Running a shell script on a host: over the open ssh master, or on this machine."""

import contextlib
import os
import random
import re
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar, NamedTuple, TypeVar

from bootstrap.formats.wording import last_lines
from bootstrap.transport.channel import Channel, Closed, Silent
from bootstrap.waiting import wait_until

_BEGIN, _END = b"@@labstrap-begin@@", b"@@labstrap-end@@"
_SSH_FAILED = 255
_REFUSED = "Session open refused"
_PAUSES_FOR_ROOM = (0.1, 0.2, 0.4, 0.8, 1, 1, 1, 1, 2, 2)
T = TypeVar("T")


class HostLost(Exception):
    """The connection ended or stopped answering."""


class SessionRefused(HostLost):
    """The host allows no further session on the shared connection."""


class StartupBlocks(HostLost):
    """A start-up file keeps commands from running. The text names its line."""


class Reply(NamedTuple):
    status: int
    out: bytes
    err: str
    # What the account's start-up files printed before the script began.
    noise: str = ""

    @property
    def text(self) -> str:
        """The output, in which a file's name keeps its bytes."""
        return os.fsdecode(self.out)

    @property
    def readable(self) -> str:
        """The output, for a person or a report."""
        return self.out.decode(errors="replace")


class Host:
    sudo_password: str | None = None
    # It changes when a host has moved, as a pod can, so that a shell which is open there no longer counts.
    place = ""

    def shell_argv(self, prefix: Sequence[str] = ()) -> list[str]:
        """A command that runs the script on its stdin. Only `sh -s` means the same to bash, zsh, fish and tcsh."""
        raise NotImplementedError

    def ansible_variables(self) -> dict[str, str]:
        raise NotImplementedError

    def environment(self) -> dict[str, str]:
        return dict(os.environ)

    def runs_several_at_once(self) -> bool:
        return False

    def close_sessions_at_hand(self) -> None:
        """Give back the sessions that were opened early and have not been used."""

    def start(self) -> "subprocess.Popen[bytes]":
        pipe, environment = subprocess.PIPE, self.environment()
        folder = environment.get("HOME", "/")
        return subprocess.Popen(
            self.shell_argv(),
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            env=environment,
            cwd=folder if os.path.isdir(folder) else "/",
            start_new_session=True,
        )

    def opening(self) -> bytes:
        """What comes before each script."""
        return b""

    def diagnose(self, status: int, deadline: float) -> None:
        """For a script that has ended unfinished. It may raise a more telling HostLost."""

    def with_room(self, attempt: Callable[[], T]) -> T:
        """`attempt` starts a session, which the host may refuse for the sake of another of labstrap's own."""
        return attempt()

    def run(self, script: str, deadline: float) -> Reply:
        return self.with_room(lambda: self._run(script, deadline))

    def _run(self, script: str, deadline: float) -> Reply:
        # As a function, the script is read whole before it runs, and nothing in it can eat the rest from stdin.
        framed = b"labstrap_script() (\n%b\n)\necho %b\nlabstrap_script </dev/null\nprintf '%b%%s\\n' $?\n" % (
            script.encode(errors="surrogateescape"),
            _BEGIN,
            _END,
        )
        with ended(self.start()) as process:
            try:
                out, err = process.communicate(self.opening() + framed, timeout=deadline)
            except subprocess.TimeoutExpired as timeout:
                out, err = timeout.stdout or b"", f"no answer within {deadline:.0f} seconds".encode()
        complaint = err.decode(errors="replace").strip()
        frame = re.match(rb"(.*?)%b\n(.*)%b(\d+)\n" % (_BEGIN, _END), out, re.DOTALL)
        if frame is None:
            if _BEGIN not in out:
                self.diagnose(process.returncode, deadline)
            raise loss(complaint or out.decode(errors="replace").strip())
        return Reply(int(frame[3]), frame[2], complaint, frame[1].decode(errors="replace").strip())


class LocalHost(Host):
    """`host: local`. LABSTRAP_LOCAL_HOME gives it a home apart from the laptop's, as the demo does."""

    def shell_argv(self, prefix: Sequence[str] = ()) -> list[str]:
        return [*prefix, "sh", "-s"]

    def environment(self) -> dict[str, str]:
        home = os.environ.get("LABSTRAP_LOCAL_HOME")
        return dict(os.environ) | ({"HOME": home} if home else {})

    def ansible_variables(self) -> dict[str, str]:
        return {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}


class CommandHost(Host):
    """Wherever a command leads that passes its stdin on to `sh -s`: another Host entry, a job or a pod."""

    def __init__(self, argv: Sequence[str]) -> None:
        self.argv = list(argv)

    def shell_argv(self, prefix: Sequence[str] = ()) -> list[str]:
        return self.argv

    def environment(self) -> dict[str, str]:
        # Not even a proxy's ssh may ask for a second login.
        kept = {name: value for name, value in os.environ.items() if name != "SSH_ASKPASS"}
        return kept | {"SSH_ASKPASS_REQUIRE": "never"}


class SshHost(Host):
    """A host behind an open master. Nothing here can ever start a login."""

    # By socket: sessions that were opened before they were needed.
    _at_hand: ClassVar[dict[str, list["subprocess.Popen[bytes]"]]] = {}

    def __init__(self, socket: str) -> None:
        self.socket = socket

    @contextlib.contextmanager
    def sessions_at_hand(self, count: int) -> Iterator[None]:
        """Open sessions now, for the next scripts that are run on this master."""
        with contextlib.ExitStack() as stack:
            stack.callback(self._at_hand.pop, self.socket, None)
            self._at_hand[self.socket] = [stack.enter_context(ended(self.start())) for _ in range(count)]
            yield

    def start(self) -> "subprocess.Popen[bytes]":
        # The host may have refused some, as with MaxSessions 1.
        with contextlib.suppress(LookupError):
            while (session := self._at_hand[self.socket].pop()).poll() is not None:
                pass
            return session
        return super().start()

    def with_room(self, attempt: Callable[[], T]) -> T:
        for pause in _PAUSES_FOR_ROOM:
            try:
                return attempt()
            except SessionRefused:
                self.close_sessions_at_hand()
                # Commands that were refused together must not all try again together.
                time.sleep(pause * random.uniform(0.5, 1.5))
        return attempt()

    def close_sessions_at_hand(self) -> None:
        with contextlib.suppress(LookupError):
            while True:
                with ended(self._at_hand[self.socket].pop()):
                    pass

    def runs_several_at_once(self) -> bool:
        """Whether the host has granted more than one of the sessions at hand."""
        return sum(each.poll() is None for each in self._at_hand.get(self.socket, ())) > 1

    def riding_options(self) -> list[str]:
        # Without a master ssh would quietly log in again; a proxy command that fails prevents that.
        options = ("ControlMaster=no", "ProxyCommand=false", "BatchMode=yes")
        return ["-F", os.devnull, "-S", self.socket.replace("%", "%%"), *(f"-o{option}" for option in options)]

    def shell_argv(self, prefix: Sequence[str] = ()) -> list[str]:
        return ["ssh", *self.riding_options(), "-T", "labstrap", " ".join([*prefix, "sh -s labstrap"])]

    def opening(self) -> bytes:
        # The test fails if a start-up file has read the first line, or has started a shell of its own.
        return b'labstrap_heard=$1%b[ "$labstrap_heard" = labstrap ] || exit\n' % (b"\n" * 20)

    def diagnose(self, status: int, deadline: float) -> None:
        if status < 0 or status == _SSH_FAILED:
            return
        from bootstrap.transport import startup

        with ended(self.start()) as process, contextlib.suppress(subprocess.TimeoutExpired):
            said = process.communicate(startup.script_for_any_shell(), timeout=deadline)[0].decode(errors="replace")
            if startup.RAN in said:
                raise StartupBlocks(startup.culprit(said) or "a start-up file starts a shell or waits for input")

    def ansible_variables(self) -> dict[str, str]:
        return {"ansible_connection": "ssh", "ansible_ssh_args": shlex.join(self.riding_options())}

    def is_open(self) -> bool:
        return os.path.exists(self.socket) and self.control("check")

    def stop(self) -> None:
        """Take no new sessions. The user's own that are running go on, and the master ends with the last."""
        self.control("stop")
        # The master removes its socket just after it has answered.
        wait_until(lambda: not os.path.exists(self.socket), 0.5, 0.01)

    def control(self, request: str, *options: str) -> bool:
        argv = ["ssh", *self.riding_options(), "-O", request, *options, "labstrap"]
        try:
            return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=5).returncode == 0
        except subprocess.TimeoutExpired:
            return False


def loss(complaint: str) -> HostLost:
    return _kind_of_loss(complaint)(explain_loss(complaint))


def _kind_of_loss(complaint: str) -> type[HostLost]:
    return SessionRefused if _REFUSED in complaint else HostLost


def explain_loss(complaint: str) -> str:
    if _REFUSED in complaint:
        return "the host allows no more sessions on the shared connection; close a terminal or editor that uses it"
    if "UNKNOWN port 65535" in complaint or not complaint:
        return "the shared connection has closed"
    return complaint.splitlines()[-1]


def send(process: "subprocess.Popen[bytes]", text: str) -> None:
    assert process.stdin is not None
    with contextlib.suppress(OSError):
        process.stdin.write(text.encode(errors="surrogateescape"))
        process.stdin.flush()


def read_until(process: "subprocess.Popen[bytes]", pattern: bytes, seconds: float) -> re.Match[bytes]:
    """Read from a process that stays. Raises HostLost with its last words if it ends or keeps silent."""
    channel, heard, end = Channel(process), b"", time.monotonic() + seconds
    try:
        while not (found := re.search(pattern, heard)):
            heard += channel.move(end - time.monotonic()).heard
    except (Silent, Closed):
        last_words = "\n".join(last_lines(heard.decode(errors="replace") + channel.complaint, 6))
        raise _kind_of_loss(last_words)(last_words or "the host stopped answering") from None
    return found


def drain(process: "subprocess.Popen[bytes]") -> None:
    """Discard what it prints from now on, so that a full pipe does not stop it."""

    def discard(descriptor: int) -> None:
        with open(descriptor, "rb", buffering=0) as pipe:
            while pipe.read(65536):
                pass

    for pipe in filter(None, (process.stdout, process.stderr)):
        threading.Thread(target=discard, args=[os.dup(pipe.fileno())], daemon=True).start()


@contextlib.contextmanager
def ended(process: "subprocess.Popen[bytes]") -> Iterator["subprocess.Popen[bytes]"]:
    """End a process from `Host.start` without waiting for its pipes, which a master may hold open."""
    try:
        yield process
    finally:
        if process.poll() is None:
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        for pipe in (process.stdin, process.stdout, process.stderr):
            if pipe:
                with contextlib.suppress(OSError):
                    pipe.close()
        process.wait()
