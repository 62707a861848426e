"""Many files, tasks, watchers and commands at once. What these cost in time is in benchmarks/."""

import subprocess

import pytest
from support import packages
from support.needs import wait_for
from support.terminal import Terminal
from support.week import Week


@pytest.fixture
def week(laptop, member):
    laptop.setup(member)
    return Week(laptop, member, "haas", **{".gitignore": "data/*\n!.gitkeep\n", "data/.gitkeep": ""})


def test_a_job_takes_a_few_inodes_and_no_failure_is_hidden(week):
    def inodes():
        return int(week.member.sh("find synced | wc -l"))

    week.do("run", "--", "true")
    week.member.sh("cd synced/thesis/data; seq 5000 | xargs touch")
    before = inodes()
    week.do("run", "--", "sh", "-c", "exit 255", expect=255)
    assert inodes() - before < 20
    held = week.hold(":")
    week.edit(settings_py="rate = 2\n")
    assert week.do("run", "--", "sh", "-c", "ls data/ | wc -l").out == "5000\n" and inodes() - before < 80
    week.release(held)

    # Sixty more that went well, as copies of the first one's record.
    week.member.sh("""cd synced/.runs; first=$(ls | head -n 1); last=$(ls -d 2* | tail -n 1)
        for n in $(seq 100 159); do cp -r $first $last$n
            sed -i "s/^said=started 1/said=started $n/" $last$n/about; done""")
    states = [job["state"] for job in week.queue()["jobs"]]
    assert states == ["failed"] + ["done"] * 20


def test_logs_of_many_tasks_and_of_a_job_that_keeps_printing(week):
    week.do("run", "--array", "0-1", "--", "true")
    week.member.sh("""cd synced/.runs/2*; sed -i "s/^tasks=.*/tasks=$(seq -s ' ' 0 999)/" about
        for n in $(seq 2 999); do cp task-0 task-$n; done; for n in $(seq 0 999); do echo line $n >log-$n; done""")
    assert sorted(week.do("logs").out.splitlines()) == sorted(f"[{n}] line {n}" for n in range(1000))

    job = week.submit("--", "sh", "-c", "head -c 3000000 /dev/zero; while :; do echo more; sleep 0.002; done")
    wait_for(lambda: "more" in week.do("logs", job, timeout=60).out, "its lines")
    week.do("cancel", job)


def test_twenty_watchers_share_ten_sessions(week):
    job = week.hold("echo ended")
    watchers = [week.start("logs", job, "-f") for _ in range(19)]
    watchers.append(week.start("run", "--", "sh", "-c", f"{week.waiting_for('1')}; echo ended"))
    wait_for(lambda: len(week.queue()["jobs"]) == 2, "the second job", 120)
    week.release(job)
    assert [(each.communicate(timeout=120)[0], each.returncode) for each in watchers] == [("ended\n", 0)] * 20


def test_only_the_same_project_waits_for_a_build_or_a_question(laptop, member, index):
    index.offer(member)
    laptop.setup(member, python="venv")
    slow = packages.own_package("slow")
    gate = f"open('{member.home}/building', 'w')\n    while not os.path.exists('{member.home}/go'): time.sleep(0.05)"
    slow["backend.py"] = slow["backend.py"].replace("time.sleep(0)", gate)
    folder = laptop.project("slow", slow)
    other = Week(laptop, member, "haas", **{"requirements.txt": "model\n"})
    asking = Terminal(laptop, "setup", "haas", "--set", "git_name=Ada")
    asking.sees("Go ahead?")
    building = laptop.start("sync", "haas", folder, stdout=subprocess.PIPE)
    wait_for(lambda: member.file("building").exists, "the build", 90)

    assert other.do("run", "--", "python", "-c", "import model; print(model.version)").out == "1.0\n"
    running = laptop.argv("run", "haas", "--", "python", "-c", "import slow")
    same = laptop.keep(running, cwd=folder, stderr=subprocess.PIPE, text=True)
    assert f"Waiting for `labstrap sync` (process {building.pid}" in same.stderr.readline()
    member.sh("touch go")
    assert (building.wait(120), same.wait(120)) == (0, 0)
    asking.answer("Go ahead?")
    assert asking.exit_code() == 0

    # Each of the three has saved the setup, and none has lost another's part.
    assert {"projects.slow.env", "projects.thesis.env", "git.name"} <= laptop.check().having("ok")
    laptop.run("remove", "haas", "--yes")
    assert not member.file("modulefiles").exists and not member.file(".gitconfig").exists
