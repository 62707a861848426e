"""What Slurm gives a job of `run`, beside what it gives the same script from sbatch. Two nodes, and two versions."""

import os
import re

import pytest
from support import headers
from support.cluster import TwoNodeCluster
from support.needs import wait_for
from support.week import Week

GENERATED = int(os.environ.get("LABSTRAP_HEADERS", 6))
SIZES = "NumNodes NumCPUs NumTasks CPUs/Task NtasksPerN:B:S:C TRES ReqTRES MinCPUsNode MinMemoryNode MinMemoryCPU"
SIZES += " TresPerJob TresPerNode TresPerTask CpusPerTres MemPerTres TimeLimit OverSubscribe ArrayTaskId"
# It says which signals it has got, and ends at the first that warns of the end.
LISTENER = """import signal, sys, time
got = []
for name in ("TERM", "INT", "USR1"):
    signal.signal(getattr(signal, "SIG" + name), lambda number, _: got.append(signal.Signals(number).name))
open(sys.argv[1], "w").close()
while not got:
    time.sleep(0.05)
time.sleep(1.5)
print(*got)
"""


@pytest.fixture(params=["22.05", "24.11"])
def week(request, laptop):
    cluster = TwoNodeCluster(request.param)
    member = cluster.add_user()
    assert request.param in member.sh("sbatch --version")
    profile = "extends: generic\nname: lab\njobs: {whole_gpu_nodes: {h200: 8}}\n"
    laptop.setup(member, laptop.profile(profile), scheduler="slurm", email="ada@example.org")
    yield Week(laptop, member, "lab", **{"listen.py": LISTENER})
    cluster.destroy()


def shown(week, job_id):
    """Slurm's fields for each part of a job."""
    parts = week.member.host.sh(f"scontrol -o show job {job_id}").splitlines()
    return [dict(re.findall(r"(\S+?)=(\S*)", part)) for part in parts]


def sizes(week, job_id):
    return [{name: part.get(name) for name in SIZES.split()} for part in shown(week, job_id)]


def script(week, top, body="true", name="job.sh"):
    week.laptop.project("thesis", {name: f"#!/bin/bash\n#SBATCH {top}\n{body}\n"})
    return name


def by_hand(week, *words):
    return week.member.sh(f"cd synced/thesis; sbatch --parsable {' '.join(words)}").strip()


def same_headers(week):
    first = int(week.member.host.version[:2]) * 1000
    for top in [*headers.USUAL, *map(headers.generated, range(first, first + GENERATED))]:
        said = week.do("run", "-d", "--script", script(week, f"--hold {top}")).out
        ours = said.split()[2].rstrip(".")
        assert sizes(week, ours) == sizes(week, by_hand(week, "job.sh")), top
        assert shown(week, ours)[0]["MailUser"] == "ada@example.org"
        if "--cpus-per-gpu" not in top:
            assert f" {sum(int(part['NumCPUs'].split('-')[0]) for part in shown(week, ours))} CPU" in said, top
        week.member.sh("scancel --me")


def flags_mean_what_they_say(week):
    own = script(week, "--ntasks-per-node=2 --gres=gpu:1,scratch:20 --mem-per-cpu=1G --time=30")
    for flags, same_as in [
        ("--nodes 2 --cpus 8 --option=--ntasks-per-node=4", "-N2 --ntasks-per-node=4 -c2 --mem=32G -t60"),
        ("--gpus 1 --option=--gres=scratch:10", "-N1 --ntasks-per-node=1 -c1 --mem=4G -t60 -G1 --gres=scratch:10"),
        ("--option=--exclusive", "-N1 --ntasks-per-node=1 -c1 -t60 --exclusive"),
        ("--cpus 128", "-N1 --ntasks-per-node=1 -c128 -t60"),
        (f"--gpus 2 --mem 3G --script {own}", "-N1 --ntasks-per-node=2 --gres=scratch:20 -G2 --mem=3G -t30"),
    ]:
        ours = week.submit("--option=--hold", *flags.split(), "--", "true")
        assert sizes(week, ours) == sizes(week, by_hand(week, "--hold --wrap true", same_as)), flags
    week.member.sh("scancel --me")


