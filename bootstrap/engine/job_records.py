"""What a job's record on the host says of it."""

import datetime
import functools
import json
import re
from dataclasses import dataclass, field


@dataclass
class Record:
    key: str
    about: dict[str, str] = field(default_factory=dict)
    # What the scheduler answered when it was submitted.
    said: str = ""
    # By task, what the job's script has noted. A job that is no array has the one task "".
    notes: dict[str, dict[str, str]] = field(default_factory=dict)
    # "" stands for all tasks.
    cancelled: set[str] = field(default_factory=set)
    # Whether it is not yet known to be over, and whether it has then shown no sign of life for ten minutes.
    is_open: bool = False
    is_silent: bool = False

    @functools.cached_property
    def tasks(self) -> list[str]:
        return self.about.get("tasks", "").split() or [""]

    @functools.cached_property
    def sweep(self) -> dict[str, list[str]]:
        return dict(json.loads(self.about.get("sweep") or "{}"))

    @property
    def has_ended(self) -> bool:
        """Whether every task has come to its end by itself, so that no scheduler will start it again."""
        notes = (self.notes.get(task, {}) for task in self.tasks)
        return all("exit" in each and "again" not in each for each in notes)

    @property
    def has_started(self) -> bool:
        return any("started" in notes for notes in self.notes.values())

    def number(self, name: str, task: str | None = None) -> int | None:
        text = (self.about if task is None else self.notes.get(task, {})).get(name, "")
        return int(text) if text.isdecimal() else None


def key_at(time: datetime.datetime) -> str:
    """How the key of a job that was submitted at this time begins. Keys sort by time."""
    return f"{time.astimezone(datetime.UTC):%Y%m%d-%H%M%S-%f}"


def read(text: str) -> list[Record]:
    """The records that job_records.sh has printed, the oldest first."""
    records: dict[str, Record] = {}
    for key, file, task, name, value in re.findall(r"(?m)^(\d[\w-]*)/(about|task|cancelled)-?(\d*):(\w+)=(.*)$", text):
        record = records.setdefault(key, Record(key))
        if file == "task":
            record.notes.setdefault(task, {})[name] = value
        elif file == "cancelled":
            record.cancelled.add(task)
        elif name == "said":
            record.said += f"{value}\n"
        else:
            record.about[name] = value
    for state, key in re.findall(r"(?m)^@(open|silent) open/(.*)$", text):
        if key in records:
            records[key].is_open = True
            records[key].is_silent = state == "silent"
    return [records[key] for key in sorted(records)]
