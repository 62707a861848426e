"""The roster as Ansible gets it, in `labstrap_members`."""

from typing import Any

import msgspec

from bootstrap.state.store import Fleet

_KEYS = ("user", "name", "uid", "groups", "shell", "sudo", "expires", "status", "hosts", "keys")


def roster_variable(fleet: Fleet) -> list[dict[str, Any]]:
    """Give each member with the uid that was decided, and without the keys that are empty."""
    listed = []
    for member in fleet.members:
        row = msgspec.to_builtins(member) | {
            "keys": member.key.splitlines(),
            "uid": fleet.uids.get(member.user),
            "sudo": list(member.sudo_hosts) or member.sudo,
            "groups": list(member.groups),
            "hosts": list(member.hosts),
        }
        listed.append({key: row[key] for key in _KEYS if row[key]})
    return listed
