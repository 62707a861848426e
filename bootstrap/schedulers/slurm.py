"""Slurm."""

import re
import shlex
from dataclasses import replace

from bootstrap.features import workplace
from bootstrap.formats import arrays, sizes, templates
from bootstrap.schedulers import job_limits, slurm_queue
from bootstrap.schedulers.base import State
from bootstrap.schedulers.batch import BatchScheduler, word
from bootstrap.schedulers.job_limits import Request
from bootstrap.schedulers.listed import Gpus, Listed
from bootstrap.schedulers.own_options import Option
from bootstrap.transport.host_lock import STATE_FOLDER
from bootstrap.transport.login_shell import in_login_shell, keeping_stdin
from bootstrap.transport.queries import Output

# For bash. A member's own defaults for these commands would filter our job out, or change the columns.
PLAIN = 'unset "${!SQUEUE_@}" "${!SCANCEL_@}" SLURM_TIME_FORMAT'
# Without --all, a job in a hidden partition is left out.
OWN_JOBS = f'{PLAIN}; squeue --all -h -u "$(id -un)"'
_SUBJECTS = {
    "name": "--job-name -J",
    "account": "--account -A",
    "partition": "--partition -p",
    "time": "--time -t",
    "nodes": "--nodes -N",
    "tasks": "--ntasks -n --ntasks-per-node --ntasks-per-gpu",
    "cpus": "--cpus-per-task -c --cpus-per-gpu",
    "memory": "--mem --mem-per-cpu --mem-per-gpu",
    "gpus": "--gpus -G --gres --gpus-per-node --gpus-per-task",
    "array": "--array -a",
    "mail": "--mail-user --mail-type",
    "ours": "--output -o --error -e --chdir -D --wrap",
}
# These make sbatch wait for the job, or print no id.
_NOT_FOR_RUN = {"--wait", "-W", "--test-only", "--quiet", "-Q"}
_DAYS_LISTED = 7


