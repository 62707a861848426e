"""What `sync` did, for a person to read."""

from collections.abc import Iterator

from bootstrap.engine.sync.sync_plan import Plan
from bootstrap.formats.diffs import printable
from bootstrap.formats.wording import counted, first_few
from bootstrap.projects.syncing import Outcome
from bootstrap.reports import as_text
from bootstrap.reports.style import paragraphs

_LISTED = 20


def headline(plan: Plan, target: str, dry_run: bool = False) -> str:
    if not (plan.to_send or plan.remove):
        return printable(f"Nothing to send to {target}.")
    sent, removed = ("Would send", "remove") if dry_run else ("Sent", "removed")
    removal = f", and {removed} {counted(len(plan.remove), 'file')} there" if plan.remove else ""
    return printable(f"{sent} {counted(len(plan.to_send), 'file')} to {target}{removal}.")


def arrangements(outcome: Outcome, dry_run: bool = False) -> Iterator[str]:
    """What was done so that nothing changes under a live job."""
    sent = outcome.sent
    if sent.reason:
        yield printable(
            f"This code {'would go' if dry_run else 'is'} in the side folder {outcome.path}, since {sent.reason}."
        )
    if sent.linked:
        yield printable(
            f"There, these folders are links into the project: {first_few(sent.linked, 6)}. "
            "A search from above them, as by rglob, os.walk or find, does not enter a link."
        )
    if outcome.new_environment:
        yield f"Its packages are in a new environment, since {outcome.new_environment}."


def summary(outcome: Outcome, target: str, dry_run: bool, verbose: bool) -> Iterator[str]:
    plan, report = outcome.sent.plan, outcome.report
    lines = [*(f"  + {path}" for path in plan.to_send), *(f"  - {path}" for path in plan.remove)]
    yield headline(plan, target, dry_run)
    yield from arrangements(outcome, dry_run)
    if verbose or dry_run:
        yield from map(printable, lines if verbose else lines[:_LISTED])
        yield from [f"  and {len(lines) - _LISTED} more; -v lists them"] if lines[_LISTED:] and not verbose else []
    if not dry_run and (verbose or any(result.changed for result in report.results)):
        yield from as_text.card(report, verbose)
    else:
        yield from as_text.findings([result for result in report.results if verbose or result.is_open], verbose)
    yield from paragraphs(report.notes if dry_run else [], 0)
