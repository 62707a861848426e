"""Naming a folder's project, sending it, and bringing its environment up to date."""

import contextlib
import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from msgspec import structs

from bootstrap import locations
from bootstrap.discover.laptop_facts import read_project
from bootstrap.engine.compare import Comparison
from bootstrap.engine.member_run import MemberRun
from bootstrap.engine.session import Session
from bootstrap.engine.submission import logged_in
from bootstrap.engine.sync import listing
from bootstrap.engine.sync.sync_plan import Plan
from bootstrap.engine.sync.transfer import Transfer
from bootstrap.errors import Refusal, did_you_mean
from bootstrap.facts import Project
from bootstrap.features import pods, project, python, synced
from bootstrap.features.context import Synced
from bootstrap.formats import projects
from bootstrap.profiles.answers import Layer, base_key, given_on_command_line
from bootstrap.resources.base import Finding, Status, Trace
from bootstrap.resources.notice import Notice
from bootstrap.resources.python.project_source import Source
from bootstrap.results import Report, Result
from bootstrap.state.journal import Step
from bootstrap.state.lock import Lock

# What a project can answer for itself.
OWN_ANSWERS = (
    *("env_file", "extras", "groups", "pixi_env", "packages"),
    *("python_version", "modules", "channels", "anaconda_channels"),
)
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
_NAMED = 8


def usual_folder(session: Session) -> str:
    """The synced folder or the repository that this command was typed in, else the current folder."""
    here, top = os.getcwd(), listing.repository_around(os.getcwd())
    if name := around(session, here):
        folder = session.setup.inputs.projects[name].folder
        return top if top and top != folder and locations.lies_in(top, folder) else folder
    return top if top and not locations.lies_in(os.path.realpath(locations.home()), top) else here


def found_here(session: Session) -> tuple[str, str]:
    """The current project's folder, and the file that lists its packages; both empty if there is no such project."""
    folder = usual_folder(session)
    with contextlib.suppress(Refusal):
        listing.require_sendable(folder)
        found = read_project(folder, structs.replace(project.choices(session.answers), file=""))[0]
        if found.file and not found.problem and name_for(session, folder, None):
            return folder, found.title
    return "", ""


def around(session: Session, path: str) -> str:
    """The project whose folder on the laptop holds the path; empty if none does."""
    folders = {each.folder: name for name, each in session.setup.inputs.projects.items()}
    return folders.get(max((each for each in folders if locations.lies_in(path, each)), key=len, default=""), "")


def choose(session: Session, named: str | None, on_host: str | None) -> None:
    """For `job`, `code` and `tunnel`: the named project, the one that holds their folder, or the one here."""
    known, context = session.setup.inputs.projects, session.context()
    if named and named != "none" and named not in known:
        problem = f"'{session.setup.name}' has no project '{named}'. {did_you_mean(named, [*known])}".strip()
        raise Refusal(problem, next_step=f"To send one, run in its folder: labstrap sync {session.setup.name}")
    if named:
        session.project = named if named in known else ""
    elif on_host:
        path = os.path.join(context.work_folder, context.path(on_host))
        inside = (each.project for each in context.projects() if locations.lies_in(path, project.folder(each)))
        session.project = next(inside, "")
    elif known:
        session.project = around(session, os.getcwd())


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


def sync(
    session: Session, lock: Lock, folder: str, name: str, answers: Layer, dry_run: bool, found: listing.Listing
) -> tuple[Plan, Report]:
    setup, earlier = session.setup, session.setup.inputs
    if not setup.host_facts.known or (session.context().member_folder and "home.directory" not in setup.settled):
        raise Refusal("the setup is not finished", next_step=f"First run: {session.again}")
    setup.inputs = structs.replace(earlier, projects=earlier.projects | {name: Synced(folder, answers)})
    session.project, session.only_project = name, True
    resource = synced.folder(session.project_context())
    if not found.files:
        raise Refusal(f"{folder} holds no file to send", next_step="Look at its .gitignore, or name another folder.")
    transfer = Transfer(session, logged_in(session), folder, resource.path)
    files = transfer.without_results(found.files)
    if dry_run:
        plan = transfer.plan(files)
        return plan, Report(setup=setup.name, results=_results(session, plan, found), notes=_foreseen(session, folder))
    # The environment is looked at meanwhile. That look holds if none of the files that decide it is touched.
    with contextlib.closing(lock), ThreadPoolExecutor(1) as meanwhile:
        lock.take(create=True)
        is_routine = setup.inputs.projects == earlier.projects and transfer.host.runs_several_at_once()
        looking = meanwhile.submit(Comparison, session) if is_routine else None
        plan = transfer.send(files)
    seen = setup.host_facts.projects.get(resource.path, Project())
    deciding = {*projects.to_fetch(project.choices(session.project_context().answers)), *seen.reads}
    comparison = looking.result() if looking and deciding.isdisjoint([*plan.to_send, *plan.remove]) else None
    is_new = all(step.resource.identity() != resource.identity() for step in setup.steps())
    done = [Step(resource=resource, trace=Trace())] if is_new else []
    report = MemberRun(session, earlier, [], recent=comparison).run(lock, done)
    assert isinstance(report, Report)
    return plan, structs.replace(report, results=_results(session, plan, found) + report.results)


def _foreseen(session: Session, folder: str) -> list[str]:
    choices = project.choices(session.project_context().answers)
    source = Source(folder=folder, project=read_project(folder, choices)[0])
    if not (source.found and session.answers.holds("python")):
        return []
    if source.found.problem:
        return [f"{source.found.title}: {source.found.problem}"]
    return [f"Its environment gets {source.described()}{source.notes()}"]


def _results(session: Session, plan: Plan, found: listing.Listing) -> list[Result]:
    context = session.project_context()
    settle = (
        f"To keep a change, copy that file back: scp {session.setup.name}:{project.folder(context)}/FILE .\n"
        "To send the laptop's instead, delete or rename the one on the host. Then sync again."
    )
    kinds: list[tuple[str, list[str], Status, str, str]] = [
        ("clashes", plan.clashes, "waiting", "not sent, as the host's was made or edited there", settle),
        ("edited", plan.edited, "warning", "edited on the host, and kept so", settle),
        ("orphans", plan.orphans, "warning", "deleted here, but kept on the host, where it was made or edited", ""),
        ("left_out", found.left_out, "warning", "not sent", "Name it in .gitignore, and this is not said again."),
    ]
    if context.profile.jobs.wrap:
        files = [name for name in projects.USUAL if name in plan.to_send]
        kinds.append(("unused", files, "warning", "not installed, since the lab's container is the environment", ""))
    results = []
    for name, paths, status, what, next_step in (each for each in kinds if each[1]):
        more = [f"and {len(paths) - _NAMED} more"] if paths[_NAMED:] else []
        detail = "\n  ".join([f"{what}:", *paths[:_NAMED], *more])
        notice = Notice(
            id=context.id(f"files.{name}"), place="remote", reason="Your files", status=status, detail=detail
        )
        results.append(session.result(notice, Finding(status, detail, next_step)))
    return results
