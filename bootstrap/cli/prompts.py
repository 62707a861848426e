"""questionary, drawn on stderr, with Ctrl-C and Ctrl-D both meaning stop."""

import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

import questionary
from prompt_toolkit.output import ColorDepth, create_output

from bootstrap.reports.style import wrapped


def text(message: str, default: str, problem: Callable[[str], str], help: str = "") -> str:
    settings = {"default": default, "validate": lambda typed: problem(typed) or True}
    return str(_ask(questionary.text, f"{message}:", instruction=help and f"{_below(help)}\n  >", **settings))


def select(message: str, titles: Mapping[str, str], default: str | None = None, help: str = "") -> str:
    """`titles` maps each value to what is shown for it."""
    choices = [questionary.Choice(title, value) for value, title in titles.items()]
    settings = {"default": default if default in titles else None, "instruction": _below(help) if help else None}
    return str(_ask(questionary.select, message, choices=choices, **settings))


def password(message: str) -> str:
    return str(_ask(questionary.password, f"{message}:"))


def tick(message: str, titles: Mapping[str, str]) -> list[str]:
    choices = [questionary.Choice(title, value) for value, title in titles.items()]
    return list(_ask(questionary.checkbox, message, choices=choices))


def confirm(message: str, default: bool, help: str = "") -> bool:
    # Otherwise "y" alone answers, and the Enter after it answers the next question.
    instruction = f"{_below(help)}\n  {'(Y/n)' if default else '(y/N)'} " if help else None
    return bool(_ask(questionary.confirm, message, default=default, auto_enter=False, instruction=instruction))


def _below(help: str) -> str:
    return "".join(f"\n{line}" for line in wrapped(help, 2))


def _ask(kind: Callable[..., questionary.Question], message: str, **settings: Any) -> Any:
    depth = ColorDepth.MONOCHROME if os.environ.get("NO_COLOR") else None
    try:
        return kind(message, output=create_output(sys.stderr), color_depth=depth, **settings).unsafe_ask()
    except EOFError:
        raise KeyboardInterrupt from None
