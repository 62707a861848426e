"""`code` and `tunnel` on each route."""

import json
import os
import re
import shlex
import signal
import subprocess
import threading
import urllib.error
import urllib.request
import uuid
from pathlib import Path

import pytest
import websocket
from support import application, browser, editors, runai, tools
from support.needs import SUPPORT, free_port, wait_for
from support.secrets import sightings
from support.week import Week

SERVER = ["--", "sh", "-c", 'exec python3 -m http.server --bind 127.0.0.1 "$PORT"']


def tunnel(laptop, *arguments):
    process = laptop.start("tunnel", *arguments, stdout=subprocess.PIPE)
    url = process.stdout.readline().strip()
    assert url.startswith("http://127.0.0.1:"), process.stderr.read()
    return process, url


def fetch(url, data=None):
    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, data, timeout=30).read().decode()


def queue(member):
    return member.sh(f"unset SQUEUE_PARTITION; squeue --all -h -u {member.name} -t PD,R -o %T").split()


def in_editors_place(laptop, command):
    """Through the Host entry that the editor was given."""
    return laptop.ssh("-oBatchMode=yes", re.search(r"ssh-remote\+([^/]+)", laptop.opened())[1], command)


def in_vscodiums_place(laptop, command):
    """With the entry's ProxyCommand split as VSCodium does it."""
    alias = re.search(r"ssh-remote\+([^/]+)", laptop.opened())[1]
    proxy = shlex.join(editors.as_vscodium_splits(laptop.resolved(alias)["proxycommand"]))
    return laptop.ssh("-oBatchMode=yes", f"-oProxyCommand={proxy}", alias, command)


def test_jupyter_in_a_slurm_job_runs_a_cell_in_the_members_environment(laptop, cluster):
    member = cluster.add_user()
    # The rig's site names an index that does not answer.
    member.sh("echo 'unset PIP_INDEX_URL' >>.profile")
    laptop.setup(member, "generic", scheduler="slurm", python="venv", packages="jupyter-server,ipykernel")
    member.write(".jupyter/jupyter_server_config.py", "c.ServerApp.token = c.IdentityProvider.token = ''\n")
    prompts = laptop.prompts()
    process, url = tunnel(laptop, "generic", "jupyter", "--gpus", "1", "--time", "10m")
    base, _, token = url.partition("?token=")
    with pytest.raises(urllib.error.HTTPError, match="403"):
        fetch(f"{base}api/kernels")
    with sightings(laptop, token) as seen:
        kernel = json.loads(fetch(f"{base}api/kernels?token={token}", b"{}"))["id"]
        channel = websocket.create_connection(
            f"ws{base[4:]}api/kernels/{kernel}/channels?token={token}", timeout=60, http_no_proxy=["*"]
        )
        code = "import os, sys; print(sys.prefix, os.environ['SLURM_JOB_ID'], os.environ['CUDA_VISIBLE_DEVICES'])"
        header = {"msg_id": uuid.uuid4().hex, "msg_type": "execute_request", "version": "5.3"}
        channel.send(
            json.dumps(
                {
                    "header": header,
                    "parent_header": {},
                    "metadata": {},
                    "content": {"code": code, "silent": False},
                    "channel": "shell",
                }
            )
        )
        printed = next(each for each in map(json.loads, iter(channel.recv, None)) if each["msg_type"] == "stream")
    job = member.sh(f"squeue -h -u {member.name} -t R -o %i").strip()
    assert printed["content"]["text"].split()[:2] == [f"{member.home}/.venvs/work", job] and not seen["found"]
    listeners = cluster.sh(f"ss -Hltne | grep uid:{member.uid}")
    assert {line.split()[3].rpartition(":")[0] for line in listeners.splitlines()} == {"127.0.0.1"}
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130 and not queue(member) and laptop.prompts() == prompts
    assert not member.sh("ls -A | grep labstrap-code || :")


