"""`run`: sending the project, and submitting a job that runs in it."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from bootstrap import schedulers
from bootstrap.discover.laptop_facts import read_project
from bootstrap.engine.job_host import JobHost
from bootstrap.engine.session import Session
from bootstrap.engine.sync import consent, listing
from bootstrap.errors import Refusal
from bootstrap.features import environments, modules, project
from bootstrap.features.context import Context
from bootstrap.formats.diffs import SECRET_NAME
from bootstrap.formats.projects.script import block_of
from bootstrap.jobs import awaiting, submitting
from bootstrap.jobs.overview import Found
from bootstrap.jobs.recipe import Work
from bootstrap.jobs.submitting import Code
from bootstrap.profiles.answers import Layer
from bootstrap.projects import choosing, syncing
from bootstrap.results import exit_code
from bootstrap.schedulers import environment, job_limits
from bootstrap.schedulers.base import Scheduler
from bootstrap.schedulers.request import Request, Size

_PURGING = re.compile(r"(?m)^[^#\n]*\b((?:module|ml)(?: +-\S+)* +(?:purge|reset|restore))\b")


@dataclass(frozen=True)
class Order:
    """What the member has asked `run` for."""

    request: Request
    work: Work
    # The project's name and its folder on the laptop; empty for none.
    project: str
    source: str
    in_place: bool = False


def project_of(session: Session, named: str | None) -> tuple[str, str]:
    """Give the name and the laptop's folder of the named project, or of the one here. Both are empty for none."""
    name = choosing.choose(session, named) if named else ""
    if named and not name:
        return "", ""
    source = session.setup.inputs.projects[name].folder if name else choosing.usual_folder(session)
    consent.require_sendable(source)
    return choosing.name_for(session, source, name or None), source


def within(source: str, path: str) -> str:
    """Give a path of the laptop's as seen from the project's folder. It is empty for the folder, and outside it."""
    inner = os.path.relpath(os.path.realpath(path), source) if source and path else "."
    return "" if inner.split("/")[0] in (".", "..") else inner


class Launch:
    """One job of `run`. Making it refuses what the site forbids, before anything is sent."""

    def __init__(self, session: Session, order: Order) -> None:
        self._session = session
        self._order = order
        require_possible(schedulers.of(session.context(), order.request))
        if order.project and order.project not in session.setup.inputs.projects:
            consent.require_project(order.source, session.dialogue)
        self._files = listing.of_folder(order.source) if order.project else listing.Listing()
        self._require_subfolder()
        is_script_sent = order.work.script_file in self._files.files
        self._work = order.work if is_script_sent else order.work._replace(script_file="")
        self._request = order.request
        self._code: Code | None = None

    def send(self, host: JobHost, show: Callable[[syncing.Outcome], None]) -> None:
        """Send the project, if there is one, and stop unless the job would run the code as it is here."""
        order = self._order
        self._request = awaiting.looked_up(host, order.request)
        if not order.project:
            return
        answers = choosing.own_answers(self._session, order.source, order.project, (), ())
        sending = syncing.Order(order.project, order.source, answers | self._for_script(answers), order.in_place)
        outcome = syncing.sync(host, sending, self._files)
        show(outcome)
        self._code = Code(outcome.sent.folder, outcome.sent.version)
        if repository := outcome.repository:
            branch = repository.branch.removeprefix("refs/heads/")
            self._code = self._code._replace(commit=repository.commit, branch=branch)
        # A job may well be what installs from a file that labstrap does not use.
        unused = self._session.context(order.project).id(environments.UNUSED)
        if code := exit_code(each for each in outcome.report.results if each.id != unused):
            problem = "no job was submitted, since it would not have run your code as you have it"
            refusal = Refusal(problem, next_step="Correct what is named above. Then run this command again.")
            refusal.exit_code = code
            raise refusal

    def submit(self, host: JobHost) -> tuple[Found, Size]:
        context, request = self._session.context(self._order.project), self._request
        scheduler = schedulers.of(context, request)
        for note in filter(None, [*scheduler.remarks(), *self._warnings(scheduler), environment.offline_note(context)]):
            self._session.dialogue.say(note)
        return submitting.submit(host, context, request, self._work, self._code)

    def _for_script(self, answers: Layer) -> Layer:
        """In a project with no other list of packages, the script that is run decides, if it lists its own."""
        session, order = self._session, self._order
        word = next((each for each in order.work.words if each.endswith(".py")), "")
        name = os.path.normpath(os.path.join(self._work.subfolder, word))
        if not (name in self._files.files and session.answers.holds("python")) or order.request.script:
            return {}
        if not block_of(Path(order.source, name).read_text(errors="replace")):
            return {}
        chosen = str(answers.get("env_file", ""))
        found = read_project(order.source, structs.replace(project.choices(session.answers), file=chosen))[0]
        if name == found.file or chosen == "none":
            return {}
        if found.file and found.format != "script":
            picking = f"To use those instead: labstrap sync {session.setup.name} --set env_file={name}"
            session.dialogue.say(f"{name} lists its own packages, but the job gets those of {found.title}. {picking}")
            return {}
        session.dialogue.say(f"{name} lists its own packages, so it is now the project's env_file.")
        return {"env_file": name}

    def _require_subfolder(self) -> None:
        inner, found = self._order.work.subfolder, self._files
        if inner and inner not in found.empty_folders and not any(path.startswith(f"{inner}/") for path in found.files):
            problem = f"the job would start in {inner}, but no file of that folder is sent"
            raise Refusal(problem, next_step=f"Run the command from {self._order.source}.")

    def _warnings(self, scheduler: Scheduler) -> list[str]:
        order, script = self._order, self._order.request.script
        warnings = [_about_purging(scheduler.context, script)]
        if scheduler.wrap() and not environment.is_wrapped(scheduler, script or order.work.words[0]):
            warnings.append("It starts containers or a job's steps itself, so it runs outside the lab's container.")
        for name in order.work.variables:
            if SECRET_NAME.search(name):
                warnings.append(
                    f"--env keeps {name} in the job's script and your shell's history. Use `labstrap secret set`."
                )
        return warnings


def require_possible(scheduler: Scheduler) -> None:
    context, request = scheduler.context, scheduler.request
    scheduler.require_allowed()
    if request.repeat and not (scheduler.keeps_time or job_limits.seconds(context, request)):
        problem = "a job here has no time limit unless you give one, so --repeat would do nothing"
        raise Refusal(problem, next_step="Leave it out, or add --time.")
    job_limits.require_right_host(context, scheduler.size)
    if not scheduler.path_in_job(context.work_folder):
        raise Refusal(
            f"pods cannot see {context.work_folder}, where your code and results would be",
            next_step=f"Name the lab's folder on the storage that pods mount: {context.again} --set homes=FOLDER",
        )


def _about_purging(context: Context, script: str) -> str:
    """Say which line brings the environment back, if the script unloads all modules and has no such line."""
    purgings = list(_PURGING.finditer(script))
    if not (purgings and context.host.has_modules and modules.is_wanted(context)):
        return ""
    name = re.escape(context.answers.text("env_name"))
    if re.search(rf"(?m)^[^#\n]*\b(module +(load|add)|ml)\b.* {name}(\s|;|$)", script[purgings[-1].end() :]):
        return ""
    line = f"module use ~/modulefiles && {modules.activation_command(context)}"
    problem = f"The script's `{purgings[-1][1]}` also unloads your environment."
    return f"{problem} To keep it, add this line after that one: {line}"
