"""A stand-in for a Kubernetes node. Each pod is a PID namespace on a test host, which ends with its first process."""

import contextlib
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

from support.background import repeating
from support.kube import command_of

_GRACE_SECONDS = 30
# DSMLP puts the workspace's home in place of the user's, which shows in it as `private`.
_IN_WORKSPACE = """home=/mnt/dsmlp/workspaces-fs01/{workspace}/home/{user}
mount --bind /home/{user} $home/private; mount --rbind $home /home/{user}"""
# With no kubelet the API cannot serve `exec`, so the command runs as a pod's would.
_KUBECTL = """#!/bin/sh
case " $* " in *" exec -i "*) while [ "$1" != -- ]; do shift; done; shift; exec {enter} "$@" ;; esac
exec {real} "$@"
"""


def kubectl_on_laptop(kube, member):
    enter = [*member.host.argv("")[:-3], "setpriv", f"--reuid={member.uid}", f"--regid={member.name}", "--init-groups"]
    return _KUBECTL.format(real=kube.bin / "kubectl", enter=shlex.join([*enter, "env", f"HOME={member.folder}"]))


def kubectl_on_login_node(kube, member, workspace):
    mounts = _IN_WORKSPACE.format(workspace=workspace, user=member.name)
    enter = ["unshare", "--user", "--map-current-user", "--keep-caps", "--mount", "sh", "-ec", f'{mounts}; exec "$@"']
    return _KUBECTL.format(real=kube.bin / "kubectl", enter=shlex.join([*enter, "pod"]))


class Node:
    def __init__(self, kube, project, member):
        self.kube, self.project, self.member = kube, project, member
        # While it is full, new pods stay Pending.
        self.is_full = False
        self.pods, self._running, self._deleted, self._reasons = {}, {}, {}, {}

    @contextlib.contextmanager
    def serving(self):
        with repeating(self._serve, 0.2):
            yield self

    def kill(self, name, reason):
        """As for a limit: the pod stays, and says why it has failed."""
        self._reasons[name] = reason
        self._signal(name, signal.SIGKILL)

    def _serve(self):
        listed = {pod["metadata"]["name"]: pod for pod in self.kube.pods(self.project)}
        for name in [] if self.is_full else listed.keys() - self.pods.keys():
            self._start(listed[name])
        for name, process in list(self._running.items()):
            if process.poll() is not None:
                del self._running[name]
                self._report(name, process.returncode)
            elif name not in listed and name not in self._deleted:
                self._deleted[name] = time.monotonic()
                self._signal(name, signal.SIGTERM)
            elif name not in listed and time.monotonic() > self._deleted[name] + _GRACE_SECONDS:
                self._signal(name, signal.SIGKILL)

    def _start(self, pod):
        name, member = pod["metadata"]["name"], self.member
        workspace = pod["metadata"].get("annotations", {}).get("workspace")
        mounts = _IN_WORKSPACE.format(workspace=workspace, user=member.name) if workspace else ":"
        as_member = ["setpriv", f"--reuid={member.uid}", f"--regid={member.name}", "--init-groups"]
        command = shlex.join([*as_member, "env", f"HOME={member.home}", *command_of(pod, member.home)])
        own = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-ec", f"{mounts}; exec {command}"]
        self.pods[name] = pod
        with contextlib.suppress(AssertionError):
            self.kube.set_container(self.project, pod, "Running", {"running": {}})
        self._running[name] = subprocess.Popen(member.host.argv(f"exec {shlex.join(own)}"), stdin=subprocess.DEVNULL)

    def _report(self, name, code):
        message = self.member.sh("cat termination-log 2>/dev/null || :")
        code = 137 if name in self._reasons else code
        ended = {"exitCode": code, "reason": self._reasons.get(name, "Error" if code else "Completed")}
        # It may have been deleted.
        with contextlib.suppress(AssertionError):
            state = {"terminated": ended | {"message": message}}
            self.kube.set_container(self.project, self.pods[name], "Failed" if code else "Succeeded", state)

    def _signal(self, name, number):
        # Below nsenter is unshare, and below that the pod's first process.
        with contextlib.suppress(OSError, IndexError):
            pid = self._running[name].pid
            for _ in range(2):
                pid = int(Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0])
            os.kill(pid, number)
