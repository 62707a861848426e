"""labstrap run"""

import re
import sys
from dataclasses import dataclass

import click

from bootstrap.cli import candidates, options
from bootstrap.cli import sizes as flags
from bootstrap.cli.head_start import head_start
from bootstrap.cli.sizes import Sizes
from bootstrap.formats import sweeps


@dataclass(frozen=True)
class Choices:
    """The options of `run`, apart from the job's sizes."""

    variables: dict[str, str]
    script: str | None
    sweep: dict[str, list[str]]
    after: tuple[str, ...]
    repeat: int | None
    detach: bool
    workspace: str | None
    project: str | None
    yes: bool
    in_place: bool
    output_format: str


def _variables(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    if not all(re.match(r"[A-Za-z_][A-Za-z0-9_]*=", text) for text in texts):
        raise click.BadParameter("write KEY=VALUE, with a KEY of letters, digits and _")
    return dict(text.split("=", 1) for text in texts)


def _sweep(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, list[str]]:
    try:
        return sweeps.read(texts)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


# `rerun` takes these too.
variables = click.option(
    "--env", "variables", multiple=True, callback=_variables, metavar="KEY=VALUE", help="Set a variable."
)
after = click.option(
    "--after",
    multiple=True,
    metavar="ID",
    shell_complete=candidates.complete_job_ids,
    help="Start only when that job has succeeded.",
)
repeat = click.option(
    "--repeat",
    type=click.IntRange(0, 1000),
    metavar="N",
    help="Start again after the time limit or a preemption, up to N times. USR1 warns a program that listens for it.",
)
detach = click.option("-d", "--detach", is_flag=True, help="Return once the job is submitted.")
yes = click.option(
    "-y", "--yes", is_flag=True, help="Send unasked what is huge, private or no project, and replace a module."
)


def require_detached_for_json(output_format: str, is_detached: bool) -> None:
    if output_format == "json" and not is_detached:
        raise click.UsageError("--format json needs --detach, since the job's own output takes its place")


@click.command("run")
@options.setup_name
@click.argument("words", metavar="-- COMMAND", nargs=-1)
@flags.options(
    "1h, but no limit on Run:AI or a machine with no scheduler",
    flags.job_name,
    flags.partition,
    flags.nodes,
    flags.tasks_per_node,
    flags.array,
    flags.own_option,
)
@options.gathered(
    "choices",
    Choices,
    click.option(
        "--sweep",
        multiple=True,
        callback=_sweep,
        metavar="KEY=A,B",
        help="Run a task for each value, which takes the place of {KEY} in the command. Several give each combination.",
    ),
    after,
    repeat,
    variables,
    click.option(
        "--script",
        type=click.Path(exists=True, dir_okay=False),
        help="Your own job script, which gets none of these defaults. What follows -- are its arguments.",
    ),
    detach,
    options.workspace,
    options.project,
    yes,
    options.in_place,
    options.of_output,
)
def command(name: str, words: tuple[str, ...], sizes: Sizes, choices: Choices) -> int:
    """Send the project in this folder, run a command on it as a job, and show its output.

    It exits with the job's own code. Ctrl-C leaves the job running. The job keeps the code and packages as they
    are now, whatever you edit and send later. Fetch what it writes with `labstrap pull`.
    """
    if not (words or choices.script):
        raise click.UsageError("give a command after --, as in: labstrap run NAME -- python train.py")
    # Otherwise the program's own --name or --time would be taken for the job's.
    if words and tuple(sys.argv[-len(words) :]) != words:
        raise click.UsageError("put labstrap's options first, then --, then your command with its own options")
    if choices.sweep and sizes.array:
        raise click.UsageError("--sweep makes an array itself, so leave out --array")
    if unused := sweeps.unused(choices.sweep, [*words, *choices.variables.values()]):
        raise click.UsageError(f"--sweep: the command has no {{{unused[0]}}}, so its values would change nothing")
    require_detached_for_json(choices.output_format, choices.detach)
    # One for the files and the job, and one to look at the environment.
    with head_start([name], sessions=2):
        from bootstrap.cli import running

        return running.run(name, words, sizes, choices)
