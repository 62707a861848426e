"""One shell on a host for many small scripts, so that following a log or copying a file opens a single session."""

import contextlib
import os
import re
import secrets
import subprocess
from collections.abc import Callable, Iterator

from bootstrap.transport import probe
from bootstrap.transport.channel import Channel, Closed, Silent
from bootstrap.transport.host import Host, HostLost, Reply, ended, loss


class KeptShell:
    def __init__(self, host: Host, library: str, stack: contextlib.ExitStack) -> None:
        self.host, self._library, self._stack = host, library, stack
        # Whether the host is known to allow further sessions beside this one.
        self.has_room = host.runs_several_at_once()
        self._process: subprocess.Popen[bytes] | None = None
        self._place = host.place
        # No file that passes through can hold it.
        self.mark = f"@@{secrets.token_hex(12)}"
        self.on_bytes: Callable[[int], None] = lambda _: None

    def run(self, script: str, silence: float | None = None, feed: bytes | None = None) -> Reply:
        """Run a script.

        `feed` is its stdin. The host counts as lost after `silence` seconds in which nothing has moved.
        """
        if self._place != self.host.place:
            self.close()
        silence, mark = silence or probe.deadline() * 3, self.mark
        stdin = "true" if feed is None else f"printf '\\n{mark} 0\\n' >&3; head -c {len(feed)}"
        work = f"{{ {stdin}; }} | {{ labstrap_script 2>&1 >&3 3>&-; s=$?; cat >/dev/null; exit $s; }}"
        ending = f"""printf '\\n{mark} said\\n%s\\n{mark} %s\\n' "$said" $?"""
        # What start-up files print comes before the first mark.
        framed = f"labstrap_script() (\n{script}\n)\n{{ printf '{mark} begin\\n'; said=$({work}); {ending}; }} 3>&1\n"
        text = os.fsencode(framed)
        heard = (
            self._exchange(text, silence) if self._process else self.host.with_room(lambda: self._open(text, silence))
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
        self._process = None

    def make_room(self) -> None:
        """Close the shell before other work, on a host that may allow only one session."""
        if not self.has_room:
            self.close()

    def _open(self, first: bytes, silence: float) -> bytes:
        self.close()
        self._place = self.host.place
        self._process = self._stack.enter_context(ended(self.host.start()))
        assert self._process.stdin
        os.set_blocking(self._process.stdin.fileno(), False)
        return self._exchange(self.host.opening() + os.fsencode(f"{self._library}\n") + first, silence)

    def _exchange(self, data: bytes, silence: float, counts: bool = False) -> bytes:
        """Send the data, and read up to the next mark. `counts` reports the bytes sent, and not those read."""
        assert self._process
        channel, heard, unsent = Channel(self._process), bytearray(), memoryview(data)
        end = re.compile(rf"\n{self.mark} \d+\n\Z".encode())
        try:
            while not end.search(heard[-64:]):
                moved = channel.move(silence, unsent)
                heard += moved.heard
                unsent = unsent[moved.sent :]
                self.on_bytes(moved.sent if counts else len(moved.heard))
        except Silent:
            raise HostLost(f"no answer within {silence:.0f} seconds") from None
        except Closed:
            raise loss(channel.complaint) from None
        return bytes(heard)


@contextlib.contextmanager
def kept_shell(host: Host, library: str = "") -> Iterator[KeptShell]:
    """Open a shell in which the library's functions and variables are there for each script."""
    with contextlib.ExitStack() as stack:
        yield KeptShell(host, library, stack)
