"""A member's Kubernetes Jobs, each with why it waits: by its pod, by the cluster's warnings, or by Kueue."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from bootstrap.schedulers import listed, pod_queue
from bootstrap.schedulers.kubernetes_manifest import QUEUE
from bootstrap.schedulers.listed import Listed

Item = dict[str, Any]


def read(items: list[Item]) -> list[Listed]:
    by_kind, pods, warnings, workloads = defaultdict(list), defaultdict(list), dict[str, Item](), dict[str, Item]()
    for item in items:
        by_kind[item["kind"]].append(item)
    for event in sorted(by_kind["Event"], key=lambda each: each.get("lastTimestamp") or ""):
        warnings[event["involvedObject"].get("uid", "")] = event
    for workload in by_kind["Workload"]:
        workloads |= {owner["uid"]: workload for owner in workload["metadata"].get("ownerReferences", [])}
    for pod in by_kind["Pod"]:
        name = pod["metadata"].get("labels", {}).get("job-name") or pod["metadata"]["name"]
        pods[name].append(_of_pod(pod, name, warnings.get(pod["metadata"]["uid"], {})))
    jobs = {name: pod_queue.newest(each)[0] for name, each in pods.items()}
    for job in by_kind["Job"]:
        name, uid = job["metadata"]["name"], job["metadata"]["uid"]
        # Kueue takes a job back by suspending it, which deletes its pod.
        if name not in jobs or job["spec"].get("suspend"):
            jobs[name] = _without_pod(job, warnings.get(uid, {}), workloads.get(uid))
    return list(jobs.values())


def _of_pod(pod: Item, job: str, warning: Item) -> Listed:
    found = pod_queue.read_pod(pod, job)
    if found.state != "waiting" or found.is_ending or found.reason.startswith(pod_queue.NOT_PULLED):
        return found
    if unscheduled := _condition(pod, "PodScheduled", "False").get("message", ""):
        # The rest is about which other pods could be stopped for it.
        return found._replace(reason=f"no node can take it yet: {unscheduled.partition(' preemption:')[0]}")
    if warning.get("reason") in ("FailedAttachVolume", "FailedMount"):
        is_taken = "Multi-Attach" in warning["message"]
        return found._replace(reason="a pod on another node has your volume" if is_taken else warning["message"])
    return found


def _without_pod(job: Item, warning: Item, workload: Item | None) -> Listed:
    about = job["metadata"]
    job_id, task, name = pod_queue.names(about["name"])
    since = datetime.fromisoformat(about["creationTimestamp"]).timestamp()
    found = Listed(job_id, "waiting", task, name, "it has no pod yet", submitted=since)
    if _condition(job, "Complete", "True"):
        return found._replace(state="done", reason="", exit_code=0)
    if _condition(job, "Failed", "True"):
        return found._replace(state="failed", reason=listed.GONE)
    if job["spec"].get("suspend"):
        return _in_kueue(found, about.get("labels", {}).get(QUEUE, ""), workload)
    if warning.get("reason") != "FailedCreate":
        return found
    refusal = warning["message"].partition("is forbidden: ")[2] or warning["message"]
    if refusal.startswith("exceeded quota"):
        return found._replace(reason=f"your namespace has no room for it: {refusal}")
    is_final = "is forbidden: " in warning["message"] or "denied the request" in refusal
    is_final &= "status unknown for quota" not in refusal
    return found._replace(reason=f"its pod is refused: {refusal}", error=refusal if is_final else "")


def _in_kueue(job: Listed, queue: str, workload: Item | None) -> Listed:
    if workload is None:
        return job._replace(reason=f"it waits in the queue {queue}" if queue else "it is suspended")
    said = _condition(workload, "QuotaReserved", "False").get("message", "").removeprefix("couldn't assign flavors to ")
    said = said.partition("pod set main: ")[2] or said
    checks = (each for each in workload.get("status", {}).get("admissionChecks", []) if each["state"] != "Ready")
    said = said or "; ".join(f"{each['name']}: {each.get('message') or each['state']}" for each in checks)
    evicted = _condition(workload, "Evicted", "True").get("message", "")
    reason = "; ".join(dict.fromkeys(filter(None, [evicted, said]))) or "jobs ahead of it come first"
    is_hopeless = "doesn't exist" in said or ("> maximum capacity" in said and "unused quota" not in said)
    return job._replace(
        reason=f"Kueue holds it in {queue}: {reason}", error=f"Kueue says: {said}" if is_hopeless else ""
    )


def _condition(item: Item, kind: str, status: str) -> Item:
    conditions = item.get("status", {}).get("conditions", [])
    return next((each for each in conditions if (each["type"], each["status"]) == (kind, status)), {})
