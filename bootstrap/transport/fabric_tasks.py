"""The one way to Fabric: a site's commands, and the steps that come before Python on a host or do without it."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

import fabric

from bootstrap.facts import OLDEST_FOR_ANSIBLE, Interpreter
from bootstrap.formats.wording import last_lines
from bootstrap.transport.fabric_connection import MasterConnection
from bootstrap.transport.host import Host
from bootstrap.transport.login_shell import in_login_shell
from bootstrap.transport.queries import Output
from bootstrap.transport.shell_disk import ShellDisk
from bootstrap.transport.shell_library import Library
from bootstrap.writer import Item, Outcome, Writer

_INSTALL_SECONDS, _COMMAND_SECONDS = 3600, 120
_QUESTION = """import json, os, sys
about = [sys.version_info[0], sys.version_info[1], sys.executable, sys.argv[1], os.environ.get("LD_LIBRARY_PATH", "")]
print("labstrap-python " + json.dumps(about))"""


P = ParamSpec("P")
T = TypeVar("T")


def _task(body: Callable[Concatenate[MasterConnection, P], T]) -> Callable[Concatenate[Host, P], T]:
    """Makes it a Fabric task, which its callers give a host."""
    task = fabric.task(body)
    return lambda host, /, *arguments, **keys: task(MasterConnection(host), *arguments, **keys)


@_task
def run(connection: MasterConnection, script: str, seconds: float) -> Output:
    done = connection.run(script, timeout=seconds)
    return Output(done.exited, done.stdout)


@_task
def write_files(connection: MasterConnection, items: list[Item], backups: str, undone: list[str]) -> list[Outcome]:
    """Carry out file items with nothing but sh on the host."""
    return Writer(ShellDisk(connection), backups).apply_all(items, undone)


@_task
def install_python(connection: MasterConnection) -> str:
    """As root, and new enough for Ansible. Returns the package manager's last words if it failed."""
    script = Path(__file__).with_name("install_python.sh").read_text()
    done = connection.run(f"oldest={OLDEST_FOR_ANSIBLE[1]}\n{script}", timeout=_INSTALL_SECONDS)
    return "" if done.ok else " ".join(last_lines(done.stderr, 3))


def search_pythons(host: Host, candidates: Sequence[str], modules: Sequence[str]) -> list[Interpreter]:
    """Run the interpreters that are off PATH, in modules, or whose names do not tell their version."""
    script = Library(__file__, "search_pythons.sh").script("search_pythons", _QUESTION, " ".join(modules), *candidates)
    found: dict[str, Interpreter] = {}
    for line in re.findall(r"^labstrap-python (.*)$", site_command(host, script).text, re.MULTILINE):
        major, minor, path, module, libraries = json.loads(line)
        found.setdefault(path, Interpreter(path, (major, minor), module, libraries if module else ""))
    return list(found.values())


def site_command(host: Host, script: str, seconds: float = _COMMAND_SECONDS) -> Output:
    """In a login shell. What it says on stderr is in the output too."""
    return run(host, in_login_shell(script), seconds)
