"""A project's environment, built in a pod. The API server is real; the kubelet and launch.sh are stand-ins."""

import contextlib
import json
import subprocess

from support import packages, runai
from support.background import repeating
from support.needs import SUPPORT, wait_for


@contextlib.contextmanager
def kubelet(kube, project, member):
    """Runs each pod's command as the member, until the block ends. Yields the pods."""
    seen = {}

    def serve():
        for pod in (each for each in kube.pods(project) if each["metadata"]["name"] not in seen):
            seen[pod["metadata"]["name"]] = pod["spec"]["containers"][0]
            kube.set_status(project, pod["metadata"]["name"], {"phase": "Running"})
            kube.run_as_kubelet(project, member)

    with repeating(serve, 0.3):
        yield seen


def test_on_runai_it_is_built_onto_the_share_and_jobs_use_it(laptop, own_host, kube, project, index):
    member = own_host.add_member()
    # What the image's own pip.conf would say.
    own_host.sh(f"rm -rf /etc/xdg/pip; printf '[global]\\nindex-url = {index.url}\\n' >/etc/pip.conf")
    files = packages.own_package("thesis", ["model"])
    repo = packages.make_repository(member, **files, **{"uv.lock": index.lock(laptop.project("author", files))})
    given = runai.answers(laptop, kube, project, image="example.org/lab/base:1", python="venv", repo=repo)
    environment = f"{member.folder}/envs/pods/work"

    with kubelet(kube, project, member) as pods:
        run = laptop.setup_with_share(member, "runai", **given)
        assert "uv.lock" in run.results["pods.env"]["detail"] and "Importing the packages" in run.err
        assert len(pods) == 1 and not kube.pods(project)
        job = json.loads(laptop.json("job", "runai", "--test").out)["job"]
        assert (job["environment"], job["imported"]) == (environment, ["model"])

        member.sh(f"echo 1 >>{environment}/lib/python3.11/site-packages/maths/core/rarely.py")
        laptop.check()
        assert "maths/core/rarely.py" in laptop.check("--deep", expect=1).results["pods.env"]["detail"]
        assert len(pods) == 2, "no check starts a pod"
        laptop.repair(name="runai")
        laptop.check("--deep")

        folder = laptop.project("second", {"requirements.txt": "plots\nnonesuch\n"})
        assert "nonesuch" in laptop.sync(folder, name="runai", expect=1).results["projects.second.env"]["detail"]
        laptop.sync(laptop.project("second", {"requirements.txt": "plots\n"}), name="runai")
    importing = "import os, plots; print(os.getcwd())"
    printed = laptop.run("job", "runai", "--print", "--", "python", "-c", importing, cwd=folder).out
    assert f"--working-dir {member.folder}/synced/second " in printed
    in_pod = printed.partition(' "$(packed ')[2].rpartition(')"')[0]
    assert member.sh(in_pod) == f"{member.folder}/synced/second\n"
    assert "labstrap" not in member.sh(f"ls -A {member.folder}")


def test_on_runai_a_setup_that_gets_no_image_or_is_killed_takes_its_pod_along(laptop, member, kube, project):
    repo = packages.make_repository(member, **{"requirements.txt": "model\n"})
    given = runai.answers(laptop, kube, project, python="venv", repo=repo, homes="/mnt/lab/home", group="lab")
    flags = ["setup", "runai", "--yes", *laptop.answer_flags(member, **given)]
    running = laptop.start(*flags, stdout=subprocess.PIPE)
    kube.fail_to_pull(project)
    assert "Back-off pulling image" in "".join(running.communicate(timeout=60)) and not kube.pods(project)

    running = laptop.start(*flags)
    (pod,) = wait_for(lambda: kube.pods(project), "the pod", 120)
    assert pod["spec"]["containers"][0]["image"] == "python:3.12-slim", "the member's own image is not pushed yet"
    running.kill()
    wait_for(lambda: not kube.pods(project), "the pod to go")
    wait_for(lambda: not member.file(f"{member.folder}/.labstrap-build.sh").exists, "the script to go")


def test_on_dsmlp_a_synced_project_is_built_in_the_workspace(laptop, own_host, kube, index):
    project, member = kube.add_project(), own_host.add_member()
    launcher = (SUPPORT / "launch_stand_in.sh").read_bytes()
    own_host.sh("install -D -m 755 /dev/stdin /opt/launch-sh/bin/launch.sh", stdin=launcher)
    own_host.sh(f"""install -d -m 777 /mnt/launches /mnt/dsmlp/workspaces-fs01/CSE_1/home; rm -rf /etc/xdg/pip
        ln -sf {kube.bin}/kubectl /usr/local/bin/; printf '[global]\\nindex-url = {index.url}\\n' >/etc/pip.conf""")
    own_host.sh("cat >/usr/lib/python3/dist-packages/ipykernel.py", stdin=packages.IPYKERNEL.encode())
    index.add("ipykernel", "6.0", files={"ipykernel.py": packages.IPYKERNEL})
    member.write(".kube/config", json.dumps(kube.config({"token": project.token}, namespace=project.namespace)), "600")
    laptop.profile("name: dsmlp\nextends: dsmlp\npods: {workspaces: /mnt/dsmlp/workspaces-fs0*}\n")
    laptop.setup(member, "lab.yml", workspaces="CSE_1", python="venv")
    folder = laptop.project("thesis", packages.own_package("thesis", ["model"]))
    index.lock(folder)

    run = laptop.sync(folder, name="dsmlp")

    home = f"/mnt/dsmlp/workspaces-fs01/CSE_1/home/{member.name}"
    site = f"{home}/.venvs/project-thesis/lib/python3.11/site-packages"
    assert run.results["projects.thesis.env.cse-1"]["status"] == "ok"
    assert member.read(f"{site}/thesis.pth") == f"{member.home}/private/synced/thesis"
    member.sh(f"rm -r {site}/maths")
    assert laptop.check(expect=1).having("drift") == {"projects.thesis.env.cse-1"}
    laptop.sync(folder, name="dsmlp")
    assert member.file(f"{site}/maths/core/inner.py").exists
    text = (folder / "pyproject.toml").read_text().replace('"model"', '"model", "plots"')
    stale = laptop.sync(laptop.project("thesis", {"pyproject.toml": text}), name="dsmlp", expect=4)
    assert "uv.lock is older" in stale.results["projects.thesis.env.cse-1"]["detail"]
    script = laptop.run("job", "dsmlp", "--print", "--", "true", cwd=folder).out
    assert "private/synced/thesis" in script and ".venvs/project-thesis" in script
    refused = laptop.sync(laptop.project("other", {"environment.yml": "dependencies: [six]"}), name="dsmlp", expect=4)
    assert "declines to support" in refused.results["projects.other.env.cse-1"]["detail"]
