"""Keeping `setup` from changing the packages of a job that waits or runs."""

import os

from bootstrap import locations
from bootstrap.engine import job_host, live_jobs
from bootstrap.engine.session import Session
from bootstrap.resources.base import Finding, Resource, View
from bootstrap.resources.python.environment import Environment
from bootstrap.resources.python.pod_env import PodEnv
from bootstrap.transport.host import Host


def obstacle(session: Session, host: Host, resource: Resource, view: View) -> Finding | None:
    """What to report in place of a build, if a live job uses the environment."""
    if not isinstance(resource, Environment | PodEnv) or not resource.is_built(view):
        return None
    with job_host.on(session, host) as opened:
        live = live_jobs.of(opened, opened.list_jobs(with_past=False))
    name = resource.name if isinstance(resource, PodEnv) else os.path.basename(resource.path)
    source, project = resource.source, name.removeprefix("project-").partition("+")[0]
    is_projects = resource.id.startswith(f"projects.{project}.")
    users = live.using(name, project if is_projects else "")
    if source and not is_projects:
        users += [job for job in live.jobs if job.path and locations.lies_in(job.path, source.folder)]
    if not users:
        return None
    beside = f"To build a new one beside it, run in the project's folder: labstrap sync {view.setup}"
    later = f"When that has ended, run: {view.again}"
    next_step = f"{beside if is_projects else later}\nTo change it now all the same: {view.again} --in-place"
    return Finding("waiting", f"it was left as it is, since it is used by {live_jobs.named(users)}", next_step)
