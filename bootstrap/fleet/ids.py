"""Deciding each member's uid and each group's gid, once for the whole fleet."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from bootstrap.engine.hosts import in_parallel
from bootstrap.engine.session import Session
from bootstrap.features import members
from bootstrap.features.machine import GROUP
from bootstrap.fleet.machines import Machines
from bootstrap.formats import quoting
from bootstrap.resources.machine import account_list, share
from bootstrap.transport import probe
from bootstrap.transport.host import HostLost
from bootstrap.transport.queries import Ask, Output, Query
from bootstrap.writer.admin.account_files import FIRST_UID, NOBODY

# Above what useradd hands out on a lab's machine, and below nobody.
_RANGE = range(20_000, 60_000)
# By name too, since the folder may be closed to listing.
_OWNERS = """cd /; gid=$(stat -L -c %g -- {homes} 2>/dev/null || getent group {group} | cut -d: -f3)
list='cd "$0" && echo "homes $(stat -c %g .)" && stat -c "owner %u %g %f/%n" -- * $(cat)'
for how in env "as_group $gid"; do echo {users} | $how sh -c "$list" {homes} 2>/dev/null; done; exit 0"""


class _UsedIds:
    def __init__(self, machines: Machines, groups: list[str]) -> None:
        answers = machines.sessions[0].answers
        self.homes, self.group = answers.text("homes"), answers.text("group")
        names = " ".join(map(quoting.sh, groups))
        self._groups = Ask(f"getent group {names} | sed 's/^/group:/'" if names else ":")
        users = quoting.sh(" ".join(f"{member.user} {member.formerly}" for member in machines.fleet.members))
        script = _OWNERS.format(homes=quoting.sh(self.homes), group=quoting.sh(self.group), users=users)
        self._owners = Ask(script if self.homes.startswith("/") else ":", self.homes, share.SHELL.text)
        self.registers: list[account_list.AccountList] = []
        self.folders: dict[str, tuple[int, int]] = {}
        self.homes_gids: list[int] = []
        self.saw_share = False
        self.renamed = {member.formerly: member.user for member in machines.fleet.members if member.formerly}

    def ask(self, session: Session, sees_share: bool) -> dict[Query, str]:
        assert session.host
        asks = [account_list.LOCAL, self._groups, *([self._owners] if sees_share else [])]
        try:
            said = probe.probe(session.host, asks, lambda query: getattr(query, "touches", ""))[0]
        except HostLost as error:
            session.lose_host(error)
            return {}
        return {ask: answer.text for ask, answer in said.items() if isinstance(answer, Output)}

    def take(self, texts: dict[Query, str]) -> None:
        """Add one host's answers. They must come in an order that does not depend on which host is quicker."""
        if account_list.LOCAL in texts:
            self.registers.append(account_list.AccountList(texts[account_list.LOCAL] + texts.get(self._groups, "")))
        self.saw_share |= self._owners in texts
        owners = texts.get(self._owners, "")
        self.homes_gids += map(int, re.findall(r"(?m)^homes (\d+)$", owners))
        # A folder's mode is 4xxx in hex.
        self.folders |= {
            self.renamed.get(name, name): (int(uid), int(gid))
            for uid, gid, name in re.findall(r"(?m)^owner (\d+) (\d+) 4[0-9a-f]{3}/(.*)$", owners)
        }


def take_given(machines: Machines) -> None:
    fleet, answers = machines.fleet, machines.sessions[0].answers
    given = {member.user: member.uid for member in fleet.members if member.uid is not None}
    # Somebody who is renamed keeps their uid.
    for member in (each for each in fleet.members if each.formerly in fleet.uids):
        fleet.uids.setdefault(member.user, fleet.uids.pop(member.formerly))
    taken = set(given.values())
    fleet.uids = {user: uid for user, uid in fleet.uids.items() if uid not in taken} | given
    fleet.gids = fleet.gids | answers.profile.machine.gids
    if answers.text("gid") and answers.text("group"):
        fleet.gids = fleet.gids | {answers.text("group"): int(answers.text("gid"))}


