"""A Run:AI workload that runs as the member, with the lab's share mounted."""

import math
import os
from typing import Any

from bootstrap import locations
from bootstrap.errors import Refusal
from bootstrap.features import kube, project, python, registry
from bootstrap.features.context import Context
from bootstrap.features.job_limits import Request

# In the member's folder.
ENVIRONMENTS = "envs/pods"


def ids(context: Context) -> tuple[int, int] | None:
    """The uid, and the gid that the share wants, which is seldom the account's own. None until they are known."""
    answers, host = context.answers, context.host
    groups = {name: gid for gid, name in host.account_groups.items()} | {str(gid): gid for gid in host.account_groups}
    uid = int(answers.text("uid") or host.uid)
    gid = int(answers.text("gid") or (groups.get(answers.text("group"), -1) if answers.text("group") else host.gid))
    return (uid, gid) if min(uid, gid) >= 0 else None


def image(context: Context) -> str:
    """Empty if there is neither a shared image nor a registry for the member's own."""
    answers = context.answers
    own = f"{registry.host(context)}/{answers.text('registry_project')}/{context.user.lower()}/{context.name}:latest"
    return answers.text("image") or (own if registry.host(context) else "")


def in_pod(context: Context, path: str) -> str:
    """Where a pod sees a path of the host's; empty if it does not."""
    on_host, mounted = context.answers.text("share"), context.answers.text("pvc_path")
    if not (path and on_host and context.answers.holds("pvc") and locations.lies_in(path, on_host)):
        return ""
    return os.path.normpath(f"{mounted}/{os.path.relpath(path, on_host)}")


def environment_in_pod(context: Context) -> str:
    """Only a conda environment brings its own interpreter, and it works only at the path where it was made."""
    path = python.env_path(context)
    return path if python.uses_conda(context) and in_pod(context, path) == path else ""


def builds_in_pod(context: Context) -> bool:
    """Whether it has a project with packages, or one whose files are yet to be seen."""
    if not (context.answers.holds("scheduler=runai and python") and in_pod(context, context.member_folder)):
        return False
    source = project.source(context)
    is_served = context.answers.holds("env_file") and environment_in_pod(context)
    return source is not None and (source.project is None or source.found is not None) and not is_served


def built_environment(context: Context) -> str:
    """As a pod sees it."""
    return in_pod(context, f"{context.member_folder}/{ENVIRONMENTS}/{python.env_folder_name(context)}")


def project_environment(context: Context) -> str:
    """The one that a pod has built from the project's files; empty if there is none."""
    source = project.source(context) if builds_in_pod(context) else None
    return built_environment(context) if source and source.found and "pods" not in context.answers.items("skip") else ""


def which_environment(context: Context) -> str:
    folder = in_pod(context, context.member_folder)
    where = f"In a pod, your folder is {folder}. " if folder else "Pods do not see your folder on the share. "
    if built := project_environment(context):
        return f"{where}`labstrap job` uses your project's environment, as does: sh {built}/.labstrap-run COMMAND"
    if environment_in_pod(context):
        return f"{where}They can use your conda environment, as {environment_in_pod(context)}/bin/python."
    unusable = ", not the environment on the login host, which works only there" if python.env_path(context) else ""
    return f"{where}They use their image's Python{unusable}."


def submit_options(context: Context, request: Request) -> list[str]:
    answers, is_v1 = context.answers, context.answers.text("runai_cli") == "v1"
    uid, gid = ids(context) or (0, 0)
    home = in_pod(context, context.member_folder)
    if is_v1:
        gpus, cpus, memory = "--gpu", "--cpu", "--memory"
    else:
        gpus, cpus, memory = "--gpu-devices-request", "--cpu-core-request", "--cpu-memory-request"
    options = {
        "--project": answers.text("project"),
        "--image": image(context),
        gpus: str(request.gpus or ""),
        cpus: str(request.cpus),
        memory: f"{math.ceil(request.memory / 1024)}G",
        "--run-as-uid": str(uid),
        "--run-as-gid": str(gid),
        "--node-pools": answers.text("node_pool"),
        "--existing-pvc": _volume(context) if answers.holds("pvc") else "",
        "--working-dir": in_pod(context, project.folder(context)) if context.project else home,
        # The member's own image has a home, and links its caches to the share.
        "-e": f"HOME={home}" if home and answers.text("image") else "",
    }
    return [word for flag, value in options.items() if value for word in (flag, value)]


def _volume(context: Context) -> str:
    path = context.answers.text("pvc_path")
    if "," in path:
        raise Refusal(
            f"pvc_path: runai would end '{path}' at its comma; unless it is given, it follows share or homes",
            next_step="Name another place in the pod with --set pvc_path=FOLDER.",
        )
    return f"claimname={context.answers.text('pvc')},path={path}"


def submit_verb(context: Context, interactive: bool) -> list[str]:
    """The job's name follows it."""
    if context.answers.text("runai_cli") == "v1":
        return ["runai", "submit", *(["--interactive"] if interactive else []), "--name"]
    return ["runai", "workspace" if interactive else "training", "submit"]


def delete_verb(context: Context, interactive: bool) -> str:
    is_v1 = context.answers.text("runai_cli") == "v1"
    return "runai delete job" if is_v1 else f"runai {'workspace' if interactive else 'training'} delete"


def before_command(context: Context) -> list[str]:
    """--command replaces the entrypoint, which the member's own image needs."""
    return ["--command", "--"] if context.answers.text("image") else ["--"]


def pod_manifest(context: Context) -> dict[str, Any]:
    answers, (uid, gid) = context.answers, ids(context) or (0, 0)
    container: dict[str, Any] = {"name": "main", "image": image(context), "args": ["sleep", "3600"]}
    container["resources"] = {"requests": {"cpu": "1", "memory": "4G"}}
    spec: dict[str, Any] = {"schedulerName": "runai-scheduler", "restartPolicy": "Never", "containers": [container]}
    spec["securityContext"] = {"runAsUser": uid, "runAsGroup": gid}
    if answers.holds("pvc"):
        container["volumeMounts"] = [{"name": "share", "mountPath": answers.text("pvc_path")}]
        spec["volumes"] = [{"name": "share", "persistentVolumeClaim": {"claimName": answers.text("pvc")}}]
    if kube.pull_secret(context):
        spec["imagePullSecrets"] = [{"name": kube.pull_secret(context)}]
    metadata = {
        "generateName": "starter-",
        "namespace": answers.text("namespace"),
        "labels": {"project": answers.text("project")},
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
