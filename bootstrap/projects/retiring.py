"""Retiring a project: its environment and its code go from the host, and the setup forgets it."""

import datetime
import os
import re
from collections.abc import Iterator

from msgspec import structs

from bootstrap.engine import live_jobs, undo_steps
from bootstrap.engine.job_host import JobHost
from bootstrap.engine.sync.pulled import hash_of
from bootstrap.engine.wanted import wanted
from bootstrap.errors import Refusal, Stopped
from bootstrap.facts import Newest
from bootstrap.formats.wording import counted
from bootstrap.projects.folders import ProjectFolders
from bootstrap.projects.space import Item, Survey
from bootstrap.state import journal, store
from bootstrap.state.journal import Run, Step


class Retirement:
    """The caller holds the project's lock."""

    def __init__(self, host: JobHost, name: str) -> None:
        self._session, self._name = host.session, name
        self._folders = ProjectFolders(host, name)

    def look(self, may_tidy: bool) -> Iterator[Item]:
        """Find the files of code that can be sent again, because the laptop has the very same."""
        folders, source = self._folders, self._session.setup.inputs.projects[self._name].folder
        said = folders.look(further="survey_code")
        if may_tidy and folders.tidy():
            said = folders.look(further="survey_code")
        files = [
            f"{digest} {path}"
            for digest, path in re.findall(r"(?m)^code (\w{64}) \./(.*)$", said)
            if os.path.isfile(f"{source}/{path}") and hash_of(f"{source}/{path}") == digest
        ]
        if files:
            about = f"{counted(len(files), 'file')} of code that your laptop has too"
            yield Item("code", folders.path(self._name), about, is_freed=True, parts=files)

    def require_unused(self, survey: Survey) -> None:
        setup, problem = self._session.setup.name, f"{self._name} cannot be retired now"
        if survey.live.doubt:
            why = f"the scheduler did not say which jobs live: {survey.live.doubt}"
            raise Refusal(f"{problem}, as {why}", next_step="Try again later.")
        if users := survey.possible_users(self._name):
            next_step = f"Let your jobs end, or cancel them. To see them: labstrap queue {setup}"
            raise Refusal(f"{problem}, as {live_jobs.named(users)} may be using it", next_step=next_step)
        if survey.is_building():
            raise Refusal(f"{problem}, as an environment is being built", next_step="Try again when that has ended.")
        if visited := sorted(self._folders.survey.visited & {*self._folders.survey.sides}):
            next_step = "Close it. An editor counts as open for 12 hours after `labstrap code`."
            raise Refusal(f"{problem}, as a terminal or an editor may be open in {visited[0]}", next_step=next_step)

    def remove_code(self, files: list[str]) -> None:
        """It fails if another laptop has sent the project or submitted a job since the look."""
        self._folders.change("remove_code", feed=os.fsencode("".join(f"{each}\n" for each in files)))

    def forget(self) -> None:
        """Take back the project's module and kernel, as a run that `undo` can take back in its turn."""
        session, setup = self._session, self._session.setup
        earlier, its_own = setup.inputs, {each.id for each in wanted(session.context()).resources}
        others = {name: each for name, each in earlier.projects.items() if name != self._name}
        setup.inputs = structs.replace(earlier, projects=others)
        remaining = wanted(session.context()).resources
        its_own -= {each.id for each in remaining}
        needed = {each.identity() for each in remaining}
        steps = [step for step in journal.net(setup.steps()) if step.resource.id in its_own]
        self._folders.host.shell.make_room()
        planned = undo_steps.plan(session, [step for step in steps if step.resource.identity() not in needed])
        finished = undo_steps.carry_out(session, planned)
        if stuck := [each for each in planned if not each.is_finished]:
            problems = (f"{each.step.resource.path}: {each.finding.detail}" for each in stuck)
            raise Stopped(*problems, next_step="Mend that, and run the command again.")
        run = Run(
            time=datetime.datetime.now().astimezone().isoformat(timespec="seconds"),
            number=1 + max((each.number for each in setup.journal), default=0),
            steps=[Step(resource=step.resource, trace=step.trace, dropped=True) for step in finished],
            before=earlier,
        )
        setup.journal += [run] if run.steps else []
        setup.settled = {name: each for name, each in setup.settled.items() if name not in its_own}
        setup.host_facts = setup.host_facts.with_newest({self._name: Newest()})
        store.save(setup)
