"""Installing a schedule within the sites' rules, and trying it as the timer will run it."""

import contextlib
import json
import socket
from collections.abc import Iterator
from fnmatch import fnmatch

from bootstrap.dialogue import Dialogue
from bootstrap.engine.session import Session
from bootstrap.errors import Refusal, Stopped
from bootstrap.fleet.machines import hosts_of
from bootstrap.formats.wording import last_lines
from bootstrap.profiles.values import CONTROL_CHARACTER
from bootstrap.state import store
from bootstrap.timers import settings, systems
from bootstrap.timers.settings import Schedule


def covered(schedule: Schedule) -> list[str]:
    return [name for name in store.names() if name in (*schedule.names, *schedule.tests) or not schedule.names]


def require_allowed(schedule: Schedule) -> None:
    if not store.names():
        raise Refusal("there is no setup to check", next_step="Make one with: labstrap setup")
    if CONTROL_CHARACTER.search(str(settings.launcher())):
        problem = "the path of labstrap's state folder has a line break or another control character"
        raise Refusal(problem, next_step="Set XDG_STATE_HOME to a path without one, and run this again.")
    for name in schedule.tests:
        store.load(name).require_member()
    for answers in (store.load(name).answers() for name in [*(schedule.names or store.names()), *schedule.tests]):
        profile = answers.profile
        is_here = answers.is_local or any(fnmatch(socket.gethostname().lower(), marker) for marker in profile.markers)
        if is_here and profile.unattended.no_timers:
            raise Refusal(profile.unattended.no_timers, next_step="Schedule the check on your laptop instead.")


def install(schedule: Schedule) -> None:
    earlier = None
    with contextlib.suppress(Refusal):
        earlier = settings.load()
    settings.write_launcher()
    try:
        systems.TIMERS[schedule.timer].install(schedule.minutes)
    except Refusal:
        if earlier is None:
            remove()
        raise
    if earlier and earlier.timer != schedule.timer:
        systems.TIMERS[earlier.timer].remove()
    settings.save(schedule)


def remove() -> None:
    names = list(systems.TIMERS)
    with contextlib.suppress(Refusal):
        names = [schedule.timer] if (schedule := settings.load()) else names
    for name in names:
        try:
            systems.TIMERS[name].remove()
        except Refusal:
            # With no settings to say which timer it was, this may never have been the one.
            if len(names) == 1:
                raise
    settings.forget()


def run_trial(schedule: Schedule) -> list[dict[str, str]]:
    """The notes that `schedule run --trial` prints in the timer's environment."""
    timer = systems.TIMERS[schedule.timer]
    output, errors = timer.trial()
    try:
        return list(json.loads(output)["notes"])
    except ValueError:
        lines = last_lines(errors, 3)
        next_step = f"{timer.limits} Install it again. If it fails again, choose another timer with --with.".strip()
        raise Stopped("the schedule is installed, but its trial failed:", *lines, next_step=next_step) from None


def login_obstacles(name: str) -> Iterator[dict[str, str]]:
    """Why a timer will not get in by itself, even if a connection happens to be open now."""
    for session in hosts_of(store.load(name), Dialogue(), "laptop").sessions:
        if session.answers.is_local:
            continue
        if reason := _why_no_login(session):
            detail = f"{reason} So the timer looks at {session.host_label} only while a connection is open."
            yield {"setup": name, "status": "warning", "detail": detail, "next": f"To open one: labstrap login {name}"}
        elif complaint := session.access.key_alone_fails():
            detail = f"The timer cannot log in to {session.host_label}: {complaint}"
            advice = (
                "A key with a passphrase must be in your desktop's ssh agent: run `ssh-add` in a new terminal, "
                "and install the timer again from there."
            )
            next_step = f"{advice} For other causes: labstrap doctor {name}"
            yield {"setup": name, "status": "unknown", "detail": detail, "next": next_step}


def _why_no_login(session: Session) -> str:
    if rule := session.answers.profile.unattended.no_logins:
        return rule
    if session.answers.has_second_factor:
        return "A login there may ask for a second factor."
    return "The jump host wants more than your key." if session.access.jump_host_needs_person() else ""
