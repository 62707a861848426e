"""A setup's login, and whether it can come before anything is written."""

import os

from msgspec import structs

from bootstrap import locations
from bootstrap.engine.session import Session
from bootstrap.features import ssh, steps
from bootstrap.login import renewing
from bootstrap.profiles.answers import Layer
from bootstrap.resources.ssh import ssh_key


def log_in(session: Session, leave_no_trace: bool) -> None:
    session.log_in(leave_no_trace, leaves_pod=True)
    access, found = session.access, Layer()
    if (how := access.authentication) and how.by_key and how.by_prompt:
        found["second_factor"] = "yes"
    if how and len(keys := set(access.jump_keys.values())) == 1 and all(keys):
        found["jump_key"] = locations.abbreviate(keys.pop(), session.laptop.home)
    if found:
        inputs = session.setup.inputs
        session.change_inputs(structs.replace(inputs, discovered=inputs.discovered | found))


def must_wait(session: Session, dry_run: bool) -> bool:
    """For the preview, because the login would run a command that it shows or a program that it installs."""
    context = session.context()
    return not ssh.may_log_in(context) or ((dry_run or not context.host.known) and renewing.is_due(context))


def has_key(session: Session) -> bool:
    """A login with a key that ssh ignores would fail for no lasting reason, so the repair comes first."""
    path = session.context().key_path
    return not path or (os.path.exists(path) and not ssh_key.why_ignored(path))


def can_come_first(session: Session) -> bool:
    """Before the questions. With no key yet a password will do, unless the site has said that it will not."""
    context = session.context()
    if session.answers.works_in_pod:
        return False
    needs_upload = any(
        step.proof == "key_login" and not (step.optional_when and session.answers.holds(step.optional_when))
        for name, step in steps.applicable(context).items()
        if steps.is_open(context, name)
    )
    return not (needs_upload or must_wait(session, dry_run=False) or ssh_key.why_ignored(context.key_path))
