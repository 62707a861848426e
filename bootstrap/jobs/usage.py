"""What a job has used beside what it asked for, and what to ask for next time."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from bootstrap.formats import sizes
from bootstrap.jobs.status import Task
from bootstrap.schedulers import listed
from bootstrap.schedulers.listed import Accounted

# Advice leaves this much room above what was used. It is given if that saves a good part, or if little was to spare.
_ROOM, _WORTH_SAVING, _NEARLY_ALL = 1.25, 0.7, 0.9
# A shorter job is mostly its start, and has had too few samples.
_SHORTEST_TELLING = 10
_LOW_GPU_LOAD = 50


class Asked(Struct, kw_only=True):
    """CPUs and memory are those of one node. None stands for what was left to the site, or is not reserved."""

    seconds: int | None = None
    nodes: int | None = None
    cpus: int | None = None
    megabytes: int | None = None
    gpus: int | None = None
    gpu_megabytes: int | None = None


class Used(Struct, kw_only=True):
    """Of an array, the most that any task has used. None stands for what was not measured."""

    seconds: int | None = None
    # How many were busy on average, and the peak of memory, on one node.
    cpus: float | None = None
    megabytes: int | None = None
    # How many were at work, their average load, and the peak of memory on one of them.
    gpus: int | None = None
    gpu_percent: int | None = None
    gpu_megabytes: int | None = None
    source: Literal["accounting", "measured"] | None = None


def of_task(task: Task, rounds: Sequence[str], accounted: Accounted) -> Used:
    """Join what the job has measured in each of its rounds with the site's accounting.

    Either may miss a peak between two of its samples, so the larger counts.
    """
    measured = [_numbers(line) for line in rounds]

    def most(name: str) -> int | None:
        return max((numbers[name] for numbers in measured if name in numbers), default=None)

    seconds = task.seconds_used if task.seconds_used is not None else most("seconds")
    # While it runs, its CPU is known up to the last sample.
    sampled_seconds = sum(numbers.get("seconds", 0) for numbers in measured)
    own_cpus = sum(numbers.get("cpu", 0) for numbers in measured) / sampled_seconds if sampled_seconds else None
    accounted_cpus = accounted.cpu_seconds / seconds if seconds and accounted.cpu_seconds else None
    cpus = _largest([own_cpus, accounted_cpus])
    return Used(
        seconds=seconds,
        cpus=None if cpus is None else round(cpus, 2),
        megabytes=max(most("memory") or 0, accounted.megabytes) or None,
        gpus=most("busy_gpus"),
        gpu_percent=most("gpu_load"),
        gpu_megabytes=most("gpu_memory"),
        source="accounting" if any(accounted) else "measured" if measured else None,
    )


def of_tasks(each: Sequence[Used]) -> Used:
    most = {name: _largest(getattr(used, name) for used in each) for name in Used.__struct_fields__ if name != "source"}
    return Used(**most, source=min((used.source for used in each if used.source), default=None))  # type: ignore[arg-type]


def advice(asked: Asked, used: Used, tasks: Sequence[Task], shortest_minutes: int, is_repeated: bool) -> list[str]:
    """List the flags to change. A job that has not done all its work tells only what it has lacked."""
    reasons = {task.reason for task in tasks}
    if listed.OUT_OF_MEMORY in reasons and asked.megabytes:
        return [f"--mem {sizes.shown_megabytes(asked.megabytes * 2)}"]
    if listed.TIME_LIMIT in reasons and asked.seconds:
        return [f"--time {sizes.shown_minutes(asked.seconds // 30)}"]
    if any(task.state != "done" for task in tasks) or (used.seconds or 0) < _SHORTEST_TELLING:
        return []
    flags = []
    minutes = max(_round_minutes((used.seconds or 0) * _ROOM / 60), shortest_minutes)
    if asked.seconds and not is_repeated and _is_worth_it(asked.seconds, used.seconds or 0, minutes * 60):
        flags.append(f"--time {sizes.shown_minutes(minutes)}")
    cpus = _cpus(asked, used)
    flags += [f"--cpus {cpus}"] if cpus else []
    gigabytes = math.ceil((used.megabytes or 0) * _ROOM / 1024)
    # The default memory follows the CPUs.
    if asked.megabytes and used.megabytes and (cpus or _is_worth_it(asked.megabytes, used.megabytes, gigabytes * 1024)):
        flags.append(f"--mem {gigabytes}G")
    if asked.gpus and used.gpus is not None and used.gpus < asked.gpus and (asked.nodes or 1) == 1:
        flags.append(f"--gpus {used.gpus}")
    return flags


def _cpus(asked: Asked, used: Used) -> int:
    """Give a better number of CPUs, or 0. More are advised only where GPUs wait for them."""
    if not asked.cpus or used.cpus is None:
        return 0
    if used.gpus and (used.gpu_percent or 0) < _LOW_GPU_LOAD and used.cpus > asked.cpus * _NEARLY_ALL:
        return asked.cpus * 2
    enough = max(math.ceil(used.cpus * _ROOM), 1)
    return enough if enough <= asked.cpus * _WORTH_SAVING else 0


def _is_worth_it(asked: int, used: int, advised: int) -> bool:
    return advised <= asked * _WORTH_SAVING or (used > asked * _NEARLY_ALL and advised > asked)


def _round_minutes(minutes: float) -> int:
    step = 5 if minutes <= 60 else 30 if minutes <= 600 else 60
    return math.ceil(minutes / step) * step


def _numbers(line: str) -> dict[str, int]:
    found: dict[str, int] = {}
    for name, number in re.findall(r"(\w+)=(\d+)", line):
        found[name] = max(found.get(name, 0), int(number))
    return found


def _largest(numbers: Iterable[float | None]) -> float | None:
    return max((number for number in numbers if number is not None), default=None)
