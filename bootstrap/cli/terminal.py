"""The Dialogue of a command that runs in a terminal: progress, previews and questions."""

import contextlib
import os
import sys
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bootstrap.cli.options import is_verbose, show
from bootstrap.dialogue import Dialogue, WantsChange
from bootstrap.facts import Hop
from bootstrap.formats.diffs import printable
from bootstrap.reports import as_text, fleet_text, short_preview
from bootstrap.reports.style import paint, wrapped
from bootstrap.results import Preview, Result

if TYPE_CHECKING:
    from rich.status import Status

# Set by `demo`, whose commands then show short previews although nobody is asked.
TOUR_VARIABLE = "LABSTRAP_TOUR"
_USUAL_WIDTH = 80
# Makes room below, pushes the cursor's line down into it, writes where that was, and puts the cursor back on it.
_ABOVE_CURSOR = "\x1bD\x1b[A\x1b7\r\x1b[L{}\x1b8\x1b[B"


def is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def _can_redraw() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def preview_lines(preview: Preview) -> Iterator[str]:
    return fleet_text.preview(preview) if preview.is_fleet else as_text.preview(preview)


class Terminal(Dialogue):
    def __init__(self, yes: bool = False, as_json: bool = False, is_brief: bool = False) -> None:
        """With `is_brief`, a preview that is asked about is first shown in short."""
        self.interactive = is_interactive()
        self.can_log_in = self.interactive or os.environ.get("SSH_ASKPASS_REQUIRE") == "force"
        self.may_renew = True
        self._yes, self._is_brief = yes, is_brief
        self._may_ask = self.interactive and not yes
        self._as_json = as_json
        self._is_tour = TOUR_VARIABLE in os.environ
        self._spinner: Status | None = None
        self._doing = self._announced = ""

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_spinner()

    def progress(self, text: str) -> None:
        is_new, self._doing = text != self._doing, text
        if not _can_redraw():
            if is_new and not self._is_tour:
                show([printable(f"... {text}")], err=True)
            return
        from rich.console import Console
        from rich.text import Text

        self._spinner = self._spinner or Console(stderr=True).status("")
        self._spinner.update(Text(printable(text)))
        self._spinner.start()

    def rest(self) -> None:
        self._stop_spinner()

    def say(self, text: str) -> None:
        self._stop_spinner()
        show(wrapped(text, 0) if sys.stderr.isatty() else [printable(text)], err=True)

    def say_above_prompt(self, text: str) -> None:
        if not _can_redraw():
            return self.say(text)
        width = os.get_terminal_size(sys.stderr.fileno()).columns or _USUAL_WIDTH
        rows = textwrap.wrap(printable(text), width - 1, break_on_hyphens=False) or [""]
        sys.stderr.write("".join(_ABOVE_CURSOR.format(row) for row in rows))
        sys.stderr.flush()
        return None

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        if self._stop_spinner() and self._doing != self._announced:
            self._announced = self._doing
            self.say(f"{self._doing} ...")
        yield

    def trusts(self, hop: Hop, offered: str, recorded: list[str], published: str) -> bool:
        if not self.interactive:
            return False
        self._stop_spinner()
        if recorded:
            headline = paint(f"The host key of {hop.hostname} has changed.", "red")
            advice = "A reinstalled machine has a new key. If it was not reinstalled, this may be an impostor: say no."
        else:
            headline = paint(f"This is your first login to {hop.hostname}.", "bold")
            advice = (
                "This fingerprint tells the real machine from an impostor. If your lab's guide or the site's web page "
                "shows one, say yes only if it is the same. If you are in doubt, ask whoever runs the machine."
            )
        keys = [*(f"  on record: {each}" for each in recorded), f"  offered:   {offered}"]
        show(["", headline, *keys, *wrapped(f"{advice} {published}".strip(), 0)], err=True)
        return self._ask("Replace the old key with this one?" if recorded else "Trust this key?", default=False)

    def agrees(self, question: str) -> bool:
        self._stop_spinner()
        if not self._may_ask:
            return False
        situation, _, question = question.rpartition(". ")
        show(["", *wrapped(f"{situation}.", 0)] if situation else [""], err=True)
        return self._ask(printable(question), default=False)

    def allows(self, question: str) -> bool:
        return self._yes or self.agrees(question)

    def waits_for(self, request: str, question: str) -> bool:
        self._stop_spinner()
        if not self._may_ask:
            return False
        show(["", *wrapped(request, 0)], err=True)
        return self._ask(question, default=True)

    def secret(self, prompt: str) -> str | None:
        if not self.interactive:
            return None
        from bootstrap.cli import prompts

        self._stop_spinner()
        return prompts.password(printable(prompt))

    def choose(self, question: str, choices: list[str]) -> str:
        if not self._may_ask:
            return choices[0]
        from bootstrap.cli import prompts

        self._stop_spinner()
        return prompts.select(question, {choice: printable(choice) for choice in choices})

    def steps_done(self, steps: list[Result]) -> tuple[list[str], bool]:
        self._stop_spinner()
        show(as_text.steps(steps), err=True)
        if not self._may_ask:
            return [], True
        from bootstrap.cli import prompts

        ways = {
            "all": "All done: log in now",
            "now": "Not all, but try to log in now",
            "later": "Not yet: stop here for now",
        }
        way = prompts.select("How far are you?", ways)
        if way == "later":
            return prompts.tick("Tick what is done already:", {step.id: step.reason for step in steps}), False
        return [step.id for step in steps] if way == "all" else [], True

    def confirm(self, preview: Preview) -> bool:
        self._stop_spinner()
        will_ask = self._may_ask and not preview.is_routine
        is_glance = preview.is_routine and sys.stderr.isatty() and not is_verbose()
        is_short = (will_ask and self._is_brief) or self._is_tour or is_glance
        err = self._as_json or (will_ask and not sys.stdout.isatty())
        show(short_preview.lines(preview) if is_short else preview_lines(preview), err=err)
        if not will_ask:
            return self._yes or preview.is_routine
        from bootstrap.cli import prompts

        changing = {"c": "change an answer"} if preview.is_open else {}
        key = prompts.decide("Go ahead?", ({"d": "show every detail"} if is_short else {}) | changing)
        if key == "d":
            show(preview_lines(preview), err=err)
            key = prompts.decide("Go ahead?", changing)
        if key == "c":
            raise WantsChange
        return key == "y"

    def _ask(self, question: str, default: bool) -> bool:
        from bootstrap.cli import prompts

        return prompts.confirm(question, default)

    def _stop_spinner(self) -> bool:
        spinner, self._spinner = self._spinner, None
        if spinner:
            spinner.stop()
        return spinner is not None
