"""Run:AI's workloads as its users describe them: late to show, slow to go, and stuck without their image."""

import json
import signal
import subprocess

import pytest
from support import runai
from support.needs import wait_for

# With no kubelet, exec is a stand-in, and this machine is the pod.
_KUBECTL = '#!/bin/sh\ncase " $* " in *" exec -i "*) exec sh -s ;; esac\nexec {real} "$@"\n'
_OTHER_CLUSTER = """apiVersion: v1
kind: Config
current-context: home
clusters: [{name: home, cluster: {server: "https://127.0.0.1:1"}}]
users: [{name: me, user: {token: mine}}]
contexts: [{name: home, context: {cluster: home, user: me}}]
"""


@pytest.fixture
def given(laptop, kube, project):
    (laptop.bin / "kubectl").unlink()
    laptop.program("kubectl", _KUBECTL.format(real=kube.bin / "kubectl"))
    laptop.install_editor()
    laptop.write(".kube/config", _OTHER_CLUSTER, 0o600)
    return runai.answers(laptop, kube, project, image="example.org/lab/base:1", uid=2001, gid=5000)


def start(laptop, *arguments):
    return laptop.start(*arguments, stdout=subprocess.PIPE)


def ending(process):
    said = " ".join("".join(process.communicate(timeout=60)).split())
    return process.returncode, said


def open_editor(laptop, kube, project):
    opening = start(laptop, "code", "runai", laptop.folder)
    said = ""
    for line in opening.stderr:
        said += line
        if "(waiting: " in line:
            kube.set_status(project, "ada-runai-code-0-0", {"phase": "Running"})
    assert opening.wait() == 0, said
    return " ".join(opening.stdout.read().split())


def test_a_workload_that_shows_late_is_waited_for_and_never_left_behind(laptop, kube, project, given):
    runai.on_laptop(laptop, given)
    record = laptop.home / ".runai-workloads/ada-runai-code"

    def is_live():
        return "Infinity" in record.read_text()

    laptop.write(".runai-delays", "19 4")
    open_editor(laptop, kube, project)
    assert "Ended pod" in laptop.run("code", "runai", "--stop").out

    # The name is still taken. Each of the next is given up before it shows.
    for how, seconds in (("ctrl-c", 4), ("kill", 4), ("stop", 10)):
        laptop.write(".runai-delays", f"{seconds} 0")
        opening = start(laptop, "code", "runai", laptop.folder)
        assert any("(submitted)" in line for line in opening.stderr)
        if how == "stop":
            opening.send_signal(signal.SIGSTOP)
            assert laptop.check("--only", "laptop").having("warning") == {"code.held"}
            assert "Ended pod" in laptop.run("code", "runai", "--stop").out and not is_live()
        opening.send_signal(signal.SIGINT if how == "ctrl-c" else signal.SIGKILL)
        opening.wait()
        wait_for(lambda: not is_live() and not list(laptop.home.glob(".local/state/labstrap/submitted-*")), "it to go")
    assert not kube.pods(project)


def test_an_image_that_cannot_be_pulled_ends_the_wait_and_so_does_a_deletion(laptop, kube, project, given):
    runai.on_laptop(laptop, given)
    for command, reason in ((["job", "runai", "--test"], "ImagePullBackOff"), (["code", "runai"], "InvalidImageName")):
        waiting = start(laptop, *command)
        kube.fail_to_pull(project, reason)
        code, said = ending(waiting)
        assert code == 1 and 'pulling image "example.org/lab/base:1"' in said and "--set robot=" in said
        assert not kube.pods(project)

    waiting = start(laptop, "job", "runai", "--test")
    assert any("(waiting: " in line for line in waiting.stderr)
    name = kube.pods(project)[0]["metadata"]["name"].removesuffix("-0-0")
    laptop.execute(["sh", "-c", f"KUBECONFIG=~/.kube/labstrap-runai.yaml:~/.kube/config runai delete job {name}"])
    code, said = ending(waiting)
    assert code == 1 and "was deleted before it had ended" in said


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_pools_and_a_part_of_a_gpu_and_commands_that_work_when_pasted(laptop, kube, project, given, version):
    if version == "v2":
        laptop.write(".runai-version", "2")
        laptop.execute(["runai", "config", "set", "--cp-url", "http://127.0.0.1:2"])
    runai.on_laptop(laptop, given | {"node_pool": "h100,default"})
    for flags in ([], ["--interactive"]):
        if flags:
            laptop.write(".runai-has-new-portion", "")
        run = laptop.run("job", "runai", "--format=json", "--gpus", "0.5", *flags, "--", "true")
        assert ("may be stopped" in run.err) == bool(flags) and not (laptop.home / ".runai-warned").exists()
        (pod,) = kube.pods(project)
        assert pod["metadata"]["annotations"] == {"gpu": "0.5", "pools": "h100 default", "retries": "0"}
        job = json.loads(run.out)["job"]
        for command in (job["output"].strip("`"), job["cancel"]):
            assert (done := laptop.execute(["sh", "-c", command])).code == 0, done
        assert not kube.pods(project)
    assert (done := laptop.execute([laptop.home / "runai-starter/interactive.sh"])).code == 0, done
    assert """python -c 'print("x")'""" in laptop.run("job", "runai", "--print", "--", "python", "-c", 'print("x")').out
    other = {"v1": "v2", "v2": "v1"}[version]
    assert runai.on_laptop(laptop, {"runai_cli": other}, expect=4).having("waiting") == {"kube.cli"}


def test_a_context_that_no_address_can_hold_leads_to_the_kubernetes_view(laptop, kube, project, given):
    given["kubeconfig"].write_text(given["kubeconfig"].read_text().replace('"rcp"', '"ada@rcp/prod"'))
    runai.on_laptop(laptop, given)
    said = open_editor(laptop, kube, project)
    assert "Kubernetes view" in said and "ada@rcp/prod" in said and not (laptop.folder / "opened").exists()