class Slurm(BatchScheduler):
    directive, submit_program, cancel_program, id_pattern = "#SBATCH", "sbatch", "scancel", r"(?m)^(\d+)(?:;\S+)?$"
    task_variable = "SLURM_ARRAY_TASK_ID"
    subjects = {flag: subject for subject, flags in _SUBJECTS.items() for flag in flags.split()}

    def options(self) -> list[str]:
        request, answers, rules = self.request, self.context.answers, self.context.profile.jobs
        days, minutes = divmod(request.minutes, 24 * 60)
        model = job_limits.gpu_model(self.context, request)
        per_node = min(request.gpus // request.nodes, rules.whole_gpu_nodes.get(model, request.gpus))
        settings = {
            "job-name": request.name,
            "account": job_limits.account(self.context, request),
            "partition": job_limits.partition(self.context, request),
            "time": f"{f'{days}-' if days else ''}{minutes // 60:02}:{minutes % 60:02}:00",
            "nodes": str(request.gpus // per_node if request.gpus else request.nodes),
            "ntasks-per-node": "1",
            "cpus-per-task": str(request.cpus),
            "mem": _memory(request.memory) if rules.memory == "total" else "",
            "mem-per-cpu": _memory(request.memory_per_cpu) if rules.memory == "per_cpu" else "",
            "array": request.array,
            "output": f"{self.output}{'-%a' if request.array else ''}" if self.output else "%x-%j.out",
            "open-mode": "append" if self.output else "",
        }
        if request.mail and answers.text("email"):
            settings |= {"mail-user": word(answers.text("email")), "mail-type": "END,FAIL"}
        # Slurm finds the nodes for a number of tasks itself.
        decided = {*request.decided, *(["nodes"] if "tasks" in request.decided and request.nodes == 1 else [])}
        kept = {name: value for name, value in settings.items() if self.subjects.get(f"--{name}") not in decided}
        options = [f"--{name}={value}" for name, value in kept.items() if value]
        if request.gpus and "gpus" not in decided:
            number = request.gpus if rules.gpu_option.startswith("--gpus=") else per_node
            gpu = str(number) if model in ("", "any") else f"{model}:{number}"
            options.append(templates.render(rules.gpu_option, {"gpu": gpu, "gpus": str(number)}))
        return self.with_site_options(options)

    def arguments(self) -> list[str]:
        return [*shlex.split(" ".join(self.options())), *self.request.options]

    def unsupported(self) -> list[str]:
        return [f"labstrap cannot pass on {each}" for each in self.request.options if each in _NOT_FOR_RUN]

    def sized_by(self, options: list[Option]) -> Request:
        request = self.request
        known = [each for each in options if each.subject]
        # By each flag's long name.
        own = {_SUBJECTS[each.subject].split()[0] if len(each.flag) == 2 else each.flag: each.value for each in known}
        nodes = int(own.get("--nodes", str(request.nodes)).rpartition("-")[2])
        tasks = int(own.get("--ntasks") or int(own.get("--ntasks-per-node", 1)) * nodes)
        gres = next((each[4:] or "1" for each in own.get("--gres", "").split(",") if each.startswith("gpu")), "")
        gpus, model = request.gpus, request.gpu_model
        asked = {own.get("--gpus"): 1, own.get("--gpus-per-node") or gres: nodes, own.get("--gpus-per-task"): tasks}
        for text, times in asked.items():
            if text:
                model, _, number = text.rpartition(":") if text.rpartition(":")[2].isdigit() else (text, "", "1")
                gpus = int(number) * times
        each_task = int(own.get("--cpus-per-task", request.cpus))
        cpus = int(own.get("--cpus-per-gpu", 0)) * gpus // nodes or each_task * -(-tasks // nodes)
        per = {"--mem": 1, "--mem-per-cpu": cpus, "--mem-per-gpu": gpus // nodes}
        memory = [_megabytes(own[flag]) * times for flag, times in per.items() if flag in own]
        return replace(
            request,
            name=re.sub(r"[^\w.+-]+", "-", own.get("--job-name", request.name)),
            array=arrays.checked(own["--array"]) if "--array" in own else request.array,
            partition=own.get("--partition", request.partition),
            minutes=_minutes(own["--time"]) if "--time" in own else request.minutes,
            nodes=max(nodes, 1),
            cpus=max(cpus, 1),
            gpus=gpus,
            gpu_model=model,
            megabytes=max(memory, default=request.megabytes),
        )

    def on_each_node(self, program: str) -> str:
        """Otherwise all but the first would be paid for, and idle."""
        is_spread = program in ("srun", "mpirun", "mpiexec") or self.request.nodes == 1
        return "" if is_spread else f"srun --unbuffered --cpus-per-task={self.request.cpus} "

    def wrap(self, has_tty: bool | None = None) -> str:
        # A shell is a step already, beside which a further one must run.
        flags = "" if has_tty is None else f"--overlap {'--pty' if has_tty else '--unbuffered'} "
        return re.sub(r"^srun ", f"srun {flags}", super().wrap())

    def submit_line(self) -> str:
        # SBATCH_ variables beat the script's own lines, and only the command line beats them.
        first = 'unset SBATCH_WAIT; echo "@account=${SBATCH_ACCOUNT-}"'
        return f"{{ {first}; sbatch --parsable {shlex.join(self.arguments())}; }}"

    def notes(self, said: Output) -> list[str]:
        ours, theirs = (
            job_limits.account(self.context, self.request),
            "".join(re.findall(r"(?m)^@account=(.*)$", said.text)),
        )
        note = (
            f"The job is charged to this setup's account {ours}, not to SBATCH_ACCOUNT={theirs} "
            f"of your shell there. To change that: {self.context.again} --set account=NAME"
        )
        return [*super().notes(said), note if ours and theirs not in ("", ours) else ""]

    def listing(self) -> str:
        return f"{OWN_JOBS} -o '%i %T %r'"

    def state(self, job_id: str, listing: str) -> State:
        text = self.row(job_id, listing)
        return State("running" if text.startswith("running") else "waiting" if text else "ended", text)

    def cancel(self, job_id: str, seconds: int = 0) -> str:
        return f"{PLAIN}; scancel {job_id}"

    def shell(self, job_id: str) -> str:
        # A login on the node would lie outside the job, and not see its GPUs as its own.
        cpus = f"$({PLAIN}; squeue -h -j {job_id} -o %c)"
        return f"srun --jobid {job_id} --overlap --nodes 1 --ntasks 1 --cpus-per-task {cpus} --unbuffered sh -s"

    def jobs(self, job_id: str = "", with_past: bool = True) -> str:
        sacct = f'timeout 20 sacct -n -P -X -u "$(id -un)" -o {slurm_queue.SACCT_FIELDS}'
        which = f"-j {job_id}" if job_id.isdigit() else f"-S now-{_DAYS_LISTED}days -E now"
        # Not every cluster has accounting.
        past = f"{sacct} {which} 2>/dev/null | sed 's/^/past|/'" if with_past else ":"
        return f"""{PLAIN} "${{!SACCT_@}}"; export SLURM_TIME_FORMAT=%s
rows=$(squeue --all -h {"-r " if with_past else ""}-t all -u "$(id -un)" -O '{slurm_queue.SQUEUE_FIELDS}') || exit
printf '%s\\n' "$rows" | sed 's/^/now|/'
{past}"""

    def read_jobs(self, text: str) -> list[Listed]:
        return slurm_queue.read_jobs(text)

    def owner(self, job_id: str) -> str:
        return f"{PLAIN}; squeue --all -h -t all -j {job_id} -o owner=%u" if job_id.isdigit() else ":"

    def gpus(self) -> str:
        return f"""unset "${{!SINFO_@}}"; sinfo -h -N -O '{slurm_queue.SINFO_FIELDS}' | sed 's/^/gpu|/'"""

    def read_gpus(self, text: str) -> list[Gpus]:
        return slurm_queue.read_gpus(text)

    def log_of(self, job: Listed) -> str:
        # Slurm forgets the file's name minutes after the end, but remembers the folder.
        both = f"{job.id}_{job.task}" if job.task.isdigit() else job.id
        return f"""log=$(scontrol show job {both} 2>/dev/null | sed -n 's/^ *StdOut=//p' | head -n 1)
[ -e "$log" ] || {{
  folder=$(sacct -n -P -X -j {both} -o WorkDir 2>/dev/null | head -n 1)
  log=$folder/{shlex.quote(job.name)}-{job.id}.out
  [ -e "$log" ] || log=$folder/slurm-{both}.out
}}
[ -e "$log" ] && printf '@log=%s\\n' "$log\""""

    def stop(self, job_id: str, tasks: list[str], is_whole: bool) -> str:
        return self.cancel(job_id if is_whole else " ".join(f"{job_id}_{task}" for task in tasks))

    def terminal(self, script: str, has_tty: bool) -> str:
        job_limits.require_right_host(self.context, self.request)
        options = [each for each in self.arguments() if not each.startswith("--output=")]
        return f"exec srun {shlex.join(options)} {_attached(script, has_tty)}"

    def join(self, job: Listed, script: str, has_tty: bool) -> str:
        # srun takes a task of an array only by its own number.
        number = f"$({PLAIN}; squeue --all -h -j {job.id}_{job.task} -o %A)" if job.task else job.id
        cpus = f"$({PLAIN}; squeue --all -h -j $job -o %c | head -n 1)"
        step = f"--jobid $job --overlap --nodes 1 --ntasks 1 --cpus-per-task {cpus}"
        return f"job={number}; exec srun {step} {_attached(script, has_tty)}"

    def editor_job(self) -> str:
        return in_login_shell(self.editor_rows())

    def editor_rows(self) -> str:
        """Bash that prints a row for the editor's job: the one with our name, or with the recorded id."""
        rows = f"{OWN_JOBS} -t PENDING,CONFIGURING,RUNNING -o '%j job|%i|%T|%B|%L|%r|%S|%Z'"
        recorded = f"$(cat {self.tunnel_record()} 2>/dev/null)"
        ours = f'sed -n "s/^{workplace.job_name(self.context)} job|/job|/p; s/^.* \\(job|{recorded}|\\)/\\1/p"'
        return f"""{{ rows=$({rows}) && printf '%s\\n' "$rows" | {ours}; }}"""

    def tunnel_record(self) -> str:
        """The host's file with the id of the job that the site's tunnel command started, as a word for the shell."""
        return f'"$HOME/{STATE_FOLDER}/tunnel-{self.context.name}"'


def _attached(script: str, has_tty: bool) -> str:
    return f"{'--pty' if has_tty else '--unbuffered'} bash -c {shlex.quote(keeping_stdin(script))}"


def _minutes(text: str) -> int:
    if text.lower() in ("0", "-1", "infinite", "unlimited"):
        return 10**7
    return sizes.minutes(f"0:{text:0>5}" if re.fullmatch(r"\d\d?:\d\d", text) else text)


def _megabytes(text: str) -> int:
    return round(sizes.amount(text.upper().removesuffix("B"), plain=2**20) / 2**20)


def _memory(megabytes: int) -> str:
    return f"{megabytes}M" if megabytes % 1024 else f"{megabytes // 1024}G"


SCHEDULER = Slurm
