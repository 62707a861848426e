"""What a member's pod is on Run:AI: its user, its image, and where it sees the share and the environment."""

import os
from typing import Any

from bootstrap import locations
from bootstrap.features import kube, project, python, registry
from bootstrap.features.context import Context

# In the member's folder.
ENVIRONMENTS = "envs/pods"
ON_SHARE = "pods.env"


def ids(context: Context) -> tuple[int, int] | None:
    """The uid, and the gid that the share wants, which is seldom the account's own. None until they are known."""
    answers, host = context.answers, context.host
    if answers.works_in_pod:
        return (
            (int(answers.text("uid")), int(answers.text("gid") or answers.text("uid"))) if answers.text("uid") else None
        )
    groups = {name: gid for gid, name in host.account_groups.items()} | {str(gid): gid for gid in host.account_groups}
    uid = int(answers.text("uid") or host.uid)
    gid = int(answers.text("gid") or (groups.get(answers.text("group"), -1) if answers.text("group") else host.gid))
    return (uid, gid) if min(uid, gid) >= 0 else None


def other_groups(context: Context) -> list[int]:
    """A share's datasets may belong to any group of the account."""
    uid, gid = ids(context) or (0, 0)
    return sorted(context.host.account_groups.keys() - {gid}) if uid == context.host.uid else []


def starter_folder(context: Context) -> str:
    return f"~/{context.name}-starter"


def image(context: Context) -> str:
    """Empty if there is neither a shared image nor a registry for the member's own."""
    answers = context.answers
    own = f"{registry.host(context)}/{answers.text('registry_project')}/{context.user.lower()}/{context.name}:latest"
    return answers.text("image") or (own if registry.host(context) else "")


def in_pod(context: Context, path: str) -> str:
    """Where a pod sees a path of the host's; empty if it does not."""
    mounted = context.answers.text("pvc_path")
    on_host = mounted if context.answers.works_in_pod else context.answers.text("share")
    if not (path and on_host and context.answers.holds("pvc") and locations.lies_in(path, on_host)):
        return ""
    return os.path.normpath(f"{mounted}/{os.path.relpath(path, on_host)}")


def environment_in_pod(context: Context) -> str:
    """Only a conda environment brings its own interpreter, and it works only at the path where it was made."""
    path = python.env_path(context)
    return path if python.uses_conda(context) and in_pod(context, path) == path else ""


def builds_in_pod(context: Context) -> bool:
    """Whether it has a project with packages, or one whose files are yet to be seen."""
    answers = context.answers
    if not (answers.scheduler.has_home_on_share and answers.holds("python") and in_pod(context, context.member_folder)):
        return False
    source = project.source(context)
    is_served = context.answers.holds("env_file") and environment_in_pod(context)
    has_project = source is not None and (source.project is None or source.found is not None)
    return (has_project or _has_own_packages(context)) and not is_served


def _has_own_packages(context: Context) -> bool:
    """With an ssh host, the answer `packages` is for the environment there."""
    return context.answers.works_in_pod and context.answers.holds("packages")


def built_environment(context: Context) -> str:
    """As a pod sees it."""
    return in_pod(context, f"{context.member_folder}/{ENVIRONMENTS}/{python.env_folder_name(context)}")


def project_environment(context: Context) -> str:
    """The one that a pod has built from the project's files; empty if there is none."""
    if not builds_in_pod(context) or "pods" in context.answers.items("skip"):
        return ""
    source = project.source(context)
    return built_environment(context) if (source and source.found) or _has_own_packages(context) else ""


def which_environment(context: Context) -> str:
    folder = in_pod(context, context.member_folder)
    where = f"In a pod, your folder is {folder}. " if folder else f"{_how_to_be_seen(context)}\n"
    if built := project_environment(context):
        return f"{where}`labstrap job` uses your project's environment, as does: sh {built}/.labstrap-run COMMAND"
    if environment_in_pod(context):
        return f"{where}Pods can use your conda environment, as {environment_in_pod(context)}/bin/python."
    unusable = ", not the environment on the login host, which works only there" if python.env_path(context) else ""
    return f"{where}Pods use their image's Python{unusable}."


def _how_to_be_seen(context: Context) -> str:
    share, folder = context.answers.text("share"), context.member_folder or "your home"
    if not context.answers.holds("pvc"):
        return f"Pods cannot see {folder}. Name your lab's volume: {context.again} --set pvc=NAME"
    if not share:
        return f"Pods cannot see {folder}. Choose a folder on your lab's share: {context.again} --set homes=FOLDER"
    return (
        f"Pods see only {share}, and not {folder}. Choose a folder in it: {context.again} --set homes=FOLDER\n"
        f"Or, if the host has the pods' volume elsewhere: {context.again} --set share=FOLDER"
    )


def variables(context: Context) -> dict[str, str]:
    """PyTorch asks for the user's name, which a shared image does not know for this uid."""
    home = in_pod(context, context.member_folder)
    # The member's own image has a home, and links its caches to the share.
    usual = {"HOME": home} if home and context.answers.text("image") else {}
    return usual | {"USER": context.user, "LOGNAME": context.user}


def pod_manifest(context: Context) -> dict[str, Any]:
    answers, (uid, gid) = context.answers, ids(context) or (0, 0)
    container: dict[str, Any] = {"name": "main", "image": image(context), "args": ["sleep", "3600"]}
    container["resources"] = {"requests": {"cpu": "1", "memory": "4G"}}
    spec: dict[str, Any] = {"schedulerName": "runai-scheduler", "restartPolicy": "Never", "containers": [container]}
    spec["securityContext"] = {"runAsUser": uid, "runAsGroup": gid, "supplementalGroups": other_groups(context)}
    container["env"] = [{"name": name, "value": value} for name, value in variables(context).items()]
    container["volumeMounts"] = [{"name": "shm", "mountPath": "/dev/shm"}]
    spec["volumes"] = [{"name": "shm", "emptyDir": {"medium": "Memory"}}]
    if answers.holds("pvc"):
        container["volumeMounts"].append({"name": "share", "mountPath": answers.text("pvc_path")})
        spec["volumes"].append({"name": "share", "persistentVolumeClaim": {"claimName": answers.text("pvc")}})
    if kube.pull_secret(context):
        spec["imagePullSecrets"] = [{"name": kube.pull_secret(context)}]
    metadata = {
        "generateName": "starter-",
        "namespace": answers.text("namespace"),
        "labels": {"project": answers.text("project")},
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
