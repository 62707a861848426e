"""Stories of jobs that work in one folder, played through labstrap and by plain sbatch.

A story is a list of steps, each a job's name and a line of shell. The jobs take turns in the order of the steps, so
they overlap where their steps do, and both ways of playing it must give the same result.
"""

import random
import re
import shlex

from support.needs import wait_for

KILL, REQUEUE = "killed", "requeued"
_FILES = ["a.pt", "b.csv", "out/model.pt", "out/deep/log", "data/new.csv", "src/made.txt"]
_FOLDERS = ["out", "out/deep", "runs"]
_TURNS = """turns=$1
step() {
  [ -e "$turns/$1" ] && return
  until [ -e "$turns/$(($1 - 1))" ]; do sleep 0.05; done
  case $2 in
    killed) touch "$turns/$1"; scancel --full --signal KILL "$SLURM_JOB_ID"; sleep 60 ;;
    requeued) touch "$turns/$1"; scontrol requeue "$SLURM_JOB_ID"; exec sleep 60 ;;
    *) echo "step $1"; (eval "$2") 2>&1; touch "$turns/$1" ;;
  esac
}
"""
_LISTING = (
    "find . -name .git -prune -o -printf '%p %y %m %l\\n' | sort; find . -name .git -prune -o -type f "
    "! -name '*.db' -print0 | sort -z | xargs -0 cksum"
)


def generated(seed, jobs=5, steps=40):
    chance = random.Random(seed)
    story = []
    for number in range(steps):
        file, other, folder = *chance.sample(_FILES, 2), chance.choice(_FOLDERS)
        line = chance.choice(
            [
                f"mkdir -p $(dirname {file}); echo {number} >{file}",
                f"echo {number} >>{file}",
                f"echo {number} >tmp && mv tmp {file}",
                f"mv {file} {other}",
                f"rm {file}",
                f"rm -rf {folder}; mkdir -p {folder}",
                f"ln -sfn {file} last; cat last",
                f"ln {file} {other}",
                "find . -name .git -prune -o -type f -print | sort",
                "python3 -c \"import pathlib; print(sorted(map(str, pathlib.Path().rglob('*.pt'))))\"",
            ]
        )
        # Each job lives through a part of the story, and shares some of it with the next.
        story.append((f"job{min(jobs - 1, int((number / steps + chance.random() * 0.3) * jobs))}", line))
    names = sorted({job for job, _ in story})
    for job, ending in zip(chance.sample(names, 2), (KILL, REQUEUE), strict=True):
        own = [index for index, (each, _) in enumerate(story) if each == job]
        story.insert((own[-1] if ending == KILL else own[0]) + 1, (job, ending))
    return story


class Stage:
    """A project that labstrap has sent, and a copy of it for plain sbatch. Each has ../datasets beside it."""

    def __init__(self, week):
        self.week, self.member, self._stories = week, week.member, 0
        self.folders = {"labstrap": "synced/thesis", "by hand": "by-hand/thesis"}
        self.member.sh("mkdir by-hand; cp -a synced/thesis by-hand/; mkdir by-hand/datasets synced/datasets")
        self.member.sh("echo 1 | tee by-hand/datasets/x >synced/datasets/x")

    def play(self, story):
        """Returns, for each way, what each job has printed and what the folder holds."""
        self._stories += 1
        names = list(dict.fromkeys(job for job, _ in story))
        ids = {way: {} for way in self.folders}
        for way in self.folders:
            turns = f"{self.member.home}/turns/{self._stories} {way}"
            self.member.write(f"{turns}/-1", "")
            for name in names:
                lines = [f"step {index} {shlex.quote(line)}" for index, (job, line) in enumerate(story) if job == name]
                ids[way][name] = self._submit(way, _TURNS + "\n".join(lines), turns, self._after(story, name, ids[way]))
        wait_for(self._is_over, "the jobs to end", 240)
        return [
            {name: self._output(way, job_id) for name, job_id in ids[way].items()}
            | {"files": self.member.sh(f"cd {folder}; {_LISTING}")}
            for way, folder in self.folders.items()
        ]

    def _after(self, story, name, ids):
        """The jobs that have had their last step before this one's first."""
        later = {job for job, _ in story[[job for job, _ in story].index(name) :]}
        return [job_id for job, job_id in ids.items() if job not in later]

    def _submit(self, way, script, turns, after):
        options = [f"--dependency=afterany:{':'.join(after)}"] if after else []
        if way == "labstrap":
            return self.week.submit(*(f"--option={each}" for each in options), "--", "sh", "-c", script, "sh", turns)
        options += ["--parsable", "--open-mode=append", f"--output={self.member.home}/by-hand/%j.out"]
        submitting = shlex.join(["sbatch", *options, "--wrap", shlex.join(["sh", "-c", script, "sh", turns])])
        # Sessions through ssh have this mask here.
        return self.member.sh(f"umask 022; cd {self.folders[way]}; {submitting}").strip()

    def _is_over(self):
        rows = self.member.sh("sleep 0.3; squeue --me -h -o '%i %r'").splitlines()
        # Slurm lets a requeued job wait for two minutes.
        for job_id in (row.split()[0] for row in rows if "BeginTime" in row):
            self.member.host.sh(f"sleep 1; scontrol update JobId={job_id} StartTime=now")
        return not rows

    def _output(self, way, job_id):
        said = self.week.do("logs", job_id).out if way == "labstrap" else self.member.read(f"by-hand/{job_id}.out")
        return re.sub(r"(?m)^(slurmstepd|Terminated|Killed|.*: line \d+: +\d+ (Killed|Terminated)).*\n", "", said)
