"""What sacct says that a job has used."""

import functools
import re

from bootstrap.schedulers.listed import Accounted

FIELDS = "JobID,TotalCPU,MaxRSS,NTasks,NNodes"


def read(text: str, number: str) -> dict[str, Accounted]:
    """Sum the rows up by task. Each round has one with the CPU of all its steps, and each step one with its memory."""
    found: dict[str, Accounted] = {}
    row = rf"(?m)^used\|{re.escape(number)}(?:_(\d+))?(\.\w+)?\|([\d:.-]*)\|([\d.]*)M?\|(\d*)\|(\d+)$"
    for task, step, cpu, largest, tasks, nodes in re.findall(row, text):
        before, node_count = found.get(task, Accounted()), max(int(nodes), 1)
        megabytes = round(float(largest or 0) * max(int(tasks or 1) / node_count, 1))
        cpu_seconds = 0 if step else _seconds(cpu) / node_count
        found[task] = Accounted(before.cpu_seconds + cpu_seconds, max(before.megabytes, megabytes))
    return found


def _seconds(text: str) -> float:
    """Read [DAYS-][HOURS:]MINUTES:SECONDS."""
    days, _, rest = text.rpartition("-")
    return int(days or 0) * 86400 + functools.reduce(
        lambda total, part: total * 60 + float(part or 0), rest.split(":"), 0.0
    )
