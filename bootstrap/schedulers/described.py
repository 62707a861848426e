"""A batch scheduler that the profile describes, such as Grid Engine or PBS."""

import base64
import os
import re
import secrets
import shlex
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

from bootstrap.errors import Refusal, Stopped
from bootstrap.features.context import Context
from bootstrap.formats import arrays, sizes, templates
from bootstrap.schedulers import job_limits
from bootstrap.schedulers.base import Job, State
from bootstrap.schedulers.batch import BatchScheduler
from bootstrap.schedulers.job_limits import Request
from bootstrap.schedulers.listed import JobState, Listed
from bootstrap.transport.login_shell import keeping_stdin
from bootstrap.transport.queries import Output

# By placeholder, what it decides in a member's own script: the subject, the request's field, and how it is read.
_READ_BACK: dict[str, tuple[str, str, Callable[[str], Any]]] = {
    "job": ("name", "name", lambda text: re.sub(r"[^\w.+-]+", "-", text)),
    "time": ("time", "minutes", lambda text: _minutes(text)),
    "cpus": ("cpus", "cpus", int),
    "several_cpus": ("cpus", "cpus", int),
    "gpus": ("gpus", "gpus", int),
    "queue": ("partition", "partition", str),
    "array": ("array", "array", arrays.checked),
}


