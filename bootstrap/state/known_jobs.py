"""The ids of the jobs that this laptop has submitted or seen listed, so that Tab can offer them with no login."""

import contextlib
import json
from collections.abc import Mapping
from pathlib import Path

from bootstrap import locations
from bootstrap.writer import LeftAlone

_MOST = 50


def of(setup: str) -> dict[str, str]:
    """Give each job's name by its id, the oldest first."""
    with contextlib.suppress(OSError, ValueError, TypeError):
        return dict(json.loads(_file(setup).read_bytes()))
    return {}


def note(setup: str, jobs: Mapping[str, str]) -> None:
    """Remember these jobs, which come the oldest first, as the latest."""
    from bootstrap.state import store

    earlier = [(job, name) for job, name in of(setup).items() if job not in jobs]
    # Neither a full disk nor another command that writes at the same moment may stop this one.
    with contextlib.suppress(OSError, LeftAlone):
        store.write_private(_file(setup), json.dumps(dict([*earlier, *jobs.items()][-_MOST:])).encode())


def _file(setup: str) -> Path:
    return locations.sent_directory() / setup / "jobs.json"
