"""Looking back at jobs with many on record, and what measuring its own use costs a job."""

import json
import os

from bench import LABSTRAP, measure, median, stage
from support.cluster import Cluster

RECORDS, ROUNDS = 1000, 5
NEAR, FAR = 0.040, 0.540
# Each copy is a job of today with an id of its own.
COPYING = """cd synced/.runs; first=$(ls -d 2*)
for n in $(seq 2 {count}); do
  copy=$first$(printf %04d $n); cp -r $first $copy; sed -i "s/^said=[0-9][0-9]*$/said=$((n + 10))/" $copy/about
done"""
WATCHED_SECONDS, OTHER_PROCESSES = 120, 1000
# The watcher is the other child of the job's shell. Its CPU includes that of all the programs that it has started.
WATCHED = f"""sleep {WATCHED_SECONDS}
awk '{{ print $14 + $15 + $16 + $17 }}' "/proc/$(pgrep -P $PPID | grep -vx $$)/stat"
"""


def _seconds_at(round_trip):
    with stage(make=Cluster, round_trip=round_trip) as (laptop, (cluster,)):
        member = cluster.add_user()
        laptop.setup(member, "generic", scheduler="slurm", python="none")
        laptop.run("run", "generic", "--", "true", cwd=laptop.project("thesis", {"train.py": ""}))
        member.sh(COPYING.format(count=RECORDS))
        assert len(json.loads(laptop.json("queue", "--all").out)["jobs"]) == RECORDS
        commands = {
            "ssh squeue": ["ssh", "-F", laptop.home / ".ssh/config", "generic", "squeue"],
            "queue": [LABSTRAP, "queue"],
            "queue --all": [LABSTRAP, "queue", "--all"],
            "show": [LABSTRAP, "show"],
            "show 500": [LABSTRAP, "show", "500"],
        }
        return {title: median(ROUNDS, lambda argv=argv: measure(laptop, argv)[0]) for title, argv in commands.items()}


def looking_back():
    """A slower link tells how often each command waits for the host."""
    near, far = _seconds_at(NEAR), _seconds_at(FAR)
    yield f"{RECORDS:,} jobs on record", "At 40 ms", "At 540 ms", "Round trips, with those that open an ssh session"
    for title in near:
        yield title, near[title], far[title], f"{(far[title] - near[title]) / (FAR - NEAR):.1f}"


def cost_of_measuring():
    with stage() as (laptop, (host,)):
        member = host.add_member()
        host.add_gpus()
        laptop.setup(member, "generic", python="none")
        folder = laptop.project("thesis", {"watched.sh": WATCHED})
        yield f"CPU of a job's watcher over {WATCHED_SECONDS} s", "CPU time", "Of one CPU"
        for title, count in (("On an idle host", 0), (f"Beside {OTHER_PROCESSES:,} other processes", OTHER_PROCESSES)):
            host.sh(f"for n in $(seq {count}); do sleep 600 >/dev/null 2>&1 & done")
            said = laptop.run(
                "run", "generic", "--gpus", "1", "--time", "1h", "--", "sh", "watched.sh", cwd=folder, timeout=300
            )
            seconds = int(said.out) / os.sysconf("SC_CLK_TCK")
            yield title, seconds, f"{seconds / WATCHED_SECONDS:.2%}"
