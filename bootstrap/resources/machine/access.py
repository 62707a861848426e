"""Who can log in to a machine, or become root there, beyond what the rosters grant."""

from collections.abc import Iterator
from typing import NamedTuple

from bootstrap.formats import diffs, ssh_keys, sudoers
from bootstrap.formats.wording import first_few
from bootstrap.resources.base import Finding, View, edited
from bootstrap.resources.machine import account_list
from bootstrap.resources.machine.account_list import ACCESS, LOCAL, AccountList
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.transport.queries import Ask, Query
from bootstrap.writer import Item
from bootstrap.writer.admin import rights
from bootstrap.writer.admin.account_files import FIRST_UID, LEFT, NOBODY, SSHD_CONFIG, sudoers_path

# Each makes its members root, by sudo or through a daemon or a device.
_ROOT_GROUPS = ("sudo", "wheel", "admin", "docker", "lxd", "incus-admin", "libvirt", "disk")
_NAMED = 12
_ALLOWED = ACCESS.ask("allowed_by_sshd", touches="the accounts")


class _Excess(NamedTuple):
    text: str
    # What is done about it, in words and for the writer. There is no work if only a person can judge it.
    action: str = ""
    work: tuple[str, ...] = ()
    # The roster itself takes it away, so it needs no `exclusive`.
    is_revoked: bool = False


class Access(Permanent, frozen=True, kw_only=True, tag="access"):
    lab: str
    # The roster's users; those of them with sudo; and USER:GROUP for each further group that it grants.
    users: tuple[str, ...]
    sudoers: tuple[str, ...] = ()
    granted: tuple[str, ...] = ()
    # The account that provisions and its key, and the accounts and keys that may be there beside the roster's.
    admin: str
    admin_key: str = ""
    admins: tuple[str, ...] = ()
    root_keys: tuple[str, ...] = ()
    # Those who have left, by their keys.
    former_keys: dict[str, str] = {}
    is_open_to_directory: bool = False
    is_exclusive: bool = False

    awaits_needs = True

    def queries(self) -> list[Query]:
        return [LOCAL, self._ways_in()]

    def compare(self, view: View) -> Finding:
        found = list(self._excesses(view))
        if not found:
            return Finding("ok", "nobody beyond the roster can log in or become root")
        mendable = list(filter(self._is_mended, found))
        detail = first_few([excess.text for excess in found], _NAMED, "; ")
        if mendable:
            return edited(detail, "; ".join(each.action for each in mendable))
        allow = "Add those who should have it to the roster, or to machine.admins in the profile"
        if self.is_exclusive:
            return view.by_hand(detail, f"{allow}. Take the rest away by hand, since others may depend on it")
        return Finding("warning", detail, f"{allow}. With `exclusive: yes` in its answers, provision removes the rest.")

    def item(self, view: View) -> Item:
        mended = filter(self._is_mended, self._excesses(view))
        return self.as_item("revocations", revoke=[list(each.work) for each in mended])

    def _is_mended(self, excess: _Excess) -> bool:
        return bool(excess.work) and (self.is_exclusive or excess.is_revoked)

    def _ways_in(self) -> Ask:
        return ACCESS.ask("ways_in", " ".join(_ROOT_GROUPS), " ".join(self.users), touches="other accounts")

    def _excesses(self, view: View) -> Iterator[_Excess]:
        said, local = view[self._ways_in()].text, account_list.read(view[LOCAL].text)
        lines = [line.split("\t", 3) for line in said.split("\n")]
        groups = AccountList("\n".join(line for line in said.split("\n") if line.startswith("group:")))
        others = {
            (lab, user): grant
            for user, grants in local.grants.items()
            for lab, grant in grants.items()
            if lab != self.lab and grant.until != "left"
        }
        admins = {"root", self.admin, *self.admins}
        roots = {*admins, *self.sudoers, *(user for lab, user in others if sudoers_path(lab, user) in local.sudo)}
        granted = {*self.granted, *(f"{user}:{group}" for (_, user), each in others.items() for group in each.groups)}
        with_keys = {line[1] for line in lines if line[0] == "has_key"}
        yield from _logins(local, {*admins, *self.users, *(user for _, user in others)}, with_keys)
        for group in _ROOT_GROUPS:
            for user in sorted(each for each in _members(group, groups, local) - roots):
                if f"{user}:{group}" not in granted:
                    mend = (
                        (f"take {user} out of {group}", ("group", user, group)) if user in local.listed[group] else ()
                    )
                    yield _Excess(f"{user} can become root through the group {group}", *mend)
        ours = {sudoers_path(lab, user) for lab, user in (*others, *((self.lab, user) for user in self.users))}
        written = ((each[1], int(each[2]), each[3]) for each in lines if each[0] == "rule" and each[1] not in ours)
        for rule in sudoers.rules(written):
            yield from _of_rule(rule, groups, local, roots, granted)
        yield from self._keys_of_root([" ".join(each[1:]) for each in lines if each[0] == "root_key"])
        if ["directory_rules"] in lines and not self.is_exclusive:
            yield _Excess("sudo also takes rules from the directory, which were not looked at")
        if self.is_open_to_directory:
            yield _Excess("anybody in the directory may be able to log in, since roster_only is not answered yes")

    def _keys_of_root(self, lines: list[str]) -> Iterator[_Excess]:
        # Only where the admin is sure to keep a way in. With an option before it, such as from=, their key may be none.
        is_safe = self.admin != "root" or any(" ".join(line.split()[:2]) == self.admin_key != "" for line in lines)
        keys_there = dict.fromkeys(map(ssh_keys.bare_key, lines))
        for key in (each for each in keys_there if each not in ("", self.admin_key, *self.root_keys)):
            name, owner = ssh_keys.fingerprint(key), self.former_keys.get(key)
            text = f"{owner} has left, and their key" if owner else "the key"
            work = ("key", "root", key) if is_safe else ()
            yield _Excess(f"{text} {name} logs in as root", f"put root's key {name} aside", work, bool(owner))


