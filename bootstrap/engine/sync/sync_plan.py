"""What to do with each file, from its three versions: the laptop's, the one last sent, and the host's."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

NEVER_SENT = "-"


@dataclass
class Plan:
    add: list[str] = field(default_factory=list)
    # Each with the hash that it has on the host.
    replace: dict[str, str] = field(default_factory=dict)
    remove: dict[str, str] = field(default_factory=dict)
    # They need only a line in the record: alike on both sides, or gone from the laptop and no longer ours.
    adopt: list[str] = field(default_factory=list)
    forget: list[str] = field(default_factory=list)
    # Left as they are: changed on both sides, changed on the host alone, and changed there but deleted here.
    clashes: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    orphans: list[str] = field(default_factory=list)
    # Of those to remove: what another laptop has sent. The host keeps a copy, since this laptop never had them.
    of_others: list[str] = field(default_factory=list)

    @property
    def to_send(self) -> list[str]:
        return [*self.add, *self.replace]

    @property
    def changes_files(self) -> bool:
        return bool(self.add or self.replace or self.remove)

    def leave_out(self, paths: Iterable[str]) -> None:
        """These are neither sent nor removed after all."""
        spared = set(paths)
        self.add = [path for path in self.add if path not in spared]
        self.of_others = [path for path in self.of_others if path not in spared]
        self.replace = {path: was for path, was in self.replace.items() if path not in spared}
        self.remove = {path: was for path, was in self.remove.items() if path not in spared}

    def include(self, earlier: "Plan") -> None:
        """Count what an earlier round of the same transfer has done."""
        self.add = list(dict.fromkeys(earlier.add + self.add))
        self.of_others = earlier.of_others + self.of_others
        self.orphans = earlier.orphans + self.orphans
        self.replace = earlier.replace | self.replace
        self.remove = earlier.remove | self.remove


def plan(
    laptop: Mapping[str, str],
    sent: Mapping[str, list[str]],
    host: Mapping[str, str],
    deleted: Collection[str],
    new_modes: Collection[str],
) -> Plan:
    """`sent` has the recorded hash first, then any of a run that was cut short. In `host`, no file is ""."""
    found = Plan()
    for path, there in sorted(host.items()):
        here, ours = laptop.get(path), sent.get(path, [])
        if here is None:
            if path not in deleted:
                continue
            if there in ours:
                found.remove[path] = there
            else:
                found.forget.append(path)
                found.orphans += [path] if there else []
        elif not there:
            found.add.append(path)
        elif there == here and set(ours) <= {NEVER_SENT}:
            # It was made on the host, and copied here. It stays the member's.
            continue
        elif there == here and path not in new_modes:
            found.adopt += [path] if ours != [here] else []
        elif there in (*ours, here):
            found.replace[path] = there
        else:
            (found.edited if ours[:1] == [here] else found.clashes).append(path)
    return found
