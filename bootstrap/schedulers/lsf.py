"""IBM's LSF, from version 10.1."""

import functools
import math
import re
import shlex
from collections.abc import Sequence

from bootstrap.errors import Refusal
from bootstrap.formats import arrays, templates
from bootstrap.schedulers import job_limits, listed, own_options
from bootstrap.schedulers.batch import BatchScheduler
from bootstrap.schedulers.listed import JobState, Listed
from bootstrap.schedulers.own_options import OURS, Grammar, Option
from bootstrap.schedulers.request import Commands, Size
from bootstrap.transport.login_shell import keeping_stdin

# The name and the folder are last, since they may hold a bar.
_FIELDS = "jobid jobindex stat exit_code exit_reason first_host pend_reason job_name sub_cwd delimiter='|'"
_STATES: dict[str, JobState] = {
    "DONE": "done",
    "EXIT": "failed",
    "PEND": "waiting",
    "PSUSP": "waiting",
    "WAIT": "waiting",
}
_WHY_IT_DIED = {
    "TERM_RUNLIMIT": listed.TIME_LIMIT,
    "TERM_MEMLIMIT": listed.OUT_OF_MEMORY,
    "TERM_PREEMPT": listed.PREEMPTED,
}
# By subject, the part of a resource string (-R) that decides it.
_IN_NEEDS = {"memory": r"\bmem=[\w./]+", "gpus": r"\bngpus\w*=[\w./]+", "nodes": r"\bspan\[.*?\]"}


