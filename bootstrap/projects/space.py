"""What takes a member's space on the host, and which of it can go."""

import os
import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal

from bootstrap.engine import live_jobs
from bootstrap.engine.job_host import JobHost
from bootstrap.engine.live_jobs import LiveJob, LiveJobs
from bootstrap.features import project, python, r, runai_pods
from bootstrap.formats.wording import counted
from bootstrap.projects import folders
from bootstrap.state import outlines
from bootstrap.transport.shell_library import Library

LIBRARY = Library(__file__, "space.sh")
# An environment of no known project may be another laptop's, so it goes only after this long without use.
IDLE_DAYS = 30
_MEASURING_SECONDS, _SECONDS = 120, 1800

Kind = Literal["environment", "cache", "leftover", "records", "code", "project", "side_folder", "models", "other"]


@dataclass
class Item:
    kind: Kind
    path: str
    # What it is and, where that is not plain, why it stays.
    about: str
    is_freed: bool = False
    # None if it could not be measured in time.
    size: int | None = None
    # Where only a part of the folder is meant: the records' keys, or each file of code as "HASH PATH".
    parts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Wishes:
    """What the member wants to go beyond the usual."""

    # The project to retire.
    project: str = ""
    # The age from which the records of jobs go, with their logs.
    record_days: int | None = None


