"""Deciding which of a machine's ways in go beyond what the rosters grant."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from bootstrap.formats import ssh_keys, sudoers
from bootstrap.formats.wording import first_few
from bootstrap.resources.machine.account_list import AccountList
from bootstrap.resources.machine.revocation import Taking
from bootstrap.resources.machine.ways_in import ANYBODY, KeyLine, WaysIn
from bootstrap.writer import digest
from bootstrap.writer.admin.account_files import FIRST_UID, NOBODY, sudoers_path

# Each makes its members root, by sudo or through a daemon or a device.
ROOT_GROUPS = ("sudo", "wheel", "admin", "docker", "lxd", "incus-admin", "libvirt", "disk")


class Allowed(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What one lab's profile and roster grant on a machine."""

    lab: str = ""
    # The roster's users; those of them with sudo; and USER:GROUP for each further group that it grants.
    users: tuple[str, ...] = ()
    sudoers: tuple[str, ...] = ()
    granted: tuple[str, ...] = ()
    # Those who have left or expired.
    gone: tuple[str, ...] = ()
    # The roster's keys, by user.
    keys: dict[str, tuple[str, ...]] = {}
    # The account that provisions and its key, and the accounts and keys that may be there beside the roster's.
    admin: str = ""
    admin_key: str = ""
    admins: tuple[str, ...] = ()
    further_keys: tuple[str, ...] = ()
    # By path, the text that the profile itself puts in sudo's files.
    own_rules: dict[str, str] = {}
    is_open_to_directory: bool = False


class Withdrawn(NamedTuple):
    """What the roster once gave, and no longer gives."""

    # By fingerprint, whose key it was.
    keys: dict[str, str]
    # Those who have lost sudo, or everything.
    demoted: set[str]


class Excess(NamedTuple):
    # What tells it from the others, at every look.
    id: str
    taking: Taking
    # The roster itself takes it away, so it needs no `exclusive`.
    is_revoked: bool = False
    # Whom it lets in cannot be listed.
    is_unlisted: bool = False


def _unlisted(name: str, text: str) -> Excess:
    return Excess(name, Taking(text), is_unlisted=True)


