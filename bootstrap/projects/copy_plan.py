"""Which files a copy takes, and which it spares."""

import os
import stat
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

# A file that is larger travels in pieces of this size, and a later try goes on after the last whole one.
PIECE = 4 * 2**20
PART = ".labstrap-part"
_MOST_IN_BATCH = 400


class File(NamedTuple):
    path: str
    size: int
    time: int
    mode: int

    @property
    def version(self) -> tuple[int, int]:
        return self.size, self.time


@dataclass
class Tree:
    """What lies at a path. Names are relative to it, and "" is the path itself."""

    files: dict[str, File] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    links: dict[str, str] = field(default_factory=dict)
    # How many have a line break in their name, or are neither a file, a folder nor a link.
    odd: int = 0
    # The folders that only their owner can enter.
    private: set[str] = field(default_factory=set)
    # Side folders that have another thing under the same name.
    elsewhere: list[str] = field(default_factory=list)

    def below(self, top: str) -> "Tree":
        """The same tree, with names that start at this one of its paths."""

        def inner(name: str) -> str:
            return name.removeprefix(top).removeprefix("/")

        return replace(
            self,
            files={inner(name): file for name, file in self.files.items()},
            folders=set(map(inner, self.folders)),
            links={inner(name): address for name, address in self.links.items()},
            private=set(map(inner, self.private)),
        )


@dataclass
class Plan:
    copy: list[str] = field(default_factory=list)
    same: list[str] = field(default_factory=list)
    # Those of them that were read to find that out.
    compared: list[str] = field(default_factory=list)
    # The file at the destination is newer, or was edited since it was copied.
    newer: list[str] = field(default_factory=list)
    # A folder or a link is in the way.
    blocked: list[str] = field(default_factory=list)
    # It changed while it was copied.
    restless: list[str] = field(default_factory=list)
    # It was being added to, and is copied as far as it went.
    growing: list[str] = field(default_factory=list)
    # It is code that a live job uses.
    in_use: list[str] = field(default_factory=list)


class History(NamedTuple):
    """What the laptop knows of one file beyond its size and time."""

    # Whether the destination has been changed since both were equal; None if that is not known.
    is_target_edited: bool | None = None
    # Whether the same size and time prove the same content.
    is_time_proof: bool = False


def decide(
    source: Mapping[str, File],
    target: Mapping[str, File],
    history_of: Callable[[str], History],
    equal_among: Callable[[list[str]], set[str]],
) -> Plan:
    """`equal_among` compares the content of the files with these names."""
    plan = Plan()
    kept: dict[str, bool] = {}
    for name, file in sorted(source.items()):
        there = target.get(name)
        if there is None:
            plan.copy.append(name)
        elif not stat.S_ISREG(there.mode):
            plan.blocked.append(name)
        elif (history := history_of(name)).is_time_proof and there.version == file.version:
            plan.same.append(name)
        else:
            kept[name] = there.time >= file.time if history.is_target_edited is None else history.is_target_edited
    # A large file with another time is most likely new, so it is read only where that spares a question.
    doubted = [
        name
        for name, is_kept in kept.items()
        if source[name].size == target[name].size
        and (is_kept or source[name].size <= PIECE or source[name].time == target[name].time)
    ]
    plan.compared = sorted(equal_among(doubted)) if doubted else []
    plan.same += plan.compared
    for name in sorted(kept.keys() - set(plan.compared)):
        (plan.newer if kept[name] else plan.copy).append(name)
    plan.copy.sort()
    return plan


def batches(names: list[str], files: Mapping[str, File]) -> list[list[str]]:
    """Small files travel together, and a large one alone."""
    found: list[list[str]] = []
    size = PIECE + 1
    for name in names:
        if size + files[name].size > PIECE or len(found[-1]) == _MOST_IN_BATCH:
            found.append([])
            size = 0
        found[-1].append(name)
        size += files[name].size
    return found


def joined(top: str, name: str) -> str:
    return f"{top}/{name}" if name else top


def part_of(path: str, file: File) -> tuple[str, str]:
    """Where it grows, which is another place for each version; and how the names of all its versions begin."""
    folder, _, name = path.rpartition("/")
    start = f"{folder}/.{name[:50]}.{zlib.crc32(os.fsencode(name)):08x}."
    return f"{start}{file.size}-{file.time}{PART}", start
