"""`sync`: sending a project, and bringing its environment up to date."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from msgspec import structs

from bootstrap.discover.laptop_facts import read_project
from bootstrap.engine import live_jobs
from bootstrap.engine.compare import Comparison
from bootstrap.engine.job_host import JobHost
from bootstrap.engine.member_run import MemberRun
from bootstrap.engine.session import Scope, Session
from bootstrap.engine.sync import laptop_git, project_settings
from bootstrap.engine.sync.laptop_git import Repository
from bootstrap.engine.sync.listing import Listing
from bootstrap.engine.sync.transfer import Transfer
from bootstrap.errors import Refusal
from bootstrap.facts import Project
from bootstrap.features import project, python, synced
from bootstrap.features.context import Synced
from bootstrap.formats import projects
from bootstrap.formats.projects import names
from bootstrap.formats.wording import first_few
from bootstrap.profiles.answers import Layer
from bootstrap.projects import usual
from bootstrap.projects.folders import ProjectFolders
from bootstrap.projects.sending import Sender, Sent
from bootstrap.resources.base import Finding, Status, Trace
from bootstrap.resources.notice import Notice
from bootstrap.resources.python.environment import Environment
from bootstrap.resources.python.pod_env import PodEnv
from bootstrap.resources.python.project_source import Source
from bootstrap.results import Report, Result
from bootstrap.state.journal import Step


@dataclass(frozen=True)
class Order:
    """What to send, and how."""

    name: str
    folder: str
    answers: Layer
    # Change the code and the packages also under jobs that wait or run.
    in_place: bool = False
    dry_run: bool = False


@dataclass
class Outcome:
    sent: Sent
    report: Report
    # The folder on the host that has the code.
    path: str
    repository: Repository | None
    # Why the packages went into a new environment; empty if they did not.
    new_environment: str = ""


def sync(host: JobHost, order: Order, found: Listing) -> Outcome:
    """Send the project and bring its environment up to date. The caller holds the project's lock."""
    session, name = host.session, order.name
    setup, earlier = session.setup, session.setup.inputs
    setup.inputs = structs.replace(earlier, projects=earlier.projects | {name: Synced(order.folder, order.answers)})
    scope = Scope(name)
    resource = synced.folder(session.context(name))
    if not found.files:
        problem = f"{order.folder} holds no file to send"
        raise Refusal(problem, next_step="Look at its .gitignore, or name another folder.")
    folders = ProjectFolders(host, name)
    transfer = Transfer(host, order.folder, resource.path, found, order.dry_run)
    if order.dry_run:
        sent = Sender(folders, transfer, None).foresee(order.in_place)
        report = Report(
            setup=setup.name,
            results=_results(session, name, sent, found),
            notes=_foreseen(session, name, order.folder, found),
        )
        return Outcome(sent, report, folders.path(sent.folder), None)
    # The environment is looked at meanwhile. That look holds if none of the files that decide it is touched.
    newest = setup.host_facts.newest_of(name)
    with ThreadPoolExecutor(1) as meanwhile:
        is_routine = setup.inputs.projects == earlier.projects and host.shell.has_room
        looking = meanwhile.submit(Comparison, session, scope=scope) if is_routine else None
        repository = laptop_git.repository_at(order.folder)
        sent = Sender(folders, transfer, repository).send(order.in_place)
    usual.note_use(setup.name, name)
    is_same_environment = newest.environment == folders.survey.newest.environment
    has_moved = newest != folders.survey.newest and not sent.is_copy
    folders.adopt_newest()
    seen = setup.host_facts.projects.get(resource.path, Project())
    deciding = {*projects.to_fetch(project.choices(session.context(name).answers)), *seen.reads}
    touched = [*sent.plan.to_send, *sent.plan.remove]
    # Until a project has a list of packages, any file may turn out to be one.
    is_untouched = deciding.union(names.FOREIGN, seen.unused).isdisjoint(touched) and bool(seen.file or not touched)
    comparison = looking.result() if looking and is_untouched and is_same_environment and not has_moved else None
    host.shell.make_room()
    new_environment = ""
    if not order.in_place and not (comparison and not comparison.actionable()):
        comparison = Comparison(session, scope=scope)
        new_environment = _spare_environment(folders, comparison)
        host.shell.make_room()
    is_new = all(step.resource.identity() != resource.identity() for step in setup.steps())
    done = [Step(resource=resource, trace=Trace())] if is_new else []
    run = MemberRun(
        session, earlier, [], recent=None if new_environment else comparison, spares_live_jobs=False, project=name
    )
    built = run.run(None, done)
    assert isinstance(built, Report)
    if any(result.changed for result in built.results):
        host.on_host(folders.script(folders.equipping()))
    report = structs.replace(built, results=_results(session, name, sent, found) + built.results)
    return Outcome(sent, report, folders.path(sent.folder), repository, new_environment)


