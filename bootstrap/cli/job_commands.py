"""What the commands about one job share."""

import contextlib
from collections.abc import Iterator

from bootstrap.cli.connected import connected
from bootstrap.cli.terminal import Terminal
from bootstrap.engine.hosts import Hosts
from bootstrap.engine.job_host import JobHost
from bootstrap.engine.session import Session
from bootstrap.projects import project_host
from bootstrap.state import store


@contextlib.contextmanager
def session_of(name: str, yes: bool = False) -> Iterator[Session]:
    with Terminal(yes) as terminal:
        session = Session(store.load(name), terminal, "remote")
        session.require_finished()
        with connected(Hosts(session), checks=False):
            yield session


@contextlib.contextmanager
def host_of(name: str, yes: bool = False) -> Iterator[JobHost]:
    with session_of(name, yes) as session, project_host.opened(session) as host:
        yield host
