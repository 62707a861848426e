"""The job schedulers. Each has a module here and a row in `SCHEDULERS`, or else is described by the profile."""

import importlib

from bootstrap.errors import Refusal
from bootstrap.features.context import Context
from bootstrap.profiles.scheduler_kinds import SCHEDULERS
from bootstrap.schedulers.base import Scheduler
from bootstrap.schedulers.request import Request

_NO_JOB = Request("job")


def of(context: Context, request: Request = _NO_JOB) -> Scheduler:
    """Give the setup's scheduler, for one job. With none, jobs are processes on the host."""
    name = context.answers.text("scheduler")
    if not context.answers.holds("scheduler"):
        module = "direct"
    elif name in SCHEDULERS:
        module = name
    elif name in context.profile.schedulers:
        module = "described"
    else:
        raise Refusal(f"labstrap knows no scheduler '{name}'", next_step=f"Choose one of: {', '.join(SCHEDULERS)}")
    scheduler: type[Scheduler] = importlib.import_module(f"{__name__}.{module}").SCHEDULER
    return scheduler(context, request)
