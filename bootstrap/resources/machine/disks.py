"""Room on a machine's disks and mounts. Only one that is nearly full is measured."""

import fnmatch
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from bootstrap.formats.wording import counted
from bootstrap.resources.base import Finding, Gauge, Point, View, listing
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.resources.machine.system import size
from bootstrap.transport.queries import Ask
from bootstrap.transport.shell_library import Library

_SHELL = Library(__file__, "disks.sh")
_NEARLY_FULL = 90
_NAMED = 4
# What takes less than this part of all that was counted is not worth a line.
_LEAST_SHARE = 0.02
# By a folder's pattern, how to free it. The first that fits counts.
_REMEDIES = {
    "/var/lib/docker": "`docker system df` shows what is unused, and `docker system prune` deletes it",
    "/var/lib/containerd": "`docker system prune` deletes unused images",
    "/var/lib/containers": "`podman system prune` deletes unused images",
    "/var/log": "`journalctl --vacuum-size=200M` shortens the journal",
    "/var/cache": "`apt-get clean` or `dnf clean all` empties it",
    "/tmp": "its owners can delete what no running job needs",
    "/var/tmp": "its owners can delete what no running job needs",
    "*/pkgs": "its owner can run `conda clean --all`",
    "*/.cache/pip": "its owner can run `pip cache purge`",
    "*/.cache/uv": "its owner can run `uv cache prune`",
    "*/.cache/*": "a cache, which its owner can empty or move to the share",
    "*/.vscode-server": "its owner can delete it while their editor is closed",
    "*/Trash": "its owner can empty it",
    "*/share/containers": "its owner can run `podman system prune`",
}


class _Contents:
    """What fills one disk, in kilobytes or in files."""

    def __init__(self, text: str, disk: str, is_in_files: bool) -> None:
        self._amounts: dict[str, Counter[str]] = defaultdict(Counter)
        for kind, name, place, kilobytes, files in re.findall(r"(?m)^(\w+)\t(.*)\t(.*)\t(\d+)\t(\d+)$", text):
            if place == disk:
                self._amounts[kind][name] += int(files if is_in_files else kilobytes)
        self._shown: Callable[[int], str] = (lambda number: counted(number, "file")) if is_in_files else size
        self._is_partial = f"partial\t{disk}" in text.splitlines()

    def description(self) -> str:
        """Write the end of the sentence that says that the disk is full."""
        folders, owners = (", ".join(self._listed(self._amounts[kind]).values()) for kind in ("folder", "owner"))
        caveat = " Not all could be counted, so these are the least." if self._is_partial else ""
        return f". The most is in {folders}. It belongs to {owners}.{caveat}".removesuffix(".") if folders else ""

    def remedies(self) -> Iterator[str]:
        folders = self._amounts["folder"] | self._amounts["spare"]
        known = Counter({path: amount for path, amount in folders.items() if _remedy(path)})
        return (f"  {text}: {_remedy(path)}" for path, text in self._listed(known).items())

    def _listed(self, amounts: Counter[str]) -> dict[str, str]:
        least = max(self._amounts["owner"].total() * _LEAST_SHARE, 1)
        return {
            name: f"{name} ({self._shown(amount)})" for name, amount in amounts.most_common(_NAMED) if amount >= least
        }


def _remedy(path: str) -> str:
    return next((text for pattern, text in _REMEDIES.items() if fnmatch.fnmatchcase(path, pattern)), "")


class DiskRoom(Permanent, frozen=True, kw_only=True, tag="disk_room"):
    """With a path it watches that mount, and otherwise every local disk."""

    # The mounts that have a resource of their own.
    others: tuple[str, ...] = ()
    # One machine measures a share for all, to spare its server.
    is_measured_elsewhere: bool = False

    def query(self) -> Ask:
        if self.path:
            measures = "" if self.is_measured_elsewhere else "yes"
            return _SHELL.ask("mounted_disk", _NEARLY_FULL, measures, self.path, touches=f"the room in {self.path}")
        return _SHELL.ask("local_disks", _NEARLY_FULL, *self.others, touches="the disks")

    def compare(self, view: View) -> Finding:
        text = view[self.query()].text
        disks = sorted(re.findall(r"(?m)^disk\t(.*)\t(\d+)\t(\d+)$", text))
        if view[self.query()].status and self.path:
            return Finding("unknown", f"its room cannot be read: {text.strip()[:200]}", "Mount it again.")
        if not disks:
            return Finding("skipped", "nothing is mounted there" if self.path else "df lists no disk")
        gauges = [
            Gauge(path, unit, int(percent), 100, int(percent) / 100, f"{path} {wording.format(percent)}")
            for path, space, inodes in disks
            for unit, percent, wording in (
                ("space", space, "is {}% full"),
                ("inodes", inodes, "has used {}% of its inodes, of which each file needs one"),
            )
        ]
        if points := [_point(gauge, text) for gauge in gauges if gauge.used >= _NEARLY_FULL]:
            return listing(points)
        return Finding("ok", max(gauges, key=lambda gauge: gauge.share).text)


def _point(gauge: Gauge, text: str) -> Point:
    contents = _Contents(text, gauge.area, is_in_files=gauge.unit == "inodes")
    advice = "Ask the owners to move or delete what they no longer need there."
    if remedies := list(contents.remedies()):
        advice = "\n".join([f"{advice} This can be freed:", *remedies])
    detail = f"the disk of {gauge.text}{contents.description()}"
    return Point(f"{gauge.unit}:{gauge.area}", detail, level=int(gauge.share >= 1), next=advice)
