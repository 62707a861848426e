"""The options for a job's size, which `job`, `code` and `tunnel` share."""

from collections.abc import Callable

import click

from bootstrap.cli.options import F, read_by
from bootstrap.formats import sizes


def options(usual_time: str) -> Callable[[F], F]:
    every = [
        click.option("--gpus", type=click.IntRange(0, 4096), default=0, help="Default: 0."),
        click.option("--cpus", type=click.IntRange(1, 4096), default=1, help="For each node. Default: 1."),
        click.option(
            "--mem",
            "megabytes",
            callback=read_by(sizes.megabytes),
            metavar="SIZE",
            help="Such as 16G. Default: 4G a CPU.",
        ),
        click.option(
            "--time",
            "minutes",
            callback=read_by(sizes.minutes),
            metavar="TIME",
            help=f"Such as 3h or 08:30:00. Default: {usual_time}.",
        ),
    ]

    def add(command: F) -> F:
        for option in reversed(every):
            command = option(command)
        return command

    return add
