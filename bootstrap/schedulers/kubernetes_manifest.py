"""The manifest of a job on plain Kubernetes."""

from typing import Any

import msgspec

from bootstrap.features import kube, pods, runai_pods
from bootstrap.features.context import Context
from bootstrap.schedulers import job_limits
from bootstrap.schedulers.request import Request, Size

MEMBER, _VOLUME = "labstrap/member", "labstrap/volume"
QUEUE = "kueue.x-k8s.io/queue-name"
_KEPT_SECONDS = 7 * 86400

Manifest = dict[str, Any]


def queue(context: Context, request: Request) -> str:
    answers = context.answers
    return request.partition or (answers.text("gpu_partition") if request.gpus else "") or answers.text("partition")


def is_bare(context: Context, request: Request) -> bool:
    """Tell whether it is a pod with no Job. Some sites forbid Jobs that only wait, and those with Kueue bare pods."""
    return (request.interactive or request.holds_files) and not queue(context, request)


def of(context: Context, request: Request, size: Size, name: str, command: list[str], folder: str) -> Manifest:
    labels = _filled(context, context.profile.kubernetes.labels)
    labels |= {MEMBER: pods.label(context.user), _VOLUME: pods.label(kube.claim(context))[:63].rstrip("-")}
    spec = _pod(context, request, labels[_VOLUME])
    spec["containers"] = [_container(context, request, size, command, folder)]
    if is_bare(context, request):
        return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": labels}, "spec": spec}
    job: Manifest = {"backoffLimit": 0, "ttlSecondsAfterFinished": 0 if request.holds_files else _KEPT_SECONDS}
    in_queue = {QUEUE: queue(context, request)} if queue(context, request) else {}
    job |= {"suspend": True} if in_queue else {}
    job["template"] = {"metadata": {"labels": dict(labels)}, "spec": spec}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": name, "labels": labels | in_queue},
        "spec": job,
    }


def _container(context: Context, request: Request, size: Size, command: list[str], folder: str) -> Manifest:
    amounts = {"cpu": "250m" if request.holds_files else str(request.cpus)}
    amounts |= {"memory": f"{size.megabytes}Mi"} if size.megabytes else {}
    gpus = {context.profile.kubernetes.gpu_resource: str(request.gpus)} if request.gpus else {}
    # Many images would otherwise see all of their node's GPUs.
    variables = runai_pods.variables(context) | ({} if gpus else {"NVIDIA_VISIBLE_DEVICES": "void"})
    container = {
        "name": "main",
        "image": context.answers.text("image"),
        "command": list(map(_literal, command)),
        "env": [{"name": name, "value": _literal(value)} for name, value in variables.items()],
        "resources": {"requests": amounts, "limits": amounts | gpus},
        "volumeMounts": [{"name": name, "mountPath": path} for name, (_, path) in _volumes(context).items()],
    }
    tokens = {"secretRef": {"name": kube.usual_cluster(context).tokens, "optional": True}}
    return (
        container | ({"workingDir": folder} if folder else {}) | ({} if request.holds_files else {"envFrom": [tokens]})
    )


def _pod(context: Context, request: Request, volume: str) -> Manifest:
    rules, model = context.profile.kubernetes, job_limits.gpu_model(context, request) if request.gpus else ""
    selector = _filled(context, rules.node_selector)
    selector |= {rules.gpu_label: rules.gpu_models.get(model, model)} if model else {}
    tolerations = msgspec.to_builtins(rules.tolerations)
    # A volume that only one node can mount is then free at once.
    beside = {"labelSelector": {"matchLabels": {_VOLUME: volume}}, "topologyKey": "kubernetes.io/hostname"}
    affinity: Manifest = {
        "podAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": beside}]}
    }
    if request.node:
        terms = [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": [request.node]}]}]
        affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}
        tolerations.append({"key": rules.gpu_resource, "operator": "Exists"})
    spec = {
        "restartPolicy": "Never",
        # A pod that only waits has nothing to save, and its `sleep` would hold its GPUs for the usual 30 seconds.
        "terminationGracePeriodSeconds": 2 if request.interactive else None,
        "nodeSelector": selector,
        "tolerations": tolerations,
        "affinity": affinity,
        "securityContext": _user(context),
        "imagePullSecrets": [{"name": name} for name in filter(None, [kube.pull_secret(context)])],
        "volumes": [{"name": name, **source} for name, (source, _) in _volumes(context).items()],
    }
    whole = _joined(_filled(context, rules.pod_spec), {key: value for key, value in spec.items() if value})
    return dict(whole | ({"affinity": affinity} if request.node else {}))


def _volumes(context: Context) -> dict[str, tuple[Manifest, str]]:
    """Give each volume's source, and the folder at which a pod sees it."""
    claims = {kube.claim(context): context.answers.text("pvc_path")}
    claims |= _filled(context, context.profile.kubernetes.volumes)
    mounted = {
        f"volume-{number}": ({"persistentVolumeClaim": {"claimName": claim}}, path)
        for number, (claim, path) in enumerate(claims.items())
    }
    # PyTorch's data loaders die in the usual small /dev/shm.
    return mounted | {"shm": ({"emptyDir": {"medium": "Memory"}}, "/dev/shm")}


def _user(context: Context) -> Manifest:
    if not (ids := runai_pods.ids(context)):
        return {}
    user: Manifest = {"runAsUser": ids[0], "runAsGroup": ids[1]}
    user |= {"supplementalGroups": groups} if (groups := runai_pods.other_groups(context)) else {}
    # A new volume belongs to root. A shared one is left as it is, since this changes every file on it.
    is_own = context.answers.works_in_pod and context.answers.sources["pvc"] == "default"
    return user | ({"fsGroup": ids[1], "fsGroupChangePolicy": "OnRootMismatch"} if is_own else {})


def _literal(text: str) -> str:
    """A node would put a variable's value in the place of $(NAME), and it halves $$."""
    return text.replace("$", "$$")


def _filled(context: Context, value: Any) -> Any:
    if isinstance(value, dict):
        return {context.filled(key): _filled(context, each) for key, each in value.items()}
    if isinstance(value, list):
        return [_filled(context, each) for each in value]
    return context.filled(value) if isinstance(value, str) else value


def _joined(labs: Any, ours: Any) -> Any:
    """Lists are joined, and where both have a single value, the lab's counts."""
    if isinstance(labs, dict) and isinstance(ours, dict):
        return ours | {key: _joined(each, ours.get(key)) for key, each in labs.items()}
    return ours + labs if isinstance(labs, list) and isinstance(ours, list) else labs
