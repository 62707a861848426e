"""The roster's members on a machine."""

import os
from collections.abc import Iterator
from typing import Literal

from msgspec import structs

from bootstrap.features import machine_setup
from bootstrap.features.context import Context
from bootstrap.features.home import as_login_home
from bootstrap.features.machine import GROUP, PACKAGES, SHARE
from bootstrap.formats import ssh_keys
from bootstrap.formats.member import Member
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.machine.access import Access
from bootstrap.resources.machine.account import USUAL_GROUP, Account, DirectoryGroups, Group
from bootstrap.resources.machine.excesses import Allowed
from bootstrap.resources.machine.handover import FolderHandover, HomeHandover
from bootstrap.resources.machine.leftovers import Leftovers
from bootstrap.resources.machine.member_files import MemberCaches, MemberFolder, MemberKeys, MemberPaths
from bootstrap.resources.machine.rename import Rename
from bootstrap.resources.machine.roster_only import RosterOnly
from bootstrap.resources.machine.roster_record import RECORD, RosterRecord, Standing, rights_of
from bootstrap.resources.machine.system import Unlisted
from bootstrap.resources.notice import Notice
from bootstrap.writer.admin.account_files import has_expired
from bootstrap.writer.admin.rights import Rights, authorized, for_admin, groups_of


def further_groups(context: Context) -> list[str]:
    """List the groups that members are in, beside the lab's own."""
    assert context.lab
    named = (group for member in context.lab.members if member.status == "active" for group in _groups(context, member))
    return [group for group in dict.fromkeys(named) if group != context.answers.text("group")]


def resources(context: Context) -> Iterator[Resource]:
    assert context.lab
    # A group that is made while the directory is down would hide the directory's.
    needs = (GROUP,) if context.answers.text("accounts") == "ldap" else ()
    for group in further_groups(context):
        gid = context.lab.gids.get(group)
        yield Group(
            **on_host(f"members.group:{group}", "A group of the roster's"),
            needs=needs,
            name=group,
            gid=gid,
            is_shared=group in context.profile.machine.gids,
        )
    standing = Standing(context.profile.name, context.lab.roster, context.lab.agreed, context.lab.revoked_elsewhere)
    rights = {
        member.user: () if member.user in context.lab.elsewhere else rights_of(member) for member in context.lab.members
    }
    if context.lab.has_roster:
        yield RosterRecord(
            **on_host(RECORD, "The machine has a record of this roster"),
            standing=standing,
            rights=rights,
            by=context.lab.admin,
            is_exclusive=is_roster_only(context) or context.answers.holds("exclusive"),
        )
    has_keys = any(member.key for member in context.lab.members)
    for member in context.lab.members:
        is_admin = member.user == context.answers.text("user")
        harmless = _harmless(member) if is_admin else member
        for each in _of_member(context, harmless, is_admin, has_keys):
            has_standing = isinstance(each, Account | MemberKeys)
            yield structs.replace(each, standing=standing, rights=rights[member.user]) if has_standing else each
        if harmless != member:
            yield Notice(
                **on_host(f"members.{member.user}.admin", member.user),
                status="warning",
                detail=f"the roster would lock {member.user} out, which is not done to the account that provisions",
                next_step="Let another admin provision this machine.",
            )
    if context.lab.has_roster:
        yield from _beyond_the_roster(context, standing, rights)


def is_roster_only(context: Context) -> bool:
    answers = context.answers
    return answers.holds("roster_only") or answers.holds("exclusive and accounts=ldap")


def _beyond_the_roster(context: Context, standing: Standing, rights: dict[str, tuple[str, ...]]) -> Iterator[Resource]:
    assert context.lab
    answers, lab, admin = context.answers, context.profile.name, context.user
    users = tuple(member.user for member in context.lab.members)
    active = [member for member in context.lab.members if member.status == "active"]
    admins = further_admins(context)
    group = answers.text("group") or USUAL_GROUP
    # These two wait for the record, since an older roster would shut out whom a later one has let in.
    yield RosterOnly(
        **on_host("members.logins", "Whom sshd lets in"),
        needs=(RECORD,),
        lab=lab,
        admin=admin,
        users=(*admins, *(member.user for member in active)) or (admin,) if is_roster_only(context) else (),
    )
    yield Access(
        **on_host("members.access", "Nobody beyond the roster logs in or becomes root"),
        needs=(RECORD,),
        allowed=_allowed(context),
        is_exclusive=answers.holds("exclusive"),
        standing=standing,
        rights=rights,
    )
    yield Unlisted(
        **on_host("members.unlisted", "Everybody in the lab's group is in the roster"),
        group=group,
        users=(admin, *admins, *users),
        is_exclusive=answers.holds("exclusive"),
        lab=lab,
    )


def _allowed(context: Context) -> Allowed:
    assert context.lab
    members, elsewhere = context.lab.members, context.lab.elsewhere
    staying = [each for each in members if each.status == "active" and not has_expired(each.expires or "")]
    gone = {each.user for each in members} - {each.user for each in staying} - {context.user, *elsewhere}
    return Allowed(
        lab=context.profile.name,
        users=tuple(member.user for member in members),
        sudoers=tuple(member.user for member in staying if member.sudo),
        granted=tuple(f"{each.user}:{group}" for each in members if each.status == "active" for group in each.groups),
        gone=tuple(sorted(gone)),
        keys={member.user: tuple(ssh_keys.keys_in(member.key.encode())) for member in members if member.key},
        admin=context.user,
        admin_key=ssh_keys.bare_key(context.laptop.public_key),
        admins=further_admins(context),
        further_keys=tuple(ssh_keys.keys_in("\n".join(context.profile.machine.admins).encode())),
        own_rules=machine_setup.sudo_rules(context),
        is_open_to_directory=context.answers.text("accounts") == "ldap" and not is_roster_only(context),
    )


