"""Reading a job's log, to its present end or until the job is over."""

import contextlib
import json
import math
import os
import re
import shlex
import time
from collections.abc import Callable

from bootstrap import interrupts
from bootstrap.engine import job_records
from bootstrap.engine.job_host import JobHost
from bootstrap.errors import Refusal
from bootstrap.jobs import endings, overview, status
from bootstrap.jobs.overview import Found
from bootstrap.state import store
from bootstrap.state.lock import one_of_few
from bootstrap.transport.shell_library import Library
from bootstrap.waiting import wait_until

_MOST_BYTES = 1_000_000
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.2, 3.0
_LOGS = Library(__file__, "logs.sh")
# A connection has ten sessions as a rule. So only a few watchers keep theirs, and the others take one for each look.
_KEPT_SESSIONS, _SHORTEST_PAUSE_WITHOUT = 3, 1.5


class Follower:
    def __init__(
        self, host: JobHost, job: Found, write: Callable[[bytes], None], resume: bool = False, tail: int | None = None
    ) -> None:
        """With `tail`, it begins so many lines before the present end of each log."""
        self.host, self.job, self._write = host, job, write
        self._dialogue, self._id = host.session.dialogue, job.tasks[0].id
        self._file = store.sent_folder(job.status.setup) / "followed.json"
        # By log, how many bytes were read, and the last of them if they are not a whole line yet.
        self._offsets: dict[str, int] = self._remembered().get(job.status.id, {}) if resume else {}
        self._unfinished: dict[str, bytes] = {}
        # The size of each log that had more than was read at the last look.
        self._unread: dict[str, int] = {}
        # For a job that `run` did not submit.
        self._other_log, self._may_ask_for_log, self._has_log = "", True, False
        self._tail = tail

    def show(self) -> None:
        """Show all that the log has now."""
        endings.record(self.host, [self.job])
        try:
            self._read()
            # A running job goes on writing, so the end is where it was at first.
            ends = self._unread
            while any(self._offsets.get(log, 0) < end for log, end in ends.items()) and self._read():
                pass
            self._flush()
        finally:
            self._remember()
        if not self._has_log and self.job.status.state != "waiting" and not self.job.record:
            problem = f"the log of job {self.job.status.id} was not found, and `labstrap run` did not submit it"
            raise Refusal(problem, next_step="Look for it in the folder from which it was submitted.")

    def follow(self) -> None:
        """Show the log until the job is over. Afterwards `job` has its ending."""
        self.host.shell.host.close_sessions_at_hand()
        with one_of_few(self.job.status.setup, _KEPT_SESSIONS) as keeps_session:
            self._wait_for_end(keeps_session)
        self._dialogue.rest()
        ending = self.job
        self.show()
        self.job = ending

    def _wait_for_end(self, keeps_session: bool) -> None:
        interval = self.host.scheduler.follow_seconds
        pause, retry, shown = _SHORTEST_PAUSE, 1.0, ""
        # A first question comes early, to tell why it waits.
        due = time.monotonic() + min(interval, 5)

        def is_over() -> bool:
            nonlocal pause, retry, shown, due
            pause = _SHORTEST_PAUSE if self._read() else min(pause * 1.2, _LONGEST_PAUSE)
            if self.job.status.state in ("done", "cancelled"):
                return True
            # Only the scheduler knows why a job was stopped, and whether it will start again.
            has_ended = self._has_ended()
            if (has_ended and retry == 1) or time.monotonic() >= due:
                self._ask()
                retry = retry * 2 if has_ended else 1
                due = time.monotonic() + min(retry if has_ended else interval, interval)
            if self.job.status.state == "waiting" and self.job.status.reason not in ("", shown):
                shown = self.job.status.reason
                self._dialogue.progress(f"Job {self._id} waits: {shown}")
            return self.job.status.is_over

        def rest(_: float) -> None:
            if not keeps_session:
                self.host.shell.close()
            time.sleep(pause if keeps_session else max(pause, _SHORTEST_PAUSE_WITHOUT))

        try:
            if not self.job.status.is_over:
                wait_until(is_over, math.inf, rest)
        finally:
            self._remember()

    def _has_ended(self) -> bool:
        record = self.job.record
        return bool(record and all("exit" in record.notes.get(each.task, {}) for each in self.job.tasks))

    def _ask(self) -> None:
        found = overview.look(self.host, self._id, tidies=False)
        job = next((each for each in found.jobs if each.status.id == self._id), None)
        self._may_ask_for_log = True
        if job and self.job.is_part:
            job = overview.only_task(job, self.job.tasks[0].task, found.runs)
        if found.problem:
            self._dialogue.progress(f"The scheduler does not answer for now: {found.problem}")
        elif job is None:
            raise Refusal(
                f"job {self._id} is no longer listed", next_step=f"See: labstrap queue {self.job.status.setup}"
            )
        else:
            self.job = job
        if stuck := next((each for each in self.job.tasks if each.error), None):
            cancel = f"The job keeps trying. To give up: labstrap cancel {self.job.status.setup} {self._id}"
            raise self.host.scheduler.never_starts(stuck, cancel)

    def _read(self) -> bool:
        """Show what is new in the log, and tell whether there was anything."""
        job, shell = self.job, self.host.shell
        if job.record is None:
            return self._read_other()
        pattern = f"log-{job.tasks[0].task}" if job.is_part else "log-*" if job.tasks[0].task else "log"
        self._skip_to_tail(f'"$runs/{job.record.key}"/{pattern}')
        offsets = "\n".join(f"{offset} {name}" for name, offset in self._offsets.items())
        reading = f"new_output {shell.mark} {_MOST_BYTES} \"$runs/{job.record.key}\" '{pattern}' '{offsets}'"
        # The notes are read first, so that a job which has ended has no more to say.
        said = shell.run(f"{_LOGS.text}print_records {job.record.key}; {reading}").out
        noted, *pieces = said.split(f"\n{shell.mark} ".encode())
        self._learn(os.fsdecode(noted))
        self._unread = {}
        for heading, _, data in (piece.partition(b"\n") for piece in pieces):
            log, size = heading.decode().split()
            self._emit(log, data)
            if self._offsets.get(log, 0) < int(size):
                self._unread[log] = int(size)
        return bool(pieces)

    def _skip_to_tail(self, files: str, name: str = "") -> None:
        """`files` is a pattern for the shell. `name` stands for the file's own."""
        if self._tail is None:
            return
        said = self.host.on_host(f"{_LOGS.text}(set +f; before_last {self._tail} {files})").text
        for log, offset in re.findall(r"(?m)^(.*) (\d+)$", said):
            self._offsets[name or log] = max(self._offsets.get(name or log, 0), int(offset))
        self._tail = None

    def _learn(self, noted: str) -> None:
        """Take in the tasks' notes, which are newer than what the scheduler has said."""
        old = self.job
        if not (found := job_records.read(noted)) or old.record is None:
            return
        record, where = found[0], "".join(re.findall(r"(?m)^@runs (.*)$", noted))
        tasks = [
            each
            if record.notes.get(each.task) == old.record.notes.get(each.task)
            and record.cancelled == old.record.cancelled
            else status.of_task(record, each.task, None, was_asked=False)._replace(id=self._id)
            for each in old.tasks
        ]
        self.job = Found(
            status.summed_up(old.status.setup, old.status.id, tasks, record, where), tasks, record, old.is_part
        )

    def _read_other(self) -> bool:
        offset, scheduler, data = self._offsets.get("log", 0), self.host.scheduler, b""
        if self._may_ask_for_log and not self._other_log and self.job.status.state != "waiting":
            self._may_ask_for_log, said = False, self.host.on_scheduler(scheduler.logs(self.job.tasks[0]))
            self._has_log = self._has_log or not said.status
            if scheduler.kind.in_pods:
                data = b"" if said.status else os.fsencode(said.text)[offset:]
                data = self._only_tail(data)
            else:
                self._other_log = "".join(re.findall(r"(?m)^@log=(.*)$", said.text))
        if self._other_log:
            file = shlex.quote(self._other_log)
            self._skip_to_tail(file, "log")
            offset = self._offsets.get("log", 0)
            answer = self.host.shell.run(f"wc -c <{file} && tail -c +{offset + 1} {file} | head -c {_MOST_BYTES}").out
            size, _, data = answer.partition(b"\n")
            self._unread = {"log": int(size or 0)}
        self._emit("log", data)
        return bool(data)

    def _only_tail(self, data: bytes) -> bytes:
        """Do for a pod's output what `_skip_to_tail` does for files."""
        if self._tail is None:
            return data
        lines = re.findall(rb"[^\n]*\n|[^\n]+", data)
        last = b"".join(lines[max(len(lines) - self._tail, 0) :])
        self._offsets["log"] = self._offsets.get("log", 0) + len(data) - len(last)
        self._tail = None
        return last

    @interrupts.deferred()
    def _emit(self, log: str, data: bytes) -> None:
        if not data:
            return
        self._dialogue.rest()
        shown = data
        if log != "log" and not self.job.is_part:
            *lines, self._unfinished[log] = (self._unfinished.get(log, b"") + data).split(b"\n")
            shown = b"".join(b"[%b] %b\n" % (log[4:].encode(), line) for line in lines)
        self._write(shown)
        self._offsets[log] = self._offsets.get(log, 0) + len(data)

    def _flush(self) -> None:
        for log, rest in self._unfinished.items():
            self._write(b"[%b] %b\n" % (log[4:].encode(), rest) if rest else b"")
        self._unfinished = {}

    def _remembered(self) -> dict[str, dict[str, int]]:
        with contextlib.suppress(OSError, ValueError):
            return dict(json.loads(self._file.read_bytes()))
        return {}

    def _remember(self) -> None:
        shown = {log: offset - len(self._unfinished.get(log, b"")) for log, offset in self._offsets.items()}
        others = {name: each for name, each in self._remembered().items() if name != self.job.status.id}
        store.write_private(
            self._file, json.dumps(dict([*others.items()][-20:]) | {self.job.status.id: shown}).encode()
        )
