"""The record of what each run did, from which it can be taken back."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import TypeVar

from msgspec import Struct, structs

from bootstrap.features.context import Synced
from bootstrap.profiles.answers import Layer
from bootstrap.profiles.schema import Pinned
from bootstrap.resources import AnyResource
from bootstrap.resources.base import Trace
from bootstrap.writer import ABSENT

MAX_RUNS = 20
T = TypeVar("T")


class Step(Struct, kw_only=True, omit_defaults=True):
    resource: AnyResource
    trace: Trace
    # What was wanted of it before this step.
    previous: AnyResource | None = None
    # The step took the resource away, as it was no longer wanted.
    dropped: bool = False
    # The resource stays although it is no longer wanted, and only `undo` or `remove` takes it away.
    stays_until_removal: bool = False


class Inputs(Struct, frozen=True, kw_only=True):
    pinned: Pinned
    given: Layer = {}
    discovered: Layer = {}
    # By name.
    projects: dict[str, Synced] = {}

    def differs_from(self, other: "Inputs") -> bool:
        return (self.pinned.profile, self.given, self.projects) != (other.pinned.profile, other.given, other.projects)


class Run(Struct, kw_only=True, omit_defaults=True):
    time: str
    # It counts a setup's runs, since a clock may be set back. A fleet's hosts share it.
    number: int = 0
    steps: list[Step] = []
    # The profile and answers before this run, if it changed them.
    before: Inputs | None = None

    @property
    def when(self) -> datetime:
        return datetime.fromisoformat(self.time)


def last_run(journals: Mapping[T, list[Run]]) -> dict[T, Run]:
    """Each host's part of the latest run. Runs with no number go by their order in the journals, and then by time."""
    followed = {(run.number, run.time) for runs in journals.values() for run in runs[:-1]}
    ranks = {
        host: (runs[-1].number, (runs[-1].number, runs[-1].time) not in followed, runs[-1].when)
        for host, runs in journals.items()
        if runs
    }
    latest = max(ranks.values(), default=None)
    return {host: journals[host][-1] for host, rank in ranks.items() if rank == latest}


def net(steps: Iterable[Step]) -> list[Step]:
    """One step for each thing that is still in place, spanning all that was done to it."""
    merged: dict[tuple[str, ...], Step] = {}
    for step in steps:
        identity = step.resource.identity()
        if step.dropped:
            merged.pop(identity, None)
        else:
            merged[identity] = _spanning(merged[identity], step) if identity in merged else step
    return list(merged.values())


def _spanning(first: Step, second: Step) -> Step:
    early, late = first.trace, second.trace
    stays = second.stays_until_removal
    if late.kind == ABSENT:
        # What was there at first had vanished by the second step, so there is nothing to restore.
        anchor = min(filter(None, (early.anchor, late.anchor)), key=len, default="")
        return Step(resource=second.resource, trace=structs.replace(late, anchor=anchor), stays_until_removal=stays)
    is_unbroken = early.after == late.digest or second.resource.owns_whole_file
    trace = structs.replace(
        early,
        after=late.after if is_unbroken else "",
        added=list(dict.fromkeys(early.added + late.added)),
        displaced=late.displaced or early.displaced,
        originals=list(dict.fromkeys(early.originals + late.originals)),
    )
    return Step(resource=second.resource, trace=trace, previous=first.previous, stays_until_removal=stays)


def bounded(runs: list[Run]) -> list[Run]:
    """The oldest runs become one, so `remove` still reaches the beginning."""
    if len(runs) <= MAX_RUNS:
        return runs
    oldest, rest = runs[: 1 - MAX_RUNS], runs[1 - MAX_RUNS :]
    return [structs.replace(oldest[-1], steps=net(step for run in oldest for step in run.steps), before=None), *rest]
