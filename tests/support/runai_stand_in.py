#!/usr/bin/python3
"""A stand-in for the proprietary runai, of the version in ~/.runai-version. It refuses what the guides do not list.

~/.runai-delays holds two numbers: the seconds until a workload shows, and those for which a deleted one stays listed.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

HOME = Path.home()
IS_V1 = not (HOME / ".runai-version").exists()
STATE = Path(os.environ.get("RUNAI_CLI_CONFIG_PATH", HOME / ".runai")) / "config.json"
LOGIN, WORKLOADS, DELAYS = STATE.with_name("authentication.json"), HOME / ".runai-workloads", HOME / ".runai-delays"
APPEARS, LINGERS = map(float, DELAYS.read_text().split()) if DELAYS.exists() else (0, 0)
POOLS, ONLY_PREEMPTIBLE = {"default", "v100", "h100", "h200"}, {"h100", "h200"}


def kubectl(*arguments, stdin=None):
    done = subprocess.run(["kubectl", *arguments], input=stdin, stdout=subprocess.PIPE, text=True)
    return done.stdout if done.returncode == 0 else sys.exit(1)


def read(path):
    return json.loads(path.read_text()) if path.exists() else {}


def update(path, **values):
    path.parent.mkdir(exist_ok=True)
    draft = path.with_name(f".{os.getpid()}")
    draft.write_text(json.dumps(read(path) | values))
    draft.replace(path)


def log_in():
    """The code that is pasted back is the token itself."""
    if not IS_V1 and "control_plane" not in read(STATE):
        sys.exit("no control plane is set")
    token = input("Go to the link, then paste the code: ")
    if IS_V1:
        user = kubectl("config", "view", "--minify", "-o", "jsonpath={.contexts[0].context.user}")
        kubectl("config", "set-credentials", user, f"--auth-provider-arg=id-token={token}")
    else:
        update(LOGIN, accessToken=token)


def token():
    """It renews one that has run out, here with the refresh token itself."""
    if "refreshToken" in read(LOGIN):
        update(LOGIN, accessToken=read(LOGIN)["refreshToken"])
    return read(LOGIN).get("accessToken") or sys.exit("please log in")


def write_kubeconfig():
    """NVIDIA's pages indicate an exec entry, though they show none."""
    plugin = "--exec-command=runai --exec-arg=auth --exec-arg=get-token"
    version = "--exec-api-version=client.authentication.k8s.io/v1beta1"
    kubectl("config", "set-credentials", "runai-cli", *plugin.split(), version)
    kubectl("config", "set-context", "--current", "--user=runai-cli")


def options(words, kind):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    common = "--image --project --run-as-uid --run-as-gid --supplemental-groups --working-dir --existing-pvc"
    own = "--name --cpu --memory --pvc" if IS_V1 else "name --cpu-core-request --cpu-memory-request --gpu-request-type"
    for flag in f"{common} {own}".split():
        parser.add_argument(flag)
    # Version 3 lists only the new name, and warns of the old one.
    is_v3 = not IS_V1 and (Path.home() / ".runai-has-new-portion").exists()
    portion = "--gpu" if IS_V1 else "--gpu-memory-portion-request" if is_v3 else "--gpu-portion-request"
    parser.add_argument(portion, type=float, dest="portion")
    if is_v3 and "--gpu-portion-request" in words:
        (Path.home() / ".runai-warned").touch()
        words = [portion if word == "--gpu-portion-request" else word for word in words]
    if not IS_V1:
        parser.add_argument("--gpu-devices-request", type=int)
    parser.add_argument("--backoff-limit", type=int)
    for repeatable in ("-e", "--node-pools"):
        parser.add_argument(repeatable, action="append", default=[])
    for switch in ["--command", "--large-shm", *(["--interactive"] if IS_V1 else [])]:
        parser.add_argument(switch, action="store_true")
    if kind != "training":
        parser.add_argument("--preemptible", action="store_true")
    job = parser.parse_args(words)
    job.kind = kind or ("workspace" if job.interactive else "training")
    job.node_pools = ",".join(job.node_pools).split(",") if IS_V1 and job.node_pools else job.node_pools
    if set(job.node_pools) - POOLS:
        sys.exit("no such node pool")
    if job.kind == "workspace" and ONLY_PREEMPTIBLE & set(job.node_pools) and not job.preemptible:
        sys.exit("there is no quota on that node pool")
    if IS_V1 and job.interactive:
        job.backoff_limit = 0 if job.backoff_limit is None else sys.exit("an interactive job takes no backoff limit")
    return job


