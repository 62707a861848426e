"""A rehearsal on a timer. It takes a job and a build, so it is held at most once a day."""

import contextlib
import time

import msgspec
from msgspec import structs

from bootstrap.dialogue import Dialogue
from bootstrap.errors import Refusal
from bootstrap.rehearsal import first_day
from bootstrap.rehearsal.casting import Order
from bootstrap.results import LOGIN, Report, of_records
from bootstrap.state import history, store
from bootstrap.state.memos import FRESH_SECONDS


def report(setup: str, runs_commands: bool) -> Report:
    """Rehearse the profile of a setup, as it is now, or give today's report again."""
    name, file = store.rehearsals_of(setup), store.memos_folder(setup) / "rehearsal"
    with contextlib.suppress(OSError, msgspec.DecodeError):
        if 0 <= time.time() - file.stat().st_mtime < FRESH_SECONDS:
            return history.record(msgspec.json.decode(file.read_bytes(), type=Report), is_whole=True)
    try:
        store.load(setup)
        found = first_day.rehearse(Order(setup, runs_commands=runs_commands), Dialogue(), is_unattended=True)
    except Refusal as refusal:
        problem = of_records(name, "profile", "; ".join(refusal.problems), refusal.next_step, "drift")
        return history.record(Report(setup=name, results=[problem]), is_whole=False)
    found = structs.replace(found, setup=name, results=[structs.replace(each, setup=name) for each in found.results])
    # One that could not log in has cost nothing, and is tried again at the next run.
    if not any(result.id == LOGIN and result.is_open for result in found.results):
        with contextlib.suppress(OSError):
            store.write_private(file, msgspec.json.encode(found))
            file.touch()
    return history.record(found, is_whole=True)
