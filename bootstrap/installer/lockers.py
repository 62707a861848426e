"""Fetching the tools that read their own locks. Each gets a small environment beside the member's."""

from __future__ import annotations

import contextlib
import copy
import fcntl
import hashlib
import os
import shutil
import sys

from .builders import remove
from .inspection import read, write
from .step import Build, Failure
from .venvs import Venv

# No exact versions, since a host with an older Python needs an older release. PDM does not run with hishel 2.
_PACKAGES = {
    "poetry": ["poetry>=1.8,<3", "poetry-plugin-export<2"],
    "pdm": ["pdm>=2.20,<3", "hishel<2"],
    "pipenv": ["pipenv>=2023"],
    "conda-lock": ["conda-lock>=2.5,<5"],
}
_RECENT = (3, 11)


def program(build: Build, settings: dict[str, str], name: str) -> str:
    """The host's own serves only where none can be fetched, since it may be old or lack a plugin."""
    python = _recent_python(build)
    wanted = " ".join([os.path.realpath(python), *_PACKAGES[name]])
    folder = f"{build.beside}/.tools/{name}-{hashlib.sha256(os.fsencode(wanted)).hexdigest()[:8]}"
    with open(f"{build.beside}/.locks/.tool-{name}", "w") as lock:
        with contextlib.suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX)
        if read(f"{folder}/.labstrap-tool") == wanted and build.succeeds([f"{folder}/bin/python", "-c", ""]):
            return f"{folder}/bin/{name}"
        try:
            _install(build, settings, name, folder, python)
        except Failure as reason:
            remove(folder)
            own = shutil.which(name, path=f"{build.variables.get('PATH', '')}:{os.path.expanduser('~/.local/bin')}")
            if own:
                return own
            lack = f"only {name} can read {build.step.get('lock') or build.step['file']}, and the host has none"
            raise Failure(f"{lack}. Install it in ~/.local/bin there. Fetching it failed:\n{reason}") from None
        write(f"{folder}/.labstrap-tool", wanted)
    return f"{folder}/bin/{name}"


def _recent_python(build: Build) -> str:
    """The installer's own, unless it is too old for today's tools and there is a newer one."""
    conda = f"{os.path.expanduser(build.step['conda'])}/bin/python" if build.step.get("conda") else ""
    other = os.path.realpath(conda or build.python)
    is_newer = f"import sys; sys.exit(sys.version_info[:2] <= {sys.version_info[:2]})"
    return other if sys.version_info < _RECENT and build.succeeds([other, "-c", is_newer]) else sys.executable


def _install(build: Build, settings: dict[str, str], name: str, folder: str, python: str) -> None:
    build.say(f"Fetching {name}, which reads the project's files")
    remove(folder)
    own = copy.copy(build)
    own.path, own.python, own.folder = folder, f"{folder}/bin/python", build.scratch
    own.variables = {
        key: value for key, value in build.variables.items() if key not in ("PYTHONPATH", "EBPYTHONPREFIXES")
    }
    own.step = {key: build.step[key] for key in ("uv", "uv_sha256") if key in build.step}
    own.step.update(python=python, packages=_PACKAGES[name])
    builder = Venv(own, settings)
    builder.create()
    builder.install([])
