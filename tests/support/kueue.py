"""A stand-in for Kueue with one queue, after its source: its Workloads, their conditions and their messages."""

import contextlib

_GROUP, _LABEL, _GPU = "kueue.x-k8s.io", "kueue.x-k8s.io/queue-name", "nvidia.com/gpu"
_VERSION = {"name": "v1beta1", "served": True, "storage": True}
DEFINITION = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": f"workloads.{_GROUP}", "annotations": {"api-approved.kubernetes.io": "unapproved, a test's"}},
    "spec": {
        "group": _GROUP,
        "scope": "Namespaced",
        "names": {"kind": "Workload", "plural": "workloads"},
        "versions": [
            _VERSION | {"schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}}
        ],
    },
}


def _gpus(job):
    return int(job["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"].get(_GPU, 0))


class Kueue:
    def __init__(self, cluster, queue, gpus):
        self.cluster, self.queue, self.gpus, self._said = cluster, queue, gpus, {}
        cluster.create(DEFINITION)

    def serve(self):
        jobs = [job for job in self.cluster.get("/apis/batch/v1/jobs") if _LABEL in job["metadata"].get("labels", {})]
        used = sum(_gpus(job) for job in jobs if not job["spec"]["suspend"] and not self._has_finished(job))
        for job in (job for job in jobs if job["spec"]["suspend"]):
            reason, message = self._objection(job, used)
            with contextlib.suppress(AssertionError):
                self._note(job, reason, message)
                if not reason:
                    self.cluster.request("PATCH", self.cluster.path(job), {"spec": {"suspend": False}})
                    used += _gpus(job)

    def _has_finished(self, job):
        return any(each["type"] in ("Complete", "Failed") for each in job["status"].get("conditions", []))

    def _objection(self, job, used):
        queue, asked, start = job["metadata"]["labels"][_LABEL], _gpus(job), "couldn't assign flavors to pod set main:"
        if queue != self.queue:
            return "Inadmissible", f"LocalQueue {queue} doesn't exist"
        if asked > self.gpus:
            lack = f"request > maximum capacity ({asked} > {self.gpus})"
            return "Pending", f"{start} insufficient quota for {_GPU} in flavor gpu, {lack}"
        if asked and used + asked > self.gpus:
            lack = f"{used + asked - self.gpus} more needed"
            return "Pending", f"{start} insufficient unused quota for {_GPU} in flavor gpu, {lack}"
        return "", "Quota reserved in ClusterQueue project"

    def _note(self, job, reason, message):
        about = job["metadata"]
        owner = {
            "apiVersion": "batch/v1",
            "kind": "Job",
            "name": about["name"],
            "uid": about["uid"],
            "controller": True,
        }
        state = {"status": "False" if reason else "True", "reason": reason or "QuotaReserved", "message": message}
        workload = {
            "apiVersion": f"{_GROUP}/v1beta1",
            "kind": "Workload",
            "metadata": {"name": f"job-{about['name']}", "namespace": about["namespace"], "ownerReferences": [owner]},
            "status": {"conditions": [{"type": "QuotaReserved", **state}]},
        }
        if self._said.get(about["uid"], message) != message:
            self.cluster.request("DELETE", self.cluster.path(workload))
        if self._said.get(about["uid"]) != message:
            self.cluster.create(workload)
        self._said[about["uid"]] = message
