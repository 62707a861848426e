"""The member's Python environment, and what it rests on."""

import json
from collections.abc import Iterator
from typing import Any

from bootstrap import locations
from bootstrap.errors import Refusal
from bootstrap.features import downloads, git, storage
from bootstrap.features.context import Context
from bootstrap.features.search_paths import require_searchable
from bootstrap.formats import env_files, requirements
from bootstrap.resources.base import Resource
from bootstrap.resources.conda import CondaBase, CondaEnv
from bootstrap.resources.ground import Ground
from bootstrap.resources.kernel import Kernel
from bootstrap.resources.python_env import PythonEnv
from bootstrap.transport.login_shell import loading

ENVIRONMENT, CONDA, INTERPRETER = "python.env", "python.conda", "python.interpreter"
# The least that each takes, in megabytes and files, downloads included.
_CONDA_ROOM, _PYTHON_ROOM, _VENV_ROOM, _PACKAGES_ROOM = (700, 25_000), (400, 12_000), (20, 1_500), (100, 5_000)
_BRINGS_A_KERNEL = {"ipykernel", "jupyter", "jupyterlab", "notebook"}


def uses_conda(context: Context) -> bool:
    return context.answers.text("python") == "conda"


def env_path(context: Context) -> str:
    """Empty if no environment is wanted."""
    is_wanted = context.answers.holds("python") and not context.profile.python.only_in_pods
    return f"{_folder(context)}/{context.answers.text('env_name')}" if is_wanted else ""


def conda_prefix(context: Context) -> str:
    # labstrap's own is on PATH once its module is loaded.
    found = context.host.conda
    return found if found and not found.endswith("/.conda-base") else f"{_folder(context)}/.conda-base"


def modules(context: Context) -> tuple[str, ...]:
    """What must be loaded before the environment is built or used."""
    answers, base = context.answers, site_modules(context)
    if not base and not uses_conda(context) and (found := context.host.python(answers.text("python_version"))):
        base = found.module.split()
    return tuple(dict.fromkeys([*base, *answers.items("modules")]))


def resources(context: Context) -> Iterator[Resource]:
    if not env_path(context):
        return
    require_searchable("envs" if context.answers.text("envs") else "homes", env_path(context))
    yield from _conda(context) if uses_conda(context) else _venv(context)
    yield _kernel(context)


def site_modules(context: Context) -> list[str]:
    return [] if uses_conda(context) else [*filter(None, map(context.answers.filled, context.profile.python.modules))]


def _folder(context: Context) -> str:
    """On a share they are apart by platform, since other machines mount it too."""
    if context.answers.text("envs"):
        return f"{context.path(context.answers.text('envs'))}/{context.host.platform}"
    rules = context.profile.storage
    unfit = [*rules.purged, *(rules.no_conda_on if uses_conda(context) else [])]
    if context.member_folder and not any(
        locations.lies_in(context.member_folder, context.path(each)) for each in unfit
    ):
        return f"{context.member_folder}/envs/{context.host.platform}"
    return context.path("~/.conda/envs" if uses_conda(context) else "~/.venvs")


def _ground(context: Context, room: tuple[int, int], *, for_conda: bool) -> Ground:
    return storage.ground(context, *room, forbidden=tuple(context.profile.storage.no_conda_on) if for_conda else ())


def _common(context: Context, *needs: str) -> dict[str, Any]:
    answers = context.answers
    name = answers.text("env_file").rpartition("/./")[2]
    if env_files.is_for_conda(name) and not uses_conda(context):
        raise Refusal(f"env_file: {name} is for conda", next_step="Name a requirements.txt, or add --set python=conda.")
    in_clone = f"{git.clone_path(context)}/{name}" if name and name[0] not in "/~" and answers.text("repo") else ""
    if name and not in_clone and context.laptop.env_text is None:
        raise Refusal(f"env_file: {answers.text('env_file')} cannot be read", next_step="Check the path.")
    return {
        "id": ENVIRONMENT,
        "place": "remote",
        "reason": "Your Python environment",
        "path": env_path(context),
        "needs": (*needs, *([git.CLONE] if in_clone else [])),
        "version": answers.text("python_version"),
        "packages": tuple(answers.items("packages")),
        "env_file": name,
        "in_clone": in_clone,
        "env_text": context.laptop.env_text,
    }


