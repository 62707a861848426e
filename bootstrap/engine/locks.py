"""The locks of a command that changes things: its setup's, the laptop's, and one on each host that it changes."""

import contextlib
from collections.abc import Callable, Iterator, Mapping

from bootstrap.engine.hosts import Hosts, in_parallel
from bootstrap.engine.session import Session
from bootstrap.errors import Refusal, Stopped
from bootstrap.resources.base import Resource
from bootstrap.resources.python.conda import CondaBase
from bootstrap.resources.python.pod_env import PodEnv
from bootstrap.state.lock import Lock
from bootstrap.transport import probe
from bootstrap.transport.host import HostLost
from bootstrap.transport.host_lock import ACCOUNT_LOCK, host_lock
from bootstrap.transport.open_shell import HostBusy, OpenShell

WAIT = "Wait for it, then try again."


class Locks:
    def __init__(self, hosts: Hosts, lock: Lock | None, stack: contextlib.ExitStack, project: str) -> None:
        self._hosts, self._project = hosts, project
        self.has_begun = False
        self._lock, self._stack = lock, stack
        self._on_hosts: dict[tuple[Session, str], OpenShell] = {}

    def await_turn(self) -> bool:
        """Lock the laptop, once the preview is confirmed. Returns whether other setups now want something else."""
        if not self._lock:
            return False
        self._lock.take_laptop(False, self._on_waiting())
        return self._lock.others_were_saved() and self._hosts.reload_others()

    def begin(self, work: Mapping[Session, list[Resource]]) -> None:
        """Takes the laptop's lock and those of these hosts, before the first change."""
        if problems := list(filter(None, in_parallel(lambda session: self.lock_host(session, work[session]), work))):
            raise Refusal(*problems, next_step=WAIT)
        if self._lock:
            self._lock.take(create=True)
            self._lock.take_laptop(True, self._on_waiting())
        self.has_begun = True

    def _on_waiting(self) -> Callable[[str], None] | None:
        """Only a person waits, since they can see for what and give up."""
        dialogue = self._hosts.dialogue
        return (lambda holder: dialogue.progress(f"Waiting for {holder}")) if dialogue.interactive else None

    def lock_host(self, session: Session, due: list[Resource]) -> str:
        """Returns what to say if another run, perhaps from another laptop, has the lock."""
        name = f"project-{self._project}" if self._project and _is_projects_own(due) else ACCOUNT_LOCK
        key = session, name
        if session.host and (key not in self._on_hosts or self._on_hosts[key].has_lapsed()):
            try:
                lock = host_lock(session.host, probe.deadline(), session.dialogue.progress, name)
                self._on_hosts[key] = self._stack.enter_context(lock)
            except HostLost as error:
                session.lose_host(error)
            except HostBusy as busy:
                what = "your account on " if session.command == "setup" else ""
                holder = f"; it runs on {busy}" if str(busy) else ""
                return f"another labstrap run is changing {what}{session.host_label}{holder}"
        return ""


def _is_projects_own(due: list[Resource]) -> bool:
    """Tell whether work is one project's alone, and so delays no other.

    Shared files are safe by the writer's own lock.
    """

    def is_shared(resource: Resource) -> bool:
        # A launcher builds all environments through one script.
        return isinstance(resource, CondaBase) or (isinstance(resource, PodEnv) and bool(resource.launch))

    return not any(map(is_shared, due))


@contextlib.contextmanager
def locked(hosts: Hosts, lock: Lock | None, dry_run: bool, project: str = "") -> Iterator[Locks]:
    """Take the locks. A command for one project holds that project's lock, and needs none here."""
    stack = contextlib.ExitStack()
    locks = Locks(hosts, lock, stack, project)
    with contextlib.closing(lock) if lock else contextlib.nullcontext():
        try:
            if lock and not dry_run:
                lock.take(create=False)
            with stack:
                yield locks
        except (Refusal, OSError) as error:
            if not locks.has_begun:
                raise
            # Something has changed, so the error must not say that nothing has.
            problems = error.problems if isinstance(error, Refusal) else [str(error)]
            advice = error.next_step if isinstance(error, Refusal) else ""
            next_step = advice or "Once that problem is solved, run the same command again."
            raise Stopped(*problems, next_step=f"What was done so far is kept. {next_step}") from error
        finally:
            hosts.close(keep_open=True, keep_folders=locks.has_begun)
