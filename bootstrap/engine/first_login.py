"""A setup's login, and whether it can come before anything is written."""

import os

from msgspec import structs

from bootstrap.engine.session import Session
from bootstrap.features import ssh, steps
from bootstrap.resources.ssh import certificate, ssh_key


def log_in(session: Session, leave_no_trace: bool) -> None:
    session.log_in(leave_no_trace)
    if (how := session.access.authentication) and how.by_key and how.by_prompt:
        inputs = session.setup.inputs
        session.change_inputs(structs.replace(inputs, discovered=inputs.discovered | {"second_factor": "yes"}))


def must_wait(session: Session, dry_run: bool) -> bool:
    """For the preview, because the login would run a command that it shows or a program that it installs."""
    context = session.context()
    is_expired = (path := ssh.certificate_path(context)) and certificate.problem(path)
    return not ssh.may_log_in(context) or bool(is_expired and (dry_run or not context.host.known))


def has_key(session: Session) -> bool:
    """A login with a key that ssh ignores would fail for no lasting reason, so the repair comes first."""
    path = session.context().key_path
    return not path or (os.path.exists(path) and not ssh_key.why_ignored(path))


def can_come_first(session: Session) -> bool:
    """Before the questions. With no key yet a password will do, unless the site has said that it will not."""
    context = session.context()
    needs_upload = any(
        step.proof == "key_login" and not (step.optional_when and session.answers.holds(step.optional_when))
        for name, step in steps.applicable(context).items()
        if steps.is_open(context, name)
    )
    return not (needs_upload or must_wait(session, dry_run=False) or ssh_key.why_ignored(context.key_path))
