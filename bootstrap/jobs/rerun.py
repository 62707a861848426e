"""`rerun`: submitting a job again, with the code and the packages that it had."""

import re
import secrets
import shlex
from dataclasses import dataclass, replace

from bootstrap import schedulers
from bootstrap.engine.job_host import JobHost
from bootstrap.engine.job_records import Record
from bootstrap.errors import Refusal
from bootstrap.facts import Newest
from bootstrap.features.context import Context
from bootstrap.formats import arrays
from bootstrap.jobs import awaiting, earlier_packages, run, submitting
from bootstrap.jobs.details import Shown
from bootstrap.jobs.overview import Found
from bootstrap.jobs.recipe import Recipe, Work, with_flags
from bootstrap.jobs.submitting import Code
from bootstrap.projects.folders import ProjectFolders
from bootstrap.schedulers.request import Awaited, Request, Size
from bootstrap.transport.shell_library import Library

_LIBRARY = Library(__file__, "rerun.sh")


@dataclass(frozen=True)
class Earlier:
    """The job that is run again."""

    id: str
    record: Record
    request: Request
    work: Work
    # As `list_packages` has listed them.
    packages: str

    @property
    def project(self) -> str:
        return self.record.about.get("project", "")


def earlier(context: Context, shown: Shown, only_failed: bool) -> Earlier:
    """Read what a job was asked to do, for all its tasks or for the named or the failed ones."""
    job, record, recipe = shown.found, shown.found.record, Recipe.read(shown.files.get("recipe", ""))
    job_id, see = job.status.id, f"labstrap show {job.status.setup} {job.status.id}"
    if record is None:
        problem = f"`labstrap run` did not submit job {job_id}, so its command and its code are not on record"
        raise Refusal(problem, next_step="Submit it again as you did then.")
    if recipe is None:
        problem = f"job {job_id} was submitted by an earlier version of labstrap, which did not record its sizes"
        raise Refusal(problem, next_step=f"Use `labstrap run`. To see its command: {see}")
    request = recipe.as_request(shown.files.get("script", ""))
    tasks = [task.task for task in job.tasks if task.state == "failed" or not only_failed]
    if not tasks:
        what = "no task that has failed" if job.tasks[0].task else "not failed"
        raise Refusal(f"job {job_id} has {what}", next_step="To run it again all the same, leave out --failed.")
    if request.array and len(tasks) < len(record.tasks):
        array = arrays.written(map(int, tasks), arrays.ranges(request.array)[1])
        request = with_flags(context, request, Request(request.name, array=array, given=frozenset({"array"})))
    # What has started has had what it waited for.
    if not record.has_started:
        request = replace(request, after=tuple(map(Awaited, record.about.get("after", "").split())))
    work = Work(recipe.words, recipe.variables, recipe.subfolder, recipe.script_file, record.sweep, job_id)
    return Earlier(job_id, record, request, work, shown.files.get("packages", ""))


def submit(host: JobHost, job: Earlier, request: Request, with_current_packages: bool) -> tuple[Found, Size]:
    """Submit the job again. The caller holds the project's lock."""
    session = host.session
    if job.project and job.project not in session.setup.inputs.projects:
        problem = f"job {job.id} belongs to the project {job.project}, which this laptop does not know"
        raise Refusal(problem, next_step=f"Run this in the project's folder first: labstrap sync {session.setup.name}")
    run.require_possible(schedulers.of(session.context(), request))
    request = awaiting.looked_up(host, request)
    folders = ProjectFolders(host, job.project) if job.project else None
    if folders:
        folders.look()
        folders.tidy()
        folders.adopt_newest()
    context = session.context(job.project)
    environment = context.host.newest_of(job.project).environment
    if not with_current_packages:
        environment = earlier_packages.environment_of(host, folders, job.id, job.packages, request.script)
    code = _restored(folders, job) if folders else None
    if code:
        newest = Newest(code.folder.removeprefix(job.project), environment)
        context = replace(context, host=context.host.with_newest({job.project: newest}))
    return submitting.submit(host, context, request, job.work, code)


def _restored(folders: ProjectFolders, job: Earlier) -> Code:
    about, side = job.record.about, f"{folders.name}+{folders.survey.last_side + 1}"
    restoring = shlex.join(["restore_code", job.record.key, about.get("code", ""), side, secrets.token_hex(10)])
    folder = "".join(re.findall(r"(?m)^has (\S+)$", folders.change(_LIBRARY.text, restoring, folders.equipping())))
    if not folder:
        why = "its copy on the host is gone" if about.get("code") else "a host without git keeps no earlier code"
        next_step = "To run it with the code that you have now, add --current-code."
        raise Refusal(f"the code has changed since job {job.id}, and {why}", next_step=next_step)
    if folder != folders.newest:
        folders.host.session.dialogue.rest()
        folders.host.session.dialogue.say(
            f"The project has changed since job {job.id}, so that job's code runs in {folders.path(folder)}. "
            "What it writes joins the project."
        )
    return Code(folder, folders.survey.versions.get(folder, ""), about.get("commit", ""), about.get("branch", ""))
