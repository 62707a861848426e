"""A pod to work in: an interactive Run:AI workload, or the one of a site's launcher."""

import contextlib
import posixpath
import shlex
from collections.abc import Iterator

from bootstrap.engine import windows_side
from bootstrap.engine.access import Unreachable
from bootstrap.engine.pod_jobs import PodJob
from bootstrap.engine.submitting import logged_in, not_accepted, run_on_host
from bootstrap.engine.workplaces.base import Allocation, BehindEntry, Workplace
from bootstrap.features import desks, host_entries, pods, project, python, workloads, workplace
from bootstrap.resources.base import Finding
from bootstrap.transport.hands import ThisMachine
from bootstrap.transport.host import Host, drain, ended, read_until, send
from bootstrap.transport.inside import Inside
from bootstrap.transport.login_shell import in_login_shell
from bootstrap.transport.queries import Output

_LAUNCH_SECONDS = 1800
_STATE = f"--request-timeout 20s --ignore-not-found -o 'jsonpath=pod {workplace.POD_STATE}'"


def _read_state(said: Output, network: str) -> tuple[str, str]:
    """Its state as `find` gives it, and its container's name."""
    if said.status:
        raise Unreachable(
            Finding("unknown", f"kubectl failed: {said.text.strip()[-200:]}", f"{network} Then try again.".strip())
        )
    _, phase, container, deleted, *_ = [*said.text.strip().rpartition("\n")[2].split(), "", "", "", ""]
    return "" if deleted or phase in ("Succeeded", "Failed") else phase.lower(), container


class RunaiPod(Allocation):
    container = ""

    def commands(self) -> list[str]:
        return [self._submitting().rstrip()]

    def find(self) -> str:
        self.title = f"pod {self._pod()}"
        state, self.container = _read_state(
            self._run(f"{self._kubectl()} get pod {self._pod()} {_STATE}"), self.context.profile.help.network
        )
        return state

    def start(self) -> None:
        # One that has ended still holds the name.
        if self.container:
            self._run(self._ending())
        if (said := self._run(self._submitting())).status:
            raise not_accepted("the workload", said.text)

    def connect(self) -> None:
        windows_side.copy_kube_login(self.context)

    def guard(self) -> tuple[Host, str]:
        return self._desk(), self._ending()

    def authority(self) -> str:
        names = {
            "context": workplace.kube_context(self.context),
            "podname": self._pod(),
            "namespace": self.context.answers.text("namespace"),
            "name": self.container or "CONTAINER",
        }
        return "+".join(["k8s-container", *(f"{key}={value}" for key, value in names.items())])

    def folder(self, path: str | None) -> str:
        on_host = super().folder(path)
        return workloads.in_pod(self.context, on_host) or (path if path and path.startswith("/") else "/")

    def interpreter(self) -> str:
        environment = workloads.project_environment(self.context) or workloads.environment_in_pod(self.context)
        return f"{environment}/bin/python" if environment else ""

    def activation(self) -> list[str]:
        if built := workloads.project_environment(self.context):
            return [f". {shlex.quote(f'{built}/.labstrap-activate')}"]
        environment = workloads.environment_in_pod(self.context)
        return [f'export PATH={shlex.quote(environment)}/bin:"$PATH"'] if environment else []

    def files(self) -> Host:
        return Inside(self._desk(), f"{self._kubectl()} exec -i {self._pod()} -- sh -s", login_shell=False)

    @contextlib.contextmanager
    def forwarding(self, local: int, remote: int) -> Iterator[int]:
        is_here = isinstance(self._desk(), ThisMachine)
        forward = (
            f"{self._kubectl()} port-forward --address 127.0.0.1 {self._pod()} {local if is_here else ''}:{remote}"
        )
        with ended(self._desk().start()) as process:
            send(process, f"{{ {forward} </dev/null & head -n 1; kill $!; }}; exit\n")
            port = int(read_until(process, rb"Forwarding from 127\.0\.0\.1:(\d+) ", 60)[1])
            drain(process)
            with contextlib.nullcontext(port) if is_here else Workplace.forwarding(self, local, port) as reached:
                yield reached

    def _submitting(self) -> str:
        job = PodJob(self.session, self.request, ["sleep", str(self.request.minutes * 60)], None, is_bare=True)
        job.name = workplace.workload_name(self.context)
        return job.script()

    def _ending(self) -> str:
        return (
            f"{workplace.runai_prelude(self.context)[0]}\n"
            f"{workloads.delete_verb(self.context, True)} {workplace.workload_name(self.context)}"
        )

    def _pod(self) -> str:
        return f"{workplace.workload_name(self.context)}-0-0"

    def _kubectl(self) -> str:
        return "; ".join(workplace.runai_prelude(self.context))

    def _desk(self) -> Host:
        return logged_in(self.session) if desks.desks(self.context)[0].place == "remote" else ThisMachine()

    def _run(self, script: str) -> Output:
        reply = self._desk().run(f"exec 2>&1\n{script}", 120)
        return Output(reply.status, reply.out.decode(errors="replace"))


class LauncherPod(BehindEntry):
    has_ended = False

    def commands(self) -> list[str]:
        return [self._launching()]

    def find(self) -> str:
        self.title = f"pod {self._pod()}"
        state, container = _read_state(run_on_host(self.session, f"kubectl get pod {self._pod()} {_STATE}"), "")
        self.has_ended = bool(container) and not state
        return state

    def start(self) -> None:
        self.session.dialogue.progress(f"Starting {self.title}; Ctrl-C cancels it")
        clear = f"kubectl delete pod --ignore-not-found {self._pod()}\n" if self.has_ended else ""
        if (said := run_on_host(self.session, clear + self._launching(), _LAUNCH_SECONDS)).status:
            raise not_accepted("the pod", said.text)

    def guard(self) -> tuple[Host, str]:
        ending = f"kubectl delete pod --ignore-not-found --wait=false {self._pod()}"
        return logged_in(self.session), in_login_shell(ending)

    def connect(self) -> None:
        launcher = [*pods.launcher(self.context, self.workspace), "-H", "-N", self._pod()]
        self.write_entry({"ProxyCommand": host_entries.through_login(self.context, launcher)}, [])

    def folder(self, path: str | None) -> str:
        if not path and (code := project.folder(self.context)):
            path = pods.seen_in_pod(self.context, self.workspace, code)
        from_home = "." if not path or path == "~" else path.removeprefix("~/")
        return posixpath.normpath(posixpath.join(self._home(), from_home))

    def interpreter(self) -> str:
        return f"{self._environment()}/bin/python" if self.context.answers.holds("python") else ""

    def activation(self) -> list[str]:
        return [f". {shlex.quote(f'{self._environment()}/bin/activate')}"] if self.interpreter() else []

    def files(self) -> Host:
        return self.inside()

    def _environment(self) -> str:
        return f"{self._home()}/.venvs/{python.env_folder_name(self.context)}"

    def _home(self) -> str:
        return f"{self.context.profile.pods.home}/{self.context.user}"

    def _launching(self) -> str:
        return pods.launch(self.context, self.workspace, self.request, f"-H -N {self._pod()} -b")

    def _pod(self) -> str:
        return pods.pod_name(self.context, self.workspace)
