"""What the code below `schedulers` needs to know of each scheduler, so that it knows none by name."""

from collections.abc import Callable
from typing import Literal, NamedTuple

# Where `code` and `tunnel` work: on the login host, in a job that takes ssh, in the job of the site's own tunnel
# command, in a pod that the editor attaches to, or in a pod that takes ssh.
Route = Literal["login", "job", "site_tunnel", "attached_pod", "ssh_pod"]


class Kind(NamedTuple):
    jobs_are: Literal["batch", "pods", "processes"]
    route: Route = "login"
    # A command that succeeds on a host that has this scheduler.
    detect: str = ""
    # A job's home is the member's folder on the share, where a pod also builds its environments.
    has_home_on_share: bool = False
    has_workspaces: bool = False
    # Its jobs are submitted with kubectl itself, and get their tokens from a Secret.
    is_plain_kubernetes: bool = False
    # The profile's keys that count only with those schedulers that list them.
    own_keys: tuple[str, ...] = ()

    @property
    def is_batch(self) -> bool:
        return self.jobs_are == "batch"

    @property
    def in_pods(self) -> bool:
        return self.jobs_are == "pods"


# Each name is also that of a module in `schedulers`.
SCHEDULERS = {
    "slurm": Kind(
        "batch",
        "job",
        "has_slurm",
        own_keys=("jobs.gpu_option", "editor.tunnel", "editor.job_note", "login.ssh_to_nodes"),
    ),
    "lsf": Kind("batch", detect="command -v bsub", own_keys=("jobs.gpu_option",)),
    "runai": Kind(
        "pods", "attached_pod", has_home_on_share=True, own_keys=("jobs.preemptible_pools", "editor.pod_extensions")
    ),
    "kubernetes": Kind(
        "pods",
        "attached_pod",
        has_home_on_share=True,
        is_plain_kubernetes=True,
        own_keys=("kubernetes", "editor.pod_extensions"),
    ),
    "launcher": Kind("pods", "ssh_pod", has_workspaces=True, own_keys=("pods",)),
}
DESCRIBED = Kind("batch")
NO_SCHEDULER = Kind("processes")


def names(has_property: Callable[[Kind], bool]) -> list[str]:
    """List the schedulers that have a property."""
    return [name for name, kind in SCHEDULERS.items() if has_property(kind)]
