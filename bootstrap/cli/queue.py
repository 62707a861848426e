"""labstrap queue"""

from collections.abc import Sequence

import click

from bootstrap.cli import options
from bootstrap.cli.head_start import head_start


@click.command("queue")
@options.setup_names
@click.option("-a", "--all", "is_whole", is_flag=True, help="List every job on record, and every task of a sweep.")
@options.of_output
def command(names: Sequence[str], is_whole: bool, output_format: str) -> int:
    """Show your live and recent jobs, their time used and left, why one waits or has died, and the free GPUs.

    With no NAME it asks all your setups, and prompts for no login.
    """
    with head_start(names):
        from bootstrap.cli.terminal import Terminal
        from bootstrap.formats.diffs import printable
        from bootstrap.jobs import queues
        from bootstrap.reports import job_text
        from bootstrap.reports.style import paint

        with Terminal() as terminal:
            found = queues.of_setups(names, terminal, is_whole)
    lines: list[str] = []
    for each in found:
        lines += [*([""] if lines else []), paint(each.setup, "bold")] if len(found) > 1 else []
        lines += job_text.queue(each.setup, each.jobs, each.gpus, is_whole) if each.jobs or not each.problem else []
        lines += map(printable, [f"Not known: {each.problem}", each.next_step]) if each.problem else []
    options.show_as(
        output_format,
        lines,
        jobs=[job for each in found for job in each.jobs],
        gpus=[{"setup": each.setup, **gpus._asdict()} for each in found for gpus in each.gpus],
        unknown=[
            {"setup": each.setup, "problem": each.problem, "next": each.next_step} for each in found if each.problem
        ],
    )
    return 3 if any(each.problem for each in found) else 0
