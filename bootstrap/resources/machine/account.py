"""A lab's group, and a member's account with its groups, expiry and sudo rule."""

from collections.abc import Iterator

from msgspec import structs

from bootstrap.formats import quoting
from bootstrap.resources.base import Finding, Resource, View, edited, message_for, missing
from bootstrap.resources.machine import account_list
from bootstrap.resources.machine.account_list import CONNECTIONS, LOCAL, AccountList, Grant
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.resources.machine.renumbering import IDS
from bootstrap.resources.machine.revocation import Revocation, Taking
from bootstrap.resources.machine.roster_record import RECORD, Standing
from bootstrap.transport.queries import Ask, Query
from bootstrap.writer import Item
from bootstrap.writer.admin.account_files import (
    FIRST_UID,
    LEFT,
    SSHD_CONFIG,
    expiry_days,
    grant_path,
    has_expired,
    restorable_work,
    scheduled_work,
    sudoers_path,
)
from bootstrap.writer.admin.rights import Rights, account_keys, rule_of

# A local account's group, where the lab has none.
USUAL_GROUP = "users"
_RECORDING, _GIVING_SUDO = "record what the roster grants", "give sudo"
_LATE_DIRECTORY = "After a reinstall LDAP can take 40 minutes to come up. Wait for it, or correct the name"


def _clash(view: View, detail: str, is_local: bool) -> Finding:
    """The machine's own ids are all spoken of in one place, with the plan that mends them."""
    finding = view.by_hand(detail, "Correct the roster or the profile")
    return structs.replace(finding, blocked_by=IDS) if is_local else finding


class Group(Permanent, frozen=True, kw_only=True, tag="group"):
    name: str
    gid: int | None = None
    # Files on the share carry its gid, so it must be the same everywhere.
    is_shared: bool = False
    from_directory: bool = False

    def compare(self, view: View) -> Finding:
        found = account_list.read(view[self.query()].text).gids.get(self.name)
        if found is None and self.from_directory:
            return view.by_hand(f"the directory does not know the group {self.name}", _LATE_DIRECTORY)
        if found is None:
            rivals = [name for name, gid in account_list.read(view[self.query()].text).gids.items() if gid == self.gid]
            if rivals and self.is_shared:
                return _clash(view, f"gid {self.gid} belongs to the group {rivals[0]} here", not self.from_directory)
            gid = "the gid that it has on the share, if any" if self.gid is None else f"gid {self.gid}"
            return missing(f"create the group {self.name} with {gid}")
        if self.is_shared and self.gid not in (None, found):
            return _clash(view, f"its gid is {found}, wanted {self.gid}", not self.from_directory)
        return Finding("ok", f"{self.name} has gid {found}")

    def is_ready_to_apply(self, view: View) -> bool:
        return self.gid is not None or self.from_directory

    def item(self, view: View) -> Item:
        return self.as_item("group", name=self.name, gid=self.gid, any_gid=not self.is_shared or None)

    def query(self) -> Ask:
        keys = f"{quoting.sh(self.name)} {self.gid or ''}"
        return Ask(f"getent group {keys} | sed 's/^/group:/'", touches="the directory")


