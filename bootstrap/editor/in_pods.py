"""A pod to work in: an interactive one on Kubernetes or Run:AI, or the one of a site's launcher."""

import contextlib
import functools
import posixpath
import re
import secrets
from collections.abc import Iterator
from dataclasses import replace

from bootstrap import schedulers
from bootstrap.editor import windows_side
from bootstrap.editor.allocation import Allocation, BehindEntry, complaint
from bootstrap.editor.workplace import Workplace
from bootstrap.engine import submission
from bootstrap.engine.submission import LONGEST_DELAY, USUAL_DELAY, NotAccepted, Submission
from bootstrap.features import host_entries, kube, pods, project, python, runai_pods, workplace
from bootstrap.login.unreachable import Unreachable
from bootstrap.resources.base import Finding
from bootstrap.schedulers.launcher import Launcher
from bootstrap.schedulers.on_volume import VolumeScheduler
from bootstrap.schedulers.pods import retried
from bootstrap.schedulers.request import Commands
from bootstrap.transport.executor import Laptop
from bootstrap.transport.host import Host, drain, ended, read_until, send
from bootstrap.transport.host_lock import STATE_FOLDER
from bootstrap.transport.inside import Inside
from bootstrap.transport.login_shell import in_login_shell, keeping_stdin
from bootstrap.transport.queries import Output
from bootstrap.waiting import wait_until

_LAUNCH_SECONDS = 1800
_SECONDS_TO_GO = 60


class AttachedPod(Allocation):
    """A workload shows some time after it was submitted, and keeps its name for some time after it was deleted."""

    # Whether this command has submitted it, has seen a pod of it since, and is giving it back.
    is_submitted = was_seen = is_ending = False

    @functools.cached_property
    def scheduler(self) -> VolumeScheduler:
        scheduler = schedulers.of(self.context, replace(self.request, pod=self._name()))
        assert isinstance(scheduler, VolumeScheduler)
        return scheduler

    def commands(self) -> list[str]:
        return [self.scheduler.script(self._sleeping()).rstrip()]

    def find(self) -> bool:
        had_pod = self.was_seen
        self.listed = next((job for job in self.jobs()[0] if job.id == self._name()), None)
        self.title = f"pod {self._pod()}"
        if self.listed and not self.was_seen:
            self.was_seen = True
            self._run(f"rm -f {self._note()}")
        if self.listed:
            return self.listed.is_live and not self.listed.is_ending
        # One that was preempted has no pod for a while.
        return self._is_on_its_way() or (had_pod and not self.is_ending and self._is_known())

    def start(self) -> None:
        # One that has ended still has the name.
        if self.listed or self._is_known():
            self._run(self._deleting(0))
        if not wait_until(self._submit_if_free, self.wait_minutes * 60, self._pause_for_last):
            detail = f"the last workload named {self._name()} has not gone yet"
            raise Unreachable(Finding("unknown", detail, "Try again in a few minutes."))

    def connect(self) -> None:
        windows_side.copy_kube_login(self.context)

    def guard(self) -> tuple[Host, str]:
        # It stops trying once a later command has the name.
        deletion = self._deleting(LONGEST_DELAY, f"grep -qs {self._token} {self._note()}")
        return self._place(), submission.for_place(self._place(), deletion)

    def end(self) -> list[str]:
        is_unseen = self._is_on_its_way()
        self.is_submitted = False
        self.is_ending = True
        self.session.dialogue.progress(f"Ending {self.title}")
        said = self._place().run(submission.for_place(self._place(), self._deleting(USUAL_DELAY * is_unseen)), 120)
        if said.status and is_unseen:
            return ["Run:AI does not show it yet, and may still start it within some minutes."]
        has_gone = wait_until(lambda: not self.find(), 0 if said.status else _SECONDS_TO_GO, self.pause)
        return [] if has_gone else complaint(said)

    def directions(self, folder: str) -> str:
        # How VS Code wants other characters in an address is not documented.
        context = kube.usual_cluster(self.context).context
        if re.fullmatch(r"(?a)[\w.-]+", context):
            return ""
        return (
            f"In VS Code's Kubernetes view, choose the cluster {context} and the namespace "
            f"{self.context.answers.text('namespace')}. Right-click the pod {self._pod()}, "
            f"choose Attach Visual Studio Code, and open {folder}"
        )

    def authority(self) -> str:
        names = {
            "context": kube.usual_cluster(self.context).context,
            "podname": self._pod(),
            "namespace": self.context.answers.text("namespace"),
            "name": self.listed.container if self.listed else "CONTAINER",
        }
        return "+".join(["k8s-container", *(f"{key}={value}" for key, value in names.items())])

    def folder(self, path: str | None) -> str:
        on_host = super().folder(path)
        return runai_pods.in_pod(self.context, on_host) or (path if path and path.startswith("/") else "/")

    def interpreter(self) -> str:
        prefix = runai_pods.project_environment(self.context) or runai_pods.environment_in_pod(self.context)
        return f"{prefix}/bin/python" if prefix else ""

    def files(self) -> Host:
        assert self.listed
        joining = self.scheduler.join(self.listed, "exec sh -s", has_tty=False)
        return Inside(self._place(), joining, login_shell=self.context.answers.has_kubectl_on_host)

    def ssh_host(self) -> Host:
        return self._place()

    @contextlib.contextmanager
    def forwarding(self, local: int, remote: int) -> Iterator[int]:
        is_here = isinstance(self._place(), Laptop)
        ports = f"{local if is_here else ''}:{remote}"
        forward = f"{self.scheduler.kubectl()} port-forward --address 127.0.0.1 {self._pod()} {ports}"
        with ended(self._place().start()) as process:
            watched = f"{{ {forward} </dev/null & head -n 1; kill $!; }}; exit"
            send(process, f"{watched if is_here else f'exec {keeping_stdin(watched)}'}\n")
            port = int(read_until(process, rb"Forwarding from 127\.0\.0\.1:(\d+) ", 60)[1])
            drain(process)
            with contextlib.nullcontext(port) if is_here else Workplace.forwarding(self, local, port) as reached:
                yield reached

    def _sleeping(self) -> Commands:
        return Commands(words=["sleep", str(self.request.minutes * 60)])

    def _submit_if_free(self) -> bool:
        """Submit the workload, and tell whether it was taken. It is not while the last one has the name."""
        is_taken = self._is_known()
        # The last one's pod would be mistaken for the new one's.
        if self.listed:
            return False
        note = f'umask 077 && mkdir -p "$HOME/{STATE_FOLDER}" && echo {self._token} >{self._note()}'
        self.is_submitted = True
        self.was_seen = False
        try:
            Submission(self.session, self.scheduler).submit(
                self._sleeping(), what="the workload", through=lambda command: self._run(f"{command}\n{note}").text
            )
        except NotAccepted:
            self.is_submitted = False
            if not is_taken:
                raise
        return self.is_submitted

    def _pause_for_last(self, waited: float) -> None:
        self.session.dialogue.progress(f"Waiting for the last workload named {self._name()} to go")
        self.pause(waited)
        self.find()

    def _deleting(self, seconds: int, is_ours: str = ":") -> str:
        deletion = retried(self.scheduler.cancel(self._name()), seconds, is_ours)
        return f"{deletion} && rm -f {self._note()}"

    def _is_on_its_way(self) -> bool:
        """Tell whether this command or a recent one has submitted it, and it has had no pod so far."""
        if self.is_submitted and not self.was_seen:
            return True
        return bool(self._run(f"find {self._note()} -mmin -{LONGEST_DELAY // 60} 2>/dev/null").text)

    def _is_known(self) -> bool:
        return not self._run(self.scheduler.is_known(self._name()) or "false").status

    @functools.cached_property
    def _token(self) -> str:
        return secrets.token_hex(8)

    def _note(self) -> str:
        """Name the file with the token of the command whose workload is on its way."""
        return f'"$HOME/{STATE_FOLDER}/submitted-{self._name()}"'

    def _name(self) -> str:
        return workplace.workload_name(self.context)

    def _pod(self) -> str:
        return (self.listed and self.listed.pod) or self._name() + ("-0-0" if self.scheduler.pod_suffix else "")

    def _place(self) -> Host:
        return submission.place_of(self.session, self.scheduler)

    def _run(self, script: str) -> Output:
        return submission.on_scheduler(self.session, self.scheduler, script)


