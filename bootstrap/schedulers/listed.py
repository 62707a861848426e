"""A job as its scheduler lists it, in words that are the same for all schedulers."""

from typing import Literal, NamedTuple

JobState = Literal["waiting", "running", "done", "failed", "cancelled"]

TIME_LIMIT = "it reached its time limit; ask for more with --time"
OUT_OF_MEMORY = "it ran out of memory; ask for more with --mem"
PREEMPTED = "it was stopped to make room for a job with a higher priority"
NODE_FAILED = "its node failed, which is not your fault; submit it again"
AWAITS_ANOTHER = "a job that it depends on has not ended"
NO_ROOM = "what it asks for is not free yet"
GONE = "it has vanished: its host was restarted, or it was deleted without labstrap"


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
    container: str = ""
    # Set for another person's job.
    owner: str = ""
    # Why it will never start unless the member does something.
    error: str = ""
    # Its working folder, where the scheduler tells.
    folder: str = ""
    # It is being cancelled or deleted, and can no longer be used.
    is_ending: bool = False
    # Nothing lists it and nothing says how it ended, so it may only be missing from a list.
    has_vanished: bool = False
    # Seconds since 1970, or 0: when it started, and when it ended or else will reach its time limit.
    started: float = 0
    ends: float = 0
    # Seconds since 1970, for a job that waits.
    expected_start: float = 0
    # What a pod has left as its termination message.
    last_words: str = ""

    @property
    def is_live(self) -> bool:
        return self.state in ("waiting", "running")

    @property
    def is_usable(self) -> bool:
        return self.state == "running" and not self.is_ending

    @property
    def progress(self) -> str:
        """The state and its reason, for somebody who waits for it."""
        return f"{self.state}: {self.reason}" if self.reason else self.state


class Accounted(NamedTuple):
    """What a site's accounting says that a job has used on each of its nodes. 0 stands for what it does not gather."""

    cpu_seconds: float = 0
    megabytes: int = 0


class Gpus(NamedTuple):
    model: str
    free: int
    total: int
