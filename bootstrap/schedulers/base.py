"""The interface of a scheduler. It makes shell commands and reads what they print; `engine.submission` runs them."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from msgspec import Struct

from bootstrap.errors import Refusal, Stopped
from bootstrap.features import containers, modules, python
from bootstrap.features.context import Context
from bootstrap.formats import arrays
from bootstrap.resources.base import Place, Resource
from bootstrap.schedulers import job_limits, own_options
from bootstrap.schedulers.job_limits import Request
from bootstrap.schedulers.listed import Gpus, Listed
from bootstrap.transport.queries import Output

# The test job's last line, where the scheduler is not asked often enough to tell.
TEST_ENDED = "labstrap-test-ended"
# Where labstrap itself makes a job of each task.
_MOST_TASKS = 64


class Job(Struct, kw_only=True):
    id: str
    output: str
    cancel: str
    # Only a test job has these.
    node: str = ""
    environment: str = ""
    gpus: str = ""
    gpu_model: str = ""
    imported: list[str] = []


class State(NamedTuple):
    """What the scheduler says of one job. The defaults describe one that it does not list."""

    phase: Literal["unlisted", "waiting", "running", "ended", "failed"] = "unlisted"
    # The state and its reason, in the scheduler's words. Empty unless the job runs or may yet.
    text: str = ""
    pod: str = ""
    container: str = ""
    # Why it will never start.
    error: str = ""


class Start(NamedTuple):
    """Where `run` has put a job, as paths of the login host's."""

    # The folder of its record, with its script job.sh and its log.
    record: str
    # The folder that it starts in.
    folder: str


