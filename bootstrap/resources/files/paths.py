"""Comparisons that several kinds make about a path."""

import os
import stat
from typing import Unpack

from bootstrap.formats import quoting
from bootstrap.resources.base import Finding, Resource, Reversal, Trace, View, edited, octal
from bootstrap.resources.files import ownership
from bootstrap.transport.queries import Entry
from bootstrap.writer import Item, LeftAlone

_NOUNS = {"directory": "folder", "special": "special file", "absent": "broken link"}
# extglob is on because `bash -n` does not run the shopt line that a file may rely on.
_BASH, _ZSH = ["bash", "-O", "extglob", "-n"], ["zsh", "-f", "-n"]
_JUDGES = {
    **dict.fromkeys((".bashrc", ".bash_profile", ".bash_login", ".bash_aliases", ".profile"), _BASH),
    **dict.fromkeys((".zshrc", ".zshenv", ".zprofile"), _ZSH),
    ".ssh/config": ["ssh", "-G", "-F", "/dev/stdin", "labstrap.invalid"],
}


def judge_of(path: str) -> list[str] | None:
    """The file's real consumer, as a command that checks the content on its stdin."""
    return next((judge for ending, judge in _JUDGES.items() if path.endswith(f"/{ending}")), None)


def noun(kind: str) -> str:
    return _NOUNS.get(kind, kind)


def unreadable(resource: Resource, view: View, entry: Entry) -> Finding:
    """If it is the resource's own path, and another owner is why, the next step gives it back."""
    if entry is view.seen.get(resource.look()) and (finding := ownership.another_owner(resource, view, entry)):
        return Finding("unknown", f"cannot look at it: {finding.detail}", finding.next_step)
    where = f" (in {entry.anchor})" if entry.anchor else ""
    return Finding("unknown", f"cannot look at it: {entry.problem}{where}", "Make it readable, then try again.")


def is_obstacle(entry: Entry, kind: str) -> bool:
    return entry.kind != kind and (not entry.absent or (kind == "directory" and bool(entry.target)))


def obstacle(resource: Resource, view: View, entry: Entry, kind: str) -> Finding:
    """Something of another kind is in the way. It is moved aside only from a place that was ours."""
    detail = f"it is a {noun(entry.kind)}, wanted a {noun(kind)}"
    if view.settled is None:
        return view.by_hand(detail, f"Rename {resource.shown(view)} or add '{resource.id}' to skip")
    return edited(detail, f"rename the {noun(entry.kind)} to *.displaced and make the {noun(kind)}")


def cannot_write(resource: Resource, view: View, entry: Entry) -> Finding:
    folder = entry.anchor or os.path.dirname(resource.path)
    if entry.problem == "Not a directory":
        return view.by_hand(f"{folder} is a file, not a folder", f"Rename {folder}")
    if resource.place == "laptop":
        return view.by_hand(f"you may not write in {folder}", f"Make {folder} writable")
    request = f"I need {resource.path}, but I may not write in {folder}. Could you give me access?"
    return view.ask_admin(f"you may not write in {folder}", request)


def outside_group(resource: Resource, view: View, entry: Entry, group: str | None) -> Finding | None:
    """Only a member can give a file to a group."""
    host = view.host
    if group is None or resource.place == "laptop" or not host.known or group in (entry.group, str(entry.gid)):
        return None
    if not host.in_group(group):
        request = f"Could you add me to the group {group}? I need it for {resource.path}. With local accounts that is:"
        command = f"usermod -aG {quoting.sh(group)} {quoting.sh(host.user)}"
        return view.ask_admin(f"you are not in the group {group}", request, command)
    if group in host.gained_groups:
        return Finding("drift", f"you have joined {group} since the open connection began", view.again, "missing")
    return None


def attribute_drift(
    resource: Resource, view: View, entry: Entry, mode: int | None, group: str | None
) -> Finding | None:
    if finding := ownership.another_owner(resource, view, entry):
        return finding
    differences, commands = [], []
    inherited = entry.mode & stat.S_ISGID if entry.kind == "directory" else 0
    if group is not None and group not in (entry.group, str(entry.gid)):
        differences.append(f"group is {entry.group}, wanted {group}")
        commands.append(f"chgrp {quoting.sh(group)}")
    if mode is not None and entry.mode != mode | inherited:
        differences.append(f"mode is {octal(entry.mode)}, wanted {octal(mode)}")
        commands.append(f"chmod {octal(mode)}")
    if not differences:
        return None
    detail = "; ".join(differences)
    if resource.place == "remote" and view.host.uid not in (0, entry.uid):
        request = f"{resource.path} is not mine, and its {detail}. Could you run:"
        return view.ask_admin(detail, request, *(f"{command} {quoting.sh(resource.path)}" for command in commands))
    return edited(detail, " and ".join(commands))


def earlier_attributes(resource: Resource, view: View, trace: Trace, applied: int | None) -> Reversal | None:
    entry = view[resource.look()]
    if entry.mode != trace.mode and (applied is None or (entry.mode ^ applied) & ~stat.S_ISGID):
        return Reversal("its mode was changed since") if entry.kind == trace.kind else None
    if entry.kind != trace.kind or (entry.mode, entry.gid) == (trace.mode, trace.gid):
        return None
    item = resource.as_item("attributes", mode=octal(trace.mode), group=str(trace.gid), exact_mode=True)
    return Reversal(f"give it back its mode {octal(trace.mode)} and group", item)


def uneditable(resource: Resource, view: View, entry: Entry, lines: list[str], where: str = "to") -> Finding | None:
    """Why somebody else's file cannot take our lines."""
    if entry.kind == "unreadable":
        return unreadable(resource, view, entry)
    if is_obstacle(entry, "file"):
        return view.by_hand(f"it is a {noun(entry.kind)}, wanted a file", f"Rename {resource.shown(view)}")
    if entry.writable and (entry.absent or entry.mode & stat.S_IWUSR):
        return None
    source = f" (a link to {entry.target})" if entry.target else ""
    return view.by_hand(f"it is read-only{source}", f"Add this {where} {resource.shown(view)} yourself", lines)


def broken(resource: Resource, view: View, error: LeftAlone) -> Finding:
    return view.by_hand(f"{resource.shown(view)} was left alone: {error}", "Correct that in the file")


def part_removal(resource: Resource, trace: Trace, kind: str, /, **keys: Unpack[Item]) -> Item:
    """Restores the earlier bytes if the file is as the step left it, and else takes out only our part."""
    backups = Item(rewind=rewind(trace), originals=[trace.digest, *trace.originals])
    return resource.as_removal(kind, trace, **backups | keys)


def rewind(trace: Trace) -> dict[str, str] | None:
    return {"from": trace.after, "to": trace.digest} if trace.after else None
