"""The options that describe a job, which `run`, `shell`, `job`, `code` and `tunnel` share."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import click

from bootstrap.cli.options import F, gathered, read_by
from bootstrap.formats import arrays, sizes

if TYPE_CHECKING:
    from bootstrap.features.context import Context
    from bootstrap.schedulers.request import Request

_MOST = 4096
_NAME = r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}"
_ONE_PER_GPU = "gpu"


class Gpus(NamedTuple):
    """A number of whole GPUs, or a fraction of one."""

    number: int
    fraction: float = 0
    model: str = ""


@dataclass(frozen=True)
class Sizes:
    """What the flags say of a job. None stands for a flag that was not given."""

    gpus: Gpus | None = None
    cpus: int | None = None
    megabytes: int | None = None
    minutes: int | None = None
    partition: str | None = None
    nodes: int | None = None
    tasks_per_node: str | None = None
    array: str | None = None
    job_name: str | None = None
    own_options: tuple[str, ...] = ()

    @property
    def given(self) -> frozenset[str]:
        """The subjects that these flags decide."""
        values = {
            "gpus": self.gpus,
            "cpus": self.cpus,
            "memory": self.megabytes,
            "time": self.minutes,
            "partition": self.partition,
            "nodes": self.nodes,
            "tasks": self.tasks_per_node,
            "array": self.array,
            "name": self.job_name,
        }
        return frozenset(subject for subject, value in values.items() if value is not None)

    def request(self, context: "Context", name: str, minutes: int = 60, gpus: int | None = None) -> "Request":
        """Make the request. The arguments are the defaults, and that of the GPUs is otherwise the member's answer."""
        from bootstrap.schedulers import job_limits, own_options
        from bootstrap.schedulers.request import Request

        asked = self.gpus or Gpus(job_limits.everyday_gpus(context) if gpus is None else gpus)
        has_task_per_gpu = self.tasks_per_node == _ONE_PER_GPU
        return Request(
            name=self.job_name or name,
            minutes=self.minutes or minutes,
            cpus=self.cpus or 1,
            gpus=asked.number,
            megabytes=self.megabytes,
            nodes=self.nodes or 1,
            tasks_per_node=1 if has_task_per_gpu else int(self.tasks_per_node or 1),
            has_task_per_gpu=has_task_per_gpu,
            gpu_fraction=asked.fraction,
            gpu_model=asked.model,
            partition=self.partition or "",
            array=self.array or "",
            given=self.given,
            options=tuple(word for text in self.own_options for word in own_options.of_flag(text)),
            has_time_limit=self.minutes is not None,
        )


def _gpus(text: str) -> Gpus:
    model, _, amount = text.rpartition(":")
    if re.fullmatch(f"({_NAME})?", model):
        if re.fullmatch(r"0?\.\d\d?", amount) and float(amount):
            return Gpus(1, float(amount), model)
        if re.fullmatch(r"\d{1,9}", amount) and int(amount) <= _MOST:
            return Gpus(int(amount), model=model if int(amount) else "")
    whole = f"a whole number from 0 to {_MOST}"
    raise ValueError(f"'{text}' is neither {whole}, nor a part of one GPU from 0.01 to 0.99, nor MODEL:NUMBER")


def _name(text: str) -> str:
    if not re.fullmatch(_NAME, text):
        raise ValueError(f"'{text}' is not a name of up to 64 letters, digits and . _ + -")
    return text


def _minutes(text: str) -> int:
    if (number := text.strip()).isdecimal():
        raise ValueError(f"'{text}' has no unit; write {number}h for hours, or {number}m for minutes")
    return sizes.minutes(text)


def _tasks(text: str) -> str:
    if text.lower() in (_ONE_PER_GPU, "gpus"):
        return _ONE_PER_GPU
    if not (re.fullmatch(r"[1-9]\d{0,3}", text) and int(text) <= _MOST):
        raise ValueError(f"'{text}' is neither a number from 1 to {_MOST}, nor the word {_ONE_PER_GPU}")
    return text


def options(usual_time: str, *further: Callable[[F], F]) -> Callable[[F], F]:
    """Add the usual flags and these further ones. The command gets them all as `sizes`."""
    gpus_help = "Such as 2 or a100:2. On Run:AI also a part of one, such as 0.5. Default: the answer gpus, or 0."
    memory_help = "Such as 16G. Default: 4G a CPU."
    time_help = f"Such as 3h or 08:30:00. Default: {usual_time}."
    return gathered(
        "sizes",
        Sizes,
        click.option("--gpus", callback=read_by(_gpus), metavar="NUMBER", help=gpus_help),
        click.option("--cpus", type=click.IntRange(1, _MOST), help="For each node. Default: 1 for each task."),
        click.option("--mem", "megabytes", callback=read_by(sizes.megabytes), metavar="SIZE", help=memory_help),
        click.option("--time", "minutes", callback=read_by(_minutes), metavar="TIME", help=time_help),
        *further,
    )


job_name = click.option("--name", "job_name", callback=read_by(_name), help="The job's name. Default: the project's.")
partition = click.option(
    "--partition",
    callback=read_by(lambda text: ",".join(map(_name, text.split(",")))),
    metavar="NAME",
    help="The queue or, on Run:AI, the node pool. Default: the setup's.",
)
nodes = click.option("--nodes", type=click.IntRange(1, _MOST), help="On Slurm and LSF. Default: 1.")
tasks_per_node = click.option(
    "--tasks-per-node",
    callback=read_by(_tasks),
    metavar="NUMBER|gpu",
    help="On Slurm: how often the command starts on each node. `gpu` starts it once for each GPU. Default: 1.",
)
array = click.option(
    "--array",
    callback=read_by(arrays.checked),
    metavar="INDEXES",
    help="Such as 0-9: one task for each, which finds its own in LABSTRAP_TASK_ID.",
)
own_option = click.option(
    "--option",
    "own_options",
    multiple=True,
    metavar="TEXT",
    help="For the scheduler itself, as in --option=--qos=long.",
)
