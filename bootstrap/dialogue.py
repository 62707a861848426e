"""How the engine talks to the user. This base class prints nothing and declines every question, as a check needs."""

import contextlib
from collections.abc import Iterator

from bootstrap.errors import Refusal
from bootstrap.facts import Hop
from bootstrap.results import Preview, Result


class NotConfirmed(Refusal):
    pass


class WantsChange(Exception):
    """At the preview, the person would rather change an answer."""


class Dialogue:
    # There is a terminal to ask on.
    interactive = False
    # ssh can get a password or a code, from the terminal or from an askpass program.
    can_log_in = False
    # A person has called the command, so a certificate may be renewed for it.
    may_renew = False

    def progress(self, text: str) -> None:
        """Say what is going on now."""

    def rest(self) -> None:
        """Stop showing progress."""

    def say(self, text: str) -> None:
        """Show a line that stays."""

    def say_above_prompt(self, text: str) -> None:
        """Show a line that stays, while another program may be waiting at its prompt."""
        self.say(text)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Leave the terminal to a program that may prompt."""
        yield

    def trusts(self, hop: Hop, offered: str, recorded: list[str], published: str) -> bool:
        """Whether the person accepts a host key, given as fingerprints."""
        return False

    def agrees(self, question: str) -> bool:
        """Ask a yes-or-no question that --yes must not answer."""
        return False

    def allows(self, question: str) -> bool:
        """Ask a yes-or-no question that --yes answers."""
        return False

    def waits_for(self, request: str, question: str) -> bool:
        """Show what the person must do elsewhere. Returns whether they say that it is done."""
        return False

    def secret(self, prompt: str) -> str | None:
        return None

    def choose(self, question: str, choices: list[str]) -> str:
        return choices[0]

    def steps_done(self, steps: list[Result]) -> tuple[list[str], bool]:
        """Show a person's open steps. Returns the ids that they say are done, and whether to log in now."""
        return [], True

    def confirm(self, preview: Preview) -> bool:
        return False

    def require_confirmation(self, preview: Preview) -> None:
        if not self.confirm(preview):
            next_step = "" if self.interactive else "To go ahead, add --yes."
            raise NotConfirmed("not confirmed, so nothing was changed", next_step=next_step)
