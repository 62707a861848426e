"""Finding the environment that has an earlier job's packages, or making one again."""

import os
import re
import shlex
import time

from bootstrap import schedulers
from bootstrap.engine.builds import environments
from bootstrap.engine.job_host import JobHost
from bootstrap.errors import Refusal, Stopped
from bootstrap.facts import Newest
from bootstrap.features import python
from bootstrap.features.context import Context
from bootstrap.formats.wording import first_few
from bootstrap.jobs import packages
from bootstrap.jobs.packages import Package
from bootstrap.jobs.submitting import CONTENTS
from bootstrap.projects.folders import ProjectFolders, environment_places
from bootstrap.resources.python.python_env import PythonEnv

_INSTEAD = "To run it with the packages that you have now, add --current-packages."


def environment_of(host: JobHost, folders: ProjectFolders | None, job_id: str, listed: str, script: str) -> str:
    """Give the ending of the environment's name, as `Newest` has it. `listed` is the job's file of packages."""
    context = host.session.context(folders.name if folders else "")
    current = python.env_folder_name(context)
    stem, wanted = current.partition("+")[0], _fixed(listed)
    if not (wanted and environment_places(context)):
        return current.removeprefix(stem)
    earlier = folders.survey.earlier_environments if folders else []
    found = _installed(host, context, [current, *earlier])
    if name := next((name for name in found if found[name] == wanted), ""):
        return name.removeprefix(stem)
    differing = sorted(name for name in {*wanted, *found[current]} if wanted.get(name) != found[current].get(name))
    changed = f"the packages have changed since job {job_id}: {_named(differing, wanted, found[current])}"
    venv = next((each for each in schedulers.of(context).environments() if isinstance(each, PythonEnv)), None)
    if obstacle := _obstacle(context, venv if folders else None, differing, wanted, script):
        raise Refusal(changed, f"labstrap cannot bring the earlier ones back, since {obstacle}", next_step=_INSTEAD)
    assert folders and venv
    host.session.dialogue.say(f"{changed[0].upper()}{changed[1:]}. The new job gets a copy with the earlier ones.")
    ending = Newest.ending_for_rerun(int(time.time()))
    # It is removed like any earlier environment, once no job uses it.
    names = "\n".join([*folders.survey.earlier_environments, stem + ending])
    folders.change("note_state untidy yes", shlex.join(["note_state", "earlier", names]))
    step = {
        "path": f"{os.path.dirname(venv.path)}/{stem}{ending}",
        "copy_of": venv.path,
        "packages": [wanted[name].requirement(name) for name in differing if name in wanted],
        "uninstall": differing,
    }
    if problem := environments.build_copy(host.session, host.shell.host, venv, step):
        raise Stopped(f"the packages of job {job_id} could not be installed:", problem, next_step=_INSTEAD)
    made = _installed(host, context, [stem + ending])[stem + ending]
    if lacking := sorted(name for name in {*wanted, *made} if wanted.get(name) != made.get(name)):
        raise Stopped(f"the copy differs from job {job_id}'s: {_named(lacking, wanted, made)}", next_step=_INSTEAD)
    return ending


def _fixed(listed: str) -> dict[str, Package]:
    """Read the packages that do not follow the project's code."""
    return {name: package for name, package in packages.read(listed).items() if not package.follows_code}


def _installed(host: JobHost, context: Context, names: list[str]) -> dict[str, dict[str, Package]]:
    places = " ".join(environment_places(context))
    listing = (
        f'echo @@next; for place in {places}; do list_packages "$place"/{shlex.quote(name)}; done' for name in names
    )
    said = host.on_host("\n".join([CONTENTS.text, "(set +f", *listing, ")"])).text
    return {name: _fixed(text) for name, text in zip(names, said.split("@@next")[1:], strict=True)}


def _obstacle(
    context: Context, venv: PythonEnv | None, differing: list[str], wanted: dict[str, Package], script: str
) -> str:
    if venv is None or any(name.startswith((packages.CONDA, packages.R)) for name in differing):
        return "it does that only for a synced project's virtual environment, outside pods and containers"
    if "python" in differing:
        return "the environment has another Python now"
    if built := [name for name in differing if name in wanted and not wanted[name].requirement(name)]:
        return f"{built[0]} was built from a folder"
    if re.search(rf"(?m)^[^#\n]*\b(module|ml)\b.* {re.escape(context.answers.text('env_name'))}(\s|;|$)", script):
        return "the job's script itself loads the project's module"
    return ""


def _named(names: list[str], then: dict[str, Package], now: dict[str, Package]) -> str:
    def change(name: str) -> str:
        if name not in then:
            return f"{name} is new"
        return f"{name} was {then[name].shown} and is {now[name].shown if name in now else 'gone'}"

    return first_few([change(name) for name in names], 4, "; ")
