"""A site where all work happens in pods that its launcher starts, one home for each workspace."""

import math
import re
import shlex
from collections.abc import Iterator

from bootstrap.errors import Refusal
from bootstrap.features import job_limits
from bootstrap.features.context import Context
from bootstrap.features.job_limits import Request
from bootstrap.files.disk import digest
from bootstrap.formats import sizes
from bootstrap.resources.base import Resource
from bootstrap.resources.file import File, stamp
from bootstrap.resources.pods import IdlePods, PodEnv, PodHome

# --system-site-packages keeps what the image brings, such as a PyTorch that fits its CUDA.
_IN_POD = """#!/bin/sh
{stamp}# It runs in a pod, never on the login node.
set -e
env=$HOME/.venvs/{name}
rm -f "$env/.labstrap-stamp"
python3 -m venv --system-site-packages "$env"
cd "$env"
{install}bin/python -c 'import ipykernel' 2>/dev/null || bin/python -m pip install ipykernel
"$env/bin/python" -m ipykernel install --user --name {name} --display-name "Python ({name})"
ls -d lib/*/site-packages/*.dist-info >.labstrap-installed
echo {version} >.labstrap-stamp
"""


def workspaces(context: Context) -> list[str]:
    """The empty name stands for the personal area."""
    return (context.answers.items("workspaces") or [""]) if context.answers.text("scheduler") == "launcher" else []


def label(workspace: str) -> str:
    return re.sub("[^a-z0-9]+", "-", workspace.lower()).strip("-") or "pod"


def alias(context: Context, workspace: str) -> str:
    return f"{context.name}-{label(workspace)}"


def pod_name(context: Context, workspace: str) -> str:
    return f"{label(context.user)}-{label(workspace)}"[:63].rstrip("-")


def launcher(context: Context, workspace: str) -> list[str]:
    return [context.answers.text("launcher"), *(["-W", workspace] if workspace else [])]


def launch(context: Context, workspace: str, request: Request, rest: str) -> str:
    """Lines of bash that start a pod. `rest` is added to the launcher's options as it is."""
    answers = context.answers
    problems = job_limits.objections(context, request)
    if request.gpus and not answers.text("gpu_class"):
        problems.append("a GPU needs a class, or its pod is never scheduled: give the answer gpu_class")
    if problems:
        raise Refusal(*problems, next_step="Ask for another size.")
    words = [*launcher(context, workspace), "-c", str(request.cpus), "-m", str(math.ceil(request.memory / 1024))]
    words += ["-g", str(request.gpus), "-l", f"gpu-class={answers.text('gpu_class')}"] if request.gpus else []
    words += ["-i", answers.text("image")] if answers.text("image") else []
    prepare = f"prep {shlex.quote(answers.text('course'))} || exit\n" if answers.text("course") else ""
    return f"{prepare}export K8S_TIMEOUT_SECONDS={request.minutes * 60}\n{shlex.join(words)} {rest}"


def path_in_pod(context: Context, workspace: str, name: str) -> str:
    """Of a file in the personal area, which a workspace's pod sees as ~/private."""
    return f"{context.profile.pods.home}/{context.user}/{'private/' if workspace else ''}{name}"


def resources(context: Context) -> Iterator[Resource]:
    spaces = workspaces(context)
    if len(set(map(label, spaces))) < len(spaces):
        raise Refusal("workspaces: two of them would get the same pod name")
    if spaces and context.answers.holds("python"):
        yield File(
            id="pods.env_script",
            place="remote",
            reason="What a pod runs to make your environment",
            path=context.path(f"~/{_env_script(context)}"),
            content=_env_text(context)[0],
            mode=0o755,
        )
    for workspace in spaces:
        yield from _for_workspace(context, workspace)
    if spaces:
        yield IdlePods(id="pods.idle", place="remote", reason="Pods that may have been forgotten")


def _env_script(context: Context) -> str:
    return f".labstrap-{context.name}-env.sh"


def _env_text(context: Context) -> tuple[str, str]:
    answers = context.answers
    lines = [*answers.items("packages"), *(context.laptop.env_text or "").splitlines()]
    version = digest(repr((lines, answers.text("image"))).encode())[:16]
    install = (
        f"printf '%s\\n' {shlex.join(lines)} | bin/python -m pip install --disable-pip-version-check -r /dev/stdin\n"
    )
    text = _IN_POD.format(
        stamp=stamp(context.name), name=answers.text("env_name"), install=install if lines else "", version=version
    )
    return text, version


def _for_workspace(context: Context, workspace: str) -> Iterator[Resource]:
    answers, name = context.answers, label(workspace)
    request = Request(
        name,
        minutes=sizes.minutes(answers.text("lifetime")),
        cpus=int(answers.text("cpus")),
        gpus=int(answers.text("gpus")),
        megabytes=sizes.megabytes(answers.text("memory")),
    )
    background = " -b" if answers.holds("background") else ""
    command = launch(context, workspace, request, f'-H -N {pod_name(context, workspace)}{background} "$@"')
    advice = f"# Run it before `ssh {alias(context, workspace)}`: with no such pod, connecting starts a tiny one.\n"
    yield File(
        id=f"pods.launch.{name}",
        place="remote",
        reason=f"Starts your pod{f' in {workspace}' if workspace else ''}",
        path=context.path(f"~/launch-{alias(context, workspace)}.sh"),
        content=f"#!/bin/bash -l\n{stamp(context.name)}{advice}{command}\n",
        mode=0o755,
    )
    root = context.profile.pods.workspaces
    home = f"{root}/{shlex.quote(workspace)}/home/{shlex.quote(context.user)}" if workspace else '"$HOME"'
    if answers.holds("python"):
        script = shlex.quote(path_in_pod(context, workspace, _env_script(context)))
        yield PodEnv(
            id=f"pods.env.{name}",
            place="remote",
            reason=f"Your Python environment and Jupyter kernel{f' in {workspace}' if workspace else ''}",
            needs=("pods.env_script",),
            home_pattern=home,
            name=answers.text("env_name"),
            stamp=_env_text(context)[1],
            launch=launch(context, workspace, Request("env"), f"-f {script}"),
        )
    quota = sizes.megabytes(answers.text("home_quota"))
    yield PodHome(
        id=f"pods.home.{name}", place="remote", reason="Room in the pod's home", home_pattern=home, megabytes=quota
    )
