"""Telling sshd whom to refuse: in a file of its own, or in sshd_config where that includes none, as on RHEL 8."""

from __future__ import annotations

import contextlib
import re

from ..schema import Item
from . import sshd
from .account_files import INCLUDES_DROP_INS, SSHD_CONFIG


def drop_in_path(label: str) -> str:
    return f"/etc/ssh/sshd_config.d/labstrap-{label.replace(' ', '-')}.conf"


def items(label: str, lines: str) -> list[Item]:
    """With no lines, ours are taken out of sshd_config."""
    config = ""
    with contextlib.suppress(FileNotFoundError), open(SSHD_CONFIG, errors="replace") as file:
        config = file.read()
    # At the top, since a later line may belong to a Match.
    block: Item = {"kind": "block", "path": SSHD_CONFIG, "label": label, "content": lines, "at": "top"}
    if not lines:
        # Only then, so that an sshd_config that cannot be edited holds up no other account.
        return [{**block, "state": "absent"}] if f"labstrap {label} >>>" in config else []
    if not config or re.search(INCLUDES_DROP_INS, config, re.IGNORECASE | re.MULTILINE):
        return [{"kind": "file", "path": drop_in_path(label), "content": lines, "mode": "0644", "parent_mode": "0755"}]
    return [{**block, "validate": [sshd.program(), "-t", "-f", "/proc/self/fd/0"]}]
