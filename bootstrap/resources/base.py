"""What every kind of resource has in common."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypedDict, Unpack, cast, overload

from msgspec import Struct, structs

from bootstrap import locations
from bootstrap.facts import HostFacts, LaptopFacts
from bootstrap.formats.wording import first_few
from bootstrap.transport.queries import Ask, Call, Entry, Look, Output, Query
from bootstrap.writer import ABSENT, Item, Outcome, Writer, digest

Place = Literal["laptop", "remote"]
Status = Literal["ok", "warning", "skipped", "drift", "unknown", "waiting"]
Cause = Literal["missing", "edited", "profile_changed", "failed"]

BY_WEIGHT: tuple[Status, ...] = ("drift", "unknown", "waiting", "warning")
_NAMED_POINTS = 12


class Offer(Struct, frozen=True):
    """A question that would clear an obstacle, and the answer that a yes gives."""

    question: str
    key: str
    value: str


class Gauge(Struct, frozen=True):
    area: str
    unit: str
    used: float
    limit: float
    share: float
    text: str


class Point(Struct, frozen=True):
    """One of the things that a resource finds wrong, such as one stranger's key. Each comes and goes by itself."""

    # It is the same at every look, for as long as the thing is the same.
    id: str
    detail: str
    status: Status = "warning"
    # It rises when the thing gets worse, as when a disk that was nearly full is full.
    level: int = 0
    # What to do about this one, where that differs from the others.
    next: str = ""
    # The profile's reason for accepting it, and what the history knows of it.
    accepted: str | None = None
    since: str | None = None
    new: bool = False


class Finding(Struct, frozen=True):
    """How a resource compares with what is wanted."""

    status: Status
    detail: str
    next_step: str = ""
    cause: Cause | None = None
    # What setup would do about it; empty if there is nothing that it can do.
    action: str = ""
    diff: list[str] = []
    # Whether the action replaces or moves something that is there.
    intrusive: bool = False
    blocked_by: str | None = None
    offer: Offer | None = None
    # A name for what is wrong, where programs tell causes apart.
    fault: str | None = None
    usage: list[Gauge] = []
    is_at_jump_host: bool = False
    # Once it has been applied, what needs it may go ahead although it still differs.
    is_usable: bool = False
    # What `detail` sums up, where that can be several things.
    points: list[Point] = []


def listing(points: Iterable[Point], next_step: str = "", usage: Iterable[Gauge] = ()) -> Finding:
    """Sum up points in a finding, which has the status of the worst. Of those with one id, the first counts."""
    by_id: dict[str, Point] = {}
    for point in points:
        by_id.setdefault(point.id, point)
    listed = list(by_id.values())
    status = min((point.status for point in listed), key=BY_WEIGHT.index)
    detail = first_few([point.detail for point in listed], _NAMED_POINTS, "; ")
    next_step = next_step or "\n".join(dict.fromkeys(point.next for point in listed if point.next))
    return Finding(status, detail, next_step, usage=list(usage), points=listed)


# Faults that reports tell apart: it is no longer wanted, an undo leaves it in place, there is no key yet, and
# `profile test` could not rehearse it.
UNWANTED, LEFT_IN_PLACE, NO_KEY_YET, LEFT_OUT = "unwanted", "left_in_place", "no_key_yet", "left_out"
# Parts of a message that some reports leave out: before why an undo leaves a thing, and before how to tick a step off.
LEFT_PREFIX, WHEN_DONE = "left: ", "\nWhen it is done: "


def missing(action: str, diff: list[str] | None = None, detail: str = "it is missing") -> Finding:
    return Finding("drift", detail, cause="missing", action=action, diff=diff or [])


def left_in_place(why: str) -> Finding:
    return Finding("warning", LEFT_PREFIX + why, fault=LEFT_IN_PLACE)


def edited(detail: str, action: str, diff: list[str] | None = None) -> Finding:
    return Finding("drift", detail, cause="edited", action=action, diff=diff or [], intrusive=True)


