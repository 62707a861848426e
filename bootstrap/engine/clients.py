"""Applying the resources that run a client, and finding the secrets that they ask for."""

import os
from collections.abc import Iterable

from bootstrap.engine.session import Session
from bootstrap.resources.base import Finding, Place, View
from bootstrap.resources.command import Command
from bootstrap.resources.containers import credential_store
from bootstrap.state import store
from bootstrap.transport import keychain
from bootstrap.transport.executor import Executor, Laptop
from bootstrap.transport.host import HostLost
from bootstrap.transport.host_lock import STATE_FOLDER
from bootstrap.writer import LeftAlone, Outcome


def executor(session: Session, place: Place) -> Executor:
    if place == "laptop":
        return Executor(Laptop(), store.backups())
    if session.host is None:
        raise HostLost("the shared connection has closed")
    return Executor(session.host, f"{session.setup.host_facts.home}/{STATE_FOLDER}/backups")


def await_keyring(session: Session, findings: Iterable[Finding]) -> bool:
    """A look gives the keyring seconds, too few to type its password. Returns whether it has answered after all."""
    dialogue = session.dialogue
    if not dialogue.interactive or not any(each.fault == credential_store.SILENT for each in findings):
        return False
    dialogue.say("Your keyring may be asking for its password in another window. On a Mac, choose Always Allow.")
    dialogue.progress("Waiting for the keyring")
    try:
        keychain.read(keychain.INDEX, patient=True)
    except keychain.Unusable:
        return False
    return True


class Clients:
    def __init__(self, session: Session) -> None:
        self.session = session
        # In memory only, so that the laptop's login and the host's ask once between them.
        self._secrets: dict[str, str | None] = {}
        self._keyring_is_usable = True

    def run(self, resource: Command, view: View) -> Outcome:
        dialogue = self.session.dialogue
        dialogue.progress(resource.reason)
        try:
            if not resource.may_prompt:
                return resource.act(view, executor(self.session, resource.place), self._secret)
            with dialogue.paused():
                return resource.act(view, executor(self.session, resource.place), self._secret)
        except LeftAlone as error:
            return Outcome(resource.id, "left_alone", str(error))
        except HostLost as error:
            if resource.place == "remote":
                raise
            return Outcome(resource.id, "failed", str(error))

    def _secret(self, name: str, variable: str, prompt: str) -> str | None:
        if name not in self._secrets:
            self._secrets[name] = (
                os.environ.get(variable) or self._from_keyring(name) or self.session.dialogue.secret(prompt)
            )
        return self._secrets[name] or None

    def _from_keyring(self, name: str) -> str | None:
        try:
            return keychain.read(name, self.session.dialogue.interactive) if self._keyring_is_usable else None
        except keychain.Unusable as error:
            self._keyring_is_usable = False
            with self.session.dialogue.paused():
                self.session.dialogue.say(f"Not looking for the password there, as {error}.")
            return None
