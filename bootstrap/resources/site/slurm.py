"""Whether Slurm would still take a setup's usual jobs, and if not, which of their names it no longer knows."""

import re
import shlex
from collections.abc import Iterator

from msgspec import Struct

from bootstrap.resources.base import Finding, Point, Resource, View, listing
from bootstrap.resources.site import nearest
from bootstrap.resources.site.nearest import Use
from bootstrap.transport.login_shell import in_login_shell
from bootstrap.transport.queries import Ask
from bootstrap.transport.shell_library import Library

_SHELL = Library(__file__, "slurm.sh")
# By subject, how to say that a name is gone, and the words by which sbatch shows that this is its reason.
_ABSENT = {
    "partition": ("the cluster has no partition {}", "invalid partition"),
    "account": ("you have no account {} on the cluster", "invalid account"),
    "qos": ("you may not use the QOS {}", "invalid qos"),
    "gpu": ("the cluster has no GPU model {}", "gres|node configuration"),
}


class Trial(Struct, frozen=True, omit_defaults=True):
    """A job that is shown to sbatch, and not submitted."""

    name: str
    options: tuple[str, ...]
    # By partition, account, qos and gpu.
    uses: dict[str, Use]
    has_gpus: bool = False


class _Cluster:
    """What slurm.sh has printed."""

    def __init__(self, text: str) -> None:
        partitions = re.findall(r"(?m)^partition (.*?)\*?\|(\w+)\|(.*)$", text)
        associations = re.findall(r"(?m)^association (.*)\|(.*)$", text)
        self.states = {name: state for name, state, _ in partitions}
        self._with_gpus = {name for name, _, gres in partitions if "gpu" in gres}
        self.names = {
            "partition": set(self.states),
            "account": {account for account, _ in associations},
            "qos": {name for _, names in associations for name in names.split(",")},
            "gpu": {model for *_, gres in partitions for model in re.findall(r"(?:^|,)gpu:([^:,(]+):", gres)},
        }
        # Without accounting, or where it is private, nothing can be said of these.
        self.unlisted = set() if associations else {"account", "qos"}
        self.refusals = dict(re.findall(r"(?m)^refused (\w+) (.*)$", text))

    def lacks(self, subject: str, name: str) -> bool:
        return subject not in self.unlisted and not set(name.lower().split(",")) <= {
            *map(str.lower, self.names[subject])
        }

    def usable(self, subject: str, trial: Trial) -> set[str]:
        if subject != "partition":
            return self.names[subject] - {""}
        fitting = self._with_gpus if trial.has_gpus else self.names[subject]
        return {name for name in fitting if self.states[name] == "up"}


class SlurmSite(Resource, frozen=True, kw_only=True, tag="slurm_site"):
    """sbatch is the judge, since a site's filter may accept names that no list has. The lists explain a refusal."""

    trials: tuple[Trial, ...]
    # The variable with the folder from which the site wants jobs submitted.
    folder_variable: str = ""

    has_claims = False

    def query(self) -> Ask:
        calls = [shlex.join(["try_job", trial.name, *trial.options]) for trial in self.trials]
        entering = [f'cd "${self.folder_variable}" 2>/dev/null'] if self.folder_variable else []
        script = "\n".join([_SHELL.script("list_names"), *entering, *calls])
        return Ask(in_login_shell(script), touches="the scheduler", is_daily=True)

    def compare(self, view: View) -> Finding:
        said = view[self.query()]
        if said.status:
            return Finding("skipped", f"Slurm could not be asked: {' '.join(said.text.split())[-200:]}")
        cluster = _Cluster(said.text)
        points = [point for trial in self.trials for point in _troubles(view, trial, cluster)]
        names = " and ".join(trial.name for trial in self.trials)
        return listing(points) if points else Finding("ok", f"sbatch would take your usual {names} job")


def _troubles(view: View, trial: Trial, cluster: _Cluster) -> Iterator[Point]:
    def about(subject: str, use: Use, detail: str) -> Point:
        choices = cluster.usable(subject, trial)
        next_step = nearest.advice(view, use, nearest.nearest(use.name, choices))
        return Point(f"{subject}:{use.name}", detail + nearest.offer(use.name, choices), next=next_step)

    refusal, partition = cluster.refusals.get(trial.name), trial.uses.get("partition")
    lacking = [
        about(subject, use, _ABSENT[subject][0].format(use.name))
        for subject, use in trial.uses.items()
        if cluster.lacks(subject, use.name) and re.search(_ABSENT[subject][1], refusal or "", re.IGNORECASE)
    ]
    if partition and (state := cluster.states.get(partition.name, "up")) != "up":
        yield about("partition", partition, f"the partition {partition.name} is not up but {state}, and starts no job")
    elif refusal is not None and not lacking:
        detail = f"sbatch would refuse your usual {trial.name} job: {refusal.strip()[:300]}"
        yield Point(f"job:{trial.name}", detail, next=f"Show this to {view.admin}. To ask again: {view.again}")
    yield from lacking
