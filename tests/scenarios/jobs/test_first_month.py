"""What made a result, running it again, and jobs that wait for others or go on in rounds."""

import json

from support import month, packages
from support.needs import wait_for
from support.week import Week

# It says what the kernel has counted of it.
WORKING = """import resource, sys, time, maths
ballast, start = b"x" * 200_000_000, time.time()
while time.time() < start + 11:
    sum(range(100_000)), time.sleep(0.01)
usage = resource.getrusage(resource.RUSAGE_SELF)
open("result.txt", "w").write(maths.version)
print(usage.ru_maxrss // 1024, usage.ru_utime + usage.ru_stime)
"""
VERSIONS = (
    "import settings, maths, importlib.util as u; print(settings.rate, maths.version, bool(u.find_spec('model')))"
)


def commit(week):
    committing = "git init -q -b main; git add -A; git -c user.name=A -c user.email=a@example.org commit -qm more"
    return week.laptop.execute(["sh", "-ec", f"{committing}; git rev-parse HEAD"], cwd=week.folder).out.strip()


def require_use_as_counted(details, output):
    megabytes, cpu_seconds = map(float, output.split())
    used = details["used"]
    assert megabytes - 5 <= used["megabytes"] <= megabytes + 40
    assert cpu_seconds - 1 <= used["cpus"] * used["seconds"] <= cpu_seconds + 4


def test_on_a_plain_host(laptop, own_host, index):
    member = own_host.add_member()
    index.offer(member)
    own_host.add_gpus()
    laptop.setup_with_share(member, python="venv")
    week = Week(laptop, member, "haas", "python", **{"requirements.txt": "maths==1.0\n", "working.py": WORKING})
    first_commit = commit(week)
    week.edit(settings_py="rate = 2\n")

    run = week.do("run", "--gpus", "a100:1", "--time", "2h", "--env", "MY_TOKEN=planted", "--", "python", "working.py")
    assert "while it ran: result.txt" in run.err and "labstrap pull haas result.txt" in run.err
    sessions = member.sessions()
    saved = week.do("show", "--format", "json").out
    assert member.sessions() == sessions + 1 and "planted" not in saved
    details = json.loads(saved)["show"]
    require_use_as_counted(details, run.out)
    assert (details["job"]["commit"], details["changes"]) == (first_commit, {"settings.py": "changed"})
    assert "+rate = 2" in details["patch"] and details["packages"]["maths"] == "1.0"
    assert (details["gpu_models"], details["driver"]) == (["NVIDIA A100-SXM4-80GB"], "550.54.15")
    assert details["advice"] == ["--time 5m", "--gpus 0"], "its card was idle, and another person's is not counted"
    assert (details["wrote"], details["asked"]["cpus"]) == (["result.txt"], None)
    old = week.submit("--", "sh", "-c", f'git rev-parse HEAD; python -c "{VERSIONS}"')
    then = week.ending(old)[0]

    week.edit(settings_py="rate = 3\n", requirements_txt="maths==2.0\nmodel\n")
    commit(week)
    assert week.do("run", "--", "python", "-c", VERSIONS).out == "3 2.0 True\n"
    new = week.queue()["jobs"][-1]["id"]
    (laptop.folder / "theirs.json").write_text(saved.replace("\n", "\r\n"), "utf-16")
    compared = week.do("show", laptop.folder / "theirs.json", new).out
    for difference in ("settings.py (changed)", "+rate = 3", "maths: 1.0 -> 2.0", "driver: 550.54.15 -> none"):
        assert difference in compared
    assert week.do("rerun", old).out == then == f"{first_commit}\n2 1.0 False\n"
    assert week.do("rerun", old, "--current-packages").out == f"{first_commit}\n2 2.0 True\n"
    assert week.do("rerun", old, "--current-code").out.endswith("3 2.0 True\n")
    assert "Nothing to send" in week.do("sync").out and laptop.check()
    assert member.sh(f"cd {member.folder}; find synced envs/* -maxdepth 1 -type d -name '*thesis+*'") == ""

    training = month.begin_training(week, 0, "--gpus", "1")
    month.finish_a_sweep(week)
    assert "no time limit" in week.do("run", "--repeat", "1", "--", "true", expect=2).err
    require_waits(week)
    assert month.shown(week, week.queue()["jobs"][-1]["id"])["packages"]["maths"] == "2.0", "although it never started"
    dying = "[ $LABSTRAP_TASK_ID = 2 ] || exit 137; sleep 2; touch late"
    assert (
        "late" in week.do("run", "--array", "1-2", "--", "sh", "-c", dying, expect=137).err.partition("while it ran")[2]
    )
    month.require_trained(week, *training)


