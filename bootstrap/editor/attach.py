"""What VS Code needs in order to attach to a pod: a kubectl on its own machine that reaches the cluster."""

import os
import re
import shutil

from bootstrap.editor import windows_side
from bootstrap.errors import Refusal
from bootstrap.facts import Editor
from bootstrap.features import client_places, kube
from bootstrap.features.context import Context
from bootstrap.formats.wording import last_lines
from bootstrap.resources.command import BIN
from bootstrap.transport import laptop


def environment(context: Context) -> dict[str, str]:
    """With the kubectl and the kubeconfig that labstrap uses. The user's current context stays theirs."""
    path = [*os.get_exec_path(), f"{context.laptop.home}/{BIN}", "/usr/local/bin", "/opt/homebrew/bin"]
    files = kube.usual_cluster(context).files
    return os.environ | {"PATH": os.pathsep.join(dict.fromkeys(path)), "KUBECONFIG": os.pathsep.join(files)}


def require_kubectl(context: Context, editor: Editor) -> None:
    """Before the pod is asked for, since it costs money while the editor fails."""
    if context.answers.has_kubectl_on_host:
        raise Refusal(
            f"{editor.title} attaches with this machine's kubectl, and this cluster is reached only from its host",
            next_step=f"Edit here and use `labstrap run`, or get a notebook: labstrap tunnel {context.name} jupyter",
        )
    if client_places.client_places(context)[0].place != "laptop":
        raise Refusal(
            f"{editor.title} attaches with this machine's kubectl, and this setup has one only on the host",
            next_step=f"Run: {context.again} --set kube_place=both",
        )
    if editor.through:
        _require_on_windows(context, editor)
    elif not shutil.which("kubectl", path=environment(context)["PATH"]):
        raise Refusal(f"{editor.title} attaches with kubectl, which was not found", next_step=f"Run: {context.again}")


def _require_on_windows(context: Context, editor: Editor) -> None:
    assert context.laptop.windows
    cmd, cluster = [context.laptop.windows.cmd, "/d", "/c"], kube.usual_cluster(context)
    if laptop.run([*cmd, "where", "kubectl"]).status:
        raise Refusal(
            f"{editor.title} runs on Windows and attaches with Windows's kubectl.exe, which was not found",
            next_step="In PowerShell run: winget install Kubernetes.kubectl\nThen try again in a new terminal.",
        )
    windows_side.copy_kube_login(context)
    # cmd would read other characters as its own.
    if not re.fullmatch(r"[\w.@:/-]+", cluster.context + cluster.namespace):
        return
    question = ["--context", cluster.context, "-n", cluster.namespace, "--request-timeout", "20s", "get", "pods"]
    if (said := laptop.run([*cmd, "kubectl", *question], 60)).status:
        consent = "" if context.answers.holds("windows_key") else " --set windows_key=yes"
        raise Refusal(
            f"Windows's kubectl, with which {editor.title} attaches, cannot list the project's pods:",
            *last_lines(said.text, 2),
            next_step=f"To give Windows your login, run: {context.again}{consent}",
        )
