"""A machine's record of the rosters applied to it, which keeps an older roster from undoing a later one."""

import datetime
import functools
from collections.abc import Collection, Mapping

import msgspec
from msgspec import Struct, field

from bootstrap.formats import ssh_keys
from bootstrap.formats.member import Member
from bootstrap.resources.base import Finding, View
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.transport.queries import Look
from bootstrap.writer import Item
from bootstrap.writer.admin.account_files import ROSTERS

RECORD = "members.roster"
# As `agreed`: later than every time, so that whatever was taken may be given back.
EVERYTHING = "9999"
_KEPT_RUNS, _NAMED = 200, 6


class Applied(Struct, frozen=True):
    roster: str
    time: str
    by: str

    def __str__(self) -> str:
        return f"{self.by} on {self.time[:10]} at {self.time[11:16]} UTC"


class Record(Struct):
    applied: list[Applied] = []
    # By user: `login`, `sudo`, `group NAME`, `key FINGERPRINT` and `until DATE`; or only `left`.
    rights: dict[str, tuple[str, ...]] = {}
    # By user, then by right. An earlier expiry takes `access after DATE`.
    taken: dict[str, dict[str, Applied]] = {}
    # By user, the day on which a roster first let them in.
    invited: dict[str, str] = {}

    @property
    def latest(self) -> str:
        stamps = [*self.applied, *(stamp for each in self.taken.values() for stamp in each.values())]
        return max((each.time for each in stamps), default="")


@functools.lru_cache(maxsize=64)
def read(content: bytes) -> Record | None:
    """None if it is damaged."""
    try:
        return msgspec.json.decode(content or b"{}", type=Record)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def rights_of(member: Member) -> tuple[str, ...]:
    if member.status == "left":
        return ("left",)
    keys = [f"key {ssh_keys.fingerprint(key)}" for key in member.key.splitlines()]
    until = [f"until {member.expires}"] if member.expires else []
    return "login", *["sudo"] * member.sudo, *(f"group {name}" for name in member.groups), *keys, *until


def _until(rights: Collection[str]) -> str:
    return next((right.removeprefix("until ") for right in rights if right.startswith("until ")), EVERYTHING)


def _gives(rights: Collection[str], right: str) -> bool:
    if right.startswith("access after "):
        return "login" in rights and _until(rights) > right.removeprefix("access after ")
    return right in rights


def _lost(before: Collection[str], after: Collection[str]) -> list[str]:
    lost = [right for right in before if right not in after and not right.startswith(("until ", "left"))]
    lost += ["login"] if "left" in after else []
    return lost + ([f"access after {_until(after)}"] if before and _until(after) < _until(before) else [])


class Standing(Struct, frozen=True):
    """Where an admin's roster stands with a machine's record."""

    lab: str
    roster: str
    # The record's latest time when this setup last agreed with it. The admin knows of all up to then.
    agreed: str = ""
    # What the roster would give back on other machines. They may share homes with this one, and so keys.
    revoked_elsewhere: dict[str, dict[str, Applied]] = field(default={}, name="held_elsewhere")

    def look(self) -> Look:
        return Look(f"{ROSTERS}/{self.lab}.json", read=True)

    def record(self, view: View) -> Record:
        return read(view[self.look()].content) or Record()

    def replaced_by(self, view: View) -> Applied | None:
        """The later roster, if this one was applied here before it."""
        *earlier, last = self.record(view).applied or [Applied(self.roster, "", "")]
        is_older = last.roster != self.roster and any(each.roster == self.roster for each in earlier)
        return last if is_older and last.time > self.agreed else None

    def given_back(self, view: View, user: str, rights: Collection[str]) -> dict[str, Applied]:
        taken = self.record(view).taken.get(user, {})
        unseen = {right: when for right, when in taken.items() if when.time > self.agreed}
        known = self.revoked_elsewhere.get(user, {}) | unseen
        return {right: when for right, when in known.items() if _gives(rights, right)}

    def is_new(self, view: View, user: str) -> bool:
        """Tell whether no roster of this lab's has had this member here."""
        return user not in self.record(view).rights

    def is_behind(self, view: View, user: str, rights: Collection[str]) -> bool:
        """Tell whether a later roster has spoken of this member. A lock-out is never behind."""
        return "left" not in rights and bool(self.given_back(view, user, rights) or self.replaced_by(view))

    def withdrawn(self, view: View, user: str, rights: Collection[str]) -> set[str]:
        """Give the rights that a roster once gave this member here, and that this one does not."""
        if not rights or self.is_behind(view, user, rights):
            return set()
        record = self.record(view)
        return {*record.rights.get(user, ()), *record.taken.get(user, ())} - set(rights)

    def hold(self, view: View, user: str, rights: Collection[str], finding: Finding) -> Finding:
        """The finding; or, if its action would undo a later roster, why that is not done. No lock-out is revoked."""
        if not finding.action or "left" in rights:
            return finding
        if back := self.given_back(view, user, rights):
            return _waiting(view, _would_give_back({user: back}))
        later = self.replaced_by(view)
        return _waiting(view, _is_older(later)) if later and finding.intrusive else finding