class Survey:
    """One look at the host and at the live jobs."""

    def __init__(self, host: JobHost, wishes: Wishes) -> None:
        self._host, self._wishes, self._context = host, wishes, host.session.context()
        listing = host.list_jobs(with_past=False, on_host=self._script())
        self.live: LiveJobs = live_jobs.of(host, listing)
        if listing.problem and not listing.lacks_scheduler:
            # Nothing is deleted on the word of the records alone.
            self.live.doubt = listing.problem
        self._found: dict[str, list[str]] = {}
        for kind, path in re.findall(r"(?m)^(\w+) (.*)$", listing.further_on_host):
            self._found.setdefault(kind, []).append(path)
        live_ids = {job.id for job in self.live.jobs if job.id}
        self._live_keys = {each.key for each in listing.records if host.scheduler.read_id(each.said) in live_ids}

    def items(self) -> list[Item]:
        """List all that was found. Environments come first, so that a cache counts only for what it alone holds."""
        environments = sorted(self._environments(), key=lambda item: item.is_freed)
        found = [*environments, *self._caches(), *self._records(), *self._folders()]
        above = {str(folder) for item in found for folder in PurePosixPath(item.path).parents}
        for path in self._paths("other"):
            found.append(Item("other", path, "The rest of this folder" if path in above else ""))
            above.add(posixpath.dirname(path))
        unique: dict[tuple[str, bool], Item] = {}
        for item in found:
            unique.setdefault((item.path, bool(item.parts)), item)
        return list(unique.values())

    def possible_users(self, name: str) -> list[LiveJob]:
        """List the live jobs of a project, and those of which nobody can tell what they use."""
        return [job for job in self.live.jobs if job.project == name or (job.environment is None and not job.project)]

    def is_building(self) -> bool:
        return bool(self._paths("building"))

    def _paths(self, kind: str) -> list[str]:
        return list(dict.fromkeys(self._found.get(kind, [])))

    def _script(self) -> str:
        context, days = self._context, self._wishes.record_days
        large = [context.host.home, context.work_folder, posixpath.dirname(project.synced_root(context))]
        caches = [f"{folder}/.cache" for folder in dict.fromkeys(large)]
        return "\n".join(
            [
                f'for place in {" ".join(self._places())}; do survey_place "$place" {IDLE_DAYS}; done',
                *(shlex.join(["survey_caches", folder]) for folder in caches),
                "survey_projects",
                shlex.join(["survey_rest", *caches, *dict.fromkeys(large)]),
                f"old_records {f'{IDLE_DAYS} unstarted' if days is None else days} | sed 's/^/old /'",
            ]
        )

    def _places(self) -> list[str]:
        """List the folders that may hold environments, as words for the shell."""
        context = self._context
        usual = [python.environments_folder(context, for_conda) for for_conda in (False, True)]
        usual += [r.libraries_folder(context), f"{usual[0]}/in-container"]
        usual += [f"{context.member_folder}/{runai_pods.ENVIRONMENTS}"] if context.member_folder else []
        found = (place for each in (context, *context.projects()) for place in folders.environment_places(each))
        return list(dict.fromkeys([*map(shlex.quote, usual), *found]))

    def _environments(self) -> Iterator[Item]:
        known = {name for setup in outlines.of_all() for name in setup.projects}
        for path in self._paths("environment"):
            folder = posixpath.basename(path)
            name = folder.removeprefix("project-").partition("+")[0]
            users = self.live.using(folder, name) or self.possible_users(name)
            if path not in self._paths("ours"):
                yield Item("environment", path, "An environment")
            elif name == self._wishes.project:
                yield Item("environment", path, f"The environment of {name}", is_freed=True)
            elif name in known:
                yield Item("environment", path, f"The environment of {name}")
            elif path not in self._paths("idle") or users or self.live.doubt or self._is_built_beside(path):
                yield Item("environment", path, f"The environment of {name}, which may still be in use")
            else:
                yield Item("environment", path, f"An environment that no project has used for {IDLE_DAYS} days", True)

    def _caches(self) -> Iterator[Item]:
        linked = "an environment has symbolic links into it" if self._paths("linked") else ""
        # A job's own `uv run` or `uvx` may run from the member's cache, but never from labstrap's.
        jobs = self.live.jobs or self.live.doubt
        in_use = f"{live_jobs.named(self.live.jobs)} may be using it" if jobs else ""
        obstacles = {
            path: "an environment is being built from it" if self._is_built_beside(path) else linked
            for path in self._paths("cache")
        }
        obstacles |= dict.fromkeys(self._paths("own_cache"), in_use or linked)
        for path, obstacle in obstacles.items():
            yield Item("cache", path, "Downloaded packages" + (f"; {obstacle}" if obstacle else ""), not obstacle)
        for path in self._paths("leftover"):
            yield Item("leftover", path, "The rest of something that was being deleted", is_freed=True)
        for path in self._paths("models"):
            yield Item("models", path, "Models and data sets, which may be hard to get again")

    def _records(self) -> Iterator[Item]:
        days = self._wishes.record_days
        keys = [] if self.live.doubt else [key for key in self._paths("old") if key not in self._live_keys]
        jobs = counted(len(keys), "job")
        if days is None:
            about = f"The records of {jobs} that never started, over {IDLE_DAYS} days ago"
        else:
            age = f" over {counted(days, 'day')} ago" if days else ""
            about = f"The records and logs of {jobs} that ended{age}. These cannot be made again"
        for path in self._paths("records"):
            yield from [Item("records", path, about, is_freed=True, parts=keys)] if keys else []
            yield Item("records", path, "Your jobs' records and logs")

    def _folders(self) -> Iterator[Item]:
        synced = self._context.synced
        for path in self._paths("folder"):
            name, is_side, _ = (folder := posixpath.basename(path)).partition("+")
            if is_side:
                users = self.live.in_folder(folder)
                why = f"used by {live_jobs.named(users)}" if users else "which goes by itself once it is not needed"
                yield Item("side_folder", path, f"A side folder of {name}, {why}")
            elif name == self._wishes.project:
                yield Item("project", path, f"The results and data of {name}, and all else that your laptop lacks")
            elif name in synced and not os.path.isdir(synced[name].folder):
                yield Item("project", path, f"The project {name}, whose folder on your laptop is gone")
            else:
                yield Item("project", path, f"The project {name}, with its data and results")
        for path in self._paths("history"):
            name = posixpath.basename(path).removeprefix(".").removesuffix(".labstrap")
            yield Item("project", path, f"The code that the jobs of {name} ran")

    def _is_built_beside(self, path: str) -> bool:
        return posixpath.dirname(path) in self._paths("building")


def measure(host: JobHost, items: list[Item]) -> None:
    """Give each item its size. A file that lies in several counts for the first."""
    paths = [[_path_of(item, part) for part in item.parts] or [item.path] for item in items]
    feed = os.fsencode("".join(f"{path}\n" for each in paths for path in each))
    said = os.fsdecode(host.shell.run(f"measure {_MEASURING_SECONDS}", _SECONDS, feed).out) if items else ""
    sizes = {path: int(size) * 1024 for size, path in re.findall(r"(?m)^(\d+)\t(.*)$", said)}
    is_late = said.endswith("late\n")
    for item, own in zip(items, paths, strict=True):
        is_known = not is_late or all(path in sizes for path in own)
        item.size = sum(sizes.get(path, 0) for path in own) if is_known else None


def _path_of(item: Item, part: str) -> str:
    return f"{item.path}/{part.partition(' ')[2] if item.kind == 'code' else part}"
