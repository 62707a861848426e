"""The `labstrap` command. A subcommand's module is imported only when it runs."""

import gc
import importlib
import itertools
import os
import signal
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from bootstrap import __version__, locations
from bootstrap.cli import overview
from bootstrap.cli.overview import COMMANDS
from bootstrap.errors import Refusal

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

REFUSED, INTERNAL_ERROR, INTERRUPTED = 2, 70, 130
_BROKEN_PIPE = 141
_ON_NATIVE_WINDOWS = ("setup", "check", "undo", "remove", "list", "sites", "profile", "roster")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"bootstrap.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        overview.write(formatter)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        from click.shell_completion import CompletionItem

        # A group's own method would import every command for its summary.
        names = [CompletionItem(name, help=text) for name, text in COMMANDS.items() if name.startswith(incomplete)]
        return [*names, *click.Command.shell_complete(self, ctx, incomplete)]

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        from bootstrap.cli import setup_argument

        if not (args[0] in COMMANDS or args[0].startswith("-") or ctx.resilient_parsing):
            raise overview.unknown(args[0], args[1:])
        name, command, words = super().resolve_command(ctx, args)
        return name, command, setup_argument.with_name(command, ctx, words) if command else words


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="labstrap")
@click.option("-v", "--verbose", is_flag=True, help="Show what is in order too, and tracebacks.")
@click.pass_context
def labstrap(context: click.Context, verbose: bool) -> None:
    """Your lab's onboarding page, as a program. New here? Run `labstrap setup`."""
    context.meta["verbose"] = verbose
    if locations.is_native_windows() and context.invoked_subcommand not in _ON_NATIVE_WINDOWS:
        raise Refusal(f"on Windows, `labstrap {context.invoked_subcommand}` needs WSL", next_step=locations.GET_WSL)


def main() -> None:
    # Importing makes many objects and no garbage.
    gc.set_threshold(50_000)
    for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
        # Leave a signal alone that nohup has set to be ignored.
        if signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    if "_LABSTRAP_COMPLETE" in os.environ:
        from bootstrap.cli import tab_key

        tab_key.register()
    code = run(sys.argv[1:])
    # Spares the last collection, of objects that are about to go anyway.
    gc.freeze()
    sys.exit(code)


def run(words: Sequence[str]) -> int:
    # What follows -- is a job's own command.
    arguments = list(itertools.takewhile(lambda word: word != "--", words))
    try:
        return int(labstrap.main(words, "labstrap", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return REFUSED
    except click.ClickException as error:
        command = error.ctx.command_path if isinstance(error, click.UsageError) and error.ctx else "labstrap"
        next_step = f"See: {command} --help"
        if isinstance(error, click.NoSuchOption) and command in ("labstrap run", "labstrap job"):
            next_step = f"If it is meant for your program, put -- before the program's name. {next_step}"
        return _fail(arguments, REFUSED, [error.format_message()], next_step)
    except Refusal as refusal:
        return _fail(arguments, refusal.exit_code, refusal.problems, refusal.next_step)
    except (KeyboardInterrupt, click.Abort):
        return _fail(arguments, INTERRUPTED, ["interrupted"], "Run the same command again to go on.")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except Exception as error:
        if {"-v", "--verbose"} & set(arguments):
            import traceback

            traceback.print_exc()
        if isinstance(error, OSError) and error.strerror:
            where = f"{error.filename}: " if error.filename else ""
            next_step = "Check that the path exists, that you may use it, and that its disk has room. Then try again."
            return _fail(arguments, REFUSED, [f"{where}{error.strerror}"], next_step)
        problem = f"internal error: {type(error).__name__}: {error}"
        return _fail(arguments, INTERNAL_ERROR, [problem], "Run it again with -v, and report what it prints.")


def _fail(arguments: Sequence[str], code: int, problems: Sequence[str], next_step: str) -> int:
    from bootstrap.formats.diffs import printable
    from bootstrap.reports.style import wrapped

    for text in filter(None, [*(f"labstrap: {problem}" for problem in problems), next_step]):
        # A terminal would break a long line within a word, and a program expects it whole.
        click.echo("\n".join(wrapped(text, 0)) if sys.stderr.isatty() else printable(text), err=True)
    if "--format=json" in arguments or ("--format", "json") in itertools.pairwise(arguments):
        from bootstrap.reports import as_json

        click.echo(as_json.document(results=[], error={"problems": list(problems), "next": next_step}))
    return code
