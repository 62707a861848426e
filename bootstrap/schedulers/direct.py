"""A host with no scheduler. A job is a process there, which waits for idle GPUs and outlives the login."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence

from bootstrap.errors import Refusal
from bootstrap.features import project
from bootstrap.profiles.scheduler_kinds import NO_SCHEDULER, Kind
from bootstrap.schedulers import job_limits, listed
from bootstrap.schedulers.base import Accepted, Job, Scheduler
from bootstrap.schedulers.listed import Gpus, Listed
from bootstrap.schedulers.request import Commands
from bootstrap.transport.login_shell import keeping_stdin
from bootstrap.transport.shell_library import Library

_CARDS = Library(__file__, "cards.sh")
_LIBRARY = Library(__file__, "cards.sh", "direct.sh")
# What `timeout` exits with.
_TIME_LIMIT_CODE = 124


class Direct(Scheduler):
    keeps_time = False
    limits_gpus = True
    cannot_wait = cannot_repeat = ""

    @property
    def kind(self) -> Kind:
        return NO_SCHEDULER

    @property
    def cluster(self) -> str:
        # Several hosts may share one folder.
        return f"machine {self.context.host.hostname}"

    def require_allowed(self) -> None:
        if self.context.profile.questions["scheduler"].default != "none":
            raise self._on_login_node()
        super().require_allowed()

    def script(self, commands: Commands) -> str:
        self.require_allowed()
        if commands.file:
            waits = [shlex.join(["await_job", other.id, other.task, *other.notes]) for other in self.request.after]
            turn = f"labstrap_await_turn() {{ {' && '.join([*waits, f'await_cards {self._cards()}'])}; }}"
            return f"#!/bin/bash -l\n{(_LIBRARY if waits else _CARDS).text}{turn}\n{commands.as_shell()}\n"
        seconds = job_limits.seconds(self.context, self.request)
        limited = (
            commands._replace(launcher=f"timeout --foreground {seconds} {commands.launcher}") if seconds else commands
        )
        # The argument names the file for the exit code.
        return f"""#!/bin/bash -l
