"""An R library, restored by renv from a project's renv.lock."""

from __future__ import annotations

import glob
import hashlib
import json
import os
import re
import shlex
from typing import Any

from . import r_code
from .builders import remove
from .inspection import IMPORTS, UNFINISHED, file_hash, read, read_json, write
from .step import R_MARK, Build, Failure

# The names under which locks know CRAN and its mirrors.
_CRAN = ("CRAN", "RSPM", "PPM", "P3M")
_PACKAGES, _SUMS = ".labstrap-r-packages", ".labstrap-r-sums"


def restore(build: Build) -> bool:
    """Returns whether anything has changed."""
    path, lock = build.path, _lock(build)
    before, loaded_before = read(f"{path}/{_PACKAGES}"), read_json(f"{path}/{IMPORTS}")
    write(f"{path}/{UNFINISHED}", "")
    _make_commands(build)
    said = re.search(r"labstrap-r=(\S+) (.*)", _r(build, r_code.WHICH, quiet=True))
    if not said:
        raise Failure("R did not tell its version")
    # Packages work only with the minor version, and the installation, that has built them.
    kind = f"{said[1].rpartition('.')[0]} {said[2]}"
    if read(f"{path}/{R_MARK}").partition("\n")[0] not in ("", kind):
        build.notice(f"The library was made by another R, so its packages are installed again for R {said[1]}.")
        remove(f"{path}/library")
    os.makedirs(f"{path}/library", exist_ok=True)
    mended = [name for name in build.listed("damaged") if re.fullmatch(r"\w[\w.]*", name)]
    for name in mended:
        build.say(f"Installing {name} again")
        remove(f"{path}/library/{name}")
    shared = f"{build.beside}/.renv/{hashlib.sha256(kind.encode()).hexdigest()[:12]}"
    build.say("Asking renv for the packages")
    _r(build, r_code.RESTORE, *_repositories(build, lock), quiet=False, **_for_renv(build, shared))
    build.say("Loading the packages")
    names = sorted(lock["Packages"])
    said_of = _r(build, r_code.LOAD, *names, quiet=True)
    results = dict.fromkeys(names, "R ended before it was loaded")
    results.update(re.findall(r"(?m)^labstrap-loaded (\S+) (.*)$", said_of))
    places = dict(re.findall(r"(?m)^labstrap-place (\S+) (.*)$", said_of))
    listed = "".join(_entry(build, name, lock["Packages"][name], places.get(name, "")) for name in names)
    for name, result in results.items():
        if result != "ok" and loaded_before.get(name) == "ok" and listed != before and not mended:
            raise Failure(f"after the update, {name} no longer loads: {result}")
    write(f"{path}/{_PACKAGES}", listed)
    write(f"{path}/{_SUMS}", _sums(path, names))
    write(f"{path}/{IMPORTS}", json.dumps(results))
    write(f"{path}/{R_MARK}", f"{kind}\n{said[1]}\n")
    write(f"{path}/.labstrap-env-file", f"{build.step.get('stamp', '')}\n")
    os.unlink(f"{path}/{UNFINISHED}")
    return bool(mended) or listed != before


def is_due(build: Build) -> bool:
    """Whether a package of the lock is not on record at its version, or has gone."""
    rows = [line.split() for line in read(f"{build.path}/{_PACKAGES}").splitlines()]
    found = {row[0]: row[1] for row in rows if row[2:] == ["-"] or os.path.isdir(f"{build.path}/library/{row[0]}")}
    try:
        return any(found.get(name) != each.get("Version") for name, each in _lock(build)["Packages"].items())
    except Failure:
        return True


def _lock(build: Build) -> Any:
    try:
        lock = json.loads(read(f"{build.folder}/{build.step['lock']}").lstrip("\ufeff"))
    except ValueError as error:
        raise Failure(f"renv.lock is not valid JSON: {error}. In R, renv::snapshot() writes it anew") from None
    packages = (lock.get("Packages") or {}) if isinstance(lock, dict) else None
    if not (isinstance(packages, dict) and all(isinstance(each, dict) for each in packages.values())):
        raise Failure("renv.lock has no table of packages. In R, renv::snapshot() writes it anew")
    return {**lock, "Packages": packages}