def conda_base(context: Context, **keys: Any) -> CondaBase:
    builds, platform = context.profile.downloads.get("micromamba", {}), context.host.platform
    build = None if platform.startswith("darwin") else builds.get(platform.rpartition("-")[2])
    return CondaBase(
        place="remote",
        channel=_channel(context),
        urls=downloads.urls(context, build.url, build.mirror_paths) if build else (),
        sha256=build.sha256 if build else "",
        **keys,
    )


def _channel(context: Context) -> str:
    return context.answers.text("conda_mirror") or env_files.CHANNEL


def _conda(context: Context) -> Iterator[Resource]:
    prefix = conda_prefix(context)
    if prefix != context.host.conda or prefix.endswith("/.conda-base"):
        room = (_CONDA_ROOM[0] + _PYTHON_ROOM[0], _CONDA_ROOM[1] + _PYTHON_ROOM[1])
        reason = "conda, from conda-forge only"
        yield conda_base(
            context,
            id=CONDA,
            reason=reason,
            path=prefix,
            packages=("conda",),
            ground=_ground(context, room, for_conda=True),
        )
    yield CondaEnv(
        **_common(context, CONDA),
        conda=prefix,
        channel=_channel(context),
        ground=_ground(context, _PYTHON_ROOM, for_conda=True),
    )


def _venv(context: Context) -> Iterator[Resource]:
    answers, rules = context.answers, context.profile.python
    version, found = answers.text("python_version"), context.host.python(answers.text("python_version"))
    python = found.path if found else ""
    if site_modules(context) or not context.host.known:
        python = "python3"
    if not python and answers.holds("private_python"):
        prefix, reason = f"{_folder(context)}/.python{version}", "A Python of your own, as the host has none that fits"
        yield conda_base(
            context,
            id=INTERPRETER,
            reason=reason,
            path=prefix,
            version=version,
            ground=_ground(context, _PYTHON_ROOM, for_conda=True),
        )
        python = f"{prefix}/bin/python"
    has_packages = answers.text("packages") or answers.text("env_file")
    yield PythonEnv(
        **_common(context, INTERPRETER),
        python=python,
        modules=modules(context),
        tool=rules.tool,
        wheel_lookup=rules.wheel_lookup if answers.text("wheelhouse_only") != "no" else "",
        ground=_ground(context, _PACKAGES_ROOM if has_packages else _VENV_ROOM, for_conda=False),
    )


def _kernel(context: Context) -> Resource:
    name, environment = context.answers.text("env_name"), env_path(context)
    argv = [f"{environment}/bin/python", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    if modules(context):
        argv = ["bash", "-lc", f'{loading(modules(context))} && exec "$@"', "kernel", *argv]
    spec = {
        "argv": argv,
        "display_name": f"Python ({name})",
        "language": "python",
        # Jupyter expands variables here, and reads $$ as a dollar sign.
        "env": {"PATH": environment.replace("$", "$$") + "/bin:${PATH}"},
    }
    return Kernel(
        id="python.kernel",
        place="remote",
        reason="A Jupyter kernel for the environment",
        path=context.path(f"~/.local/share/jupyter/kernels/{name.lower()}/kernel.json"),
        needs=(ENVIRONMENT,),
        content=json.dumps(spec, indent=1) + "\n",
        environment=environment,
        is_expected=any(requirements.name_of(each) in _BRINGS_A_KERNEL for each in context.answers.items("packages")),
    )
