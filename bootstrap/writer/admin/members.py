"""An exported project's list of members, as the items that `provision` makes of a roster."""

from __future__ import annotations

from typing import Any, Iterator, cast

from ..schema import Item
from . import rights

_KEYS = {"user", "uid", "name", "groups", "keys", "shell", "sudo", "expires", "status", "hosts"}


def expanded(item: Item) -> list[Item]:
    """Make the items of each member. Raises ValueError for a member who is written wrongly."""
    items = [each for member in item["members"] for each in _of_member(item, member)]
    if "allowed" in item:
        active = [member["user"] for member in item["members"] if not _granted(item, member).is_shut_out]
        users = [*item["allowed"], *active] or [item["user"]]
        lines = rights.allowed_logins([] if item["user"] in users else [item["user"]], users)
        content = "".join(f"{line}\n" for line in lines)
        items.append(
            {"id": "members.logins", "kind": "allowed_logins", "path": "", "lab": item["lab"], "content": content}
        )
    return [each for each in items if each["id"] not in item.get("without", ())]


def _granted(item: Item, member: dict[str, Any]) -> rights.Rights:
    sudo = member.get("sudo")
    return rights.on_machine(
        item["hosts"],
        has_left=member.get("status") == "left",
        hosts=member.get("hosts") or [],
        sudo=sudo if isinstance(sudo, list) else bool(sudo),
        expires=str(member.get("expires") or ""),
        shell=member.get("shell") or "",
    )


def _of_member(item: Item, member: dict[str, Any]) -> Iterator[Item]:
    user, local, lab = member.get("user", ""), bool(item["local"]), item["lab"]
    if not user or member.keys() - _KEYS or member.get("status", "active") not in ("active", "left"):
        raise ValueError(f"the member '{user}' may have only {', '.join(sorted(_KEYS))}, with status active or left")
    # A text would be true whatever it says, and a list of its letters.
    for key in ("sudo", "groups", "keys", "hosts"):
        if isinstance(member.get(key), str):
            raise ValueError(f"{user}'s {key} must be a list{', or true or false' if key == 'sudo' else ''}")
    is_admin = user == item["user"]
    granted = rights.for_admin(_granted(item, member)) if is_admin else _granted(item, member)
    is_out = granted.is_shut_out
    if local and not (is_out or is_admin or "uid" in member):
        raise ValueError(f"the member {user} needs a uid, so that it is the same on every machine")
    groups = rights.groups_of(item["groups"], member.get("groups", []))
    uid = int(member["uid"]) if "uid" in member else None
    prefix, homes = f"members.{user}", item.get("share_home")
    account: Item = {"id": f"{prefix}.account", "kind": "account", "path": "", "keeps_access": is_admin}
    account.update(cast(Item, rights.account_keys(lab, user, local, granted, groups, uid, member.get("name") or "")))
    yield account
    if granted.is_elsewhere:
        return
    folder = f"{homes}/{user}" if homes else ""
    own: Item = {"user": user, "path": folder, "needs": [account["id"]]}
    if folder and not is_out:
        access: Item = {"mode": item["mode"], "group": item["group"], "may_be_tighter": item["may_be_tighter"]}
        yield {**own, **access, "id": f"{prefix}.home", "kind": "share_folder"}
    keys = rights.authorized(member.get("keys", []), local, granted)
    # An empty list would take the admin's own keys out.
    if keys or not is_admin:
        block: Item = {"label": f"{lab} roster", "keys": keys, "left": is_out, "share_home": folder}
        yield {**own, **block, "id": f"{prefix}.keys", "kind": "member_keys"}
    if folder and item["names"] and not is_out:
        needs = [f"{prefix}.{part}" for part in ("account", "home", "keys")]
        yield {**own, "id": f"{prefix}.caches", "kind": "member_caches", "names": item["names"], "needs": needs}
