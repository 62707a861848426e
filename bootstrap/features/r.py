"""The R library of a project that has a renv.lock, and the R that it is for."""

import re
from collections.abc import Iterator

from msgspec import structs

from bootstrap.features import project, python, storage, wrapping
from bootstrap.features.context import Context
from bootstrap.features.search_paths import require_searchable
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.python.imports import Imports
from bootstrap.resources.python.project_source import Source
from bootstrap.resources.python.r_library import RLibrary
from bootstrap.resources.python.r_runtime import RRuntime
from bootstrap.writer import digest

LIBRARY, _R, _PROOF = "r.library", "r.r", "r.packages_load"
_MODULE = re.compile(r"(?i)(.*/)?r(-bundle[\w-]*|-base|-project|-?stats|-?lang)?([/-]\d.*)?")
# The least that each takes, in megabytes and files. conda-forge's R comes with its compilers.
_R_ROOM, _LIBRARY_ROOM = (1800, 30_000), (50, 2_000)


def source(context: Context) -> Source | None:
    found = project.any_source(context)
    if not (found and found.project and found.project.r):
        return None
    return structs.replace(found, project=found.project.r)


def library_path(context: Context) -> str:
    """Empty if none is wanted. It has the name of the project's Python environment, so jobs hold on to both alike."""
    if context.answers.scheduler.in_pods or "r" in context.answers.items("skip") or not source(context):
        return ""
    return f"{libraries_folder(context)}/{python.env_folder_name(context)}"


def path_on_host(context: Context) -> str:
    """The same, unless it is of use only in the lab's container."""
    return "" if wrapping.is_wanted(context) else library_path(context)


def variables(context: Context) -> dict[str, str]:
    """What activation sets. renv's own start-up would choose a library in the project, and fetch itself."""
    if not (path := library_path(context)):
        return {}
    return {"R_LIBS": f"{path}/library", "R_LIBS_USER": f"{path}/library", "RENV_CONFIG_AUTOLOADER_ENABLED": "FALSE"}


def resources(context: Context) -> Iterator[Resource]:
    path, found = library_path(context), source(context)
    if not (path and found and found.project):
        return
    require_searchable("envs" if context.answers.text("envs") else "homes", path)
    inside, modules = wrapping.for_builds(context, libraries_folder(context), found.folder), python.modules(context)
    has_r = inside or any(map(_MODULE.fullmatch, modules))
    no_r, version = "" if has_r else found.choices.no_conda, ".".join(found.project.r_version.split(".")[:2])
    base = "" if has_r or no_r or not version else f"{libraries_folder(context)}/.r{version}"
    if base:
        # labstrap's installer needs a Python, which the host may lack.
        own = () if context.host.python_for_scripts() else ("python",)
        yield python.conda_base(
            context,
            id=context.id(_R),
            reason="R itself, as no module among your answers brings it",
            path=base,
            packages=(f"r-base={version}", "r-renv", *own),
            space=storage.space(context, *_R_ROOM, forbidden=tuple(context.profile.storage.no_conda_on)),
        )
    runtime = RRuntime(base=base, modules=wrapping.modules(context) if inside else modules, inside=inside)
    # A check starts no container, so it is the stamp that tells of another one.
    stamp = found.project.stamp + (digest(wrapping.identity(context).encode())[:8] if inside else "")
    yield RLibrary(
        **on_host(context.id(LIBRARY), f"The R library of {context.project}" if context.project else "Your R library"),
        path=path,
        needs=(context.id(_R), *project.needs(context), *wrapping.needs(context)),
        source=structs.replace(found, project=structs.replace(found.project, stamp=stamp)),
        runtime=runtime,
        mirror=context.answers.text("r_mirror"),
        no_r=no_r,
        space=storage.space(context, *_LIBRARY_ROOM, forbidden=()),
    )
    proof = on_host(context.id(_PROOF), "Proof that the R packages load")
    yield Imports(**proof, needs=(context.id(LIBRARY),), environment=path, r=runtime)


def libraries_folder(context: Context) -> str:
    return f"{python.environments_folder(context, for_conda=False)}/r-libraries"
