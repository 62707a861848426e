"""A machine's uids and gids beside the lab's. They are changed only when the admin asks for it."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from bootstrap.formats.wording import first_few
from bootstrap.resources.base import Finding, View, edited
from bootstrap.resources.machine import account_list
from bootstrap.resources.machine.account_list import LOCAL, AccountList
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.transport.queries import Look, Query
from bootstrap.writer import Item, Outcome
from bootstrap.writer.admin.account_files import FIRST_UID, RENUMBERING

IDS = "members.ids"
_PLAN = Look(RENUMBERING)
_NAMED = 8


class Move(NamedTuple):
    # "uid" or "gid".
    kind: str
    name: str
    old: int
    # It is 0 for one that is only in the way, and gets any free id.
    new: int

    def __str__(self) -> str:
        return f"{'the group ' if self.kind == 'gid' else ''}{self.name} from {self.old} to {self.new or 'a free id'}"


class Renumbering(Permanent, frozen=True, kw_only=True, tag="renumbering"):
    uids: dict[str, int] = {}
    gids: dict[str, int] = {}
    # By a member's earlier name, the one that they have in the roster.
    renamed: dict[str, str] = {}
    # The folder that holds the members' folders, and all that other machines write to as well.
    homes: str = ""
    shares: tuple[str, ...] = ()
    admin: str = ""
    is_asked_for: bool = False

    def queries(self) -> list[Query]:
        return [LOCAL, _PLAN]

    def compare(self, view: View) -> Finding:
        if view[_PLAN].kind == "file":
            return edited("a change of ids was begun here, and is not finished", "finish changing the ids")
        local = account_list.read(view[LOCAL].text)
        if not (moves := self._moves(local)):
            return Finding("ok", "they are the lab's")
        detail = first_few(list(self._consequences(moves)), _NAMED, "; ")
        plan = f"change {', '.join(map(str, moves))}, with their files here and in their folders on the share"
        if system := [move for move in moves if move.old < FIRST_UID]:
            return view.by_hand(
                detail, f"{system[0].name} belongs to the system here, so correct the roster or the gid"
            )
        if any(move[:2] == ("uid", self.admin) for move in moves):
            next_step = f"{self.admin}'s own uid must change, so log in as root or as another admin, with --renumber."
            return Finding("waiting", detail, next_step)
        if self.is_asked_for:
            return edited(detail, plan)
        when = f"When they have no programs running there, run: {view.again} --renumber"
        return Finding("waiting", detail, f"If the roster's ids are the right ones, labstrap can {plan}.\n{when}")

    def item(self, view: View) -> Item:
        return self.as_item(
            "renumbering",
            moves=self._moves(account_list.read(view[LOCAL].text)),
            reserved=[*self.uids.values(), *self.gids.values()],
            names=list(self.uids),
            share_home=self.homes or None,
            shares=self.shares,
        )

    def explain(self, view: View, outcome: Outcome) -> Finding | None:
        problem, *commands = outcome.message.split("\n")
        if outcome.status != "left_alone":
            return None
        if commands:
            return view.by_hand(problem, "Have the file server's admin run this", commands)
        return Finding("waiting", problem, f"When those have ended, run: {view.again} --renumber")

    def signature(self) -> object:
        return "ids"

    def _moves(self, local: AccountList) -> list[Move]:
        uids = {user: account.uid for user, account in local.accounts.items()}
        return [*self._moves_of("uid", uids, self.uids), *self._moves_of("gid", local.gids, self.gids)]

    def _moves_of(self, kind: str, actual: Mapping[str, int], wanted: Mapping[str, int]) -> Iterator[Move]:
        needed = set(wanted.values())
        for name, old in actual.items():
            new = wanted.get(self.renamed.get(name, name))
            is_system_account = old < FIRST_UID and new and kind == "uid"
            if new not in (None, old) and not is_system_account:
                yield Move(kind, name, old, new or 0)
            elif new is None and old in needed:
                yield Move(kind, name, old, 0)

    def _consequences(self, moves: list[Move]) -> Iterator[str]:
        """Say who can read whose files. A share knows only numbers."""
        for move in moves:
            wanted = self.uids if move.kind == "uid" else self.gids
            owner = next((name for name, number in wanted.items() if number == move.old), None)
            who = move.name if move.kind == "uid" else f"the group {move.name}"
            whose = f"{owner}'s" if move.kind == "uid" else f"the group {owner}'s"
            if owner:
                yield f"{who} has {whose} {move.kind} {move.old} here, and so can read and change {whose} shared files"
            else:
                yield f"{who} has {move.kind} {move.old} here, not {move.new}, and so is a stranger to its shared files"
