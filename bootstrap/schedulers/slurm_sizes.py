"""The options by which labstrap asks Slurm for what its flags say, beside the member's own."""

import math
from collections.abc import Sequence

from bootstrap.errors import Refusal
from bootstrap.features.context import Context
from bootstrap.formats import sizes, templates
from bootstrap.schedulers import job_limits, slurm_options
from bootstrap.schedulers.own_options import Option
from bootstrap.schedulers.request import Request
from bootstrap.schedulers.slurm_options import GRAMMAR, option


class Sizing:
    """One job's sizes. Each method gives nothing on a subject that the member's own options decide."""

    def __init__(self, context: Context, request: Request, own: Sequence[Option]) -> None:
        self._context, self._request, self._own = context, request, own
        self._rules = context.profile.jobs
        self._flags = {found.flag for found in own}
        self._decided = {found.subject for found in own}
        if any(map(slurm_options.is_gpu, slurm_options.gres_entries(own))):
            self._decided.add("gpus")
        self._model = job_limits.gpu_model(context, request)
        self._gpus = request.gpus if self._states("gpus") else 0
        is_flagged = "nodes" in request.given and "nodes" not in self._decided
        self._nodes = request.nodes if is_flagged else slurm_options.size_of(own).nodes or self._nodes_asked_for()

    def time(self) -> list[Option]:
        return [option("--time", slurm_options.time(self._request.minutes))] if self._states("time") else []

    def layout(self) -> list[Option]:
        """Ask for the nodes, the tasks on each node, and the CPUs of each task."""
        options = [*self._node_options(), *self._task_options()]
        if not self._states("cpus"):
            return options
        cpus, tasks = self._request.cpus, self._tasks_per_node()
        if "cpus" in self._request.given and cpus % tasks:
            problem = f"--cpus counts the CPUs of a node, and {cpus} cannot be shared by its {tasks} tasks"
            raise Refusal(problem, next_step=f"Ask for a multiple of {tasks}.")
        return [*options, option("--cpus-per-task", max(cpus // tasks, 1))]

    def memory(self, with_default: bool) -> list[Option]:
        request = self._request
        if not self._states("memory") or self._rules.memory == "none":
            return []
        # A job that takes whole nodes gets all their CPUs, and the site's memory for each.
        if not request.megabytes and ("--exclusive" in self._flags or not with_default):
            return []
        size = slurm_options.size_of([*self.layout(), *self._gpu_count(), *self._own])
        if request.megabytes:
            total = request.megabytes * self._nodes
            per_cpu = math.ceil(total / size.cpus)
        else:
            total = job_limits.usual_memory(self._context, request, size.cpus)
            per_cpu = total // size.cpus
        if self._rules.memory == "per_cpu" or not (size.nodes or request.megabytes):
            return [option("--mem-per-cpu", sizes.shown_megabytes(per_cpu))]
        return [option("--mem", sizes.shown_megabytes(total // self._nodes))]

    def gpus(self) -> list[Option]:
        if not self._gpus:
            return []
        template, per_node = self._rules.gpu_option, math.ceil(self._gpus / self._nodes)
        flag = template.partition("=")[0]
        if flag == "--gpus":
            # A total alone promises only one GPU on each node.
            even = self._filled(template.replace(flag, "--gpus-per-node"), per_node) if self._nodes > 1 else []
            return [*self._filled(template, self._gpus), *even]
        # Several tasks must each see all of their node's GPUs, and a script need not say how many tasks it has.
        if flag == "--gpus-per-task" and (self._request.script or self._tasks_per_node() > 1):
            template = template.replace(flag, "--gpus-per-node")
        return self._filled(template, per_node)

    def variables_of_defaults(self) -> list[str]:
        """List the variables that a job has only by labstrap's defaults, and would lack after a plain sbatch."""
        request, names = self._request, list[str]()
        if self._states("memory") and not request.megabytes:
            names += ["SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU"]
        is_single = self._states("tasks") and "tasks" not in request.given and self._nodes == 1
        # With --gpus-per-task, a step must know its tasks.
        if is_single and not any(found.flag == "--gpus-per-task" for found in [*self.gpus(), *self._own]):
            names += ["SLURM_NTASKS", "SLURM_NPROCS", "SLURM_NTASKS_PER_NODE"]
        return names

    def _states(self, subject: str) -> bool:
        return self._request.states(subject) and subject not in self._decided

    def _nodes_asked_for(self) -> int:
        """Give the flag's nodes or, where GPUs come by the node, as many as the GPUs take."""
        per_node = self._rules.whole_gpu_nodes.get(self._model)
        if "nodes" in self._request.given or not per_node:
            return self._request.nodes
        return max(self._gpus // per_node, self._request.nodes)

    def _node_options(self) -> list[Option]:
        """Ask for the nodes, unless Slurm can find them for a number of tasks and no flag counts by the node."""
        request = self._request
        if "--ntasks" in self._flags:
            counts_by_node = "cpus" in request.given or (
                self._gpus > 0 and not self._rules.gpu_option.startswith("--gpus=")
            )
        else:
            counts_by_node = "cpus" in request.given or self._gpus > 0 or not request.script
        is_needed = counts_by_node or "nodes" in request.given or self._nodes_asked_for() > 1
        return [option("--nodes", self._nodes)] if is_needed and "nodes" not in self._decided else []

    def _task_options(self) -> list[Option]:
        if not self._states("tasks"):
            return []
        if not self._request.has_task_per_gpu:
            return [option("--ntasks-per-node", self._request.tasks_per_node)]
        gpus = self._gpus or slurm_options.size_of([*self._node_options(), *self._own]).gpus
        if not gpus:
            raise Refusal(
                "--tasks-per-node gpu starts a task for each GPU, and the job has none", next_step="Add --gpus."
            )
        return [option("--ntasks-per-node", max(gpus // self._nodes, 1))]

    def _tasks_per_node(self) -> int:
        options = [*self._node_options(), *self._task_options(), *self._gpu_count(), *self._own]
        return math.ceil(slurm_options.size_of(options).tasks / self._nodes)

    def _gpu_count(self) -> list[Option]:
        """Stand for labstrap's GPUs where only their number matters."""
        return [option("--gpus", self._gpus)] if self._gpus else []

    def _filled(self, template: str, number: int) -> list[Option]:
        gpu = str(number) if self._model in ("", "any") else f"{self._model}:{number}"
        return GRAMMAR.read(templates.render(template, {"gpu": gpu, "gpus": str(number)}).split())
