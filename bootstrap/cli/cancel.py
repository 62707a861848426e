"""labstrap cancel"""

import click
from msgspec import structs

from bootstrap.cli import candidates, options
from bootstrap.cli.job_commands import host_of
from bootstrap.engine.job_host import JobHost
from bootstrap.errors import Refusal, Stopped
from bootstrap.formats.diffs import printable
from bootstrap.formats.wording import counted, first_few
from bootstrap.jobs import cancelling, overview
from bootstrap.jobs.overview import Found
from bootstrap.jobs.status import Status
from bootstrap.reports import job_text


@click.command("cancel")
@options.setup_name
@click.argument("job_ids", metavar="[ID]...", nargs=-1, shell_complete=candidates.complete_job_ids)
@click.option("-a", "--all", "is_all", is_flag=True, help="End all your jobs there, however they were submitted.")
@click.option("-y", "--yes", is_flag=True, help="With --all, do not ask first.")
@options.of_output
def command(name: str, job_ids: tuple[str, ...], is_all: bool, yes: bool, output_format: str) -> None:
    """End a job and all its processes. What it has written stays. ID_N is one task of an array."""
    if is_all == bool(job_ids):
        raise click.UsageError("give either the id of a job, as `labstrap queue` shows it, or --all")
    with host_of(name, yes) as host:
        jobs = _all(host) if is_all else [overview.find(host, each) for each in dict.fromkeys(job_ids)]
        endings, problems = [], list[str]()
        for job in jobs:
            try:
                line, ending = _cancelled(host, job)
            except Stopped as failure:
                # The others need not go on because of this one.
                problems += failure.problems
                next_step = failure.next_step
                continue
            endings.append(ending)
            options.show([line], err=output_format == "json")
    if problems:
        raise Stopped(*problems, next_step=next_step)
    if output_format == "json" or not jobs:
        options.show_as(output_format, [f"Nothing to cancel. No job of yours waits or runs on {name}."], jobs=endings)


def _cancelled(host: JobHost, job: Found) -> tuple[str, Status]:
    """Cancel a job. Returns what to say, and its state now."""
    if job.status.is_over:
        return printable(f"Nothing to cancel. {job_text.state(job.status)}"), job.status
    cancelling.cancel(host, job)
    ending = structs.replace(job.status, state="cancelled", reason="", seconds_left=None)
    return f"Cancelled job {job.status.id}.", ending


def _all(host: JobHost) -> list[Found]:
    """List the live jobs, the newest first, so that none starts in the room that an older one has left."""
    jobs, dialogue = cancelling.live(host)[::-1], host.session.dialogue
    named = first_few([f"{job.status.id} ({job.status.name})" for job in reversed(jobs)], 10)
    if jobs and not dialogue.allows(printable(f"Cancel {counted(len(jobs), 'job')}: {named}?")):
        raise Refusal(f"not confirmed, so these go on: {named}", next_step="To cancel them unasked, add --yes.")
    return jobs