class Lsf(BatchScheduler):
    directive = "#BSUB"
    submit_program = "bsub"
    cancel_program = "bkill"
    id_pattern = r"Job <(\d+)>"
    task_variable = "LSB_JOBINDEX"
    cannot_wait = ""
    grammar = Grammar(
        {
            "name": ["-J"],
            "time": ["-W"],
            "cpus": ["-n"],
            "memory": ["-M"],
            "gpus": ["-gpu"],
            "partition": ["-q"],
            "account": ["-P"],
            "needs": ["-R"],
            # These only begin like the others.
            "other": ["-We", "-Jd", "-nnodes", "-env", "-ext", "-eptl", "-outdir", "-network", "-notify"],
            OURS: ["-o", "-oo", "-e", "-eo", "-cwd"],
        }
    )

    @functools.cached_property
    def size(self) -> Size:
        options = [*self._sizes, *self._own]
        values = {option.flag: option.value for option in options}
        needs = " ".join(option.value for option in options if option.flag == "-R")
        name, _, array = values.get("-J", self.request.name).partition("[")
        hours, minutes = _numbers(r"^(?:(\d+):)?(\d+)", values.get("-W", "")) or (0, 0)
        cpus = max(_numbers(r"(\d+)$", values.get("-n", "")) or [1])
        nodes = math.ceil(cpus / max(_numbers(r"ptile=([1-9]\d*)", needs) or [cpus or 1]))
        gpus = _numbers(r"\b(?:ngpus\w*|num)=(\d+)", f"{values.get('-gpu', '')} {needs}") or ["-gpu" in values]
        try:
            array = arrays.checked(array.replace("]", "")) if array else self.request.array
        except ValueError as error:
            raise Refusal(f"-J: {error}", next_step="Correct it.") from None
        return Size(
            name=name,
            minutes=hours * 60 + minutes,
            nodes=nodes,
            tasks=1,
            cpus=cpus,
            gpus=gpus[0] * nodes,
            megabytes=_megabytes(needs, cpus, nodes),
            gpu_fraction=self.request.gpu_fraction,
            gpu_model=self.request.gpu_model,
            partition=values.get("-q", self.request.partition),
            array=array,
        )

    def options(self) -> list[str]:
        return [own_options.written(option) for option in self._added]

    def queue(self, job_id: str = "", with_past: bool = True) -> str:
        # Some sites have bjobs fail when there is no job. That is told from an outage by asking something else.
        return f"bjobs -a -noheader -o {shlex.quote(_FIELDS)} || {{ (exit $(($? % 255))) && bqueues >/dev/null; }}"

    def read_queue(self, text: str) -> list[Listed]:
        jobs = []
        for row, folder in re.findall(r"(?m)^(\d+(?:\|[^|\n]*){6}\|.*?)(?:\|(-|/.*|\$HOME.*))?$", text):
            job = _job(*("" if field == "-" else field for field in row.split("|", 7)))
            jobs.append(job._replace(folder=re.sub(r"^\$HOME", lambda _: self.context.host.home, folder.lstrip("-"))))
        return jobs

    def owner(self, job_id: str) -> str:
        return f"bjobs -u all -noheader -o user {job_id} 2>/dev/null | sed 's/^/owner=/'" if job_id.isdigit() else ":"

    def logs(self, job: Listed) -> str:
        log = shlex.quote(f"{job.folder}/{job.name}-{job.id}.out")
        return f"[ -e {log} ] && printf '@log=%s\\n' {log}"

    def cancel(self, job_id: str, tasks: Sequence[str] = (), is_whole: bool = True) -> str:
        return shlex.join(["bkill", job_id if is_whole else f"{job_id}[{','.join(tasks)}]"])

    def shell(self, script: str, has_tty: bool) -> str:
        job_limits.require_right_host(self.context, self.size)
        options = [option for option in [*self._added, *self._own_arguments] if option.subject != OURS]
        words = ["-Is" if has_tty else "-I", *(word for option in options for word in option.words)]
        # bsub joins a command's words, and a shell splits them again.
        return f"exec bsub {shlex.join([*words, keeping_stdin(script)])}"

    def join(self, job: Listed, script: str, has_tty: bool) -> str:
        # It takes no command, so the member is told how to enter the environment.
        lines = "\n".join(["To use your environment, type:", *self.activation()])
        target = shlex.quote(f"{job.id}[{job.task}]" if job.task else job.id)
        return f"printf '%s\\n' {shlex.quote(lines)} >&2; exec battach -L /bin/bash {target}"

    @functools.cached_property
    def _sizes(self) -> list[Option]:
        request, words = self.request, list[str]()
        cpus = request.cpus * request.nodes
        if self._states("time"):
            words += ["-W", f"{request.minutes // 60}:{request.minutes % 60:02}"]
        if self._states("cpus") or "nodes" in request.given:
            words += ["-n", str(cpus)]
        if self._states("nodes") or ("cpus" in request.given and not self._is_decided("nodes")):
            words += ["-R", f"span[ptile={request.cpus}]" if request.nodes > 1 else "span[hosts=1]"]
        if self._states("memory") and self.context.profile.jobs.memory != "none":
            # Without a unit and /host, each site's settings decide what the number means. Some sites insist on -M.
            megabytes = job_limits.size_of(self.context, request).megabytes // request.nodes
            words += ["-R", f"rusage[mem={megabytes}MB/host]", "-M", f"{megabytes}MB"]
        if self._states("gpus") and request.gpus:
            words += self._gpu_words()
        return self.grammar.read(words)

    @functools.cached_property
    def _added(self) -> list[Option]:
        """The options that labstrap and the profile add to the member's own."""
        context, request, size = self.context, self.request, self.size
        indexes, percent, at_once = size.array.partition("%")
        settings = {
            "-J": f"{size.name}[{indexes}]{percent}{at_once}" if size.array else size.name,
            # A job of `run` writes its own log, since LSF fills this file only at the end.
            "-o": f"{request.log.removesuffix('log')}report" if request.log else f"{request.name}-%J.out",
            "-q": job_limits.partition(context, request, size).replace(",", " "),
            "-P": job_limits.account(context, size),
            "-u": context.answers.text("email") if request.mail else "",
        }
        words = [word for flag, value in settings.items() if value for word in (flag, value)]
        name, *rest = self.grammar.read([*words, *(["-N"] if settings["-u"] else []), *self._dependency()])
        return self._with_site_options([name, *self._sizes, *rest], bool(size.gpus))

    def _dependency(self) -> list[str]:
        """Write the words for --after. With -ti, a job that can never start is ended at once."""
        jobs = (f"{awaited.id}[{awaited.task}]" if awaited.task else awaited.id for awaited in self.request.after)
        return ["-w", " && ".join(f"done({job})" for job in jobs), "-ti"] if self.request.after else []

    def _gpu_words(self) -> list[str]:
        number = str(self.request.gpus // self.request.nodes)
        model = job_limits.gpu_model(self.context, self.request)
        template = self.context.profile.jobs.gpu_option
        # The profile's is Slurm's, unless a site has given its own.
        if not template.startswith("--"):
            return shlex.split(templates.render(template, {"gpus": number, "gpu": f"{model}:{number}".lstrip(":")}))
        return ["-gpu", f"num={number}:j_exclusive=yes" + (f":gmodel={model}" if model else "")]

    def _states(self, subject: str) -> bool:
        return self.request.states(subject) and not self._is_decided(subject)

    def _is_decided(self, subject: str) -> bool:
        pattern = _IN_NEEDS.get(subject, "(?!)")
        return any(own.subject == subject or (own.flag == "-R" and re.search(pattern, own.value)) for own in self._own)

    def _kept(self, option: Option) -> Option | None:
        value, given = option.value, self.request.given
        if option.flag == "-J" and "name" in given and "array" not in given:
            value = self.request.name + "".join(value.partition("[")[1:])
        elif option.flag == "-J" and "array" in given and "name" not in given:
            indexes, percent, at_once = self.request.array.partition("%")
            value = f"{value.partition('[')[0]}[{indexes}]{percent}{at_once}"
        elif option.flag == "-R":
            for subject in given & _IN_NEEDS.keys():
                value = re.sub(rf"{_IN_NEEDS[subject]}[,:]?", "", value)
            value = re.sub(r"\brusage\[\s*\]|[,:](?=\s*\])", "", value).strip()
        else:
            return super()._kept(option)
        if value == option.value:
            return option
        return self.grammar.read([option.flag, value])[0] if value else None

    def _unsupported(self) -> list[str]:
        is_from_zero = "0" in self.size.indexes
        return [*super()._unsupported(), *(["on LSF the tasks of an array are counted from 1"] if is_from_zero else [])]

    def _handing_over(self, commands: Commands) -> str:
        words = [word for option in self._own_arguments for word in option.words]
        return f"printf %s {shlex.quote(self.script(commands))} | {shlex.join(['bsub', *words])}"


def _numbers(pattern: str, text: str) -> list[int]:
    found = re.search(pattern, text)
    return [int(number) for number in found.groups("0")] if found else []


def _megabytes(needs: str, cpus: int, nodes: int) -> int:
    """Read the memory of a resource string. Where it does not say, it is taken as megabytes for each task."""
    found = re.search(r"(?i)\bmem=(\d+(?:\.\d+)?)([KMGT]?)B?(?:/(job|host|task))?", needs)
    if not found:
        return 0
    times = {"job": 1, "host": nodes}.get(found[3], cpus)
    return math.ceil(float(found[1]) * 1024.0 ** ("KMGT".index(found[2].upper() or "M") - 1)) * times


def _job(job_id: str, task: str, stat: str, code: str, ending: str, node: str, waits: str, name: str) -> Listed:
    state, cause = _STATES.get(stat, "running"), ending.partition(":")[0]
    if cause in ("TERM_OWNER", "TERM_FORCE_OWNER", "TERM_ADMIN"):
        state = "cancelled"
    reason = f"LSF says: {waits}" if state == "waiting" and waits else _WHY_IT_DIED.get(cause, "")
    exit_code = int(code) if code.isdigit() else 0 if state == "done" else None
    return Listed(job_id, state, "" if task == "0" else task, name.partition("[")[0], reason, exit_code, node=node)


SCHEDULER = Lsf
