"""The keys of an item, which is one piece of work for the writer. docs/reference.md describes them."""

from __future__ import annotations

from typing import Any, Sequence, TypedDict


class Item(TypedDict, total=False):
    id: str
    kind: str
    path: str
    needs: Sequence[str]
    state: str
    content: str
    mode: str | None
    new_mode: str
    parent_mode: str | None
    exact_mode: bool
    group: str | None
    owner: int | str | None
    match: str
    # The writer sets it itself, from the backup.
    original: bytes
    label: str
    comment: str
    at: str
    settings: Sequence[dict[str, Any]]
    key: str
    value: str
    to: str
    expected: str
    validate: list[str] | None
    lock: str
    displace: bool | str | None
    put_back: str
    rewind: dict[str, str] | None
    originals: Sequence[str]
    shows_progress: bool | None
    prune_up_to: str | None
    # For root alone.
    name: str | None
    gid: int | None
    any_gid: bool | None
    line: str
    lab: str
    grant: str | None
    user: str
    uid: int | None
    local: bool | None
    groups: Sequence[str]
    former_groups: Sequence[str] | None
    shell: str | None
    expires: str | None
    left: bool | None
    sudo: str | None
    keeps_access: bool | None
    keys: Sequence[str]
    judge: str
    restart: str
    restart_now: bool
    guard: str
    by_key: bool
    members: Sequence[dict[str, Any]]
    hosts: Sequence[str]
    allowed: Sequence[str]
    without: Sequence[str]
    aside: Sequence[str] | None
    revoke: Sequence[Sequence[str]]
    moves: Sequence[Sequence[Any]]
    reserved: Sequence[int]
    shares: Sequence[str]
    share_home: str | None
    names: Sequence[str]
    through: Sequence[str]
    acl: bool | str | None
    may_be_tighter: bool | None
    only_new: bool | None
    # Of the kind `script`, which a shell runs instead of the writer.
    script: str
    seconds: int