def _would_give_back(by_user: Mapping[str, Mapping[str, Applied]]) -> str:
    parts = [f"{user}'s {'login' if 'login' in back else ', '.join(back)}" for user, back in by_user.items()]
    more = f"; and more for {len(parts) - _NAMED} others" if parts[_NAMED:] else ""
    last = max((when for back in by_user.values() for when in back.values()), key=lambda when: when.time)
    return f"this roster would give back what was taken away by {last}: {'; '.join(parts[:_NAMED])}{more}"


def _is_older(later: Applied) -> str:
    return f"this roster was replaced here by a later one, applied by {later}"


def _waiting(view: View, detail: str) -> Finding:
    next_step = f"Get the lab's latest roster, as with `git pull`. If yours is the right one: {view.again} --give-back"
    return Finding("waiting", detail, next_step, fault="older_roster")


class RosterRecord(Permanent, frozen=True, kw_only=True, tag="roster_record"):
    standing: Standing
    rights: dict[str, tuple[str, ...]]
    by: str
    # A row that is deleted takes that member's access away.
    is_exclusive: bool = False

    def look(self) -> Look:
        return self.standing.look()

    def compare(self, view: View) -> Finding:
        entry, record = view[self.look()], self.standing.record(view)
        if entry.kind not in ("file", "absent") or read(entry.content) is None:
            return view.by_hand(f"{self.look().path} is damaged", "Make sure that your roster is the latest, delete it")
        later, revoked = self.standing.replaced_by(view), self.revoked(view)
        if self._wanted(view, "") != record:
            last = f"; the last was applied by {record.applied[-1]}" if record.applied else ""
            action = "note on the machine which roster was applied, by whom and when"
            return Finding("warning", f"this roster has not been applied here{last}", view.again, action=action)
        if revoked or later:
            return _waiting(view, _is_older(later) if later and not revoked else _would_give_back(revoked))
        return Finding("ok", f"this roster was applied by {record.applied[-1]}")

    def item(self, view: View) -> Item:
        time, latest = datetime.datetime.now(datetime.UTC), self.standing.record(view).latest
        if latest:
            # Whatever the laptops' clocks say, a later run has a later time.
            time = max(time, datetime.datetime.fromisoformat(latest) + datetime.timedelta(seconds=1))
        content = msgspec.json.encode(self._wanted(view, time.isoformat(timespec="seconds"))).decode()
        item = self.as_item("file", content=f"{content}\n", mode="0600", parent_mode="0755")
        return item | {"path": self.look().path}

    def signature(self) -> object:
        return self.standing.roster

    def revoked(self, view: View) -> dict[str, dict[str, Applied]]:
        found = {user: self.standing.given_back(view, user, rights) for user, rights in self.rights.items()}
        return {user: back for user, back in found.items() if back}

    def _wanted(self, view: View, time: str) -> Record:
        record, stamp = self.standing.record(view), Applied(self.standing.roster, time, self.by)
        revoked, is_older = self.revoked(view), self.standing.replaced_by(view)
        # An old roster lacks whom a later one has added, and takes nothing from them.
        wanted = (dict.fromkeys(record.rights, ()) if self.is_exclusive and not revoked else {}) | self.rights
        rights, taken = dict(record.rights), dict(record.taken)
        for user, now in wanted.items():
            if user not in revoked and (not is_older or "left" in now):
                kept = {right: when for right, when in taken.get(user, {}).items() if not _gives(now, right)}
                taken[user], rights[user] = dict.fromkeys(_lost(rights.get(user, ()), now), stamp) | kept, now
        invited = {user: time[:10] for user, now in rights.items() if "login" in now} | record.invited
        is_new = not (revoked or is_older) and [each.roster for each in record.applied[-1:]] != [stamp.roster]
        applied = [*record.applied, *[stamp] * is_new][-_KEPT_RUNS:]
        return Record(applied, rights, {user: lost for user, lost in taken.items() if lost}, invited)
