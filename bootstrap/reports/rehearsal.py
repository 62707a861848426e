"""The steps of `profile test`, for the terminal and the page."""

from collections.abc import Iterator

from bootstrap.reports.as_text import findings
from bootstrap.reports.style import paint, status, wrapped
from bootstrap.resources.base import LEFT_OUT
from bootstrap.results import Report, Result, exit_code

_DETAIL = 11


def text(report: Report, verbose: bool) -> Iterator[str]:
    verdicts = {0: "works", 1: "fails", 3: "could not be tried", 4: "would wait for somebody"}
    yield f"{paint(report.setup, 'bold')}: a first day {verdicts[exit_code(report.results)]}."
    for step in _steps(report):
        yield f"  {status(step.status)} {step.reason}  {paint(_time(step), 'dim') if _time(step) else ''}".rstrip()
        # A failure is shown as in a check, without its heading.
        yield from list(findings([step], verbose))[1:] if step.is_open else wrapped(step.detail, _DETAIL)
    if rest := [result for result in report.results if result.fault == LEFT_OUT and result.seconds is None]:
        yield paint("Not rehearsed", "bold")
        for result in rest:
            yield from wrapped(f"- {result.id}: {result.detail}", 2)


def boards(report: Report) -> dict[str, list[dict[str, str]]]:
    steps = [{"step": each.reason, "result": each.status, "time": _time(each)} for each in _steps(report)]
    rest = [{"what": each.id, "why": each.detail} for each in report.results if each.fault == LEFT_OUT]
    return {"Steps": steps, "Not rehearsed": rest}


def _steps(report: Report) -> list[Result]:
    return [result for result in report.results if result.seconds is not None or result.blocked_by]


def _time(step: Result) -> str:
    return "" if step.seconds is None else f"{step.seconds:.1f} s"
