"""Which project a command is about, its name, and its own answers."""

import contextlib
import json
import os
import re
from collections.abc import Sequence

from msgspec import structs

from bootstrap import locations
from bootstrap.discover.laptop_facts import read_project
from bootstrap.engine.session import Session
from bootstrap.engine.sync import consent, project_settings
from bootstrap.errors import Refusal, did_you_mean
from bootstrap.features import pods, project, python
from bootstrap.features.context import Context, Synced
from bootstrap.profiles.answers import Layer, base_key, given_on_command_line
from bootstrap.projects import usual

# What a project can answer for itself.
OWN_ANSWERS = (
    *("env_file", "extras", "groups", "pixi_env", "packages"),
    *("python_version", "modules", "channels", "anaconda_channels"),
)
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")


def usual_folder(session: Session) -> str:
    """The synced folder or the repository that this command was typed in, else the current folder."""
    return usual.folder_around(os.getcwd(), [each.folder for each in session.setup.inputs.projects.values()])


def found_here(session: Session) -> tuple[str, str]:
    """The current project's folder, and the file that lists its packages; both empty if there is no such project."""
    folder = usual_folder(session)
    with contextlib.suppress(Refusal):
        consent.require_sendable(folder)
        found = read_project(folder, structs.replace(project.choices(session.answers), file=""))[0]
        if found.file and not found.problem and name_for(session, folder, None):
            return folder, found.title
    return "", ""


def around(session: Session, path: str) -> str:
    """The project whose folder on the laptop holds the path; empty if none does."""
    folders = {each.folder: name for name, each in session.setup.inputs.projects.items()}
    return folders.get(max((each for each in folders if locations.lies_in(path, each)), key=len, default=""), "")


def choose(session: Session, named: str | None, on_host: str | None = None) -> str:
    """Choose the named project, the one that holds a folder on the host, or the one here. It is empty for none."""
    known, context = session.setup.inputs.projects, session.context()
    if named and named != "none" and named not in known:
        problem = f"'{session.setup.name}' has no project '{named}'. {did_you_mean(named, [*known])}".strip()
        raise Refusal(problem, next_step=f"To send one, run in its folder: labstrap sync {session.setup.name}")
    if named:
        return named if named in known else ""
    if on_host:
        path = os.path.join(context.work_folder, context.path(on_host))
        return next((other.project for other in context.projects() if _holds(other, path)), "")
    return around(session, os.getcwd()) if known else ""


def _holds(context: Context, path: str) -> bool:
    return locations.lies_in(path, project.own_folder(context)) or locations.lies_in(path, project.folder(context))


def choose_workspace(session: Session, named: str | None, preferred: str | None = None) -> str:
    """The named one, else the preferred one if the setup has it, else its first."""
    spaces = pods.workspaces(session.context())
    if named is not None and named not in spaces:
        next_step = f"Add it: {session.again} --set workspaces=..."
        raise Refusal(f"'{named}' is not one of this setup's workspaces", next_step=next_step)
    return next((each for each in (named, preferred, *spaces) if each and each in spaces), "")


def name_for(session: Session, folder: str, wanted: str | None) -> str:
    known, context = session.setup.inputs.projects, session.context()
    earlier = next((name for name, each in known.items() if each.folder == folder), "")
    name = wanted or earlier or re.sub(r"[^A-Za-z0-9_.-]+", "-", os.path.basename(folder)).strip("-._")[:64]
    another = f"Give it another name: labstrap sync {session.setup.name} --as NAME"
    if not _NAME.fullmatch(name) or name == "none":
        raise Refusal(f"'{name}' cannot name a project; use letters, digits and . _ -", next_step=another)
    taken = [context.answers.text("env_name"), *(each.partition("/")[0] for each in python.modules(context))]
    if name not in known and name.lower() in map(str.lower, (*taken, *known)):
        raise Refusal(f"`module load {name}` means something else already", next_step=another)
    # A folder that has gone was moved here.
    if name in known and known[name].folder != folder and os.path.isdir(known[name].folder):
        raise Refusal(f"the project '{name}' is {known[name].folder} already", next_step=another)
    return name


def own_answers(session: Session, folder: str, name: str, settings: Sequence[str], unset: Sequence[str]) -> Layer:
    saved = session.setup.inputs.projects.get(name, Synced(folder)).answers
    if not (settings or unset):
        return saved
    keys = {key.strip(): value for key, _, value in (setting.partition("=") for setting in settings)}
    if sizes := [key for key in keys if key in project_settings.SIZES]:
        value = keys[sizes[0]]
        line = f"{sizes[0]} = {value if value.isdecimal() else json.dumps(value)}"
        problem = f"{sizes[0]} is about a job, and a project keeps those in its own {project_settings.FILE}"
        raise Refusal(problem, next_step=f"Write this line in {folder}/{project_settings.FILE}: {line}")
    given = given_on_command_line(saved, session.answers.questions, None, settings, unset)
    if foreign := [key for key in given if base_key(key) not in OWN_ANSWERS]:
        problem = f"{foreign[0]} is an answer of the whole setup. A project has: {', '.join(OWN_ANSWERS)}"
        raise Refusal(problem, next_step=f"Give it there: {session.again} --set {foreign[0]}=VALUE")
    if file := str(given.get("env_file", "")):
        # It was written from the project's folder, or from the current one.
        written, typed = file.rpartition("/./")[2], os.path.realpath(os.path.expanduser(file))
        is_as_written = written[0] not in "/~" and (written == "none" or os.path.isfile(f"{folder}/{written}"))
        given["env_file"] = (
            written
            if is_as_written or ("env_file" in saved and file == saved["env_file"])
            else os.path.relpath(typed, folder)
        )
        if str(given["env_file"]).startswith("../"):
            raise Refusal(f"env_file: {written} is not in {folder}", next_step="Name a file of the project's.")
    return given
