"""What Run:AI and a site's launcher share: a job is a pod, which kubectl follows."""

import json
import re
import secrets
import shlex
from collections.abc import Iterable
from typing import Any

from bootstrap.errors import Stopped
from bootstrap.features import lab_variables, pods
from bootstrap.features import secrets as tokens
from bootstrap.features.context import Context
from bootstrap.resources.base import Resource
from bootstrap.schedulers import pod_queue
from bootstrap.schedulers.base import Job, Scheduler, Start, State
from bootstrap.schedulers.job_limits import Request
from bootstrap.schedulers.listed import Gpus, Listed
from bootstrap.transport.queries import Output
from bootstrap.transport.shell_library import Library

# It defines the shell function `packed`.
PACKER = Library(__file__, "pack_command.sh").text
_WAITING = ".status.containerStatuses[0].state.waiting"
_FIELDS = (".metadata.name", ".status.phase", ".spec.containers[0].name", ".metadata.deletionTimestamp")
_ROW = "|".join(f"{{{each}}}" for each in (*_FIELDS, f"{_WAITING}.reason", f"{_WAITING}.message"))
_TEST = """echo "node=$(uname -n)"
echo "python=$({python} -c 'import sys; print(sys.prefix)')"
echo "gpus=${{NVIDIA_VISIBLE_DEVICES-}}\""""


