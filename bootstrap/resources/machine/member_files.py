"""What lies in a member's home and share folder. It is observed and written as that member."""

import contextlib
import functools
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct, structs

from bootstrap.formats import diffs, quoting, ssh_keys
from bootstrap.resources.base import Finding, Point, Resource, View, edited, listing, missing, octal
from bootstrap.resources.machine import account_list, share
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.resources.machine.revocation import Revocation, Taking
from bootstrap.resources.machine.roster_record import RECORD, Standing
from bootstrap.resources.storage import cache_sizes
from bootstrap.transport.queries import Ask, Query
from bootstrap.transport.shell_library import Library
from bootstrap.writer import Item, LeftAlone, blocks

_OTHERS_WRITE = 0o022
_SETGID = 0o2000
_ROSTER_BLOCK = re.compile(r"(?ms)^# >>> labstrap (\S+) roster >>>.*?^# <<< labstrap \1 roster <<<")


class MemberPaths(Struct, frozen=True, omit_defaults=True):
    """One look serves all of a member's resources."""

    user: str
    folder: str = ""
    caches: tuple[str, ...] = ()

    def ask(self) -> Ask:
        return _ask(self)

    def seen(self, view: View) -> dict[str, list[str]]:
        """Empty while there is no such account."""
        lines, _, keys = view[self.ask()].text.partition("\nkeys=\n")
        said: dict[str, list[str]] = defaultdict(list, keys=[keys])
        for key, _, value in (line.partition("=") for line in lines.split("\n")):
            said[key].append(value)
        return said if "home" in said else {}


@functools.cache
def _ask(holdings: MemberPaths) -> Ask:
    arguments = " ".join(map(quoting.sh, [holdings.folder, *holdings.caches]))
    return Ask(f"as_member {quoting.sh(holdings.user)} {arguments}", holdings.folder or "/home", library=_library())


@functools.cache
def _library() -> str:
    script = Library(__file__, "../storage/storage.sh", "machine.sh", "member_moves.sh", "as_member.sh").text
    until = f"$(($(date +%s) + {cache_sizes.seconds() + 1}))"
    return f"{share.SHELL.text}sizes_until={until} member_script={quoting.sh(script)}\n"


class _OfMember(Permanent, frozen=True, kw_only=True):
    holdings: MemberPaths

    nested = True

    def queries(self) -> list[Query]:
        return [self.holdings.ask()]

    def compare(self, view: View) -> Finding:
        output = view[self.holdings.ask()]
        if output.status:
            problem = f"cannot look as {self.holdings.user}: {output.text.strip()[-200:]}"
            return Finding("unknown", problem, "See that setpriv (util-linux) is installed, then try again.")
        return self._compare(view, self.holdings.seen(view))

    def _compare(self, view: View, seen: dict[str, list[str]]) -> Finding:
        raise NotImplementedError

    def _give_back(self, view: View, detail: str, path: str) -> Finding:
        """No chown is offered, since the member could make any part of that path a link to another's files."""
        look = f"Look at `namei -l {quoting.sh(path)}`."
        return view.by_hand(
            detail, f"{look} If no link there leads to another's files, give it to {self.holdings.user}"
        )


