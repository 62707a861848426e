"""A folder of Singularity or Apptainer images, and a container as the environment."""

import json
import posixpath
import shlex
from collections.abc import Iterator

from bootstrap.features import modules, python, r, wrapping
from bootstrap.features.context import Context
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.containers.image import Image
from bootstrap.resources.files.directory import Directory
from bootstrap.resources.files.file import File

_ENTER_VENV = 'PATH=$VIRTUAL_ENV/bin:$PATH exec "$@"'
_KERNEL = 'exec "$(command -v python || command -v python3)" -m ipykernel_launcher -f "$0"'


def folder(context: Context) -> str:
    """Empty if none is wanted."""
    named = context.answers.text("containers") or ("~/containers" if context.profile.images else "")
    return context.path(named) if named else ""


def wrap(context: Context) -> str:
    """Shell that runs a command in the container and its environments. It ends in a space, or is empty for none."""
    venv, library = python.path_in_container(context), r.library_path(context) if wrapping.is_wanted(context) else ""
    words = wrapping.words(context, *map(posixpath.dirname, (venv, library)))
    # They are set inside, since a container may start with none of the variables from outside.
    variables = ({"VIRTUAL_ENV": venv} if venv else {}) | (r.variables(context) if library else {})
    setting = f"env {shlex.join(f'{name}={value}' for name, value in variables.items())} " if variables else ""
    return words + setting + (f"sh -c {shlex.quote(_ENTER_VENV)} sh " if venv else "")


def _kernel(context: Context) -> Resource:
    name = context.answers.text("env_name")
    start = f'exec {wrap(context)}sh -c {shlex.quote(_KERNEL)} "$1"'
    argv = ["bash", "-lc", "\n".join([*modules.spelled_out(context), start]), "kernel", "{connection_file}"]
    return File(
        **on_host("containers.kernel", "A Jupyter kernel that starts the container's Python"),
        path=context.path(f"~/.local/share/jupyter/kernels/{name.lower()}/kernel.json"),
        content=json.dumps({"argv": argv, "display_name": f"Python ({name})", "language": "python"}, indent=1) + "\n",
    )


def resources(context: Context) -> Iterator[Resource]:
    if folder(context):
        yield Directory(**on_host("containers.folder", "The folder for container images"), path=folder(context))
    for name, image in context.profile.images.items():
        yield Image(
            **on_host(f"containers.image.{name}", f"The container image {name}"),
            path=f"{folder(context)}/{name}.sif",
            pull=image.pull,
            definition=image.definition,
            modules=tuple(image.modules),
            in_job=image.in_job,
        )
    # A wrap that starts a job's step needs a job around it, which a notebook server need not have.
    if wrap(context) and not wrap(context).startswith("srun "):
        yield _kernel(context)
