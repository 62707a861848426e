"""The sessions of a fleet's machines, and their logins."""

import contextlib
import datetime
import functools
import getpass
import os
import socket
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from msgspec import structs

from bootstrap.dialogue import Dialogue
from bootstrap.engine.compare import Comparison
from bootstrap.engine.hosts import Hosts, in_parallel
from bootstrap.engine.session import Session
from bootstrap.errors import Refusal
from bootstrap.facts import Hop
from bootstrap.features.context import Context, Lab
from bootstrap.fleet import board, cards, groups, invitations
from bootstrap.fleet.lockouts import LockoutWatch
from bootstrap.formats.member import roster_hash
from bootstrap.resources.base import Finding, Place, Resource
from bootstrap.resources.machine.roster_record import EVERYTHING, Applied
from bootstrap.results import Report, Result
from bootstrap.state import store
from bootstrap.state.journal import Inputs, bounded
from bootstrap.state.store import Fleet, Machine, Setup
from bootstrap.transport import probe, sudo
from bootstrap.transport.host import HostLost

if TYPE_CHECKING:
    from bootstrap.fleet.ansible_project import AnsibleProject
    from bootstrap.fleet.roles import Roles

PASSWORD_VARIABLE = "LABSTRAP_SUDO_PASSWORD"
# Containers on one computer share the first part, and clones of one image their host keys.
_IDENTITY = "cat /proc/sys/kernel/random/boot_id && readlink /proc/self/ns/pid && uname -n"


@functools.cache
def _who() -> str:
    with contextlib.suppress(KeyError, OSError):
        return f"{getpass.getuser()}@{socket.gethostname()}"
    return socket.gethostname()


class _Unattended(Dialogue):
    """For work in parallel, when nobody can be asked."""

    def __init__(self, host_keys: list[str]) -> None:
        self._host_keys = host_keys

    def trusts(self, hop: Hop, offered: str, recorded: list[str], published: str) -> bool:
        return offered in self._host_keys


class MachineSession(Session):
    command = "provision"

    def __init__(self, machines: "Machines", machine: Machine, only: Place | None, others: list[Setup]) -> None:
        self.machines, self.machine = machines, machine
        inputs = machines.setup.inputs
        self.names = groups.names_of(machine, inputs.pinned)
        self._members, self._elsewhere = groups.members_on(machines.fleet.members, self.names)
        setup = Setup(
            name=machines.setup.name,
            # The profile's fingerprint is that of one host, and of one installation of it.
            inputs=Inputs(
                pinned=groups.profile_for(inputs.pinned, self.names),
                given=inputs.given | {"host_key": ""} | machine.given,
                discovered=machine.discovered,
            ),
            trusted_keys=machine.trusted_keys,
            host_facts=machine.host_facts,
            settled=machine.settled,
            inherited=machine.inherited
            + [step for step in machines.setup.inherited if machine.settled.get(step.resource.id) == step.resource],
            journal=machine.journal,
            confirmed=machines.setup.confirmed,
        )
        super().__init__(setup, _Unattended(machines.fleet.host_keys), only, others)

    @property
    def host_label(self) -> str:
        if self.machine.name:
            return self.machine.name
        host = self.answers.text("host")
        return f"{host}:{self.answers.text('port')}" if self.machines.namesakes[host] > 1 else host

    def context(self, project: str = "") -> Context:
        fleet = self.machines.fleet
        named = (name for name in self.answers.profile.machine.groups if name.lower() in self.names)
        lab = Lab(
            self._members,
            fleet.uids,
            fleet.gids,
            bool(fleet.roster),
            datetime.date.today(),
            admin=_who(),
            agreed=EVERYTHING if self.machines.gives_back else self.machine.agreed,
            revoked_elsewhere=self.machines.revoked,
            roster=self.machines.roster,
            elsewhere=self._elsewhere,
            groups=list(dict.fromkeys([*self.machine.groups, *named])),
            attachments=fleet.attachments,
            is_first=self.machine is self.machines.first,
            may_renumber=self.machines.may_renumber,
            inventory_name=self.machine.inventory_name or self.host_label.replace(":", "-"),
        )
        return replace(super().context(), lab=lab)

    def log_in_asking(self, dialogue: Dialogue, leave_no_trace: bool) -> None:
        quiet, self.access.dialogue = self.access.dialogue, dialogue
        try:
            self.log_in(leave_no_trace)
        finally:
            self.access.dialogue = quiet

    def become_root(self, password: str | None = None) -> sudo.Denial | None:
        is_root = os.getuid() == 0 if self.answers.is_local else self.answers.text("user") == "root"
        if self.host is None or is_root or isinstance(self.host, sudo.SudoHost):
            return None
        try:
            refusal = sudo.refusal(self.host, password)
        except HostLost as error:
            self.lose_host(error)
            return None
        if not refusal:
            self.host = sudo.SudoHost(self.host, password)
        return refusal

    def identity(self) -> bytes:
        """Empty if it cannot be told."""
        try:
            reply = self.host.run(_IDENTITY, probe.deadline()) if self.host else None
        except HostLost as error:
            self.lose_host(error)
            return b""
        return reply.out if reply and not reply.status else b""

    def as_machine(self) -> Machine:
        setup, discovered = self.setup, self.machine.discovered
        how = self.access.authentication
        # A password alone does not tell whether a key would need a second factor.
        if how and (how.by_key or not how.by_prompt):
            discovered = discovered | {"second_factor": "yes" if how.by_prompt else "no"}
        return structs.replace(
            self.machine,
            given={key: value for key, value in self.machine.given.items() if key != "host_key"},
            discovered=discovered,
            trusted_keys=setup.trusted_keys,
            host_facts=setup.host_facts,
            settled=setup.settled,
            inherited=setup.inherited,
            journal=bounded(setup.journal),
        )


