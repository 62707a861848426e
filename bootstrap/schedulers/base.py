"""The interface of a scheduler. It makes shell commands and reads what they print; `engine.submission` runs them."""

import functools
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from bootstrap.errors import Refusal, Stopped
from bootstrap.features import containers, environments, modules
from bootstrap.features.context import Context
from bootstrap.formats import arrays
from bootstrap.profiles.scheduler_kinds import Kind
from bootstrap.resources.base import Place, Resource
from bootstrap.schedulers import job_limits, own_options
from bootstrap.schedulers.listed import Accounted, Gpus, Listed
from bootstrap.schedulers.request import Commands, Request, Size

# The last line of a job that labstrap waits for, since a batch scheduler is not asked often enough to tell.
ENDED = "labstrap-test-ended"
# In what `submit` prints, this says that the job may or may not have been taken.
UNSURE = "@unsure"
# The largest array, where labstrap itself makes a job of each task.
_MOST_TASKS = 64


class Job(Struct, kw_only=True):
    """A job as `job --format json` gives it."""

    id: str
    output: str
    cancel: str
    # Only a test job has these.
    node: str = ""
    environment: str = ""
    gpus: str = ""
    gpu_model: str = ""
    imported: list[str] = []


class Accepted(NamedTuple):
    """A job that the scheduler has taken, its size, and what to tell the member."""

    job: Job
    size: Size
    notes: Sequence[str] = ()


