"""What a command found or did, as the reports receive it."""

from collections.abc import Iterable

from msgspec import Struct, field

from bootstrap.resources.base import BY_WEIGHT, Cause, Gauge, Place, Point, Status

LOGIN = "ssh.login"
FINE = ("ok", "skipped")
_EXIT_CODES: dict[Status, int] = {"drift": 1, "unknown": 3, "waiting": 4}


class Result(Struct, kw_only=True):
    setup: str
    host: str | None
    id: str
    place: Place
    path: str | None
    status: Status
    cause: Cause | None = None
    blocked_by: str | None = None
    detail: str
    next: str = ""
    reason: str = ""
    # The path with ~ for the home of its place.
    short_path: str = ""
    # What a run would do about it, with the lines concerned.
    action: str = ""
    diff: list[str] = []
    # Whether that replaces or moves something, and the profile's commands that it lets run.
    intrusive: bool = False
    commands: list[str] = []
    # Whether this run changed it.
    changed: bool = False
    fault: str | None = None
    usage: list[Gauge] = []
    # From the history: when it took this status, unless it is in order, and whether this look is the first to see it.
    since: str | None = None
    new: bool = False
    # Each has its whole id here, which begins with the result's.
    points: list[Point] = field(default_factory=list, name="findings")
    # The profile's reason, if it accepts this warning or each of its points.
    accepted: str | None = None
    # How long a step of `profile test` took.
    seconds: float | None = None

    @property
    def is_open(self) -> bool:
        """Whether somebody should see to it."""
        return self.status not in FINE and not self.accepted

    def itemised(self) -> list[Point]:
        """Give each thing that is wrong. A result that lists no points is one itself."""
        if self.status in FINE or self.blocked_by:
            return []
        whole = Point(self.id, self.detail, self.status, accepted=self.accepted, since=self.since, new=self.new)
        return self.points or [whole]

    @property
    def key(self) -> str:
        return f"{self.host or ''} {self.id}"


def of_records(setup: str, name: str, detail: str, next_step: str, status: Status = "warning") -> Result:
    """A result about labstrap's own records on the laptop, which are no resources."""
    return Result(
        setup=setup, host=None, id=name, place="laptop", path=None, status=status, detail=detail, next=next_step
    )


class Event(Struct, frozen=True, kw_only=True):
    """A finding that has come, got worse or gone."""

    number: int
    time: str
    host: str | None
    id: str
    before: Status
    status: Status
    detail: str
    next: str = ""
    # The id of the point, if the result lists several things.
    finding: str = ""


class Sample(Struct, frozen=True):
    """The worst status of one day's looks."""

    day: str
    status: Status


class Preview(Struct, kw_only=True):
    setup: str
    results: list[Result]
    notes: list[str] = []
    # The host's part is what a new account would need, since there has been no login yet.
    assumed: bool = False
    is_fleet: bool = False
    # It is what `sync` was called for, and replaces nothing of the person's.
    is_routine: bool = False
    # The person may still change an answer.
    is_open: bool = False
    # False for the preview of `undo` and `remove`.
    can_be_undone: bool = True


class Command(Struct, frozen=True):
    line: str
    purpose: str


class HostSummary(Struct, frozen=True):
    host: str
    status: Status
    fingerprint: str


class Invitation(Struct, frozen=True):
    """The command to send a member whose account is new."""

    user: str
    email: str
    command: str


class Applied(Struct, frozen=True):
    """A member's setup on one host."""

    host: str
    # The version of the profile that they last applied. It is None if their labstrap did not note it.
    version: str | None
    is_current: bool
    # The ids of the files that are not as that version wants them.
    drift: list[str]


class Card(Struct, frozen=True, kw_only=True):
    """One GPU of a machine."""

    host: str
    index: int
    model: str
    # Those who have a process on it, or a job that has claimed it.
    holders: list[str]
    # The most that was seen in a few seconds. It is None if the card does not tell.
    utilization: int | None
    megabytes: int | None
    is_idle: bool


class Person(Struct, frozen=True, kw_only=True):
    """A row of the members' board. Its days are as the machines that answered have them on record."""

    user: str
    name: str
    status: str
    # Where they have an account that is not locked by the roster, and where they have sudo.
    hosts: list[str]
    sudo: list[str]
    invited: str | None
    first_login: str | None
    last_login: str | None
    set_up: str | None
    expires: str | None
    # In their homes and their folder on the share; and whether all of that was counted in time.
    bytes: int | None
    is_counted: bool
    setups: list[Applied] = []


class Report(Struct, kw_only=True):
    setup: str
    results: list[Result]
    notes: list[str] = []
    next_commands: list[Command] = []
    # Why a run failed, as `doctor` would say.
    diagnosis: Result | None = None
    # From the history.
    mended: list[Event] = []
    events: list[Event] = []
    days: list[Sample] = []
    last_look: str | None = None
    # For a fleet.
    hosts: list[HostSummary] = []
    invitations: list[Invitation] = []
    members: list[Person] = []
    cards: list[Card] = []
    profile_version: str = ""
    # The profile, for a check that has no saved setup.
    source: str = ""
    # Whether a warning that is not accepted counts as a failure.
    is_strict: bool = False
    # Whether its results are the steps of `profile test`, and what that has left out.
    is_rehearsal: bool = False


def worst(results: Iterable[Result | Sample]) -> Status:
    statuses = {each.status for each in results if isinstance(each, Sample) or each.is_open}
    return next((status for status in BY_WEIGHT if status in statuses), "ok")


def exit_code(results: Iterable[Result], is_strict: bool = False) -> int:
    results = list(results)
    if is_strict and any(each.status == "warning" and each.is_open for each in results):
        return _EXIT_CODES["drift"]
    return _EXIT_CODES.get(worst(results), 0)