def _spare_environment(folders: ProjectFolders, comparison: Comparison) -> str:
    """If a build would change the packages of a live job, name a new environment for it. Returns why."""
    context, view = folders.host.session.context(folders.name), comparison.observation.view
    own = (each for each in comparison.actionable() if each.id.startswith(f"projects.{context.project}."))
    if not any(isinstance(each, Environment | PodEnv) and each.is_built(view(each)) for each in own):
        return ""
    users = folders.live.using(python.env_folder_name(context), context.project)
    if not (users or folders.live.doubt):
        return ""
    folders.begin_environment()
    return f"the earlier one is still used by {live_jobs.named(users)}"


def _foreseen(session: Session, name: str, folder: str, listing: Listing) -> list[str]:
    found = read_project(folder, project.choices_of(session.context(name)), listing.files)[0]
    parts = {"environment": found if found.file and session.answers.holds("python") else None, "R library": found.r}
    is_unused = found.unused and not any(parts.values())
    notes = [f"Nothing is installed from {first_few(found.unused, 8)}"] if is_unused else []
    if further := session.context(name).answers.items("packages"):
        notes.append(f"Its environment gets {', '.join(further)}, from the answer packages")
    for what, part in ((what, part) for what, part in parts.items() if part):
        source = Source(folder=folder, project=part)
        notes.append(
            f"{part.title}: {part.problem}" if part.problem else f"Its {what} gets {source.described()}{source.notes()}"
        )
    return notes


def _results(session: Session, name: str, sent: Sent, found: Listing) -> list[Result]:
    context, plan, setup = session.context(name), sent.plan, session.setup.name
    settle = (
        f"To keep the host's: labstrap pull {setup} FILE --force\n"
        f"To keep the laptop's: labstrap push {setup} FILE --force"
    )
    removed = f"{project.synced_root(context)}/.{context.project}.labstrap/removed"
    always = (
        f"To send one always, write in the project's {project_settings.FILE}: include = {json.dumps(sent.missed[:1])}"
    )
    kinds: list[tuple[str, list[str], Status, str, str]] = [
        ("clashes", plan.clashes, "waiting", "not sent, as the host's was made or edited there", settle),
        ("edited", plan.edited, "warning", "edited on the host, and kept so", settle),
        ("orphans", plan.orphans, "warning", "deleted here, but kept on the host, where it was made or edited", ""),
        ("of_others", plan.of_others, "warning", "sent from another folder, and not here", f"Copies are in {removed}"),
        ("left_out", found.left_out, "warning", "not sent", "Name it in .gitignore, and this is not said again."),
        ("missed", sent.missed, "warning", "ignored or outside the project, so a job may miss it", always),
    ]
    seen = context.host.projects.get(project.own_folder(context), Project())
    if seen.file and not context.answers.holds("python"):
        files = [name for name in dict.fromkeys([seen.title, seen.file, *seen.unused]) if name in plan.to_send]
        why = "the lab's container is the environment" if context.profile.jobs.wrap else "the answer python is none"
        installing = f"To install its Python packages: {context.again} --set python=venv"
        kinds.append(("unused", files, "warning", f"not installed, since {why}", installing))
    results = []
    for kind, paths, status, what, next_step in (each for each in kinds if each[1]):
        detail = f"{what}:\n  " + first_few(paths, 8, "\n  ")
        notice = Notice(
            id=context.id(f"files.{kind}"), place="remote", reason="Your files", status=status, detail=detail
        )
        results.append(session.result(notice, Finding(status, detail, next_step)))
    return results
