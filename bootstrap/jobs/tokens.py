"""`secret`: setting, listing and removing the tokens on a host."""

from bootstrap.engine.session import Session
from bootstrap.errors import Refusal, Stopped, did_you_mean
from bootstrap.features import secrets
from bootstrap.resources import secret
from bootstrap.resources.base import Trace
from bootstrap.state import store
from bootstrap.state.journal import Step


def listed(session: Session) -> tuple[list[str], bool]:
    """Their names, and whether other people can read them."""
    asking = secret.listing(secrets.path(session.context()))
    said = _run(session, asking.library + asking.script, "read")
    return secret.keys_in(said), secret.EXPOSED in said


def put(session: Session, key: str, value: str) -> None:
    resource, setup = secrets.secret(session.context(), key), session.setup
    # So that `remove` says that it is still there, and `job` knows to load it.
    if all(step.resource.identity() != resource.identity() for step in setup.inherited):
        setup.inherited.append(Step(resource=resource, trace=Trace()))
    session.logged_in()
    store.save(setup)
    _run(session, resource.writing(value), "written")


def remove(session: Session, key: str) -> None:
    resource, setup = secrets.secret(session.context(), key), session.setup
    if key not in (keys := listed(session)[0]):
        problem = f"'{setup.name}' has no secret {key}. {did_you_mean(key, keys)}".strip()
        raise Refusal(problem, next_step=f"See them with: labstrap secret list {setup.name}")
    _run(session, resource.writing(""), "written")
    setup.inherited = [step for step in setup.inherited if step.resource.identity() != resource.identity()]
    store.save(setup)


def _run(session: Session, script: str, verb: str) -> str:
    reply = session.logged_in().run(script, 60)
    said = reply.readable
    if reply.status:
        problem, causes = f"{secrets.path(session.context())} could not be {verb}:", f"{said}{reply.err}".splitlines()
        raise Stopped(problem, *causes[-2:], next_step=f"See what is wrong there: labstrap doctor {session.setup.name}")
    return said
