"""IBM's LSF. `code` and `tunnel` have no way into its jobs, so it has no `shell`."""

import re
import shlex
from dataclasses import replace

from bootstrap.formats import arrays
from bootstrap.schedulers import job_limits, listed
from bootstrap.schedulers.base import State
from bootstrap.schedulers.batch import BatchScheduler, word
from bootstrap.schedulers.job_limits import Request
from bootstrap.schedulers.listed import JobState, Listed
from bootstrap.schedulers.own_options import Option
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


class Lsf(BatchScheduler):
    directive, submit_program, cancel_program, id_pattern = "#BSUB", "bsub", "bkill", r"Job <(\d+)>"
    task_variable = "LSB_JOBINDEX"
    subjects = {
        "-J": "name",
        "-W": "time",
        "-n": "cpus",
        "-q": "partition",
        "-R": "needs",
        "-P": "account",
        "-gpu": "gpus",
    }
    subjects |= dict.fromkeys(("-o", "-oo", "-e", "-eo", "-cwd"), "ours")

    def options(self) -> list[str]:
        request = self.request
        gpus = (
            f",ngpus_excl_p={request.gpus // request.nodes}" if request.gpus and "gpus" not in request.decided else ""
        )
        named = job_limits.gpu_model(self.context, request) if request.gpus else ""
        model = f" select[gpu_model0=={named}]" if named else ""
        queue, account = job_limits.partition(self.context, request), job_limits.account(self.context, request)
        span = f"ptile={request.cpus}" if request.nodes > 1 else "hosts=1"
        email = self.context.answers.text("email") if request.mail else ""
        options = [
            f'-J "{request.name}{_array(request.array)}"' if request.array else f"-J {request.name}",
            f"-W {request.minutes // 60}:{request.minutes % 60:02}",
            f"-n {request.cpus * request.nodes}",
            f'-R "rusage[mem={request.memory_per_cpu}{gpus}] span[{span}]{model}"',
            # A run writes its own log, since LSF fills this file only at the end.
            f"-o {self.output.removesuffix('log')}report" if self.output else f"-o {request.name}-%J.out",
            *([f"-q {queue}" if "," not in queue else '-q "' + queue.replace(",", " ") + '"'] if queue else []),
            *([f"-P {account}"] if account else []),
            *([f"-u {word(email)}", "-N"] if email else []),
        ]
        return self.with_site_options([each for each in options if self._subject_of(each) not in request.decided])

    def submit_line(self) -> str:
        return shlex.join(["bsub", *self.request.options])

    def unsupported(self) -> list[str]:
        return ["on LSF the tasks of an array are counted from 1"] if "0" in self.request.tasks else []

    def sized_by(self, options: list[Option]) -> Request:
        request, own = self.request, {each.flag: each.value for each in options}
        needs = " ".join(each.value for each in options if each.flag in ("-R", "-gpu"))
        name, _, array = own.get("-J", request.name).partition("[")
        hours, _, minutes = own.get("-W", str(request.minutes)).rpartition(":")
        cpus = int(own.get("-n", str(request.cpus)).rpartition(",")[2])
        gpus, memory = re.search(r"\b(?:ngpus\w*|num)=(\d+)", needs), re.search(r"\bmem=(\d+)", needs)
        return replace(
            request,
            name=re.sub(r"[^\w.+-]+", "-", name),
            array=arrays.checked(array.replace("]", "")) if array else request.array,
            partition=own.get("-q", request.partition),
            minutes=int(hours or 0) * 60 + int(minutes),
            cpus=max(cpus, 1),
            gpus=int(gpus[1]) if gpus else request.gpus,
            megabytes=int(memory[1]) * cpus if memory else request.megabytes,
        )

    def listing(self) -> str:
        return "bjobs -a -noheader -o 'jobid stat'"

    def state(self, job_id: str, listing: str) -> State:
        # LSF goes on listing a job that has ended.
        text = self.row(job_id, listing)
        return (
            State("ended") if text in ("", "done", "exit") else State("running" if text == "run" else "waiting", text)
        )

    def jobs(self, job_id: str = "", with_past: bool = True) -> str:
        return f"bjobs -a -noheader -o {shlex.quote(_FIELDS)}"

    def read_jobs(self, text: str) -> list[Listed]:
        jobs = []
        for row, folder in re.findall(r"(?m)^(\d+(?:\|[^|\n]*){6}\|.*?)(?:\|(-|/.*|\$HOME.*))?$", text):
            job = _job(*("" if field == "-" else field for field in row.split("|", 7)))
            jobs.append(job._replace(folder=re.sub(r"^\$HOME", lambda _: self.context.host.home, folder.lstrip("-"))))
        return jobs

    def owner(self, job_id: str) -> str:
        return f"bjobs -u all -noheader -o user {job_id} 2>/dev/null | sed 's/^/owner=/'" if job_id.isdigit() else ":"

    def log_of(self, job: Listed) -> str:
        return f"""folder=$(bjobs -noheader -o sub_cwd {job.id} | head -n 1)
log=${{folder/#\\$HOME/$HOME}}/{shlex.quote(job.name)}-{job.id}.out
[ -e "$log" ] && printf '@log=%s\\n' "$log\""""

    def stop(self, job_id: str, tasks: list[str], is_whole: bool) -> str:
        return shlex.join(["bkill", job_id if is_whole else f"{job_id}[{','.join(tasks)}]"])

    def terminal(self, script: str, has_tty: bool) -> str:
        job_limits.require_right_host(self.context, self.request)
        options = shlex.split(" ".join(each for each in self.options() if not each.startswith("-o ")))
        words = ["-Is" if has_tty else "-I", *options, *self.request.options]
        # bsub joins a command's words, and a shell splits them again.
        return f"exec bsub {shlex.join([*words, keeping_stdin(script)])}"

    def join(self, job: Listed, script: str, has_tty: bool) -> str:
        # It takes no command, so the member is told how to enter the environment.
        lines = "\n".join(["To use your environment, type:", *self.activation()])
        target = shlex.quote(f"{job.id}[{job.task}]" if job.task else job.id)
        return f"printf '%s\\n' {shlex.quote(lines)} >&2; exec battach -L /bin/bash {target}"


def _array(text: str) -> str:
    listing, percent, at_once = text.partition("%")
    return f"[{listing}]{percent}{at_once}"


def _job(job_id: str, task: str, stat: str, code: str, ending: str, node: str, waits: str, name: str) -> Listed:
    state, cause = _STATES.get(stat, "running"), ending.partition(":")[0]
    if cause in ("TERM_OWNER", "TERM_FORCE_OWNER", "TERM_ADMIN"):
        state = "cancelled"
    reason = f"LSF says: {waits}" if state == "waiting" and waits else _WHY_IT_DIED.get(cause, "")
    exit_code = int(code) if code.isdigit() else 0 if state == "done" else None
    return Listed(job_id, state, "" if task == "0" else task, name.partition("[")[0], reason, exit_code, node=node)


SCHEDULER = Lsf
