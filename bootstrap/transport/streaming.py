"""Long work on a host: its lines as they come, and its end as soon as labstrap's."""

import contextlib
import subprocess
import time
from collections.abc import Callable

from bootstrap.transport import probe
from bootstrap.transport.channel import Channel, Closed, Silent
from bootstrap.transport.host import Host, HostLost, ended, read_until, send
from bootstrap.transport.shell_library import Library

_LONGEST = 6 * 3600
_SECONDS_TO_TIDY = 15
_BEGIN, _END = "@@labstrap-begin", "@@labstrap-end "
_WATCH = Library(__file__, "streaming.sh").script("labstrap_watch", _END)


def stream(host: Host, script: str, on_line: Callable[[str], None]) -> int:
    """Run a script, and return its exit status. Raises HostLost."""
    with ended(host.start()) as process:
        assert process.stdin and process.stdout
        try:
            # What the start-up files print comes before this.
            send(process, f"echo {_BEGIN}\n")
            read_until(process, f"{_BEGIN}\n".encode(), probe.deadline() * 3)
            send(process, f"labstrap_work() (\n{script}\n)\n{_WATCH}; exit\n")
            return _follow(process, on_line)
        except KeyboardInterrupt:
            with contextlib.suppress(OSError, HostLost, subprocess.TimeoutExpired):
                process.stdin.close()
                _follow(process, lambda _: None, _SECONDS_TO_TIDY)
            raise


def _follow(process: "subprocess.Popen[bytes]", on_line: Callable[[str], None], seconds: float = _LONGEST) -> int:
    channel, rest, end = Channel(process), b"", time.monotonic() + seconds
    try:
        while True:
            more = channel.move(end - time.monotonic()).heard
            *lines, rest = (rest + more).replace(b"\r", b"\n").split(b"\n")
            for line in (raw.decode(errors="replace") for raw in lines if raw.strip()):
                if line.startswith(_END):
                    return int(line.removeprefix(_END))
                on_line(line)
    except Closed:
        raise HostLost("the shared connection has closed") from None
    except Silent:
        raise HostLost(f"the work did not end within {seconds / 3600:.0f} hours") from None
