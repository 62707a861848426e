"""What `show` says of two jobs."""

import difflib
from collections.abc import Iterator

from bootstrap.formats.diffs import printable
from bootstrap.jobs.details import Details
from bootstrap.jobs.differences import SUBJECTS, Difference, Differences
from bootstrap.reports import job_text
from bootstrap.reports.style import paint, wrapped

# How much is shown without -v.
_DIFFERENCES, _PATCH_LINES = 15, 40


def compared(
    labels: tuple[str, str], jobs: tuple[Details, Details], found: Differences, verbose: bool
) -> Iterator[str]:
    for label, details in zip(labels, jobs, strict=True):
        file = f"{label}: " if label != details.job.id else ""
        yield from wrapped(file + job_text.state(details.job), 0)
    for subject in SUBJECTS:
        own = [each for each in found.differences if each.subject == subject]
        if own:
            yield from ["", paint(f"{subject.capitalize()}, from {labels[0]} to {labels[1]}", "bold")]
        for each in own if verbose else own[:_DIFFERENCES]:
            yield from _difference(each)
        if own[_DIFFERENCES:] and not verbose:
            yield f"  and {len(own) - _DIFFERENCES} more; -v lists all"
        if subject == "code" and found.patch:
            yield from _patch(found.patch, verbose)
    differing = {each.subject for each in found.differences}
    same = [subject for subject in SUBJECTS if subject not in differing and subject not in found.unknown]
    yield ""
    yield from wrapped(f"The same in both: {', '.join(same)}.", 0) if same else []
    if found.unknown:
        yield from wrapped(f"Not compared, as it is masked or not on record: {', '.join(found.unknown)}.", 0)


def _difference(difference: Difference) -> list[str]:
    name, first, second = difference.name, difference.first, difference.second
    if name.startswith("./"):
        kind = "added" if first is None else "deleted" if second is None else "changed"
        return [printable(f"  {name[2:]} ({kind})")]
    if name in ("command", "script", "sweep"):
        lines = difflib.unified_diff((first or "").splitlines(), (second or "").splitlines(), n=0)
        return [f"  {name}:", *(printable(f"    {line[0]} {line[1:]}") for line in [*lines][2:] if line[0] != "@")]
    return wrapped(f"{name}: {first or 'none'} -> {second or 'none'}", 2)


def _patch(patch: str, verbose: bool) -> list[str]:
    lines = [line for line in printable(patch).splitlines() if not line.startswith(("diff --git ", "index "))]
    if verbose or len(lines) <= _PATCH_LINES:
        return ["", *(f"  {line}" for line in lines)]
    return ["  -v shows the lines that differ."]
