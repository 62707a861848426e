"""labstrap logs"""

import click

from bootstrap.cli import candidates, options, running
from bootstrap.cli.job_commands import host_of
from bootstrap.jobs import overview
from bootstrap.jobs.following import Follower
from bootstrap.reports import job_text


@click.command("logs")
@options.setup_name
@click.argument("job_id", metavar="[ID]", required=False, shell_complete=candidates.complete_job_ids)
@click.option("-f", "--follow", is_flag=True, help="Go on until the job has ended.")
@click.option("-n", "--tail", type=click.IntRange(0), metavar="N", help="Begin with its last N lines, or each task's.")
@click.option("--resume", is_flag=True, help="Leave out what this laptop has shown of it already.")
@options.of_output
def command(name: str, job_id: str | None, follow: bool, tail: int | None, resume: bool, output_format: str) -> None:
    """Show a job's output, while it runs or afterwards. With no ID it is your latest; ID_N is an array's task."""
    gathered = bytearray()
    write = gathered.extend if output_format == "json" else running.write
    with host_of(name) as host:
        follower = Follower(host, overview.find(host, job_id), write, resume, tail)
        is_followed = follow and not follower.job.status.is_over
        if is_followed:
            with running.leaving(follower.job.status):
                follower.follow()
        else:
            follower.show()
        if output_format == "json":
            options.show_as(output_format, [], jobs=[follower.job.status], output=gathered.decode(errors="replace"))
        elif is_followed:
            running.say_ending(host, follower.job)
        else:
            host.session.dialogue.say(job_text.state(follower.job.status))
