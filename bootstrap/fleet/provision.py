"""What `provision` adds to the loop: deciding ids, making the share from one host, and one Ansible run for all."""

from bootstrap.engine import dispatch, plan
from bootstrap.engine.apply import HostRun
from bootstrap.engine.converge import Converge, Work
from bootstrap.engine.hosts import in_parallel
from bootstrap.engine.session import Session
from bootstrap.facts import NEWEST_PYTHON, OLDEST_FOR_ANSIBLE
from bootstrap.features import gpu
from bootstrap.features.machine import GROUP, PACKAGES, SHARE
from bootstrap.fleet import ids, restarts
from bootstrap.fleet.batches import Batches
from bootstrap.fleet.machines import Machines, MachineSession
from bootstrap.fleet.roles import Job
from bootstrap.resources.base import Resource
from bootstrap.resources.machine.gpu import NEEDS_RESTART
from bootstrap.resources.machine.roster_record import Applied, RosterRecord
from bootstrap.resources.machine.service import Role, Service
from bootstrap.resources.unconfirmed import Unconfirmed
from bootstrap.results import Report, Result
from bootstrap.state.journal import Inputs
from bootstrap.transport.host import HostLost
from bootstrap.writer import Outcome

_NO_PYTHON = f"the machine has no Python between 3.{OLDEST_FOR_ANSIBLE[1]} and 3.{NEWEST_PYTHON[1]}"


