"""The one loop of `setup`, `sync` and `provision`: lock, compare, preview, confirm, apply what is ready, and repeat.

What only a member's run needs is in `member_run`, and what only a fleet's needs in `fleet.provision`.
"""

import datetime
from collections.abc import Sequence

from bootstrap.engine import plan, undo_steps
from bootstrap.engine.apply import HostRun
from bootstrap.engine.hosts import Hosts, in_parallel, joined
from bootstrap.engine.locks import WAIT, Locks, locked
from bootstrap.engine.session import PLAIN_LOOK, Scope, Session
from bootstrap.resources.base import Finding, Resource
from bootstrap.resources.command import Command
from bootstrap.results import Preview, Report, Result
from bootstrap.state import history
from bootstrap.state.journal import Inputs, Run, Step
from bootstrap.state.lock import Lock
from bootstrap.transport.host import HostLost
from bootstrap.writer import Outcome

# One step can open the way for others, as a folder's mode does for its content.
_MAX_ROUNDS = 12

Work = dict[HostRun, list[Resource]]


class Converge:
    def __init__(
        self, hosts: Hosts, earlier: Inputs | None, notes: list[str], dry_run: bool, scope: Scope = PLAIN_LOOK
    ) -> None:
        """`earlier` is the profile and answers that the setup was saved with."""
        self.hosts, self.earlier, self.notes, self.dry_run = hosts, earlier, notes, dry_run
        self.scope = scope
        self.time = datetime.datetime.now().astimezone().isoformat(timespec="seconds")
        self._number = 1 + hosts.last_run()
        self.runs = [HostRun(session, self._journal_entry, scope) for session in hosts.sessions]

    def run(self, lock: Lock | None, done: Sequence[Step] = ()) -> Report | Preview:
        """`done` are steps that the command has taken already."""
        with locked(self.hosts, lock, self.dry_run, self.scope.project) as locks:
            self.first_look()
            in_parallel(HostRun.plan_unwanted, self.runs)
            if self.dry_run:
                return self.preview()
            self.confirm()
            if locks.await_turn():
                in_parallel(self.look, self.runs)
                in_parallel(HostRun.plan_unwanted, self.runs)
            locks.begin(_on_hosts({run: run.touched() for run in self.runs}))
            self.runs[0].record(list(done))
            self.hosts.save()
            self._drop_unwanted()
            for _ in range(self.most_rounds()):
                if (work := self.next_work()) is None:
                    break
                self._apply(locks, work)
                self.look_again(work)
            self.after_last_round()
            for run in self.runs:
                run.finish()
            self.hosts.save()
            self.hosts.save_memos()
            report = self.report(joined(run.results() for run in self.runs))
            history.record(report, is_whole=len(self.runs[0].session.places) > 1 and not self.hosts.is_limited)
            return report

    def first_look(self) -> None:
        """Gives each of `runs` its comparison."""
        raise NotImplementedError

    def preview(self) -> Preview:
        each = (run.comparison.results() + plan.unwanted_results(run.session, run.unwanted) for run in self.runs)
        return self.hosts.preview(joined(each), self.notes)

    def confirm(self) -> None:
        if any(run.touched() for run in self.runs):
            self.hosts.dialogue.require_confirmation(self.preview())

    def next_work(self) -> Work | None:
        """What this round applies. None ends the run."""
        raise NotImplementedError

    def on_hosts(self, work: Work) -> dict[HostRun, list[Outcome] | HostLost]:
        """Carries out the remote resources that need no client."""
        raise NotImplementedError

    def look(self, run: HostRun) -> None:
        run.look()

    def look_again(self, work: Work) -> None:
        """After a round."""
        raise NotImplementedError

    def after_last_round(self) -> None:
        pass

    def report(self, results: list[Result]) -> Report:
        return self.hosts.report(results)

    def most_rounds(self) -> int:
        """A profile's commands keep their order, so each may take a round."""
        profiles = (each.answers.profile for each in self.hosts.sessions)
        listed = (len(each.resources) + len(each.machine.resources) + len(each.machine.roles) for each in profiles)
        return _MAX_ROUNDS + max(listed)

    def _journal_entry(self) -> Run:
        is_changed = self.earlier and self.earlier.differs_from(self.hosts.setup.inputs)
        return Run(time=self.time, number=self._number, before=self.earlier if is_changed else None)

    def _drop_unwanted(self) -> None:
        dropping = [run for run in self.runs if run.unwanted]
        for run in dropping:
            with self.hosts.guarding(undo_steps.on_host(run.session, run.unwanted)):
                finished = undo_steps.carry_out(run.session, run.unwanted)
            run.record([Step(resource=step.resource, trace=step.trace, dropped=True) for step in finished])
            self.hosts.save()
        in_parallel(self.look, [run for run in dropping if any(each.changed for each in run.unwanted)])

    def _apply(self, locks: Locks, work: Work) -> None:
        remote = _on_hosts(work)
        rivals = in_parallel(lambda session: locks.lock_host(session, remote[session]), remote)
        for session, rival in zip(remote, rivals, strict=True):
            if rival:
                session.leave_host(Finding("unknown", rival, WAIT))
        for stage in sorted({_stage_of(each) for due in work.values() for each in due}):
            place, is_command, _ = stage
            reached = (run for run in work if place == "laptop" or run.session.host)
            part = {run: due for run in reached if (due := [each for each in work[run] if _stage_of(each) == stage])}
            # Each step is in the saved journal before it is done.
            steps = {run: run.begin(due) for run, due in part.items()}
            self.hosts.save()
            with self.hosts.guarding(_on_hosts(part)):
                if place == "laptop" or is_command:
                    endings = {run: run.without_roles(due, len(self.runs) > 1) for run, due in part.items()}
                else:
                    endings = self.on_hosts(part)
            for run, ending in endings.items():
                if isinstance(ending, HostLost):
                    run.session.lose_host(ending)
                else:
                    run.conclude(part[run], steps[run], ending)
            self.hosts.save()


def _on_hosts(work: Work) -> dict[Session, list[Resource]]:
    """The work of those hosts that have any on the host itself."""
    return {run.session: due for run, due in work.items() if any(each.place == "remote" for each in due)}


def _stage_of(resource: Resource) -> tuple[str, bool, bool]:
    """The laptop goes before the host, files before clients, and on the host what the login needs before the rest."""
    return resource.place, isinstance(resource, Command), resource.place == "remote" and not resource.access
