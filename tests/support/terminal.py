"""A real terminal, and what is on its screen."""

import time

import pexpect
import pyte

DOWN, ENTER, CLEAR_LINE = "\x1b[B", "\r", "\x15"


class Terminal:
    def __init__(self, laptop, *arguments, folder=None, program=None, columns=110):
        environment = {name: value for name, value in laptop.env.items() if "ASKPASS" not in name} | {"TERM": "xterm"}
        program, *rest = program or laptop.argv(*arguments)
        self.child = pexpect.spawn(
            program, rest, env=environment, cwd=folder or laptop.folder, dimensions=(300, columns)
        )
        self._screen = pyte.Screen(columns, 300)
        self._screen.write_process_input = self.child.send
        self._stream = pyte.ByteStream(self._screen)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self._screen.display).strip()

    @property
    def prose(self):
        """As one line, for a sentence that may have been wrapped."""
        return " ".join(self.text.split())

    def sees(self, text, times=1, seconds=45):
        end = time.monotonic() + seconds
        while self.text.count(text) < times:
            assert self._read() and time.monotonic() < end, f"no '{text}' on the screen:\n{self.text}"

    def answer(self, question, keys="", times=1):
        self.sees(question, times)
        self.child.send(keys + ENTER)

    def choose(self, title):
        self.sees(title)
        for _ in range(40):
            pointer = self._pointer()
            if title in pointer:
                return self.child.send(ENTER)
            self.child.send(DOWN)
            while self._pointer() == pointer:
                assert self._read()
        raise AssertionError(f"'{title}' cannot be chosen:\n{self.text}")

    def questions(self):
        """Those that were answered, but for the confirmations of a host's key and of a preview."""
        asked = (line[2:] for line in self.text.splitlines() if line.startswith("? "))
        return [line for line in asked if not line.startswith(("Trust this key", "Go ahead"))]

    def exit_code(self):
        end = time.monotonic() + 90
        while self._read():
            assert time.monotonic() < end, f"it does not end:\n{self.text}"
        self.child.close()
        return self.child.exitstatus

    def _pointer(self):
        return next((line for line in reversed(self.text.splitlines()) if "»" in line), "")

    def _read(self):
        try:
            self._stream.feed(self.child.read_nonblocking(65536, 0.05))
        except pexpect.TIMEOUT:
            pass
        except pexpect.EOF:
            return False
        return True
