"""A machine with no scheduler. A job is a process there, which waits for idle GPUs and outlives the login."""

import re
import shlex
from collections import Counter

from bootstrap.errors import Refusal
from bootstrap.schedulers.base import Scheduler, Start
from bootstrap.schedulers.listed import Gpus, Listed
from bootstrap.transport.login_shell import keeping_stdin
from bootstrap.transport.queries import Output
from bootstrap.transport.shell_library import Library

_LIBRARY = Library(__file__, "machine.sh")


class Machine(Scheduler):
    keeps_time = False

    @property
    def cluster(self) -> str:
        # Several machines may share one folder.
        return f"machine {self.context.host.hostname}"

    def unsupported(self) -> list[str]:
        request = self.request
        given = {"--partition": request.partition, "--option": request.options, "--nodes": request.nodes > 1}
        return [f"this machine has no scheduler, so it takes no {flag}" for flag, value in given.items() if value]

    def require_allowed(self, *problems: str) -> None:
        if self.context.profile.questions["scheduler"].default != "none":
            raise self._on_login_node()
        super().require_allowed(*problems)

    def job_prelude(self) -> str:
        return f"{_LIBRARY.text}labstrap_await_turn() {{ await_cards {self._cards()}; }}"

    def start(self, start: Start) -> str:
        return f"{_LIBRARY.text}require_room {self._cards()} && start {shlex.join(self.request.tasks or [''])}"

    def id_in(self, said: str) -> str:
        return "".join(re.findall(r"(?m)^started (\d+)$", said))

    def refusal(self, said: Output) -> Refusal | None:
        if "@has-scheduler" in said.text:
            return self._on_login_node()
        if "@too-few" not in said.text:
            return None
        cards = Counter(re.findall(r"(?m)^@card=(.*)$", said.text))
        found = ", ".join(f"{number} {model}" for model, number in cards.items()) or "no GPU that nvidia-smi can see"
        return Refusal(f"this machine has {found}", next_step="Ask for no more than that with --gpus.")

    def notes(self, said: Output) -> list[str]:
        request, notes = self.request, []
        if request.megabytes or request.cpus > 1:
            notes.append("This machine has no scheduler, so --cpus and --mem neither reserve nor limit anything.")
        if "@ends-at-logout" in said.text:
            notes.append(
                "This machine ends your processes when your last login closes, and so this job too. "
                f"Ask {self.context.profile.help.admin} to set KillUserProcesses=no."
            )
        return notes

    def jobs(self, job_id: str = "", with_past: bool = True) -> str:
        return _LIBRARY.script("living")

    def read_jobs(self, text: str) -> list[Listed]:
        found = re.findall(r"(?m)^job\|(\d+)\|(\d*)\|", text)
        return [Listed(job_id, "running", task) for job_id, task in found]

    def gpus(self) -> str:
        return _LIBRARY.script("free_cards")

    def read_gpus(self, text: str) -> list[Gpus]:
        cards = re.findall(r"(?m)^gpu\|(.*)\|(idle|busy)$", text)
        models = Counter(model for model, _ in cards)
        return [Gpus(model, cards.count((model, "idle")), total) for model, total in sorted(models.items())]

    def stop(self, job_id: str, tasks: list[str], is_whole: bool) -> str:
        return _LIBRARY.script("stop", job_id, *([] if is_whole else tasks))

    def terminal(self, script: str, has_tty: bool) -> str:
        limit = f"timeout --foreground -s HUP {self.request.minutes}m " if self.request.has_time_limit else ""
        waiting = "echo 'Waiting for idle GPUs; Ctrl-C gives up.' >&2"
        return f"""{_LIBRARY.text}note() {{ :; }}
claim_cards {self._cards()} || {{ {waiting}; await_cards {self._cards()}; }} || exit
exec {limit}{keeping_stdin(script)}"""

    def before_terminal(self) -> str:
        return f"{_LIBRARY.text}require_room {self._cards()}"

    def join(self, job: Listed, script: str, has_tty: bool) -> str:
        return script

    def _cards(self) -> str:
        return shlex.join([str(self.request.gpus), self.request.gpu_model])

    def _on_login_node(self) -> Refusal:
        usual = self.context.profile.questions["scheduler"].default
        named = "slurm" if usual == "none" else usual
        return Refusal(
            "this host belongs to a cluster with a scheduler, and nothing may run on its login node",
            next_step=f"Name the scheduler: {self.context.again} --set scheduler={named}",
        )
