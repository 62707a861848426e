"""labstrap demo"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from bootstrap.cli import options
from bootstrap.cli.terminal import TOUR_VARIABLE
from bootstrap.reports.style import paint, wrapped

_PROFILE = """\
format: 1
name: vision
extends: haas
answers:
  host: local
  user: ada
  homes: {share}
  python: venv
resources:
  - directory: "{{{{ homes }}}}/{{{{ user }}}}/runs"
    mode: "0750"
  - block: ~/.bashrc
    content: umask 007
  - file: ~/vision-notes.txt
    place: laptop
    content: "Results go in {{{{ homes }}}}/{{{{ user }}}}/runs\\n"
"""
_BASHRC = "# Ada's own settings\nalias ll='ls -l'\n"
_TRAIN = """\
import pathlib, time
for epoch in (1, 2, 3):
    time.sleep(0.5)
    print(f"epoch {epoch}: loss {1 / epoch:.2f}")
pathlib.Path("loss.txt").write_text(f"{1 / epoch}\\n")
"""


class _DemoFailed(Exception):
    """A step of the demo did not end as expected."""


@click.command("demo")
@options.verbose
def command() -> int:
    """Run labstrap itself on a throwaway laptop and host: setup, a job, a drift, repair, undo.

    It needs no root, sshd, cluster or network, and writes only in a temporary folder.
    """
    with tempfile.TemporaryDirectory(prefix="labstrap-demo-") as folder:
        try:
            _Tour(Path(folder).resolve()).run()
        except _DemoFailed as error:
            advice = "Run it again. If it fails again, report what it prints as a bug."
            options.show([f"labstrap: the demo failed: {error}", advice], err=True)
            return 1
    options.show(["", "That was the tour, and its folder is gone. For your own lab, run: labstrap setup"])
    return 0


class _Tour:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.host = folder / "host"
        self.runs = folder / "share" / "ada" / "runs"
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "ZDOTDIR"))}
        self.environment = environment | {
            "HOME": str(folder / "laptop"),
            "LABSTRAP_LOCAL_HOME": str(self.host),
            "SHELL": "/bin/bash",
            TOUR_VARIABLE: "1",
        }

    def run(self) -> None:
        for name in ("laptop", "share", "host/.cache"):
            (self.folder / name).mkdir(parents=True)
        (self.host / ".bashrc").write_text(_BASHRC)
        (self.host / ".cache" / "weights.bin").write_text("downloaded last week\n")
        profile = _PROFILE.format(share="'" + str(self.folder / "share").replace("'", "''") + "'")
        (self.folder / "vision.yml").write_text(profile)

        self._tell(f"1. A lab describes its setup once. Here the laptop, host and share are folders in {self.folder}.")
        options.show(f"    {line}" for line in profile.splitlines())
        self._tell("2. Ada, a new member, runs one command. It shows what it will do, does it, and looks again.")
        self._labstrap(0, "setup", "vision.yml", "--yes")
        self._tell("3. A check finds all in order.")
        self._labstrap(0, "check")
        self._run_a_job()
        self._tell("5. Weeks later, somebody has opened a folder to everyone, and a link is gone.")
        self.runs.chmod(0o777)
        (self.host / ".cache").unlink()
        self._labstrap(1, "check")
        self._tell("6. Running setup again repairs just that.")
        self._labstrap(0, "setup", "vision", "--yes")
        self._tell("7. `undo` reverses the last change, here the repair. `remove` reverses the whole setup.")
        self._labstrap(0, "undo", "vision", "--yes")
        self._labstrap(0, "remove", "vision", "--yes", is_shown=False)
        if (self.host / ".bashrc").read_text() != _BASHRC or not (self.runs.parent / ".cache/weights.bin").exists():
            raise _DemoFailed("Ada's own files are not as they were")
        self._tell("After `remove`, Ada's .bashrc is back byte for byte, and her cached file is safe on the share.")

    def _run_a_job(self) -> None:
        project = self.folder / "laptop" / "thesis"
        project.mkdir()
        (project / "train.py").write_text(_TRAIN)
        self._tell("4. In her project's folder, Ada runs her code on the host, watches it, and fetches the result.")
        if self._labstrap(None, "run", "vision", "--", "python", "train.py", folder=project) == 0:
            self._labstrap(0, "pull", "vision", "loss.txt", folder=project)
        else:
            self._tell("This machine is a cluster's login node, where labstrap runs no job. The tour goes on.")

    def _tell(self, text: str) -> None:
        options.show(["", *(paint(line, "cyan") for line in wrapped(text, 0))])

    def _labstrap(
        self, expected: int | None, *arguments: str, folder: Path | None = None, is_shown: bool = True
    ) -> int:
        """With None, it may succeed or refuse."""
        if is_shown:
            # click pauses only on a terminal.
            click.pause("Press a key to run it.")
            options.show([paint(f"$ {shlex.join(['labstrap', *arguments])}", "bold")])
        argv = [sys.executable, "-P", "-m", "bootstrap", *arguments]
        code = subprocess.run(
            argv,
            cwd=folder or self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=None if is_shown else subprocess.DEVNULL,
        ).returncode
        if code not in ((0, 2) if expected is None else (expected,)):
            raise _DemoFailed(f"`labstrap {arguments[0]}` exited with {code}, not {expected or 0}")
        return code
