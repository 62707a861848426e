"""The loop of edit, run, watch and fetch, as one scenario on each kind of site."""

import json

import pytest
from support import month, node, packages, runai
from support.needs import SUPPORT, wait_for
from support.node import Node
from support.week import Week

REQUIREMENTS = {"requirements.txt": "model\n"}


def test_on_slurm_with_its_accounting_database(laptop, accounted):
    member, other = accounted.add_user("totp"), accounted.add_user()
    member.authorize(laptop.make_key())
    packages.add_usual_wheels(accounted.folder / "share/wheelhouse")
    laptop.setup(member, "alliance", cluster="narval", python="venv", python_version="3.11")
    week = Week(laptop, member, "alliance-narval", "python", **REQUIREMENTS)

    def what_slurm_knows():
        return accounted.sh("scontrol show job; cat /var/spool/slurmctld/hash.*/job.*/*; sacct -a -o submitline%2000")

    about = week.play("--gpus", "h100:2", places_that_may_tell=what_slurm_knows)
    assert about["prefix"].endswith("thesis") and about["env"]["CUDA_VISIBLE_DEVICES"].count(",") == 1
    assert about["env"]["HF_HOME"].startswith(f"{member.home}/projects/def-pi/")
    assert about["env"]["HF_HUB_OFFLINE"] == "1"

    # It is the real limit, brought forward.
    slow = week.submit("--", "sleep", "600")
    wait_for(lambda: week.job(slow)["state"] == "running", "it to start")
    accounted.sh(f"scontrol update JobId={slow} EndTime=now+2")

    held = week.submit("--option=--hold", "--", "python", "-c", "import settings; print(settings.rate)")
    assert (week.job(held)["state"], week.job(held)["reason"]) == ("waiting", "you have put it on hold")
    week.edit(settings_py="rate = 3\n")
    assert "no internet" in (run := week.do("run", "--", "sh", "-c", "cat settings.py; exit 7", expect=7)).err
    assert run.out == "rate = 3\n"
    member.sh(f"scontrol release {held}")
    assert week.ending(held)[0] == "2\n", "it runs the code that was submitted"

    old = json.loads(week.do("job", "--format=json", "--", "echo", "by job").out)["job"]["id"]
    wait_for(lambda: week.job(old)["state"] == "done", "it to end")
    assert week.do("logs", old).out == "by job\n"
    theirs = other.sh("sbatch --parsable --hold --wrap true").strip()
    assert f"belongs to {other.name}" in week.do("cancel", theirs, expect=2).err
    assert accounted.sh(f"squeue -h -j {theirs} -o %T") == "PENDING\n"
    assert "at most 7d" in week.do("run", "--option=--time=8-0", "--", "true", expect=2).err
    assert "invalid partition" in week.do("run", "--partition", "nonesuch", "--", "true", expect=1).err
    week.type_in_a_terminal()

    wait_for(lambda: slow not in accounted.sh("squeue -h -o %i").split(), "the time limit", 90)
    assert "time limit" in week.job(slow)["reason"] and week.job(slow)["state"] == "failed"
    assert {"setup": week.name, "model": "a100", "free": 8, "total": 8} in week.queue()["gpus"]
    assert len(member.logins()) == 1

    accounted.add_cluster("other", member)
    elsewhere = week.submit("--option=--clusters=other", "--", "true")
    assert elsewhere.endswith(".other") and week.job(elsewhere)["state"] == "waiting"
    week.do("cancel", elsewhere)
    assert week.job(elsewhere)["state"] == "cancelled" and "thesis" not in member.sh("squeue -M other -h")


