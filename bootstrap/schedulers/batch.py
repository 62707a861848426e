"""What batch schedulers share: a job is a script with the scheduler's options at its top, and writes to a file."""

import functools
import re
import shlex
from abc import abstractmethod
from collections.abc import Iterable, Sequence

from bootstrap.errors import Refusal
from bootstrap.features import modules, project
from bootstrap.features.context import Context
from bootstrap.resources.base import Resource
from bootstrap.schedulers import job_limits, own_options
from bootstrap.schedulers.base import Accepted, Job, Scheduler
from bootstrap.schedulers.own_options import OURS, Grammar, Line, Option
from bootstrap.schedulers.request import Commands

# What a member's flags decide, and the site's limits judge.
_SIZES = ("name", "time", "nodes", "tasks", "cpus", "memory", "gpus", "array", OURS)


class BatchScheduler(Scheduler):
    # Sites ask scripts not to poll the scheduler.
    poll_seconds = 60
    # What begins a line of options, the programs that submit and cancel, and where the first prints the job's id.
    directive: str
    submit_program: str
    cancel_program: str
    id_pattern: str
    # The variable with the index of an array's task.
    task_variable: str
    grammar = Grammar({})

    @abstractmethod
    def options(self) -> list[str]:
        """Write the lines of options that labstrap and the profile add to the member's own."""

    def header(self) -> list[str]:
        # Only a login shell is sure to have `module`.
        ours = [f"{self.directive} {option}" for option in self.options()]
        return ["#!/bin/bash -l", *ours, *(line.text for line in self._own_lines if line.text)]

    def script(self, commands: Commands) -> str:
        self.require_allowed()
        index = [f"export LABSTRAP_TASK_ID=${self.task_variable}"] if self.size.array else []
        notes = (self.context.profile.jobs.note, job_limits.whole_node_note(self.context, self.request, self.size))
        remarks = [f"# {note}" for note in notes if note]
        return "\n".join([*self.header(), "", *remarks, *index, commands.as_shell(), ""])

    def submit(self, commands: Commands, folder: str = "") -> str:
        context, variable = self.context, self.context.profile.jobs.submit_from
        job_limits.require_right_host(context, self.size)
        start = shlex.quote(folder or project.folder(context) or context.work_folder)
        if variable and not (folder or context.project):
            start = f'"${{{variable}:?}}"'
        return f'cd {start} || exit; echo "@folder=$PWD"\n{self._handing_over(commands)}'

    def read_id(self, said: str) -> str:
        return "".join([found[found.lastindex or 0] for found in re.finditer(self.id_pattern, said)][-1:])

    def accepted(self, job_id: str, said: str) -> Accepted:
        folder = "".join(re.findall(r"(?m)^@folder=(.*)$", said))
        job = Job(id=job_id, output=f"{folder}/{self._output_file(job_id)}", cancel=self._typed_cancel(job_id))
        return Accepted(job, self.size, [job_limits.whole_node_note(self.context, self.request, self.size)])

    def remarks(self) -> list[str]:
        every = [*(option for line in self._written_lines for option in line.options), *self._written_options]
        dropped = ", ".join(option.words[0].partition("=")[0] for option in every if option.subject == OURS)
        return [f"labstrap chooses the job's folder and log file itself, so it left out {dropped}."] if dropped else []

    def undecided_options(self) -> tuple[str, ...]:
        if not self._written_options:
            return self.request.options
        return tuple(word for kept in map(self._kept, self._written_options) if kept for word in kept.words)

    def activation(self) -> list[str]:
        return activation_with_site_modules(self.context)

    def resources(self, feature: str) -> Iterable[Resource]:
        from bootstrap.schedulers import starters

        return starters.resources(self.context, type(self)) if feature == "jobs" else ()

    @abstractmethod
    def _handing_over(self, commands: Commands) -> str:
        """Write the command that gives the job's script to the scheduler, in the job's folder."""

    def _output_file(self, job_id: str) -> str:
        return f"{self.request.name}-{job_id}.out"

    def _typed_cancel(self, job_id: str) -> str:
        """Write the command with which a person cancels the job."""
        return f"{self.cancel_program} {job_id}"

    @functools.cached_property
    def _written_lines(self) -> list[Line]:
        return own_options.top_of(self.request.script, self.directive, self.grammar)

    @functools.cached_property
    def _written_options(self) -> list[Option]:
        return self.grammar.read(self.request.options)

    @functools.cached_property
    def _own_lines(self) -> list[Line]:
        """The top of the member's script, without what a flag or labstrap has decided."""
        return [own_options.edited(line, self.directive, self._kept) for line in self._written_lines]

    @functools.cached_property
    def _own_arguments(self) -> list[Option]:
        """The member's --option words, without those for the job's folder and log."""
        return [option for option in self._written_options if option.subject != OURS]

    @functools.cached_property
    def _own(self) -> list[Option]:
        """All the member's options that are passed on. A later one goes before an earlier one."""
        return [*(option for line in self._own_lines for option in line.options), *self._own_arguments]

    def _kept(self, option: Option) -> Option | None:
        """Give what stays of an option of the member's script."""
        # A guide's template leaves a value such as the account empty, and the setup's then stands.
        is_blank = option.subject and option.words[0].endswith("=")
        return None if is_blank or option.subject in (OURS, *self.request.given) else option

    def _with_site_options(self, ours: Sequence[Option], has_gpus: bool) -> list[Option]:
        """Add the profile's options. They take the place of labstrap's, and the member's take the place of both."""
        decided = {option.flag for option in self._own if option.subject != "needs"}
        theirs = []
        for option in self.grammar.read(self._site_words(has_gpus)):
            if self._is_size(option):
                problem = (
                    f"the profile's option {' '.join(option.words)} sets what labstrap takes from each job's flags"
                )
                raise Refusal(problem, next_step="Take it out. See jobs.limits, jobs.memory and jobs.gpu_option.")
            if option.flag not in decided and not (option.subject == "partition" and self.request.partition):
                theirs.append(option)
        decided.update(option.flag for option in theirs if option.subject != "needs")
        return [*(option for option in ours if option.flag not in decided), *theirs]

    def _is_size(self, option: Option) -> bool:
        return option.subject in _SIZES


def activation_with_site_modules(context: Context) -> list[str]:
    return [*site_modules(context), *modules.activation_in_bash(context)]


def site_modules(context: Context) -> list[str]:
    return [f"module load {shlex.quote(module)}" for module in context.profile.jobs.modules]
