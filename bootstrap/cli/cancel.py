"""labstrap cancel"""

import click

from bootstrap.cli import options
from bootstrap.cli.job_commands import host_of
from bootstrap.formats.diffs import printable
from bootstrap.jobs import cancelling, overview
from bootstrap.reports import job_text


@click.command("cancel")
@options.setup_name
@click.argument("job_ids", metavar="ID...", nargs=-1, required=True)
@options.verbose
def command(name: str, job_ids: tuple[str, ...]) -> None:
    """End a job and all its processes. What it has written stays. ID_N is one task of an array."""
    with host_of(name) as host:
        for job in [overview.find(host, each) for each in dict.fromkeys(job_ids)]:
            if job.status.is_over:
                click.echo(printable(f"Nothing to cancel. {job_text.state(job.status)}"))
            else:
                cancelling.cancel(host, job)
                click.echo(f"Cancelled job {job.status.id}.")
