"""A Python environment, and what it rests on: the member's own, or that of a synced project."""

import json
from collections.abc import Iterator
from typing import Any

from msgspec import structs

from bootstrap import locations
from bootstrap.facts import Interpreter, Newest, Project
from bootstrap.features import downloads, lab_variables, project, storage, wrapping
from bootstrap.features.context import Context
from bootstrap.features.search_paths import require_searchable
from bootstrap.formats import projects, quoting, requirements
from bootstrap.profiles.schema import Download
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.python.conda import USUAL_PYTHON, CondaBase, CondaEnv, PixiEnv
from bootstrap.resources.python.environment import Environment
from bootstrap.resources.python.imports import Imports
from bootstrap.resources.python.kernel import Kernel
from bootstrap.resources.python.project_source import Source
from bootstrap.resources.python.python_env import PythonEnv
from bootstrap.resources.storage.space import Space
from bootstrap.transport.login_shell import loading

ENVIRONMENT, IMPORTS = "python.env", "python.imports"
CONDA, PIXI, INTERPRETER = "python.conda", "python.pixi", "python.interpreter"
# The least that each takes, in megabytes and files, downloads included.
_CONDA_ROOM, _PYTHON_ROOM, _VENV_ROOM, _PACKAGES_ROOM = (700, 25_000), (400, 12_000), (20, 1_500), (100, 5_000)
_PIXI_ROOM = (200, 1_000)
_PRIVATE_VERSIONS = (USUAL_PYTHON, "3.13", "3.11", "3.10", "3.9", "3.8", "3.14", "3.7")
_BRINGS_A_KERNEL = {"ipykernel", "jupyter", "jupyterlab", "notebook"}
_VARIABLES = """for file in {folder}/*; do
  [ -f "$file" ] || continue
  case ${{file##*/}} in PATH) PATH=$(cat "$file"):$PATH ;; *) export "${{file##*/}}=$(cat "$file")" ;; esac
done"""


def files(context: Context) -> Project:
    """What the project's files ask for. With none, that is nothing."""
    source = project.source(context) if context.answers.holds("python") else None
    return (source.found if source and not is_left_to_pods(context) else None) or Project()


def is_left_to_pods(context: Context) -> bool:
    """Where jobs are pods, a project is built in one. A file that the answers name is built on the host as well."""
    is_named = context.answers.holds("env_file") and not context.project
    return context.answers.scheduler.has_home_on_share and context.answers.holds("pvc") and not is_named


def tool(context: Context, found: Project | None = None) -> str:
    """venv, conda or pixi. The project's files decide before the answer does."""
    found = found or files(context)
    if found.uses_conda and not project.choices(context.answers).no_conda:
        return found.format
    return "venv" if found.needs_uv else context.answers.text("python")


def uses_conda(context: Context) -> bool:
    return tool(context) in ("conda", "pixi")


def project_env_name(name: str, newest: Newest) -> str:
    """A project's cannot meet an environment that the member has made by hand."""
    return f"project-{name}{newest.environment}"


def env_folder_name(context: Context) -> str:
    if context.project:
        return project_env_name(context.project, context.host.newest_of(context.project))
    return context.answers.text("env_name")


def env_path(context: Context) -> str:
    """Empty if no environment is wanted for the host itself."""
    is_in_pods = context.profile.python.only_in_pods or (context.project and is_left_to_pods(context))
    is_wanted = context.answers.holds("python") and not is_in_pods and not wrapping.is_wanted(context)
    return f"{_folder(context)}/{env_folder_name(context)}" if is_wanted else ""


def path_in_container(context: Context) -> str:
    """The venv on top of the lab's container; empty if none is wanted. It is of no use to the host's own Python."""
    is_wanted = context.answers.holds("python") and wrapping.is_wanted(context)
    if not is_wanted or "python" in context.answers.items("skip"):
        return ""
    return f"{environments_folder(context, for_conda=False)}/in-container/{env_folder_name(context)}"


def conda_prefix(context: Context) -> str:
    # labstrap's own is on PATH once its module is loaded.
    found = context.host.conda
    return found if found and not found.endswith("/.conda-base") else f"{_folder(context)}/.conda-base"


def pixi_program(context: Context) -> str:
    found = context.host.pixi
    return found if found and "/.pixi-base/" not in found else f"{_folder(context)}/.pixi-base/bin/pixi"


def version(context: Context, found: Project | None = None) -> str:
    """The answer's, unless the project rules that out; else the one that the project names. It may be empty."""
    found, answered = found or files(context), context.answers.text("python_version")
    if found.format == "pixi" or (found.uses_conda and found.lock):
        return ""
    allowed = requirements.from_conda(found.python).removeprefix("python") if found.uses_conda else found.python
    if answered and (requirements.allows_python(allowed, answered) or (site_modules(context) and not found.uses_conda)):
        return answered
    return ""