class Audit:
    def __init__(self, allowed: Allowed, withdrawn: Withdrawn, ways: WaysIn, local: AccountList) -> None:
        self._allowed, self._withdrawn, self._ways, self._local = allowed, withdrawn, ways, local
        others = {
            (lab, user): grant
            for user, grants in local.grants.items()
            for lab, grant in grants.items()
            if lab != allowed.lab and grant.until != "left"
        }
        self._admins = {"root", allowed.admin, *allowed.admins}
        self._known = {*self._admins, *allowed.users, *(user for _, user in others)}
        other_sudoers = (user for lab, user in others if sudoers_path(lab, user) in local.sudo)
        self._roots = {*self._admins, *allowed.sudoers, *other_sudoers}
        other_groups = (f"{user}:{group}" for (_, user), grant in others.items() for group in grant.groups)
        self._granted = {*allowed.granted, *other_groups}
        rosters = (*others, *((allowed.lab, user) for user in allowed.users))
        self._rosters_rules = {sudoers_path(lab, user) for lab, user in rosters}
        of_sudoers = (key for user in allowed.sudoers for key in allowed.keys.get(user, ()))
        self._root_keys = {allowed.admin_key, *allowed.further_keys, *of_sudoers} - {""}

    def excesses(self) -> Iterator[Excess]:
        yield from self._other_accounts()
        yield from self._empty_passwords()
        yield from self._root_groups()
        for rule in self._ways.rules:
            yield from self._of_rule(rule)
        yield from self._keys_of_root()
        yield from self._connections_of_root()
        yield from self._members_other_files()
        yield from self._authorities()
        yield from self._unlisted_ways()

    def _other_accounts(self) -> Iterator[Excess]:
        local = self._local
        with_keys = {each.user for each in self._ways.keys if self._ways.takes_keys(each.user)}
        for user, account in local.accounts.items():
            if user in self._known or local.has_expired(user):
                continue
            has_shell = not account.shell.endswith(("/nologin", "/false"))
            means = ["a key"] if user in with_keys else []
            means += ["a password"] if user in local.has_password and has_shell else []
            text = f"{user} can {'log in' if has_shell else 'open a tunnel'} with {' or '.join(means)}"
            if account.uid == 0:
                yield Excess(f"root-uid:{user}", Taking(f"{user} has root's uid"))
            elif means and account.uid >= FIRST_UID:
                yield Excess(
                    f"account:{user}", Taking(text, f"lock {user} and end their connections", ("account", user))
                )
            elif means:
                yield Excess(f"account:{user}", Taking(text))

    def _empty_passwords(self) -> Iterator[Excess]:
        for user in sorted(self._local.has_empty_password):
            if not self._local.has_expired(user):
                text = f"{user} has an empty password, so anybody here may be able to become {user}"
                yield Excess(f"no-password:{user}", Taking(text, f"close {user}'s empty password", ("password", user)))

    def _root_groups(self) -> Iterator[Excess]:
        for group in ROOT_GROUPS:
            for user in sorted(self._members(group) - self._roots):
                if f"{user}:{group}" in self._granted:
                    continue
                taking = Taking(f"{user} can become root through the group {group}")
                if user in self._local.listed[group]:
                    taking = Taking(taking.text, f"take {user} out of {group}", ("group", user, group))
                yield Excess(f"group:{group}:{user}", taking, is_revoked=user in self._withdrawn.demoted)

    def _members(self, group: str) -> set[str]:
        gid, accounts = self._ways.groups.gids.get(group), self._local.accounts
        primary = {user for user, each in accounts.items() if each.gid == gid and FIRST_UID <= each.uid != NOBODY}
        return (self._ways.groups.listed[group] | primary) - {""}

    def _of_rule(self, rule: sudoers.Rule) -> Iterator[Excess]:
        own_lines = self._allowed.own_rules.get(rule.path, "").splitlines()
        if rule.path in self._rosters_rules or all(line in own_lines for line in rule.lines.values()):
            return
        strangers, is_needed, is_by_name = list[str](), False, True
        for name in rule.names:
            group = name[1:] if name.startswith("%") else ""
            group = next((each for each, gid in self._ways.groups.gids.items() if f"#{gid}" == group), group)
            user = self._local.owners.get(int(name[1:]), name) if name[0] == "#" and name[1:].isdigit() else name
            people = self._members(group) if group else {"everybody" if name == "ALL" else user}
            allowed = {each for each in people if each in self._roots or f"{each}:{group}" in self._granted}
            # Whom ALL or a netgroup takes in cannot be listed, and may be the admin.
            is_needed |= bool(allowed) or group in ROOT_GROUPS or name == "ALL" or name[0] == "+"
            is_by_name &= not group
            strangers += sorted(people - allowed) if group not in ROOT_GROUPS else []
        where, written = f"{rule.path}, line {min(rule.lines)}", "\n".join(rule.lines.values())
        what = "use sudo" if rule.allows_anything else f"run only {first_few(rule.commands)} through sudo"
        how = " with no password" if "NOPASSWD" in written else ""
        losers = self._withdrawn.demoted if rule.allows_anything else set(self._allowed.gone)
        # Not by its line, which moves when another is added.
        stamp = digest(f"{rule.path} {rule.commands} {how}".encode())[:6]
        for user in strangers:
            taking = Taking(f"{user} can {what}{how} ({where})")
            if not is_needed:
                work = ("rule", rule.path, str(min(rule.lines)), written)
                taking = Taking(taking.text, f"disable the rule in {where}", work)
            yield Excess(f"sudo:{user}:{stamp}", taking, is_revoked=is_by_name and set(strangers) <= losers)

    def _keys_of_root(self) -> Iterator[Excess]:
        lines, own = [each for each in self._ways.keys if each.user == "root"], self._allowed.admin_key
        # Only where the admin is sure to keep a way in. With an option before it, such as from=, their key may be none.
        is_safe = self._allowed.admin != "root" or any(" ".join(each.line.split()[:2]) == own for each in lines)
        for line in {(each.key, each.path): each for each in lines if each.key not in self._root_keys}.values():
            reason = self._why_revoked(ssh_keys.fingerprint(line.key))
            # A revoked key goes even while sshd refuses root, since that may change.
            if reason or self._ways.takes_keys("root"):
                taking = _taking_of(line, reason)
                yield Excess(_name_of(line), taking if is_safe else Taking(taking.text), is_revoked=bool(reason))

    def _why_revoked(self, fingerprint: str) -> str:
        """Begin the sentence about a key that the roster no longer lets be root's. It is empty for any other."""
        for user in sorted(self._withdrawn.demoted):
            if fingerprint in map(ssh_keys.fingerprint, self._allowed.keys.get(user, ())):
                return f"{user} {'has left' if user in self._allowed.gone else 'has lost sudo'}, and their key"
        owner = self._withdrawn.keys.get(fingerprint)
        return f"{owner}'s former key" if owner else ""

    def _connections_of_root(self) -> Iterator[Excess]:
        admitted = {ssh_keys.fingerprint(key) for key in self._root_keys}
        for each in self._ways.connections:
            where = f"a connection as root from {each.peer or 'somewhere'}"
            if each.fingerprint is None and each.predates_revocation:
                yield _unlisted(
                    f"connection:{each.pid}",
                    f"{where} (process {each.pid}) began before a key was revoked, and no log names its key",
                )
            elif each.fingerprint and each.fingerprint not in admitted:
                reason = self._why_revoked(each.fingerprint)
                text = f"{reason or 'the key'} {each.fingerprint} has {where}"
                yield Excess(
                    f"connection:{each.fingerprint}",
                    Taking(text, f"end {where}", ("connection", each.pid)),
                    is_revoked=bool(reason),
                )

    def _members_other_files(self) -> Iterator[Excess]:
        """Their usual two files are their own resource's matter."""
        members = set(self._allowed.users) - self._admins - set(self._allowed.gone)
        for line in (each for each in self._ways.keys if each.user in members and self._ways.takes_keys(each.user)):
            if line.key not in (*self._allowed.keys.get(line.user, ()), *self._allowed.further_keys):
                is_revoked = self._withdrawn.keys.get(ssh_keys.fingerprint(line.key)) == line.user
                yield Excess(
                    _name_of(line), _taking_of(line, f"{line.user}'s former key" if is_revoked else ""), is_revoked
                )
        files = {user: self._ways.setting(user, "authorizedkeysfile").split() for user in sorted(members)}
        if unread := [user for user, own in files.items() if self._allowed.keys.get(user) and not _has_usual(own)]:
            yield Excess(
                "keys-not-read",
                Taking(f"sshd does not read ~/.ssh/authorized_keys, with the keys of {first_few(unread)}"),
            )

    def _authorities(self) -> Iterator[Excess]:
        for path, users in self._ways.accounts_by_value("trustedusercakeys").items():
            whom = _accounts([user for user in users if self._ways.takes_keys(user)])
            for key in self._ways.authorities.get(path, ()):
                if whom and key not in self._allowed.further_keys:
                    name = ssh_keys.fingerprint(key)
                    yield _unlisted(
                        f"authority:{name}",
                        f"whoever has a certificate from the authority {name} ({path}) logs in as {whom}",
                    )

    def _unlisted_ways(self) -> Iterator[Excess]:
        ways = self._ways
        for command, users in ways.accounts_by_value("authorizedkeyscommand").items():
            if whom := _accounts([user for user in users if ways.takes_keys(user)]):
                yield _unlisted(
                    f"keys-command:{command.split()[0]}",
                    f"sshd's AuthorizedKeysCommand, {command.split()[0]}, may give further keys for {whom}",
                )
        if ways.accounts_by_value("hostbasedauthentication"):
            yield _unlisted("trusted-hosts", "sshd trusts the users of other hosts (HostbasedAuthentication)")
        if ways.has_keytab and ways.accounts_by_value("gssapiauthentication"):
            yield _unlisted(
                "kerberos", "sshd takes Kerberos tickets, and whom each ~/.k5login admits was not looked at"
            )
        for each in ways.conditionals:
            if each.keyword not in ("permitrootlogin", "pubkeyauthentication"):
                yield _unlisted(
                    f"match:{each.where.partition(',')[0]}:{each.keyword}",
                    f"sshd has other rules for some addresses, which were not looked at ({each.where})",
                )
        if ways.has_key_options:
            yield _unlisted("sshd-options", "sshd was started with -o options about keys, which were not looked at")
        if ways.sshd_complaint:
            yield _unlisted("sshd-silent", f"sshd does not say whom it lets in: {ways.sshd_complaint}")
        if ways.has_directory_rules:
            yield _unlisted("directory-sudo", "sudo also takes rules from the directory, which were not looked at")
        if self._allowed.is_open_to_directory:
            yield Excess(
                "directory-logins",
                Taking("anybody in the directory may be able to log in, since roster_only is not answered yes"),
            )


def _name_of(line: KeyLine) -> str:
    return f"key:{line.user}:{ssh_keys.fingerprint(line.key)}"


def _taking_of(line: KeyLine, reason: str) -> Taking:
    name = ssh_keys.fingerprint(line.key)
    subject = reason or ("whoever has a certificate from the authority" if line.is_authority else "the key")
    where = "" if line.path.endswith("/.ssh/authorized_keys") else f" ({line.path})"
    work = ("key", line.user, line.key, line.path)
    return Taking(f"{subject} {name} logs in as {line.user}{where}", f"put {line.user}'s key {name} aside", work)


def _has_usual(files: list[str]) -> bool:
    return any(file.removeprefix("%h/").removeprefix("~/") == ".ssh/authorized_keys" for file in files)


def _accounts(users: list[str]) -> str:
    if ANYBODY in users:
        return "any account, root included" if "root" in users else "any account but root"
    return first_few(users)
