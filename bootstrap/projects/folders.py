"""A project's folders on the host: its own, and the side folders that hold newer code while older jobs live."""

import functools
import re
import secrets
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import structs

from bootstrap import schedulers
from bootstrap.engine import live_jobs
from bootstrap.engine.job_host import JobHost, Listing
from bootstrap.engine.live_jobs import LiveJobs
from bootstrap.engine.sync.transfer import unusable
from bootstrap.errors import Stopped
from bootstrap.facts import Newest
from bootstrap.features import project, python
from bootstrap.features.context import Context
from bootstrap.projects import migration
from bootstrap.resources.python.environment import Environment
from bootstrap.resources.python.pod_env import PodEnv

_SECONDS = 1800


class Overtaken(Stopped):
    """Another laptop has changed the project on the host since this one looked."""


@dataclass
class Survey:
    """What `survey` in folders.sh has seen."""

    is_new: bool = True
    sides: list[str] = field(default_factory=list)
    # The highest number that a side folder has ever had.
    last_side: int = 1
    newest: Newest = field(default_factory=Newest)
    turn: str = ""
    is_untidy: bool = False
    # Whether a job of format 1 still has a copy of the code of its own.
    has_own_copies: bool = False
    earlier_environments: list[str] = field(default_factory=list)
    # By folder: the hash of its code, and the stamp of its .git.
    versions: dict[str, str] = field(default_factory=dict)
    git_stamps: dict[str, str] = field(default_factory=dict)
    # The tree of the commit that was last sent. None on a host without git.
    git_tree: str | None = None
    # The folders in which a terminal or an editor may be open.
    visited: set[str] = field(default_factory=set)


def _read_survey(text: str) -> Survey:
    def values(kind: str) -> list[str]:
        return re.findall(rf"(?m)^{kind}(.*)$", text)

    now = int("".join(values("now ")) or 0)
    visits = re.findall(r"(?m)^file (.*)\.visit-\w+:(\d+)$", text)
    return Survey(
        is_new=not now,
        sides=sorted(re.findall(r"(?m)^side ([\w.-]+\+\d+)$", text), key=_number_of),
        last_side=max(map(_number_of, [*values("side "), *values("taken ")]), default=1),
        newest=Newest.read("".join(values("file newest:"))),
        turn="".join(values("file turn:")),
        is_untidy=bool(values("file untidy:")),
        has_own_copies=bool(values("own copy")),
        earlier_environments=[name for name in values("file earlier:") if name],
        versions=dict(re.findall(r"(?m)^file (.*)\.version:(\w+)$", text)),
        git_stamps=dict(re.findall(r"(?m)^stamp (\S+) (\w+)$", text)),
        git_tree=next(iter(values("git ")), None),
        visited={folder for folder, until in visits if int(until) > now},
    )


def _number_of(name: str) -> int:
    number = name.partition("+")[2]
    return int(number) if number.isdecimal() else 1


def environment_places(context: Context) -> list[str]:
    """List the folders that hold the environments of a project or a setup, as words for the shell."""
    places = []
    for resource in schedulers.of(context).environments():
        if isinstance(resource, PodEnv):
            places.append(f"{resource.home_pattern}/{shlex.quote(resource.folder)}")
        elif isinstance(resource, Environment):
            places.append(shlex.quote(resource.path.rpartition("/")[0]))
    return places