def _members(group: str, groups: AccountList, local: AccountList) -> set[str]:
    gid = groups.gids.get(group)
    primary = {user for user, each in local.accounts.items() if each.gid == gid and FIRST_UID <= each.uid != NOBODY}
    return (groups.listed[group] | primary) - {""}


def _logins(local: AccountList, known: set[str], with_keys: set[str]) -> Iterator[_Excess]:
    for user, account in local.accounts.items():
        has_shell = not account.shell.endswith(("/nologin", "/false"))
        ways = ["a key"] * (user in with_keys) + ["a password"] * (user in local.has_password and has_shell)
        if user in known or local.expiry.get(user) == LEFT:
            continue
        if account.uid == 0:
            yield _Excess(f"{user} has root's uid")
        elif ways:
            mend = (f"lock {user} and end their connections", ("account", user)) if account.uid >= FIRST_UID else ()
            yield _Excess(f"{user} can log in with {' or '.join(ways)}", *mend)


def _of_rule(
    rule: sudoers.Rule, groups: AccountList, local: AccountList, roots: set[str], granted: set[str]
) -> Iterator[_Excess]:
    strangers, is_needed = list[str](), False
    for name in rule.names:
        group = name[1:] if name.startswith("%") else ""
        group = next((each for each, gid in groups.gids.items() if f"#{gid}" == group), group)
        user = local.owners.get(int(name[1:]), name) if name[0] == "#" and name[1:].isdigit() else name
        people = _members(group, groups, local) if group else {"everybody" if name == "ALL" else user}
        allowed = {each for each in people if each in roots or f"{each}:{group}" in granted}
        # Whom ALL or a netgroup takes in cannot be listed, and may be the admin.
        is_needed |= bool(allowed) or group in _ROOT_GROUPS or name == "ALL" or name[0] == "+"
        strangers += sorted(people - allowed) if group not in _ROOT_GROUPS else []
    if strangers:
        where, text = f"{rule.path}, line {min(rule.lines)}", "\n".join(rule.lines.values())
        how = " with no password" if "NOPASSWD" in text else ""
        mend = () if is_needed else (f"disable the rule in {where}", ("rule", rule.path, str(min(rule.lines)), text))
        yield _Excess(f"{first_few(strangers, _NAMED)} can use sudo{how} ({where})", *mend)


class RosterOnly(Permanent, frozen=True, kw_only=True, tag="roster_only"):
    """sshd's list of who may log in. Its first line has every account that has provisioned, and only grows."""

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
        if others := ", ".join(sorted(each for each in connected - listed if not each.isdigit())):
            detail = f"{others} may no longer log in, and can still use a connection from before"
            return Finding("warning", detail, "To end it, run as root: pkill -u USER sshd")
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