def base_interpreter(context: Context) -> Interpreter | None:
    """Of those that the host has, the one for a venv."""
    found, host = files(context), context.host

    def of_host(wanted: str) -> Interpreter | None:
        return None if _own_release(context, wanted) else host.python(wanted)

    if wanted := version(context):
        return of_host(wanted)
    if found.pinned_python and (context.answers.holds("private_python") or host.python(found.pinned_python)):
        return of_host(found.pinned_python)
    candidates = (of_host(".".join(map(str, each.version))) for each in (*host.pythons, *host.searched_pythons))
    recent = (each for each in candidates if each and each.version >= (3, 8))
    return next((each for each in recent if requirements.allows_python(found.python, f"3.{each.version[1]}")), None)


def _own_release(context: Context, wanted: str) -> str:
    """The release for a private Python, such as 3.11.4, if a lock takes only some of that version's; else empty.

    The host's release is unknown. It is tried where any recent one would do, and for uv.lock, unless one is named.
    """
    found = files(context)
    if not (wanted and found.needs_uv and context.answers.holds("private_python")):
        return ""
    allowed = requirements.allowed_releases(found.python, wanted)
    if wanted in allowed and allowed[0].rpartition(".")[2] != "0":
        return wanted
    is_capped = allowed and not allowed[-1].endswith(f".{requirements.LAST_RELEASE}")
    return allowed[-1] if is_capped and found.lock != "uv.lock" else ""


def modules(context: Context) -> tuple[str, ...]:
    """What must be loaded before the environment is built or used."""
    if not context.answers.holds("python") or wrapping.is_wanted(context):
        return tuple(context.answers.items("modules"))
    base = site_modules(context)
    if not base and not uses_conda(context) and (found := base_interpreter(context)):
        base = found.module.split()
    return tuple(dict.fromkeys([*base, *context.answers.items("modules")]))


def site_modules(context: Context) -> list[str]:
    return [] if uses_conda(context) else [*filter(None, map(context.answers.filled, context.profile.python.modules))]


def variables_in_sh(context: Context) -> str:
    """Sets what the project's files say that activation sets; empty if that is nothing."""
    folder = quoting.sh(f"{env_path(context)}/.labstrap-variables")
    return _VARIABLES.format(folder=folder) if files(context).has_variables else ""


def resources(context: Context) -> Iterator[Resource]:
    if not env_path(context):
        return
    require_searchable("envs" if context.answers.text("envs") else "homes", env_path(context))
    *bases, environment = {"conda": _conda, "pixi": _pixi}.get(tool(context), _venv)(context)
    assert isinstance(environment, Environment)
    yield from (*bases, environment)
    if environment.packages or environment.project:
        yield Imports(
            **on_host(context.id(IMPORTS), "Proof that the packages import"),
            needs=(environment.id,),
            environment=environment.path,
            modules=environment.loaded_modules(),
            roots=tuple(environment.roots()),
        )
    yield _kernel(context)


def conda_base(context: Context, **keys: Any) -> CondaBase:
    build = pinned(context, "micromamba")
    urls = downloads.urls(context, build.url, build.mirror_paths) if build.url else ()
    if mirror := context.answers.text("conda_mirror"):
        # The archive is the channel's own, so it can be had where GitHub is closed.
        urls = (*(f"{mirror}/{path}" for path in build.mirror_paths), *urls)
    return CondaBase(place="remote", channel=_channel(context), urls=urls, sha256=build.sha256, **keys)


def pinned(context: Context, program: str) -> Download:
    """The build for the host's processor; an empty one if there is none."""
    platform = context.host.platform
    builds = {} if platform.startswith("darwin") else context.profile.downloads.get(program, {})
    return builds.get(platform.rpartition("-")[2], Download())


def _folder(context: Context) -> str:
    return environments_folder(context, uses_conda(context))


def environments_folder(context: Context, for_conda: bool) -> str:
    """On a share they are apart by platform, since other machines mount it too."""
    if context.answers.text("envs"):
        return f"{context.path(context.answers.text('envs'))}/{context.host.platform}"
    rules = context.profile.storage
    unfit = [*rules.purged, *(rules.no_conda_on if for_conda else [])]
    if context.member_folder and not any(
        locations.lies_in(context.member_folder, context.path(each)) for each in unfit
    ):
        return f"{context.member_folder}/envs/{context.host.platform}"
    # By the answer, so that a project's new file cannot move an environment.
    return context.path("~/.conda/envs" if context.answers.text("python") == "conda" else "~/.venvs")


def _space(context: Context, room: tuple[int, int], *, for_conda: bool) -> Space:
    return storage.space(context, *room, forbidden=tuple(context.profile.storage.no_conda_on) if for_conda else ())


def _common(context: Context, *needs: str) -> dict[str, Any]:
    has_project = not is_left_to_pods(context)
    return {
        "id": context.id(ENVIRONMENT),
        "place": "remote",
        "reason": f"The Python environment of {context.project}" if context.project else "Your Python environment",
        "path": env_path(context),
        "needs": (*needs, *(project.needs(context) if has_project else ())),
        "version": version(context),
        "packages": tuple(context.answers.items("packages")),
        "source": _with_notes(context) if has_project else None,
    }