class Scheduler:
    """One job's dealings with a scheduler."""

    # A pod stays until it is deleted, and has the image's Python, not the host's.
    in_pods = False
    shares_gpus = False
    # How long to leave between two listings.
    poll_seconds = 0
    usual_follow_seconds = 5
    # It ends a job at its time limit; otherwise the job's script does.
    keeps_time = True
    # It has arrays, and signals every process of a job that it ends.
    is_batch = False

    def __init__(self, context: Context, request: Request, workspace: str) -> None:
        self.context, self.request, self.workspace = context, request, workspace

    @property
    def place(self) -> Place:
        """Where its commands run."""
        return "remote"

    def script(self, command: list[str]) -> str:
        """What runs a command in the project's environment, as `job --print` shows it."""
        next_step = f"If its host has Slurm: {self.context.again} --set scheduler=slurm"
        raise Refusal(f"'{self.context.name}' has no job scheduler", next_step=next_step)

    def test_script(self, lines: list[str]) -> str:
        """The test job: it prints node=, python= and gpus=, and then runs these lines of sh."""
        return self.script(lines)

    def submit(self, script: str, folder: str | None) -> str:
        raise NotImplementedError

    def submitted(self, said: Output) -> Job | None:
        """From what `submit` printed. None if the job was not accepted."""
        raise NotImplementedError

    def notes(self, said: Output) -> list[str]:
        """What to tell the member about a job that was accepted."""
        return []

    def listing(self) -> str:
        """Lists the member's jobs."""
        raise NotImplementedError

    def state(self, job_id: str, listing: str) -> State:
        raise NotImplementedError

    def is_known(self, job_id: str) -> str:
        """Succeeds for a job that the listing lacks for now. Empty if there are no such jobs."""
        return ""

    def never_starts(self, state: State, first: str = "") -> Stopped:
        """For a state with an error. `first` is a step to take before the others."""
        return Stopped(state.error, next_step=first)

    def logs(self, job: Job) -> str:
        raise NotImplementedError

    def test_output(self, job: Job, state: State) -> str:
        return self.logs(job)

    def cancel(self, job_id: str, seconds: int = 0) -> str:
        """It keeps trying for `seconds`, where a new job takes time to show."""
        raise NotImplementedError

    def shell(self, job_id: str) -> str:
        """Starts `sh -s` inside a running job."""
        raise NotImplementedError

    def editor_job(self) -> str:
        """Prints job|NAME|STATE for the job that `code` or `tunnel` started. Empty if they start none."""
        return ""

    def resources(self, feature: str) -> Iterable[Resource]:
        """Its part of one of the features jobs, starter and pods."""
        return ()

    def environments(self) -> Iterable[Resource]:
        """Those that its jobs run in."""
        return python.resources(self.context)

    def site_options(self) -> list[str]:
        """The profile's further options for this job. One that uses an empty answer is left out."""
        rules = self.context.profile.jobs
        written = [*rules.options, *(rules.gpu_options if self.request.gpus else rules.cpu_options)]
        return list(filter(None, (self.context.answers.filled(each.strip()) for each in written)))

    def site_words(self) -> list[str]:
        return [word for option in self.site_options() for word in own_options.of_flag(option)]

    def wrap(self, has_tty: bool | None = None) -> str:
        """What goes before a command to run it in the container. `has_tty` is given for a member's shell."""
        return "" if self.in_pods else containers.wrap(self.context)

    def require_allowed(self, *problems: str) -> None:
        if found := [*self.unsupported(), *self._array_problems()]:
            raise Refusal(*found, next_step="Leave that out, or change it.")
        if found := [*job_limits.objections(self.context, self.request, self.shares_gpus), *problems]:
            raise Refusal(*found, next_step="Ask for another size.")

    def unsupported(self) -> list[str]:
        """What the request asks for that this scheduler has no way to give."""
        return []

    def _array_problems(self) -> list[str]:
        if self.is_batch or not self.request.array:
            return []
        if arrays.ranges(self.request.array)[1]:
            return ["only a batch scheduler can limit how many tasks of an array run at once, with %"]
        return [f"an array has at most {_MOST_TASKS} tasks here"] if self.request.tasks[_MOST_TASKS:] else []

    # The rest serves `run`, `queue`, `logs`, `cancel` and `shell`.

    @property
    def cluster(self) -> str:
        """Within it, a job's id is unique."""
        return f"{self.context.answers.text('scheduler')} {self.context.answers.text('host')}"

    @property
    def follow_seconds(self) -> int:
        """How long to leave between two questions about a job whose log is followed."""
        return self.context.profile.jobs.poll_seconds or self.poll_seconds or self.usual_follow_seconds

    def seen(self, path: str) -> str:
        """Where a job sees a path of the login host's; empty if it does not."""
        return path

    def activation(self) -> list[str]:
        """Lines that enter the project's environment in a job."""
        return modules.activation_in_bash(self.context)

    def adopt(self, script: str, options: Sequence[str], given: Collection[str]) -> list[str]:
        """Takes a member's own options into the request, and returns what to tell them.

        `given` are the subjects that a flag of labstrap's has decided, which goes before the script's lines.
        """
        self.request = replace(self.request, options=tuple(options))
        directive = re.search(r"(?m)^#(SBATCH|BSUB)\b", script)
        return [f"The script's {directive[0]} lines mean nothing here; use flags such as --gpus."] if directive else []

    def on_each_node(self, program: str) -> str:
        """What goes before a command that starts with this program."""
        return ""

    def job_prelude(self) -> str:
        """Shell for the top of a run's script."""
        return ""

    def start(self, start: Start) -> str:
        """Submits a run. It prints what `id_in` reads."""
        raise NotImplementedError

    def id_in(self, said: str) -> str:
        """Empty if the job was not accepted."""
        raise NotImplementedError

    def refusal(self, said: Output) -> Refusal | None:
        """For what `start` or `before_terminal` has printed, where labstrap can say more than that."""
        return None

    def jobs(self, job_id: str = "", with_past: bool = True) -> str:
        """Lists the member's current jobs. `with_past` adds the recent ones, and this one however old it is."""
        raise NotImplementedError

    def read_jobs(self, text: str) -> list[Listed]:
        raise NotImplementedError

    def owner(self, job_id: str) -> str:
        """Prints owner=USER for a job that `jobs` leaves out as another person's."""
        return ":"

    def gpus(self) -> str:
        return ":"

    def read_gpus(self, text: str) -> list[Gpus]:
        return []

    def log_of(self, job: Listed) -> str:
        """For a job that `run` did not submit: prints @log=FILE or, for a pod, the output itself."""
        return "false"

    def stop(self, job_id: str, tasks: list[str], is_whole: bool) -> str:
        """Ends a job, or these tasks of it."""
        raise NotImplementedError

    def before_terminal(self) -> str:
        """Fails if no terminal can be had."""
        return ""

    def terminal(self, script: str, has_tty: bool) -> str:
        """Runs a script with the member's stdin, in a new job that ends with it."""
        raise NotImplementedError

    def join(self, job: Listed, script: str, has_tty: bool) -> str:
        """The same inside a running job."""
        raise NotImplementedError