def pod_for(job, command):
    volume = dict(pair.split("=") for pair in job.existing_pvc.split(","))
    mounts = [{"name": "share", "mountPath": volume["path"]}]
    volumes = [{"name": "share", "persistentVolumeClaim": {"claimName": volume["claimname"]}}]
    if job.large_shm:
        mounts.append({"name": "shm", "mountPath": "/dev/shm"})
        volumes.append({"name": "shm", "emptyDir": {"medium": "Memory"}})
    container = {
        "name": "main",
        "image": job.image,
        # A worst case: users have lost double quotes, and the exact rule is not known.
        "command" if job.command else "args": [word.translate(dict.fromkeys(b"\"'\\")) for word in command],
        "env": [dict(zip(("name", "value"), each.split("=", 1), strict=True)) for each in job.e],
        "volumeMounts": mounts,
    }
    ids = {"runAsUser": int(job.run_as_uid), "runAsGroup": int(job.run_as_gid)}
    if job.supplemental_groups:
        ids["supplementalGroups"] = [int(each) for each in job.supplemental_groups.split(",")]
    notes = {
        "retries": str(6 if job.backoff_limit is None else job.backoff_limit),
        "gpu": str(job.portion or getattr(job, "gpu_devices_request", 0) or 0),
        "pools": " ".join(job.node_pools),
    }
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": f"{job.name}-0-0", "annotations": notes},
        "spec": {"containers": [container], "volumes": volumes, "securityContext": ids},
    }


def submit(words, kind=""):
    if words == ["--help"]:
        options(words, kind)
    job, command = options(words[: words.index("--")], kind), words[words.index("--") + 1 :]
    if read(WORKLOADS / job.name).get("until", 0) > time.time():
        sys.exit(f"the name {job.name} is in use")
    update(WORKLOADS / job.name, kind=job.kind, shows=not APPEARS, until=float("inf"))
    if APPEARS:
        if os.fork():
            return
        os.setsid()
        for descriptor in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        time.sleep(APPEARS)
    kubectl("create", "-n", f"runai-{job.project}", "-f", "-", stdin=json.dumps(pod_for(job, command)))
    if APPEARS:
        update(WORKLOADS / job.name, shows=True)


def manage(verb, name, project, kind=""):
    """As a worst case, one that does not show yet cannot be deleted either."""
    workload = read(WORKLOADS / name)
    if not workload.get("shows") or workload["until"] < time.time() or kind not in ("", workload["kind"]):
        sys.exit(f"{name} was not found")
    if verb == "delete":
        namespace = ["-n", f"runai-{project[-1]}"] if project else []
        kubectl("delete", "pod", f"{name}-0-0", "--ignore-not-found", *namespace)
        update(WORKLOADS / name, until=min(workload["until"], time.time() + LINGERS))


match "v1" if IS_V1 else "v2", sys.argv[1:]:
    case "v2", ["workspace", "--help"]:
        sys.stdout.write("workspace management")
    case (_, ["login"]) | ("v2", ["login", "sso" | "remote-browser"]):
        log_in()
    case "v2", ["config", "set", "--cp-url", url]:
        update(STATE, control_plane={"url": url})
    case "v2", ["auth", "get-token", "--output", "plaintext"]:
        sys.stdout.write(token())
    case "v2", ["auth", "get-token"]:
        about = {"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential"}
        sys.stdout.write(json.dumps(about | {"status": {"token": token()}}))
    case "v2", ["kubeconfig", "set"]:
        write_kubeconfig()
    case "v1", ["config", "project", project]:
        kubectl("config", "set-context", "--current", f"--namespace=runai-{project}")
    case "v2", ["project", "set", project]:
        update(STATE, project=project)
    case "v1", ["submit", *words]:
        submit(words)
    case "v2", ["training" | "workspace" as kind, "submit", *words]:
        submit(words, kind)
    case "v1", ["delete" | "describe" as verb, "job", name, *project] if project[:1] in ([], ["-p"]):
        manage(verb, name, project)
    case "v2", ["training" | "workspace" as kind, "delete" | "describe" as verb, name, *project]:
        manage(verb, name, project or [read(STATE)["project"]], kind)
    case _:
        sys.exit(f"runai: unknown command: {' '.join(sys.argv[1:])}")
