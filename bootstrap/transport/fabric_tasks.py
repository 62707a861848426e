"""The steps that come before Python on a host, or must do without it."""

import re
import shlex
from collections.abc import Sequence

import fabric

from bootstrap.facts import Interpreter
from bootstrap.files.edits import Item
from bootstrap.files.items import Outcome, Writer
from bootstrap.transport.fabric_connection import MasterConnection
from bootstrap.transport.shell_disk import ShellDisk


@fabric.task  # type: ignore[untyped-decorator]
def write_files(connection: MasterConnection, items: list[Item], backups: str, undone: list[str]) -> list[Outcome]:
    """Carry out file items with nothing but sh on the host."""
    return Writer(ShellDisk(connection), backups).apply_all(items, undone)


@fabric.task  # type: ignore[untyped-decorator]
def identify_pythons(connection: MasterConnection, candidates: Sequence[str]) -> list[Interpreter]:
    """Ask interpreters whose names do not tell their version, such as pyenv's shims."""
    question = "import sys; print('%d %d %s' % (sys.version_info[0], sys.version_info[1], sys.argv[1]))"
    answers = connection.run("\n".join(shlex.join([each, "-c", question, each]) for each in candidates)).stdout
    found = re.findall(r"^(\d+) (\d+) (/.*)$", answers, re.MULTILINE)
    return [Interpreter(path, (int(major), int(minor))) for major, minor, path in found]