def test_code_gets_a_job_reuses_it_and_gives_it_back(laptop, cluster):
    member = cluster.add_user()
    # Each of these would beat a line of the script, or hide the job from squeue and scancel.
    member.sh("echo export SBATCH_JOB_NAME=mine SBATCH_OUTPUT=mine.out SBATCH_WAIT=1 SBATCH_MEM_PER_CPU=1G >>.profile")
    member.sh("echo export SQUEUE_PARTITION=gpu SCANCEL_PARTITION=gpu >>.profile")
    laptop.setup(member, "generic", scheduler="slurm", partition="hidden")
    laptop.install_editor()
    shown = laptop.run("code", "generic", "--print", "--cpus", "2").out
    assert "--cpus-per-task=2" in shown and "ssh-remote+generic.job" in shown and not queue(member)
    laptop.run("code", "generic", "missing", expect=2)
    assert not queue(member)

    process, url = tunnel(laptop, "generic", str(free_port()), *SERVER)
    assert ".bashrc" in fetch(url)
    laptop.run("code", "generic")
    assert laptop.opened() == f"vscode-remote://ssh-remote+generic.job{member.home}"
    assert in_editors_place(laptop, "uname -n").out == in_vscodiums_place(laptop, "uname -n").out == "test-login\n"
    assert list(laptop.home.glob(".vscode/extensions/ms-vscode-remote.remote-ssh-*"))
    assert "keeps its size" in laptop.run("code", "generic", "--gpus", "1").out and queue(member) == ["RUNNING"]
    assert laptop.check().having("warning") == {"code.held"}
    assert "--stop" in laptop.run("remove", "generic", "--yes", expect=2).err

    process.send_signal(signal.SIGINT)
    assert process.wait() == 130 and queue(member) == ["RUNNING"]
    wait_for(lambda: not member.sh(f"pgrep -u {member.name} -f 'http[.]server' || :"), "the service to end")
    assert "Ended job" in laptop.run("code", "generic", "--stop").out and not queue(member)
    assert not laptop.check().having("warning") and not list(laptop.home.glob(".ssh/labstrap/*.job.*"))


@pytest.mark.parametrize("is_in_profile", [True, False])
def test_where_nodes_take_no_ssh_the_way_is_through_slurm(laptop, cluster, is_in_profile):
    member = cluster.add_user()
    keys = {"services": application.SERVICES, "login": {"ssh_to_nodes": not is_in_profile}}
    laptop.setup(member, laptop.profile(json.dumps(keys)), scheduler="slurm", key="none" if is_in_profile else None)
    laptop.install_editor()
    # Only the open connection still gets in.
    member.sh("rm -f .ssh/authorized_keys")
    before = member.connections()
    laptop.run("code", "lab", "--gpus", "1")
    job = member.sh(f"squeue -h -u {member.name} -o %i").strip()
    assert re.fullmatch(rf"{job} \d\n", in_editors_place(laptop, "echo $SLURM_JOB_ID $CUDA_VISIBLE_DEVICES").out)
    assert in_vscodiums_place(laptop, "id -un").out == f"{member.name}\n"
    serving, variable = application.start(laptop, "lab")
    assert variable("SLURM_JOB_ID") == job
    serving.kill()
    assert member.connections() - before == (0 if is_in_profile else 1)
    laptop.run("code", "lab", "--stop")
    assert not queue(member) and not list(laptop.home.glob(".ssh/labstrap/*.job.*"))


@pytest.mark.parametrize("how", ["ctrl-c", "kill", "dropped", "too long"])
def test_an_interrupted_wait_leaves_the_queue_empty(laptop, cluster, how):
    member = cluster.add_user()
    laptop.setup(member, "generic", scheduler="slurm", partition="stopped")
    laptop.install_editor()
    if how == "too long":
        assert "cancelled after 0 minute" in laptop.run("code", "generic", "--wait", "0", expect=3).err
    else:
        waiting = laptop.start("code", "generic")
        wait_for(lambda: queue(member), "the job")
        assert "still queued" in laptop.run("tunnel", "generic", "8000", "--wait", "0", expect=3).err and queue(member)
        laptop.close_connections() if how == "dropped" else waiting.send_signal(
            signal.SIGINT if how == "ctrl-c" else signal.SIGKILL
        )
        assert waiting.wait() == {"ctrl-c": 130, "kill": -9, "dropped": 3}[how]
    wait_for(lambda: not queue(member), "the queue to empty", 10)
    assert member.logins() == ["password"]


