"""A stand-in for the kubelets of a cluster. A pod is a set of namespaces on a test host, which plays its image.

It follows the kubelet in how it expands variables, reports states, mounts claims and ends a deleted pod. With no real
kubelet the API cannot serve `exec`, `logs` or `port-forward`, so a wrapper of kubectl asks this for them.
"""

import base64
import contextlib
import json
import os
import re
import shlex
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

from support.needs import SYSTEM_PATH

_KUBECTL = """#!/bin/sh
case " $* " in
  *" exec -i "* | *" logs "*) exec /usr/bin/python3 -IS {folder}/client.py "$@" ;;
  *" port-forward --address 127.0.0.1 "*)
    for ports; do :; done
    here=${{ports%:*}}
    echo "Forwarding from 127.0.0.1:${{here:=$((${{ports#*:}} + 12000))}} -> ${{ports#*:}}"
    exec socat "TCP-LISTEN:$here,bind=127.0.0.1,fork" "TCP:127.0.0.1:${{ports#*:}}" ;;
esac
exec {real} "$@"
"""
_CLIENT = """import _socket, os, sys
link = _socket.socket(_socket.AF_UNIX)
link.connect(os.path.dirname(__file__) + "/kubelet")
own = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
link.sendmsg([b"\\0".join(map(os.fsencode, sys.argv[1:]))], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, own)])
sys.exit(int(link.recv(9) or 1))
"""


def _expanded(text, variables):
    return re.sub(r"\$\$|\$\((\w+)\)", lambda found: variables.get(found[1], found[0]) if found[1] else "$", text)