class PodScheduler(Scheduler):
    in_pods = True
    # A pattern for what follows a job's name in its pods' names, and the interpreter that a test job asks.
    pod_suffix, python = "", "python"

    def __init__(self, context: Context, request: Request, workspace: str) -> None:
        super().__init__(context, request, workspace)
        self.name = f"{pods.label(request.name)[:40]}-{secrets.token_hex(3)}"

    def kubectl(self) -> str:
        """How a line of bash begins that runs kubectl for the member's pods."""
        raise NotImplementedError

    def bare_script(self, command: list[str]) -> str:
        """Starts a pod with this command, outside the project's environment."""
        raise NotImplementedError

    def with_secrets(self, command: list[str]) -> list[str]:
        """And with the lab's variables."""
        if lines := lab_variables.in_shell(self.context, "sh"):
            command = ["sh", "-c", "; ".join([*lines, 'exec "$@"']), "job", *command]
        path = self.seen(tokens.path(self.context)) if self.context.has_secrets else ""
        return ["sh", "-c", '[ ! -r "$0" ] || . "$0"; exec "$@"', path, *command] if path else command

    def job(self) -> Job:
        """Its commands work when pasted, whichever context is the current one."""
        raise NotImplementedError

    def folder_in_pod(self) -> str:
        """A word for the shell: the folder that the test job must be able to write in, if there is one."""
        raise NotImplementedError

    def image_advice(self) -> list[str]:
        return [f"If its name is wrong: {self.context.again} --set image=IMAGE"]

    def test_script(self, lines: list[str]) -> str:
        folder = self.folder_in_pod()
        proof = f'[ -w {folder} ] || {{ echo "cannot write in "{folder}" as $(id)"; exit 1; }}; ' if folder else ""
        first = f"exec >/dev/termination-log 2>&1; {proof}{_TEST.format(python=self.python)}"
        return self.script(["sh", "-c", "\n".join([first, *lines])])

    def submit(self, script: str, folder: str | None) -> str:
        return script

    def submitted(self, said: Output) -> Job | None:
        return None if said.status else self.job()

    def listing(self) -> str:
        rows = f"""'jsonpath={{range .items[*]}}pod|{_ROW}{{"\\n"}}{{end}}'"""
        return f"{self.kubectl()} get pods --request-timeout 20s -o {rows}"

    def state(self, job_id: str, listing: str) -> State:
        """Of its newest pod that is alive, else of its newest."""
        rows = re.findall(rf"(?m)^pod\|({re.escape(job_id)}{self.pod_suffix}\|.*)$", listing)
        states = [_state(*row.split("|", 5)) for row in rows]
        return max(states, key=lambda each: (bool(each.text), each.pod), default=State())

    def never_starts(self, state: State, first: str = "") -> Stopped:
        problem = f"the cluster cannot download the image of pod {state.pod}:"
        return Stopped(problem, state.error, next_step="\n".join(filter(None, [first, *self.image_advice()])))

    def logs(self, job: Job, pod: str = "") -> str:
        return f"{self.kubectl()} --request-timeout 20s logs {pod or job.id}"

    def test_output(self, job: Job, state: State) -> str:
        # The termination message stays readable where logs are not.
        field = "'jsonpath={.status.containerStatuses[0].state.terminated.message}'"
        message = f"{self.kubectl()} --request-timeout 20s get pod {state.pod} -o {field}"
        return f"{{ {message}; }} | grep . || {{ {self.logs(job, state.pod)}; }}"

    def shell(self, job_id: str) -> str:
        return f"{self.kubectl()} exec -i {job_id} -- sh -s"

    def environments(self) -> Iterable[Resource]:
        raise NotImplementedError

    def unsupported(self) -> list[str]:
        return ["a job here is one pod, so it takes no --nodes"] if self.request.nodes > 1 else []

    def start(self, start: Start) -> str:
        """An array is a pod for each task. If one is refused, the others are deleted."""
        whole, lines, deletions = self.name, [], [":"]
        for task in self.request.tasks or [""]:
            self.name = _task_name(whole, task)
            submission = self.bare_script(["sh", f"{self.seen(start.record)}/job.sh", *filter(None, [task])])
            lines.append(f"(\n{submission}) || {{ {'; '.join(deletions)}; exit 1; }}")
            deletions.append(f"({self.cancel(self.name)}) >/dev/null 2>&1")
        self.name = whole
        return "\n".join([*lines, f"echo {self.acceptance()}"])

    def acceptance(self) -> str:
        return f"submitted={self.name}"

    def id_in(self, said: str) -> str:
        return "".join(re.findall(r"(?m)^submitted=(\S+)$", said))

    def jobs(self, job_id: str = "", with_past: bool = True) -> str:
        return f"{self.kubectl()} get pods --request-timeout 20s -o json"

    def read_jobs(self, text: str) -> list[Listed]:
        # kubectl may warn before it, and more may follow.
        document = json.JSONDecoder().raw_decode(text, f"\n{text}".index("\n{"))[0]
        jobs = (
            pod_queue.read_pod(pod, self.pod_suffix)._replace(owner=self.owner_of(pod)) for pod in document["items"]
        )
        # Of a job's pods, the newest counts.
        return list({(job.id, job.task): job for job in sorted(jobs, key=lambda job: job.submitted)}.values())

    def owner_of(self, pod: dict[str, Any]) -> str:
        """Empty for the member's own."""
        return ""

    def gpus(self) -> str:
        """Few clusters let a member see this."""
        get = f"{self.kubectl()} --request-timeout 10s get"
        unfinished = "--field-selector status.phase!=Succeeded,status.phase!=Failed"
        uses, nodes = (shlex.quote(f"jsonpath={rows}") for rows in (pod_queue.USE_ROWS, pod_queue.NODE_ROWS))
        return f"({get} pods -A {unfinished} -o {uses}) && ({get} nodes -o {nodes})"

    def read_gpus(self, text: str) -> list[Gpus]:
        return pod_queue.read_gpus(text)

    def log_of(self, job: Listed) -> str:
        return f"{self.kubectl()} --request-timeout 60s logs {job.pod}"

    def stop(self, job_id: str, tasks: list[str], is_whole: bool) -> str:
        deletions = [f"({self.deletion(_task_name(job_id, task))}) || status=1" for task in tasks or [""]]
        return "\n".join(["status=0", *deletions, "exit $status"])

    def deletion(self, name: str) -> str:
        """Of any job of the member's, however it was submitted."""
        return self.cancel(name)

    def join(self, job: Listed, script: str, has_tty: bool) -> str:
        return f"{self.kubectl()} exec -i{' -t' if has_tty else ''} {job.pod} -- sh -c {shlex.quote(script)}"


def _task_name(job_id: str, task: str) -> str:
    return f"{job_id}-t{task}" if task else job_id


def carried(words: list[str]) -> tuple[str, str]:
    """To get a command into a pod unchanged: what must come first in the script, and the text for the words."""
    typed = shlex.join(words)
    return ("", typed) if typed == " ".join(words) else (PACKER, f'sh -c "$(packed {typed})"')


def _state(pod: str, phase: str, container: str, deleted: str, reason: str, message: str) -> State:
    if phase in ("Succeeded", "Failed"):
        return State("ended" if phase == "Succeeded" else "failed", "", pod, container)
    text = "" if deleted else f"{phase.lower()}: {reason}" if reason else phase.lower()
    error = (message or reason) if reason in pod_queue.NO_IMAGE else ""
    return State("running" if text == "running" else "waiting", text, pod, container, error)
