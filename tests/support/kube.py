"""A real Kubernetes API server with RBAC. It has no nodes, so pods are accepted and never run."""

import base64
import contextlib
import http.client
import itertools
import json
import re
import shlex
import shutil
import ssl
import subprocess
from dataclasses import dataclass

from support import tools
from support.needs import free_port, need, new_folder, wait_for

_MEMBERS = 60


def token_of(user, expiry=4102444800):
    """Shaped like an id token, since kubectl reads its expiry. The server knows it from its token file."""
    parts = ({"alg": "none"}, {"exp": expiry, "sub": user})
    return (
        ".".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts)
        + ".planted"
    )


def command_of(pod, folder):
    """As a node starts it, which halves $$. The container's own /tmp and termination log are in `folder`."""
    container = pod["spec"]["containers"][0]

    def moved(text):
        return text.replace("/dev/termination-log", f"{folder}/termination-log")

    def started(word):
        word = moved(word.replace("$$", "$")).replace("/tmp/labstrap-job", f"{folder}/labstrap-job")
        return re.sub(
            r"(?<=^echo )\S+(?= \| base64)",
            lambda packed: base64.b64encode(moved(base64.b64decode(packed[0]).decode()).encode()).decode(),
            word,
        )

    variables = [f"{each['name']}={each['value']}" for each in container.get("env", [])]
    words = container.get("command") or container["args"]
    return ["env", "-u", "USER", "-u", "LOGNAME", *variables, *map(started, words)]


@dataclass
class Project:
    user: str
    name: str
    namespace: str
    token: str


