"""Resources that are applied by running a client, on the laptop or the host alike."""

from collections.abc import Callable
from typing import ClassVar

from bootstrap import locations
from bootstrap.resources.base import Resource, Route, Trace, View
from bootstrap.transport.executor import Executor
from bootstrap.transport.shell_library import Library
from bootstrap.writer import Outcome

BIN = ".local/bin"
# Where clients are, even if a timer's bare PATH does not say so.
PATH = f'PATH="$PATH:$HOME/{BIN}:/usr/local/bin:/opt/homebrew/bin"'
BOUNDED = Library(__file__, "clients.sh").text
DISPLACE = locations.bundled("playbooks") / "shell/displace.sh"

# Takes a secret's name in the keyring, its environment variable and a prompt. None if nobody can give it.
SecretSource = Callable[[str, str, str], str | None]


class Command(Resource, frozen=True, kw_only=True):
    usual_route: ClassVar[Route] = "client"
    role = "command"
    awaits_needs = True
    has_claims = False

    def act(self, view: View, executor: Executor, secret: SecretSource) -> Outcome:
        return executor.apply(self.item(view))

    def trace(self, view: View) -> Trace:
        return super().trace(view) if self.look() in view.seen else Trace()
