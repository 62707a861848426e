#!/usr/bin/python3
"""A stand-in for the proprietary runai, of the version in ~/.runai-version. It refuses what the guides do not list."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

HOME = Path.home()
IS_V1 = not (HOME / ".runai-version").exists()
STATE = HOME / ".runai/config.json"


def kubectl(*arguments, stdin=None):
    done = subprocess.run(["kubectl", *arguments], input=stdin, stdout=subprocess.PIPE, text=True)
    return done.stdout if done.returncode == 0 else sys.exit(1)


def log_in():
    """The code that is pasted back is the token itself."""
    token = input("Go to the link, then paste the code: ")
    if IS_V1:
        user = kubectl("config", "view", "--minify", "-o", "jsonpath={.contexts[0].context.user}")
        kubectl("config", "set-credentials", user, f"--auth-provider-arg=id-token={token}")
    else:
        STATE.parent.mkdir(exist_ok=True)
        STATE.with_name("authentication.json").write_text(json.dumps({"accessToken": token}))


def write_kubeconfig():
    token = json.loads(STATE.with_name("authentication.json").read_text())["accessToken"]
    kubectl("config", "set-credentials", "runai-cli", f"--token={token}")
    kubectl("config", "set-context", "--current", "--user=runai-cli")


def submit(words):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    common = (
        "--image --project --run-as-uid --run-as-gid --supplemental-groups --node-pools --working-dir --existing-pvc -e"
    )
    own = (
        "--name --gpu --cpu --memory --pvc"
        if IS_V1
        else "name --gpu-devices-request --cpu-core-request --cpu-memory-request"
    )
    for flag in f"{common} {own}".split():
        parser.add_argument(flag)
    for switch in ["--command", "--large-shm", "--preemptible", *(["--interactive"] if IS_V1 else [])]:
        parser.add_argument(switch, action="store_true")
    job, command = parser.parse_args(words[: words.index("--")]), words[words.index("--") + 1 :]
    volume = dict(pair.split("=") for pair in job.existing_pvc.split(","))
    container = {"name": "main", "image": job.image, "command" if job.command else "args": command}
    spec = {
        "containers": [container | {"volumeMounts": [{"name": "share", "mountPath": volume["path"]}]}],
        "volumes": [{"name": "share", "persistentVolumeClaim": {"claimName": volume["claimname"]}}],
        "securityContext": {"runAsUser": int(job.run_as_uid), "runAsGroup": int(job.run_as_gid)},
    }
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": f"{job.name}-0-0"}, "spec": spec}
    kubectl("create", "-n", f"runai-{job.project}", "-f", "-", stdin=json.dumps(pod))


match "v1" if IS_V1 else "v2", sys.argv[1:]:
    case (_, ["login"]) | ("v2", ["login", "sso" | "remote-browser"]):
        log_in()
    case "v2", ["kubeconfig", "set"]:
        write_kubeconfig()
    case "v1", ["config", "project", project]:
        kubectl("config", "set-context", "--current", f"--namespace=runai-{project}")
    case "v2", ["project", "set", project]:
        STATE.write_text(json.dumps({"project": project}))
    case ("v1", ["submit", *words]) | ("v2", ["training" | "workspace", "submit", *words]):
        submit(words)
    case "v1", ["delete", "job", name]:
        kubectl("delete", "pod", f"{name}-0-0")
    case "v2", ["training" | "workspace", "delete", name]:
        kubectl("delete", "pod", f"{name}-0-0", "-n", f"runai-{json.loads(STATE.read_text())['project']}")
    case _:
        sys.exit(f"runai: unknown command: {' '.join(sys.argv[1:])}")
