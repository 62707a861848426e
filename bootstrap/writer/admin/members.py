"""An exported project's list of members, as the items that `provision` makes of a roster."""

from __future__ import annotations

from fnmatch import fnmatchcase
from typing import Any, Iterator

from ..schema import Item
from .account_files import sudo_rule

_KEYS = {"user", "uid", "name", "groups", "keys", "shell", "sudo", "expires", "status", "hosts"}


def expanded(item: Item) -> list[Item]:
    """Raises ValueError for a member who is written wrongly."""
    items = [each for member in item["members"] for each in _of_member(item, member)]
    if "allowed" in item:
        users = [each["user"] for each in items if each["kind"] == "account" and not each["left"]]
        admins = dict.fromkeys(["root", *([] if item["user"] in [*users, *item["allowed"]] else [item["user"]])])
        lines = [" ".join(admins), *sorted({*item["allowed"], *users})]
        content = "".join(f"AllowUsers {line}\n" for line in lines)
        items.append(
            {"id": "members.logins", "kind": "allowed_logins", "path": "", "lab": item["lab"], "content": content}
        )
    return [each for each in items if each["id"] not in item.get("without", ())]


def _of_member(item: Item, member: dict[str, Any]) -> Iterator[Item]:
    def is_here(patterns: list[str]) -> bool:
        return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns for name in item["hosts"])

    user, local, lab = member.get("user", ""), bool(item["local"]), item["lab"]
    if not user or member.keys() - _KEYS or member.get("status", "active") not in ("active", "left"):
        raise ValueError(f"the member '{user}' may have only {', '.join(sorted(_KEYS))}, with status active or left")
    # A text would be true whatever it says, and a list of its letters.
    for key in ("sudo", "groups", "keys", "hosts"):
        if isinstance(member.get(key), str):
            raise ValueError(f"{user}'s {key} must be a list{', or true or false' if key == 'sudo' else ''}")
    is_admin, has_left = user == item["user"], member.get("status") == "left"
    is_out = not is_admin and (has_left or not is_here(member.get("hosts") or ["*"]))
    if local and not (is_out or is_admin or "uid" in member):
        raise ValueError(f"the member {user} needs a uid, so that it is the same on every machine")
    groups = list(dict.fromkeys([*item["groups"], *member.get("groups", [])]))
    sudo, expires = member.get("sudo"), "" if is_admin else str(member.get("expires") or "")
    prefix, homes = f"members.{user}", item.get("share_home")
    account: Item = {"id": f"{prefix}.account", "kind": "account", "path": "", "lab": lab, "user": user, "local": local}
    account.update({"left": is_out, "groups": [] if is_out else groups, "expires": expires, "keeps_access": is_admin})
    account["grant"] = f"{lab}:{user}:{','.join(groups)}:{'left' if is_out else expires}\n"
    if not is_out and (is_here(sudo) if isinstance(sudo, list) else sudo):
        account["sudo"] = sudo_rule(user, local)
    if "uid" in member and not is_out:
        account["uid"] = int(member["uid"])
    if member.get("name"):
        account["name"] = member["name"]
    if member.get("shell") and not is_admin:
        account["shell"] = member["shell"]
    yield account
    if is_out and not has_left:
        return
    folder = f"{homes}/{user}" if homes else ""
    own: Item = {"user": user, "path": folder, "needs": [account["id"]]}
    if folder and not is_out:
        rights: Item = {"mode": item["mode"], "group": item["group"], "may_be_tighter": item["may_be_tighter"]}
        yield {**own, **rights, "id": f"{prefix}.home", "kind": "share_folder"}
    option = f'expiry-time="{expires.replace("-", "")}" ' if expires and not local else ""
    keys = "\n".join(option + key for key in member.get("keys", []))
    # An empty list would take the admin's own keys out.
    if keys or not is_admin:
        block: Item = {"label": f"{lab} roster", "keys": keys, "left": is_out, "share_home": folder}
        yield {**own, **block, "id": f"{prefix}.keys", "kind": "member_keys"}
    if folder and item["names"] and not is_out:
        needs = [f"{prefix}.{part}" for part in ("account", "home", "keys")]
        yield {**own, "id": f"{prefix}.caches", "kind": "member_caches", "names": item["names"], "needs": needs}
