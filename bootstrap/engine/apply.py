"""One host's part of a run: journalling steps, carrying them out, and noting how each went."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from bootstrap.engine import dispatch, plan, undo_steps
from bootstrap.engine.clients import Clients
from bootstrap.engine.compare import Comparison
from bootstrap.engine.dispatch import Task
from bootstrap.engine.session import Scope, Session
from bootstrap.engine.undo_steps import UndoStep
from bootstrap.resources.base import Finding, Resource, Route, Trace, View
from bootstrap.resources.command import Command
from bootstrap.resources.python.conda import CondaBase
from bootstrap.results import Result
from bootstrap.state.journal import Run, Step
from bootstrap.transport.host import Host, HostLost
from bootstrap.writer import ABSENT, DONE, LeftAlone, Outcome

# Work on these routes runs by itself, to show its progress.
_BUILDS = ("script", "clone", "build", "pod_build")


class HostRun:
    comparison: Comparison

    def __init__(self, session: Session, journal_entry: Callable[[], Run], scope: Scope) -> None:
        self.session = session
        self.scope = scope
        self.unwanted: list[UndoStep] = []
        # For each resource that was tried, what to report if it still differs.
        self.attempts: dict[str, Finding] = {}
        self.changed: set[str] = set()
        self.spares_live_jobs = False
        self._notes: dict[str, str] = {}
        self._failed: set[str] = set()
        # Of the builds, which explain their own failures.
        self._setbacks: dict[str, Finding] = {}
        self._clients = Clients(session)
        self._journal_entry = journal_entry
        self._run: Run | None = None

    def look(self, assumes_new_account: bool = False, tries_imports: bool = False) -> Comparison:
        scope = replace(self.scope, assumes_new_account=assumes_new_account, tries_imports=tries_imports)
        self.adopt(Comparison(self.session, self.attempts, scope))
        return self.comparison

    def adopt(self, comparison: Comparison) -> None:
        """Go on from this comparison, with the Python of labstrap's own that it has found in order."""
        self.comparison = comparison
        if bases := [resource for resource in comparison.resources if isinstance(resource, CondaBase)]:
            usable = (base.for_ansible() for base in bases if comparison.findings[base.id].status == "ok")
            self.session.note_private_python(next(filter(None, usable), None))

    def plan_unwanted(self) -> None:
        self.unwanted = [] if self.scope.project else plan.unwanted(self.comparison)

    def touched(self) -> list[Resource]:
        """All that the run would change, as far as can be seen now."""
        return [*self.comparison.actionable(), *(each.step.resource for each in self.unwanted if each.item)]

    def results(self) -> list[Result]:
        return self.comparison.results(self.changed, self._notes) + undo_steps.results(self.session, self.unwanted)

    def record(self, steps: list[Step]) -> None:
        if steps and self._run is None:
            self._run = self._journal_entry()
            self.session.setup.journal.append(self._run)
        if self._run:
            self._run.steps += steps

    def begin(self, stage: list[Resource]) -> dict[str, Step]:
        view = self.comparison.observation.view
        steps = {
            each.id: Step(resource=each, trace=each.trace(view(each)), previous=view(each).settled)
            for each in stage
            if not each.derived
        }
        self.record(list(steps.values()))
        return steps

    def without_roles(self, stage: list[Resource], after_others: bool) -> list[Outcome] | HostLost:
        """Apply the laptop's files, or clients' commands. Other hosts' runs may just have edited the same files."""
        observation = self.comparison.observation
        if after_others:
            observation.refresh_laptop()
        if not isinstance(stage[0], Command):
            return self._on_laptop(stage)
        try:
            return [
                self._build(each) if each.route in _BUILDS else self._clients.run(each, observation.view(each))
                for each in stage
                if isinstance(each, Command)
            ]
        except HostLost as error:
            return error

    def on_host(self, stage: list[Resource]) -> list[Outcome]:
        """Builds run by themselves, to show their progress. The rest waits for them, to go in one batch."""
        assert self.session.host is not None
        outcomes: list[Outcome] = []
        pending = list(stage)
        while pending:
            undone, waiting = {each.id for each in outcomes if each.status not in DONE}, {each.id for each in pending}
            builds: list[Resource] = [resource for resource in pending if resource.route in _BUILDS]
            if turn := [each for each in pending if undone.intersection(each.needs)]:
                outcomes += [Outcome(each.id, "held") for each in turn]
            elif turn := [each for each in builds if not waiting.intersection(each.needs)][:1]:
                outcomes.append(self._build(turn[0]))
            else:
                later = {each.id for each in builds}
                for each in pending:
                    later.update([each.id] if later.intersection(each.needs) else [])
                turn = [each for each in pending if each.id not in later]
                tasks, refused = self.tasks(turn)
                outcomes += refused + dispatch.on_host(
                    self.session, self.session.host, tasks, stage[0].access, has_account_lock=not self.scope.project
                )
            pending = [each for each in pending if each.id not in {done.id for done in turn}]
        return outcomes

    def tasks(self, stage: list[Resource]) -> tuple[list[Task], list[Outcome]]:
        """What to hand over, and the outcomes of those that turn out to be left alone."""
        tasks, refused, in_use = [], [], self._backups_in_use()
        for resource in stage:
            try:
                item = resource.item(self.comparison.observation.view(resource)) | {"needs": resource.needs}
            except LeftAlone as error:
                refused.append(Outcome(resource.id, "left_alone", str(error)))
                continue
            if resource.route == "writer":
                item["originals"] = in_use.get(resource.path, [])
            tasks.append(Task(resource.role, item))
        return tasks, refused

    def conclude(self, stage: list[Resource], steps: dict[str, Step], outcomes: list[Outcome]) -> None:
        view = self.comparison.observation.view
        answered = {outcome.id: outcome for outcome in outcomes}
        for resource in stage:
            # Roles other than the file writer report only their failures.
            is_held = self._failed.intersection(resource.needs) or resource.route == "writer"
            outcome = answered.get(resource.id) or Outcome(resource.id, "held" if is_held else "changed")
            if outcome.status not in DONE:
                self._failed.add(resource.id)
                explained = self._setbacks.get(resource.id) or resource.explain(view(resource), outcome)
                self.attempts[resource.id] = explained or dispatch.setback(resource, view(resource), outcome)
                continue
            self.changed.add(resource.id)
            self.session.applied.add(resource.id)
            self.attempts[resource.id] = Finding("drift", "", cause="failed")
            if outcome.message:
                self._notes[resource.id] = outcome.message
            if step := steps.get(resource.id):
                step.trace.displaced = outcome.displaced
                if outcome.after:
                    step.trace.digest, step.trace.after = outcome.before, outcome.after

    def finish(self) -> None:
        """Notes what is in order now, and forgets the steps that failed without leaving a trace."""
        setup, comparison = self.session.setup, self.comparison
        current = {each.id for each in comparison.wanted().resources}
        setup.settled = {
            name: resource
            for name, resource in setup.settled.items()
            if name in current or resource.place not in comparison.observation.seen
        }
        for resource in comparison.resources:
            if comparison.findings[resource.id].status == "ok":
                setup.settled[resource.id] = resource
            elif self._yields(resource):
                del setup.settled[resource.id]
        if self._run:
            self._run.steps = [step for step in self._run.steps if not self._is_void(step)]
            setup.journal = [run for run in setup.journal if run.steps]

    def _yields(self, resource: Resource) -> bool:
        """A value that this setup no longer wants must not hold back the other one, or each would wait for ever."""
        settled = self.session.setup.settled.get(resource.id)
        return bool(settled and settled.claims() != resource.claims() and self.session.other_setups.conflict(resource))

    def _is_void(self, step: Step) -> bool:
        resource, observation = step.resource, self.comparison.observation
        is_in_doubt = resource.id in self._failed or (resource.id in self.session.verdicts and resource.path)
        if not is_in_doubt or step.dropped or observation.blind_spot(resource):
            return False
        try:
            return _state(resource.trace(observation.view(resource))) == _state(step.trace)
        except LeftAlone:
            return False

    def _on_laptop(self, stage: list[Resource]) -> list[Outcome]:
        dialogue, writer, outcomes = self.session.dialogue, dispatch.laptop_writer(), list[Outcome]()
        self.session.access.made_folders.clear()
        writer.backups.still_needed = self._backups_in_use()
        for resource in stage:
            view = self.comparison.observation.view(resource)
            dialogue.progress(resource.reason)
            if any(outcome.id in resource.needs and outcome.status not in DONE for outcome in outcomes):
                outcomes.append(Outcome(resource.id, "held"))
            elif resource.may_prompt:
                with dialogue.paused():
                    if resource.before_prompt and view.interactive and view[resource.look()].absent:
                        dialogue.say(resource.before_prompt)
                    outcomes.append(resource.perform(view, writer))
            else:
                outcomes.append(resource.perform(view, writer))
        return outcomes

    def _build(self, resource: Resource) -> Outcome:
        from bootstrap.engine import verify
        from bootstrap.engine.builds import clones, commands, environments, in_use, pod_environments

        session, view = self.session, self.comparison.observation.view(resource)
        if resource.route == "script":
            setback = commands.carry_out(session, resource, view)
        elif session.host is None:
            raise HostLost("the shared connection has closed")
        elif self.spares_live_jobs and (obstacle := in_use.obstacle(session, session.host, resource, view)):
            setback = obstacle
        else:
            builders: dict[Route, Callable[[Session, Host, Any, View], Finding | None]] = {
                "clone": clones.clone,
                "build": environments.build,
                "pod_build": pod_environments.build,
            }
            setback = builders[resource.route](session, session.host, resource, view)
        if setback:
            self._setbacks[resource.id] = setback
        else:
            verify.note_mended(session, resource.id)
        return Outcome(resource.id, "failed" if setback else "changed")

    def _backups_in_use(self) -> dict[str, list[str]]:
        in_use: dict[str, list[str]] = {}
        for setup in (self.session.setup, *self.session.other_setups.others):
            for step in setup.steps():
                if hashes := [each for each in (step.trace.digest, *step.trace.originals) if each != ABSENT]:
                    in_use.setdefault(step.resource.path, []).extend(hashes)
        return in_use


def _state(trace: Trace) -> tuple[object, ...]:
    return trace.kind, trace.mode, trace.gid, trace.target, trace.digest, "unfinished" in trace.added
