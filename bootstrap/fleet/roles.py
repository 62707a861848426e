"""Running the admin's own Ansible roles, and Galaxy's, for real or in check mode."""

import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bootstrap import locations
from bootstrap.engine import dispatch
from bootstrap.engine.compare import Comparison
from bootstrap.errors import Refusal
from bootstrap.profiles.machine_schema import AnsibleRole
from bootstrap.resources.machine.service import FAILED, Role
from bootstrap.transport.ansible import Extras, Target, run_playbook, utf8_locale
from bootstrap.transport.host import HostLost
from bootstrap.writer import Outcome, digest

_NOTE = "labstrap notes that the role has run"
Job = tuple[Comparison, Role]


def try_out(comparisons: Iterable[Comparison]) -> None:
    """In check mode. Each comparison then knows what its roles would change."""
    able = [each for each in comparisons if each.session.host and dispatch.python_for_ansible(each.session)]
    jobs = [(each, role) for each in able for role in each.resources if isinstance(role, Role)]
    _run(jobs, is_trial=True)
    for comparison in dict.fromkeys(comparison for comparison, _ in jobs):
        comparison.judged_again()


def apply(jobs: list[Job]) -> list[Outcome]:
    """Each that has run is tried again in check mode, since only that shows that it is done."""
    found = _run(jobs, is_trial=False)
    _run([job for job, each in zip(jobs, found, strict=True) if FAILED not in each], is_trial=True)
    return [
        Outcome(role.id, "failed", each[FAILED]) if FAILED in each else Outcome(role.id, "changed")
        for (_, role), each in zip(jobs, found, strict=True)
    ]


def is_in_collection(role: AnsibleRole) -> bool:
    return "/" not in role.role and role.role.count(".") == 2


def _written(job: Job) -> AnsibleRole:
    return next(each for each in job[0].session.answers.profile.machine.roles if each.name == job[1].name)


def _run(jobs: list[Job], is_trial: bool) -> list[dict[str, str]]:
    """One run of Ansible for each role, on all the hosts that have it alike."""
    alike, found = defaultdict(list), [dict[str, str]() for _ in jobs]
    for job, own in zip(jobs, found, strict=True):
        alike[job[1].id, job[1].stamp].append((job, own))
        job[0].session.proved_faults[job[1].id] = own
    for group in alike.values():
        try:
            _play([(job, own) for job, own in group if job[0].session.host], is_trial)
        except Refusal as refusal:
            for _, own in group:
                own[FAILED] = " ".join(refusal.problems)
    for job, own in zip(jobs, found, strict=True):
        if job[0].session.host is None:
            own[FAILED] = "the connection was lost"
    return found


def _play(group: list[tuple[Job, dict[str, str]]], is_trial: bool) -> None:
    if not group:
        return
    (first, role), written = group[0][0], _written(group[0][0])
    dialogue, targets = first.session.dialogue, [_target(comparison) for (comparison, _), _ in group]
    dialogue.progress(f"{'Trying' if is_trial else 'Running'} the role {role.name}")
    found = {target.name: own for target, (_, own) in zip(targets, group, strict=True)}
    # By host: the task, and what its command said.
    failures: dict[str, tuple[str, str]] = {}

    def listen(event: dict[str, Any]) -> None:
        details = event.get("event_data", {})
        if event["event"] == "runner_on_ok" and details["res"].get("changed") and details["task"] != _NOTE:
            found[details["host"]][details["task"] or details["task_action"]] = "changed"
        elif event["event"] == "runner_on_failed" and not details.get("ignore_errors"):
            failures[details["host"]] = details["task"] or details["task_action"], details["res"].get("stderr", "")

    note = {"name": _NOTE, "labstrap_files": {"wanted": [role.item(first.observation.view(role))]}}
    play = {
        "hosts": "all",
        "roles": [{"role": written.role if written.is_local else written.name, "vars": written.vars}],
    }
    home, fetched = locations.home(), _fetched(written)
    environment = {
        "ANSIBLE_ROLES_PATH": f"{fetched}:{home}/.ansible/roles:/usr/share/ansible/roles:/etc/ansible/roles",
        "ANSIBLE_COLLECTIONS_PATH": f"{fetched}:{home}/.ansible/collections:/usr/share/ansible/collections",
        "ANSIBLE_LIBRARY": str(locations.bundled("playbooks") / "library"),
        "ANSIBLE_MODULE_UTILS": str(locations.bundled("playbooks") / "module_utils"),
    }
    with tempfile.TemporaryDirectory(prefix="labstrap-") as folder:
        Path(folder, "role.yml").write_text(json.dumps([play | {"post_tasks": [] if is_trial else [note]}]))
        extras = Extras(["--check"] if is_trial else [], environment, listen)
        endings = run_playbook(f"{folder}/role.yml", targets, dialogue.progress, extras)
    for ((comparison, _), own), target, ending in zip(group, targets, endings, strict=True):
        if isinstance(ending, HostLost):
            comparison.session.lose_host(ending)
        elif isinstance(ending, Exception):
            task, said = failures.get(target.name, ("", ""))
            own[FAILED] = " ".join(": ".join(filter(None, [task, str(ending), said[-500:]])).split())
        elif failed := [each.message for each in ending if each.status == "failed"]:
            own[FAILED] = failed[0]


def _target(comparison: Comparison) -> Target:
    session, python, lab = (
        comparison.session,
        dispatch.python_for_ansible(comparison.session),
        comparison.session.context().lab,
    )
    assert session.host and python and lab
    # sftp and scp cannot ride the open connection. With its user named, Ansible knows that root needs no sudo.
    variables = {
        "ansible_become": "yes",
        "ansible_user": session.context().user,
        "ansible_ssh_transfer_method": "piped",
    }
    return Target(session.host, python.path, variables, session.host_label.replace(":", "-"), lab.groups)


def _fetched(role: AnsibleRole) -> Path:
    """The folder to which ansible-galaxy has brought it, once for each version."""
    folder = locations.state_directory() / "galaxy" / digest(f"{role.role} {role.version}".encode())[:16]
    if role.is_local or folder.exists():
        return folder
    folder.parent.mkdir(0o700, parents=True, exist_ok=True)
    if is_in_collection(role):
        wanted = ["collection", "install", ":".join(filter(None, [role.role.rpartition(".")[0], role.version]))]
    else:
        wanted = ["role", "install", f"{role.role},{role.version},{role.name}"]
    with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
        argv = [sys.executable, "-P", "-m", "ansible", "galaxy", *wanted, "-p", f"{draft}/all"]
        settings = {"ANSIBLE_HOME": f"{draft}/home", "LC_ALL": utf8_locale(), "PYTHONWARNINGS": "ignore"}
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=os.environ | settings)
        if done.returncode:
            raise Refusal(f"ansible-galaxy could not fetch {role.role}: {' '.join(done.stderr.split())[:400]}")
        Path(draft, "all").mkdir(exist_ok=True)
        Path(draft, "all").rename(folder)
    return folder
