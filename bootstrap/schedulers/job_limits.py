"""What the site and the setup say of a job: its account, partition and usual memory, and the limits on its size."""

from msgspec import structs

from bootstrap.errors import Refusal
from bootstrap.features.context import Context
from bootstrap.formats import sizes
from bootstrap.formats.wording import counted
from bootstrap.profiles.job_schema import Limits
from bootstrap.schedulers.request import Request, Size

_MEGABYTES_PER_CPU = 4096
_TEST_MINUTES = 5


def of_setup(context: Context) -> Request:
    """Make the request for what the profile marks `in_job`."""
    size = context.profile.jobs.in_job
    megabytes = sizes.megabytes(size.memory) if size.memory else None
    return Request("labstrap-setup", sizes.minutes(size.time), size.cpus, size.gpus, megabytes, mail=False)


def size_of(context: Context, request: Request) -> Size:
    """Work out the size of a request from labstrap's flags and defaults alone."""
    cpus = request.cpus * request.nodes
    return Size(
        name=request.name,
        minutes=request.minutes,
        nodes=request.nodes,
        tasks=request.nodes,
        cpus=cpus,
        gpus=request.gpus,
        megabytes=request.megabytes * request.nodes if request.megabytes else usual_memory(context, request, cpus),
        gpu_fraction=request.gpu_fraction,
        gpu_model=request.gpu_model,
        partition=request.partition,
        array=request.array,
    )


def usual_memory(context: Context, request: Request, cpus: int) -> int:
    """Give labstrap's default for so many CPUs in megabytes, which is never more than the site allows."""
    if context.profile.jobs.memory == "none":
        return 0
    allowed = (sizes.megabytes(limits.memory) for limits in _limits(context, request) if limits.memory)
    return min([cpus * _MEGABYTES_PER_CPU, *allowed])


def everyday_gpus(context: Context) -> int:
    """Give the number of GPUs that the member has said they usually need."""
    answer = context.answers.text("gpus")
    return int(answer) if answer.isdecimal() else 0


def gpu_model(context: Context, asked: Request | Size) -> str:
    return asked.gpu_model or context.answers.text("gpu_type")


def account(context: Context, size: Size) -> str:
    return (context.answers.text("gpu_account") if size.gpus else "") or context.answers.text("account")


def fewest_gpus(context: Context) -> int:
    rules = context.profile.jobs
    return 1 if rules.single_gpu else rules.whole_gpu_nodes.get(context.answers.text("gpu_type"), 1)


def gpus_for_each_person(context: Context, request: Request) -> int | None:
    """Give the most GPUs that all of a member's jobs may have together. It is None if there is no limit."""
    return min((each.gpus for each in _limits(context, request) if each.together and each.gpus >= 0), default=None)


def smallest_test(context: Context) -> tuple[int, int]:
    """Give the minutes and the GPUs of the smallest test job that the site takes."""
    shortest = [sizes.minutes(limits.shortest) for limits in _limits(context, Request("test")) if limits.shortest]
    needs_gpu = context.answers.text("host") in context.profile.jobs.only_gpus_from
    return max([_TEST_MINUTES, *shortest]), fewest_gpus(context) if needs_gpu else 0


def fits_debugging(context: Context, size: Size) -> bool:
    debug = context.profile.jobs.debug
    return size.gpus <= debug.gpus and not (debug.longest and size.minutes > sizes.minutes(debug.longest))


def partition(context: Context, request: Request, size: Size) -> str:
    """Choose the partition. An empty one leaves it to the scheduler."""
    named = size.partition or context.answers.text("gpu_partition" if size.gpus else "partition")
    is_trial = request.is_test and fits_debugging(context, size)
    return named or (context.profile.jobs.debug.partition if is_trial else "")


def seconds(context: Context, request: Request) -> int:
    """Give the time limit where a scheduler needs none: the one asked for, or else the site's longest, or 0."""
    if request.has_time_limit:
        return request.minutes * 60
    return min(
        (sizes.minutes(limits.longest) * 60 for limits in _limits(context, request) if limits.longest), default=0
    )


