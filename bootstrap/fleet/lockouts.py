"""After each change by root, a new login and sudo are tried. If they fail, the admin's access is restored."""

import contextlib
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from bootstrap.engine import dispatch
from bootstrap.engine.session import Session
from bootstrap.formats import ssh_keys
from bootstrap.formats.wording import first_few
from bootstrap.resources.base import Finding, Resource
from bootstrap.transport import probe, scripts, sudo
from bootstrap.transport.host import HostLost
from bootstrap.transport.host_lock import STATE_FOLDER
from bootstrap.transport.login import LoginFailed
from bootstrap.transport.open_shell import OpenShell, open_shell

LOCKED_OUT = "locked_out"


class _Complaint(NamedTuple):
    text: str
    # The part of the lifeline's notes that is restored first.
    suspect: str = ""


class LockoutWatch:
    """It watches over one host, from a run's first change there to its end."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._stack = contextlib.ExitStack()
        self._lifeline: OpenShell | None = None
        self.can_try_login = self._may_try_login() and not self._failure_of_new_login()

    def before_step(self) -> None:
        if self._lifeline is None:
            self._open_lifeline()
        self._ask("note")

    def after_step(self, resources: Sequence[Resource]) -> None:
        """If the admin is shut out, as little is restored as lets them in again, and the step gets the blame."""
        if self._session.host is None:
            return
        restored: list[str] = []
        complaint = remaining = self._complaint()
        while remaining and (more := self._ask("restore", remaining.suspect)):
            restored += more
            remaining = self._complaint()
        self._ask("clear")
        if complaint:
            finding = self._finding(complaint.text, restored, is_mended=not remaining)
            self._session.verdicts |= {resource.id: finding for resource in _culprits(resources, restored)}

    def close(self) -> None:
        if self._lifeline:
            self._lifeline.dismiss()
        self._stack.close()

    def _may_try_login(self) -> bool:
        """A login is not tried where it would set off a second factor, or wait for a touch of the key."""
        answers, how = self._session.answers, self._session.access.authentication
        was_silent = how and how.by_key and not how.by_prompt and answers.text("second_factor") != "yes"
        needs_touch = self._session.laptop.public_key.startswith("sk-")
        return not answers.is_local and not needs_touch and bool(was_silent or not answers.has_second_factor)

    def _failure_of_new_login(self) -> _Complaint | None:
        host = self._session.host
        try:
            with self._session.access.second_login() as fresh:
                if isinstance(host, sudo.SudoHost):
                    denial = sudo.refusal(fresh, host.sudo_password)
                    return _Complaint(f"sudo no longer works ({denial.said})", "sudo") if denial else None
                fresh.run(":", probe.deadline())
        except (LoginFailed, HostLost) as failure:
            return _Complaint(f"a new login fails ({' '.join(str(failure).split()) or 'no answer'})")
        return None

    def _complaint(self) -> _Complaint | None:
        # The settings are judged too, since sshd may read them only at its next start.
        if objection := self._ask("judge"):
            return _Complaint(*objection)
        return self._failure_of_new_login() if self.can_try_login else None

    def _finding(self, complaint: str, restored: list[str], is_mended: bool) -> Finding:
        session = self._session
        detail = f"after this step, {complaint}"
        if is_mended and restored:
            detail += f". So that you keep your access, this was put back as it was: {first_few(restored, 6)}"
            next_step = f"Change the step so that {session.answers.text('user')} keeps a login and root's rights"
            next_step += f", or provision as another account. Then run: {session.again}"
        elif is_mended:
            return Finding("warning", f"{detail}, but a further one worked", fault=LOCKED_OUT)
        else:
            detail += ", and labstrap could not restore your access"
            next_step = "Repair it now, through the connection that is still open:"
            next_step += f"\n  ssh -S {session.setup.socket} {session.answers.text('host')}"
        return Finding("waiting", detail, next_step, fault=LOCKED_OUT)

    def _open_lifeline(self) -> None:
        session, python = self._session, dispatch.python_for_scripts(self._session)
        if session.host is None or python is None:
            return
        settings = {
            "admin": session.context().user,
            "by_key": self.can_try_login or None,
            "own_key": ssh_keys.bare_key(session.laptop.public_key),
            "backups": f"{session.setup.host_facts.home}/{STATE_FOLDER}/backups",
        }
        script = scripts.of_lifeline(scripts.python_words(python), settings)
        # Without it, a lock-out is still noticed and named.
        with contextlib.suppress(HostLost):
            self._lifeline = self._stack.enter_context(open_shell(session.host, script, probe.deadline(), 2))

    def _ask(self, *words: str) -> Any:
        """Give None if there is no lifeline, or if it could not do that."""
        if self._lifeline is None:
            return None
        try:
            return json.loads(self._lifeline.ask(" ".join(words), scripts.ANSWER, 3 * probe.deadline())).get("done")
        except HostLost:
            return None


def _culprits(resources: Sequence[Resource], restored: list[str]) -> Sequence[Resource]:
    """Give those of a step's resources that can have done it."""
    by_path = [each for each in resources if each.path in restored]
    return by_path or [each for each in resources if each.route != "writer"] or resources
