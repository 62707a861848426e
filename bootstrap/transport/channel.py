"""The pipes of a shell that stays open on a host. All reading from such a shell goes through here."""

import os
import select
import subprocess
from typing import NamedTuple


class Silent(Exception):
    """Nothing has moved for too long."""


class Closed(Exception):
    """The shell's output has ended."""


class Moved(NamedTuple):
    heard: bytes = b""
    sent: int = 0


class Channel:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin and process.stdout and process.stderr
        self._process = process
        self._out, self._err = process.stdout.fileno(), process.stderr.fileno()
        self._open = [self._out, self._err]
        self._errors = b""

    @property
    def complaint(self) -> str:
        """What has come on stderr."""
        return self._errors.decode(errors="replace").strip()

    def move(self, seconds: float, unsent: memoryview | bytes = b"") -> Moved:
        """Wait until something can be read or sent, and do that once. To send, stdin must not block."""
        assert self._process.stdin
        writing = [self._process.stdin.fileno()] if unsent else []
        readable, writable, _ = select.select(self._open, writing, [], max(seconds, 0))
        if self._err in readable:
            self._errors += self._read(self._err)
            return Moved()
        if self._out in readable:
            if heard := self._read(self._out):
                return Moved(heard)
            self._read_last_words()
            raise Closed
        if not writable:
            raise Silent
        try:
            return Moved(sent=os.write(writable[0], unsent[:65536]))
        except BrokenPipeError:
            return Moved(sent=len(unsent))

    def _read(self, pipe: int) -> bytes:
        if not (data := os.read(pipe, 1 << 20)):
            self._open.remove(pipe)
        return data

    def _read_last_words(self) -> None:
        """Read the rest of stderr, without waiting for its end, since a master may keep it open."""
        while self._err in self._open and select.select([self._err], [], [], 0.2)[0]:
            self._errors += self._read(self._err)