def test_on_euler_through_its_own_tunnel_and_never_on_the_login_node(laptop, cluster):
    member = cluster.add_user()
    cluster.sh(
        "install -m 755 /dev/stdin /usr/local/bin/euler-tunnel",
        stdin=(SUPPORT / "euler_tunnel_stand_in.sh").read_bytes(),
    )
    laptop.install_editor()
    laptop.setup(member, "euler", vscode="yes")
    assert "login nodes" in laptop.run("code", "euler", "--on-login", expect=2).err
    member.sh("euler-tunnel start; sbatch -p stopped -o /dev/null --wrap true")
    assert "euler-tunnel status" in laptop.run("code", "euler", expect=1).err
    assert len(queue(member)) == 2, "a tunnel that the member started is theirs to end"
    member.sh("euler-tunnel stop")
    laptop.run("code", "euler", "--time", "30m")
    assert in_editors_place(laptop, "id -un").out == in_vscodiums_place(laptop, "id -un").out == f"{member.name}\n"
    assert "code.held" in laptop.check().having("warning")
    assert '"euler.job": "linux"' in (laptop.home / ".config/Code/User/settings.json").read_text()
    laptop.run("code", "euler", "--stop")
    assert queue(member) == ["PENDING"], "their other job stays"
    member.sh(f"scancel -u {member.name}")


def test_on_a_plain_host_and_code_server_reads_the_projects_settings(laptop, member):
    laptop.install_editor()
    laptop.setup_with_share(member, python="venv", vscode="yes")
    project = f"{member.folder}/my project"
    member.write(f"{project}/.vscode/settings.json", '{\n  // mine\n  "window.title": "kept by labstrap",\n}\n')
    laptop.run("code", "haas", "my project")
    assert laptop.opened() == f"vscode-remote://ssh-remote+haas{member.folder}/my%20project"
    assert "--set packages+=jupyterlab" in laptop.run("tunnel", "haas", "jupyter", expect=1).err
    process, url = tunnel(laptop, "haas", str(free_port()), "--in", project, *SERVER)
    assert ".vscode" in fetch(url)
    process.kill()
    assert "Anybody with an account there" in process.stderr.read()
    wait_for(lambda: not member.sh(f"pgrep -u {member.name} -f 'http[.]server' || :"), "the service to end")

    # An extension that writes down what the editor has read.
    extension, port = laptop.folder / "extensions/test.reader-1.0.0", free_port()
    extension.mkdir(parents=True)
    manifest = {
        "name": "reader",
        "publisher": "test",
        "version": "1.0.0",
        "engines": {"vscode": "^1.70.0"},
        "main": "main.js",
        "activationEvents": ["*"],
    }
    (extension / "package.json").write_text(json.dumps(manifest))
    keys = ["python.defaultInterpreterPath", "remote.SSH.remotePlatform", "window.title"]
    read = f"JSON.stringify({json.dumps(keys)}.map(key => require('vscode').workspace.getConfiguration().get(key)))"
    (extension / "main.js").write_text(
        f"exports.activate = () => require('fs').writeFileSync('{laptop.folder}/read.json', {read})"
    )
    programs = tools.code_server()
    flags = (
        f"--bind-addr 127.0.0.1:{port} --auth none --disable-telemetry --disable-update-check --disable-workspace-trust"
    )
    folders = ["--user-data-dir", laptop.home / ".config/Code", "--extensions-dir", extension.parent]
    offline = {"PATH": f"{programs}:/usr/bin:/bin", "EXTENSIONS_GALLERY": "{}", "HTTPS_PROXY": "http://127.0.0.1:1"}
    server = laptop.keep(
        [programs / "code-server", *flags.split(), *folders], env=laptop.env | offline, start_new_session=True
    )
    try:
        wait_for(lambda: subprocess.run(["nc", "-z", "127.0.0.1", str(port)]).returncode == 0, "code-server", 60)
        with browser.page(laptop.folder) as tab:
            tab.goto(f"http://127.0.0.1:{port}/?folder={member.host.share}{project.removeprefix('/mnt')}")
            wait_for(lambda: tab.wait_for_timeout(200) or (laptop.folder / "read.json").exists(), "the extension", 120)
    finally:
        os.killpg(server.pid, signal.SIGKILL)
    interpreter, platforms, title = json.loads((laptop.folder / "read.json").read_text())
    assert member.sh(f"{interpreter} -c 'import sys; print(sys.prefix)'").startswith(member.folder)
    assert (platforms, title) == ({"haas": "linux"}, "kept by labstrap")


