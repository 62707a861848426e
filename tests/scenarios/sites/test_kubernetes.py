"""Plain Kubernetes, and Run:AI with no ssh host. The control plane is real, and kubelets and Kueue are stand-ins."""

import hashlib
import json
import signal
import zipfile

import pytest
from support import application, packages, runai, tools
from support.kube_cluster import GPU_MODEL, KubeCluster
from support.kueue import Kueue
from support.needs import ROOT, wait_for
from support.secrets import sightings

# As a credential plugin must: it prints an ExecCredential. Each call is counted.
_PLUGIN = """#!/bin/sh
echo >>"$HOME/../plugin-calls"
echo '{{"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": {{"token": "{}"}}}}'
"""
_TOLERATION = {"tolerations": [{"key": "lab", "operator": "Exists"}]}
_TRAIN = "import os, plots; print(os.environ['WANDB_API_KEY'][-4:]); open('result', 'w').write(plots.__file__)"


@pytest.fixture
def cluster(own_host, index):
    # What the image's own pip.conf would say.
    own_host.sh(f"rm -rf /etc/xdg/pip; printf '[global]\\nindex-url = {index.url}\\n' >/etc/pip.conf")
    with KubeCluster(own_host).running() as started:
        yield started


def jobs(laptop, name):
    return {job["id"]: job for job in json.loads(laptop.json("queue", name).out)["jobs"]}


def submit(laptop, name, *flags, **settings):
    return json.loads(laptop.run("run", name, "-d", "--format=json", *flags, **settings).out)["jobs"][0]["id"]


def live_pods(cluster, project):
    return [
        pod["metadata"]["name"] for pod in cluster.pods(project) if pod["status"]["phase"] in ("Pending", "Running")
    ]


def serve_plugin(laptop, project):
    archive = laptop.folder / "mirror" / "kubelogin_linux_amd64.zip"
    archive.parent.mkdir()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("kubelogin", _PLUGIN.format(project.token))
    archive.with_suffix(".zip.sha256").write_text(hashlib.sha256(archive.read_bytes()).hexdigest())
    return tools.serving(archive.parent)


