"""What Kubernetes, Run:AI and a site's launcher share: a job is a pod, which kubectl follows."""

import re
import secrets
import shlex
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

from bootstrap.errors import Stopped
from bootstrap.features import pods
from bootstrap.features.context import Context
from bootstrap.resources.base import Resource
from bootstrap.schedulers import pod_queue
from bootstrap.schedulers.base import Scheduler
from bootstrap.schedulers.listed import Gpus, Listed
from bootstrap.schedulers.request import Commands, Request
from bootstrap.transport.shell_library import Library

# It defines the shell function `packed`.
PACKER = Library(__file__, "pack_command.sh").text


class PodScheduler(Scheduler):
    """A pod stays until it is deleted, and has the image's Python, not the host's."""

    gpu_variable = "NVIDIA_VISIBLE_DEVICES"
    cannot_wait = "a pod would hold its GPUs and memory for as long as it waits for the other job"
    cannot_repeat = "a pod cannot start its own successor, and labstrap leaves nothing running that could"
    # A pattern for what follows a job's name in its pods' names.
    pod_suffix = ""

    def __init__(self, context: Context, request: Request) -> None:
        super().__init__(context, request)
        self._name = request.pod or f"{pods.label(request.name)[:40]}-{secrets.token_hex(3)}"

    @property
    def foreseen_id(self) -> str:
        return self._name

    @abstractmethod
    def kubectl(self) -> str:
        """Write the beginning of a line of bash that runs kubectl for the member's pods."""

    @abstractmethod
    def deletion(self, name: str) -> str:
        """Write the command that deletes one pod's job, however it was submitted."""

    @abstractmethod
    def environments(self) -> Iterable[Resource]:
        """List the environments that pods build and run in."""

    def test_opening(self) -> str:
        # The termination message stays readable where logs are not.
        folder = self._folder_to_write_in()
        proof = f'; [ -w {folder} ] || {{ echo "cannot write in "{folder}" as $(id)"; exit 1; }}' if folder else ""
        return f"exec >/dev/termination-log 2>&1{proof}"

    def script(self, commands: Commands) -> str:
        return self._starting(self._name, commands.as_words())

    def submit(self, commands: Commands, folder: str = "") -> str:
        """Start a pod for each task. If one is refused, the others are deleted."""
        lines, deletions = [], [":"]
        for task in self.size.indexes or [""]:
            name = task_name(self._name, task)
            index = ["env", f"LABSTRAP_TASK_ID={task}"] if task else []
            starting = self._starting(name, [*index, *commands.as_words()])
            lines.append(f"(\n{starting}) || {{ {'; '.join(deletions)}; exit 1; }}")
            deletions.append(f"({self.deletion(name)}) >/dev/null 2>&1")
        return "\n".join([*lines, f"echo {answer(self._name)}"])

    def read_id(self, said: str) -> str:
        return "".join(re.findall(r"(?m)^submitted=(\S+)$", said))

    def queue(self, job_id: str = "", with_past: bool = True) -> str:
        is_one_pod = job_id and not (with_past or self.pod_suffix)
        which = f" --field-selector metadata.name={shlex.quote(job_id)}" if is_one_pod else ""
        return f"{self.kubectl()} get pods --request-timeout 20s{which} -o json"

    def read_queue(self, text: str) -> list[Listed]:
        named = ((pod, re.sub(f"{self.pod_suffix}$", "", pod["metadata"]["name"])) for pod in pod_queue.items(text))
        return pod_queue.newest([pod_queue.read_pod(pod, job)._replace(owner=self._owner(pod)) for pod, job in named])

    def never_starts(self, job: Listed, first: str = "") -> Stopped:
        problem = f"the cluster cannot download the image of pod {job.pod}:"
        return Stopped(problem, job.error, next_step="\n".join(filter(None, [first, *self._image_advice()])))

    def gpus(self) -> str:
        # Few clusters let a member see this.
        get = f"{self.kubectl()} --request-timeout 10s get"
        unfinished = "--field-selector status.phase!=Succeeded,status.phase!=Failed"
        uses, nodes = (shlex.quote(f"jsonpath={rows}") for rows in (pod_queue.USE_ROWS, pod_queue.NODE_ROWS))
        return f"({get} pods -A {unfinished} -o {uses}) && ({get} nodes -o {nodes})"

    def read_gpus(self, text: str) -> list[Gpus]:
        return pod_queue.read_gpus(text)

    def logs(self, job: Listed) -> str:
        return f"{self.kubectl()} --request-timeout 60s logs {job.pod}"

    def cancel(self, job_id: str, tasks: Sequence[str] = (), is_whole: bool = True) -> str:
        deletions = [f"({self.deletion(task_name(job_id, task))}) || status=1" for task in tasks or [""]]
        return "\n".join(["(status=0", *deletions, "exit $status)"])

    def join(self, job: Listed, script: str, has_tty: bool) -> str:
        return f"{self.kubectl()} exec -i{' -t' if has_tty else ''} {job.pod} -- sh -c {shlex.quote(script)}"

    @abstractmethod
    def _starting(self, name: str, command: list[str]) -> str:
        """Write the lines of bash that start one pod."""

    @abstractmethod
    def _folder_to_write_in(self) -> str:
        """Name the folder that a test job must be able to write in, as a word for the shell, if there is one."""

    def _owner(self, pod: dict[str, Any]) -> str:
        """Name a pod's owner. It is empty for the member's own."""
        return ""

    def _image_advice(self) -> list[str]:
        return [f"If its name is wrong: {self.context.again} --set image=IMAGE"]

    def _unsupported(self) -> list[str]:
        problems = super()._unsupported()
        return [*problems, "a job here is one pod, so it takes no --nodes"] if self.request.nodes > 1 else problems


def answer(job_id: str) -> str:
    """Write what `submit` prints for a job that was taken."""
    return f"submitted={job_id}"


def retried(script: str, seconds: int, condition: str = ":") -> str:
    """Repeat a deletion for so long, since a new job takes time to show. It stops trying once the condition fails."""
    pause = 2 if seconds <= 60 else 5
    again = f"[ $((tries -= 1)) -ge 0 ] && sleep {pause} && {condition} || exit 1"
    return f"(tries={seconds // pause}; until {script}; do {again}; done)"


def task_name(job_id: str, task: str) -> str:
    return f"{job_id}-t{task}" if task else job_id


def carried(words: list[str]) -> tuple[str, str]:
    """Get a command into a pod unchanged. Returns what must come first in the script, and the text for the words."""
    typed = shlex.join(words)
    return ("", typed) if typed == " ".join(words) else (PACKER, f'sh -c "$(packed {typed})"')
