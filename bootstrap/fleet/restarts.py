"""Restarting machines, with the admin's consent, and getting back in."""

import contextlib
import time
from collections.abc import Sequence

from bootstrap.engine.hosts import in_parallel
from bootstrap.fleet.machines import Machines, MachineSession
from bootstrap.formats.wording import first_few
from bootstrap.resources.base import Finding
from bootstrap.transport import probe, sudo
from bootstrap.transport.host import HostLost, SshHost
from bootstrap.waiting import wait_until

# A server with much memory can take ten minutes to come up.
_SECONDS_TO_GO_DOWN, _SECONDS_TO_COME_UP = 600, 1200
# It is delayed, so that this session can end in order.
_RESTART = "nohup setsid sh -c 'sleep 1; PATH=$PATH:/usr/sbin:/sbin shutdown -r now' >/dev/null 2>&1 &"
_PEOPLE = "ps -eo uid=,user:32= | awk '$1 >= 1000 && $1 != 65534 && !seen[$2]++ { print $2 }'"


def has_consent(machines: Machines, session: MachineSession, reason: str) -> bool:
    """--yes is no consent to this."""
    if session.answers.is_local or session.host is None:
        return False
    if machines.may_reboot or not machines.dialogue.interactive:
        return machines.may_reboot
    people: list[str] = []
    with contextlib.suppress(HostLost):
        people = session.host.run(_PEOPLE, probe.deadline()).readable.split()
    loss = f"That ends the programs of {first_few(people)}" if people else "No member has a program running there"
    return machines.dialogue.agrees(f"{session.host_label} needs a restart: {reason}. {loss}. Restart it now?")


def restart(machines: Machines, sessions: Sequence[MachineSession]) -> None:
    """A machine that is not back in time is left, with that as its login's finding."""
    machines.dialogue.progress(f"Restarting {first_few([each.host_label for each in sessions])}")
    passwords = {session: session.host.sudo_password for session in sessions if session.host}
    for session in sessions:
        if watch := machines.watches.pop(session, None):
            watch.close()
    returned = [session for session, is_back in zip(sessions, in_parallel(_cycle, sessions), strict=True) if is_back]
    machines.log_in(returned, leave_no_trace=False)
    for session in returned:
        if denial := session.become_root(passwords[session]):
            session.leave_host(Finding("waiting", f"after the restart, sudo says: {denial.said}", session.again))


def _cycle(session: MachineSession) -> bool:
    host = session.host
    master = host.host if isinstance(host, sudo.SudoHost) else host
    assert host and isinstance(master, SshHost)

    def is_down() -> bool:
        try:
            master.run(":", probe.deadline())
        except HostLost:
            return True
        return False

    def is_up() -> bool:
        # Until it has started fully, a machine refuses logins. Those that prompt cannot be tried again and again.
        return session.access.obstacle(with_key=not session.answers.has_second_factor) is None

    with contextlib.suppress(HostLost):
        host.run(_RESTART, probe.deadline())
    if not wait_until(is_down, _SECONDS_TO_GO_DOWN, 1):
        session.leave_host(Finding("unknown", "it was told to restart, and still runs", "Restart it by hand."))
        return False
    master.control("exit")
    detail = f"it has not come back within {_SECONDS_TO_COME_UP // 60} minutes of its restart"
    session.leave_host(Finding("unknown", detail, f"Look at its console. When it is up, run: {session.again}"))
    return wait_until(is_up, _SECONDS_TO_COME_UP, lambda waited: time.sleep(min(1 + waited / 10, 10)))
