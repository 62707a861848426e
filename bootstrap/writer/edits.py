"""What each kind of item does to a file's bytes. None stands for no file."""

from __future__ import annotations

from typing import Callable, Optional

from . import blocks, jsonc, lines
from .disk import Disk, LeftAlone
from .schema import Item

Edit = Callable[[Disk, Item, Optional[bytes]], Optional[bytes]]

# git edits a copy, so that the real file is still replaced in one step and backed up.
_GIT_CONFIG = """copy=$(mktemp) || exit 1
cat >"$copy" && git config --file "$copy" "$@"
status=$?; cat "$copy"; rm -f "$copy"; exit $status"""
_GIT_KEY_NOT_SET = 5


def is_removal(item: Item) -> bool:
    return item.get("state") == "absent"


def _file(disk: Disk, item: Item, old: bytes | None) -> bytes | None:
    return old if is_removal(item) else str(item["content"]).encode(errors="surrogateescape")


def _block(disk: Disk, item: Item, old: bytes | None) -> bytes | None:
    label, comment = item["label"], item.get("comment", "#")
    if is_removal(item):
        return old and blocks.remove(old, label, comment)
    return blocks.put(old or b"", label, comment, item["content"], item.get("at", "end"))


def _line(disk: Disk, item: Item, old: bytes | None) -> bytes | None:
    line, at = item["content"].encode(), item.get("at", "end")
    if "match" in item:
        return _matched_line(item, old, line, at)
    if is_removal(item):
        return old and lines.without(old, line)
    data = old or b""
    if at == "end" and lines.contains(data, line):
        return data
    return lines.insert(lines.without(data, line), [line], at)


def _matched_line(item: Item, old: bytes | None, line: bytes, at: str) -> bytes | None:
    data, pattern = old or b"", item["match"]
    present = lines.setting(data, pattern, line)
    if not is_removal(item):
        return lines.insert(data, [line], at) if present is None else lines.replace(data, pattern, line, line)
    earlier = lines.setting(item.get("original", b""), pattern, line)
    return lines.replace(data, pattern, line, earlier) if present == line else old


def _settings(disk: Disk, item: Item, old: bytes | None) -> bytes | None:
    data = old or b""
    for setting in item["settings"]:
        keys, value = setting["keys"], setting["value"]
        current = jsonc.get(data, keys)
        if not is_removal(item):
            if current is jsonc.MISSING or setting.get("overwrite"):
                data = jsonc.put(data, keys, value)
        elif current == value:
            data = jsonc.remove(data, keys)
            if len(keys) > 1 and jsonc.get(data, keys[:-1]) == {} and not setting.get("keep_parent"):
                data = jsonc.remove(data, keys[:-1])
    return data or old


def _git_config(disk: Disk, item: Item, old: bytes | None) -> bytes | None:
    if is_removal(item):
        arguments = ["--unset-all", item["key"]]
    else:
        arguments = ["--replace-all", "--", item["key"], item["value"]]
    status, data, complaint = disk.run(["sh", "-c", _GIT_CONFIG, "sh", *arguments], old or b"")
    if status not in (0, _GIT_KEY_NOT_SET):
        raise LeftAlone(complaint.split(" in file ")[0].strip())
    return data or (None if old is None else b"")


EDITS: dict[str, Edit] = {
    "file": _file,
    "block": _block,
    "line": _line,
    "settings": _settings,
    "git_config": _git_config,
}


def differs_only_by_our_layout(item: Item, new: bytes, original: bytes) -> bool:
    """Whether all that remains of our edits is white space that they needed."""
    if item["kind"] == "settings":
        return jsonc.same_but_for_layout(new, original)
    return new == original or (not original.endswith(b"\n") and new == original + lines.ending(new))