def each_task_runs(week):
    def tasks(*flags):
        asking = "echo $SLURMD_NODENAME $SLURM_NTASKS $(echo $CUDA_VISIBLE_DEVICES | tr , '\\n' | wc -w)"
        return sorted(week.do("run", *flags, "--", "sh", "-c", asking).out.splitlines())

    # As on Trillium.
    week.member.write("bin/sbatch", '#!/bin/sh\nexec /usr/bin/sbatch --export=NONE "$@"\n', "755")
    assert tasks("--nodes", "2", "--gpus", "a100:8") == ["node2 2 4", "test-login 2 4"]
    assert tasks("--gpus", "h200:16") == ["node2 2 8", "test-login 2 8"], "whole nodes are used, not only paid for"
    week.member.sh("rm bin/sbatch")
    assert [line.split()[1:] for line in tasks("--gpus", "2", "--tasks-per-node", "gpu")] == [["2", "2"]] * 2
    both = ["--option=--ntasks-per-node=2", "--option=--cpus-per-task=8"]
    assert len(tasks("--nodes", "2", *both)) == 4


def signals_arrive_once(week):
    own = script(week, "--time=10", 'exec python3 listen.py "$1"')
    ways = {"TERM": "--batch", "INT": "--batch", "USR1": "--full"}
    jobs = {name: week.submit("--script", own, "--", f"ready-{name}") for name in ways}
    for name, job_id in jobs.items():
        wait_for(ready(week, name), name)
        week.member.sh(f"scancel {ways[name]} --signal={name} {job_id}")
    for name, job_id in jobs.items():
        output, job = week.ending(job_id)
        assert (output.splitlines()[-1], job["state"]) == (f"SIG{name}", "done")


def ready(week, name):
    return lambda: week.member.sh(f"ls synced/thesis/ready-{name} 2>/dev/null || :")


def scripts_find_what_they_would(week):
    finding = """own=$(scontrol show job $SLURM_JOB_ID | sed -n 's/^ *Command=//p')
cd "$(dirname "$own")/.." && pwd -P && cmp "$own" jobs/own.sh && cat settings.py"""
    ours = week.do("run", "--script", script(week, "-t 5", finding, "jobs/own.sh")).out
    by_hand(week, "--wait -o ~/by-hand jobs/own.sh")
    assert ours == week.member.read("by-hand") and ours.endswith("rate = 1\n")
    # The steps of a launcher's job must not inherit labstrap's defaults.
    child = "sbatch --wait --quiet -o child.out -n2 --wrap 'srun echo step'; cat child.out"
    assert week.do("run", "--", "sh", "-c", child).out == "step\nstep\n"


def a_job_that_was_taken_late_is_found(week):
    """The controller stands still until sbatch has given up."""
    root = week.member.host
    slow = "touch ~/asked; until [ -e ~/stopped ]; do sleep 0.1; done; "
    slow += '/usr/bin/sbatch "$@"; s=$?; touch ~/gave-up; exit $s'
    week.member.write("bin/sbatch", f"#!/bin/sh\n{slow}\n", "755")
    running = week.start("run", "--", "echo", "late")
    wait_for(lambda: week.member.sh("ls asked 2>/dev/null || :"), "sbatch")
    root.sh(f"kill -STOP $(pgrep -o -x slurmctld); touch {week.member.home}/stopped")
    wait_for(lambda: week.member.sh("ls gave-up 2>/dev/null || :"), "sbatch to give up", 90)
    root.sh("kill -CONT $(pgrep -o -x slurmctld)")
    output, said = running.communicate(timeout=120)
    assert (running.returncode, output) == (0, "late\n"), said


def test_a_job_gets_what_sbatch_would_give_it(week):
    # Slurm looks for due warnings twice a minute, so this one goes first.
    warned = week.submit(
        "--project=none", "--time=3m", "--option=--signal=USR1@170", "--", "python3", "-c", LISTENER, "up"
    )
    wait_for(lambda: week.member.sh("ls up 2>/dev/null || :"), "the job to be warned")
    scripts_find_what_they_would(week)
    signals_arrive_once(week)
    each_task_runs(week)
    assert week.ending(warned)[0] == "SIGUSR1\n"
    same_headers(week)
    flags_mean_what_they_say(week)
    a_job_that_was_taken_late_is_found(week)
