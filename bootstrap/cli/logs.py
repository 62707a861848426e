"""labstrap logs"""

import click

from bootstrap.cli import options, running
from bootstrap.cli.job_commands import host_of
from bootstrap.jobs import overview
from bootstrap.jobs.following import Follower
from bootstrap.reports import job_text


@click.command("logs")
@options.setup_name
@click.argument("job_id", metavar="[ID]", required=False)
@click.option("-f", "--follow", is_flag=True, help="Go on until the job has ended.")
@click.option("--resume", is_flag=True, help="Leave out what this laptop has shown of it already.")
@options.verbose
def command(name: str, job_id: str | None, follow: bool, resume: bool) -> None:
    """Show a job's output, while it runs or afterwards. With no ID it is your latest; ID_N is an array's task."""
    with host_of(name) as host:
        follower = Follower(host, overview.find(host, job_id), running.write, resume)
        if follow and not follower.job.status.is_over:
            with running.leaving(follower.job.status):
                follower.follow()
        else:
            follower.show()
        host.session.dialogue.say(job_text.state(follower.job.status))
