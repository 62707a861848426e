"""The real API server, controller manager and scheduler, with two nodes whose kubelets are stand-ins."""

import contextlib
import json
import subprocess

from support.background import repeating
from support.kube import Kube
from support.kubelet import Kubelet
from support.needs import wait_for

GPU_MODEL = "NVIDIA-A100-SXM4-40GB"
_CONTROLLERS = "job,garbagecollector,resourcequota,persistentvolume-binder,pvc-protection,ttl-after-finished"


class KubeCluster(Kube):
    def __init__(self, image):
        """Only the node `gpu` has GPUs, and only pods that ask for one, and tolerate the lab's taint, go there."""
        super().__init__()
        usual = ["--kubeconfig", self.folder / "admin", "--secure-port=0", "--leader-elect=false"]
        for argv in (["kube-controller-manager", f"--controllers={_CONTROLLERS}"], ["kube-scheduler"]):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": {"PATH": str(self.bin)}}
            self._processes.append(subprocess.Popen([*argv, *usual], **quiet))
        self._add_node("cpu", {}, {}, [])
        taint = {"key": "nvidia.com/gpu", "effect": "NoSchedule"}
        self._add_node(
            "gpu", {"nvidia.com/gpu.product": GPU_MODEL}, {"nvidia.com/gpu": "2"}, [taint, taint | {"key": "lab"}]
        )
        self.kubelet, self.controllers = Kubelet(self, image), []

    @contextlib.contextmanager
    def running(self):
        try:
            with repeating(lambda: [each.serve() for each in (self.kubelet, *self.controllers)], 0.2):
                yield self
        finally:
            self.kubelet.close()
            self.destroy()

    def get(self, path):
        found = json.loads(self.request("GET", path))
        kind, version = found["kind"].removesuffix("List"), found["apiVersion"]
        return [each | {"kind": kind, "apiVersion": version} for each in found["items"]] if "items" in found else found

    def path(self, item):
        return f"{self.collection(item)}/{item['metadata']['name']}"

    def add_volume(self, name, storage_class, mode="ReadWriteOnce"):
        """As a provisioner would. The real controller binds a claim to it."""
        spec = {"capacity": {"storage": "99Gi"}, "accessModes": [mode], "storageClassName": storage_class}
        spec["hostPath"] = {"path": "/nowhere"}
        self.create({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec})

    def set_quota(self, project, **hard):
        about = {"name": "lab", "namespace": project.namespace}
        quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": about, "spec": {"hard": hard}}
        self.create(quota)
        wait_for(lambda: self.get(self.path(quota))["status"].get("used"), "the quota to count", 90)

    def _add_node(self, name, labels, devices, taints):
        about = {"name": name, "labels": labels | {"kubernetes.io/hostname": name}}
        room = {"cpu": "16", "memory": "64Gi", "pods": "50", **devices}
        status = {"capacity": room, "allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]}
        self.create({"apiVersion": "v1", "kind": "Node", "metadata": about, "status": status})
        self.request("PATCH", f"/api/v1/nodes/{name}", {"spec": {"taints": taints}})