def _rights(member: Member) -> Rights:
    """Give the rights of a member whose row has already been narrowed to this machine."""
    return Rights(member.status == "left", sudo=member.sudo, expires=member.expires or "", shell=member.shell)


def _harmless(member: Member) -> Member:
    kept = for_admin(_rights(member))
    status: Literal["active", "left"] = "left" if kept.is_shut_out else "active"
    return structs.replace(member, status=status, expires=kept.expires or None, shell=kept.shell)


def further_admins(context: Context) -> tuple[str, ...]:
    return tuple(each for each in context.profile.machine.admins if not ssh_keys.bare_key(each))


def primary_group(context: Context) -> str:
    return context.answers.text("group") or (USUAL_GROUP if context.answers.text("accounts") == "local" else "")


def folder_mode(context: Context) -> int:
    mode = int(context.answers.text("home_mode") or "755", 8)
    return as_login_home(mode) if context.answers.text("homes") == "/home" else mode


def _groups(context: Context, member: Member) -> tuple[str, ...]:
    return tuple(groups_of([primary_group(context)], member.groups))


def _of_member(context: Context, member: Member, is_admin: bool, has_keys: bool) -> Iterator[Resource]:
    """List one member's resources. `has_keys` says that the roster is where the lab keeps its keys."""
    assert context.lab
    answers, user, left = context.answers, member.user, member.status == "left"
    homes, is_local, groups = answers.text("homes"), answers.text("accounts") == "local", _groups(context, member)
    folder = f"{homes}/{user}" if homes.startswith("/") else ""
    holdings = MemberPaths(user, folder, tuple(answers.items("caches")) if folder else ())
    account, keys, home = (f"members.{user}.{part}" for part in ("account", "keys", "home"))
    uid = context.lab.uids.get(user) if is_local else member.uid
    needs = [GROUP if group == answers.text("group") else f"members.group:{group}" for group in groups]
    if member.sudo or member.shell:
        needs.append(PACKAGES)
    if is_local and uid is None:
        needs.append(SHARE)
    if member.formerly and is_local:
        rename = on_host(f"members.{user}.rename", user)
        yield Rename(
            **rename, lab=context.profile.name, user=user, formerly=member.formerly, homes=os.path.dirname(folder)
        )
        needs.append(rename["id"])
    yield Account(
        **on_host(account, user),
        # Nothing may hold back a lock-out.
        needs=() if left or (not is_local and has_expired(member.expires or "")) else tuple(needs),
        lab=context.profile.name,
        user=user,
        local=is_local,
        uid=uid,
        groups=groups,
        name=member.name,
        shell=member.shell,
        expires=member.expires or "",
        left=left,
        formerly=member.formerly,
        sudo=member.sudo,
        keeps_access=is_admin,
    )
    # Their home may be shared with the machines on which they belong, so their keys stay.
    if user in context.lab.elsewhere:
        return
    joined = f"members.{user}.groups"
    if groups and not is_local and not left:
        yield DirectoryGroups(**on_host(joined, user), needs=(account,), user=user, groups=groups)
    if folder and not left:
        yield MemberFolder(
            **on_host(home, user),
            path=folder,
            # With another gid here, the folder would be given that one for every machine.
            needs=(account, joined, SHARE, GROUP),
            holdings=holdings,
            group=answers.text("group"),
            mode=folder_mode(context),
            may_be_tighter=answers.sources["home_mode"] == "default",
        )
    yield MemberKeys(
        **on_host(keys, user),
        needs=(account, home) if homes == "/home" and not left else (account,),
        holdings=holdings,
        label=f"{context.profile.name} roster",
        keys=authorized(member.key.splitlines(), is_local, _rights(member)),
        others="stay" if is_admin else "go" if answers.holds("exclusive") else "are_named" if has_keys else "stay",
        left=left,
        local=is_local,
        keeps_access=is_admin,
    )
    if left:
        yield Leftovers(**on_host(f"members.{user}.leftovers", user), user=user, folder=folder)
    if left and member.handover:
        yield from _handovers(context, member, folder)
    if holdings.caches and not left and "caches" not in answers.items("skip"):
        yield MemberCaches(
            **on_host(f"members.{user}.caches", user), path=folder, needs=(home, keys), holdings=holdings
        )


def _handovers(context: Context, member: Member, folder: str) -> Iterator[Resource]:
    user, name = member.user, f"members.{member.user}"
    if not folder:
        detail = f"{user}'s data is not handed over, since the lab has no share to put it on"
        yield Notice(**on_host(f"{name}.handover", user), status="waiting", detail=detail, next_step="Answer homes.")
        return
    needs = (f"{name}.account", GROUP, SHARE, f"members.{member.handover}.home")
    for kind, part, path in ((FolderHandover, "handover", folder), (HomeHandover, "home_handover", "")):
        yield kind(
            **on_host(f"{name}.{part}", user),
            path=path,
            needs=needs,
            user=user,
            to=member.handover,
            homes=os.path.dirname(folder),
            group=context.answers.text("group"),
        )