@pytest.fixture
def kubelet(kube):
    """Marks a project's pods as running."""
    stop = threading.Event()

    def watch(project):
        while not stop.wait(0.5):
            for pod in (each for each in kube.pods(project) if each["status"]["phase"] == "Pending"):
                kube.set_status(project, pod["metadata"]["name"], {"phase": "Running"})

    threads = []
    yield lambda project: (threads.append(threading.Thread(target=watch, args=[project])), threads[-1].start())
    stop.set()
    for thread in threads:
        thread.join()


# With no kubelet, exec and port-forward are stand-ins, and this machine is the pod.
_KUBECTL = """#!/bin/sh
case " $* " in
  *" exec -i "*) exec sh -s ;;
  *" port-forward --address 127.0.0.1 "*)
    for ports; do :; done
    echo "Forwarding from 127.0.0.1:${{ports%:*}} -> ${{ports#*:}}"
    exec socat "TCP-LISTEN:${{ports%:*}},bind=127.0.0.1,fork" "TCP:127.0.0.1:${{ports#*:}}" ;;
esac
exec {real} "$@"
"""


def test_on_runai_attached_to_a_pod(laptop, kube, project, kubelet):
    given = runai.answers(laptop, kube, project, image="example.org/lab/base:1", uid=2001, gid=5000)
    runai.on_laptop(laptop, given)
    (laptop.bin / "kubectl").unlink()
    # Where setup installs it, which is not yet on this terminal's PATH.
    kubectl = laptop.write(".local/bin/kubectl", _KUBECTL.format(real=kube.bin / "kubectl"), 0o755)
    (others := laptop.folder / "others").mkdir()
    for program in (each for each in Path("/usr/bin").iterdir() if each.name != "kubectl"):
        (others / program.name).symlink_to(program)
    laptop.env["PATH"] = f"{laptop.bin}:{others}"
    laptop.install_editor("any")
    # Dev Containers attaches with the kubectl on the editor's own PATH.
    attach = f'#!/bin/sh\n[ "$1" != --folder-uri ] || command -v kubectl >{laptop.folder}/kubectl\nexec any "$@"\n'
    (laptop.bin / "code").symlink_to(editors.install(laptop.folder / "cursor", "cursor", "bin/code", script=attach))
    assert "Cursor" in laptop.run("code", "runai", "--wait", "0", expect=2).err
    (laptop.bin / "code").unlink()
    editors.install_flatpak(laptop)
    assert "sandbox" in laptop.run("code", "runai", "--wait", "0", expect=2).err and not kube.pods(project)
    laptop.program("code", attach)
    kubelet(project)
    assert "at most 1 GPU" in laptop.run("code", "runai", "--gpus", "2", expect=2).err
    laptop.run("code", "runai", laptop.folder, "--time", "2h")
    (pod,) = kube.pods(project)
    assert (laptop.folder / "kubectl").read_text() == f"{kubectl}\n"
    names = f"podname={pod['metadata']['name']}+namespace={project.namespace}+name=main"
    assert laptop.opened() == f"vscode-remote://k8s-container+context=rcp+{names}{laptop.folder}"
    assert pod["spec"]["containers"][0]["command"] == ["sleep", "7200"]
    assert list(laptop.home.glob(".vscode/extensions/ms-vscode-remote.remote-containers-*"))
    assert laptop.check("--only", "laptop").having("warning") == {"code.held"}
    laptop.run("code", "runai", "--stop")
    assert not kube.pods(project)

    process, url = tunnel(laptop, "runai", str(free_port()), "--in", laptop.folder, *SERVER)
    assert "site.yaml" in fetch(url)
    process.kill()
    wait_for(lambda: not kube.pods(project), "the pod to go")

    runai.on_laptop(laptop, given | {"kube_place": "remote"})
    assert "--set kube_place=both" in laptop.run("code", "runai", "--wait", "0", expect=2).err and not kube.pods(
        project
    )