class MemberKeys(_OfMember, frozen=True, kw_only=True, tag="member_keys"):
    """Their home, and the roster's keys as a block. Keys that they add themselves stay, unless `others` says not."""

    keys: str = ""
    left: bool = False
    local: bool = True
    keeps_access: bool = False
    label: str
    others: Literal["stay", "are_named", "go"] = "stay"
    standing: Standing | None = None
    rights: tuple[str, ...] = ()

    def queries(self) -> list[Query]:
        return [self.holdings.ask(), account_list.LOCAL, *([self.standing.look()] if self.standing else [])]

    def compare(self, view: View) -> Finding:
        finding = super().compare(view)
        return self.standing.hold(view, self.holdings.user, self.rights, finding) if self.standing else finding

    def signature(self) -> object:
        return Permanent.signature(structs.replace(self, standing=None, rights=()))

    def item(self, view: View) -> Item:
        keys = "\n".join(self._wanted(view))
        user, folder = self.holdings.user, self.holdings.folder or None
        aside = self._others(view) if self.others == "go" else self._revoked(view, self._outside(view))
        return self.as_item(
            "member_keys",
            user=user,
            label=self.label,
            keys=keys,
            aside=aside or None,
            left=self.left or None,
            share_home=folder,
        )

    def despite_obstacle(self, view: View) -> Resource | None:
        user, seen = self.holdings.user, self.holdings.seen(view)
        if not seen or self.keeps_access or (self.standing and self.standing.is_behind(view, user, self.rights)):
            return None
        takings = []
        for key in self._revoked(view, self._ungranted(view, seen["keys"][0])):
            name = ssh_keys.fingerprint(key)
            takings.append(Taking(f"{user}'s former key {name} still logs in", "put it aside", ("key", user, key)))
        return Revocation.in_place_of(self, takings)

    def _compare(self, view: View, seen: dict[str, list[str]]) -> Finding:
        keys_there = ssh_keys.keys_in(seen["keys"][0].encode()) if seen else []
        if self.left:
            is_open = keys_there or "second_file" in seen
            return (
                edited(f"{self.holdings.user}'s keys are still in place", "put their keys aside")
                if is_open
                else Finding("ok", "no key is left")
            )
        if seen and (finding := self._obstacle(view, seen)):
            return finding
        try:
            wanted, present = self._wanted(view), self._present(view)
        except LeftAlone as error:
            return view.by_hand(f"their authorized_keys was left alone: {error}", "Correct that in the file")
        has_password = (
            not self.local or self.holdings.user in account_list.read(view[account_list.LOCAL].text).has_password
        )
        own = set(keys_there) - set(map(ssh_keys.bare_key, present))
        outlook = "" if wanted or own or has_password else f"; {self.holdings.user} will have no way to log in"
        if not seen or not seen["mode"]:
            action = "make their home and install their key" if wanted else f"make their home{outlook}"
            return missing(action, self._diff([], wanted), f"{self.holdings.user}'s home is missing")
        others = self._others(view)
        beyond = f"{self.holdings.user} has a key that the roster lacks: {', '.join(map(ssh_keys.fingerprint, others))}"
        if others and self.others == "go":
            diff = self._diff([*present, *others], wanted)
            return edited(beyond, "keep only the roster's keys, and put the rest in authorized_keys.revoked", diff)
        if revoked := self._revoked(view, self._outside(view)):
            names = ", ".join(map(ssh_keys.fingerprint, revoked))
            action = "keep the roster's keys, and put the revoked one in authorized_keys.revoked"
            diff = self._diff(list(dict.fromkeys([*present, *revoked])), wanted)
            return edited(f"{self.holdings.user}'s former key {names} still logs in", action, diff)
        is_by_hand = wanted and not present and set(map(ssh_keys.bare_key, wanted)) <= set(keys_there)
        if is_by_hand and self.standing and self.standing.is_new(view, self.holdings.user):
            action = "mark the roster's keys as the roster's"
            return Finding("warning", "their keys are kept by hand", view.again, action=action, blocked_by=RECORD)
        if wanted != present:
            detail = (
                f"{self.holdings.user}'s keys differ from the roster's" if present else "the roster's key is missing"
            )
            action = (
                "install the roster's keys" if wanted else f"take out the keys that the roster no longer has{outlook}"
            )
            return edited(detail, action, self._diff(present, wanted))
        if any(int(mode, 8) & _OTHERS_WRITE for mode in seen["mode"] if mode.isdigit()):
            return edited("others can write where their keys are, so sshd ignores them", "take that right away")
        if others:
            advice = "If it is theirs, add it to the roster. With `exclusive: yes`, provision puts it aside."
            lacks = f"{self.holdings.user} has a key that the roster lacks"
            return listing((Point(name, f"{lacks}: {name}") for name in map(ssh_keys.fingerprint, others)), advice)
        if not keys_there and not has_password:
            next_step = f"Ask for their public key, put it in the roster, then run: {view.again}"
            return Finding("warning", f"{self.holdings.user} has no way to log in", next_step)
        return Finding("ok", f"{len(keys_there)} on record")

    def _obstacle(self, view: View, seen: dict[str, list[str]]) -> Finding | None:
        if seen["no_file"]:
            return view.by_hand(f"{seen['no_file'][0]} is no file", "Move it away")
        owners = (line.partition(" ")[::2] for line in seen["owner"])
        # The folder on the share has its own resource.
        strangers = [path for uid, path in owners if uid not in ("0", *seen["uid"]) and path != self.holdings.folder]
        if foreign := [*seen["closed"], *strangers]:
            return self._give_back(view, f"{foreign[0]} is not theirs, so sshd ignores their keys", foreign[0])
        return None

    def _others(self, view: View) -> list[str]:
        return [] if self.others == "stay" else self._outside(view)

    def _outside(self, view: View) -> list[str]:
        """List the keys that no lab's roster has put there, or has now."""
        seen = self.holdings.seen(view)
        return self._ungranted(view, _ROSTER_BLOCK.sub("", seen["keys"][0])) if seen and not self.left else []

    def _ungranted(self, view: View, text: str) -> list[str]:
        """List the keys of this text, and of their second file, that no lab's roster has."""
        seen = self.holdings.seen(view)
        of_others = (each[0] for each in _ROSTER_BLOCK.finditer(seen["keys"][0]) if f"{each[1]} roster" != self.label)
        granted = ssh_keys.keys_in("\n".join(["" if self.left else self.keys, *of_others]).encode())
        found = ssh_keys.keys_in("\n".join([text, *seen["second_key"]]).encode())
        return [key for key in dict.fromkeys(found) if key not in granted]

    def _revoked(self, view: View, ungranted: list[str]) -> list[str]:
        """Pick those that the roster has had. They go wherever they are, also where they were put by hand."""
        if not ungranted or self.keeps_access:
            return []
        withdrawn = self.standing.withdrawn(view, self.holdings.user, self.rights) if self.standing else set()
        with contextlib.suppress(LeftAlone):
            withdrawn |= {f"key {ssh_keys.fingerprint(key)}" for key in ssh_keys.keys_in(self._block(view))}
        return [key for key in ungranted if f"key {ssh_keys.fingerprint(key)}" in withdrawn]

    def _block(self, view: View) -> bytes:
        return "\n".join(self._present(view)).encode()

    def _wanted(self, view: View) -> list[str]:
        kept = self._present(view) if self.keeps_access else []
        return list(dict.fromkeys([*kept, *self.keys.splitlines()]))

    def _present(self, view: View) -> list[str]:
        seen = self.holdings.seen(view)
        found = blocks.read(seen["keys"][0].encode(), self.label, "#") if seen else None
        return [line.decode() for line in found or []]

    def _diff(self, old: list[str], new: list[str]) -> list[str]:
        def shown(lines: list[str]) -> list[str]:
            keys = map(ssh_keys.bare_key, lines)
            return [ssh_keys.fingerprint(key) if key and ssh_keys.is_whole(key) else "an edited line" for key in keys]

        return diffs.diff(shown(old), shown(new), shown(old))


