"""What every command about jobs does first: fold back finished side folders, and find the newest code."""

import contextlib
import secrets
import shlex
from collections.abc import Iterator

from bootstrap import schedulers
from bootstrap.engine import live_jobs
from bootstrap.engine.job_host import JobHost, Listing
from bootstrap.engine.session import Session
from bootstrap.projects import migration, project_host
from bootstrap.projects.folders import Overtaken, ProjectFolders
from bootstrap.state import known_jobs, store
from bootstrap.state.lock import ProjectLock
from bootstrap.transport.host import HostLost

# How long a side folder is kept for a terminal or an editor that does not say when it has left.
_VISIT_SECONDS = 12 * 3600


def after_listing(host: JobHost, listing: Listing) -> None:
    """Tidy what the listing shows to be due. It costs no trip when nothing is."""
    _note_ids(host, listing)
    if any(record.is_open for record in listing.records):
        migration.close_records(host, live_jobs.of(host, listing).over)
    for name in listing.untidy:
        if name in host.session.setup.inputs.projects:
            tidied(host, name)


def _note_ids(host: JobHost, listing: Listing) -> None:
    scheduler = host.scheduler
    ours = (record for record in listing.records if record.about.get("cluster") == scheduler.cluster)
    recorded = {scheduler.read_id(record.said): record.about.get("name", "") for record in ours}
    jobs = recorded | {row.id: row.name for row in listing.rows if not (row.owner or row.id in recorded)}
    known_jobs.note(host.session.setup.name, {job: name for job, name in jobs.items() if job})


def tidied(host: JobHost, name: str) -> ProjectFolders:
    """The project's folders, tidied unless another command is at work on them."""
    folders, setup = ProjectFolders(host, name), host.session.setup
    known = setup.host_facts
    with ProjectLock(setup.name, name).if_free() as is_free, contextlib.suppress(Overtaken):
        folders.look()
        if is_free:
            folders.tidy()
        folders.adopt_newest()
        if is_free and setup.host_facts != known:
            store.save(setup)
    return folders


@contextlib.contextmanager
def visiting(session: Session, project: str, stays: bool = False) -> Iterator[None]:
    """Prepare for work in the chosen project's newest code. A side folder is not folded back meanwhile.

    With `stays` the visit goes on after the command, as an editor's does.
    """
    # Where the scheduler is asked from the laptop, no login is made only for this.
    needs_login = "remote" in session.places and schedulers.of(session.context()).place == "remote"
    if not (project and (session.host or needs_login)):
        yield
        return
    with project_host.opened(session) as host:
        folders = tidied(host, project)
        _name_other_results(folders)
        side = folders.newest if folders.newest != folders.name else ""
        mark = f"{side}.visit-{secrets.token_hex(4)}"
        if side:
            until = f"$(($(date +%s) + {_VISIT_SECONDS}))"
            host.on_host(folders.script(f"note_state {mark} {until}", f"link_in {side}"))
        host.shell.close()
        try:
            yield
        finally:
            if side and not stays:
                with contextlib.suppress(HostLost):
                    host.on_host(folders.script(f'rm -f "$state"/{shlex.quote(mark)}'))


def _name_other_results(folders: ProjectFolders) -> None:
    say = folders.host.session.dialogue.say
    if folders.newest != folders.name:
        say(f"Your newest code is in the side folder {folders.path(folders.newest)}.")
    elif folders.survey.sides:
        sides = ", ".join(map(folders.path, folders.survey.sides))
        say(f"Jobs with other code still use {sides}. What is new there joins the project when they have ended.")