class Described(BatchScheduler):
    subjects = {}

    def __init__(self, context: Context, request: Request, workspace: str) -> None:
        super().__init__(context, request, workspace)
        self.rules = rules = context.profile.schedulers[context.answers.text("scheduler")]
        self.title = rules.title or context.answers.text("scheduler")
        self.directive, self.id_pattern, self.task_variable = rules.directive, f"(?m){rules.id}", rules.task_variable
        self.submit_program = os.path.basename(rules.submit.split()[0])
        # Not every scheduler can put the job's id into a file's name.
        self._file = f"{request.name}.out"

    def _values(self) -> dict[str, str]:
        context, request = self.context, self.request
        indexes, _, at_once = request.array.partition("%")
        has_memory = context.profile.jobs.memory != "none"
        values = {
            # Grid Engine takes no name that begins with a digit.
            "job": re.sub(r"^\d", r"job\g<0>", request.name),
            # A run writes its own log, since some schedulers fill this file only at the end.
            "output": f"{self.output.removesuffix('log')}report" if self.output else self._file,
            "time": f"{request.minutes // 60:02}:{request.minutes % 60:02}:00",
            "minutes": request.minutes,
            "seconds": request.minutes * 60,
            "nodes": request.nodes,
            "cpus": request.cpus,
            "several_cpus": request.cpus if request.cpus > 1 else "",
            "megabytes": request.memory if has_memory else "",
            "megabytes_per_cpu": request.memory_per_cpu if has_memory else "",
            "gpus": request.gpus // request.nodes or "",
            "gpus_or_zero": request.gpus // request.nodes,
            "gpu_model": job_limits.gpu_model(context, request) if request.gpus else "",
            "queue": job_limits.partition(context, request),
            "charged_to": job_limits.account(context, request),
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
        return [templates.render(line, values) for line in used]

    def options(self) -> list[str]:
        return [*self._filled(self.rules.header), *self.site_options(), *self.request.lines]

    def _header(self) -> list[str]:
        return [*super()._header(), *self.rules.prelude.strip().splitlines()]

    def unsupported(self) -> list[str]:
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
        return [f"the profile does not say how to ask {self.title} for {what}" for what in lacking]

    def adopt(self, script: str, options: Sequence[str], given: Collection[str]) -> list[str]:
        lines = re.findall(rf"(?m)^{re.escape(self.directive)}[ \t]+(\S.*?)\s*$", script)
        dropped = [line for line in lines if line.split()[0] in self.rules.dropped]
        kept = [line for line in lines if line not in dropped and not self._takes_over(line, given)]
        self.request = replace(self.request, lines=tuple(kept), options=tuple(options))
        flags = ", ".join(line.split()[0] for line in dropped)
        return [f"labstrap chooses the job's folder and log file itself, so it left out {flags}."] if flags else []

    def _takes_over(self, line: str, given: Collection[str]) -> bool:
        """Reads a member's line by the header's own, so that the site's limits apply and a flag goes before it."""
        for template in self.rules.header:
            keys, start = templates.keys_used(template), template.partition("{{")[0]
            value = " ".join(line.split()).removeprefix(start)
            if len(keys) != 1 or value == " ".join(line.split()) or re.search(r"[\s,]", value):
                continue
            if keys[0].startswith("megabytes"):
                return "memory" in given
            if keys[0] in _READ_BACK:
                subject, field, read = _READ_BACK[keys[0]]
                try:
                    self.request = self.request if subject in given else replace(self.request, **{field: read(value)})
                except ValueError:
                    return subject in given
                return True
        return False

    def submit_line(self) -> str:
        return " ".join([self.context.filled(self.rules.submit).strip(), *map(shlex.quote, self.request.options)])

    def submit(self, script: str, folder: str | None) -> str:
        usual, self._file = self._file, f"{self.request.name}-{secrets.token_hex(3)}.out"
        option = next(line for line in self._filled(self.rules.header) if self._file in line)
        return super().submit(script.replace(option.replace(self._file, usual), option, 1), folder)

    def submitted(self, said: Output) -> Job | None:
        folder, job_id = re.search(r"(?m)^@folder=(.*)$", said.text), self.id_in(said.text)
        return (
            Job(id=job_id, output=f"{folder[1]}/{self._file}", cancel=self.cancel(job_id))
            if folder and job_id
            else None
        )

    def id_in(self, said: str) -> str:
        return "".join([match[match.lastindex or 0] for match in re.finditer(self.id_pattern, said)][-1:])

    def refusal(self, said: Output) -> Refusal | None:
        if (known := super().refusal(said)) or said.status:
            return known
        answer = [line for line in said.text.strip().splitlines() if not line.startswith("@")][-3:]
        problem = f"the job may be running, but the profile's pattern `id` finds no id in what {self.title} said:"
        return Stopped(problem, *answer, next_step=f"Send this to {self.context.profile.help.admin}.")

    def listing(self) -> str:
        return self.context.filled(self.rules.list)

    def jobs(self, job_id: str = "", with_past: bool = True) -> str:
        return self.listing()

    def read_jobs(self, text: str) -> list[Listed]:
        rows = [match.groupdict("") for match in re.finditer(self.rules.row, text, re.MULTILINE)]
        # A job whose line cannot be read is not over.
        unread = re.findall(r"(?m)^ *(\d\S*) +\S", text) if not rows else []
        reason = f"{self.title} lists it, in a line that the profile's pattern `row` does not fit"
        jobs = [job for row in rows if (job := self._job(row))]
        return jobs + [Listed(each, "waiting", "", "", reason) for each in unread]

    def _job(self, row: dict[str, str]) -> Listed | None:
        """None for one that has ended, since only its own record says how."""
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

    def state(self, job_id: str, listing: str) -> State:
        job = next((each for each in self.read_jobs(listing) if each.id == job_id), None)
        if job is None:
            return State("ended")
        return State("running" if job.state == "running" else "waiting", job.reason or job.state, error=job.error)

    def never_starts(self, state: State, first: str = "") -> Stopped:
        desk = self.context.profile.help.desk or self.context.profile.help.admin
        advice = f"Most often a job cannot write in its folder. If that is not it, ask {desk}."
        return Stopped(state.error, next_step="\n".join(filter(None, [first, advice])))

    def cancel(self, job_id: str, seconds: int = 0) -> str:
        return templates.render(self.rules.cancel, {"id": shlex.quote(job_id)})

    def stop(self, job_id: str, tasks: list[str], is_whole: bool) -> str:
        if is_whole:
            return self.cancel(job_id)
        if not self.rules.cancel_task:
            return f"echo {shlex.quote(f'the profile does not say how to cancel one task in {self.title}')}; false"
        values = ({"id": shlex.quote(job_id), "task": shlex.quote(task)} for task in tasks)
        return " && ".join(templates.render(self.rules.cancel_task, each) for each in values)

    def terminal(self, script: str, has_tty: bool) -> str:
        if not self.rules.shell:
            problem = f"the profile does not say how to get a terminal from {self.title}"
            raise Refusal(problem, next_step=f"Ask {self.context.profile.help.admin} to add that.")
        job_limits.require_right_host(self.context, self.request)
        lines = self._filled(self.rules.shell, tty="yes" if has_tty else "no")
        words = [*shlex.split(" ".join([*lines, *self.site_options()])), *self.request.options]
        # The member's own shell splits it again on the node, so it travels as one plain word.
        packed = base64.b64encode(os.fsencode(keeping_stdin(script))).decode()
        return "exec " + shlex.join([*words, f"""sh -c 'eval "`echo {packed} | base64 -d`"'"""])

    def join(self, job: Listed, script: str, has_tty: bool) -> str:
        raise Refusal(
            f"labstrap cannot join a running job of {self.title}", next_step="Leave out --job, for a new one."
        )


def _minutes(text: str) -> int:
    """Seconds, or H:M:S with any number of digits."""
    seconds = 0
    for part in text.split(":"):
        seconds = seconds * 60 + int(part or 0)
    return sizes.minutes(str(-(-seconds // 60)))
