"""Every command, once with each of its flags. tests/support/calls.py has the calls."""

import json

from support import calls, timers
from support.needs import free_port, wait_for


def play(laptop, group, folder=None, **values):
    """All the calls are tried, so that one run shows every fault."""
    seen, faults = set(), []
    for call in calls.of(group, **values):
        for words in call.variants(is_first=call.path not in seen):
            typed = {"stdin": None, "input": "hf_token"} if call.path == ("secret", "set") else {}
            run = laptop.execute(laptop.argv(*words), cwd=folder or laptop.folder, **typed)
            if run.code != call.code or "Traceback" in run.err or "No such" in run.err:
                faults.append(f"labstrap {' '.join(words)} should exit {call.code}: {run}")
        seen.add(call.path)
    assert not faults, "\n\n".join(faults)


def write_files(laptop):
    laptop.profile("name: lab\nanswers: {host: local}\nresources: [{file: ~/note, content: x}]\n")
    laptop.profile("python: none\n", "answers.yml")
    laptop.profile("user\nada\n", "members.csv")


def test_with_no_host(local):
    write_files(local)
    play(local, "local")


def test_with_a_timer(local):
    write_files(local)
    play(timers.with_own_cron(local), "timer")


def test_on_slurm(laptop, cluster):
    member = cluster.add_user()
    laptop.install_editor()
    laptop.setup(member, "generic", "--name", "big", vscode="yes")
    folder = laptop.project("thesis", {"train.py": "", "job.sh": "#!/bin/sh\ntrue\n"})
    waiting = ["run", "big", "--project", "none", "--detach", "--mem", "100M", "--cpus", "1", "--format", "json"]
    job = json.loads(laptop.run(*waiting, "--", "sleep", "600").out)["jobs"][0]["id"]
    wait_for(lambda: member.sh(f"squeue -h -j {job} -o %T").strip() == "RUNNING", "the job to start")
    try:
        play(laptop, "jobs", folder, job=job, port=free_port())
    finally:
        cluster.sh(f"scancel -u {member.name}")


def test_as_an_admin(admin, make_bare_host):
    node, laptop = make_bare_host(), admin.laptop
    node.let_root_in(admin.key)
    admin.roster({"user": "ada", "key": admin.key})
    laptop.profile(f"node ansible_host=127.0.0.1 ansible_port={node.port} ansible_user=root\n", "hosts.ini")
    laptop.profile("protect_data: no\n", "admin.yml")
    play(laptop, "admin", host=node.address(), key=node.fingerprint)