class Account(Permanent, frozen=True, kw_only=True, tag="account"):
    # The profile's name.
    lab: str
    user: str
    local: bool = True
    uid: int | None = None
    # The first is a new account's primary group.
    groups: tuple[str, ...] = ()
    name: str = ""
    shell: str = ""
    expires: str = ""
    left: bool = False
    formerly: str = ""
    sudo: bool = False
    # It is the admin's own, from which nothing is taken away.
    keeps_access: bool = False
    standing: Standing | None = None
    rights: tuple[str, ...] = ()

    def queries(self) -> list[Query]:
        queries: list[Query] = [LOCAL] if self.local else [LOCAL, self._in_directory()]
        queries += [self._sudo_by_hand()] if self._rule() else []
        return [*queries, *[CONNECTIONS] * self._is_out(), *([self.standing.look()] if self.standing else [])]

    def compare(self, view: View) -> Finding:
        finding = self._compare(view)
        return self.standing.hold(view, self.user, self.rights, finding) if self.standing else finding

    def signature(self) -> object:
        return Permanent.signature(structs.replace(self, standing=None, rights=()))

    def despite_obstacle(self, view: View) -> Resource | None:
        account = self._register(view).accounts.get(self.user)
        is_behind = self.standing and self.standing.is_behind(view, self.user, self.rights)
        if account is None or account.uid < FIRST_UID or self.keeps_access or is_behind:
            return None
        return Revocation.in_place_of(self, self._takings(view, account.uid))

    def _takings(self, view: View, uid: int) -> Iterator[Taking]:
        user, local = self.user, account_list.read(view[LOCAL].text)
        if sudoers_path(self.lab, user) in local.sudo and not self._rule():
            yield Taking(f"{user} has sudo", "take sudo away", ("sudo", user, self.lab))
        for group in (group for group in self._former_groups(view) if user in local.listed[group]):
            yield Taking(f"{user} is still in the group {group}", f"take them out of {group}", ("group", user, group))
        # While another lab's roster lets them stay, their login is not this one's to end.
        if self._dissent(view):
            return
        wanted, actual = LEFT if self.left else expiry_days(self.expires), local.expiry.get(user, "")
        if self.local and wanted and not (actual.isdigit() and int(actual) <= int(wanted)):
            text = f"the account does not expire on {self.expires}"
            yield Taking(text, f"let it expire {self.expires}", ("expiry", user, wanted))
        if not self._is_out():
            return
        if not self.local and user not in local.denied:
            yield Taking(f"{user} can still log in", "lock the account", ("denial", user))
        is_connected = {user, str(uid)} & account_list.connected(view[CONNECTIONS].text)
        if is_connected or scheduled_work(local.spooled, user, uid):
            action = "end their connections, and set their scheduled work aside"
            yield Taking(f"{user} still has a connection or scheduled work", action, ("presence", user))

    def _dissent(self, view: View) -> tuple[str, Grant] | None:
        """Give another lab whose roster has another status or expiry for this member."""
        grants = self._grants(view).items()
        return next(
            ((lab, each) for lab, each in grants if lab != self.lab and each.until != self._grant().until), None
        )

    def _is_out(self) -> bool:
        return self.left or has_expired(self.expires)

    def _compare(self, view: View) -> Finding:
        known = self._register(view)
        account = known.accounts.get(self.user)
        if account is None and not (self._is_out() and not self.local):
            return self._absent(view, known)
        if account and account.uid < FIRST_UID:
            return view.by_hand(f"{self.user} is a system account here", "Take it out of the roster")
        if account and self.uid not in (None, account.uid) and not self.left:
            return _clash(view, f"its uid is {account.uid}, wanted {self.uid}", self.local)
        if dissent := self._dissent(view):
            lab, grant = dissent
            detail = f"the roster of {lab} gives {self.user} another status or expiry ({grant.until or 'none'})"
            instruction = f"Make the rosters agree; or, if that lab is gone, delete {grant_path(lab, self.user)}"
            return view.by_hand(detail, instruction)
        rule = sudoers_path(self.lab, self.user)
        if self._rule() and account_list.read(view[LOCAL].text).ignored.get(rule) == "no_file":
            return view.by_hand(f"{rule} is no file", "Rename it")
        if differences := dict(self._differences(view, known)):
            action = ", ".join(differences.values())
            if self.standing and self.standing.is_new(view, self.user) and self._is_as_by_hand(view, differences):
                return Finding("warning", "the account is kept by hand", view.again, action=action, blocked_by=RECORD)
            return edited("; ".join(differences), action)
        if self._is_out() and not self.local and not account_list.read(view[LOCAL].text).has_sshd_config:
            return view.by_hand(
                f"there is no {SSHD_CONFIG}, so they may not be locked out",
                "Make that file, with the line `Include sshd_config.d/*.conf` and sshd's other settings",
            )
        if self._is_out() or not account:
            return Finding("ok", f"{self.user} is locked out{'' if self.left else f' since {self.expires}'}")
        return Finding("ok", f"uid {account.uid}")

    def is_ready_to_apply(self, view: View) -> bool:
        return self.uid is not None or self.left or not self.local or self.user in self._register(view).accounts

    def item(self, view: View) -> Item:
        keys = account_keys(self.lab, self.user, self.local, self._rights(), self.groups, self.uid, self.name)
        former = self._former_groups(view) or None
        return self.as_item("account", **keys, former_groups=former, keeps_access=self.keeps_access or None)

    def _is_as_by_hand(self, view: View, differences: dict[str, str]) -> bool:
        """Tell whether the account has all that the roster gives, and lacks only labstrap's own marks."""
        marks = {_RECORDING, f"add them to {USUAL_GROUP}"}
        marks |= {_GIVING_SUDO} if self._rule() and view[self._sudo_by_hand()].status == 0 else set()
        return marks.issuperset(differences.values())

    def _sudo_by_hand(self) -> Ask:
        rule, user = quoting.sh(sudoers_path(self.lab, self.user)), quoting.sh(self.user)
        return Ask(f"[ ! -e {rule} ] && sudo -l -U {user} /bin/sh >/dev/null 2>&1", touches="the accounts")

    def _rights(self) -> Rights:
        return Rights(self.left, sudo=self.sudo, expires=self.expires, shell=self.shell)

    def _absent(self, view: View, known: AccountList) -> Finding:
        if self.left:
            return Finding("ok", f"{self.user} has no access, and no account here")
        if not self.local:
            return view.by_hand(f"the directory does not know {self.user}", _LATE_DIRECTORY)
        if rival := known.owners.get(self.uid or -1):
            finding = _clash(view, f"uid {self.uid} belongs to {rival} here", is_local=True)
            if rival == self.formerly:
                return structs.replace(finding, blocked_by=f"members.{self.user}.rename")
            return finding
        uid = "the uid of their folder on the share, if any" if self.uid is None else f"uid {self.uid}"
        extras = [f"in {', '.join(self.groups)}"]
        if self.sudo:
            extras.append("with sudo")
        if self.expires:
            extras.append(f"until {self.expires}")
        return missing(f"create the account with {uid}, {', '.join(extras)}", detail="the account is missing")

    def _differences(self, view: View, known: AccountList) -> Iterator[tuple[str, str]]:
        """Each with what is done about it."""
        local = account_list.read(view[LOCAL].text)
        rule = local.sudo.get(sudoers_path(self.lab, self.user), "")
        if rule != self._rule() and (self._rule() or not self.keeps_access):
            yield (
                (f"{self.user}'s sudo rule is missing or edited", _GIVING_SUDO)
                if self._rule()
                else (f"{self.user} has sudo", "take sudo away")
            )
        if self._rule() and sudoers_path(self.lab, self.user) in local.ignored:
            yield f"{self.user}'s sudo rule is not root's alone to change", "give the rule its owner and mode"
        is_locked = local.expiry.get(self.user) == LEFT if self.local else self.user in local.denied
        if is_locked and not (self.left if self.local else self._is_out()):
            yield "the account is locked", "unlock the account"
        elif not is_locked and (self.left if self.local else self._is_out()):
            yield f"{self.user} can still log in", "lock the account"
        account = known.accounts.get(self.user)
        names = {self.user, str(account.uid if account else "")}
        if self._is_out() and names & account_list.connected(view[CONNECTIONS].text):
            yield f"{self.user} still has an open connection", "end their connections"
        if self._is_out() and (work := scheduled_work(local.spooled, self.user, account.uid if account else None)):
            kinds = " and ".join(dict.fromkeys(work.values()))
            yield f"{self.user} still has {kinds}", f"set aside {kinds}"
        if not self._is_out() and restorable_work(local.spooled, self.user):
            yield f"{self.user}'s scheduled work is still set aside", "put their scheduled work back"
        if self._grants(view).get(self.lab) != self._grant():
            yield "the machine's record of what the roster grants differs", _RECORDING
        for group in list(local.gids) if self.left else self._former_groups(view):
            if self.user in local.listed[group]:
                yield f"{self.user} is still in the group {group}", f"take them out of {group}"
        if self.left or not account:
            return
        # Only the directory's admin can add them to a group of the directory's.
        for group in (group for group in self.groups if self.local or group in local.gids or group not in known.gids):
            if not known.is_in(self.user, group):
                yield f"{self.user} is not in the group {group}", f"add them to {group}"
        if self.local and not is_locked and local.expiry.get(self.user) != expiry_days(self.expires):
            yield "the account's expiry differs", f"let it expire {self.expires or 'never'}"
        for what, wanted, actual in (("shell", self.shell, account.shell), ("name", self.name, account.name)):
            if self.local and wanted not in ("", actual, actual.partition(",")[0]):
                yield f"the account's {what} is '{actual}', wanted '{wanted}'", f"set its {what} to {wanted}"

    def _former_groups(self, view: View) -> list[str]:
        others = dict(self._grants(view))
        earlier = others.pop(self.lab, self._grant()).groups
        kept = {*self.groups, *(group for grant in others.values() for group in grant.groups)}
        return [] if self.keeps_access else [group for group in earlier if group not in kept]

    def _grant(self) -> Grant:
        return Grant(self.groups, "left" if self.left else self.expires)

    def _grants(self, view: View) -> dict[str, Grant]:
        return account_list.read(view[LOCAL].text).grants.get(self.user, {})

    def _rule(self) -> str:
        return rule_of(self.user, self.local, self._rights())

    def _register(self, view: View) -> AccountList:
        return account_list.read(view[LOCAL if self.local else self._in_directory()].text)

    def _in_directory(self) -> Ask:
        return account_list.from_directory(self.user, self.groups)


class DirectoryGroups(Permanent, frozen=True, kw_only=True, tag="directory_groups"):
    """A member's place in the directory's groups. It is apart from their account, so that it holds up no key."""

    user: str
    groups: tuple[str, ...]

    def queries(self) -> list[Query]:
        return [LOCAL, account_list.from_directory(self.user, self.groups)]

    def compare(self, view: View) -> Finding:
        local = account_list.read(view[LOCAL].text)
        known = account_list.read(view[account_list.from_directory(self.user, self.groups)].text)
        if self.user not in known.accounts:
            return view.by_hand(f"the directory does not know {self.user}", _LATE_DIRECTORY)
        theirs = [group for group in self.groups if group in known.gids and group not in local.gids]
        if lacking := ", ".join(group for group in theirs if not known.is_in(self.user, group)):
            request = [f"Hello, could you add {self.user} to the group {lacking}?", f"It is for {view.host.hostname}."]
            next_step = message_for("whoever manages the directory's groups", request, view.again)
            return Finding("waiting", f"the directory does not have {self.user} in the group {lacking}", next_step)
        return Finding("ok", f"{self.user} is in the directory's groups")
