"""Run:AI from the first login to a job, on the laptop and on the login host."""

import base64
import hashlib
import json
import shutil
import subprocess

import pytest
from support import rehearsal, runai, tools
from support.host import HOMES
from support.needs import need
from support.secrets import REGISTRY_PASSWORD, sightings, tls_registry
from support.terminal import Terminal

BASICS = "sh bash cat curl cut grep head mkdir mv chmod rm sed sha256sum sleep tail ssh ssh-add ssh-keygen"
AWKWARD = """print("x") it's $$ $(USER) \\n\n é*"""


def gid_of_lab(host):
    return int(host.sh("getent group lab").split(":")[2])


def check_runs_no_login_program(laptop, project):
    """v2 leaves an exec entry in the kubeconfig, and keeps the token itself."""
    login = laptop.write(
        ".runai/authentication.json", json.dumps({"accessToken": "old", "refreshToken": project.token})
    )
    assert "run out" in laptop.check("--only", "laptop", expect=3).results["kube.access"]["detail"]
    assert '"old"' in login.read_text()
    assert laptop.execute(["kubectl", "get", "pods", "-n", project.namespace]).code == 0, "as the check advises"
    laptop.check("--only", "laptop")
    login.rename(login.with_name("away"))
    assert laptop.check("--only", "laptop").having("skipped") == {"kube.login", "kube.access", "kube.volume"}
    assert laptop.repair("--only", "laptop", name="runai", expect=4).having("waiting") == {"kube.login"}
    login.with_name("away").rename(login)


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_with_a_shared_image_from_the_browser_login_to_a_job(laptop, member, kube, project, version):
    laptop.install_editor()
    if version == "v2":
        laptop.write(".runai-version", "2")
    given = runai.answers(laptop, kube, project, logged_in=False, image="example.org/lab/base:1")
    run = rehearsal.held(laptop, member, target="runai", **given, homes=HOMES, group="lab", vscode="yes")
    assert {"kube.login", "kube.access", "test.job"} <= run.having("skipped")
    assert "a person has to log in" in run.results["kube.login"]["detail"]
    first = laptop.setup_with_share(member, "runai", expect=4, **given, vscode="yes")
    assert first.having("waiting") == {"kube.login"} and "browser" in first.results["kube.login"]["next"]
    assert not any(name.startswith("registry") or name == "tools.containers" for name in first.results)
    assert member.file(member.folder).group == "lab"
    assert list(laptop.home.glob(".vscode/extensions/ms-vscode-remote.remote-containers-*"))

    card = laptop.run("setup", "runai", "--yes", expect=4).out.partition("\nNext\n")[2]
    assert "labstrap setup runai" in card and "labstrap run" not in card and "labstrap job" not in card

    terminal = Terminal(laptop, "setup", "runai")
    terminal.answer("Go ahead?")
    terminal.answer("paste the code", project.token)
    assert terminal.exit_code() == 0, terminal.text
    assert f"In a pod, your folder is {member.folder}" in terminal.text
    assert laptop.check().results["kube.access"]["status"] == "ok"
    if version == "v2":
        check_runs_no_login_program(laptop, project)

    waiting = subprocess.Popen(laptop.argv("job", "runai", "--test"), env=laptop.env, stdout=subprocess.PIPE, text=True)
    pod = kube.run_as_kubelet(project, member)
    assert "ran on test-node" in waiting.communicate()[0]
    assert not kube.pods(project)

    starter = laptop.home / "runai-starter"
    assert not (starter / "Dockerfile").exists()
    others = sorted(set(map(int, member.sh("id -G").split())) - {gid_of_lab(member.host)})
    for spec in (pod["spec"], json.loads((starter / "pod.json").read_text())["spec"]):
        ids = {"runAsUser": member.uid, "runAsGroup": gid_of_lab(member.host), "supplementalGroups": others}
        assert others and spec["securityContext"] == ids
        assert "/dev/shm" in [each["mountPath"] for each in spec["containers"][0]["volumeMounts"]]
        variables = {each["name"]: each["value"] for each in spec["containers"][0]["env"]}
        assert variables == {"HOME": member.folder, "USER": member.name, "LOGNAME": member.name}

    # A job that fails runs once, with its words as they were typed.
    failing = ["sh", "-c", """printf '%s\\n' "$0" >>runs; exit 3""", AWKWARD]
    for argv in (laptop.argv("job", "runai", "--time", "1h", "--", *failing), [starter / "train.sh", "run", *failing]):
        assert (done := laptop.execute(argv)).code == 0, done
        name = kube.run_as_kubelet(project, member)["metadata"]["name"]
        assert kube.pods(project)[0]["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"] == 3
        assert member.sh("cat runs; rm runs") == f"{AWKWARD}\n"
        kube.kubectl("delete", "pod", name, "-n", project.namespace)
    assert (done := laptop.execute([starter / "interactive.sh"])).code == 0, done
    assert [each["spec"]["containers"][0]["command"] for each in kube.pods(project)] == [["sleep", "infinity"]]
    dry_run = laptop.execute(["kubectl", "create", "--dry-run=server", "--validate=strict", "-f", starter / "pod.json"])
    assert dry_run.code == 0, dry_run
    assert "at most 1 GPU" in laptop.run("job", "runai", "--interactive", "--gpus", "2", "--", "true", expect=2).err