def _with_notes(context: Context) -> Source | None:
    """A wish for a Python version that is not followed is named."""
    source, answered = project.source(context), context.answers.text("python_version")
    if not (source and (found := source.found)):
        return source
    notes = list(found.notes)
    if answered and not version(context) and context.answers.sources["python_version"] != "default":
        notes.append(f"the answer python_version is not used, since {found.file} decides that")
    base = base_interpreter(context)
    used = version(context) or (f"3.{base.version[1]}" if base else found.pinned_python)
    if found.pinned_python and not f"{used}.".startswith(f"{found.pinned_python}.") and found.format != "pipenv":
        notes.append(f".python-version asks for {found.pinned_python}, and the Python here is {used}")
    return structs.replace(source, project=structs.replace(found, notes=tuple(notes)))


def _channel(context: Context) -> str:
    return context.answers.text("conda_mirror") or projects.CHANNEL


def _conda(context: Context) -> Iterator[Resource]:
    prefix = conda_prefix(context)
    if prefix.endswith("/.conda-base"):
        room = (_CONDA_ROOM[0] + _PYTHON_ROOM[0], _CONDA_ROOM[1] + _PYTHON_ROOM[1])
        space = _space(context, room, for_conda=True)
        yield conda_base(context, id=CONDA, reason="conda itself", path=prefix, packages=("conda",), space=space)
    uv = pinned(context, "uv") if files(context).lock else Download()
    yield CondaEnv(
        **_common(context, CONDA),
        conda=prefix,
        channel=_channel(context),
        choices=project.choices_of(context),
        uv=uv.package,
        uv_sha256=uv.sha256,
        space=_space(context, _PYTHON_ROOM, for_conda=True),
    )


def _pixi(context: Context) -> Iterator[Resource]:
    program = pixi_program(context)
    if program != context.host.pixi or "/.pixi-base/" in program:
        yield conda_base(
            context,
            id=PIXI,
            reason="pixi itself",
            path=program.removesuffix("/bin/pixi"),
            packages=(pinned(context, "pixi").package or "pixi",),
            space=_space(context, _PIXI_ROOM, for_conda=True),
        )
    yield PixiEnv(**_common(context, PIXI), pixi=program, space=_space(context, _PYTHON_ROOM, for_conda=True))


def _venv(context: Context) -> Iterator[Resource]:
    answers, rules, listed = context.answers, context.profile.python, files(context)
    python = found.path if (found := base_interpreter(context)) else ""
    if found and found.lacks_pip and answers.holds("private_python") and (answers.text("packages") or listed.file):
        python = ""
    if site_modules(context) or not context.host.known:
        python = "python3"
    if not python and answers.holds("private_python"):
        allowed = (
            each for each in _PRIVATE_VERSIONS if listed.python and requirements.allows_python(listed.python, each)
        )
        wanted = version(context) or listed.pinned_python or next(allowed, "")
        wanted = _own_release(context, wanted) or wanted
        prefix, reason = f"{_folder(context)}/.python{wanted}", "A Python of your own, as the host has none that fits"
        space = _space(context, _PYTHON_ROOM, for_conda=True)
        yield conda_base(context, id=context.id(INTERPRETER), reason=reason, path=prefix, version=wanted, space=space)
        python = f"{prefix}/bin/python"
    uv, has_packages = pinned(context, "uv"), answers.text("packages") or listed.file
    yield PythonEnv(
        **_common(context, context.id(INTERPRETER)),
        python=python,
        modules=modules(context),
        tool=rules.tool,
        wheel_lookup=rules.wheel_lookup if answers.text("wheelhouse_only") != "no" else "",
        uv=uv.package,
        uv_sha256=uv.sha256,
        space=_space(context, _PACKAGES_ROOM if has_packages else _VENV_ROOM, for_conda=False),
    )


def _kernel(context: Context) -> Resource:
    name, environment = context.answers.text("env_name"), env_path(context)
    argv = [f"{environment}/bin/python", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    first = f"{variables}\n" if (variables := variables_in_sh(context)) else ""
    last = "".join(f" && {{ {line}; }}" for line in lab_variables.in_shell(context, "sh"))
    if modules(context) or first or last:
        argv = ["bash", "-lc", f'{first}{loading(modules(context))}{last} && exec "$@"', "kernel", *argv]
    spec = {
        "argv": argv,
        "display_name": f"Python ({name})",
        "language": "python",
        # Jupyter expands variables here, and reads $$ as a dollar sign.
        "env": {"PATH": environment.replace("$", "$$") + "/bin:${PATH}"},
    }
    listed = (*context.answers.items("packages"), *files(context).requirements, *files(context).conda)
    return Kernel(
        **on_host(context.id("python.kernel"), "A Jupyter kernel for the environment"),
        path=context.path(f"~/.local/share/jupyter/kernels/{name.lower()}/kernel.json"),
        needs=(context.id(ENVIRONMENT),),
        content=json.dumps(spec, indent=1) + "\n",
        environment=environment,
        is_expected=any(requirements.name_of(each) in _BRINGS_A_KERNEL for each in listed),
    )
