"""What a role would run, as a script that needs no Ansible, so that its progress can be shown."""

import json
import shlex
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from bootstrap import locations
from bootstrap.facts import Interpreter
from bootstrap.transport.open_shell import READY
from bootstrap.writer import Item

# The package is imported from memory, so nothing of it is left on the host.
_START = """import importlib.util, json, sys
sources, step = json.loads({payload!r})
class Finder:
    def find_spec(self, name, path=None, target=None):
        is_package = any(each.startswith(name + ".") for each in sources)
        return importlib.util.spec_from_loader(name, self, is_package=is_package) if name in sources else None
    def create_module(self, spec):
        return None
    def exec_module(self, module):
        exec(compile(sources[module.__name__], module.__name__, "exec"), module.__dict__)
sys.meta_path.insert(0, Finder())
{call}
"""
# The work stops between items when nobody listens any more, so a line that cannot be written is no error.
_WRITING = """import contextlib, os
from labstrap.disk import LocalDisk
from labstrap.task import begin
def show(line):
    with contextlib.suppress(OSError):
        os.write(1, b"@@progress %b\\n" % os.fsencode(line.replace("\\n", " ")))
writer = begin(LocalDisk(), step["backups"], step["patience"], show, step["has_account_lock"])
print("@@outcomes", json.dumps(writer.apply_all(step["items"])))"""
# The exit status of a writer that has given up on a hung share, and the message for its items.
ALARM, STALLED = 142, "labstrap-stalled"
PROGRESS, OUTCOMES, ANSWER = "@@progress ", "@@outcomes ", "@@answer "


def of_role(role: str, step: Mapping[str, Any]) -> str:
    """As playbooks/shell/script.j2 puts it together."""
    playbooks = locations.bundled("playbooks")
    values = {key: value if isinstance(value, str) else "\n".join(value) for key, value in step.items()}
    parts = [f"{key}={shlex.quote(value)}" for key, value in values.items()]
    parts += [
        (playbooks / name).read_text()
        for name in ("shell/displace.sh", "shell/helpers.sh", f"roles/{role}/files/main.sh")
    ]
    return "\n".join(parts)


def of_installer(python: str, step: Mapping[str, Any]) -> str:
    """`python` is words for the shell."""
    return _with_package(python, "installer", "from labstrap.build import main\nmain(step)", step)


def of_writer(
    python: str, items: list[Item], backups: str, patience: int, is_root: bool, has_account_lock: bool
) -> str:
    """The script that has the writer carry out these items. Only the parts that they need are sent."""
    has_move = any(item["kind"] == "relocation" for item in items)
    unused = [] if is_root else ["admin"] if has_move else ["admin", "move"]
    step = {"items": items, "backups": backups, "patience": patience, "has_account_lock": has_account_lock}
    return _with_package(python, "writer", _WRITING, step, unused)


def of_lifeline(python: str, settings: Mapping[str, Any]) -> str:
    """The script for an open shell. The program comes on Python's stdin, so it hears labstrap on another descriptor."""
    call = f"from labstrap.admin.lifeline import serve\nserve({READY!r}, {ANSWER!r}, 3, step)"
    return f"exec 3<&0; {_with_package(python, 'writer', call, settings, ['move'])}; exit\n"


def _with_package(python: str, package: str, call: str, step: Mapping[str, Any], unused: Collection[str] = ()) -> str:
    """A script that runs `call` with one of our packages. printf is the shell's own, so the step is in no argv."""
    folder = Path(__file__).parent.with_name(package)
    sources = {}
    for file in folder.rglob("*.py"):
        parts = file.relative_to(folder).with_suffix("").parts
        if parts[0] not in unused:
            sources[".".join(["labstrap", *parts]).removesuffix(".__init__")] = file.read_text()
    program = _START.format(payload=json.dumps([sources, step]), call=call)
    return f"printf %s {shlex.quote(program)} | {python} -I -B -"


def python_words(python: Interpreter) -> str:
    return (f"LD_LIBRARY_PATH={shlex.quote(python.libraries)} " if python.libraries else "") + shlex.quote(python.path)
