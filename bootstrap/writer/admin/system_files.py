"""What root's writer adds to every file: its owner, its judges, and telling the service that reads it."""

from __future__ import annotations

import os
import stat
from typing import Iterable

from ..disk import LeftAlone, PretendDisk
from ..edits import is_removal
from ..items import DONE, Outcome, Writer
from ..schema import Item
from . import guards, revocations, snapshots, sshd
from .privileges import account_of
from .services import Service

_SSHD = ("ssh", "sshd")


class SystemWriter(Writer):
    # Those whose connections are to end, once sshd lets them make no new one.
    _unwelcome: frozenset[str] = frozenset()
    _sshd_is_stale = False

    @property
    def pretends(self) -> bool:
        return isinstance(self.disk, PretendDisk)

    def apply_all(self, items: Iterable[Item], undone: Iterable[str] = ()) -> list[Outcome]:
        try:
            return super().apply_all(items, undone)
        finally:
            if self._sshd_is_stale and not self.pretends:
                sshd.reload()
            sshd.end_connections(() if self.pretends else self._unwelcome)

    def apply(self, item: Item) -> Outcome:
        try:
            admin = "" if self.pretends else item.get("guard")
            guard = guards.Guard(admin, item.get("by_key")) if admin else None
            earlier = snapshots.take([item["path"]] if guard else [])
            outcome = self._with_owner(item, super().apply(item))
            if outcome.status == "changed" and guard and (objection := guard.objection()):
                snapshots.restore(earlier, self.disk)
                raise LeftAlone(objection.text)
            if outcome.status == "changed":
                self._follow_up(item)
        except LeftAlone as reason:
            return Outcome(item["id"], "left_alone", str(reason))
        except OSError as error:
            return Outcome(item["id"], "failed", str(error.strerror))
        return outcome

    def _follow_up(self, item: Item) -> None:
        self._sshd_is_stale |= item.get("restart") in _SSHD or (
            "guard" in item and item["path"].startswith("/etc/ssh/")
        )
        if service := self._reader_of(item):
            service.note_restart()
            if item.get("restart_now"):
                service.restart_if_there()

    def _reader_of(self, item: Item) -> Service | None:
        """sshd is reloaded instead, which keeps the connections."""
        name = item.get("restart")
        return Service(name, self.disk, self.pretends) if name and name not in _SSHD else None

    def _with_owner(self, item: Item, outcome: Outcome) -> Outcome:
        path = item["path"]
        if "owner" not in item or outcome.status not in DONE or not os.path.exists(path):
            return outcome
        owner = str(item["owner"])
        uid = int(owner) if owner.isdigit() else account_of(owner).pw_uid
        if (found := os.stat(path)).st_uid == uid:
            return outcome
        if os.path.islink(path) and os.lstat(path).st_uid != 0:
            raise LeftAlone("it is a link that root has not made, so what it leads to keeps its owner")
        if not self.pretends:
            os.chown(path, uid, -1)
            # A new owner clears setuid and setgid.
            os.chmod(path, stat.S_IMODE(found.st_mode))
        return outcome._replace(status="changed")

    def _new_content(self, item: Item, old: bytes | None) -> bytes | None:
        new = super()._new_content(item, old)
        # In check mode, the judge's package may not be installed yet.
        if new == old or self.pretends:
            return new
        if new is not None and not is_removal(item):
            if item.get("guard") and item["path"].startswith("/etc/sudoers"):
                guards.judge(f"{revocations.visudo()[0]} -cf %s", item["path"], new)
            if "judge" in item:
                guards.judge(item["judge"], item["path"], new)
        if service := self._reader_of(item):
            service.note_restart()
        return new