class Kubelet:
    def __init__(self, cluster, image):
        self.cluster, self.image, self.folder = cluster, image, cluster.folder / "node"
        self.folder.mkdir(mode=0o755)
        cluster.folder.chmod(0o755)
        (self.folder / "client.py").write_text(_CLIENT)
        self.kubectl = _KUBECTL.format(folder=self.folder, real=cluster.bin / "kubectl")
        # By name, every pod that was started.
        self.pods, self._running, self._entering, self._deleted = {}, {}, {}, {}
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(self.folder / "kubelet"))
        self._listener.listen()
        (self.folder / "kubelet").chmod(0o777)
        threading.Thread(target=self._listen, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def volume(self, claim):
        """As the tests see it."""
        return self.image.share / "volumes" / claim

    def serve(self):
        pods = {pod["metadata"]["name"]: pod for pod in self.cluster.get("/api/v1/pods")}
        for name, pod in pods.items():
            # The pod may go at any moment.
            with contextlib.suppress(AssertionError):
                self._serve(name, pod)
        for name in self._running.keys() - pods.keys():
            self._signal(name, signal.SIGKILL)
            self._running.pop(name).wait()

    def _serve(self, name, pod):
        process, is_deleted = self._running.get(name), "deletionTimestamp" in pod["metadata"]
        if process and process.poll() is not None:
            del self._running[name]
            code = process.returncode
            message = (self.folder / f"{name}.message").read_text()
            ended = {"exitCode": code, "reason": "Error" if code else "Completed", "message": message}
            self._report(pod, "Failed" if code else "Succeeded", {"terminated": ended})
        elif process and is_deleted:
            end = self._deleted.setdefault(name, time.monotonic() + pod["metadata"]["deletionGracePeriodSeconds"])
            self._signal(name, signal.SIGKILL if time.monotonic() > end else signal.SIGTERM)
        elif is_deleted and pod["metadata"]["deletionGracePeriodSeconds"]:
            if pod["status"]["phase"] == "Pending":
                self._report(pod, "Failed", {"terminated": {"exitCode": 137}})
            self.cluster.request("DELETE", f"{self.cluster.path(pod)}?gracePeriodSeconds=0")
        elif pod["status"]["phase"] == "Pending" and pod["spec"].get("nodeName") and not is_deleted:
            self._try(name, pod)

    def _try(self, name, pod):
        if pod["spec"]["containers"][0]["image"].endswith("missing"):
            return self._report(pod, "Pending", {"waiting": {"reason": "ImagePullBackOff", "message": "not found"}})
        elsewhere = [
            each for each in map(self.pods.get, self._running) if each["spec"]["nodeName"] != pod["spec"]["nodeName"]
        ]
        for claim in set(_claims(pod).values()) & {each for other in elsewhere for each in _claims(other).values()}:
            found = self.cluster.get(
                f"/api/v1/namespaces/{pod['metadata']['namespace']}/persistentvolumeclaims/{claim}"
            )
            if found["spec"]["accessModes"] == ["ReadWriteOnce"]:
                return self._report(pod, "Pending", {"waiting": {"reason": "ContainerCreating"}})
        return self._start(name, pod)

    def _start(self, name, pod):
        container, claims = pod["spec"]["containers"][0], _claims(pod)
        variables = {"PATH": SYSTEM_PATH, "HOME": "/root"}
        for source in container.get("envFrom", []):
            with contextlib.suppress(AssertionError):
                path = f"/api/v1/namespaces/{pod['metadata']['namespace']}/secrets/{source['secretRef']['name']}"
                data = self.cluster.get(path).get("data", {})
                variables |= {key: base64.b64decode(value).decode() for key, value in data.items()}
        variables |= {each["name"]: _expanded(each.get("value", ""), variables) for each in container.get("env", [])}
        user, message = pod["spec"].get("securityContext", {}), self.folder / f"{name}.message"
        message.write_text("")
        message.chmod(0o666)
        mounts = [
            "mount -t tmpfs -o mode=755 tmpfs /run",
            "mkdir /run/volumes /run/dev",
            "mount --bind /mnt /run/volumes",
        ]
        mounts += ["mount -t tmpfs -o mode=755 tmpfs /mnt", "mount --rbind /dev /run/dev", "mount -t tmpfs tmpfs /dev"]
        mounts += [
            "ln -s /run/dev/* /dev/",
            "touch /dev/termination-log",
            f"mount --bind {message} /dev/termination-log",
        ]
        for each in (each for each in container["volumeMounts"] if each["name"] in claims):
            source = f"/run/volumes/volumes/{claims[each['name']]}"
            mounts.append(f"mkdir -p {source} {each['mountPath']}; mount --bind {source} {each['mountPath']}")
        as_user = [
            "setpriv",
            f"--reuid={user.get('runAsUser', 0)}",
            f"--regid={user.get('runAsGroup', 0)}",
            "--clear-groups",
        ]
        folder = container.get("workingDir", "/")
        settings = [f"{key}={value}" for key, value in variables.items()]
        self._entering[name] = [*as_user, "env", "-i", "-C", folder, *settings]
        words = [_expanded(word, variables) for word in container.get("command") or container["args"]]
        script = [*mounts, f"mkdir -p {shlex.quote(folder)}", "mount -t tmpfs tmpfs /tmp", "touch /run/started"]
        script.append(f"exec {shlex.join([*self._entering[name], *words])}")
        own = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "setsid", "sh", "-ec", "\n".join(script)]
        self.pods[name] = pod
        with open(self.folder / f"{name}.log", "w") as log:
            argv = self.image.argv(f"exec {shlex.join(own)}")
            process = self._running[name] = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        while process.poll() is None and not os.path.exists(f"/proc/{self._first_process(name)}/root/run/started"):
            time.sleep(0.01)
        self._report(pod, "Running", {"running": {}})

    def _report(self, pod, phase, state):
        container = {"name": pod["spec"]["containers"][0]["name"], "image": "", "imageID": "", "state": state}
        status = {"phase": phase, "containerStatuses": [container | {"ready": False, "restartCount": 0}]}
        self.cluster.request("PATCH", f"{self.cluster.path(pod)}/status", {"status": status})

    def _first_process(self, name):
        # Below nsenter is unshare, and below that the pod's first process.
        with contextlib.suppress(OSError, LookupError):
            pid = self._running[name].pid
            for _ in range(2):
                pid = int(Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0])
            return pid

    def _signal(self, name, number):
        with contextlib.suppress(OSError, TypeError):
            os.kill(self._first_process(name), number)

    def _listen(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._answer, args=[self._listener.accept()[0]], daemon=True).start()

    def _answer(self, link):
        said, (stdin, stdout, stderr), _, _ = socket.recv_fds(link, 200_000, 3)
        words = os.fsdecode(said).split("\0")
        if "exec" not in words:
            name = words[-1].rpartition("/")[2]
            argv = ["cat", *self.folder.glob(f"{name}*.log")]
        elif pid := self._first_process(name := words[words.index("--") - 1]):
            command = words[words.index("--") + 1 :]
            argv = ["nsenter", "-t", str(pid), "-m", "-p", "-u", "setsid", "-w", *self._entering[name], *command]
        else:
            argv = ["sh", "-c", 'echo "error: unable to upgrade connection: container not found" >&2; exit 1']
        process = subprocess.Popen(argv, stdin=stdin, stdout=stdout, stderr=stderr)
        for each in (stdin, stdout, stderr):
            os.close(each)
        with link, contextlib.suppress(OSError):
            link.send(json.dumps(process.wait() % 256).encode())


def _claims(pod):
    volumes = (each for each in pod["spec"].get("volumes", []) if "persistentVolumeClaim" in each)
    return {each["name"]: each["persistentVolumeClaim"]["claimName"] for each in volumes}
