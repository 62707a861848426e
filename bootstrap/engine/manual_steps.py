"""A person's steps around the first login: showing them, and closing them."""

import re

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
        session.note_login(Finding("waiting", "not tried yet", next_step))
    return go_on


def close_by_login(session: Session) -> None:
    if not steps.has_login(session.context()):
        return
    authentication = session.access.authentication
    we_installed_key = any(step.resource.id == "ssh.authorized_key" for step in session.setup.steps())
    # A master that was open already cannot say how it logged in, which matters only if a password would have done.
    for name, step in steps.applicable(session.context()).items():
        key_is_needed = not (step.optional_when and session.answers.holds(step.optional_when))
        by_key = authentication.by_key and not we_installed_key if authentication else key_is_needed
        is_in_doubt = authentication and not authentication.is_named and not we_installed_key
        if is_in_doubt and step.proof == "key_login" and steps.is_open(session.context(), name):
            by_key = _key_is_accepted(session)
        if step.proof == "login" or (step.proof == "key_login" and by_key):
            _close(session, name)


def _key_is_accepted(session: Session) -> bool:
    """For an ssh that does not say how it logged in. Only the key is offered, so no second factor is set off."""
    complaint = session.access.key_alone_fails()
    # The host lists the methods that may follow. Once it has taken a key, that is no longer among them.
    remaining = re.search(r"\(([a-z,-]+)\)\.?$", complaint.strip())
    return not complaint or bool(remaining and "publickey" not in remaining[1].split(","))


def _close(session: Session, name: str) -> None:
    if steps.is_open(session.context(), name):
        session.setup.closed_steps.append(steps.token(session.context(), name))
