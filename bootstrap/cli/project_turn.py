"""A project's turn: what `sync`, `run` and a first `setup` share."""

import contextlib
from collections.abc import Callable, Iterator

from bootstrap.dialogue import Dialogue
from bootstrap.engine.session import Session
from bootstrap.state import store
from bootstrap.state.lock import ProjectLock


@contextlib.contextmanager
def taken(name: str, dialogue: Dialogue, command: str, project_of: Callable[[Session], str]) -> Iterator[Session]:
    """Wait until no other command works on the project. Yields a session with the setup as it is then."""
    as_loaded = store.stored(name)
    session = Session(store.reload(name), dialogue, "remote")
    session.require_finished()
    if not (project := project_of(session)):
        yield session
        return

    def on_waiting(holder: str) -> None:
        # The connection has few sessions, and the command whose turn it is needs some.
        if session.host:
            session.host.close_sessions_at_hand()
        dialogue.progress(f"Waiting for {holder}, which is at work on {project}")

    with ProjectLock(name, project).waited_for(command, on_waiting):
        yield session if store.stored(name) == as_loaded else Session(store.reload(name), dialogue, "remote")