def _make_commands(build: Build) -> None:
    """Only R itself goes on the member's PATH. It needs the compilers that came with it."""
    remove(f"{build.path}/bin")
    for name in ("R", "Rscript") if build.step.get("r_base") else ():
        folder = shlex.quote(f"{build.step['r_base']}/bin")
        write(f"{build.path}/bin/{name}", f'#!/bin/sh\nPATH={folder}:"$PATH" exec {folder}/{name} "$@"\n', 0o755)


def _r(build: Build, code: str, *arguments: str, quiet: bool = False, **variables: str) -> str:
    """The variables are set by the code itself, since a container may start with none."""
    variables = {"LABSTRAP_LIBRARY": f"{build.path}/library", **variables}
    settings = ", ".join(f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in variables.items())
    words = ", ".join(json.dumps(each, ensure_ascii=False) for each in arguments)
    file = f"{build.scratch}/build.R"
    write(file, f"Sys.setenv({settings})\narguments <- c({words})\n{code}", 0o600)
    program = f"{build.path}/bin/Rscript" if build.step.get("r_base") else "Rscript"
    # The project's own start-up file would fetch another renv, and choose a library in the project.
    start = f'exec {build.step.get("inside", "")}"$@"'
    return build.run(["bash", "-c", start, "R", program, "--no-init-file", file], build.folder, quiet)


def _repositories(build: Build, lock: Any) -> list[str]:
    """Each as NAME=ADDRESS. The mirror takes CRAN's place, and the lab's own repositories stay."""
    named = {str(each.get("Name")): str(each.get("URL")) for each in lock.get("R", {}).get("Repositories") or ()}
    if build.step.get("r_mirror"):
        mirrored = [name for name in named if name.upper() in _CRAN] or ["CRAN"]
        named.update(dict.fromkeys(mirrored, build.step["r_mirror"]))
    return [f"{name}={address}" for name, address in named.items()]


def _for_renv(build: Build, shared: str) -> dict[str, str]:
    return {
        "LABSTRAP_LOCK": f"{build.folder}/{build.step['lock']}",
        "LABSTRAP_TOOLS": f"{shared}/tools",
        "RENV_PATHS_ROOT": shared,
        "RENV_PATHS_LIBRARY_STAGING": f"{build.scratch}/staging",
        # Copies, so that the library outlives the cache and cannot damage it.
        "RENV_CONFIG_CACHE_SYMLINKS": "FALSE",
        "RENV_CONFIG_SYSREQS_CHECK": "FALSE",
        "RENV_CONFIG_INSTALL_JOBS": "2",
        "RENV_WATCHDOG_ENABLED": "FALSE",
        "R_PROFILE_USER": os.devnull,
        "MAKEFLAGS": "-j2",
        "TMPDIR": build.scratch,
        # Posit's ready-made packages fit only the system's own R.
        **({"RENV_CONFIG_PPM_ENABLED": "FALSE"} if build.step.get("r_base") else {}),
    }


def _entry(build: Build, name: str, record: dict[str, Any], place: str) -> str:
    """A line for a check: the name, the version, and the files whose loss shows that the package is damaged."""
    wanted, (version, _, folder) = str(record.get("Version", "")), place.partition(" ")
    if version.replace("-", ".") != wanted.replace("-", "."):
        raise Failure(f"renv has ended well, but {name} is {version or 'not installed'}, and renv.lock says {wanted}")
    own = f"{build.path}/library/{name}"
    # One that comes with R itself has no files here.
    if os.path.realpath(folder) != os.path.realpath(own):
        return f"{name} {version} -\n"
    marks = ("NAMESPACE", "Meta/package.rds", f"R/{name}", f"R/{name}.rdb", f"libs/{name}.so")
    return " ".join([name, version, *(each for each in marks if os.path.exists(f"{own}/{each}"))]) + "\n"


def _sums(path: str, names: list[str]) -> str:
    """R keeps no checksums of what it has installed."""
    found = (each for name in names for each in glob.glob(f"{glob.escape(path)}/library/{name}/**", recursive=True))
    files = sorted(each for each in found if os.path.isfile(each) and "\n" not in each)
    return "".join(f"{file_hash(each)}  {os.path.relpath(each, path)}\n" for each in files)