class MemberFolder(_OfMember, frozen=True, kw_only=True, tag="member_folder"):
    group: str
    mode: int
    may_be_tighter: bool = False

    on_share = True

    def queries(self) -> list[Query]:
        return [self.holdings.ask(), share.MOUNTS, self._parent().ask()]

    def item(self, view: View) -> Item:
        group, tighter = self.group or None, self.may_be_tighter or None
        return self.as_item(
            "share_folder", mode=octal(self.mode), user=self.holdings.user, group=group, may_be_tighter=tighter
        )

    def _compare(self, view: View, seen: dict[str, list[str]]) -> Finding:
        create = missing(f"create {self.path} (mode {octal(self.mode)})")
        if not seen:
            return create
        found, parent, uid = share.Status.read(seen["folder"][0]), self._parent().seen(view), int(seen["uid"][0])
        gid = parent.lab_gid if parent.lab_gid is not None else found.gid if found else int(seen["gid"][0])
        if found is None:
            if seen["folder"][0]:
                return share.cannot_look(seen["folder"][0])
            is_possible = (
                "may_create" in seen
                or parent.root_writes
                or not parent.status
                or parent.lab_gid not in self._gids(seen)
            )
            return (
                create
                if is_possible
                else share.on_the_server(view, "it is missing", self.path, uid, gid, self.mode, False)
            )
        if found.kind != "directory":
            return view.by_hand(
                f"it is a {found.kind}, which is not followed", f"See who made {self.path}, and move it away"
            )
        if found.uid != uid and (found.uid != 0 or not parent.root_writes):
            finding = share.on_the_server(
                view, f"it belongs to uid {found.uid}, not to {uid}", self.path, uid, gid, self.mode, True
            )
            keep = f"If its files are {self.holdings.user}'s, write the uid {found.uid} in the roster. Otherwise:\n"
            return structs.replace(finding, next_step=keep * bool(found.uid) + finding.next_step)
        mode = self.mode & (found.mode | 0o7700) if self.may_be_tighter else self.mode
        differences = share.differences(found, uid, gid, mode | (found.mode & _SETGID))
        return differences or Finding("ok", f"uid {uid}, gid {gid}, mode {octal(found.mode)}")

    def _gids(self, seen: dict[str, list[str]]) -> list[int | None]:
        """Until they have joined the lab's group, what they may do says nothing."""
        return [None, *map(int, seen["gids"][0].split())]

    def _parent(self) -> share.ShareFolder:
        return share.ShareFolder(self.path.rpartition("/")[0], self.group)