class Trace(Struct, kw_only=True, omit_defaults=True):
    """What was at a resource's path before a step: enough to take the step back, and none of the file's text."""

    kind: str = ABSENT
    mode: int = 0
    uid: int = -1
    gid: int = -1
    target: str = ""
    anchor: str = ""
    # The file's hash before and after the step.
    digest: str = ABSENT
    after: str = ""
    # Hashes of the file before any setup edited it.
    originals: list[str] = []
    # The parts of a shared file that the step added.
    added: list[str] = []
    # The earlier file was one that labstrap had written.
    was_stamped: bool = False
    # The new name of what was in the way.
    displaced: str = ""


class Commands(NamedTuple):
    """Shell from a profile. None of it runs, not even to look, before a person has confirmed this very text."""

    action: str
    # By what each is for.
    texts: dict[str, str]

    @property
    def stamp(self) -> str:
        return digest(repr(self.texts).encode())[:16]

    def lines(self) -> list[str]:
        return [
            line
            for purpose, text in self.texts.items()
            for line in (*([f"# {purpose}:"] if purpose else []), *(f"$ {each}" for each in text.splitlines()))
        ]


class Reversal(NamedTuple):
    """How a step is taken back; with no item, why it is left."""

    text: str
    item: Item | None = None


@dataclass(frozen=True)
class View:
    """All that a resource may know when it compares, applies or undoes."""

    seen: Mapping[Query, Any]
    laptop: LaptopFacts
    host: HostFacts
    setup: str
    # Whom to ask for what only an admin can do.
    admin: str
    # The resource as it was when a setup last found it in order.
    settled: "Resource | None" = None
    # The parts of a shared file that labstrap has added so far.
    added: Collection[str] = ()
    # Whether the journal has a step for it, or it was only ever found in order.
    was_applied: bool = False
    interactive: bool = False
    # A check or a dry run.
    only_looks: bool = True
    command: str = "setup"
    # The synced project that the command is about; empty if it is about the whole setup.
    project: str = ""
    # By an environment's id, what importing its packages or reading all its files has found wrong in this run.
    proved_faults: Mapping[str, dict[str, str]] = field(default_factory=dict)

    @overload
    def __getitem__(self, query: Look) -> Entry: ...
    @overload
    def __getitem__(self, query: Ask) -> Output: ...
    @overload
    def __getitem__(self, query: Call) -> Any: ...
    def __getitem__(self, query: Query) -> Any:
        return self.seen[query]

    @property
    def again(self) -> str:
        return f"labstrap {self.command} {self.setup}"

    def ask_admin(self, detail: str, request: str, *commands: str) -> Finding:
        lines = [
            f"Hello, I am {self.host.user} on {self.host.hostname}.",
            *re.split(r"(?<=[.?]) (?=[A-Z])", request),
            *(f"  {each}" for each in commands),
        ]
        return Finding("waiting", detail, message_for(self.admin, lines, self.again))

    def by_hand(self, detail: str, instruction: str, lines: Collection[str] = ()) -> Finding:
        next_step = f"{instruction}, then run: {self.again}"
        return Finding("waiting", detail, "\n".join([next_step, *(f"  {line}" for line in lines)]))


def message_for(recipient: str, lines: list[str], again: str) -> str:
    return "\n".join([f"Send this to {recipient}, and when it is done run: {again}", *(f"  {line}" for line in lines)])


# How a resource is applied: by the writer; by one of labstrap's Ansible roles, or one of the admin's; by a client; by a
# script whose output is followed; by cloning; by the installer, on the host or in a pod; or by `sync`.
Route = Literal["writer", "role", "lab_role", "client", "script", "clone", "build", "pod_build", "sync"]


