"""What `provision` adds to the loop: deciding ids, making the share from one host, and one Ansible run for all."""

from bootstrap.engine import dispatch, plan, undo_steps
from bootstrap.engine.apply import HostRun
from bootstrap.engine.converge import Converge, Work
from bootstrap.engine.hosts import in_parallel
from bootstrap.facts import NEWEST_PYTHON, OLDEST_FOR_ANSIBLE
from bootstrap.features.machine import GROUP, PACKAGES, SHARE
from bootstrap.fleet import ids, roles
from bootstrap.fleet.machines import Machines
from bootstrap.resources.base import Finding, Resource
from bootstrap.resources.machine.roster_record import Applied, RosterRecord
from bootstrap.resources.machine.service import Role, Service
from bootstrap.resources.machine.system_file import SystemFile
from bootstrap.resources.unconfirmed import Unconfirmed
from bootstrap.results import Report, Result
from bootstrap.state.journal import Inputs
from bootstrap.transport.host import HostLost
from bootstrap.writer import Outcome

_NO_PYTHON = f"the machine has no Python between 3.{OLDEST_FOR_ANSIBLE[1]} and 3.{NEWEST_PYTHON[1]}"


class FleetRun(Converge):
    def __init__(self, machines: Machines, earlier: Inputs | None, notes: list[str], dry_run: bool) -> None:
        super().__init__(machines, earlier, notes, dry_run)
        self.machines = machines
        self._share_is_done = False
        # For each host on which Python was to be installed: what went wrong, if anything.
        self._python_errors: dict[HostRun, str] = {}
        # For each host whose sshd or sudo this run changes: whether a new login by key alone worked before that.
        self._by_key: dict[HostRun, bool] = {}

    def first_look(self) -> None:
        machines = self.machines
        machines.log_in(machines.sessions, leave_no_trace=self.dry_run)
        machines.set_twins_aside()
        machines.become_root(machines.sessions, may_ask=True)
        self.look_at_all()
        roles.try_out(run.comparison for run in self.runs)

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

    def next_work(self) -> Work | None:
        if bare := list(filter(self._lacks_python, self.runs)):
            self.machines.dialogue.progress("Installing Python, for Ansible")
            in_parallel(self._install_python, bare)
        # What lies on the share is made from one host. The others do only what they then still lack.
        first = next((run for run in self.runs if any(each.on_share for each in plan.ready(run.comparison))), None)
        work = {}
        for run in self.runs:
            waits = run is not first and not self._share_is_done
            postponed = {each.id for each in run.comparison.resources if each.on_share and waits}
            postponed |= {each.id for each in run.comparison.resources if isinstance(each, Unconfirmed)}
            work[run] = _roles_apart(plan.ready(run.comparison, postponed), run.comparison.actionable())
        self._share_is_done |= first is not None
        return {run: due for run, due in work.items() if due} or None

    def on_hosts(self, work: Work) -> dict[HostRun, list[Outcome] | HostLost]:
        usable = {run: due for run, due in work.items() if dispatch.python_for_ansible(run.session)}
        of_roles = [(run, due[0]) for run, due in usable.items() if due[0].route == "lab_role"]
        able = {run: run.tasks(due) for run, due in usable.items() if due[0].route != "lab_role"}
        in_parallel(lambda run: self._try_key_beforehand(run, able[run][0]), able)
        batches = [(run.session, tasks) for run, (tasks, _) in able.items()]
        has_only_files = all(tasks and all(task.role == dispatch.FILES for task in tasks) for _, tasks in batches)
        playbook = "files.yml" if has_only_files else "machine.yml"
        answers = dispatch.by_ansible(playbook, batches, self.machines.dialogue) if batches else []
        endings = {
            run: ending if isinstance(ending, HostLost) else able[run][1] + ending
            for run, ending in zip(able, answers, strict=True)
        }
        outcomes = roles.apply([(run.comparison, role) for run, role in of_roles if isinstance(role, Role)])
        endings |= {run: [outcome] for (run, _), outcome in zip(of_roles, outcomes, strict=True)}
        for run in work.keys() - usable:
            why = ": ".join(filter(None, [_NO_PYTHON, self._python_errors.get(run)]))
            endings[run] = [Outcome(each.id, "left_alone", why) for each in work[run]]
        return endings

    def look_again(self, work: Work) -> None:
        self.machines.dialogue.progress("Verifying")
        for run in (run for run in work if self._by_key.get(run)):
            self._prove_login(run, [each for each in work[run] if isinstance(each, SystemFile) and each.guard])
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

    def _try_key_beforehand(self, run: HostRun, tasks: list[dispatch.Task]) -> None:
        """Note whether the key alone logs in before the change.

        Where a login would set off a second factor, none is tried, and the machine's own judgement must do.
        """
        guarded, answers = [each.item for each in tasks if "guard" in each.item], run.session.answers
        how = run.session.access.authentication
        was_silent = how and how.by_key and not how.by_prompt and answers.text("second_factor") != "yes"
        if guarded and not answers.is_local and (was_silent or not answers.has_second_factor):
            self._by_key[run] = not run.session.access.key_alone_fails()
            for item in guarded:
                item["by_key"] = self._by_key[run]

    def _prove_login(self, run: HostRun, guarded: list[SystemFile]) -> None:
        """If a new login fails, the change is taken back through the connection that is still open."""
        changed, session = {each.id for each in guarded if each.id in run.changed}, run.session
        if not (changed and session.host and (complaint := session.access.key_alone_fails())):
            return
        entry = session.setup.journal[-1]
        planned = undo_steps.plan(session, [step for step in entry.steps if step.resource.id in changed])
        undo_steps.carry_out(session, planned)
        undone = {each.step.resource.id for each in planned if each.changed}
        entry.steps = [step for step in entry.steps if step.resource.id not in undone]
        run.changed -= undone
        if session.access.key_alone_fails():
            outcome, next_step = "and one still fails", "Mend it now, while the shared connection is open."
        else:
            outcome, next_step = "so it was taken back", f"Correct the profile, then run: {session.again}"
        detail = f"a new login failed after this change, {outcome}: {' '.join(complaint.split())}"
        run.attempts |= dict.fromkeys(changed, Finding("waiting", detail, next_step))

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
