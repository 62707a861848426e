"""The looks at an environment that take too long for every check: importing its packages, and reading every file."""

import json

from bootstrap.dialogue import Dialogue
from bootstrap.engine.compare import Comparison
from bootstrap.engine.session import Session
from bootstrap.resources.python import inspection
from bootstrap.resources.python.environment import Environment
from bootstrap.resources.python.imports import Imports
from bootstrap.resources.python.pod_env import PodEnv
from bootstrap.state import store
from bootstrap.transport.host import HostLost
from bootstrap.transport.queries import Output
from bootstrap.writer import LocalDisk

_SECONDS = 3600


def verified(comparison: Comparison, everything: bool, dialogue: Dialogue | None = None) -> Comparison:
    """Reads every file of each environment, or else only of those in which that has found damage before."""
    session, earlier = comparison.session, _damaged(comparison.session)
    found = set(earlier)
    try:
        for each in comparison.resources:
            is_due = everything or each.id in earlier
            if is_due and isinstance(each, Environment | PodEnv) and _is_there(each, comparison):
                assert session.host
                (dialogue or session.dialogue).progress(f"Reading every file of {each.id}")
                faults = each.read_verification(_run(session, each.verification()))
                session.proved_faults[each.id] = session.proved_faults.get(each.id, {}) | faults
                found = found | {each.id} if faults else found - {each.id}
    except HostLost as error:
        session.lose_host(error)
        return Comparison(session, comparison.attempts, comparison.scope)
    _remember(session, found, earlier)
    return comparison.judged_again() if session.proved_faults else comparison


def import_packages(comparison: Comparison) -> bool:
    """Of the environments that seem to be in order. Returns whether anything new is known."""
    session, is_news = comparison.session, False
    environments = {each.id: each for each in comparison.resources if isinstance(each, Environment)}
    for proof in (each for each in comparison.resources if isinstance(each, Imports)):
        environment = environments.get(proof.needs[0])
        trial = comparison.observation.seen.get("remote", {}).get(proof.trial())
        is_as_recorded = isinstance(trial, Output) and inspection.AS_RECORDED in trial.text
        if is_as_recorded and comparison.findings[proof.id].status == "ok":
            continue
        if environment and comparison.findings[environment.id].status == "ok":
            session.dialogue.progress(f"Importing the packages of {environment.id}")
            before = inspection.parse(comparison.observation.view(environment)[environment.inspecting()].text)
            seen = inspection.parse(_run(session, environment.inspecting("prove").script))
            faults = seen.faults if seen else {":its Python": "ends while it imports them"}
            session.proved_faults[environment.id] = faults
            is_news |= bool(faults) or (seen and seen.imports) != (before and before.imports)
    return is_news


def note_mended(session: Session, resource_id: str) -> None:
    session.proved_faults.pop(resource_id, None)
    _remember(session, _damaged(session) - {resource_id}, _damaged(session))


def _is_there(resource: Environment | PodEnv, comparison: Comparison) -> bool:
    finding = comparison.findings[resource.id]
    return bool(comparison.session.host) and finding.status in ("ok", "drift", "warning") and finding.cause != "missing"


def _run(session: Session, script: str) -> str:
    assert session.host
    return session.host.run(f"exec 2>&1\n{script}", _SECONDS).readable


def _damaged(session: Session) -> set[str]:
    return set(json.loads(LocalDisk().read(str(store.damaged_file(session.setup.name))) or b"[]"))


def _remember(session: Session, found: set[str], earlier: set[str]) -> None:
    """So that a plain check does not call it ok afterwards, and a plain setup mends it."""
    if found != earlier:
        store.write_private(store.damaged_file(session.setup.name), json.dumps(sorted(found)).encode())
