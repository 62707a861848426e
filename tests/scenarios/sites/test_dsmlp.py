"""DSMLP, against real sshd and a real API server, with a stand-in launcher."""

import datetime
import json
import subprocess

import pytest
from support import rehearsal
from support.matrix import Scene
from support.needs import SUPPORT
from support.packages import IPYKERNEL, add_wheel, make_repository

# It keeps a record of each start, so the test can tell whether any Python ran outside a pod.
TRIPWIRE = '#!/bin/sh\necho "$0 $*" >>/mnt/launches/python\nexit 1\n'


@pytest.mark.matrix
def test_no_python_runs_on_the_login_node_and_no_check_starts_a_pod(laptop, own_host, kube):
    project, member = kube.add_project(), own_host.add_member("totp")
    member.authorize(laptop.make_key())
    laptop.install_editor()
    launcher = (SUPPORT / "launch_stand_in.sh").read_bytes()
    own_host.sh("install -D -m 755 /dev/stdin /opt/launch-sh/bin/launch.sh", stdin=launcher)
    own_host.sh("cat >/usr/lib/python3/dist-packages/ipykernel.py", stdin=IPYKERNEL.encode())
    own_host.sh(
        f"""
        mkdir -p /opt/image/bin; mv /usr/bin/python3.11 /opt/image/bin/python3
        rm -f /usr/bin/python3* /usr/local/bin/python3*
        cat >/usr/bin/python3.11; chmod +x /usr/bin/python3.11
        for name in python3 python; do ln -sf python3.11 /usr/bin/$name; done
        install -d -m 777 /mnt/launches /mnt/dsmlp/workspaces-fs01/CSE_1/home; ln -sf {kube.bin}/kubectl /usr/local/bin/
        printf '[global]\\nno-index = true\\nfind-links = /mnt/wheels\\n' >/etc/pip.conf""",
        stdin=TRIPWIRE.encode(),
    )
    add_wheel(own_host.folder / "share/wheels", "labtools", "1.0")
    # As a worst case, kubectl finds the cluster only through the file that the site's users source.
    member.write(".kube/site", json.dumps(kube.config({"token": project.token}, namespace=project.namespace)), "600")
    kubevars = b'echo noise; export KUBECONFIG="$HOME/.kube/site"\n'
    own_host.sh("install -D -m 644 /dev/stdin /opt/launch-sh/lib/kubevars.sh", stdin=kubevars)
    member.write(".kube/config", json.dumps(kube.config({"token": "nobody"})), "600")
    laptop.profile("name: dsmlp\nextends: dsmlp\npods: {workspaces: /mnt/dsmlp/workspaces-fs0*}\n")
    answers = {
        "workspaces": "CSE_1",
        "python": "venv",
        "packages": "labtools",
        "gpus": 1,
        "gpu_class": "small",
        "vscode": "yes",
    }

    laptop.setup(member, "lab.yml", repo=make_repository(member), git_name="Ada", **answers)

    def launches():
        return member.read(f"/mnt/launches/{member.name}").splitlines()

    home = f"/mnt/dsmlp/workspaces-fs01/CSE_1/home/{member.name}"
    assert member.file(f"{home}/.venvs/work/lib/python3.11/site-packages/labtools.py").exists
    assert (
        member.read(f"{home}/.local/share/jupyter/kernels/work/kernel.json") == f"{member.home}/.venvs/work/bin/python"
    )
    assert member.file("project/README").exists and len(launches()) == 1 and " -g " not in launches()[0]
    settings = json.loads((laptop.home / ".config/Code/User/settings.json").read_text())
    assert settings["remote.SSH.remotePlatform"] == {"dsmlp-cse-1": "linux", "dsmlp.job": "linux"}

    kube.kubectl("run", "forgotten", "--image=x", "-n", project.namespace)
    since = (datetime.datetime.now(datetime.UTC) - datetime.timedelta(hours=5)).strftime("%Y-%m-%dT%H:%M:%SZ")
    kube.set_status(project, "forgotten", {"phase": "Running", "startTime": since})
    member.sh(f"rm -r {home}/.venvs/work/lib/*/site-packages/labtools*")
    run = laptop.check(expect=1)
    assert (run.having("drift"), run.having("warning")) == ({"pods.env.cse-1"}, {"pods.idle"})
    assert len(launches()) == 1
    kube.kubectl("delete", "pod", "forgotten", "-n", project.namespace)
    assert laptop.repair("--set", "home_quota=5M", name="dsmlp").having("warning") == {"pods.home.cse-1"}

    Scene("pods", laptop, own_host, member.name, ENV=f"{home}/.venvs/work").play(1)

    started = launches()
    run = rehearsal.held(laptop, member, **answers)
    assert {"pods", "test.job"} <= run.having("skipped") and run.results["test.check"]["status"] == "ok"
    assert launches() == started

    pod = f"-N {member.name}-cse-1"
    assert laptop.ssh("dsmlp", "./launch-dsmlp-cse-1.sh").code == 0
    assert launches()[-1] == f"timeout=21600 -W CSE_1 -c 2 -m 8 -g 1 -l gpu-class=small -H {pod} -b"
    laptop.ssh("dsmlp-cse-1", "true")
    assert launches()[-1] == f"timeout= -W CSE_1 -H {pod}"

    waiting = subprocess.Popen(laptop.argv("job", "dsmlp", "--test"), env=laptop.env, stdout=subprocess.PIPE, text=True)
    member.sh(f"ln -s {home}/.venvs .venvs")
    kube.run_as_kubelet(project, member)
    assert "/.venvs/work" in waiting.communicate()[0] and not kube.pods(project)
    cancel = json.loads(laptop.run("job", "dsmlp", "--format=json", "--", "true").out)["job"]["cancel"]
    assert kube.pods(project) and laptop.ssh("dsmlp", cancel).code == 0 and not kube.pods(project)
    laptop.run("remove", "dsmlp", "--yes")

    assert not member.file("launch-dsmlp-cse-1.sh").exists
    assert not member.file("/mnt/launches/python").exists
    member.sh("python3 -V || :")
    assert member.file("/mnt/launches/python").exists, "the tripwire works"
    assert member.logins() == ["keyboard-interactive/pam"]


def preview(laptop, *answers, expect=1):
    flags = [f"--set={each}" for each in ("host=127.0.0.1", "port=1", "user=ada", *answers)]
    return laptop.run("setup", "dsmlp", "--dry-run", *flags, expect=expect)


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        (["cpus=9"], "at most 8 CPUs"),
        (["memory=64G"], "at most 32G"),
        (["lifetime=13h"], "at most 12h"),
        (["gpus=1"], "gpu_class"),
        (["gpus=2", "gpu_class=small"], "at most 1 GPU"),
        (["python=conda"], "declines"),
    ],
)
def test_a_pod_beyond_the_sites_limits_is_refused(laptop, answers, cause):
    assert cause in preview(laptop, *answers, expect=2).err


def test_the_older_route_and_the_account_step(laptop):
    shown = preview(laptop, "cluster=ieng6", "course=cs253w").text
    assert "prep cs253w" in shown and "Host dsmlp-ieng6" in shown
    flags = ["--set=host=127.0.0.1", "--set=user=ada", "--only", "laptop"]
    assert laptop.json("setup", "dsmlp", "--yes", *flags, expect=4).having("waiting") == {"steps.account"}
