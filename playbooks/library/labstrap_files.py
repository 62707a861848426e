#!/usr/bin/python
"""All of a step's file work in one task."""

from __future__ import annotations

import contextlib
import difflib
import fcntl
import json
import os
import signal
import time

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.labstrap.disk import LocalDisk, PretendDisk
from ansible.module_utils.labstrap.items import DONE, Writer
from ansible.module_utils.labstrap.move.progress import ProgressFile
from ansible.module_utils.labstrap.schema import Item

DOCUMENTATION = """
module: labstrap_files
short_description: Make folders, files, links, blocks, mounts and accounts as wanted, atomically
description:
  - Works through an ordered list, goes on past failures, and answers per item in C(labstrap_outcomes).
  - Keeps symlinks, line endings and encodings, and backs up what it replaces.
author: The labstrap maintainers
options:
  wanted:
    description: The items. See docs/ansible.md for their keys. As JSON text, thousands of them cost Ansible no time.
    type: raw
    required: true
  backups:
    description: The folder for earlier versions.
    type: path
    default: ~/.local/state/labstrap/backups
  undone:
    description: Ids that failed earlier. Items that need one are held back.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Add a block to .bashrc
  labstrap_files:
    wanted:
      - {id: umask, kind: block, path: ~/.bashrc, label: vision umask, content: umask 007}
"""

STALL_SECONDS = int(os.environ.get("LABSTRAP_STALL_SECONDS") or 120)


class RunWatch:
    """labstrap holds a lock on the host while it lives. Once that is gone, no further item is begun."""

    def __init__(self) -> None:
        self._lock, self._asked = None, time.monotonic()
        with contextlib.suppress(OSError):
            self._lock = os.open(os.path.expanduser("~/.local/state/labstrap/host.lock"), os.O_RDONLY)
        # As with plain ansible-playbook.
        self._is_unwatched = self._lock is None or self._is_free()

    def has_ended(self) -> bool:
        if self._is_unwatched or time.monotonic() - self._asked < 0.2:
            return False
        self._asked = time.monotonic()
        return self._is_free()

    def _is_free(self) -> bool:
        with contextlib.suppress(OSError):
            fcntl.flock(self._lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            fcntl.flock(self._lock, fcntl.LOCK_UN)
            return True
        return False


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "wanted": {"type": "raw", "required": True},
            "backups": {"type": "path", "default": "~/.local/state/labstrap/backups"},
            "undone": {"type": "list", "elements": "str", "default": []},
        },
        supports_check_mode=True,
    )
    # Taken out, since the result would repeat it.
    wanted = module.params.pop("wanted")
    wanted = json.loads(wanted) if isinstance(wanted, str) else wanted
    items = [dict(item, path=os.path.expanduser(item["path"])) for item in wanted]

    for key in sorted({key for item in items for key in item} - set(Item.__annotations__)):
        module.warn(f"an item has the key '{key}', which labstrap_files does not know")

    if any(item["kind"] == "members" for item in items):
        from ansible.module_utils.labstrap.admin.members import expanded

        try:
            items = [each for item in items for each in (expanded(item) if item["kind"] == "members" else [item])]
        except ValueError as mistake:
            module.fail_json(msg=str(mistake))

    watch, diff, whole = RunWatch(), [], []

    def note_edit(path: str, old: bytes, new: bytes) -> None:
        before, after = (each.decode(errors="replace") for each in (old, new))
        if os.getuid() == 0 and not path.startswith(os.path.expanduser("~/")):
            whole.append({"before_header": path, "after_header": path, "before": before, "after": after})
        else:
            # In a person's own file, the lines around ours might be a secret.
            diff.extend(difflib.unified_diff(before.splitlines(), after.splitlines(), path, path, n=0, lineterm=""))

    def still_working() -> None:
        # An unhandled alarm is fatal, and only a fatal signal ends a wait on a hung NFS server.
        signal.alarm(STALL_SECONDS)
        if watch.has_ended():
            raise SystemExit("the run was interrupted")

    # A task outlives a killed run, so the next run's task waits for it. Locking the home creates no file.
    still_working()
    with contextlib.suppress(OSError):
        fcntl.flock(os.open(os.path.expanduser("~"), os.O_RDONLY), fcntl.LOCK_EX)

    writer_class = Writer
    if os.getuid() == 0:
        from ansible.module_utils.labstrap.admin.items import AdminWriter as writer_class
    disk = PretendDisk() if module.check_mode else LocalDisk()
    writer = writer_class(disk, module.params["backups"], still_working, ProgressFile().show)
    if module._diff:
        writer.on_edit = note_edit
    outcomes = writer.apply_all(items, module.params["undone"])
    changed = [
        f"{item['kind']} {item['path'] or item['id']}"
        for item, outcome in zip(items, outcomes)
        if outcome.status == "changed"
    ]
    module.exit_json(
        changed=bool(changed),
        diff=[{"prepared": "\n".join([*changed, *diff]) if module._diff else ""}, *whole],
        labstrap_outcomes=[outcome._asdict() for outcome in outcomes],
        undone=[outcome.id for outcome in outcomes if outcome.status not in DONE],
    )


if __name__ == "__main__":
    main()