def test_on_the_login_host_with_podman_no_secret_leaks_and_the_image_has_the_shares_ids(
    laptop, own_host, kube, project
):
    need("podman", "buildah", "runc", "newuidmap", "busybox")
    member = own_host.add_member()
    own_host.prepare_for_podman(member)
    own_host.sh(
        f"ln -sf {kube.bin}/kubectl /usr/local/bin/; install -m 755 /dev/stdin /usr/local/bin/runai",
        stdin=runai.STAND_IN.encode(),
    )
    # The laptop has the older runai.
    member.sh("touch .runai-version; runai config set --cp-url http://127.0.0.1:1")
    member.write(".config/containers/containers.conf", '[engine]\nruntime = "runc"\ncgroup_manager = "cgroupfs"\n')
    laptop.env |= dict.fromkeys(("LABSTRAP_REGISTRY_PASSWORD", "LABSTRAP_ROBOT_SECRET"), REGISTRY_PASSWORD)
    encoded = base64.b64encode(f"{member.name}:{REGISTRY_PASSWORD}".encode()).decode()
    secrets = (project.token, encoded, "planted pa")
    with tls_registry(laptop.folder, member.name) as (address, certificate):
        member.write(f".config/containers/certs.d/{address}/ca.crt", certificate.read_text())
        registry = {
            "registry": address,
            "container_tool": "podman",
            "credential_store": "file",
            "robot": "robot$lab+pull",
        }
        given = runai.answers(laptop, kube, project, kube_place="remote", base_image="localhost/base", **registry)

        with sightings(laptop, *secrets) as seen:
            runs = [laptop.setup_with_share(member, "runai", "-v", **given | {"caches": ".cache"}), laptop.check()]

        assert seen == {"found": set(), "labstrap": True}
        written = [content for _, content in laptop.snapshot(state=True).values() if isinstance(content, bytes)]
        written += [(run.text + own_host.log()).encode() for run in runs]
        assert not any(secret.encode() in content for secret in secrets for content in written)
        assert "runai training submit" in member.read("runai-starter/train.sh")
        assert not (laptop.home / ".kube").exists() and member.file(".kube/config").mode == 0o600
        stored = kube.kubectl(
            "get", "secret", "labstrap-registry", "-n", project.namespace, "-o", r"jsonpath={.data.\.dockerconfigjson}"
        )
        assert (
            base64.b64decode(json.loads(base64.b64decode(stored))["auths"][address]["auth"]).decode()
            == f"robot$lab+pull:{REGISTRY_PASSWORD}"
        )
        assert "labstrap-registry" in kube.kubectl("get", "sa", "default", "-n", project.namespace, "-o", "json")

        member.sh(
            "mkdir -p base/bin base/etc base/tmp; cp /bin/busybox base/bin; "
            "echo root:x:0:0::/:/bin/sh >base/etc/passwd; touch base/etc/group"
        )
        member.sh('for name in sh sed grep mkdir chown ln id cat readlink; do ln -s busybox "base/bin/$name"; done')
        member.sh("tar -C base -c . | podman import -q - localhost/base")
        member.write("runai-starter/.env", "TOKEN=build-time-secret\n")
        member.sh("runai-starter/build.sh --isolation chroot --pull-never; runai-starter/push.sh")
    image = f"{address}/lab/{member.name}/runai:latest"
    assert member.sh(f"podman save {image} | grep -ac build-time-secret || :") == "0\n"
    inside = f"podman run --rm --network none --tmpfs {HOMES}/{member.name}:mode=777 {image} "
    inside += "sh -c 'id -un; id -u; id -g; readlink .cache'"
    assert member.sh(inside).split() == [
        member.name,
        str(member.uid),
        str(gid_of_lab(own_host)),
        f"{member.folder}/.cache",
    ]

    laptop.run("remove", "runai", "--yes")
    assert encoded not in member.read(".config/containers/auth.json")
    assert not member.file(".kube/config").exists


def test_missing_tools_are_installed_with_their_checksum_and_put_on_path(laptop, kube):
    project = kube.add_project()
    # A PATH with everything but kubectl, which this machine may have.
    for name in BASICS.split():
        (laptop.bin / name).symlink_to(shutil.which(name))
    laptop.env["PATH"] = str(laptop.bin)
    served = laptop.folder / "mirror"
    served.mkdir()
    (served / "kubectl").symlink_to(kube.bin / "kubectl")
    (served / "kubectl.sha256").write_text("0" * 64)
    (served / "linux").write_text(runai.STAND_IN)
    with tools.serving(served) as url:
        given = runai.answers(laptop, kube, project, download_mirror=url, image="example.org/a:1", uid=1, gid=1)
        # The download turns out to be the newer one.
        laptop.write(".runai-version", "2")
        laptop.write(".runai/config.json", '{"control_plane": {"url": "http://127.0.0.1:1"}}')
        assert runai.on_laptop(laptop, given | {"install_tools": "no"}, expect=4).having("waiting") == {
            "tools.kubectl",
            "tools.runai",
        }
        assert (
            "SHA-256"
            in runai.on_laptop(laptop, given | {"install_tools": "yes"}, expect=1).results["tools.kubectl"]["detail"]
        )
        assert not (laptop.home / ".local/bin/kubectl").exists()
        (served / "kubectl.sha256").write_text(hashlib.sha256((served / "kubectl").read_bytes()).hexdigest())
        runai.on_laptop(laptop, given)
    assert laptop.execute(["bash", "-c", f". ~/.bashrc; kubectl get pvc -n {project.namespace}"]).code == 0
    assert "runai training submit" in (laptop.home / "runai-starter/train.sh").read_text()