def test_on_a_machine_with_no_scheduler(laptop, own_host, index):
    member = own_host.add_member("totp")
    member.authorize(laptop.make_key())
    index.offer(member)
    own_host.add_gpus()
    laptop.setup_with_share(member, python="venv")
    week = Week(laptop, member, "haas", "python", **packages.own_package("thesis", ["model"]))
    slow = week.submit("--time", "1m", "--", "sleep", "600")

    about = week.play("--gpus", "a100:1")
    assert about["env"]["CUDA_VISIBLE_DEVICES"] == "1" and about["env"]["HF_HOME"].startswith(member.folder)

    code = "import os, thesis; print(os.environ['CUDA_VISIBLE_DEVICES'], thesis.own); import time; time.sleep(600)"
    both = [week.start("run", "--detach", "--gpus", "1", "--", "python", "-c", code) for _ in range(2)]
    ids = [each.communicate(timeout=60)[0].split()[2].rstrip(".") for each in both]
    cards = [wait_for(lambda each=each: week.do("logs", each).out, "its card") for each in ids]
    assert sorted(cards) == ["1 True\n", "2 True\n"]
    third = week.submit("--gpus", "1", "--", "python", "-c", "import thesis; print(thesis.own)")
    wait_for(lambda: "no GPU" in week.job(third)["reason"], "it to wait")
    assert [each["free"] for each in week.queue()["gpus"]] == [0, 0]
    week.edit(thesis_py="own = 'edited'\n")
    week.do("sync")
    week.do("cancel", *ids)
    assert week.ending(third)[0] == "True\n", "an editable install also gives the code that was submitted"
    assert "2 NVIDIA A100" in week.do("run", "--gpus", "4", "--", "true", expect=2).err
    week.type_in_a_terminal()
    laptop.install_editor()
    assert week.mark in week.require_one_environment("tunnel", "code")
    assert "with GPU 1" in week.do("job", "--test", "--gpus", "1").out
    plain = json.loads(week.do("job", "--format=json", "--", "sh", "-c", "echo plain; exec sleep 4321").out)["job"][
        "id"
    ]
    wait_for(lambda: week.do("logs", plain).out == "plain\n", "its output")
    week.do("cancel", plain)
    assert week.job(plain)["state"] == "cancelled" and not week.helpers()

    laptop.profile("name: haas\nextends: haas\njobs: {limits: {fair: {together: yes, gpus: 1}}}\n")
    laptop.json("setup", "lab.yml", "--yes")
    assert "at most 1 GPU at a time" in week.do("run", "--gpus", "2", "--", "true", expect=2).err
    first = week.submit("--gpus", "1", "--", "python", "-c", code)
    wait_for(lambda: week.do("logs", first).out, "its card")
    second = week.submit("--gpus", "1", "--", "echo", "second")
    wait_for(lambda: "one person may" in week.job(second)["reason"], "it to wait")
    assert sum(each["free"] for each in week.queue()["gpus"]) == 1
    week.do("cancel", first)
    assert week.ending(second)[0] == "second\n"
    assert len(member.logins()) == 1

    ended = week.ending(slow)[1]
    assert (ended["state"], ended["exit_code"]) == ("failed", 124) and "time limit" in ended["reason"]


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_on_runai(laptop, own_host, kube, project, index, version):
    member, is_v1 = own_host.add_member(), version == "v1"
    own_host.sh(f"rm -rf /etc/xdg/pip; printf '[global]\\nindex-url = {index.url}\\n' >/etc/pip.conf")
    (laptop.bin / "kubectl").unlink()
    laptop.program("kubectl", node.kubectl_on_laptop(kube, member))
    if not is_v1:
        laptop.write(".runai-version", "2")
        laptop.execute(["runai", "config", "set", "--cp-url", "http://127.0.0.1:2"])
    given = runai.answers(laptop, kube, project, image="example.org/lab/base:1", python="venv" if is_v1 else "none")
    week = Week(laptop, member, "runai", **(REQUIREMENTS if is_v1 else {}))

    with Node(kube, project, member).serving() as cluster:
        laptop.setup_with_share(member, "runai", **given)
        about = week.play("--gpus", "v100:1", places_that_may_tell=lambda: json.dumps(kube.pods(project)))
        assert about["prefix"].startswith(member.folder) == is_v1
        first = next(pod for name, pod in cluster.pods.items() if name.startswith("first-"))
        assert first["metadata"]["annotations"] == {"gpu": "1.0" if is_v1 else "1", "pools": "v100", "retries": "0"}
        if not is_v1:
            tasks = week.do("run", "--array", "1,3", "--", "sh", "-c", "echo task $LABSTRAP_TASK_ID")
            assert sorted(tasks.out.splitlines()) == ["[1] task 1", "[3] task 3"]
            month.require_refusals_in_pods(week, month.finish_a_sweep(week))
            assert week.mark in week.require_one_environment("tunnel")
            return

        says = "cat settings.py; python3 -c 'import maths; print(maths.version)'"
        held = week.hold(says)
        week.edit(settings_py="rate = 3\n", requirements_txt="model\nmaths==1.0\n")
        assert week.do("run", "--", "sh", "-c", says).out == "rate = 3\n1.0\n"
        assert week.release(held) == "rate = 2\n2.0\n"
        assert "maths was 2.0 and is 1.0" in week.do("rerun", held, expect=2).err
        assert week.do("rerun", held, "--current-packages").out == "rate = 2\n1.0\n"
        assert member.sh(f"readlink {member.folder}/envs/pods/project-thesis") == "project-thesis+2\n"

        hungry = week.submit("--", "python3", "train.py", "hungry")
        wait_for(week.helpers, "it to start")
        cluster.kill(f"{hungry}-0-0", "OOMKilled")
        assert "out of memory" in week.ending(hungry)[1]["reason"]
        assert month.shown(week, hungry)["advice"] == ["--mem 8G"]
        week.do("pull", "results/hungry-early.txt")

        week.retire()
        week.do("sync")

        cluster.is_full = True
        stuck = week.start("run", "--name", "stuck", "--", "true")
        pod = wait_for(lambda: next((p for p in kube.pods(project) if "stuck" in p["metadata"]["name"]), None), "it")
        kube.set_container(project, pod, "Pending", {"waiting": {"reason": "ImagePullBackOff", "message": "denied"}})
        assert "cannot download the image" in stuck.communicate(timeout=60)[1]
        assert "its image was not pulled: denied" in week.do("queue").text
        kube.kubectl("run", "theirs-0-0", "--image=x", "--env=USER=grace", "-n", project.namespace)
        assert "belongs to grace" in week.do("cancel", "theirs", expect=2).err


