"""What the Kubernetes API says of pods and nodes, in plain words."""

import json
import re
from collections import Counter
from datetime import datetime
from typing import Any

from bootstrap.schedulers import listed
from bootstrap.schedulers.listed import Gpus, JobState, Listed

# A node keeps such a pod Pending, and tries for ever.
NO_IMAGE = ("ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
NOT_PULLED = "its image was not pulled"
_GPU = r"nvidia\.com/gpu"
NODE_ROWS = (
    rf"{{range .items[*]}}node|{{.status.allocatable.{_GPU}}}|{{.metadata.labels.{_GPU}\.product}}|"
    r'{.metadata.name}{"\n"}{end}'
)
USE_ROWS = rf'{{range .items[*]}}use|{{.spec.containers[*].resources.limits.{_GPU}}}|{{.spec.nodeName}}{{"\n"}}{{end}}'
_STATES: dict[str, JobState] = {"Running": "running", "Succeeded": "done", "Failed": "failed"}
_WHY_IT_DIED = {
    "OOMKilled": listed.OUT_OF_MEMORY,
    "DeadlineExceeded": listed.TIME_LIMIT,
    "Preempting": listed.PREEMPTED,
    "NodeLost": listed.NODE_FAILED,
}


def items(text: str) -> list[dict[str, Any]]:
    """Read the lists that kubectl has printed as JSON. It may warn before each, and more may follow."""
    starts = (found.start() for found in re.finditer(r"(?m)^\{", text))
    return [item for start in starts for item in json.JSONDecoder().raw_decode(text, start)[0]["items"]]


def names(job: str) -> tuple[str, str, str]:
    """Give a job's id, its index in an array, and the name that the member gave it."""
    in_array = re.fullmatch(r"(.*-[0-9a-f]{6})-t(\d+)", job)
    job_id, task = in_array.groups() if in_array else (job, "")
    return job_id, task, re.sub("-[0-9a-f]{6}$", "", job_id)


def newest(pods: list[Listed]) -> list[Listed]:
    """Of a job's pods, the newest that lives counts, or else the newest."""
    ordered = sorted(pods, key=lambda pod: (pod.is_live and not pod.is_ending, pod.submitted, pod.pod))
    return list({(pod.id, pod.task): pod for pod in ordered}.values())


def read_pod(pod: dict[str, Any], job: str) -> Listed:
    about, status = pod["metadata"], pod.get("status", {})
    container = (status.get("containerStatuses") or [{}])[0].get("state", {})
    waiting, ended = container.get("waiting", {}), container.get("terminated", {})
    job_id, task, name = names(job)
    state: JobState = _STATES.get(status.get("phase", ""), "waiting")
    reason = error = ""
    if state == "failed":
        word = status.get("reason") or ended.get("reason", "")
        message = status.get("message") or (ended.get("message", "") if word not in ("", "Error") else "")
        reason = _WHY_IT_DIED.get(word, message)
    elif about.get("deletionTimestamp") and state != "done":
        reason = "it is being deleted"
    elif waiting.get("reason") in (*NO_IMAGE, "ErrImagePull"):
        reason = f"{NOT_PULLED}: {waiting.get('message') or waiting['reason']}"
        error = reason.partition(": ")[2] if waiting["reason"] in NO_IMAGE else ""
    elif state == "waiting":
        reason = "its image is being downloaded" if waiting.get("reason") == "ContainerCreating" else _why(status)
        reason = waiting.get("message") or reason
    return Listed(
        job_id,
        state,
        task,
        name,
        reason,
        ended.get("exitCode"),
        _time(about["creationTimestamp"]),
        pod["spec"].get("nodeName", ""),
        about["name"],
        pod["spec"]["containers"][0]["name"],
        error=error,
        is_ending=bool(about.get("deletionTimestamp")),
        started=_time((ended or container.get("running", {})).get("startedAt")),
        ends=_time(ended.get("finishedAt")),
        last_words=ended.get("message", ""),
        folder=pod["spec"]["containers"][0].get("workingDir", ""),
    )


def _time(text: str | None) -> float:
    return datetime.fromisoformat(text).timestamp() if text else 0


def _why(status: dict[str, Any]) -> str:
    said = next((each.get("message", "") for each in status.get("conditions", []) if each["status"] == "False"), "")
    if "quota" in said.lower():
        return "your project is using all of its quota"
    # The message lists every node's objection, taints too, which is normal for a waiting GPU pod.
    return listed.NO_ROOM if said else "it has no node yet"


def read_gpus(text: str) -> list[Gpus]:
    total, free, used = Counter[str](), Counter[str](), Counter[str]()
    for numbers, node in re.findall(r"(?m)^use\|([\d ]+)\|(.*)$", text):
        used[node] += sum(map(int, numbers.split()))
    for number, model, node in re.findall(r"(?m)^node\|([1-9]\d*)\|(.*)\|(.*)$", text):
        total[model or "GPU"] += int(number)
        free[model or "GPU"] += max(int(number) - used[node], 0)
    return [Gpus(model, free[model], number) for model, number in sorted(total.items())]
