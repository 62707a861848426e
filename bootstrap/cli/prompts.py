"""questionary, drawn on stderr, with Ctrl-C and Ctrl-D both meaning stop."""

import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

import questionary
from prompt_toolkit.output import ColorDepth, create_output


def text(message: str, default: str, problem: Callable[[str], str]) -> str:
    return str(_ask(questionary.text, f"{message}:", default=default, validate=lambda typed: problem(typed) or True))


def select(message: str, titles: Mapping[str, str], default: str | None = None) -> str:
    """`titles` maps each value to what is shown for it."""
    choices = [questionary.Choice(title, value) for value, title in titles.items()]
    return str(_ask(questionary.select, message, choices=choices, default=default if default in titles else None))


def confirm(message: str, default: bool) -> bool:
    # Otherwise "y" alone answers, and the Enter after it answers the next question.
    return bool(_ask(questionary.confirm, message, default=default, auto_enter=False))


def _ask(kind: Callable[..., questionary.Question], message: str, **settings: Any) -> Any:
    depth = ColorDepth.MONOCHROME if os.environ.get("NO_COLOR") else None
    try:
        return kind(message, output=create_output(sys.stderr), color_depth=depth, **settings).unsafe_ask()
    except EOFError:
        raise KeyboardInterrupt from None
