"""What squeue, sacct and sinfo say, in plain words."""

import re
from collections import Counter

from bootstrap.schedulers import listed
from bootstrap.schedulers.listed import Gpus, JobState, Listed

# The name and the folder are last, since they may hold a bar.
SQUEUE_FIELDS = (
    "ArrayJobID:|,ArrayTaskID:|,State:|,Reason:|,exit_code:|,SubmitTime:|,NodeList:|,EndTime:|,StartTime:|,"
    "Name:|,WorkDir:"
)
SACCT_FIELDS = "JobID,State,ExitCode,Submit,NodeList,End,Start,JobName"
SINFO_FIELDS = "NodeHost:|,StateCompact:|,Gres:|,GresUsed:|"

_STATES: dict[str, tuple[JobState, str]] = {
    "COMPLETED": ("done", ""),
    "CANCELLED": ("cancelled", ""),
    "FAILED": ("failed", ""),
    "TIMEOUT": ("failed", listed.TIME_LIMIT),
    "OUT_OF_MEMORY": ("failed", listed.OUT_OF_MEMORY),
    "PREEMPTED": ("failed", listed.PREEMPTED),
    "NODE_FAIL": ("failed", listed.NODE_FAILED),
    "BOOT_FAIL": ("failed", listed.NODE_FAILED),
    "DEADLINE": ("failed", "it could not start before its deadline"),
    "RUNNING": ("running", ""),
    "COMPLETING": ("running", "it is ending"),
    "STAGE_OUT": ("running", "it is ending"),
    "SUSPENDED": ("running", "it is paused for a job with a higher priority"),
    "CONFIGURING": ("waiting", "its node is starting"),
}
_WHY_IT_WAITS = {
    "None": "the scheduler has not looked at it yet",
    "Priority": "jobs with a higher priority go first",
    "Resources": listed.NO_ROOM,
    "DependencyNeverSatisfied": "a job that it depends on has failed, so it will never start; cancel it",
    "Dependency": listed.AWAITS_ANOTHER,
    "BeginTime": "its start time has not come",
    "JobArrayTaskLimit": "as many of its tasks run as you allowed",
    "JobHeldUser": "you have put it on hold",
    "JobHeldAdmin": "an admin has put it on hold; ask the site's help desk",
    "PartitionDown|PartitionInactive": "its partition is closed for now",
    "Partition.*Limit|PartitionConfig|BadConstraints": "it asks for more than its partition allows; cancel it",
    "(QOS|Assoc)Max.*PerJob.*": "it asks for more than one job of yours may have; cancel it",
    "(QOS|Assoc).*": "you or your group are using all that the site allows at once",
    "ReqNodeNotAvail.*|Nodes required.*|Reservation": "its nodes are down or reserved, as before maintenance",
}


_ID = r"(\d+(?:\.[\w-]+?)?)"
# sacct adds a task's index to the id, or the number of a heterogeneous job's part.
_PAST = re.compile(
    rf"(?m)^past\|{_ID}(?:_([\d[][^|]*)|\+0)?\|(\w+)[^|]*\|([\d:]*)\|(\w*)\|([^|]*)\|([^|]*)\|([^|]*)\|(.*)$"
)
_NOW = re.compile(
    rf"(?m)^now\|{_ID}\|([^|]*)\|(\w+)\|([^|]*)\|([\d:]*)\|(\w*)\|([^|]*)\|([^|]*)\|([^|]*)\|(.*?)\|(/.*)?$"
)


def read_jobs(text: str) -> list[Listed]:
    """Read the rows of both. squeue is more up to date, and sacct remembers for longer."""
    jobs: dict[tuple[str, str], Listed] = {}
    for job_id, task, state, code, submitted, node, end, start, name in _PAST.findall(text):
        jobs[job_id, task] = _timed(_job(job_id, task, state, "", code, submitted, node, name), start, end)
    now = _NOW.findall(text)
    current = {row[0] for row in now}
    # sacct gives an array's waiting tasks as one range, which squeue has spelled out.
    jobs = {key: job for key, job in jobs.items() if not (key[0] in current and key[1].startswith("["))}
    for job_id, task, state, why, code, submitted, node, end, start, name, folder in now:
        job = _job(job_id, task.replace("N/A", ""), state, why, code, submitted, node, name)
        jobs[job.id, job.task] = _timed(job, start, end)._replace(
            folder=folder,
            is_ending=state in ("COMPLETING", "STAGE_OUT"),
            expected_start=float(start) if start.isdigit() and job.state == "waiting" else 0,
        )
    return list(jobs.values())


def _job(job_id: str, task: str, word: str, why: str, code: str, submitted: str, node: str, name: str) -> Listed:
    state, reason = _STATES.get(word, ("waiting", ""))
    if state == "waiting" and why and not reason:
        plain = next((text for pattern, text in _WHY_IT_WAITS.items() if re.fullmatch(pattern, why)), "")
        reason = plain or f"Slurm says: {why}"
    if why == "JobLaunchFailure":
        reason = "Slurm could not start it, as when its folder is missing or full"
    exit_code = _exit_code(code) if word in ("COMPLETED", "FAILED") else None
    when = float(submitted) if submitted.isdigit() else 0
    return Listed(job_id, state, task, name, reason, exit_code, when, "" if node == "None assigned" else node)


def _timed(job: Listed, start: str, end: str) -> Listed:
    """Add the times of a job that has started. Slurm gives one with no limit an end in a year."""
    if job.state == "waiting" or not (job.node and start.isdigit()):
        return job
    has_end = end.isdigit() and int(end) - int(start) < 364 * 86400
    return job._replace(started=int(start), ends=int(end) if has_end else 0)


def _exit_code(text: str) -> int:
    """Read CODE:SIGNAL or, from squeue before version 23, the status as wait() gives it."""
    first, colon, second = text.partition(":")
    code, signal = (int(first), int(second)) if colon else divmod(int(first or 0), 256)
    return 128 + signal % 128 if signal else code


def read_gpus(text: str) -> list[Gpus]:
    total, free = Counter[str](), Counter[str]()
    # A node has a row for each of its partitions.
    rows = {row[0]: row[1:] for row in re.findall(r"(?m)^gpu\|([^|]*)\|([^|]*)\|([^|]*)\|([^|]*)\|", text)}
    for state, present, used in rows.values():
        total += _counts(present)
        if state.rstrip("~#%-+") in ("idle", "mix", "alloc", "comp", "plnd"):
            free += _counts(present) - _counts(used)
    return [Gpus(model, free[model], number) for model, number in sorted(total.items())]


def _counts(gres: str) -> Counter[str]:
    """Count the GPUs of each model in a text such as gpu:a100:4(S:0-1),gpu:2."""
    counts = Counter[str]()
    for model, number in re.findall(
        r"(?:^|,)gpu:(?:([^:,]*):)?(?:[a-z_]+:)?(\d+)(?=,|$)", re.sub(r"\(.*?\)", "", gres)
    ):
        counts[model or "GPU"] += int(number)
    return counts
