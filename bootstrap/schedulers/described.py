"""A batch scheduler that the profile describes, such as Grid Engine or PBS."""

import contextlib
import functools
import math
import os
import re
import secrets
import shlex
from collections.abc import Sequence

from bootstrap.errors import Refusal, Stopped
from bootstrap.features.context import Context
from bootstrap.formats import arrays, quoting, templates
from bootstrap.schedulers import job_limits
from bootstrap.schedulers.base import UNSURE
from bootstrap.schedulers.batch import BatchScheduler
from bootstrap.schedulers.listed import JobState, Listed
from bootstrap.schedulers.own_options import OURS, Line, Option
from bootstrap.schedulers.request import Commands, Request, Size
from bootstrap.transport.login_shell import keeping_stdin

# By placeholder, what it decides.
_SUBJECTS = {"job": "name", "queue": "partition", "charged_to": "account", "array": "array", "nodes": "nodes"}
_SUBJECTS |= dict.fromkeys(("time", "minutes", "seconds"), "time")
_SUBJECTS |= dict.fromkeys(("cpus", "several_cpus"), "cpus")
_SUBJECTS |= dict.fromkeys(("megabytes", "megabytes_per_cpu"), "memory")
_SUBJECTS |= dict.fromkeys(("gpus", "gpus_or_zero"), "gpus")
_SIZES = {"time", "nodes", "cpus", "memory", "gpus"}


