"""The options and the output that commands share."""

import dataclasses
import functools
import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar, cast

import click

from bootstrap.cli import candidates, setup_argument

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

F = TypeVar("F", bound=Callable[..., Any])


def _note_verbose(context: click.Context, _: click.Parameter, verbose: bool) -> None:
    context.meta["verbose"] = verbose or context.meta.get("verbose", False)


def combined(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Make one decorator for several options, which --help lists in this order."""

    def add(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return add


def gathered(name: str, kind: type["DataclassInstance"], *decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Add options whose values reach the command as one argument, a dataclass with a field for each."""
    keys = {field.name for field in dataclasses.fields(kind)}

    def add(command: F) -> F:
        @functools.wraps(command)
        def gathering(**values: object) -> object:
            own = {key: values.pop(key) for key in keys & values.keys()}
            return command(**values, **{name: kind(**own)})

        return cast(F, combined(*decorators)(gathering))

    return add


verbose = click.option(
    "-v", "--verbose", is_flag=True, expose_value=False, callback=_note_verbose, help="Show what is in order too."
)
only = click.option(
    "--only", type=click.Choice(["laptop", "remote"]), help="One place only. 'laptop' contacts no host."
)
yes = click.option("-y", "--yes", is_flag=True, help="Do not ask for confirmation. Accepts no unknown host key.")
dry_run = click.option("--dry-run", is_flag=True, help="Show the preview, and write nothing.")
output_format = click.option(
    "--format", "output_format", type=click.Choice(["text", "json"]), default="text", help="Default: text."
)
answers_file = click.option("--answers", "answers_file", metavar="FILE", help="Answers as flat YAML or JSON.")
settings = click.option(
    "--set",
    "settings",
    metavar="KEY=VALUE",
    multiple=True,
    shell_complete=candidates.complete_settings,
    help="Give an answer. KEY+=VALUE adds to a list, and KEY-=VALUE takes from it.",
)
unset = click.option(
    "--unset", metavar="KEY", multiple=True, shell_complete=candidates.complete_answers, help="Forget a saved answer."
)
# NAME can be left out. These differ in which setups then fit: a member's, narrowed down by the project, or any.
setup_name = setup_argument.argument("project")
any_setup_name = setup_argument.argument("setup")
setup_name_to_take_back = setup_argument.argument("taking back")
setup_names = click.argument("names", metavar="[NAME]...", nargs=-1, shell_complete=candidates.saved_names)
project = click.option(
    "--project",
    metavar="PROJECT",
    shell_complete=candidates.complete_projects,
    help="A synced project, or 'none'. Default: the one whose folder you are in.",
)
workspace = click.option("--workspace", help="Where a launcher starts pods. Default: the setup's first.")
of_output = combined(output_format, verbose)
of_change = combined(yes, dry_run, only, of_output)
in_place = click.option(
    "--in-place", is_flag=True, help="Change code and packages also under jobs that wait or run, as you could by hand."
)
of_answers = combined(answers_file, settings, unset)
of_setup = combined(of_answers, of_change)


def wait(default: int, help: str) -> Callable[[F], F]:
    help = f"{help} Default: {default}."
    return click.option("--wait", type=click.IntRange(0), default=default, metavar="MINUTES", help=help)


def read_by(rule: Callable[[str], object]) -> Callable[[click.Context, click.Parameter, str | None], object]:
    def convert(_: click.Context, __: click.Parameter, text: str | None) -> object:
        try:
            return None if text is None else rule(text)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return convert


def is_verbose() -> bool:
    return bool(click.get_current_context().meta.get("verbose"))


def show(lines: Iterable[str], err: bool = False) -> None:
    click.echo("\n".join(lines), err=err, color=False if os.environ.get("NO_COLOR") else None)


def show_as(output_format: str, lines: Iterable[str], **document: Any) -> None:
    """Print the lines or, for --format json, the document."""
    from bootstrap.reports import as_json

    show([as_json.document(**document)] if output_format == "json" else lines)