class Kube:
    def __init__(self):
        need("openssl")
        self.bin = tools.kubernetes()
        self.folder = folder = new_folder("lsk-")
        self._numbers = itertools.count()
        port, client, peer = free_port(), f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}"
        self.server = f"https://127.0.0.1:{port}"
        subprocess.run(["openssl", "genrsa", "-out", folder / "sa.key", "2048"], check=True, capture_output=True)
        members = "".join(f"{token_of(user)},{user},{user}\n" for user in (f"u{port}x{n}" for n in range(_MEMBERS)))
        (folder / "tokens.csv").write_text(f'admin-token,admin,admin,"system:masters"\n{members}')
        commands = [
            f"etcd --data-dir etcd --listen-client-urls {client} --advertise-client-urls {client} "
            f"--listen-peer-urls {peer} --initial-advertise-peer-urls {peer} --initial-cluster default={peer}",
            f"kube-apiserver --etcd-servers={client} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 "
            f"--endpoint-reconciler-type=none --secure-port={port} --cert-dir=certs --token-auth-file=tokens.csv "
            "--enable-admission-plugins=ExtendedResourceToleration "
            "--authorization-mode=RBAC --service-account-key-file=sa.key --service-account-signing-key-file=sa.key "
            "--service-account-issuer=https://kubernetes.default.svc --service-cluster-ip-range=10.96.0.0/24",
        ]
        quiet = {
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
            "cwd": folder,
            "env": {"PATH": str(self.bin)},
        }
        self._processes = [subprocess.Popen(command.split(), **quiet) for command in commands]
        wait_for((folder / "certs/apiserver.key").exists, "the API server's certificate", 120)
        (folder / "admin").write_text(json.dumps(self.config({"token": "admin-token"})))
        self._trust = ssl.create_default_context(cafile=folder / "certs/apiserver.crt")
        wait_for(self._is_ready, "the API server", 120)

    def _is_ready(self):
        with contextlib.suppress(OSError, AssertionError):
            return self.request("GET", "/readyz") == b"ok"

    def request(self, method, path, body=None):
        """The rig's own calls do without kubectl, whose start costs twenty times as much."""
        kind = "application/strategic-merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": "Bearer admin-token", "Content-Type": kind}
        connection = http.client.HTTPSConnection(self.server.removeprefix("https://"), context=self._trust, timeout=60)
        with contextlib.closing(connection):
            connection.request(method, path, body and json.dumps(body), headers)
            response = connection.getresponse()
            said = response.read()
        assert response.status < 300, said
        return said

    def destroy(self):
        for process in self._processes:
            process.kill()
            process.wait()
        shutil.rmtree(self.folder)

    def config(self, user=None, issuer="https://127.0.0.1:1", **context):
        """By default, laid out as the site publishes its own."""
        oidc = {"airgapped": "true", "auth-flow": "remote-browser", "client-id": "runai-cli", "idp-issuer-url": issuer}
        authority = base64.b64encode((self.folder / "certs/apiserver.crt").read_bytes()).decode()
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "rcp",
            "clusters": [{"name": "caas", "cluster": {"server": self.server, "certificate-authority-data": authority}}],
            "contexts": [{"name": "rcp", "context": {"cluster": "caas", "user": "runai-user", **context}}],
            "users": [{"name": "runai-user", "user": user or {"auth-provider": {"name": "oidc", "config": oidc}}}],
        }

    def kubectl(self, *arguments, stdin=None, check=True):
        argv = [self.bin / "kubectl", "--kubeconfig", self.folder / "admin", *arguments]
        done = subprocess.run(argv, input=stdin, capture_output=True, text=True, env={"HOME": str(self.folder)})
        assert not (check and done.returncode), done.stderr
        return done.stdout

    def add_project(self, with_rights=True):
        user = f"u{self.server.rpartition(':')[2]}x{next(self._numbers)}"
        project = Project(user, f"lab-{user}", f"runai-lab-{user}", token_of(user))
        inside = {"namespace": project.namespace}
        claim = {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}}
        self.create(
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": project.namespace}},
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", **inside}},
            {
                "apiVersion": "v1",
                "kind": "PersistentVolumeClaim",
                "metadata": {"name": "lab-scratch", **inside},
                "spec": claim,
            },
        )
        if with_rights:
            self.grant(project)
        return project

    def grant(self, project):
        about = {
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "metadata": {"name": "member", "namespace": project.namespace},
        }
        kinds = ["pods", "pods/log", "pods/exec", "persistentvolumeclaims", "secrets", "serviceaccounts"]
        kinds += ["events", "jobs", "workloads"]
        self.create(
            {
                **about,
                "kind": "Role",
                "rules": [{"apiGroups": ["", "batch", "kueue.x-k8s.io"], "resources": kinds, "verbs": ["*"]}],
            },
            {
                **about,
                "kind": "RoleBinding",
                "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "member"},
                "subjects": [{"kind": "User", "name": project.user}],
            },
        )

    def pods(self, project):
        return json.loads(self.request("GET", f"/api/v1/namespaces/{project.namespace}/pods"))["items"]

    def set_status(self, project, pod, status):
        self.request("PATCH", f"/api/v1/namespaces/{project.namespace}/pods/{pod}/status", {"status": status})

    def set_container(self, project, pod, phase, state):
        container = {"name": pod["spec"]["containers"][0]["name"], "image": "", "imageID": "", "state": state}
        status = {"phase": phase, "containerStatuses": [container | {"ready": False, "restartCount": 0}]}
        self.set_status(project, pod["metadata"]["name"], status)

    def fail_to_pull(self, project, reason="ImagePullBackOff"):
        """The next pod stays Pending, as a node leaves one whose image it cannot get."""
        (pod,) = wait_for(lambda: self.pods(project), "a pod", 120)
        message = f'Back-off pulling image "{pod["spec"]["containers"][0]["image"]}"'
        self.set_container(project, pod, "Pending", {"waiting": {"reason": reason, "message": message}})

    def run_as_kubelet(self, project, member):
        """Runs the next pod's command as the member on a test host, and reports back as a node would."""
        (pod,) = wait_for(lambda: self.pods(project), "a pod")
        log = f"{member.home}/termination-log"
        for _ in range(1 + int(pod["metadata"].get("annotations", {}).get("retries", 0))):
            code = subprocess.run(member.host.argv(shlex.join(command_of(pod, member.home)), member.name)).returncode
            if not code:
                break
        ended = {"terminated": {"exitCode": code, "message": member.sh(f"cat {log} 2>/dev/null || :")}}
        self.set_container(project, pod, "Failed" if code else "Succeeded", ended)
        return pod

    def create(self, *items):
        for item in items:
            self.request("POST", self.collection(item), item)

    def collection(self, item):
        group = "/api/v1" if item["apiVersion"] == "v1" else f"/apis/{item['apiVersion']}"
        inside = f"/namespaces/{item['metadata']['namespace']}" if "namespace" in item["metadata"] else ""
        return f"{group}{inside}/{item['kind'].lower()}s"