class ProjectFolders:
    def __init__(self, host: JobHost, name: str) -> None:
        self.host, self.name = host, name
        self.survey = Survey()
        self._listing: Listing | None = None
        # What can wait for the next change, and so needs no trip of its own.
        self._closing = ""

    def path(self, folder: str) -> str:
        return f"{project.synced_root(self.host.session.context())}/{folder}"

    @property
    def newest(self) -> str:
        return self.name + self.survey.newest.folder

    @functools.cached_property
    def live(self) -> LiveJobs:
        """The scheduler is asked at most once, and only if the answer matters."""
        return live_jobs.of(self.host, self._listing or self.host.list_jobs(with_past=False))

    def forget_jobs(self) -> None:
        """Have the scheduler asked again."""
        self._listing = None
        self.__dict__.pop("live", None)

    def script(self, *lines: str) -> str:
        return "\n".join([shlex.join(["open_project", self.name]), *lines])

    def look(self, with_jobs: bool = False, further: str = ":") -> str:
        """Survey the project. Returns what the further script has printed."""
        script = self.script("await_changes", "survey", "echo @@surveyed", further)
        if with_jobs:
            self._listing = self.host.list_jobs(with_past=False, on_host=script)
            said = self._listing.further_on_host
        else:
            said = self.host.on_host(script, _SECONDS).text
        surveyed, _, rest = said.partition("@@surveyed\n")
        self.survey = _read_survey(surveyed)
        return rest

    def change(self, *lines: str, feed: bytes | None = None) -> str:
        """Run these lines unless another laptop has come between, and survey the project again."""
        turn = shlex.join(["take_turn", self.survey.turn, secrets.token_hex(6)])
        reply = self.host.shell.run(
            self.script(turn, self._closing, *lines, "echo @@changed", "survey"), _SECONDS, feed
        )
        self._closing = ""
        said, mark, surveyed = reply.text.partition("@@changed\n")
        if said.startswith("overtaken"):
            problem = f"another labstrap command, perhaps on another laptop, has just worked on {self.name}"
            raise Overtaken(problem, next_step="Run the command again.")
        if not mark:
            raise unusable(self.host, f"{self.path(self.name)} cannot be written", reply.err)
        self.survey = _read_survey(surveyed)
        return said

    def noting_newest(self, newest: Newest) -> str:
        return shlex.join(["note_state", "newest", newest.text])

    def adopt_newest(self) -> None:
        """Let the rest of the command, and later ones that contact nothing, use the newest code and environment."""
        setup = self.host.session.setup
        setup.host_facts = setup.host_facts.with_newest({self.name: self.survey.newest})

    def tidy(self) -> bool:
        """Fold back the side folders that no job uses any more, and remove such environments.

        Returns whether any folder may have changed.
        """
        over = self.live.over if self._listing or self.survey.is_untidy or self.survey.has_own_copies else []
        if any(map(migration.has_own_copy, over)):
            migration.close_records(self.host, over)
        else:
            self._closing = migration.closing(over)
        steps = [*self._folder_steps(), *self._environment_steps()] if self.survey.is_untidy else []
        if steps or (self.survey.is_untidy and not self.survey.sides and not self.survey.earlier_environments):
            self._report(self.change(*steps, "note_tidiness"))
        return bool(steps)

    def begin_environment(self) -> None:
        """Name a new environment, beside the one that jobs use."""
        newest = self.survey.newest
        earlier = [*self.survey.earlier_environments, python.project_env_name(self.name, newest)]
        self.change(
            "note_state untidy yes",
            shlex.join(["note_state", "earlier", "\n".join(earlier)]),
            self.noting_newest(structs.replace(newest, environment=f"+{_number_of(newest.environment) + 1}")),
        )
        self.adopt_newest()

    def equipping(self) -> str:
        """A line that prepares the newest environment for side folders and for `uv run`."""
        hook = shlex.quote(Path(__file__).with_name("import_hook.py").read_text())
        places, name = self._environment_places(), python.project_env_name(self.name, self.survey.newest)
        return f'(set +f; for place in {" ".join(places)}; do equip "$place"/{name} {hook}; done)' if places else ":"

    def _folder_steps(self) -> list[str]:
        survey, newest, steps = self.survey, self.newest, []
        is_free = not self.live.is_busy(self.name)
        if newest != self.name and is_free:
            version = survey.versions.get(newest)
            if version is None or version != survey.versions.get(self.name):
                steps.append(f"take_code {newest} || exit")
            elif survey.git_stamps.get(newest) != survey.git_stamps.get(self.name):
                steps.append(f"copy_git {newest} {self.name}")
            if not self.live.is_busy(newest):
                steps.append(self.noting_newest(structs.replace(survey.newest, folder="")))
                newest = self.name
        for side in survey.sides:
            if self.live.is_busy(side) or side in survey.visited:
                continue
            if side == newest:
                # It has the only copy of the newest code, so it stays. Its results need not wait.
                steps.append(f"move_results {side} && link_data {side} >/dev/null || exit")
            else:
                steps.append(f"fold {side} {'free' if is_free else ''} || exit")
        return steps

    def _environment_steps(self) -> list[str]:
        earlier = self.survey.earlier_environments
        in_use = [name for name in earlier if self.live.doubt or self.live.using(name, self.name)]
        if in_use == earlier:
            return []
        self.adopt_newest()
        arguments = shlex.join([python.project_env_name(self.name, self.survey.newest), "\n".join(in_use)])
        dropping = "; ".join(f"drop_environments {place} {arguments}" for place in self._environment_places())
        return [f'note_state earlier "$(set +f; {dropping or ":"})"']

    def _environment_places(self) -> list[str]:
        return environment_places(self.host.session.context().of_project(self.name))

    def _report(self, said: str) -> None:
        for kind, path, kept in re.findall(r"(?m)^(clashed|replaced) (.*)\nas (.*)$", said):
            self.host.session.dialogue.rest()
            self.host.session.dialogue.say(
                f"Jobs with different code have each made {path} in {self.name}. The side folder's is kept as {kept}."
                if kind == "clashed"
                else f"A job in a side folder has replaced {path} in {self.name}. The earlier one is kept as {kept}."
            )
