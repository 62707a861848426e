"""`secret`: setting, listing and removing the tokens on a host."""

from dataclasses import replace

from bootstrap.engine.session import Session
from bootstrap.errors import Refusal, Stopped, did_you_mean
from bootstrap.features import secrets
from bootstrap.resources import secret
from bootstrap.resources.base import Trace
from bootstrap.resources.kube.tokens import KubeToken
from bootstrap.resources.secret import Secret
from bootstrap.state import store
from bootstrap.state.journal import Step
from bootstrap.transport.executor import Laptop
from bootstrap.transport.host import Host


def listed(session: Session) -> tuple[list[str], bool]:
    """Their names, and whether other people can read them."""
    any_token = _token(session, "")
    said = _run(session, any_token, any_token.query().library + any_token.query().script, "read")
    if (keys := any_token.keys_in(said)) is None:
        raise _failed(session, any_token, "read", said)
    return keys, secret.EXPOSED in said


def _token(session: Session, key: str) -> Secret | KubeToken:
    return secrets.secret(replace(session.context(), only_looks=False), key)


def put(session: Session, key: str, value: str) -> None:
    resource, setup = _token(session, key), session.setup
    # So that `remove` says that it is still there, and `job` knows to load it.
    if all(step.resource.identity() != resource.identity() for step in setup.inherited):
        setup.inherited.append(Step(resource=resource, trace=Trace()))
    _place(session, resource)
    store.save(setup)
    _run(session, resource, resource.writing(value), "written")


def remove(session: Session, key: str) -> None:
    resource, setup = _token(session, key), session.setup
    if key not in (keys := listed(session)[0]):
        problem = f"'{setup.name}' has no secret {key}. {did_you_mean(key, keys)}".strip()
        raise Refusal(problem, next_step=f"See them with: labstrap secret list {setup.name}")
    _run(session, resource, resource.writing(""), "written")
    setup.inherited = [step for step in setup.inherited if step.resource.identity() != resource.identity()]
    store.save(setup)


def _place(session: Session, token: Secret | KubeToken) -> Host:
    if token.place == "remote":
        return session.logged_in()
    # The script itself goes on to the host, if kubectl is there.
    session.client_host()
    return Laptop()


def _run(session: Session, token: Secret | KubeToken, script: str, verb: str) -> str:
    reply = _place(session, token).run(script, 60)
    if reply.status:
        raise _failed(session, token, verb, f"{reply.readable}{reply.err}")
    return reply.readable


def _failed(session: Session, token: Secret | KubeToken, verb: str, said: str) -> Stopped:
    next_step = f"See what is wrong there: labstrap doctor {session.setup.name}"
    return Stopped(f"{token.store} could not be {verb}:", *said.splitlines()[-2:], next_step=next_step)