class Resource(Struct, frozen=True, kw_only=True, tag_field="kind", omit_defaults=True):
    """One wanted thing. A kind says how it is observed (`queries`), compared, applied (`item`) and undone."""

    id: str
    place: Place
    reason: str
    path: str = ""
    needs: tuple[str, ...] = ()
    # The login depends on it, so it is applied first, without Python, and undone last.
    access: bool = False

    usual_route: ClassVar[Route] = "writer"
    # The Ansible role that does the same, in an exported project and on the route "role". Empty if none does.
    role: ClassVar[str] = "files"
    may_prompt: ClassVar[bool] = False
    # Said before the prompts that come with making it, since a newcomer would not know what is asked of them.
    before_prompt: ClassVar[str] = ""
    owns_whole_file: ClassVar[bool] = False
    reads_content: ClassVar[bool] = False
    # False for a kind that decides nothing which another setup could want otherwise.
    has_claims: ClassVar[bool] = True
    # It follows from the resources that it needs, so their drift explains its own.
    derived: ClassVar[bool] = False
    # It cannot exist while one that it needs is missing, so only that one is named. Both are made in one go.
    nested: ClassVar[bool] = False
    # It is applied only once all that it needs has been observed in place.
    awaits_needs: ClassVar[bool] = False
    # Every host of a fleet sees the same one.
    on_share: ClassVar[bool] = False

    @property
    def route(self) -> Route:
        return self.usual_route

    def look(self) -> Look:
        return Look(self.path, read=self.reads_content)

    def query(self) -> Query:
        return self.look()

    def queries(self) -> list[Query]:
        return [self.query()]

    def compare(self, view: View) -> Finding:
        raise NotImplementedError

    def despite_obstacle(self, view: View) -> "Resource | None":
        """Give the part of its work that is done even while it has to wait, as a resource that needs no other."""
        return None

    def commands(self) -> Commands | None:
        return None

    def is_ready_to_apply(self, view: View) -> bool:
        """False if its work can be known only once what it needs is there."""
        return True

    def item(self, view: View) -> Item:
        """The work that makes it as wanted, for the file writer or for its role."""
        raise NotImplementedError

    def perform(self, view: View, writer: Writer) -> Outcome:
        """Apply it on the laptop."""
        return writer.apply(self.item(view))

    def explain(self, view: View, outcome: Outcome) -> Finding | None:
        """Say what to report of work that has not succeeded. With None, the usual words are used."""
        return None

    def trace(self, view: View) -> Trace:
        entry = view[self.look()]
        return Trace(
            kind=entry.kind,
            mode=entry.mode,
            uid=entry.uid,
            gid=entry.gid,
            target=entry.target,
            anchor=entry.anchor,
            digest=digest(entry.content) if entry.kind == "file" else ABSENT,
        )

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        """None if nothing of the step remains. `previous` is what was wanted before the step."""
        return None

    def signature(self) -> object:
        """What is wanted, leaving out what only describes or orders it."""
        described = Resource.__struct_fields__
        return type(self).__name__, [value for name, value in structs.asdict(self).items() if name not in described]

    def identity(self) -> tuple[str, ...]:
        """Steps with one identity changed one thing, whatever was wanted of it each time."""
        return self.place, type(self).__name__, self.path or self.id

    def claims(self) -> dict[str, object]:
        """The things that it decides, each with its wanted value. Two setups may share a claim only if they agree."""
        return {self.path: self.signature()} if self.has_claims else {}

    def without(self, shared: Collection[str]) -> Self | None:
        """What is left to take back when other setups still want some of its claims."""
        return None

    def home(self, view: View) -> str:
        return view.laptop.home if self.place == "laptop" else view.host.home

    def own_uid(self, view: View) -> int:
        """Negative where it is not known."""
        return view.laptop.uid if self.place == "laptop" else view.host.uid

    def shown(self, view: View, path: str | None = None) -> str:
        return locations.abbreviate(path or self.path, self.home(view))

    def as_item(self, kind: str, /, **keys: Unpack[Item]) -> Item:
        """Keys that are None are left out."""
        given = cast(Item, {key: value for key, value in keys.items() if value is not None})
        return Item(id=self.id, kind=kind, path=self.path) | given

    def as_removal(self, kind: str, trace: Trace, /, **keys: Unpack[Item]) -> Item:
        return self.as_item(kind, **Item(state="absent", prune_up_to=trace.anchor or None) | keys)


class Heading(TypedDict):
    """The fields that every resource is given."""

    id: str
    place: Place
    reason: str


def on_host(name: str, reason: str) -> Heading:
    return Heading(id=name, place="remote", reason=reason)


def on_laptop(name: str, reason: str) -> Heading:
    return Heading(id=name, place="laptop", reason=reason)


def role_item(keys: Mapping[str, object]) -> Item:
    """Work for a role other than `files`. The role's argument spec lists and checks these keys."""
    return cast(Item, keys)


def octal(mode: int | None) -> str | None:
    return None if mode is None else f"{mode:04o}"
