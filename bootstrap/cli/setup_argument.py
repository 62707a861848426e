"""The argument NAME, which can be left out where only one setup fits.

click gives words to arguments by position. So before it reads a command line that lacks the name, a word that stands
for none is put in its place, and the setup is chosen just before the command runs.
"""

import functools
import os
import re
import shlex
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

import click

from bootstrap import locations
from bootstrap.errors import Refusal

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from bootstrap.projects.usual import Fitting

F = TypeVar("F", bound=Callable[..., Any])
# What a command acts on: a member's project, a whole setup of any kind, or a whole setup that it takes back.
Subject = Literal["project", "setup", "taking back"]

# No command line can hold this word.
_LEFT_OUT = "\0"
# How alike a word and a setup's name are when one letter in four differs.
_SLIP = 0.75


class SetupArgument(click.Argument):
    def __init__(self, declarations: Sequence[str], subject: Subject, folder: str, **settings: Any) -> None:
        super().__init__(declarations, **settings)
        self.subject = subject
        self.folder = folder

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        """Offer the setups' names or, if none begins so, what may stand first when the name is left out."""
        from click.shell_completion import CompletionItem

        from bootstrap.state import outlines

        names = [CompletionItem(name) for name in outlines.names() if name.startswith(incomplete)]
        following = _arguments(ctx.command)[1:2]
        others = following[0].shell_complete(ctx, incomplete) if following else []
        # A shell offers either words or files.
        return [*names, *(each for each in others if each.type == "plain" or not names)]

    def fitting(self, context: click.Context) -> "Fitting":
        from bootstrap.projects import usual
        from bootstrap.state import outlines

        setups = outlines.of_all()
        if self.subject == "project" and (members := [each for each in setups if not each.is_fleet]):
            return usual.fitting(members, context.params.get(self.folder), context.params.get("project"))
        return usual.Fitting([each.name for each in setups if not each.is_further_host])


def argument(
    subject: Subject, folder: str = "", is_needed: Callable[[dict[str, Any]], bool] = lambda _: True
) -> Callable[[F], F]:
    """Add NAME. `folder` is the command's parameter that may give the project's folder on the laptop.

    Where `is_needed` finds that the other parameters call for no setup, a name that is left out stays empty.
    """

    def add(command: F) -> F:
        @functools.wraps(command)
        def naming(name: str, **values: object) -> object:
            if name == _LEFT_OUT:
                name = _choose(click.get_current_context()) if is_needed(values) else ""
            return command(name=name, **values)

        declare = click.argument("name", cls=SetupArgument, metavar="[NAME]", subject=subject, folder=folder)
        return cast(F, declare(naming))

    return add


def with_name(command: click.Command, context: click.Context, words: list[str]) -> list[str]:
    """Give the words that follow a command, with a stand-in for NAME if they lack it."""
    if isinstance(command, click.Group):
        inner = command.get_command(context, words[0]) if words else None
        return [words[0], *with_name(inner, context, words[1:])] if inner else words
    if not _argument_of(command):
        return words
    given = _before_dashes(command, words)
    if given and "--" not in words and not context.resilient_parsing:
        _refuse_bare_command(command, given[0])
    # While Tab is pressed on the first word, it may yet become a name.
    is_open = context.resilient_parsing and not given and "--" not in words
    return words if is_open or (given and _begins_with_name(command, given)) else [_LEFT_OUT, *words]


def meant(context: click.Context) -> list[str]:
    """List the setups that a half-typed command may be about. It prints nothing."""
    name, declared = context.params.get("name"), _argument_of(context.command)
    if name and name != _LEFT_OUT:
        return [name]
    try:
        return declared.fitting(context).names if declared else []
    except Refusal:
        return []


def _arguments(command: click.Command) -> list[click.Argument]:
    return [each for each in command.params if isinstance(each, click.Argument)]


def _argument_of(command: click.Command) -> SetupArgument | None:
    return next((each for each in command.params if isinstance(each, SetupArgument)), None)


def _is_after_dashes(argument: click.Argument) -> bool:
    return "-- " in (argument.metavar or "")


def _before_dashes(command: click.Command, words: list[str]) -> list[str]:
    """List the words before -- that are neither an option nor its value."""
    options = [each for each in command.params if isinstance(each, click.Option)]
    only_options = click.Command(None, params=[*options])
    # What is wrong with an option is reported when the command line is really read.
    context = click.Context(only_options, ignore_unknown_options=True, resilient_parsing=True)
    rest = only_options.make_parser(context).parse_args(words[: words.index("--")] if "--" in words else [*words])[1]
    return [word for word in rest if not word.startswith("-")]


def _begins_with_name(command: click.Command, given: list[str]) -> bool:
    """Tell whether the first word is a setup's name, or was meant to be one."""
    from bootstrap.state import outlines

    word, names = given[0], outlines.names()
    could_be_name = re.fullmatch(r"[a-z0-9_-]+", word)
    if _is_name(word, names) or (could_be_name and not names):
        return True
    others = [each for each in _arguments(command)[1:] if not _is_after_dashes(each)]
    takes_more = any(each.nargs < 0 for each in others)
    # A command that takes stray words does so to say something about them.
    expects_strays = command.context_settings.get("allow_extra_args") and not could_be_name
    if len(given) > len(others) and not (takes_more or expects_strays):
        return True
    return len(given) > sum(each.required for each in others) and _is_slip(word, names) and not os.path.lexists(word)


def _refuse_bare_command(command: click.Command, word: str) -> None:
    """Explain `run python train.py`. Running it would turn each mistyped name into a job."""
    from bootstrap.state import outlines

    if any(map(_is_after_dashes, _arguments(command)[1:2])):
        names = outlines.names()
        if names and not (_is_name(word, names) or _is_slip(word, names)):
            next_step = f"If it is your command, put -- before it: labstrap {command.name} -- {shlex.quote(word)} ..."
            raise Refusal(f"there is no setup named '{word}'. You have: {', '.join(names)}", next_step=next_step)


def _is_name(word: str, names: list[str]) -> bool:
    # A setup whose record was lost still has its ssh entry.
    return word in names or os.path.exists(f"{locations.home()}/.ssh/labstrap/{word}.conf")


def _is_slip(word: str, names: list[str]) -> bool:
    import difflib

    as_long = [name for name in names if abs(len(name) - len(word)) < 2]
    return "/" not in word and bool(difflib.get_close_matches(word.lower(), as_long, cutoff=_SLIP))


def _choose(context: click.Context) -> str:
    from bootstrap.state import outlines

    declared = _argument_of(context.command)
    assert declared
    names, reason = declared.fitting(context)
    if not names:
        raise Refusal("you have no setup yet", next_step="Make one with: labstrap setup")
    naming = f"Put its name after the command, as in: {context.command_path} {names[0]}"
    naming += " ..." if _arguments(context.command)[1:] else ""
    if len(names) > 1:
        raise Refusal(f"which setup do you mean? These fit: {', '.join(names)}", next_step=naming)
    if declared.subject == "taking back" and context.params.get("yes"):
        raise Refusal("with --yes you would not see which setup is taken back", next_step=naming)
    if declared.subject == "taking back" or len(outlines.names()) > 1:
        click.echo(f"Using the setup {names[0]}{f', {reason}' if reason else ''}.", err=True)
    return names[0]
