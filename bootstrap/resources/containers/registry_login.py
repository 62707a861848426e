"""A login to a container registry."""

import re
import shlex
from typing import Self

from bootstrap.formats import quoting
from bootstrap.resources.base import Finding, Reversal, Trace, View, missing
from bootstrap.resources.command import BOUNDED, PATH, Command, SecretSource
from bootstrap.resources.containers.client import FILE, Client
from bootstrap.transport.executor import Executor
from bootstrap.transport.queries import Query
from bootstrap.writer import LeftAlone, Outcome

PASSWORD = "LABSTRAP_REGISTRY_PASSWORD"
_ROUND_TRIP = """printf '{{"ServerURL":"https://labstrap.invalid","Username":"test","Secret":"test"}}' |
  bounded 15 {helper} store && printf https://labstrap.invalid | bounded 15 {helper} erase"""


class RegistryLogin(Command, frozen=True, kw_only=True, tag="registry_login"):
    client: Client
    user: str

    nested = True

    def queries(self) -> list[Query]:
        return [self.client.look(), self.client.stores()]

    def compare(self, view: View) -> Finding:
        client = self.client
        try:
            if self._is_logged_in(view):
                return Finding("ok", f"{client.tool} has a login for {client.registry}")
        except LeftAlone as error:
            return view.by_hand(f"{client.config} was left alone: {error}", "Correct that in the file")
        return missing(
            f"log in to {client.registry} as {self.user}", detail=f"{client.tool} has no login for {client.registry}"
        )

    def act(self, view: View, executor: Executor, secret: SecretSource) -> Outcome:
        client, store = self.client, self.client.named_store(view)
        if not store and client.choice != FILE:
            return Outcome(
                self.id, "left_alone", "no credential store is set, so the password would be stored in base64"
            )
        if (
            store
            and (
                test := executor.run(
                    f"{PATH}\n{BOUNDED}\n{_ROUND_TRIP.format(helper=quoting.sh(f'docker-credential-{store}'))}"
                )
            ).status
        ):
            return Outcome(
                self.id, "left_alone", f"docker-credential-{store} cannot store a password ({test.text or 'no answer'})"
            )
        password = secret(f"{self.user}@{client.registry}", PASSWORD, f"Password of {self.user} at {client.registry}")
        if password is None:
            return Outcome(self.id, "left_alone", f"it needs the password, from a terminal, the keyring or {PASSWORD}")
        login = f"{client.command('login')} --password-stdin {shlex.join(['--username', self.user, client.registry])}"
        done = executor.run(f"export {PATH}\numask 077\nprintf %s {quoting.sh(password)} | {login}", 90)
        if not done.status:
            return Outcome(self.id, "changed")
        # After a 401, docker tries plain HTTP and reports that failure instead.
        is_refused = re.search(r"401|400 Bad Request|unauthorized|invalid username", done.text, re.IGNORECASE)
        said = (
            f"{client.registry} refused the password of {self.user}"
            if is_refused
            else done.text.replace(password, "****")
        )
        return Outcome(self.id, "failed", said)

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        script = f"export {PATH}\n{self.client.command('logout')} {quoting.sh(self.client.registry)}"
        return (
            Reversal(f"log out of {self.client.registry}", self.as_item("script", script=script))
            if self._is_logged_in(view)
            else None
        )

    def signature(self) -> object:
        return self.client.registry, self.user

    def identity(self) -> tuple[str, ...]:
        return *super().identity(), self.client.registry

    def claims(self) -> dict[str, object]:
        return {f"registry:{self.client.config}:{self.client.registry}": True}

    def _is_logged_in(self, view: View) -> bool:
        store = self.client.named_store(view)
        return self.client.states(view).get(store) == "+" if store else self.client.is_in_file(view)
