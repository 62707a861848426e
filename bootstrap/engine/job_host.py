"""The way to a setup's projects and job records on the host, and to its scheduler."""

import contextlib
import datetime
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from bootstrap import schedulers
from bootstrap.engine import job_records, submission
from bootstrap.engine.job_records import Record
from bootstrap.engine.session import Session
from bootstrap.features import project
from bootstrap.formats.wording import last_lines
from bootstrap.schedulers.base import Scheduler
from bootstrap.schedulers.listed import Listed
from bootstrap.transport.host import Host, Reply
from bootstrap.transport.kept_shell import KeptShell, kept_shell
from bootstrap.transport.login_shell import in_login_shell
from bootstrap.transport.queries import Output
from bootstrap.transport.shell_library import Library

# A job's own script needs these too.
LINES = Library(__file__, "sync/lines.sh")
_REST = Library(__file__, "job_records.sh", "sync/transfer.sh")
_SECONDS = 120
_DAYS_LISTED, _RECORDS_LISTED = 7, 50
# Enough to know a job that has ended, while its scheduler still lists it.
_RECORDS_FOR_LIVE_JOBS = 10


@dataclass
class Listing:
    """What the scheduler and the records say of a setup's jobs at one moment."""

    rows: list[Listed]
    records: list[Record]
    # The host's time, in seconds since 1970.
    now: int
    # Why the scheduler gave no list; empty if it did, or if the host has none.
    problem: str
    lacks_scheduler: bool
    # The folder of the projects with its links resolved, as a scheduler names it.
    real_root: str
    # The projects that have side folders or earlier environments.
    untidy: list[str]
    # What the further commands for the scheduler have printed, and those for the host.
    further: str
    further_on_host: str


def with_site_commands(script: str) -> str:
    """Wrap a script in a login shell that knows $runs and $run.

    They are not exported, since a job would inherit them.
    """
    return in_login_shell(f"runs=$1 run=$2\n{script}") + ' bash "$runs" "${run-}"'


class JobHost:
    def __init__(self, session: Session, scheduler: Scheduler, shell: KeptShell) -> None:
        self.session, self.scheduler, self.shell = session, scheduler, shell

    def on_host(self, script: str, seconds: float = _SECONDS) -> Output:
        return _output(self.shell.run(script, seconds))

    def on_scheduler(self, script: str) -> Output:
        if self.scheduler.place == "remote":
            return self.on_host(with_site_commands(script))
        return submission.on_scheduler(self.session, self.scheduler, script)

    def list_jobs(
        self, job_id: str = "", with_past: bool = True, further: str = ":", on_host: str = ":", is_whole: bool = False
    ) -> Listing:
        """Ask in one trip. With `is_whole` all records are read, however old.

        `further` is a script for the scheduler's place, and `on_host` one for the host.
        """
        scheduler = self.scheduler
        asking = f"(\n{scheduler.queue(job_id, with_past)}\n)\nprintf '\\n@@listed %s\\n' $?\n{further}"
        since = job_records.key_at(datetime.datetime.now(datetime.UTC) - datetime.timedelta(_DAYS_LISTED))
        extent = (
            [str(_RECORDS_LISTED), "" if is_whole else since] if with_past else [str(_RECORDS_FOR_LIVE_JOBS), "none"]
        )
        # The records are read second, so that a job which the scheduler calls ended has written its last note.
        reading = f"echo @@records; {shlex.join(['recent', *extent, job_id])}"
        is_remote = scheduler.place == "remote"
        on_laptop = "" if is_remote else self.on_scheduler(asking).text
        # The host's own part comes first, so that any change after it is noticed.
        parts = [f"(\n{on_host}\n)", "echo @@asked", with_site_commands(asking) if is_remote else ":", reading]
        first, _, text = self.on_host("\n".join(parts), 10 * _SECONDS).text.partition("@@asked\n")
        said, _, noted = f"{on_laptop}\n{text}".rpartition("@@records\n")
        rows, _, rest = said.rpartition("@@listed ")
        is_answered = rest.startswith("0\n")
        return Listing(
            rows=submission.read_jobs(self.session, scheduler, rows) if is_answered else [],
            records=job_records.read(noted),
            now=int(_value("now", noted) or 0),
            problem="" if is_answered else " ".join(last_lines(rows or rest, 3)) or "it said nothing",
            lacks_scheduler=rest.startswith("127\n"),
            real_root=_value("real", noted),
            untidy=re.findall(r"(?m)^@untidy .*/\.([^/]+)\.labstrap/untidy$", noted),
            further=rest,
            further_on_host=first,
        )


@contextlib.contextmanager
def on(session: Session, host: Host, library: str = "") -> Iterator[JobHost]:
    context = session.context()
    places = f"root={shlex.quote(project.synced_root(context))} runs={shlex.quote(project.records_folder(context))}"
    with kept_shell(host, f"{places}\n{LINES.text}{_REST.text}{library}") as shell:
        yield JobHost(session, schedulers.of(context), shell)


def _value(name: str, text: str) -> str:
    return "".join(re.findall(rf"(?m)^@{name} (.*)$", text))


def _output(reply: Reply) -> Output:
    return Output(reply.status, "\n".join(filter(None, [reply.text, reply.err])))