def require_waits(week):
    doomed = week.hold("seq 5; exit 3", "--time", "1h", "--repeat", "2")
    waiting = week.submit("--after", doomed, "--", "touch", "too-early")
    wait_for(lambda: week.job(waiting)["reason"] == f"it starts when job {doomed} has succeeded", "it to wait")
    assert 3000 < wait_for(lambda: week.job(doomed)["seconds_left"], "the first to run") <= 3600
    assert week.release(doomed) == "1\n2\n3\n4\n5\n", "a real failure gets no further round"
    assert week.do("logs", doomed, "--tail", "2").out == "4\n5\n"
    assert week.job(waiting)["reason"] == f"it can never start, since job {doomed} has failed"
    assert "could never start" in week.do("run", "--after", doomed, "--", "true", expect=2).err
    assert "could never start" in week.do("rerun", waiting, expect=2).err
    assert "there is no" in week.do("pull", "too-early", expect=2).err


def test_on_slurm(laptop, accounted):
    member = accounted.add_user()
    packages.add_usual_wheels(accounted.folder / "share/wheelhouse")
    laptop.setup(member, "generic", scheduler="slurm", python="none")
    week = Week(laptop, member, "generic", **{"working.py": WORKING, "maths.py": "version = '1'\n"})
    training = month.begin_training(week, 1)

    run = week.do("run", "--cpus", "4", "--mem", "16G", "--", "python3", "working.py")
    assert "Next time, ask for: --time 5m --cpus " in run.err and "--mem 1G" in run.err
    details = wait_for(lambda: (found := month.shown(week))["used"]["source"] == "accounting" and found, "sacct")
    require_use_as_counted(details, run.out)
    assert (details["asked"]["cpus"], details["asked"]["megabytes"], details["asked"]["seconds"]) == (4, 16384, 3600)
    again = json.loads(week.do("rerun", details["job"]["id"], "--mem", "1G", "--detach", "--format=json").out)["jobs"][
        0
    ]
    assert "cpu=4,mem=1G" in accounted.sh(f"scontrol show job {again['id']}")

    refused = week.do("run", "--mem", "300G", "--", "true", expect=1).err
    assert "was not accepted" in refused and "Submitted" not in refused
    month.finish_a_sweep(week)
    require_waits(week)
    month.require_trained(week, *training)

    # Slurm ends this one itself: first as it does to preempt it, and then at a limit that was brought forward.
    stopped = week.submit("--repeat", "3", "--", "sh", "-c", "echo round $LABSTRAP_ROUND; exec sleep 600")
    by_hand = member.sh("sbatch --parsable --hold --wrap true").strip()
    for number, stopping in enumerate([f"requeue {stopped}", f"update JobId={stopped} EndTime=now+1", "ping"], 1):
        wait_for(lambda number=number: f"\nround {number}" in "\n" + week.do("logs", stopped).out, "its round", 120)
        accounted.sh(f"scontrol {stopping}")
    assert "--yes" in week.do("cancel", "--all", expect=2).err
    cancelled = json.loads(week.do("cancel", "--all", "--yes", "--format=json").out)["jobs"]
    assert {job["id"] for job in cancelled} == {stopped, by_hand}
    wait_for(lambda: not member.sh("squeue --me -h"), "all to end")
    assert week.job(stopped)["state"] == "cancelled"