class MemberCaches(_OfMember, frozen=True, kw_only=True, tag="member_caches"):
    def item(self, view: View) -> Item:
        seen, names = self.holdings.seen(view), list(self.holdings.caches)
        is_long = bool(seen and (seen["size"] or seen["unfinished"]))
        return self.as_item("member_caches", user=self.holdings.user, names=names, shows_progress=is_long or None)

    def _compare(self, view: View, seen: dict[str, list[str]]) -> Finding:
        if not seen:
            return self._to_link(self.holdings.caches)
        if seen["home"][0] == self.path:
            return Finding("ok", "their home is on the share")
        if seen["no_folder"]:
            return view.by_hand(f"{seen['no_folder'][0]} is no folder", f"Ask {self.holdings.user} to rename it")
        if seen["foreign_cache"]:
            return self._give_back(view, f"they may not write in {seen['foreign_cache'][0]}", seen["foreign_cache"][0])
        if seen["unlinked"]:
            return self._to_link(seen["unlinked"], cache_sizes.described(seen["size"]))
        if names := ", ".join(seen["unfinished"]):
            return missing(f"finish moving {names}", detail=f"an earlier move is not finished: {names}")
        if seen["dangling"]:
            next_step = f"Ask {self.holdings.user} to mend or delete it, then run: {view.again}"
            return Finding("warning", f"their own link {seen['dangling'][0]} leads nowhere", next_step)
        return Finding("ok", "linked")

    def _to_link(self, caches: Sequence[str], size: str = "") -> Finding:
        names = ", ".join(caches)
        return missing(f"move {names} to the share{size} and link them", detail=f"not linked to the share: {names}")
