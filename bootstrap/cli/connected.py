"""For commands that use a setup's connection: reporting its loss, and running an overdue check over it."""

import contextlib
from collections.abc import Collection, Iterator

from bootstrap.cli import check_reports, options
from bootstrap.engine import check
from bootstrap.engine.hosts import Hosts
from bootstrap.errors import Refusal
from bootstrap.login.unreachable import Unreachable
from bootstrap.timers import settings
from bootstrap.transport.host import HostLost


@contextlib.contextmanager
def connected(hosts: Hosts, checks: bool = True) -> Iterator[None]:
    """Leaves the connection open, after using it for a check if one is overdue."""
    try:
        yield
        if checks:
            check_if_overdue(hosts)
    except Unreachable as error:
        raise error.as_refusal() from None
    except HostLost as error:
        next_step = f"Run the command again. If it fails again, run: labstrap doctor {hosts.setup.name}"
        refusal = Refusal(f"lost the host: {error}", next_step=next_step)
        refusal.exit_code = 3
        raise refusal from None
    finally:
        hosts.close(keep_open=True, keep_folders=True)


def check_if_overdue(hosts: Hosts, undone: Collection[str] = ()) -> None:
    report = check.overdue_check(hosts, _interval(), undone)
    if report and any(result.is_open for result in report.results):
        hosts.dialogue.rest()
        options.show([check_reports.render([report], "text")], err=True)


def _interval() -> int:
    with contextlib.suppress(Refusal):
        if schedule := settings.load():
            return schedule.minutes
    return settings.DAY
