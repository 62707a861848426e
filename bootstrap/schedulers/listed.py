"""A job as its scheduler lists it, in words that are the same for all schedulers."""

from typing import Literal, NamedTuple

JobState = Literal["waiting", "running", "done", "failed", "cancelled"]

TIME_LIMIT = "it reached its time limit; ask for more with --time"
OUT_OF_MEMORY = "it ran out of memory; ask for more with --mem"
PREEMPTED = "it was stopped to make room for a job with a higher priority"
NODE_FAILED = "its node failed, which is not your fault; submit it again"
NO_ROOM = "what it asks for is not free yet"


class Listed(NamedTuple):
    id: str
    state: JobState
    # Its index in an array.
    task: str = ""
    name: str = ""
    # Why it waits, or why it died where an exit code does not tell.
    reason: str = ""
    exit_code: int | None = None
    # Seconds since 1970; 0 if the scheduler does not tell.
    submitted: float = 0
    node: str = ""
    pod: str = ""
    # Set for another person's job.
    owner: str = ""
    # Why it will never start unless the member does something.
    error: str = ""
    # Its working folder, where the scheduler tells.
    folder: str = ""


class Gpus(NamedTuple):
    model: str
    free: int
    total: int