class Machines(Hosts):
    sessions: list[MachineSession]
    # Whether the admin has said that their roster is right, whatever a later one took away.
    gives_back = False
    # What else the admin has allowed for this run.
    may_renumber = False
    may_reboot = False
    # Whether a report has the members' board, which takes a further look.
    with_board = False

    def __init__(self, setup: Setup, dialogue: Dialogue, only: Place | None = None, limit: Sequence[str] = ()) -> None:
        assert setup.fleet
        self.setup, self.dialogue = setup, dialogue
        self.fleet: Fleet = setup.fleet
        self.namesakes = Counter(str(machine.given["host"]) for machine in self.fleet.machines)
        others = store.others(setup.name)
        self.roster = roster_hash(self.fleet.members)
        # By user, what this roster would give back on any of the machines.
        self.revoked: dict[str, dict[str, Applied]] = {}
        self.watches: dict[Session, LockoutWatch] = {}
        chosen = groups.limited(self.fleet, setup.inputs.pinned, limit)
        self.is_limited, self._saved = len(chosen) < len(self.fleet.machines), self.fleet.machines
        self.first = next(iter(chosen), None)
        self.sessions = in_parallel(lambda machine: MachineSession(self, machine, only, others), chosen)

    def last_run(self) -> int:
        return max((run.number for machine in self.fleet.machines for run in machine.journal), default=0)

    @contextlib.contextmanager
    def guarding(self, work: Mapping[Session, Sequence[Resource]]) -> Iterator[None]:
        def begin(session: Session) -> None:
            if session not in self.watches:
                self.watches[session] = LockoutWatch(session)
            self.watches[session].before_step()

        reached = [session for session in work if session.host]
        in_parallel(begin, reached)
        yield
        if reached:
            self.dialogue.progress("Making sure that you can still get in")
        in_parallel(lambda session: self.watches[session].after_step(work[session]), reached)

    def close(self, keep_open: bool, keep_folders: bool) -> None:
        in_parallel(lambda watch: watch.close(), self.watches.values())
        super().close(keep_open, keep_folders)

    def look_deeper(self, comparisons: Sequence[Comparison]) -> None:
        self.roles.try_out(comparisons)

    @functools.cached_property
    def project(self) -> "AnsibleProject":
        from bootstrap.fleet.ansible_project import AnsibleProject

        return AnsibleProject(self.setup.inputs.pinned, self.dialogue)

    @functools.cached_property
    def roles(self) -> "Roles":
        from bootstrap.fleet.roles import Roles

        listed, given = self.setup.inputs.pinned.profile.machine.hosts, self.fleet.inventory
        inventories = [listed] if listed and isinstance(listed, str) else []
        return Roles(self.project, self.fleet, inventories + ([given] if os.path.exists(given) else []))

    def log_in(self, sessions: Iterable[Session], leave_no_trace: bool, may_trust: bool = True) -> None:
        """By key and in parallel. Those that need a person follow one at a time."""
        self.dialogue.progress("Logging in")
        due = list(filter(Session.lacks_login, self._among(sessions)))
        asks = self.dialogue.can_log_in or self.dialogue.interactive
        # A jump host's master is opened once, for all that lie behind it.
        first = {each.laptop.route[0].socket: each for each in due if each.laptop.route[1:]}.values()
        for group in [[each] for each in first] + [[each for each in due if each not in first]]:
            in_parallel(lambda session: session.log_in(leave_no_trace, may_trust), group)
            for session in (each for each in group if asks and each.login_finding.status == "waiting"):
                session.log_in_asking(self.dialogue, leave_no_trace)

    def use_connections_of(self, others: "Machines") -> None:
        """Work through connections that are open already, as root, to the same hosts."""
        by_login = {each.setup.login: each for each in others.sessions}
        for session in self.sessions:
            theirs = by_login[session.setup.login]
            session.host, session.setup.trusted_keys = theirs.host, theirs.setup.trusted_keys
            session.note_login(theirs.login_finding)

    def set_twins_aside(self) -> None:
        """A machine that has two names would be changed twice at once."""
        first: dict[bytes, MachineSession] = {}
        several = self.sessions if self.sessions[1:] else []
        for session, identity in zip(several, in_parallel(MachineSession.identity, several), strict=True):
            if identity and first.setdefault(identity, session) is not session:
                detail = f"it is the same machine as {first[identity].host_label}"
                next_step = f"Name it once, in the profile or by: {session.again} --drop {session.host_label}"
                session.leave_host(Finding("waiting", detail, next_step, fault="twin"))

    def report(self, results: list[Result]) -> Report:
        report = invitations.report(self.setup, self.sessions, results)
        if self.with_board:
            report.members = board.read(self.fleet.members, [*self.sessions])
            report.cards = cards.read([*self.sessions])
            report.profile_version = self.setup.inputs.pinned.version
        return report

    def save(self) -> None:
        changed = {id(session.machine): session.as_machine() for session in self.sessions}
        self.fleet.machines = [changed.get(id(machine), machine) for machine in self._saved]
        # So that a member's setup on this laptop sees which host keys are relied on.
        self.setup.settled = {
            name: each
            for machine in self.fleet.machines
            for name, each in machine.settled.items()
            if each.place == "laptop"
        }
        # What another setup had handed over is now with its machine.
        self.setup.inherited = self.setup.inherited if self.is_limited else []
        store.save(self.setup)

    def _among(self, sessions: Iterable[Session]) -> list[MachineSession]:
        return [each for each in sessions if isinstance(each, MachineSession)]

    def become_root(self, sessions: Iterable[Session], may_ask: bool) -> None:
        due = self._among(sessions)
        refusals = dict(zip(due, in_parallel(MachineSession.become_root, due), strict=True))
        # No exit code tells a missing password from a missing right, so the password is tried.
        asking = [session for session, refusal in refusals.items() if refusal and refusal.is_installed]
        password = None
        if asking and may_ask:
            prompt = f"sudo password of {asking[0].answers.text('user')} on {asking[0].host_label}"
            password = os.environ.get(PASSWORD_VARIABLE) or self.dialogue.secret(prompt)
            # A slip of the finger is tried on one machine only, since a directory counts failures.
            if password:
                refusals[asking[0]] = asking[0].become_root(password)
            if password and not refusals[asking[0]]:
                refusals |= zip(
                    asking[1:], in_parallel(lambda each: each.become_root(password), asking[1:]), strict=True
                )
        for session, refusal in refusals.items():
            if refusal is None:
                continue
            if not refusal.is_installed:
                next_step = f"Install sudo there, or log in as root. Then run: {session.again}"
            elif password:
                how = f"Check the password, and that this account may use sudo on {asking[0].host_label}"
                how = how if refusals[asking[0]] else "Check that this account has the same password and rights here"
                next_step = f"{how}; or log in as root. Then run: {session.again}"
            elif may_ask:
                how = f"Type the password in a terminal or set {PASSWORD_VARIABLE}, or log in as root."
                next_step = f"{how} Then run: {session.again}"
            else:
                next_step = f"A check uses sudo only without a password. To look now: {session.again} --dry-run"
            session.leave_host(
                Finding(
                    "waiting",
                    f"sudo did not make {session.answers.text('user')} root: {refusal.said}",
                    next_step,
                    fault="sudo",
                )
            )


def hosts_of(
    setup: Setup, dialogue: Dialogue, only: Place | None = None, limit: Sequence[str] = (), with_board: bool = False
) -> Hosts:
    if setup.fleet:
        machines = Machines(setup, dialogue, only, limit)
        machines.with_board = with_board and only != "laptop"
        return machines
    if limit:
        problem = f"--limit is for an admin's machines, and '{setup.name}' is a member's setup"
        raise Refusal(problem, next_step="Leave it out.")
    return Hosts(Session(setup, dialogue, only))
