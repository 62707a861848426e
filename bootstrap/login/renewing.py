"""Renewing what has expired. A check never does, since the command may prompt or open a browser."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from bootstrap.dialogue import Dialogue
from bootstrap.features import renewals, ssh
from bootstrap.features.context import Context
from bootstrap.login.unreachable import Unreachable
from bootstrap.resources.base import Finding
from bootstrap.resources.command import PATH
from bootstrap.resources.ssh import certificate
from bootstrap.resources.ssh.expiring_login import EXPIRED, ExpiringLogin
from bootstrap.transport import probe
from bootstrap.transport.executor import Executor, Laptop
from bootstrap.transport.host import Host


class _Renewal(NamedTuple):
    title: str
    command: str
    script: str
    host: Host
    # It says why the login cannot be used, and is empty while it is valid.
    problem: Callable[[], str]
    fault: str = EXPIRED


def is_due(context: Context) -> bool:
    """Tell whether a new login would first run one of the profile's commands."""
    return _precedes_each_login(context) or any(each.problem() for each in _on_laptop(context))


def before_login(context: Context, dialogue: Dialogue) -> None:
    if _precedes_each_login(context) and dialogue.may_renew:
        command = renewals.without_proof(context)
        _attend(_Renewal("login", command, f"{PATH}\n{command}", Laptop(), str), dialogue)
    on_laptop(context, dialogue)


def on_laptop(context: Context, dialogue: Dialogue) -> bool:
    """Returns whether anything was renewed."""
    return sum(_renew(each, context, dialogue) for each in _on_laptop(context)) > 0


def on_host(context: Context, dialogue: Dialogue, host: Host) -> None:
    for login in _confirmed(context):
        if login.place == "remote":
            _renew(_proved(login, host), context, dialogue)


def require_valid(context: Context) -> None:
    """Raise Unreachable if a login would be refused for something that has expired."""
    on_laptop(context, Dialogue())


def _precedes_each_login(context: Context) -> bool:
    return bool(renewals.without_proof(context)) and not ssh.certificate_path(context)


def _confirmed(context: Context) -> list[ExpiringLogin]:
    return list(renewals.with_proof(context)) if ssh.may_log_in(context) else []


def _on_laptop(context: Context) -> Iterator[_Renewal]:
    if (path := ssh.certificate_path(context)) and ssh.may_log_in(context):
        command = renewals.without_proof(context)
        script = f"{PATH}\n{command}"
        yield _Renewal("certificate", command, script, Laptop(), lambda: certificate.problem(path), "certificate")
    yield from (_proved(login, Laptop()) for login in _confirmed(context) if login.place == "laptop")


def _proved(login: ExpiringLogin, host: Host) -> _Renewal:
    def problem() -> str:
        return login.problem if host.run(login.query().script, probe.deadline()).status else ""

    return _Renewal(login.title, login.renew, login.renewing(), host, problem)


def _renew(renewal: _Renewal, context: Context, dialogue: Dialogue) -> bool:
    if not (problem := renewal.problem()):
        return False
    if not dialogue.may_renew:
        raise Unreachable(Finding("waiting", problem, f"labstrap login {context.name}", fault=renewal.fault))
    status = _attend(renewal, dialogue)
    if problem := renewal.problem():
        detail = f"`{renewal.command}` ended with exit code {status}, and still {problem}"
        next_step = f"Read what it printed above, or ask {context.profile.help.admin}. Then run: {context.again}"
        raise Unreachable(Finding("waiting", detail, next_step, fault=renewal.fault))
    return True


def _attend(renewal: _Renewal, dialogue: Dialogue) -> int:
    with dialogue.paused():
        dialogue.say(f"Getting a new {renewal.title}, with: {renewal.command}")
        return Executor(renewal.host, "").attend(renewal.script)
