"""`check` and `login` for a fleet."""

from bootstrap.engine.dialogue import Dialogue
from bootstrap.engine.fleet import closing
from bootstrap.engine.fleet.crew import Crew, in_parallel, joined
from bootstrap.engine.results import Report
from bootstrap.engine.store import Setup
from bootstrap.engine.survey import Survey
from bootstrap.resources.base import Place


def check(setup: Setup, only: Place | None) -> Report:
    crew = Crew(setup, Dialogue(), only)
    try:
        crew.log_in_to_check()
        results = joined(in_parallel(lambda session: Survey(session).results(), crew.sessions))
        return closing.report(crew, results)
    finally:
        crew.close(keep_open=False, keep_folders=False)


def log_in(setup: Setup, dialogue: Dialogue) -> Report:
    crew = Crew(setup, dialogue, "remote")
    try:
        crew.log_in(as_root=False)
        return Report(setup=setup.name, results=joined(each.login_result() for each in crew.sessions))
    finally:
        crew.close(keep_open=True, keep_folders=True)
