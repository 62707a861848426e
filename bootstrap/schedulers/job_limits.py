"""The size of a job, and what the site says against it."""

import math
from dataclasses import dataclass

from bootstrap.errors import Refusal
from bootstrap.features.context import Context
from bootstrap.formats import arrays, sizes
from bootstrap.profiles.job_schema import Limits

_MEGABYTES_PER_CPU = 4096
_TEST_MINUTES = 5


@dataclass(frozen=True)
class Request:
    name: str
    minutes: int = 60
    cpus: int = 1
    gpus: int = 0
    # None leaves it to labstrap.
    megabytes: int | None = None
    mail: bool = True
    interactive: bool = False
    has_time_limit: bool = True
    # The part of one GPU, with `gpus` at 1. 0 means whole ones.
    gpu_fraction: float = 0
    is_test: bool = False
    # In place of the setup's answers.
    gpu_model: str = ""
    partition: str = ""
    nodes: int = 1
    # As `formats.arrays` reads it.
    array: str = ""
    # The member's own words for the scheduler, and the subjects, such as time, that they decide in labstrap's place.
    options: tuple[str, ...] = ()
    decided: frozenset[str] = frozenset()
    # Lines of options from the member's script, which a described scheduler passes on as they are.
    lines: tuple[str, ...] = ()

    @property
    def tasks(self) -> list[str]:
        return [str(index) for index in arrays.indexes(self.array)] if self.array else []

    @property
    def memory(self) -> int:
        return self.megabytes or self.cpus * _MEGABYTES_PER_CPU

    @property
    def memory_per_cpu(self) -> int:
        return math.ceil(self.memory / self.cpus)


def of_setup(context: Context) -> Request:
    """For what the profile marks `in_job`."""
    size = context.profile.jobs.in_job
    megabytes = sizes.megabytes(size.memory) if size.memory else None
    return Request("labstrap-setup", sizes.minutes(size.time), size.cpus, size.gpus, megabytes, mail=False)


def gpu_model(context: Context, request: Request) -> str:
    return request.gpu_model or context.answers.text("gpu_type")


def account(context: Context, request: Request) -> str:
    return (context.answers.text("gpu_account") if request.gpus else "") or context.answers.text("account")


def fewest_gpus(context: Context) -> int:
    rules = context.profile.jobs
    return 1 if rules.single_gpu else rules.whole_gpu_nodes.get(context.answers.text("gpu_type"), 1)


def smallest_test(context: Context) -> tuple[int, int]:
    """The minutes and the GPUs of the smallest test job that the site takes."""
    shortest = [sizes.minutes(each.shortest) for each in _limits(context) if each.shortest and not each.interactive]
    needs_gpu = context.answers.text("host") in context.profile.jobs.only_gpus_from
    return max([_TEST_MINUTES, *shortest]), fewest_gpus(context) if needs_gpu else 0


def partition(context: Context, request: Request) -> str:
    """Empty leaves it to the scheduler."""
    debug = context.profile.jobs.debug
    fits = request.gpus <= debug.gpus and not (debug.longest and request.minutes > sizes.minutes(debug.longest))
    named = request.partition or context.answers.text("gpu_partition" if request.gpus else "partition")
    return named or (debug.partition if request.is_test and fits else "")


def seconds(context: Context, request: Request, is_needed: bool) -> int:
    """The time limit, or 0 for none. Where none is needed and none was asked for, it is the site's longest."""
    if is_needed or request.has_time_limit:
        return request.minutes * 60
    limits = (each for each in _limits(context) if each.longest and not each.interactive)
    return min((sizes.minutes(each.longest) * 60 for each in limits), default=0)


def whole_node_note(context: Context, request: Request) -> str:
    cores = context.profile.jobs.whole_cpu_node
    if request.gpus or request.is_test or not cores:
        return ""
    return f"A job with no GPU gets a whole node of {cores} cores here, and the site expects it to use them all."


def require_right_host(context: Context, request: Request) -> None:
    rules, host = context.profile.jobs, context.answers.text("host")
    if advice := (rules.no_gpus_from if request.gpus else rules.only_gpus_from).get(host):
        kind = "GPU jobs" if request.gpus else "jobs with no GPU"
        raise Refusal(f"{kind} cannot be submitted from {host}", next_step=advice)


def objections(context: Context, request: Request, takes_fractions: bool = False) -> list[str]:
    rules, found = context.profile.jobs, []
    memory = request.memory * request.nodes
    is_debugging = rules.debug.partition and partition(context, request) == rules.debug.partition
    for limits in _limits(context):
        if limits.interactive and not request.interactive:
            continue
        shortest = "" if is_debugging else limits.shortest
        breaches = {
            f"at most {limits.longest}": limits.longest and request.minutes > sizes.minutes(limits.longest),
            f"at least {shortest}": shortest and request.minutes < sizes.minutes(shortest),
            f"at most {limits.cpus} CPUs": 0 <= limits.cpus < request.cpus * request.nodes,
            f"at most {limits.gpus} GPUs" if limits.gpus else "no GPU": 0 <= limits.gpus < request.gpus,
            f"at most {limits.memory} of memory": limits.memory and memory > sizes.megabytes(limits.memory),
        }
        found += [f"a job here gets {rule}. {limits.why}".strip() for rule, is_broken in breaches.items() if is_broken]
    per_node = rules.whole_gpu_nodes.get(gpu_model(context, request), 1)
    if request.gpus % request.nodes:
        found.append(
            f"--gpus counts the GPUs of all nodes, and {request.gpus} cannot be shared by {request.nodes} nodes"
        )
    if request.gpus % per_node and not (request.gpus == 1 and rules.single_gpu):
        found.append(
            f"GPUs come by the node here: ask for {'1 or ' if rules.single_gpu else ''}a multiple of {per_node}"
        )
    if request.gpu_fraction and not takes_fractions:
        found.append(
            f"only Run:AI gives a part of a GPU, so --gpus must be a whole number here, not {request.gpu_fraction:g}"
        )
    if request.megabytes and rules.memory == "none":
        found.append("memory comes with the node or the GPU here, so --mem is not allowed")
    return found


def _limits(context: Context) -> list[Limits]:
    return [each for each in context.profile.jobs.limits.values() if context.answers.holds(each.when)]
