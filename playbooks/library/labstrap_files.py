#!/usr/bin/python
"""All of a step's file work in one task."""

from __future__ import annotations

import difflib
import json
import os

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.labstrap.disk import LocalDisk, PretendDisk
from ansible.module_utils.labstrap.items import DONE
from ansible.module_utils.labstrap.move.progress import ProgressFile
from ansible.module_utils.labstrap.schema import Item
from ansible.module_utils.labstrap.task import begin

DOCUMENTATION = """
module: labstrap_files
short_description: Make folders, files, links, blocks, mounts and accounts as wanted, atomically
description:
  - Works through an ordered list, goes on past failures, and answers per item in C(labstrap_outcomes).
  - Keeps symlinks, line endings and encodings, and backs up what it replaces.
author: The labstrap maintainers
options:
  wanted:
    description: The items. See docs/reference.md for their keys. As JSON text, thousands of them cost Ansible no time.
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

    diff, whole = [], []

    def note_edit(path: str, old: bytes, new: bytes) -> None:
        before, after = (each.decode(errors="replace") for each in (old, new))
        if os.getuid() == 0 and not path.startswith(os.path.expanduser("~/")):
            whole.append({"before_header": path, "after_header": path, "before": before, "after": after})
        else:
            # In a person's own file, the lines around ours might be a secret.
            diff.extend(difflib.unified_diff(before.splitlines(), after.splitlines(), path, path, n=0, lineterm=""))

    disk = PretendDisk() if module.check_mode else LocalDisk()
    writer = begin(disk, module.params["backups"], STALL_SECONDS, ProgressFile().show)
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
