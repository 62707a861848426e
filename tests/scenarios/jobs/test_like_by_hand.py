"""A job does what the same command does after `cd` and `sbatch`. LABSTRAP_STORIES=N plays N generated stories."""

import os

import pytest
from support import stories
from support.matrix import commit_number
from support.stories import KILL, REQUEUE, Stage
from support.week import Week

TRIALS = """import sqlite3
study = sqlite3.connect("study.db", timeout=60)
study.execute("create table if not exists trials (n)")
study.executemany("insert into trials values (?)", [[n] for n in range(10)])
study.commit()
print("trials", *study.execute("select count(*) from trials").fetchone())
"""
WALK = """import os, pathlib
print("images", len([*pathlib.Path("data").rglob("*.png")]), len([*pathlib.Path().rglob("*.png")]))
print("walked", sum(name.endswith(".png") for _, _, names in os.walk(".") for name in names))
"""
# As Lightning chooses the folder of a run.
VERSION = "mkdir -p lightning_logs; mkdir -v lightning_logs/version_$(ls lightning_logs | wc -l)"
FIRST = [
    ("a", "python3 walk.py; find . -name '*.png' | wc -l"),
    *((job, f"python3 trials.py; echo {job} >>scores.csv; {VERSION}") for job in "abc"),
    (
        "a",
        "mkdir -p runs/exp1 results ckpt out; echo a | tee runs/exp1/events results/model.pt best.pt epoch1.pt out/old",
    ),
    ("b", "cat runs/exp1/events ../datasets/x; mkdir -p ../results; echo b >../results/b; ln -s ../best.pt ckpt/last"),
    ("b", "srun --output=logs/step.out echo in a step; cat logs/step.out"),
    ("c", "echo 1 >tmp; mv tmp saved.pt"),
    ("c", REQUEUE),
    ("c", "cat saved.pt; echo 2 >tmp; mv tmp saved.pt; mkdir -p data/prepared"),
    ("killed", "echo 5 >epoch"),
    ("killed", KILL),
    ("successor", "next=$(($(cat epoch) + 1)); echo $next | tee epoch"),
]
SECOND = [
    ("d", "mv best.pt prev.pt; rm epoch1.pt; rm -rf out; mkdir out; echo d | tee out/new results/model.pt"),
    (
        "d",
        "ln -sfn ../prev.pt ckpt/last; cd data; mode=$(stat -c %a prepared); rm -r prepared; mkdir -m $mode prepared",
    ),
]


@pytest.fixture
def stage(laptop, cluster):
    member = cluster.add_user()
    laptop.setup(member, "generic", scheduler="slurm")
    files = {"trials.py": TRIALS, "walk.py": WALK, "src/a.py": "", ".gitignore": "data/*\n!.gitkeep\nlogs/\n"}
    files |= {"data/.gitkeep": "", **{f"data/class{n % 2}/{n}.png": str(n) for n in range(6)}}
    week = Week(laptop, member, "generic", **files)
    (week.folder / "logs").mkdir()
    week.do("sync")
    week.do("push", "data")
    return Stage(week)


def test_what_real_programs_do(stage):
    week, member = stage.week, stage.member
    ours, by_hand = stage.play(FIRST)
    assert ours == by_hand
    assert "images 6 6\nwalked 6\n6\n" in ours["a"] and "trials 30" in ours["c"] and "version_2" in ours["c"]
    assert "in a step" in ours["b"] and ours["successor"].endswith("6\n") and member.read("synced/results/b") == "b\n"
    assert member.sh("cd synced/thesis; cat scores.csv saved.pt") == "a\nb\nc\n2\n"
    week.do("pull", ".")

    ours, by_hand = stage.play(SECOND)
    assert ours == by_hand and "./data/prepared d 755" in ours["files"]
    last = next(job for job in reversed(week.queue()["jobs"]) if job["project"])
    assert (
        last["replaced"] == ["results/model.pt"] and "overwritten: results/model.pt" in week.do("logs", last["id"]).err
    )
    week.do("pull", "ckpt")
    assert os.readlink(week.folder / "ckpt/last") == "../prev.pt"


@pytest.mark.parametrize("number", range(int(os.environ.get("LABSTRAP_STORIES", "1"))))
def test_a_generated_story(stage, number):
    """Each commit plays another."""
    story = stories.generated(f"{commit_number()} {number}")
    ours, by_hand = stage.play(story)
    assert ours == by_hand, story
    assert sum(output.count("step ") for output in ours.values()) == len(story) - 2


def test_a_launchers_children_run_its_code(laptop, cluster):
    member = cluster.add_user()
    laptop.setup(member, "generic", scheduler="slurm")
    again = '#!/bin/sh\ncat settings.py >>"$HOME/seen"; [ -n "$1" ] || sbatch --hold -o /dev/null again.sh second\n'
    week = Week(laptop, member, "generic", **{"again.sh": again})
    week.do("run", "--", "sh", "again.sh")
    child = member.sh("squeue --me -h -t pending -o %i").strip()

    week.edit(settings_py="rate = 2\n")
    run = week.do("run", "--", "cat", "settings.py")
    assert run.out == "rate = 2\n" and f"thesis+2, since the older code is still used by job {child}" in run.text

    member.sh(f"scontrol release {child}; while squeue --me -h | grep -q .; do sleep 0.2; done")
    assert member.read("seen") == "rate = 1\nrate = 1\n"
    week.do("queue")
    assert member.sh("cat synced/thesis/settings.py; readlink synced/thesis+2") == "rate = 2\n./thesis\n"
