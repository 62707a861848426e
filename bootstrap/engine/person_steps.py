"""A person's steps around the first login: showing them, and closing them."""

from bootstrap.engine.session import Session
from bootstrap.features import steps
from bootstrap.resources.base import Finding
from bootstrap.resources.notice import Notice


def allow_login(session: Session) -> bool:
    """Whether to log in now. A login before the account is ready would only earn a refusal."""
    context = session.context()
    notices = [each for each in steps.resources(context) if isinstance(each, Notice) and each.status != "ok"]
    is_first = not session.setup.host_facts.known
    if not notices or not is_first or "steps" in session.answers.items("skip"):
        return True
    done, go_on = session.dialogue.steps_done([session.result(each, each.finding()) for each in notices])
    for name in (each.removeprefix("steps.") for each in done):
        # What the login is about to show stays open until it has.
        if not go_on or context.profile.steps[name].proof != "login":
            _close(session, name)
    if not go_on:
        next_step = f"When the steps are done, run: labstrap setup {session.setup.name}"
        session.login_finding = Finding("waiting", "not tried yet", next_step)
    return go_on


def close_by_login(session: Session) -> None:
    authentication = session.access.authentication
    we_installed_key = any(step.resource.id == "ssh.authorized_key" for step in session.setup.steps())
    # A master that was open already cannot say how it logged in, which matters only if a password would have done.
    for name, step in steps.applicable(session.context()).items():
        key_is_needed = not (step.optional_when and session.answers.holds(step.optional_when))
        by_key = authentication.by_key and not we_installed_key if authentication else key_is_needed
        if step.proof == "login" or (step.proof == "key_login" and by_key):
            _close(session, name)


def _close(session: Session, name: str) -> None:
    if steps.is_open(session.context(), name):
        session.setup.closed_steps.append(steps.token(session.context(), name))
