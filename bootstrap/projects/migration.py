"""Closing the records of jobs that are over, and bringing what format 1 left on a host into today's layout.

A job of format 1 ran in a copy of the code of its own, in its record's folder, and moved its results at its end.
"""

import re
import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

from bootstrap.engine.job_host import JobHost
from bootstrap.engine.job_records import Record

if TYPE_CHECKING:
    from bootstrap.projects.folders import ProjectFolders

_MOVE_SECONDS = 1800
# Such a job's script holds the code for that move. Its last line would start the job, and is left out.
_MOVE_RESULTS = """eval "$(sed '$d' "$0")" >/dev/null; open_run "$key"; rmdir "$run/busy" 2>/dev/null
if [ -n "$project" ]; then publish last; else rm -f "$runs/open/$key"; fi"""


def has_own_copy(record: Record) -> bool:
    return "folder" not in record.about


def close_records(host: JobHost, records: Sequence[Record]) -> None:
    """A job that was killed could not close its own record, nor move the results out of a copy of its own."""
    said = host.on_host(closing(records), _MOVE_SECONDS).text if records else ""
    for line in re.findall(r"(?m)^labstrap: .*", said):
        host.session.dialogue.say(line)


def closing(records: Sequence[Record]) -> str:
    """The script for that. A record with a copy stays open until the copy is gone, so that `pull` looks there."""
    return "\n".join(
        f'sh -c {shlex.quote(_MOVE_RESULTS)} "$runs/{record.key}/job.sh"'
        if has_own_copy(record)
        else f'rm -f "$runs/open/{record.key}"'
        for record in records
    )


def linking_earlier_data(folders: "ProjectFolders") -> list[str]:
    """Where projects now lie on scratch, the data that was pushed to their earlier folder stays in reach by links."""
    earlier = f"{folders.host.session.context().work_folder}/synced"
    own, name = folders.path(folders.name), folders.name
    if own == f"{earlier}/{name}":
        return []
    arguments = [
        own,
        folders.path(f".{name}.sent"),
        f"{earlier}/{name}",
        f"{earlier}/.{name}.sent",
        f"{earlier}/{name}",
    ]
    return [f"link_from {shlex.join(arguments)} >/dev/null", f"chmod go-rwx {shlex.quote(earlier)} 2>/dev/null"]