def test_on_dsmlp_through_the_workspaces_pod(laptop, own_host, kube, kubelet):
    project, member = kube.add_project(), own_host.add_member()
    own_host.sh(
        "install -D -m 755 /dev/stdin /opt/launch-sh/bin/launch.sh", stdin=(SUPPORT / "launch_stand_in.sh").read_bytes()
    )
    own_host.sh(f"install -d -m 777 /mnt/launches; ln -sf {kube.bin}/kubectl /usr/local/bin/")
    member.write(".kube/config", json.dumps(kube.config({"token": project.token}, namespace=project.namespace)), "600")
    member.sh("ssh-keygen -q -t ed25519 -N '' -f .pod-sshd")
    laptop.install_editor()
    laptop.profile("name: dsmlp\nextends: dsmlp\npods: {home: /home}\n")
    laptop.setup(member, "lab.yml")
    kubelet(project)
    assert "prohibited" in laptop.run("code", "dsmlp", "--on-login", expect=2).err
    laptop.run("code", "dsmlp", "--cpus", "2", "--time", "1h")
    assert member.read(f"/mnt/launches/{member.name}").startswith(
        f"timeout=3600 -c 2 -m 8 -H -N {member.name}-pod -b\n"
    )
    assert in_editors_place(laptop, "id -un").out == in_vscodiums_place(laptop, "id -un").out == f"{member.name}\n"
    assert "code.held" in laptop.check().having("warning")
    laptop.run("code", "dsmlp", "--stop")
    assert not kube.pods(project)


def test_tensorboard_answers_only_its_owner(laptop, member, index):
    index.add_real("tensorboard")
    index.offer(member)
    laptop.setup(member, python="venv", packages="tensorboard")
    process, url = tunnel(laptop, "haas", "tensorboard")
    assert ":6006/" in url or subprocess.run(["nc", "-z", "127.0.0.1", "6006"]).returncode == 0, "unless it is taken"
    assert "data_location" in fetch(f"{url}data/environment")
    token = url.split("/")[3]
    commands = member.sh(f"ps -ww -u {member.uid} -o args=")
    (port,) = set(re.findall(r"--port (\d+)", commands))
    assert token not in commands and "tensorboard_data_server" not in commands
    asking = f"curl --noproxy '*' -si http://127.0.0.1:{port}/ http://127.0.0.1:{port}/data/environment"
    said = member.host.add_member().sh(asking)
    assert re.findall(r"HTTP/\S+ (\d+)", said) == ["404", "404"] and token not in said
    process.kill()


def test_on_an_offline_cluster_every_command_gives_one_environment(laptop, cluster):
    member = cluster.add_user()
    member.authorize(laptop.make_key())
    laptop.install_editor()
    laptop.setup(member, "alliance", cluster="narval", python_version="3.11", second_factor="no")
    found = Week(laptop, member, "alliance-narval").require_one_environment("tunnel", "code")
    assert "'1', 'offline', '1'" in found and "/.cache/huggingface" in found