class LauncherPod(BehindEntry):
    """The pod of a workspace, which the site's launcher starts with an ssh server."""

    @functools.cached_property
    def scheduler(self) -> Launcher:
        return Launcher(self.context, self.request)

    def commands(self) -> list[str]:
        return [self._launching()]

    def find(self) -> bool:
        self.title = f"pod {self._pod()}"
        self.listed = next((job for job in self.jobs(self._pod())[0] if job.pod == self._pod()), None)
        return bool(self.listed and self.listed.is_live and not self.listed.is_ending)

    def start(self) -> None:
        self.session.dialogue.progress(f"Starting {self.title}; Ctrl-C cancels it")
        clear = f"{self.scheduler.deletion(self._pod())}\n" if self.listed else ""
        if (said := self.session.run_on_host(clear + self._launching(), _LAUNCH_SECONDS)).status:
            raise NotAccepted("the pod", said.text)

    def guard(self) -> tuple[Host, str]:
        return self.session.logged_in(), in_login_shell(f"{self.scheduler.deletion(self._pod())} --wait=false")

    def connect(self) -> None:
        launcher = pods.proxy_command(self.context, self.request.workspace)
        self.write_entry({"ProxyCommand": host_entries.through_login(self.context, launcher)}, [])

    def folder(self, path: str | None) -> str:
        if not path and (code := project.folder(self.context)):
            path = pods.seen_in_pod(self.context, self.request.workspace, code)
        from_home = "." if not path or path == "~" else path.removeprefix("~/")
        return posixpath.normpath(posixpath.join(self._home(), from_home))

    def interpreter(self) -> str:
        return f"{self._environment()}/bin/python" if self.context.answers.holds("python") else ""

    def files(self) -> Host:
        return self.inside()

    def _environment(self) -> str:
        return f"{self._home()}/.venvs/{python.env_folder_name(self.context)}"

    def _home(self) -> str:
        return f"{self.context.profile.pods.home}/{self.context.user}"

    def _launching(self) -> str:
        return self.scheduler.launch("ssh", "background", pod=self._pod())

    def _pod(self) -> str:
        return pods.pod_name(self.context, self.request.workspace)
