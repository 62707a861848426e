"""The jobs of several setups, asked for at once."""

from collections.abc import Sequence
from typing import NamedTuple

from bootstrap.dialogue import Dialogue
from bootstrap.engine.hosts import Hosts, in_parallel
from bootstrap.engine.session import Session
from bootstrap.errors import Refusal
from bootstrap.jobs import endings, overview
from bootstrap.jobs.status import Status
from bootstrap.login.unreachable import Unreachable
from bootstrap.projects import project_host
from bootstrap.schedulers.listed import Gpus
from bootstrap.state import store
from bootstrap.state.store import Setup
from bootstrap.transport.host import HostLost

_MOST_ENDED = 20


class Queue(NamedTuple):
    setup: str
    jobs: Sequence[Status] = ()
    gpus: Sequence[Gpus] = ()
    problem: str = ""
    next_step: str = ""


class _Telling(Dialogue):
    """It asks nothing, and passes on what is said, such as where a result was moved."""

    def __init__(self, dialogue: Dialogue) -> None:
        self._dialogue = dialogue

    def say(self, text: str) -> None:
        self._dialogue.say(text)


def of_setups(names: Sequence[str], dialogue: Dialogue, is_whole: bool = False) -> list[Queue]:
    """Only a setup that is named alone may prompt for its login. With `is_whole` no ended job is left out."""
    setups = list(map(store.load, dict.fromkeys(names or store.names())))
    for setup in setups if names else ():
        setup.require_member()
    if not (members := [setup for setup in setups if not setup.fleet]):
        raise Refusal("you have no setup yet", next_step="Make one with: labstrap setup")
    may_prompt = len(names) == 1
    return in_parallel(
        lambda setup: _of_setup(setup, dialogue if may_prompt else _Telling(dialogue), may_prompt, is_whole), members
    )


def _of_setup(setup: Setup, dialogue: Dialogue, may_prompt: bool, is_whole: bool) -> Queue:
    session = Session(setup, dialogue, "remote")
    hosts = Hosts(session)
    try:
        if not may_prompt:
            hosts.log_in_to_check()
            if session.lacks_login():
                raise Unreachable(session.login_finding)
        with project_host.opened(session) as host:
            found = overview.look(host, further=overview.Further(host.scheduler.gpus()), is_whole=is_whole)
            gpus = host.scheduler.read_gpus(found.from_scheduler)
            endings.record(host, found.jobs)
    except Unreachable as error:
        return Queue(setup.name, problem=error.finding.detail, next_step=error.finding.next_step)
    except HostLost as error:
        return Queue(setup.name, problem=f"lost the host: {error}", next_step=f"labstrap login {setup.name}")
    except Refusal as refusal:
        return Queue(setup.name, problem=" ".join(refusal.problems), next_step=refusal.next_step)
    finally:
        hosts.close(keep_open=may_prompt, keep_folders=may_prompt)
    jobs = [each.status for each in found.jobs]
    # However many jobs have ended since, a failure stays in sight.
    old = {job.id for job in [job for job in jobs if job.is_over][:-_MOST_ENDED] if job.state != "failed"}
    problem = f"the scheduler did not answer, so jobs may be missing or over: {found.problem}" if found.problem else ""
    next_step = f"Try again later. If it lasts: labstrap doctor {setup.name}"
    return Queue(setup.name, [job for job in jobs if is_whole or job.id not in old], gpus, problem, next_step)
