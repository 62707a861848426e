"""From one edited file to a submitted job on Slurm, and a look at the queue: by labstrap, by hand and by SlurmDeck."""

import os
import statistics
from pathlib import Path

from bench import LABSTRAP, PEERS, measure, median, stage, times
from projects import FILES
from support import packages
from support.cluster import Cluster
from support.needs import wait_for

ROUNDS = 9


def _project(laptop, name, count):
    files = {f"part{n % 50}/file{n}.py": f"number = {n}\n" * 200 for n in range(count)}
    folder = laptop.project(name, files | {"requirements.txt": "labtools\n", ".gitignore": ".slurmdeck\n"})
    committing = "git init -q; git add .; git -c user.name=A -c user.email=a@example.org commit -qm Start"
    assert laptop.execute(["sh", "-ec", committing], cwd=folder).code == 0
    measure(laptop, [LABSTRAP, "sync", "generic", folder, "--yes"])
    return folder


def _edit(folder):
    with open(folder / "part0/file0.py", "a") as file:
        file.write("more = 1\n")


def _slurmdeck(laptop, folder):
    """Prepares it, and returns its command. ssh does not look for its config in $HOME, so it is told."""
    programs = laptop.folder / "with-config"
    programs.mkdir()
    (programs / "ssh").write_text(f'#!/bin/sh\nexec /usr/bin/ssh -F {laptop.home}/.ssh/config "$@"\n')
    (programs / "ssh").chmod(0o755)
    start = f"cd {folder}; PATH={programs}:{PEERS}/bin:$PATH"
    steps = ["remote add lab --ssh-alias generic --base deck --use", "remote connect lab", "init --remote lab"]
    measure(laptop, ["sh", "-ec", "; ".join([start, *(f"slurmdeck {each}" for each in steps)])])
    return ["sh", "-ec", f"{start}; slurmdeck submit --partition stopped -- true"]


def submitting():
    with stage(make=Cluster) as (laptop, (cluster,)):
        member = cluster.add_user()
        packages.offer_packages(member)
        laptop.setup(member, "generic", python="venv", scheduler="slurm", partition="stopped")
        folder = _project(laptop, "thesis", FILES)
        ssh = f"ssh -F {laptop.home}/.ssh/config"
        rsync = f"rsync -a --exclude=.git --exclude=.slurmdeck -e '{ssh}' {folder} generic:bare"
        by_hand = f"{rsync}; {ssh} generic sbatch -p stopped -D bare/thesis --wrap true"
        commands = {
            "rsync and ssh sbatch": ["sh", "-ec", by_hand],
            "SlurmDeck": _slurmdeck(laptop, folder),
            "labstrap": [LABSTRAP, "run", "generic", "--project", "thesis", "--detach", "--", "true"],
        }

        def timed(argv, has_waiting_job):
            if not has_waiting_job:
                member.sh("scancel --me")
                wait_for(lambda: not member.sh("squeue --me -h"), "the jobs to go")
            _edit(folder)
            queued = len(member.sh("squeue --me -h").splitlines())
            seconds, said, _ = measure(laptop, argv)
            assert len(member.sh("squeue --me -h").splitlines()) == queued + 1
            assert argv[0] != LABSTRAP or ("side folder" in said) == has_waiting_job, said
            return seconds

        for argv in commands.values():
            timed(argv, False)
        yield "One file changed", *commands, "Against by hand"
        for title, has_waiting_job in (("No earlier job lives", False), ("Earlier jobs wait", True)):
            rounds = [[timed(argv, has_waiting_job) for argv in commands.values()] for _ in range(ROUNDS)]
            bare, deck, ours = map(statistics.median, zip(*rounds, strict=True))
            yield title, bare, deck, ours, times(ours / bare)

        member.sh("scancel --me")
        measure(laptop, [LABSTRAP, "queue"])
        sessions = member.sessions()
        ours = median(ROUNDS, lambda: measure(laptop, [LABSTRAP, "queue"])[0])
        sessions = (member.sessions() - sessions) / ROUNDS
        bare = median(ROUNDS, lambda: measure(laptop, [*ssh.split(), "generic", "squeue"])[0])
        yield "", "ssh squeue", "labstrap", "Sessions"
        yield "Queue", bare, ours, f"{sessions:g}"


def _busy_seconds():
    """Of this whole machine, which is both the laptop and the host."""
    user, nice, system, *_ = map(int, Path("/proc/stat").read_text().split()[1:5])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK")


def growth():
    with stage() as (laptop, (host,)):
        member = host.add_member()
        packages.offer_packages(member)
        laptop.setup(member, "generic", python="venv")

        def cpu_of_run(folder):
            _edit(folder)
            before = _busy_seconds()
            measure(laptop, [LABSTRAP, "run", "generic", "--project", folder.name, "--", "true"])
            return _busy_seconds() - before

        folders = [_project(laptop, f"of-{count}", count) for count in (1000, 10_000)]
        small, large = (median(5, lambda folder=folder: cpu_of_run(folder)) for folder in folders)
        yield "Ten times the work", "Small", "Large", ""
        yield "CPU of `run -- true`, with 1,000 and 10,000 files", small, large, times(large / small)

        def reading_logs(tasks):
            member.sh(f"""cd synced/.runs; cd "$(ls -d 2* | tail -n 1)"
                sed -i "s/^tasks=.*/tasks=$(seq -s ' ' {tasks})/" about
                for n in $(seq {tasks}); do cp task task-$n; echo line >log-$n; done""")
            seconds, said, _ = measure(laptop, [LABSTRAP, "logs", "generic"])
            assert said.count("] line") == tasks
            return seconds

        small, large = (median(3, lambda tasks=tasks: reading_logs(tasks)) for tasks in (100, 1000))
        yield "`logs` of 100 and 1,000 tasks", small, large, times(large / small)
