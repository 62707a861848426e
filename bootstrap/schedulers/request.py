"""What is asked of a scheduler: a job's request, the size that it comes to, and the commands that it runs."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bootstrap.formats import arrays


class Awaited(NamedTuple):
    """A job that must succeed before another starts."""

    id: str
    # One task of an array, or else all of them.
    task: str = ""
    # The files of its record that tell how it has ended. A job that `run` did not submit has none.
    notes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.id}_{self.task}" if self.task else self.id


@dataclass(frozen=True)
class Request:
    """A job as labstrap's flags and defaults describe it, with the member's own options as they were written."""

    name: str
    minutes: int = 60
    # On each node.
    cpus: int = 1
    # On all nodes together.
    gpus: int = 0
    # On each node. None leaves it to labstrap.
    megabytes: int | None = None
    nodes: int = 1
    tasks_per_node: int = 1
    has_task_per_gpu: bool = False
    # The part of one GPU, with `gpus` at 1. 0 means whole ones.
    gpu_fraction: float = 0
    # These two go before the setup's answers.
    gpu_model: str = ""
    partition: str = ""
    # As `formats.arrays` reads it.
    array: str = ""
    after: tuple[Awaited, ...] = ()
    # How many times it may start again, after its time limit or a preemption.
    repeat: int = 0
    # The subjects, such as time or gpus, that a flag has decided. They go before a script's own lines.
    given: frozenset[str] = frozenset()
    # The words of --option, and the text of --script.
    options: tuple[str, ...] = ()
    script: str = ""
    # The first word of the member's command.
    program: str = ""
    mail: bool = True
    interactive: bool = False
    is_test: bool = False
    # Whether `minutes` holds also where the scheduler needs no time limit.
    has_time_limit: bool = True
    workspace: str = ""
    # The file for the output, from the folder that the job starts in. Empty for NAME-ID.out.
    log: str = ""
    # The path under which the scheduler is to know the job's script. Empty for any.
    script_path: str = ""
    # A name by which the pod can be found again. Empty for a new one.
    pod: str = ""
    # It is the small pod that reaches the member's files, and must go to this node if one is named.
    holds_files: bool = False
    node: str = ""

    def states(self, subject: str) -> bool:
        """Tell whether labstrap says anything on a subject. A member's script gets none of its defaults."""
        return subject in self.given or not self.script


class Size(NamedTuple):
    """What a request and the member's own options ask for in all. 0 stands for what is left to the site."""

    name: str
    minutes: int = 0
    nodes: int = 0
    tasks: int = 0
    cpus: int = 0
    gpus: int = 0
    megabytes: int = 0
    gpu_fraction: float = 0
    gpu_model: str = ""
    partition: str = ""
    array: str = ""

    @property
    def indexes(self) -> list[str]:
        """List the tasks of an array. Any other job has none."""
        return [str(index) for index in arrays.indexes(self.array)] if self.array else []


class Commands(NamedTuple):
    """What a job runs: lines of sh and then a program, or else a file of sh on the host."""

    prelude: str = ""
    words: Sequence[str] = ()
    # Shell that goes before the program, to start it on each node or in a container.
    launcher: str = ""
    file: str = ""

    def as_shell(self) -> str:
        """Write them for a job's own shell, which is the one that a scheduler signals."""
        program = shlex.join([".", self.file]) if self.file else self.launcher + shlex.join(self.words)
        return "\n".join(filter(None, [self.prelude, program]))

    def as_words(self) -> list[str]:
        """Write them as one command."""
        if self.file:
            return ["sh", self.file]
        if not self.prelude:
            return list(self.words)
        return ["sh", "-c", f'{self.prelude}\nexec {self.launcher}"$@"', "job", *self.words]