def decide(machines: Machines, with_share: Collection[Session], missing: Collection[str]) -> bool:
    """Returns whether an id changed. One that the share may hold stays open until the share was seen.

    `missing` has the resources that no machine has. Their ids are not in use, so the share may still overrule them.
    """
    fleet, context = machines.fleet, machines.sessions[0].context()
    assert context.lab
    context = replace(context, lab=replace(context.lab, members=fleet.members))
    is_local, lab_group = context.answers.text("accounts") == "local", context.answers.text("group")
    unnumbered = (each.user for each in fleet.members if each.uid is None and each.status == "active" and is_local)
    users = [user for user in unnumbered if user not in fleet.uids or f"members.{user}.account" in missing]
    groups = [group for group in members.further_groups(context) if group not in fleet.gids]
    if lab_group and is_local and not context.answers.text("gid") and (lab_group not in fleet.gids or GROUP in missing):
        groups.insert(0, lab_group)
    if not (users or groups):
        return False
    used = _UsedIds(machines, groups)
    reached = sorted((each for each in machines.sessions if each.host), key=lambda each: each.host_label)
    for texts in in_parallel(lambda session: used.ask(session, session in with_share), reached):
        used.take(texts)
    if not used.registers:
        return False
    is_informed = used.saw_share or not used.homes.startswith("/")
    before = dict(fleet.uids), dict(fleet.gids)
    in_use = {gid for each in used.registers for gid in each.gids.values()}
    for group in groups:
        known = [each.gids[group] for each in used.registers if group in each.gids]
        on_share = _usual_gid(used, in_use - set(known)) if group == lab_group else []
        if len(set(known)) == 1 or is_informed or group != lab_group:
            # Two hosts may have given one gid to two groups. The second gets another.
            given = {gid for other, gid in fleet.gids.items() if other != group and gid >= FIRST_UID}
            found = prevailing([gid for gid in known if gid not in given], on_share) or fleet.gids.get(group)
            fleet.gids[group] = found or _free(group, {*in_use, *fleet.gids.values()})
    if is_informed:
        _decide_uids(fleet.uids, set(users), used)
    return (fleet.uids, fleet.gids) != before


def prevailing(on_hosts: Sequence[int], on_share: Sequence[int] = ()) -> int | None:
    """Choose among the ids that hosts give one name: the share's, else that of most hosts, else the lowest."""
    if not on_hosts:
        return next(iter(on_share), None)
    return min(on_hosts, key=lambda number: (number not in on_share[:1], -on_hosts.count(number), number))


def _usual_gid(used: _UsedIds, taken: Collection[int]) -> list[int]:
    """The gid that the members' folders share, or else that of the folder which holds them."""
    counts = Counter(gid for uid, gid in used.folders.values() if gid != uid)
    return [
        gid
        for gid in [*(gid for gid, _ in counts.most_common(1)), *used.homes_gids]
        if _is_ordinary(gid) and gid not in taken
    ]


def _decide_uids(uids: dict[str, int], users: Collection[str], used: _UsedIds) -> None:
    on_hosts = defaultdict(list)
    for register in used.registers:
        for user, account in register.accounts.items():
            on_hosts[used.renamed.get(user, user)].append(account.uid)
    # Any member may have made a folder under a newcomer's name, so the uid of another member is never taken.
    claimants = defaultdict(set)
    for user, uid in uids.items():
        claimants[uid].add(user)
    for name, (uid, _) in used.folders.items():
        claimants[uid].update([name] if name in users or uid in on_hosts[name] else [])
    for user in sorted(users):
        owner = used.folders.get(user, (0, 0))[0]
        if _is_ordinary(owner) and claimants[owner] == {user}:
            uids[user] = owner
    for user in sorted(users):
        # Two hosts may have given one uid to two members. The second gets another.
        given = {uid for other, uid in uids.items() if other != user} if on_hosts[user] else set()
        is_by_folder = user in used.folders and uids.get(user) == used.folders[user][0]
        if not is_by_folder and (usual := prevailing([each for each in on_hosts[user] if each not in given])):
            uids[user] = usual
    taken = {*claimants, *uids.values(), *(uid for each in used.registers for uid in each.owners)}
    for user in sorted(set(users) - set(uids)):
        uids[user] = _free(user, taken)
        taken.add(uids[user])


def _is_ordinary(number: int) -> bool:
    return FIRST_UID <= number != NOBODY


def _free(name: str, taken: Collection[int]) -> int:
    """From the name, so that another admin arrives at the same one."""
    number = _RANGE[int.from_bytes(hashlib.sha256(name.encode()).digest()[:8]) % len(_RANGE)]
    while number in taken or number in (NOBODY, NOBODY + 1):
        number += 1
    return number