class FleetRun(Converge):
    def __init__(
        self, machines: Machines, earlier: Inputs | None, notes: list[str], dry_run: bool, batch: int | None = None
    ) -> None:
        super().__init__(machines, earlier, notes, dry_run)
        self.machines = machines
        self._batches = Batches(
            self.runs, machines.setup.inputs.pinned.profile.machine.batch if batch is None else batch
        )
        self._share_is_done = False
        self._asked_to_restart: set[HostRun] = set()
        # For each host on which Python was to be installed: what went wrong, if anything.
        self._python_errors: dict[HostRun, str] = {}

    def first_look(self) -> None:
        machines = self.machines
        machines.log_in(machines.sessions, leave_no_trace=self.dry_run)
        machines.set_twins_aside()
        machines.become_root(machines.sessions, may_ask=True)
        self.look_at_all()
        machines.roles.try_out(run.comparison for run in self.runs)

    def look_at_all(self) -> None:
        ids.take_given(self.machines)
        self.machines.dialogue.progress("Looking at the machines")
        in_parallel(HostRun.look, self.runs)
        self._share_revocations()
        self._decide_ids()

    def confirm(self) -> None:
        super().confirm()
        self.accept_commands()

    def accept_commands(self) -> None:
        """Those that the preview has shown. Their checks can then be run."""
        fresh = {
            run: [each for each in run.comparison.actionable() if isinstance(each, Unconfirmed)] for run in self.runs
        }
        self.machines.setup.confirmed.extend({each.asked.stamp: None for shown in fresh.values() for each in shown})
        in_parallel(HostRun.look, [run for run, shown in fresh.items() if shown])

    def most_rounds(self) -> int:
        return super().most_rounds() * (self._batches.count + 1)

    def next_work(self) -> Work | None:
        while not (work := self._work_of(self._batches.current)):
            if not (self._restart(self._batches.current) or self._batches.advance()):
                return None
        return work

    def _restart(self, runs: list[HostRun]) -> bool:
        """Restart those that need it and may, once each. It comes last, when all else there is done."""
        due: dict[HostRun, MachineSession] = {}
        for run, session in zip(self.runs, self.machines.sessions, strict=True):
            findings = run.comparison.findings.values() if run in runs and run not in self._asked_to_restart else ()
            if reason := next((each.detail for each in findings if each.fault == NEEDS_RESTART), ""):
                self._asked_to_restart.add(run)
                due |= {run: session} if restarts.has_consent(self.machines, session, reason) else {}
        if not due:
            return False
        restarts.restart(self.machines, list(due.values()))
        for run in due:
            run.attempts.pop(gpu.DRIVER, None)
            run.changed.add(gpu.DRIVER)
        in_parallel(HostRun.look, due)
        return True

    def _work_of(self, runs: list[HostRun]) -> Work:
        if bare := list(filter(self._lacks_python, runs)):
            self.machines.dialogue.progress("Installing Python, for Ansible")
            in_parallel(self._install_python, bare)
        # What lies on the share is made from one host. The others do only what they then still lack.
        first = next((run for run in runs if any(each.on_share for each in plan.ready(run.comparison))), None)
        work = {}
        for run in runs:
            waits = run is not first and not self._share_is_done
            postponed = {each.id for each in run.comparison.resources if each.on_share and waits}
            postponed |= {each.id for each in run.comparison.resources if isinstance(each, Unconfirmed)}
            work[run] = _roles_apart(plan.ready(run.comparison, postponed), run.comparison.actionable())
        self._share_is_done |= first is not None
        return {run: due for run, due in work.items() if due}

    def on_hosts(self, work: Work) -> dict[HostRun, list[Outcome] | HostLost]:
        usable = {run: due for run, due in work.items() if dispatch.python_for_ansible(run.session)}
        of_roles = [(run, due[0]) for run, due in usable.items() if due[0].route == "lab_role"]
        able = {run: run.tasks(due) for run, due in usable.items() if due[0].route != "lab_role"}
        for run, (tasks, _) in able.items():
            if self.machines.watches[run.session].can_try_login:
                for task in (task for task in tasks if "guard" in task.item):
                    task.item["by_key"] = True
        answers = self._carry_out([(run.session, tasks) for run, (tasks, _) in able.items()])
        endings = {
            run: ending if isinstance(ending, HostLost) else able[run][1] + ending
            for run, ending in zip(able, answers, strict=True)
        }
        outcomes = self.machines.roles.apply(
            [Job(run.comparison, role) for run, role in of_roles if isinstance(role, Role)]
        )
        endings |= {run: [outcome] for (run, _), outcome in zip(of_roles, outcomes, strict=True)}
        for run in work.keys() - usable:
            why = ": ".join(filter(None, [_NO_PYTHON, self._python_errors.get(run)]))
            endings[run] = [Outcome(each.id, "left_alone", why) for each in work[run]]
        return endings

    def look_again(self, work: Work) -> None:
        self.machines.dialogue.progress("Verifying")
        in_parallel(HostRun.look, self.runs if any(each.on_share for due in work.values() for each in due) else work)
        self._decide_ids()

    def after_last_round(self) -> None:
        for run, session in zip(self.runs, self.machines.sessions, strict=True):
            for each in run.comparison.resources:
                if isinstance(each, RosterRecord) and run.comparison.findings[each.id].status == "ok":
                    session.machine.agreed = each.standing.record(run.comparison.observation.view(each)).latest

    def report(self, results: list[Result]) -> Report:
        report, fleet = super().report(results), self.machines.fleet
        fleet.invited = sorted({*fleet.invited, *(each.user for each in report.invitations)})
        self.machines.save()
        return report

    def _share_revocations(self) -> None:
        """Tell each machine what later rosters have taken away, since one may have been reinstalled or down."""
        revoked: dict[str, dict[str, Applied]] = {}
        for seen in (run.comparison for run in self.runs):
            for each in seen.resources:
                if isinstance(each, RosterRecord) and not seen.observation.blind_spot(each):
                    for user, back in each.revoked(seen.observation.view(each)).items():
                        revoked.setdefault(user, {}).update(back)
        if revoked and self.runs[1:]:
            self.machines.revoked = revoked
            in_parallel(HostRun.look, self.runs)

    def _carry_out(self, batches: list[tuple[Session, list[dispatch.Task]]]) -> list[list[Outcome] | HostLost]:
        has_only_files = all(tasks and all(task.role == dispatch.FILES for task in tasks) for _, tasks in batches)
        if len(batches) == 1 and has_only_files:
            # Starting Ansible would take several times as long as the work.
            ((session, tasks),) = batches
            assert session.host
            try:
                return [dispatch.on_host(session, session.host, tasks, before_python=False)]
            except HostLost as error:
                return [error]
        playbook = "files.yml" if has_only_files else "machine.yml"
        return dispatch.by_ansible(playbook, batches, self.machines.dialogue) if batches else []

    def _decide_ids(self) -> None:
        reached = [run for run in self.runs if run.session.host]
        lacking = [{key for key, each in run.comparison.findings.items() if each.cause == "missing"} for run in reached]
        looking = [run.session for run in reached if _sees_share(run)]
        if reached and ids.decide(self.machines, looking, set.intersection(*lacking)):
            in_parallel(HostRun.look, self.runs)

    def _lacks_python(self, run: HostRun) -> bool:
        # RHEL 8 may have every package, and still only a Python that is too old.
        packages = run.comparison.findings.get(PACKAGES)
        if (
            run in self._python_errors
            or not (packages and run.session.host)
            or dispatch.python_for_ansible(run.session)
        ):
            return False
        return packages.status != "skipped" and any(each.place == "remote" for each in plan.ready(run.comparison))

    def _install_python(self, run: HostRun) -> None:
        from bootstrap.transport import fabric_tasks

        assert run.session.host
        self._python_errors[run] = ""
        try:
            self._python_errors[run] = fabric_tasks.install_python(run.session.host)
        except HostLost as error:
            run.session.lose_host(error)
        run.look()


def _roles_apart(ready: list[Resource], due: list[Resource]) -> list[Resource]:
    """A role has a round to itself. It follows labstrap's own work, but for the services, which it may install."""
    if not any(isinstance(each, Role) for each in due):
        return ready
    own = [each for each in ready if not isinstance(each, Role | Service)]
    first: list[Resource] = [each for each in ready if isinstance(each, Role)]
    return own or first[:1] or ready


def _sees_share(run: HostRun) -> bool:
    findings = run.comparison.findings
    needs = next((each.needs for each in run.comparison.resources if each.id == SHARE), ())
    is_mounted = all(findings[need].status == "ok" for need in needs if need != GROUP and need in findings)
    return is_mounted and (SHARE not in findings or findings[SHARE].status not in ("waiting", "unknown"))