class Scheduler(ABC):
    """One job's dealings with a scheduler. Its verbs are named after the commands that call them."""

    shares_gpus = False
    # Whether a job waits while the member's others have as many GPUs as one person may.
    limits_gpus = False
    # How long to leave between two listings.
    poll_seconds = 0
    # Whether it ends a job at its time limit. Otherwise the job's script does.
    keeps_time = True
    gpu_variable = "CUDA_VISIBLE_DEVICES"
    # Why it takes no --after, and no --repeat. Each is empty where it does.
    cannot_wait = "labstrap knows no way to make one of this scheduler's jobs wait for another"
    cannot_repeat = "labstrap knows no way to put a job back into this scheduler's queue"

    def __init__(self, context: Context, request: Request) -> None:
        self.context = context
        self.request = request

    @property
    def kind(self) -> Kind:
        return self.context.answers.scheduler

    @property
    def place(self) -> Place:
        """The place where its commands run."""
        return "remote"

    @property
    def cluster(self) -> str:
        """The name of the cluster within which a job's id is unique."""
        return f"{self.context.answers.text('scheduler')} {self.context.answers.text('host')}"

    @property
    def follow_seconds(self) -> int:
        """The time to leave between two questions about a job whose log is followed."""
        return self.context.profile.jobs.poll_seconds or self.poll_seconds or 5

    @property
    def is_set_up(self) -> bool:
        return self.context.host.known

    @property
    def has_shell(self) -> bool:
        """Whether it is known how to get a terminal in a new job."""
        return True

    @property
    def foreseen_id(self) -> str:
        """The job's id, where it is known before the job is submitted."""
        return ""

    @functools.cached_property
    def size(self) -> Size:
        return job_limits.size_of(self.context, self.request)

    def remarks(self) -> list[str]:
        """List what the member should know about their own options before the job is submitted."""
        directive = re.search(r"(?m)^#(SBATCH|BSUB)\b", self.request.script)
        return [f"The script's {directive[0]} lines mean nothing here; use flags such as --gpus."] if directive else []

    def require_allowed(self) -> None:
        """Refuse what the scheduler cannot give, and what the site forbids."""
        if problems := self._unsupported():
            raise Refusal(*problems, next_step="Leave that out, or change it.")
        if problems := job_limits.objections(self.context, self.request, self.size, self.shares_gpus, self.limits_gpus):
            raise Refusal(*problems, next_step="Ask for another size.")

    def path_in_job(self, path: str) -> str:
        """Give the place where a job sees a path of the login host's. It is empty if a job does not see it."""
        return path

    def activation(self) -> list[str]:
        """Write the lines that enter the project's environment in a job."""
        return modules.activation_in_bash(self.context)

    def wrap(self, has_tty: bool | None = None) -> str:
        """Write what goes before a command to run it in the container. `has_tty` is given for a member's shell."""
        return "" if self.kind.in_pods else containers.wrap(self.context)

    def on_each_task(self, program: str) -> str:
        """Write what goes before a program to start it once for each of the job's tasks."""
        return ""

    def repeating(self) -> str:
        """Write the shell functions by which a job of --repeat starts again. jobs/rounds.sh describes them."""
        return ""

    def own_warning(self) -> tuple[str, int]:
        """Give the signal that the member has asked the scheduler for, and its seconds before the time limit."""
        return "", 0

    def undecided_options(self) -> tuple[str, ...]:
        """Give the words of --option without those on a subject that a flag has decided."""
        return self.request.options

    def test_opening(self) -> str:
        """Write the first lines of a job that labstrap waits for, and whose output it reads."""
        return f"trap 'echo {ENDED}' EXIT"

    @abstractmethod
    def script(self, commands: Commands) -> str:
        """Write the job as `job --print` shows it. A task of an array finds its index in LABSTRAP_TASK_ID."""

    @abstractmethod
    def submit(self, commands: Commands, folder: str = "") -> str:
        """Write the command that submits the job. With no folder, it starts in the usual one."""

    @abstractmethod
    def read_id(self, said: str) -> str:
        """Find the job's id in what `submit` has printed. It is empty if the job was not taken."""

    @abstractmethod
    def accepted(self, job_id: str, said: str) -> Accepted:
        """Read the rest of what `submit` has printed for a job that was taken."""

    def refusal(self, said: str) -> Refusal | None:
        """Explain why `submit` or `before_shell` has failed, where labstrap can say more than they do."""
        return None

    @abstractmethod
    def queue(self, job_id: str = "", with_past: bool = True) -> str:
        """Write the command that lists the member's jobs, or at least the named one. `with_past` adds ended ones."""

    @abstractmethod
    def read_queue(self, text: str) -> list[Listed]:
        """Read what `queue` has printed."""

    def is_known(self, job_id: str, task: str = "") -> str:
        """Write a command that succeeds for a job which `queue` lacks only for now. Most schedulers need none."""
        return ""

    def owner(self, job_id: str) -> str:
        """Write a command that prints owner=USER for a job which `queue` leaves out as another person's."""
        return ":"

    def gpus(self) -> str:
        """Write the command that tells which GPUs are free."""
        return ":"

    def read_gpus(self, text: str) -> list[Gpus]:
        return []

    def accounting(self, job_id: str) -> str:
        """Write the command that tells what a job has used, or with no id the member's latest."""
        return ":"

    def read_accounting(self, text: str, job_id: str) -> dict[str, Accounted]:
        """Read what `accounting` has printed, by task."""
        return {}

    def never_starts(self, job: Listed, first: str = "") -> Stopped:
        """Explain a job's error. `first` is a step to take before the others."""
        return Stopped(job.error, next_step=first)

    def logs(self, job: Listed) -> str:
        """Write a command that prints @log=FILE or, for a pod, the output itself. `run` knows its own jobs' logs."""
        return "false"

    @abstractmethod
    def cancel(self, job_id: str, tasks: Sequence[str] = (), is_whole: bool = True) -> str:
        """Write the command that ends a job, or only some of its tasks. `tasks` are those to end."""

    def before_shell(self) -> str:
        """Write a command that fails if no terminal can be had."""
        return ""

    def shell(self, script: str, has_tty: bool) -> str:
        """Write the command that runs a script with the member's stdin, in a new job that ends with it.

        It is empty where a job must first be submitted and then joined.
        """
        return ""

    @abstractmethod
    def join(self, job: Listed, script: str, has_tty: bool) -> str:
        """Write the command that runs a script with the member's stdin, inside a running job."""

    def editor_job(self) -> str:
        """Write a probe's script that prints job|NAME|STATE for the job of `code` or `tunnel`, if they start one."""
        return ""

    def resources(self, feature: str) -> Iterable[Resource]:
        """List its part of one of the features jobs, starter and pods."""
        return ()

    def environments(self) -> Iterable[Resource]:
        """List the environments that its jobs run in."""
        return environments.resources(self.context)

    def _unsupported(self) -> list[str]:
        """List what the request asks for and this scheduler has no way to give."""
        request, problems = self.request, []
        if request.tasks_per_node > 1 or request.has_task_per_gpu:
            problems.append("only Slurm starts several tasks on a node, so --tasks-per-node does not work here")
        if request.after and self.cannot_wait:
            problems.append(f"--after does not work here: {self.cannot_wait}")
        if request.repeat and self.cannot_repeat:
            problems.append(f"--repeat does not work here: {self.cannot_repeat}")
        if request.array and not self.kind.is_batch:
            if arrays.ranges(request.array)[1]:
                problems.append("only a batch scheduler can limit how many tasks of an array run at once, with %")
            if self.size.indexes[_MOST_TASKS:]:
                problems.append(f"an array has at most {_MOST_TASKS} tasks here")
        return problems

    def _site_options(self, has_gpus: bool) -> list[str]:
        """List the profile's further options for this job. One that uses an empty answer is left out."""
        rules = self.context.profile.jobs
        written = [*rules.options, *(rules.gpu_options if has_gpus else rules.cpu_options)]
        return list(filter(None, (self.context.answers.filled(option.strip()) for option in written)))

    def _site_words(self, has_gpus: bool) -> list[str]:
        return [word for option in self._site_options(has_gpus) for word in own_options.of_flag(option)]
