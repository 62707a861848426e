"""The error for a host that cannot be reached, with the finding that a report would have."""

from bootstrap.errors import Refusal
from bootstrap.resources.base import Finding


class Unreachable(Exception):
    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.detail)
        self.finding = finding

    def as_refusal(self) -> Refusal:
        """Give the error for a command that cannot go on, with the exit code that a report would have."""
        refusal = Refusal(self.finding.detail, next_step=self.finding.next_step)
        refusal.exit_code = 4 if self.finding.status == "waiting" else 3
        return refusal
