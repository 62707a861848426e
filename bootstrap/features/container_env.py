"""A venv on top of the lab's container, with the container's Python and its packages."""

import json
import posixpath
import shlex
from collections.abc import Iterator

from bootstrap.features import lab, project, python, wrapping
from bootstrap.features.context import Context
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.lab_command import LabCommand
from bootstrap.resources.python.container_env import ContainerEnv
from bootstrap.transport.login_shell import keeping_stdin, loading
from bootstrap.writer import digest

_PYTHON = """python=$(command -v python || command -v python3) && exec "$python" "$@"
echo "error: the container has no Python. Name another in jobs.wrap, or answer python=none"; exit 1"""


def resources(context: Context) -> Iterator[Resource]:
    if not (path := python.path_in_container(context)):
        return
    source, packages, uv = project.source(context), context.answers.items("packages"), python.pinned(context, "uv")
    found, (folder, name) = source.found if source else None, posixpath.split(path)
    inside = wrapping.for_builds(context, folder, source.folder if source else "")
    start = f'{loading(wrapping.modules(context))} && exec {inside}sh -c {shlex.quote(_PYTHON)} python "$@"'
    # A command of the lab's may be what makes the container.
    commands = [each.id for each in lab.resources(context) if isinstance(each, LabCommand) and each.place == "remote"]
    what = f"The Python environment of {context.project}" if context.project else "Your Python environment"
    yield ContainerEnv(
        **on_host(context.id("python.in_container"), f"{what}, in the container"),
        path=path,
        needs=(*project.needs(context), *wrapping.needs(context), *([] if context.project else commands)),
        home_pattern="/",
        folder=folder,
        name=name,
        packages=tuple(packages),
        source=source,
        stamp=digest(repr((packages, found.stamp if found else "", wrapping.identity(context))).encode())[:16],
        step=json.dumps({"path": path, "uv": uv.package, "uv_sha256": uv.sha256}),
        launch=f"{keeping_stdin(start)} python",
    )
