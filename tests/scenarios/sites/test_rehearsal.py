"""`profile test` on the sites' rigs. Run:AI's and DSMLP's own tests hold theirs."""

import json
import signal
import subprocess
from xml.etree import ElementTree

import pytest
from support import rehearsal
from support.host import HOMES
from support.needs import wait_for
from support.packages import add_wheel

SITES = {
    "haas": {"homes": HOMES, "group": "lab"},
    "euler": {"python_version": "3.11.2", "packages": "planner", "envs": "/mnt/cluster/{user}/envs"},
    "alliance": {"cluster": "trillium", "python_version": "3.11", "packages": "planner"},
    "oasis": {"group": "lab", "software": "/mnt/pfss/lab-{user}"},
}


@pytest.mark.parametrize("site", SITES)
def test_a_first_day_is_rehearsed_with_one_login_and_leaves_nothing(laptop, cluster, site):
    member = cluster.add_user("totp" if site == "alliance" else "password")
    member.authorize(laptop.make_key())
    add_wheel(cluster.folder / "share/wheelhouse", "planner", "1.0")
    cluster.sh(f"install -d -o {member.name} /mnt/cluster/{member.name}")
    cluster.sh(f"install -d -m 770 -g lab /mnt/pfss/lab-{member.name}")
    member.sh("mkdir .cache; touch .cache/mine; sed -i '1i export XDG_CACHE_HOME=$HOME/.cache' .bashrc")
    resources = [
        {"block": "~/.bashrc", "content": "umask 002"},
        {"file": "~/note", "place": "laptop", "content": "hello"},
        {"id": "notice", "file": "/mnt/project/def-pi/NOTICE", "content": "ours"},
        {"link": "~/lab", "to": "/mnt/project/def-pi"},
        {"id": "linked", "file": "~/lab/LINKED", "content": "ours"},
        {"id": "data", "run": f"touch {member.home}/made", "creates": "~/made"},
    ]
    laptop.profile(json.dumps({"name": "lab", "extends": site, "resources": resources}))
    answers = {key: value.format(user=member.name) for key, value in SITES[site].items()}

    run = rehearsal.held(laptop, member, python="venv", **answers)

    assert [run.results[step]["status"] for step in rehearsal.STEPS] == ["ok"] * 6, run
    assert "ran on test-login, in /" in run.results["test.job"]["detail"]
    assert {"notice", "linked", "data", "ssh.key_login"} <= run.having("skipped")
    assert len(member.logins()) == 1 and member.connections() <= 2


def test_a_stale_profile_fails_with_the_cause(laptop, cluster):
    member = cluster.add_user()
    laptop.profile("name: lab\nextends: generic\nanswers: {gpu_partition: gpu2024, modules: scipy-stak}\n")
    flags = laptop.answer_flags(member)
    said = laptop.run("profile", "test", "lab.yml", *flags, expect=1).text
    assert "a first day fails" in said and "no partition gpu2024; the nearest is gpu" in said
    assert "no module scipy-stak; the nearest is scipy-stack" in said and ".labstrap-test" not in said

    laptop.profile("name: lab\nextends: generic\nanswers: {homes: /mnt/moved/home}\n")
    laptop.run("profile", "test", "lab.yml", *flags, "--output", "day.xml", expect=4)
    cases = {case.get("name"): case for case in ElementTree.parse(laptop.folder / "day.xml").iter("testcase")}
    assert "/mnt/moved/home" in cases["test.setup"].find("skipped").get("message")
    assert float(cases["test.setup"].get("time")) > 0 and not member.sh("ls -d .labstrap* 2>/dev/null || :")

    laptop.profile("name: lab\nextends: generic\nresources: [{run: exit 7, creates: ~/never}]\n")
    assert "7" in rehearsal.held(laptop, member, "--run-commands", expect=1).results["test.setup"]["detail"]
    laptop.profile("name: lab\nextends: generic\nlookups: {team: {command: touch ~/ran; id, patterns: [uid]}}\n")
    assert "--run-commands" in rehearsal.held(laptop, member, expect=4).results["test.setup"]["next"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_rehearsal_leaves_no_file_and_no_job(laptop, cluster, number):
    member = cluster.add_user()
    laptop.profile(
        f"name: lab\nextends: generic\nanswers: {{homes: {HOMES}}}\njobs: {{options: [--begin=now+1hour]}}\n"
    )
    before = rehearsal.files(laptop, member)
    running = laptop.start("profile", "test", "lab.yml", *laptop.answer_flags(member), stdout=subprocess.PIPE)
    wait_for(lambda: member.sh("squeue -h --me"), "its job", 120)
    running.send_signal(number)
    assert running.wait(60) == 130
    assert rehearsal.files(laptop, member) == before and not member.sh("squeue -h --me")


def test_a_timer_rehearses_once_a_day_and_obeys_the_site(laptop, cluster):
    member = cluster.add_user()
    laptop.profile("name: lab\nextends: generic\n")
    # The tester has gone round the fault, and the next newcomer would not.
    laptop.setup(member, "lab.yml", partition="cpu")
    laptop.profile("name: lab\nextends: generic\nanswers: {partition: cpus, second_factor: no}\n")
    laptop.repair(name="lab")
    laptop.write(".local/state/labstrap/schedule/settings.json", json.dumps(rehearsal.SCHEDULE))
    laptop.close_connections()

    told = laptop.run("schedule", "run").text
    assert "lab.test: 1 new" in told and "no partition cpus; the nearest is cpu" in told
    logins = len(member.logins())
    assert laptop.run("schedule", "run").out == "" and len(member.logins()) == logins + 1, "only the check's"

    laptop.profile("name: lab\nextends: generic\nunattended: {no_logins: Robots are banned.}\n")
    laptop.nobody_to_prompt()
    assert "Robots are banned" in laptop.run("profile", "test", "lab", expect=3).text
    assert len(member.logins()) == logins + 1
    (laptop.folder / "lab.yml").unlink()
    assert "lab.yml" in laptop.run("profile", "test", "lab", expect=2).err, "the saved copy does not stand in"
