"""A rehearsal on a timer. It takes a job and a build, so it is held at most once a day."""

import contextlib
import time
from pathlib import Path

import msgspec
from msgspec import structs

from bootstrap.dialogue import Dialogue
from bootstrap.errors import Refusal
from bootstrap.profiles import sources
from bootstrap.rehearsal import first_day
from bootstrap.rehearsal.casting import Order
from bootstrap.resources.base import Status
from bootstrap.results import LOGIN, Report, Result, of_records
from bootstrap.state import history, store
from bootstrap.state.memos import FRESH_SECONDS


def report(setup: str, runs_commands: bool) -> Report:
    """Rehearse the profile of a setup as it is now, or give today's report again."""
    name, file = store.rehearsals_of(setup), store.memos_folder(setup) / "rehearsal"
    found = _of_today(file) or _held(setup, runs_commands, file)
    found = structs.replace(found, setup=name, results=[_as_told(result, name) for result in found.results])
    # The setup's own check tells of the login.
    return found if _lacks_login(found) else history.record(found, is_whole=True)


def _of_today(file: Path) -> Report | None:
    with contextlib.suppress(OSError, msgspec.DecodeError):
        if 0 <= time.time() - file.stat().st_mtime < FRESH_SECONDS:
            return msgspec.json.decode(file.read_bytes(), type=Report)
    return None


def _held(setup: str, runs_commands: bool, file: Path) -> Report:
    def of_problem(detail: str, next_step: str, status: Status) -> Report:
        return Report(setup=setup, results=[of_records(setup, "test", detail, next_step, status)])

    # So that one which is killed is not begun again at every run.
    _keep(file, of_problem("the last rehearsal was cut off", f"labstrap profile test {setup}", "unknown"))
    try:
        found = first_day.rehearse(Order(setup, runs_commands=runs_commands), Dialogue(), is_unattended=True)
    except Refusal as refusal:
        file.unlink(missing_ok=True)
        status: Status = "unknown" if isinstance(refusal, sources.Unavailable) else "drift"
        return of_problem("; ".join(refusal.problems), refusal.next_step, status)
    # One that could not log in has cost nothing, and is tried again at the next run.
    file.unlink(missing_ok=True) if _lacks_login(found) else _keep(file, found)
    return found


def _keep(file: Path, found: Report) -> None:
    with contextlib.suppress(OSError):
        store.write_private(file, msgspec.json.encode(found))
        file.touch()


def _lacks_login(found: Report) -> bool:
    return any(result.id == LOGIN and result.is_open for result in found.results)


def _as_told(result: Result, name: str) -> Result:
    """Leave the warnings out. They are about the tester's own account, whose check has them."""
    points = [point for point in result.points if point.status != "warning"]
    if result.status == "warning":
        return structs.replace(result, setup=name, status="ok", detail="it works", points=[])
    return structs.replace(result, setup=name, points=points)
