"""sbatch's options: which of them matter to labstrap, and what size of job they ask for."""

import contextlib
import math
import re
from collections.abc import Iterable, Sequence

from bootstrap.errors import Refusal
from bootstrap.formats import arrays
from bootstrap.schedulers.own_options import NEXT_PART, OURS, Grammar, Option
from bootstrap.schedulers.request import Size

GRES = "--gres"
GRAMMAR = Grammar(
    {
        "name": ["--job-name -J"],
        "account": ["--account -A"],
        "partition": ["--partition -p"],
        "time": ["--time -t"],
        "nodes": ["--nodes -N"],
        "tasks": ["--ntasks -n", "--ntasks-per-node --tasks-per-node", "--ntasks-per-gpu"],
        "cpus": ["--cpus-per-task -c", "--cpus-per-gpu"],
        "memory": ["--mem", "--mem-per-cpu", "--mem-per-gpu"],
        "gpus": ["--gpus -G", "--gpus-per-node", "--gpus-per-task", "--gpus-per-socket"],
        "array": ["--array -a"],
        # Several of these add up, and only one of their entries may be the GPUs.
        "needs": [GRES],
        "other": [
            *("--mail-user", "--mail-type", "--open-mode", "--signal", "--exclusive", "--clusters --cluster -M"),
            *("--dependency -d", "--kill-on-invalid-dep", "--requeue", "--no-requeue"),
            # The profile may give these too, in another spelling.
            *("--qos -q", "--constraint -C", "--exclude -x", "--nodelist -w", "--licenses -L"),
        ],
        # These make sbatch wait for the job, or print no id.
        "impossible": ["--wait -W", "--test-only", "--quiet -Q"],
        OURS: ["--output -o", "--error -e", "--chdir -D", "--wrap"],
    },
    switches=("--exclusive", "--wait", "--test-only", "--quiet", "--requeue", "--no-requeue"),
    separators=("hetjob", "packjob"),
)
_UNLIMITED = 10**7


def option(flag: str, value: object) -> Option:
    return GRAMMAR.read([f"{flag}={value}"])[0]


def is_gpu(entry: str) -> bool:
    """Tell whether an entry of --gres asks for GPUs. Others, such as gpumem:20g, only begin like one."""
    return _resource(entry) == "gpu"


def gres_entries(options: Iterable[Option]) -> list[str]:
    """Join the entries of several --gres. Of two that name one resource, the later counts."""
    entries: list[str] = []
    for listed in (found.value.split(",") for found in options if found.flag == GRES):
        named = set(map(_resource, listed))
        entries = [entry for entry in entries if _resource(entry) not in named] + listed
    return [entry for entry in entries if entry and entry.lower() != "none"]


def size_of(options: Sequence[Option]) -> Size:
    """Work out what these options ask for. A value that cannot be read is left for sbatch to refuse."""
    parts: list[list[Option]] = [[]]
    for found in options:
        if found.subject == NEXT_PART:
            parts.append([])
        else:
            parts[-1].append(found)
    sizes = [_size_of_part(part) for part in parts]
    if len(sizes) == 1:
        return sizes[0]
    return sizes[0]._replace(
        minutes=max(size.minutes for size in sizes),
        nodes=0,
        tasks=sum(size.tasks for size in sizes),
        cpus=sum(size.cpus for size in sizes),
        gpus=sum(size.gpus for size in sizes),
        megabytes=sum(size.megabytes for size in sizes),
    )


def time(minutes: int) -> str:
    days, rest = divmod(minutes, 24 * 60)
    return f"{f'{days}-' if days else ''}{rest // 60:02}:{rest % 60:02}:00"


def _size_of_part(options: Sequence[Option]) -> Size:
    values = {found.flag: found.value for found in options}

    def number(flag: str) -> int:
        digits = re.match(r"\d+", values.get(flag, ""))
        return int(digits[0]) if digits else 0

    nodes, tasks, tasks_per_node = number("--nodes"), number("--ntasks"), number("--ntasks-per-node")
    if tasks and tasks_per_node and not nodes:
        nodes = math.ceil(tasks / tasks_per_node)
    least_nodes = nodes or 1
    tasks = tasks or (tasks_per_node or 1) * least_nodes
    gres = ",".join(entry.partition("gpu")[2][1:] or "1" for entry in gres_entries(options) if is_gpu(entry))
    # By each way to ask for GPUs, how many times it counts.
    ways = [
        (values.get("--gpus"), 1),
        (values.get("--gpus-per-node") or gres, least_nodes),
        (values.get("--gpus-per-task"), tasks),
        (values.get("--gpus-per-socket"), least_nodes * (number("--sockets-per-node") or 1)),
    ]
    text, times = next(((text, times) for text, times in ways if text), ("", 0))
    model, gpus = _gpus(text or "")
    gpus *= times
    if not number("--ntasks"):
        tasks = number("--ntasks-per-gpu") * gpus or tasks
    cpus = number("--cpus-per-gpu") * gpus or (number("--cpus-per-task") or 1) * tasks
    memory_times = {"--mem": least_nodes, "--mem-per-cpu": cpus, "--mem-per-gpu": gpus}
    return Size(
        name=" ".join(values.get("--job-name", "").split()),
        minutes=_minutes(values.get("--time", "")),
        nodes=nodes,
        tasks=tasks,
        cpus=cpus,
        gpus=gpus,
        megabytes=max(_megabytes(values.get(flag, "")) * times for flag, times in memory_times.items()),
        gpu_model=model,
        partition=values.get("--partition", ""),
        array=_array(values.get("--array", "")),
    )


def _resource(entry: str) -> str:
    return re.split("[:=]", re.sub("^gres[:/]", "", entry))[0]


def _gpus(text: str) -> tuple[str, int]:
    """Read a list such as 2, a100 or a100:2,v100:1 as its first model and its number of GPUs."""
    models, total = [], 0
    for entry in filter(None, text.split(",")):
        model, _, number = entry.rpartition(":")
        models.append(model if number.isdecimal() else entry)
        total += int(number) if number.isdecimal() else 1
    return "".join(models[:1]), total


def _minutes(text: str) -> int:
    """Read M, M:S, H:M:S, D-H, D-H:M or D-H:M:S, with any number of digits in each part."""
    if text.lower() in ("-1", "infinite", "unlimited"):
        return _UNLIMITED
    if not re.fullmatch(r"(\d+-)?\d+(:\d+){0,2}", text):
        return 0
    days, dash, rest = text.rpartition("-")
    parts = [int(part) for part in rest.split(":")]
    units = (3600, 60, 1) if dash or len(parts) == 3 else (60, 1)
    seconds = int(days or 0) * 86400 + sum(part * unit for part, unit in zip(parts, units, strict=False))
    return math.ceil(seconds / 60) or _UNLIMITED


def _megabytes(text: str) -> int:
    with contextlib.suppress(ValueError):
        number, unit = re.split(r"(?<=\d)(?=\D|$)", text.upper(), maxsplit=1)
        return math.ceil(int(number) * 1024.0 ** ("KMGT".index(unit[:1] or "M") - 1))
    return 0


def _array(text: str) -> str:
    try:
        return text and arrays.checked(text)
    except ValueError as error:
        raise Refusal(f"--array: {error}", next_step="Correct it.") from None
