"""sshd's list of who may log in."""

from bootstrap.formats import diffs
from bootstrap.resources.base import Finding, Point, View, edited, listing
from bootstrap.resources.machine import account_list, ways_in
from bootstrap.resources.machine.account_list import LOCAL
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.transport.queries import Query
from bootstrap.writer import Item
from bootstrap.writer.admin import rights
from bootstrap.writer.admin.account_files import SSHD_CONFIG

_ALLOWED = ways_in.SHELL.ask("allowed_by_sshd", touches="the accounts")


class RosterOnly(Permanent, frozen=True, kw_only=True, tag="roster_only"):
    """The list's first line has every account that has provisioned, and only grows."""

    lab: str
    admin: str
    # Nobody, if there is to be no such list.
    users: tuple[str, ...] = ()

    awaits_needs = True

    def queries(self) -> list[Query]:
        return [LOCAL, *([account_list.CONNECTIONS, _ALLOWED] if self.users else [])]

    def compare(self, view: View) -> Finding:
        local, wanted = account_list.read(view[LOCAL].text), self._wanted(view)
        if wanted and not local.has_sshd_config:
            return view.by_hand(f"there is no {SSHD_CONFIG}", "Make that file, with `Include sshd_config.d/*.conf`")
        if (present := local.allowed.get(self.lab, [])) != wanted:
            if not wanted:
                return edited("sshd still lets in only the roster", "let the directory's other accounts log in again")
            detail = "sshd's list of who may log in differs" if present else "sshd lets in accounts beyond the roster"
            return edited(detail, "let only these log in", diffs.diff(present, wanted, present))
        if strangers := self._connected(view):
            return edited(f"{', '.join(strangers)} may not log in, and still has a connection", "end that connection")
        if not wanted:
            return Finding("ok", "sshd is not limited")
        listed = self._listed(view)
        if others := ", ".join(sorted(set(view[_ALLOWED].text.split()) - listed)):
            return view.by_hand(
                f"another AllowUsers line of sshd's also lets in {others}",
                "Take them out of that line, under /etc/ssh; or add them to the roster, or to machine.admins",
            )
        connected = account_list.connected(view[account_list.CONNECTIONS].text)
        if strangers := sorted(each for each in connected - listed if not each.isdigit()):
            detail = "may no longer log in, and can still use a connection from before"
            points = (Point(user, f"{user} {detail}") for user in strangers)
            return listing(points, "To end it, run as root: pkill -u USER sshd")
        return Finding("ok", "only the roster and the admins may log in")

    def item(self, view: View) -> Item:
        content = "".join(f"{line}\n" for line in self._wanted(view))
        return self.as_item("allowed_logins", lab=self.lab, content=content, names=self._connected(view))

    def _wanted(self, view: View) -> list[str]:
        if not self.users:
            return []
        local = account_list.read(view[LOCAL].text)
        earlier = "".join(local.allowed.get(self.lab, [])[:1]).split()[1:]
        others = [
            user
            for user, grants in local.grants.items()
            if any(lab != self.lab and grant.until != "left" for lab, grant in grants.items())
        ]
        admins = [*earlier, *([] if self.admin in self.users else [self.admin])]
        return rights.allowed_logins(admins, [*self.users, *others])

    def _connected(self, view: View) -> list[str]:
        if not self.users:
            return []
        local = account_list.read(view[LOCAL].text)
        former = {user for user, grants in local.grants.items() if self.lab in grants}
        connected = account_list.connected(view[account_list.CONNECTIONS].text)
        return sorted(former.intersection(connected) - self._listed(view))

    def _listed(self, view: View) -> set[str]:
        """Whom any lab's list lets in."""
        lists = account_list.read(view[LOCAL].text).allowed | {self.lab: self._wanted(view)}
        return {user for lines in lists.values() for line in lines for user in line.split()[1:]}