def test_nautilus_from_an_empty_laptop_to_a_result_with_no_ssh_host(laptop, cluster):
    project = cluster.add_project(with_rights=False)
    laptop.program("kubectl", cluster.kubelet.kubectl)
    plugin = {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "kubectl", "args": ["oidc-login"]}
    (laptop.folder / "config").write_text(json.dumps(cluster.config({"exec": plugin})))
    keys = {"name": "nautilus", "extends": f"{ROOT}/examples/nautilus.yml", "services": application.SERVICES}
    laptop.profile(json.dumps(keys | {"kubernetes": _TOLERATION | {"labels": {"team": "of-{{ user }}"}}}))
    laptop.env["WANDB_API_KEY"] = secret = "not-a-real-key-0042"
    calls, claim = (
        laptop.folder / "plugin-calls",
        f"/api/v1/namespaces/{project.namespace}/persistentvolumeclaims/pvc-ada",
    )

    with serve_plugin(laptop, project) as mirror:
        given = {"user": "ada", "kubeconfig": "config", "namespace": project.namespace, "download_mirror": mirror}
        flags = [f"--set={key}={value}" for key, value in (given | {"done": "wandb"}).items()]
        preview = laptop.run("setup", "lab.yml", "--dry-run", *flags, expect=1).text
        assert "claim 20Gi of the class rook-ceph-block" in preview and "Get a Nautilus account" in preview
        assert not calls.exists()
        forbidden = laptop.json("setup", "lab.yml", "--yes", *flags, expect=4).results["kube.access"]
    assert forbidden["detail"] == f"you may not list pods in the namespace {project.namespace}"
    cluster.grant(project)
    unbound = laptop.repair(name="nautilus", expect=4).results["kube.volume"]["detail"]
    assert "has no volume" in unbound and '"rook-ceph-block" not found' in unbound and not cluster.kubelet.pods
    cluster.add_volume("one", "rook-ceph-block")
    wait_for(lambda: cluster.get(claim)["status"]["phase"] == "Bound", "the claim to bind", 60)
    with sightings(laptop, secret) as seen:
        assert not laptop.repair(name="nautilus").having("warning")
    assert not seen["found"] and not laptop.repair(name="nautilus").changed
    del laptop.env["WANDB_API_KEY"]

    folder = laptop.project("thesis", {"requirements.txt": "plots\n", "train.py": _TRAIN})

    def do(command, *arguments, expect=0, **settings):
        return laptop.run(command, "nautilus", *arguments, cwd=folder, expect=expect, **settings)

    # The volume is ReadWriteOnce, and the job needs the other node.
    cluster.request(
        "PATCH", "/api/v1/nodes/gpu", {"metadata": {"labels": {"nvidia.com/gpu.product": "NVIDIA-GeForce-RTX-3090"}}}
    )
    assert do("run", "--gpus", "rtx3090:1", "--", "python", "train.py").out == "0042\n"
    do("pull", "result")
    assert (folder / "result").read_text().startswith("/mnt/pvc/ada/envs/pods/project-thesis/")
    (pod,) = [pod for name, pod in cluster.kubelet.pods.items() if name.startswith("thesis")]
    assert (pod["spec"]["nodeName"], pod["metadata"]["labels"]["team"]) == ("gpu", "of-ada")
    assert secret not in json.dumps(pod) and pod["metadata"]["ownerReferences"][0]["kind"] == "Job"

    awkward = "$(HOME) $$ 'a' \"b\"\nLABSTRAP_MANIFEST\né"
    job = json.loads(do("job", "--format=json", "--", "printf", "%s", awkward).out)["job"]["id"]
    wait_for(lambda: jobs(laptop, "nautilus")[job]["state"] == "done", "the job")
    assert do("logs", job).out == awkward
    assert "/mnt/pvc/ada/synced/thesis\n" in do("shell", stdin=None, input="pwd; exit 5", expect=5).out
    serving, variable = application.start(laptop, "nautilus")
    assert variable("WANDB_API_KEY") == secret
    serving.send_signal(signal.SIGINT)
    assert serving.wait() == 130
    assert json.loads(laptop.json("secret", "list", "nautilus").out)["secrets"] == ["WANDB_API_KEY"]

    waiting = submit(laptop, "nautilus", "--gpus", "h100:1", "--", "true", cwd=folder)
    wait_for(lambda: "didn't match Pod's node affinity/selector" in jobs(laptop, "nautilus")[waiting]["reason"], "why")
    do("cancel", waiting)
    states = ["done", "done", "cancelled"]
    wait_for(lambda: [each["state"] for each in jobs(laptop, "nautilus").values()] == states, "the shell's pod to go")

    do("clean", "--retire", "thesis", "--yes")
    own = cluster.kubelet.volume("pvc-ada") / "ada"
    assert not list(own.glob("envs/pods/project-*")) and not (own / "synced/thesis/train.py").exists()

    before = calls.read_text()
    assert laptop.check().results["ssh.login"]["status"] == "skipped" and calls.read_text() == before
    assert "delete pvc pvc-ada" in laptop.run("remove", "nautilus", "--yes").text
    wait_for(lambda: not live_pods(cluster, project), "the pods to go")
    assert (cluster.kubelet.volume("pvc-ada") / "ada/synced/thesis/result").exists()
    assert [path.name for path in (laptop.home / ".kube").iterdir()] == ["cache"], "that is kubectl's own"