def whole_node_note(context: Context, request: Request, size: Size) -> str:
    cores = context.profile.jobs.whole_cpu_node
    if size.gpus or request.is_test or not cores:
        return ""
    return f"A job with no GPU gets a whole node of {cores} cores here, and the site expects it to use them all."


def require_right_host(context: Context, size: Size) -> None:
    rules, host = context.profile.jobs, context.answers.text("host")
    if advice := (rules.no_gpus_from if size.gpus else rules.only_gpus_from).get(host):
        kind = "GPU jobs" if size.gpus else "jobs with no GPU"
        raise Refusal(f"{kind} cannot be submitted from {host}", next_step=advice)


def objections(
    context: Context, request: Request, size: Size, takes_fractions: bool = False, waits_for_gpus: bool = False
) -> list[str]:
    """List what the site says against a job of this size."""
    rules, found = context.profile.jobs, []
    is_debugging = bool(rules.debug.partition) and partition(context, request, size) == rules.debug.partition
    for limits in _limits(context, request):
        if limits.together and waits_for_gpus:
            if 0 <= limits.gpus < size.gpus:
                found.append(
                    f"each person here gets at most {counted(limits.gpus, 'GPU')} at a time. {limits.why}".strip()
                )
            limits = structs.replace(limits, gpus=-1)
        tasks = len(size.indexes) if limits.together else 1
        if limits.together and tasks < 2:
            continue
        who = (
            f"all {tasks} tasks run at once, and together your jobs here get" if limits.together else "a job here gets"
        )
        found += [f"{who} {rule}. {limits.why}".strip() for rule in _breaches(limits, size, tasks, is_debugging)]
    if "gpus" in request.given and request.gpus % max(size.nodes, 1):
        found.append(f"--gpus counts the GPUs of all nodes, and {request.gpus} cannot be shared by {size.nodes} nodes")
    if not _takes_whole_nodes(context, size):
        per_node = rules.whole_gpu_nodes[gpu_model(context, size)]
        single = "1 GPU, or for " if rules.single_gpu else ""
        found.append(
            f"GPUs come by the node here: ask for {single}a multiple of {per_node}, with {per_node} on each node"
        )
    if size.gpu_fraction and not takes_fractions:
        found.append(
            f"only Run:AI gives a part of a GPU, so --gpus must be a whole number here, not {size.gpu_fraction:g}"
        )
    if (request.megabytes or size.megabytes) and rules.memory == "none":
        found.append("memory comes with the node or the GPU here, so --mem is not allowed")
    return found


def _breaches(limits: Limits, size: Size, times: int, is_debugging: bool) -> list[str]:
    shortest = "" if is_debugging else limits.shortest
    is_broken = {
        f"at most {limits.longest}": limits.longest and size.minutes > sizes.minutes(limits.longest),
        f"at least {shortest}": shortest and 0 < size.minutes < sizes.minutes(shortest),
        f"at most {limits.cpus} CPUs": 0 <= limits.cpus < size.cpus * times,
        f"at most {limits.gpus} GPUs" if limits.gpus else "no GPU": 0 <= limits.gpus < size.gpus * times,
        f"at most {limits.memory} of memory": limits.memory and size.megabytes * times > sizes.megabytes(limits.memory),
    }
    return [rule for rule in is_broken if is_broken[rule]]


def _takes_whole_nodes(context: Context, size: Size) -> bool:
    """Tell whether the job obeys a site where GPUs come by the node."""
    rules = context.profile.jobs
    per_node = rules.whole_gpu_nodes.get(gpu_model(context, size))
    if not (per_node and size.gpus) or (size.gpus == 1 and rules.single_gpu):
        return True
    return size.gpus == per_node * size.nodes if size.nodes else size.gpus % per_node == 0


def _limits(context: Context, request: Request) -> list[Limits]:
    """List the limits that hold for this setup and this kind of job."""
    every = context.profile.jobs.limits.values()
    return [
        limits for limits in every if context.answers.holds(limits.when) and request.interactive >= limits.interactive
    ]