(
{self.taking_cards()}
{limited.as_shell()}
)
status=$?
[ -z "${{1-}}" ] || echo "exit=$status" >>"$1"
exit $status
"""

    def repeating(self) -> str:
        # Jobs that wait for its cards look every few seconds, and so go first.
        gpus = self.request.gpus
        giving_back = f"let_go 20 {gpus}; let_go 120 {gpus}; sleep 5; " if gpus else ""
        starting = f'{giving_back}exec bash -l "$0"'
        return f'labstrap_again() {{ [ "$1" = time ]; }}\nlabstrap_start_again() {{ {starting}; }}\n'

    def submit(self, commands: Commands, folder: str = "") -> str:
        start = shlex.quote(folder or project.folder(self.context) or self.context.work_folder)
        name = "" if self.request.log else self.request.name
        starting = shlex.join(["start", self.script(commands), name, *(self.size.indexes or [""])])
        return f"{self._functions()}require_room {self._cards()} && cd {start} && {starting}"

    def read_id(self, said: str) -> str:
        return "".join(re.findall(r"(?m)^started (\d+)$", said))

    def accepted(self, job_id: str, said: str) -> Accepted:
        request, notes = self.request, []
        if request.megabytes or request.cpus > 1:
            notes.append("The host has no scheduler, so --cpus and --mem neither reserve nor limit anything.")
        if "@ends-at-logout" in said:
            notes.append(
                "The host ends your processes when your last login closes, and so this job too. "
                f"Ask {self.context.profile.help.admin} to set KillUserProcesses=no."
            )
        folder = "".join(re.findall(r"(?m)^@folder=(.*)$", said))
        cancel = f"labstrap cancel {self.context.name} {job_id}"
        job = Job(id=job_id, output=f"{folder}/{request.name}-{job_id}.out", cancel=cancel)
        minutes = job_limits.seconds(self.context, request) // 60
        return Accepted(job, self.size._replace(cpus=0, megabytes=0, minutes=minutes), notes)

    def refusal(self, said: str) -> Refusal | None:
        if "@has-scheduler" in said:
            return self._on_login_node()
        if "@too-few" not in said:
            return None
        cards = Counter(re.findall(r"(?m)^@card=(.*)$", said))
        host = self.context.host.hostname
        if not cards:
            return Refusal(f"{host} has no GPU that nvidia-smi can see", next_step="Run it with no GPU: --gpus 0")
        found = ", ".join(f"{number} {model}" for model, number in cards.items())
        parts = " A job can use only one instance of a divided card (MIG)." if " MIG " in found else ""
        return Refusal(f"{host} has {found}", next_step=f"Ask for no more than that with --gpus.{parts}")

    def queue(self, job_id: str = "", with_past: bool = True) -> str:
        # The notes are read second, so that a job which no longer lives has written its last.
        return f"{self._functions()}living; without_record"

    def read_queue(self, text: str) -> list[Listed]:
        living = re.findall(r"(?m)^job\|(\d+)\|(\d*)\|", text)
        jobs = {(job_id, task): Listed(job_id, "running", task) for job_id, task in living}
        notes: dict[str, dict[str, str]] = defaultdict(dict)
        for job_id, name, value in re.findall(r"(?m)^\./(\d+):(\w+)=(.*)$", text):
            notes[job_id][name] = value
        for job_id, about in notes.items():
            jobs[job_id, ""] = _without_record(job_id, about, is_alive=(job_id, "") in jobs)
        return list(jobs.values())

    def gpus(self) -> str:
        return _CARDS.script("free_cards")

    def read_gpus(self, text: str) -> list[Gpus]:
        cards = re.findall(r"(?m)^gpu\|(.*)\|(idle|busy)$", text)
        models = Counter(model for model, _ in cards)
        return [Gpus(model, cards.count((model, "idle")), total) for model, total in sorted(models.items())]

    def logs(self, job: Listed) -> str:
        log = shlex.quote(f"{job.folder}/{job.name}-{job.id}.out")
        return f"[ -e {log} ] && printf '@log=%s\\n' {log}"

    def cancel(self, job_id: str, tasks: Sequence[str] = (), is_whole: bool = True) -> str:
        return self._functions() + shlex.join(["stop", job_id, *([] if is_whole else tasks)])

    def before_shell(self) -> str:
        return f"{self._functions()}require_room {self._cards()}"

    def shell(self, script: str, has_tty: bool) -> str:
        limit = f"timeout --foreground -s HUP {self.request.minutes}m " if self.request.has_time_limit else ""
        return f"{self.taking_cards()}\nexec {limit}{keeping_stdin(script)}"

    def join(self, job: Listed, script: str, has_tty: bool) -> str:
        return script

    def taking_cards(self) -> str:
        """Write the lines by which a shell waits for the request's GPUs, and has them until it ends."""
        if not self.request.gpus:
            return "export CUDA_VISIBLE_DEVICES= CUDA_DEVICE_ORDER=PCI_BUS_ID"
        reasons = (
            "gpus) echo 'Waiting for idle GPUs.' ;; *) echo 'Waiting until you use fewer GPUs than your limit.' ;;"
        )
        waiting = f"case $lacking in {reasons} esac >&2"
        taking = f"claim_cards {self._cards()} || {{ {waiting}; await_cards {self._cards()}; }} || exit"
        return f"{_CARDS.text}note() {{ :; }}\n{taking}"

    def _unsupported(self) -> list[str]:
        request = self.request
        given = {"--partition": request.partition, "--option": request.options, "--nodes": request.nodes > 1}
        lacking = (flag for flag, value in given.items() if value)
        return [*super()._unsupported(), *(f"the host has no scheduler, so it takes no {flag}" for flag in lacking)]

    def _functions(self) -> str:
        return f"runs={shlex.quote(project.records_folder(self.context))}\n{_LIBRARY.text}"

    def _cards(self) -> str:
        most = job_limits.gpus_for_each_person(self.context, self.request)
        return shlex.join([str(self.request.gpus), self.request.gpu_model, *([] if most is None else [str(most)])])

    def _on_login_node(self) -> Refusal:
        usual = self.context.profile.questions["scheduler"].default
        named = "slurm" if usual == "none" else usual
        return Refusal(
            "this host belongs to a cluster with a scheduler, and nothing may run on its login node",
            next_step=f"Name the scheduler: {self.context.again} --set scheduler={named}",
        )


def _without_record(job_id: str, about: dict[str, str], is_alive: bool) -> Listed:
    job = Listed(
        job_id,
        "running",
        name=about.get("name", ""),
        submitted=int(about.get("submitted") or 0),
        node=about.get("node", ""),
        folder=about.get("folder", ""),
    )
    if "exit" in about and "cancelled" not in about:
        code = int(about["exit"])
        reason = listed.TIME_LIMIT if code == _TIME_LIMIT_CODE else ""
        return job._replace(state="failed" if code else "done", exit_code=code, reason=reason)
    if is_alive:
        return job
    if "cancelled" in about:
        return job._replace(state="cancelled")
    return job._replace(state="failed", reason=listed.GONE, has_vanished=True)


SCHEDULER = Direct
