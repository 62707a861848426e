"""The job schedulers. Each has a module here, named in `SCHEDULERS`, or else is described by the profile."""

import importlib

from bootstrap.errors import Refusal
from bootstrap.features.context import Context
from bootstrap.profiles.job_schema import SCHEDULERS
from bootstrap.schedulers.base import Scheduler
from bootstrap.schedulers.job_limits import Request
from bootstrap.schedulers.machine import Machine

_NO_JOB = Request("job")


def of(context: Context, request: Request = _NO_JOB, workspace: str = "") -> Scheduler:
    """The setup's scheduler, for one job. With none, jobs are processes on the machine."""
    if not context.answers.holds("scheduler"):
        return Machine(context, request, workspace)
    if (name := context.answers.text("scheduler")) not in SCHEDULERS and name in context.profile.schedulers:
        from bootstrap.schedulers.described import Described

        return Described(context, request, workspace)
    if name not in SCHEDULERS:
        raise Refusal(f"labstrap knows no scheduler '{name}'", next_step=f"Choose one of: {', '.join(SCHEDULERS)}")
    kind: type[Scheduler] = importlib.import_module(f"{__name__}.{name}").SCHEDULER
    return kind(context, request, workspace)