class Described(BatchScheduler):
    def __init__(self, context: Context, request: Request) -> None:
        super().__init__(context, request)
        self.rules = rules = context.profile.schedulers[context.answers.text("scheduler")]
        self.title = rules.title or context.answers.text("scheduler")
        self.directive = rules.directive
        self.id_pattern = f"(?m){rules.id}"
        self.task_variable = rules.task_variable
        last_command = re.split(r"&&|[;\n]", rules.submit.strip())[-1]
        self.submit_program = os.path.basename((last_command.split() or rules.submit.split())[0])
        # Not every scheduler can put the job's id into a file's name.
        self._unique_file = f"{request.name}-{secrets.token_hex(3)}.out"

    @functools.cached_property
    def size(self) -> Size:
        size = job_limits.size_of(self.context, self.request)
        if not self.request.states("time"):
            size = size._replace(minutes=0)
        if not self.request.states("memory"):
            size = size._replace(megabytes=0)
        for option in self._own:
            # A value that cannot be read is left for the scheduler to refuse.
            with contextlib.suppress(ValueError):
                size = _with_value(size, option.flag, option.value)
        return size

    def options(self) -> list[str]:
        return self._lines(f"{self.request.name}.out")

    def header(self) -> list[str]:
        return [*super().header(), *self.rules.prelude.strip().splitlines()]

    def require_allowed(self) -> None:
        if not self.rules.shares_files and not self.request.is_test:
            problem = f"{self.title}'s nodes do not see the login host's files here, so a job would lack your code"
            raise Refusal(problem, next_step=f"Submit it by hand, with {self.title}'s own transfer of files.")
        super().require_allowed()

    def refusal(self, said: str) -> Refusal | None:
        if UNSURE not in said:
            return None
        answer = [line for line in said.strip().splitlines() if not line.startswith("@")][-3:]
        problem = f"the job may be running, but the profile's pattern `id` finds no id in what {self.title} said:"
        return Stopped(problem, *answer, next_step=f"Send this to {self.context.profile.help.admin}.")

    def queue(self, job_id: str = "", with_past: bool = True) -> str:
        return self.context.filled(self.rules.list)

    def read_queue(self, text: str) -> list[Listed]:
        rows = [match.groupdict("") for match in re.finditer(self.rules.row, text, re.MULTILINE)]
        # A job whose line cannot be read is not over.
        unread = re.findall(r"(?m)^ *(\d\S*) +\S", text) if not rows else []
        reason = f"{self.title} lists it, in a line that the profile's pattern `row` does not fit"
        jobs = [job for row in rows if (job := self._job(row))]
        return jobs + [Listed(job_id, "waiting", reason=reason) for job_id in unread]

    def never_starts(self, job: Listed, first: str = "") -> Stopped:
        desk = self.context.profile.help.desk or self.context.profile.help.admin
        advice = f"Most often a job cannot write in its folder. If that is not it, ask {desk}."
        return Stopped(job.error, next_step="\n".join(filter(None, [first, advice])))

    def cancel(self, job_id: str, tasks: Sequence[str] = (), is_whole: bool = True) -> str:
        values = self.context.placeholders() | {"id": shlex.quote(job_id)}
        if is_whole:
            return templates.render(self.rules.cancel, values)
        if not self.rules.cancel_task:
            return f"echo {shlex.quote(f'the profile does not say how to cancel one task in {self.title}')}; false"
        endings = (templates.render(self.rules.cancel_task, values | {"task": shlex.quote(task)}) for task in tasks)
        return " && ".join(f"{{\n{ending}\n}}" for ending in endings)

    @property
    def has_shell(self) -> bool:
        return bool(self.rules.shell)

    def shell(self, script: str, has_tty: bool) -> str:
        if not self.has_shell:
            problem = f"the profile does not say how to get a terminal from {self.title}"
            raise Refusal(problem, next_step=f"Ask {self.context.profile.help.admin} to add that.")
        job_limits.require_right_host(self.context, self.size)
        lines = self._filled(self.rules.shell, tty="yes" if has_tty else "no", output="")
        words = [*shlex.split(" ".join([*lines, *self._site_options(bool(self.size.gpus))])), *self.request.options]
        # The member's own shell splits it again on the node.
        return "exec " + shlex.join([*words, quoting.for_any_shell(keeping_stdin(script))])

    def join(self, job: Listed, script: str, has_tty: bool) -> str:
        problem = f"labstrap cannot join a running job of {self.title}"
        raise Refusal(problem, next_step="Leave out --job, for a new one.")

    @functools.cached_property
    def _written_lines(self) -> list[Line]:
        lines = re.finditer(rf"(?m)^{re.escape(self.directive)}[ \t]+(\S.*?)\s*$", self.request.script)
        return [Line(line[0].rstrip(), [self._read_back(line[1])]) for line in lines]

    @functools.cached_property
    def _written_options(self) -> list[Option]:
        """Nothing, since the words of --option are passed on unread."""
        return []

    def _read_back(self, text: str) -> Option:
        """Read a member's line by the header's own, so that the site's limits apply and a flag goes before it."""
        words = tuple(text.split())
        if words[0] in self.rules.dropped:
            return Option(OURS, words[0], "", words)
        for template in self.rules.header:
            keys, start = templates.keys_used(template), template.partition("{{")[0]
            value = " ".join(words).removeprefix(start)
            if len(keys) == 1 and value != " ".join(words) and not re.search(r"[\s,]", value):
                return Option(_SUBJECTS.get(keys[0], ""), keys[0], value, words)
        return Option("", "", "", words)

    def _lines(self, file: str) -> list[str]:
        """Write labstrap's lines of options, for a job whose output goes to this file unless it has a log."""
        # A job of `run` writes its own log, since some schedulers fill this file only at the end.
        output = f"{self.request.log.removesuffix('log')}report" if self.request.log else file
        header = [line for line in self.rules.header if self._is_stated(line)]
        return [*self._filled(header, output=output), *self._site_options(bool(self.size.gpus))]

    def _is_stated(self, line: str) -> bool:
        """Tell whether a line of the header is used. One that only repeats a default is not, beside a script."""
        subjects = {_SUBJECTS[key] for key in templates.keys_used(line) if key in _SUBJECTS}
        if subjects and subjects <= {option.subject for option in self._own}:
            return False
        return not subjects & _SIZES or any(map(self.request.states, subjects))

    def _values(self) -> dict[str, str]:
        context, request = self.context, self.request
        asked = job_limits.size_of(context, request)
        megabytes = asked.megabytes // request.nodes
        cpus = max(self.size.cpus // request.nodes, 1)
        indexes, _, at_once = request.array.partition("%")
        values = {
            # Grid Engine takes no name that begins with a digit.
            "job": re.sub(r"^\d", r"job\g<0>", request.name),
            "time": f"{request.minutes // 60:02}:{request.minutes % 60:02}:00",
            "minutes": request.minutes,
            "seconds": request.minutes * 60,
            "nodes": request.nodes,
            "cpus": request.cpus,
            "several_cpus": request.cpus if request.cpus > 1 else "",
            "megabytes": megabytes or "",
            "megabytes_per_cpu": math.ceil(megabytes / cpus) or "",
            "gpus": request.gpus // request.nodes or "",
            "gpus_or_zero": request.gpus // request.nodes,
            "gpu_model": job_limits.gpu_model(context, request) if request.gpus else "",
            "queue": job_limits.partition(context, request, self.size),
            "charged_to": job_limits.account(context, self.size),
            "array": indexes,
            "at_once": at_once,
            "mail_to": context.answers.text("email") if request.mail else "",
        }
        return context.placeholders() | {key: str(value) for key, value in values.items()}

    def _filled(self, lines: Sequence[str], **more: str) -> list[str]:
        values = self._values() | more
        used = [line for line in lines if all(map(values.get, templates.keys_used(line)))]
        for key in templates.keys_used(" ".join(used)):
            # Grid Engine drops these from its lines, whatever the quoting.
            if found := re.search(r"""['"#\\]""", values[key]):
                name = "email" if key == "mail_to" else key
                problem = f"{name}: {self.title}'s options cannot hold the sign {found[0]}"
                raise Refusal(problem, next_step=f"Give another, or none: {self.context.again} --set {name}=")
        return templates.filled_lines(used, values)

    def _unsupported(self) -> list[str]:
        request, used = self.request, set(templates.keys_used(" ".join(self.rules.header)))
        asked = {
            "--cpus": (request.cpus > 1, {"cpus", "several_cpus"}),
            "--mem": (request.megabytes, {"megabytes", "megabytes_per_cpu"}),
            "--gpus": (request.gpus, {"gpus", "gpus_or_zero"}),
            "a GPU's model": (request.gpu_model, {"gpu_model"}),
            "--nodes": (request.nodes > 1, {"nodes"}),
            "--partition": (request.partition, {"queue"}),
            "--array": (request.array, {"array"} if self.task_variable else set()),
            "an array's %": ("%" in request.array, {"at_once"}),
        }
        lacking = (what for what, (is_asked, keys) in asked.items() if is_asked and not keys & used)
        return [
            *super()._unsupported(),
            *(f"the profile does not say how to ask {self.title} for {what}" for what in lacking),
        ]

    def _handing_over(self, commands: Commands) -> str:
        usual, unique = (
            "\n".join(f"{self.directive} {line}" for line in lines)
            for lines in (self.options(), self._lines(self._unique_file))
        )
        script = self.script(commands).replace(usual, unique, 1)
        submitting = " ".join([self.context.filled(self.rules.submit).strip(), *map(shlex.quote, self.request.options)])
        # If it succeeds and no id is found, the job may be running all the same.
        return f"printf %s {shlex.quote(script)} | {{\n{submitting}\n}} && printf '\\n%s\\n' {UNSURE}"

    def _output_file(self, job_id: str) -> str:
        return self._unique_file

    def _typed_cancel(self, job_id: str) -> str:
        return self.cancel(job_id)

    def _job(self, row: dict[str, str]) -> Listed | None:
        """Read a row. One for a job that has ended gives None, since only its own record says how."""
        word, rules = row["state"], self.rules
        if rules.ended and re.fullmatch(rules.ended, word):
            return None
        is_stuck = rules.stuck and re.fullmatch(rules.stuck, word)
        state: JobState = "running" if re.fullmatch(rules.running, word) and not is_stuck else "waiting"
        error = f"{self.title} cannot start it (its state is {word})" if is_stuck else ""
        reason = error or (f"its state in {self.title} is {word}" if state == "waiting" else "")
        return Listed(
            row["id"],
            state,
            row.get("task", ""),
            row.get("name", ""),
            reason,
            node=row.get("node", ""),
            error=error,
            folder=row.get("folder", ""),
        )


def _with_value(size: Size, placeholder: str, value: str) -> Size:
    """Change a size by what a member's line has in the place of a placeholder. Raises ValueError."""
    match placeholder:
        case "job":
            return size._replace(name=value)
        case "time" | "seconds":
            seconds = functools.reduce(lambda total, part: total * 60 + int(part or 0), value.split(":"), 0)
            return size._replace(minutes=math.ceil(seconds / 60))
        case "minutes":
            return size._replace(minutes=int(value))
        case "cpus" | "several_cpus":
            return size._replace(cpus=int(value) * size.nodes)
        case "gpus" | "gpus_or_zero":
            return size._replace(gpus=int(value) * size.nodes)
        case "queue":
            return size._replace(partition=value)
        case "array":
            return size._replace(array=arrays.checked(value))
    return size


SCHEDULER = Described
