"""One shell on a host for many small scripts, so that following a log or copying a file opens a single session."""

import contextlib
import os
import re
import secrets
import select
from collections.abc import Callable, Iterator

from bootstrap.transport import probe
from bootstrap.transport.host import Host, HostLost, Reply, ended, loss


class KeptShell:
    def __init__(self, host: Host, library: str, stack: contextlib.ExitStack) -> None:
        self.host, self._library, self._stack = host, library, stack
        # Whether the host is known to allow further sessions beside this one.
        self.has_room = host.runs_several_at_once()
        self._in = self._out = self._err = -1
        # No file that passes through can hold it.
        self.mark = f"@@{secrets.token_hex(12)}"
        self.on_bytes: Callable[[int], None] = lambda _: None

    def run(self, script: str, silence: float | None = None, feed: bytes | None = None) -> Reply:
        """`feed` is its stdin. The host counts as lost after `silence` seconds in which nothing has moved."""
        silence, mark = silence or probe.deadline() * 3, self.mark
        stdin = "true" if feed is None else f"printf '\\n{mark} 0\\n' >&3; head -c {len(feed)}"
        work = f"{{ {stdin}; }} | {{ labstrap_script 2>&1 >&3 3>&-; s=$?; cat >/dev/null; exit $s; }}"
        ending = f"""printf '\\n{mark} said\\n%s\\n{mark} %s\\n' "$said" $?"""
        # What start-up files print comes before the first mark.
        framed = f"labstrap_script() (\n{script}\n)\n{{ printf '{mark} begin\\n'; said=$({work}); {ending}; }} 3>&1\n"
        text = os.fsencode(framed)
        heard = (
            self._exchange(text, silence) if self._in >= 0 else self.host.with_room(lambda: self._open(text, silence))
        )
        heard = heard.partition(f"{mark} begin\n".encode())[2]
        if feed is not None:
            heard = self._exchange(feed, silence, counts=True)
        rest, _, status = heard.rpartition(f"\n{mark} ".encode())
        out, _, said = rest.rpartition(f"\n{mark} said\n".encode())
        return Reply(int(status), out, said.decode(errors="replace").strip())

    def close(self) -> None:
        """Give its session back. The next script opens another."""
        self._stack.close()
        self._in = self._out = self._err = -1

    def make_room(self) -> None:
        """Before other work on a host that may allow only one session."""
        if not self.has_room:
            self.close()

    def _open(self, first: bytes, silence: float) -> bytes:
        self.close()
        process = self._stack.enter_context(ended(self.host.start()))
        assert process.stdin and process.stdout and process.stderr
        self._in, self._out, self._err = (each.fileno() for each in (process.stdin, process.stdout, process.stderr))
        os.set_blocking(self._in, False)
        return self._exchange(self.host.opening() + os.fsencode(f"{self._library}\n") + first, silence)

    def _exchange(self, data: bytes, silence: float, counts: bool = False) -> bytes:
        heard, complaint, unsent = bytearray(), b"", memoryview(data)
        pipes, end = [self._out, self._err], re.compile(rf"\n{self.mark} \d+\n\Z".encode())
        while not end.search(heard[-64:]):
            readable, writable, _ = select.select(pipes, [self._in] if unsent else [], [], silence)
            if not (readable or writable):
                raise HostLost(f"no answer within {silence:.0f} seconds")
            if self._err in readable:
                complaint += (more := os.read(self._err, 65536))
                pipes = pipes if more else [self._out]
            elif self._out in readable:
                if not (more := os.read(self._out, 1 << 20)):
                    raise loss(complaint.decode(errors="replace").strip())
                heard += more
                self.on_bytes(0 if counts else len(more))
            else:
                try:
                    sent = os.write(self._in, unsent[:65536])
                except BrokenPipeError:
                    sent = len(unsent)
                unsent = unsent[sent:]
                self.on_bytes(sent if counts else 0)
        return bytes(heard)


@contextlib.contextmanager
def kept_shell(host: Host, library: str = "") -> Iterator[KeptShell]:
    """The library's functions and variables are there for each script."""
    with contextlib.ExitStack() as stack:
        yield KeptShell(host, library, stack)