def test_on_dsmlp(laptop, own_host, kube, index):
    project, member = kube.add_project(), own_host.add_member("totp")
    member.authorize(laptop.make_key())
    launcher, kubectl = (SUPPORT / "launch_stand_in.sh").read_bytes(), node.kubectl_on_login_node(kube, member, "CSE_1")
    own_host.sh("install -D -m 755 /dev/stdin /opt/launch-sh/bin/launch.sh", stdin=launcher)
    own_host.sh("rm -f /usr/local/bin/kubectl; install /dev/stdin /usr/local/bin/kubectl", stdin=kubectl.encode())
    own_host.sh(f"""install -d -m 777 /mnt/launches /mnt/dsmlp/workspaces-fs01/CSE_1/home; rm -rf /etc/xdg/pip
        printf '[global]\\nindex-url = {index.url}\\n' >/etc/pip.conf""")
    own_host.sh("cat >/usr/lib/python3/dist-packages/ipykernel.py", stdin=packages.IPYKERNEL.encode())
    member.write(".kube/config", json.dumps(kube.config({"token": project.token}, namespace=project.namespace)), "600")
    laptop.profile("name: dsmlp\nextends: dsmlp\npods: {workspaces: /mnt/dsmlp/workspaces-fs0*}\n")
    laptop.setup(member, "lab.yml", workspaces="CSE_1", python="venv")
    week = Week(laptop, member, "dsmlp", "python", **REQUIREMENTS)

    with Node(kube, project, member).serving() as cluster:
        about = week.play("--gpus", "a5000:1", places_that_may_tell=lambda: json.dumps(kube.pods(project)))
        assert about["prefix"] == f"{member.home}/.venvs/project-thesis"
        assert week.mark in week.require_one_environment()
        assert " -g 1 -v a5000 " in member.read(f"/mnt/launches/{member.name}")
        month.require_refusals_in_pods(week, month.finish_a_sweep(week))
        slow = week.submit("--", "python", "train.py", "slow")
        wait_for(week.helpers, "it to start")
        cluster.kill(slow, "DeadlineExceeded")
        assert "time limit" in week.ending(slow)[1]["reason"]
        kube.kubectl("delete", "pod", slow, "-n", project.namespace)
        assert "step 0" in week.do("logs", slow).out and "time limit" in week.job(slow)["reason"]
        assert "thesis" not in member.sh(f"ls {week.retire().parent.parent}/.local/share/jupyter/kernels")
    assert "at most 1 GPUs" in week.do("run", "--gpus", "2", "--", "true", expect=2).err
    assert len(member.logins()) == 1
