"""The steps of `labstrap show`."""

from collections.abc import Sequence

from bootstrap.cli import options
from bootstrap.cli.job_commands import host_of
from bootstrap.jobs import details, differences
from bootstrap.reports import job_details_text, job_differences_text


def show(name: str, wanted: Sequence[str | None], files: Sequence[str], output_format: str) -> None:
    """Show one job, or compare two. `files` are those of the wanted that are saved on the laptop."""
    verbose = options.is_verbose()
    is_whole = verbose or output_format == "json" or len(wanted) > 1
    saved = {word: differences.saved(word) for word in wanted if word and word in files}
    jobs, patch = [saved[word] for word in files], ""
    if len(files) < len(wanted):
        with host_of(name) as host:
            jobs = [saved.get(word or "") or details.of_id(host, word, is_whole).details for word in wanted]
            patch = details.edits_between(host, *jobs) if len(jobs) > 1 else ""
    if len(jobs) == 1:
        options.show_as(output_format, job_details_text.whole(jobs[0], verbose), show=jobs[0])
        return
    compared = differences.between(*jobs)
    compared.patch = patch
    lines = job_differences_text.compared((wanted[0] or "", wanted[1] or ""), (jobs[0], jobs[1]), compared, verbose)
    options.show_as(output_format, lines, jobs=[each.job for each in jobs], comparison=compared)
