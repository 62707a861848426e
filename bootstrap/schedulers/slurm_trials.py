"""The usual jobs of a setup, which a check shows to Slurm."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from bootstrap.errors import Refusal
from bootstrap.features import site_names
from bootstrap.features.context import Context
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.site.slurm import SlurmSite, Trial
from bootstrap.schedulers import job_limits
from bootstrap.schedulers.own_options import OURS
from bootstrap.schedulers.request import Request

if TYPE_CHECKING:
    from bootstrap.schedulers.slurm import Slurm

# By sbatch's option, what it names and the answers that may hold that, for a job without and with GPUs.
_NAMES = {
    "--partition": ("partition", ["partition"], ["gpu_partition"]),
    "--account": ("account", ["account"], ["gpu_account", "account"]),
    "--qos": ("qos", ["qos"], ["gpu_qos", "qos"]),
}


def resources(context: Context, kind: "type[Slurm]") -> Iterator[Resource]:
    trials = [trial for request in _usual_requests(context) if (trial := _trial(kind(context, request)))]
    if trials:
        yield SlurmSite(
            **on_host("jobs.site", "The cluster still takes your usual jobs"),
            trials=tuple(trials),
            folder_variable=context.profile.jobs.submit_from,
        )


def _usual_requests(context: Context) -> Iterator[Request]:
    minutes, needed_gpus = job_limits.smallest_test(context)
    yield Request("CPU", mail=False)
    gpus = job_limits.everyday_gpus(context) or needed_gpus
    if gpus or any(map(context.answers.text, ("gpu_partition", "gpu_type", "gpu_account"))):
        yield Request("GPU", gpus=max(gpus, job_limits.fewest_gpus(context)), mail=False)
    if context.profile.jobs.debug.partition:
        yield Request("test", minutes, gpus=needed_gpus, mail=False, is_test=True)


def _trial(slurm: "Slurm") -> Trial | None:
    """Give None for a job that labstrap itself would not submit from this host."""
    context = slurm.context
    try:
        slurm.require_allowed()
        job_limits.require_right_host(context, slurm.size)
    except Refusal:
        return None
    options = [option for option in slurm.arguments() if option.subject != OURS]
    uses = {}
    for option in options:
        if option.flag in _NAMES:
            subject, *keys = _NAMES[option.flag]
            uses[subject] = site_names.use_of(context, option.value, *keys[bool(slurm.size.gpus)])
    if slurm.size.gpus and (model := job_limits.gpu_model(context, slurm.size)):
        uses["gpu"] = site_names.use_of(context, model, "gpu_type")
    return Trial(
        slurm.request.name, tuple(word for option in options for word in option.words), uses, bool(slurm.size.gpus)
    )
