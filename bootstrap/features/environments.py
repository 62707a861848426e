"""All that a project's files can ask for: Python, on the host or in a container, and R; and what is left unused."""

from collections.abc import Iterator

from bootstrap.features import container_env, project, python, r, wrapping
from bootstrap.features.context import Context
from bootstrap.formats.projects import names
from bootstrap.formats.wording import first_few
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.notice import Notice

UNUSED = "python.package_files"


def resources(context: Context) -> Iterator[Resource]:
    """Those that a job on the host's own nodes runs in."""
    yield from for_python(context)
    yield from r.resources(context)


def for_python(context: Context) -> Iterator[Resource]:
    yield from python.resources(context)
    yield from container_env.resources(context)
    yield from _unused(context)


def _unused(context: Context) -> Iterator[Resource]:
    """Beside a file that is installed, the others are named with its environment."""
    source = project.any_source(context)
    if not (source and (found := source.project)):
        return
    is_in_pods = context.answers.scheduler.in_pods
    unused = [*([found.r.file] if found.r and is_in_pods else []), *found.unused]
    if not unused or (found.r and not is_in_pods) or (found.file and not found.r):
        return
    command = f"labstrap sync {context.name}" if context.project else context.again
    advice = names.advice(unused[0])
    if found.r:
        advice = "Where jobs are pods, R and its packages come from the image. Restore the lock when you build that"
    steps = [
        advice.replace("NAME", context.name) if advice else f"To install from it: {command} --set env_file={unused[0]}",
        *([] if found.file else [f"To go on without: {command} --set env_file=none"]),
    ]
    yield Notice(
        **on_host(context.id(UNUSED), f"The packages of {context.project or 'your project'}"),
        needs=project.needs(context),
        status="warning" if found.file or wrapping.is_wanted(context) else "waiting",
        detail=f"nothing is installed from {first_few(unused, 6)}",
        next_step="\n".join(steps),
    )
