"""Who can log in to a machine, or become root there, beyond what the rosters grant."""

from msgspec import structs

from bootstrap.resources.base import Finding, Point, Resource, Status, View, listing
from bootstrap.resources.machine import account_list, ways_in
from bootstrap.resources.machine.account_list import LOCAL
from bootstrap.resources.machine.excesses import ROOT_GROUPS, Allowed, Audit, Excess, Withdrawn
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.resources.machine.revocation import Revocation
from bootstrap.resources.machine.roster_record import Standing
from bootstrap.transport.queries import Ask, Query
from bootstrap.writer import Item


class Access(Permanent, frozen=True, kw_only=True, tag="access"):
    allowed: Allowed = Allowed()
    is_exclusive: bool = False
    standing: Standing | None = None
    # By user, as the record of rosters has them.
    rights: dict[str, tuple[str, ...]] = {}

    awaits_needs = True

    def queries(self) -> list[Query]:
        return [LOCAL, self._ways_in(), *([self.standing.look()] if self.standing else [])]

    def compare(self, view: View) -> Finding:
        found = self._excesses(view)
        if not found:
            return Finding("ok", "nobody beyond the roster can log in or become root")
        listed = listing(Point(each.id, each.taking.text, self._status(each)) for each in found)
        if actions := dict.fromkeys(each.taking.action for each in found if self._is_mended(each)):
            return structs.replace(listed, cause="edited", action="; ".join(actions), intrusive=True)
        allow = "Add those who should have it to the roster, or to machine.admins in the profile"
        next_step = f"{allow}. With `exclusive: yes` in its answers, provision removes the rest."
        if all(excess.is_unlisted for excess in found):
            next_step = "See for yourself whom that lets in. Turn it off, or name it under `accept` in the profile."
        elif self.is_exclusive:
            next_step = f"{allow}. Take the rest away by hand, since others may depend on it, then run: {view.again}"
        return structs.replace(listed, next_step=next_step)

    def item(self, view: View) -> Item:
        work = dict.fromkeys(each.taking.work for each in self._excesses(view) if self._is_mended(each))
        return self.as_item("revocations", revoke=[list(each) for each in work])

    def despite_obstacle(self, view: View) -> Resource:
        revoked = (each.taking for each in self._excesses(view) if each.is_revoked and each.taking.work)
        return Revocation.in_place_of(self, revoked)

    def signature(self) -> object:
        return Permanent.signature(structs.replace(self, standing=None, rights={}))

    def _status(self, excess: Excess) -> Status:
        if self._is_mended(excess):
            return "drift"
        return "waiting" if self.is_exclusive and not excess.is_unlisted else "warning"

    def _is_mended(self, excess: Excess) -> bool:
        return bool(excess.taking.work) and (self.is_exclusive or excess.is_revoked)

    def _ways_in(self) -> Ask:
        groups, members = " ".join(ROOT_GROUPS), " ".join(self.allowed.users)
        return ways_in.SHELL.ask("ways_in", groups, members, touches="other accounts")

    def _excesses(self, view: View) -> list[Excess]:
        ways, local = ways_in.read(view[self._ways_in()].text), account_list.read(view[LOCAL].text)
        return list(Audit(self.allowed, self._withdrawn(view), ways, local).excesses())

    def _withdrawn(self, view: View) -> Withdrawn:
        withdrawn = Withdrawn({}, set(self.allowed.gone))
        for user, rights in self.rights.items():
            taken = self.standing.withdrawn(view, user, rights) if self.standing else set()
            withdrawn.keys.update({right.removeprefix("key "): user for right in taken if right.startswith("key ")})
            withdrawn.demoted.update([user] if "sudo" in taken else [])
        return withdrawn
