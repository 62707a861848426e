"""One build: its step, its log, and the programs that it runs."""

from __future__ import annotations

import contextlib
import glob
import itertools
import os
import re
import shlex
import signal
import subprocess
import time
from typing import Any, Callable, Sequence

NOTICE = "@@notice "
R_MARK = ".labstrap-r"
_LOGS_KEPT, _FIRST_LINES, _LAST_LINES = 5, 18, 8
CREDENTIALS = re.compile(r"(?<=://)[^/\s@]+(?=@)|(?<=/t/)[\w-]{20,}(?=/)")
_ERROR = re.compile(r"(?i)\s*(\u00d7|error\b|critical\b|\w+Error\b|The following package\(s\) were not)")
_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_COMPILING = re.compile(r"\s*Building (?:wheel for )?([\w.-]+)(?:==| @ (?!file:)| \(.*: started)")


class Failure(Exception):
    """What stopped the build, in words for the member."""


class NeedsAdmin(Failure):
    pass


class Build:
    def __init__(self, step: dict[str, Any], tell: Callable[[str], object]) -> None:
        self.step, self._tell = step, tell
        self.path: str = os.path.expanduser(step["path"]).rstrip("/")
        self.python = f"{self.path}/bin/python"
        # What only a finished one has.
        self.sign = f"{self.path}/{R_MARK if step.get('format') == 'renv' else 'bin/python'}"
        # Caches, tools and logs lie beside the environment: not in a small home, and where hard links work.
        self.beside, self.name = os.path.split(self.path)
        self.scratch = f"{self.beside}/.tmp-{self.name}"
        self.folder: str = os.path.expanduser(step.get("folder") or self.path)
        self.variables = dict(os.environ)
        self.log_path = f"{self.beside}/.logs/{self.name}.{time.strftime('%Y%m%d-%H%M%S')}.log"
        self._is_announced = False

    def open_log(self) -> None:
        os.makedirs(os.path.dirname(self.log_path), 0o700, exist_ok=True)
        earlier = glob.glob(glob.escape(f"{self.beside}/.logs/{self.name}.") + "[0-9]" * 8 + "-*.log")
        for path in sorted(earlier)[: 1 - _LOGS_KEPT]:
            os.unlink(path)

    def listed(self, key: str) -> list[str]:
        return list(self.step.get(key) or ())

    def say(self, line: str, prefix: str = "") -> None:
        self._log(line)
        self._tell(prefix + CREDENTIALS.sub("****", line))

    def notice(self, line: str) -> None:
        """A line that stays on the screen."""
        self.say(line, NOTICE)

    def run(self, argv: Sequence[str], cwd: str = "/", quiet: bool = False, **variables: str) -> str:
        """Returns what it printed. Raises Failure with its own explanation."""
        self._log(f"$ {shlex.join(argv)}")
        try:
            process = subprocess.Popen(
                argv,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=cwd,
                env={**self.variables, **variables},
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            )
        except OSError as error:
            raise Failure(f"{error.filename} cannot be used: {error.strerror}") from None
        lines = []
        try:
            assert process.stdout
            for line in filter(None, (_COLOUR.sub("", each).rstrip() for each in process.stdout)):
                lines.append(line)
                if not quiet:
                    self._follow(line)
            process.wait()
        finally:
            # Its compilers too.
            if process.returncode is None:
                with contextlib.suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        if process.returncode:
            if quiet:
                self._log("\n".join(lines))
            raise Failure(_explanation(lines) or f"{argv[0]} ended with the status {process.returncode}")
        return "\n".join(lines)

    def succeeds(self, argv: Sequence[str], cwd: str = "/") -> bool:
        try:
            self.run(argv, cwd, quiet=True)
        except Failure:
            return False
        return True

    def python_starts(self) -> bool:
        try:
            return "labstrap" in self.run([self.python, "-c", "print('labstrap')"], quiet=True)
        except Failure:
            return False

    def _follow(self, line: str) -> None:
        self.say(line)
        compiling = _COMPILING.match(line)
        if compiling and not self._is_announced and not self.step.get("in_pod"):
            self._is_announced = True
            self.notice(
                f"{compiling[1]} has no ready-made wheel for this Python, so it is being built from source on the "
                "login node, at low priority. That can take long. Ctrl-C stops it; another version may have a wheel."
            )

    def _log(self, line: str) -> None:
        # A full disk must not hide the error that it causes.
        with contextlib.suppress(OSError), open(self.log_path, "a", encoding="utf-8", errors="replace") as log:
            log.write(CREDENTIALS.sub("****", line) + "\n")


def _explanation(lines: list[str]) -> str:
    # conda can say one thing dozens of times, which would push out its reasons.
    lines = [line for line, _ in itertools.groupby(lines)]
    start = next((number for number, line in enumerate(lines) if _ERROR.match(line)), max(len(lines) - _LAST_LINES, 0))
    # pip says only in a warning that it could not reach its index.
    shown = [*[line for line in lines[:start] if line.startswith("WARNING: Retrying")][-1:], *lines[start:]]
    if len(shown) > _FIRST_LINES + _LAST_LINES + 1:
        shown = [*shown[:_FIRST_LINES], "...", *shown[-_LAST_LINES:]]
    return CREDENTIALS.sub("****", "\n".join(line[:500] for line in shown))