def test_eidf_with_kueue_where_kubectl_is_on_a_vm(laptop, cluster, member):
    project = cluster.add_project()
    cluster.controllers.append(Kueue(cluster, f"{project.namespace}-user-queue", gpus=1))
    cluster.add_volume("one", "csi-rbd-sc")
    member.write("bin/kubectl", cluster.kubelet.kubectl, "755")
    member.write(".kube/config", json.dumps(cluster.config({"token": project.token})), "600")
    member.authorize(laptop.make_key())
    keys = {"name": "eidf", "extends": f"{ROOT}/examples/eidf.yml", "kubernetes": _TOLERATION}
    laptop.profile(json.dumps(keys | {"services": application.SERVICES}))
    laptop.setup(member, "lab.yml", jump="none", namespace=project.namespace, python=None, packages="plots")
    assert member.logins() == ["publickey"] and not (laptop.home / ".kube").exists()
    assert all(pod["metadata"]["ownerReferences"] for pod in cluster.kubelet.pods.values()), "each is in a Job"
    tested = json.loads(laptop.json("job", "eidf", "--test", "--gpus", "a100:1").out)["job"]
    assert tested["imported"] == ["plots"]
    assert {"nvidia.com/gpu.product": GPU_MODEL} in [
        each["spec"].get("nodeSelector") for each in cluster.kubelet.pods.values()
    ]
    laptop.run("push", "eidf", laptop.project("data", {"a.csv": "1,2\n"}), f"/mnt/ceph_rbd/{member.name}")
    assert (cluster.kubelet.volume(f"{member.name}-work") / member.name / "data/a.csv").read_text() == "1,2\n"
    laptop.run("secret", "set", "eidf", "HF_TOKEN", stdin=None, input="hf-1\n")

    alone = ["--project", "none"]
    first, second = (
        submit(laptop, "eidf", *alone, "--gpus", "1", "--", "sh", "-c", f"echo $HF_TOKEN; sleep {n}") for n in (99, 0)
    )
    wait_for(
        lambda: "insufficient unused quota for nvidia.com/gpu" in jobs(laptop, "eidf")[second]["reason"],
        "Kueue's reason",
    )
    laptop.run("cancel", "eidf", first)
    assert laptop.run("logs", "eidf", second, "--follow").out == "hf-1\n"
    for flags, cause in ((["--gpus", "2"], "maximum capacity (2 > 1)"), (["--partition", "other"], "doesn't exist")):
        assert cause in laptop.run("job", "eidf", "--test", *flags, expect=1).text
    serving, variable = application.start(laptop, "eidf")
    assert variable("HF_TOKEN") == "hf-1"
    serving.kill()
    wait_for(lambda: not any("-code-" in pod["metadata"]["name"] for pod in cluster.pods(project)), "its pod to go")
    cluster.set_quota(project, **{"limits.memory": "20G"})
    held = submit(laptop, "eidf", *alone, "--mem", "30G", "--", "true")
    wait_for(lambda: "no room for it: exceeded quota" in jobs(laptop, "eidf")[held]["reason"], "the quota's reason")
    laptop.run("cancel", "eidf", held)

    assert not laptop.check().having("warning"), laptop.check()
    assert "cannot download the image" in laptop.repair("--set", "image=missing", name="eidf", expect=1).text
    laptop.repair("--unset", "image", name="eidf")
    laptop.run("doctor", "eidf")
    laptop.run("code", "eidf", "--stop")
    laptop.json("remove", "eidf", "--yes")
    wait_for(lambda: not live_pods(cluster, project), "the pods to go")


def test_on_runai_with_no_host_a_pod_reaches_the_files_and_ends_by_itself(laptop, cluster):
    project = cluster.add_project()
    cluster.add_volume("one", "", "ReadWriteMany")
    laptop.program("kubectl", cluster.kubelet.kubectl)
    laptop.program("runai", runai.STAND_IN)
    cluster.kubelet.volume("lab-scratch").mkdir(parents=True)
    cluster.kubelet.volume("lab-scratch").chmod(0o777)
    given = runai.answers(laptop, cluster, project, host="none", user="ada", homes="/mnt/lab", image="lab/base:1")
    flags = [f"--set={key}={value}" for key, value in (given | {"keep_pod": "6s"}).items()]
    assert "uid and gid" in laptop.run("setup", "runai", "--yes", *flags, expect=2).err
    laptop.json("setup", "runai", "--yes", *flags, "--set=uid=2001", "--set=gid=5000")
    files = packages.own_package("thesis", ["plots"])
    folder = laptop.project(
        "thesis", files | {"train.py": "import os, plots; open('result', 'w').write(str(os.getuid()))"}
    )
    laptop.run("run", "runai", "--", "python", "train.py", cwd=folder)

    wait_for(lambda: not live_pods(cluster, project), "the pod to end")
    laptop.run("pull", "runai", "result", cwd=folder)
    assert (folder / "result").read_text() == "2001" and len(jobs(laptop, "runai")) == 1
    assert {each["status"] for each in laptop.check().results.values()} == {"ok"}
