"""Changing a few hosts at a time, so that a bad change stops before it has reached them all."""

from bootstrap.engine.apply import HostRun
from bootstrap.formats.wording import first_few
from bootstrap.resources.base import Finding


class Batches:
    def __init__(self, runs: list[HostRun], size: int) -> None:
        """A size of 0 puts all hosts in one batch."""
        self._size = size or len(runs)
        self._all, self._later = runs, list(runs)
        self.current: list[HostRun] = []

    @property
    def count(self) -> int:
        return -(-len(self._all) // self._size)

    def advance(self) -> bool:
        """Go on to the next hosts that have work, and tell whether there are any."""
        waiting = [run for run in self._later if run.comparison.actionable()]
        if unhealthy := [run.session.host_label for run in self.current if _is_unhealthy(run)]:
            for run in waiting:
                _hold_back(run, unhealthy)
            # What the roster takes away is still taken away there.
            self.current, self._later = waiting, []
        elif self._size >= len(self._all):
            self.current, self._later = self._later, []
        else:
            self.current = waiting[: self._size]
            self._later = [run for run in self._later if run not in self.current]
        return bool(self.current)


def _is_unhealthy(run: HostRun) -> bool:
    """Tell whether the host was lost, or one of this run's steps has failed or done harm there."""
    failed = (run.comparison.findings.get(name) for name in run.attempts)
    has_failed = any(finding and finding.status in ("drift", "unknown") for finding in failed)
    is_lost = run.session.was_reached and run.session.host is None
    return is_lost or has_failed or any(each.status != "warning" for each in run.session.verdicts.values())


def _hold_back(run: HostRun, unhealthy: list[str]) -> None:
    names = first_few(unhealthy)
    detail = f"this machine was left as it was, since the changes went wrong on {names}"
    finding = Finding(
        "waiting", detail, f"First solve what went wrong on {names}, then run: {run.session.again}", fault="held_back"
    )
    run.attempts |= {resource.id: finding for resource in run.comparison.actionable() if resource.place == "remote"}
    run.comparison.judged_again()
