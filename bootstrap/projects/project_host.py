"""The way to a setup's projects on the host: a job host whose shell also knows their folders."""

import contextlib
from collections.abc import Iterator

from bootstrap.engine import job_host
from bootstrap.engine.job_host import JobHost
from bootstrap.engine.session import Session
from bootstrap.errors import Refusal
from bootstrap.transport.shell_library import Library

# A job's own script needs these too.
LINKS = Library(__file__, "links.sh")
_FOLDERS = Library(__file__, "folders.sh", "git.sh", "equip.sh")


@contextlib.contextmanager
def opened(session: Session, library: str = "") -> Iterator[JobHost]:
    """Log in if need be. `library` has further shell functions for the scripts."""
    session.require_finished()
    host = session.logged_in()
    _require_root(session)
    with job_host.on(session, host, LINKS.text + _FOLDERS.text + library) as found:
        yield found


def _require_root(session: Session) -> None:
    """Find out the value of the host's variable under which projects lie, if they lie under one."""
    variable = session.answers.profile.jobs.submit_from
    if variable and variable not in session.setup.host_facts.variables:
        session.observe(list)
        if variable not in session.setup.host_facts.variables:
            problem = f"jobs here must run in ${variable}, which is not set when you log in"
            raise Refusal(problem, next_step=f"Ask {session.answers.profile.help.admin} what its value should be.")
