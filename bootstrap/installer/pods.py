"""What an environment that is built in a pod leaves for its jobs, and for a login node that may start no Python."""

from __future__ import annotations

import os
import shlex

from . import inspection, pip
from .step import Build


def add_kernel(build: Build) -> None:
    name = build.step["kernel"]
    if not build.succeeds([build.python, "-c", "import ipykernel"]):
        pip.install(build, ["ipykernel"])
    build.run(
        [build.python, "-m", "ipykernel", "install", "--user", "--name", name, "--display-name", f"Python ({name})"]
    )


def leave_lists(build: Build, variables: dict[str, str]) -> None:
    """Each line starts with a package's record, and holds only while that is there."""
    path, packages = build.path, inspection.installed(build.path)
    manifest = inspection.read_json(f"{path}/{inspection.MANIFEST}")
    needed = manifest["needed"].values()
    # Debian changes files of pip's without changing its record.
    sums, changed = [], inspection.mismatches(path, {"pip:pip"}).get("pip:pip", {})
    for name, owners in inspection.owners(packages).items():
        key, digest = next(iter(owners.items()))
        if digest and all(owners.values()) and name not in manifest["accepted"]:
            # Of two packages that bring one file, the later one has won.
            is_as_found = len(owners) > 1 or (key == "pip:pip" and name not in changed)
            digest = inspection.file_hash(f"{path}/{name}") if is_as_found else digest
            sums.append(f"{packages[key].record} {digest}  {name}")
    lists = {
        "installed": [each["record"] for each in needed if each["record"].endswith(".dist-info")],
        "marks": [f"{each['record']} {mark}" for each in needed for mark in each["marks"]],
        "sums": sums,
    }
    for name, lines in lists.items():
        inspection.write(f"{path}/.labstrap-{name}", "".join(f"{line}\n" for line in lines))
    own = {"CONDA_PREFIX" if os.path.isdir(f"{path}/conda-meta") else "VIRTUAL_ENV": path, **variables}
    front = ":".join(filter(None, (own.pop("PATH", ""), f"{path}/bin")))
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in own.items())
    inspection.write(f"{path}/.labstrap-activate", f'{exports}export PATH={shlex.quote(front)}:"$PATH"\n', 0o600)
    inspection.write(f"{path}/.labstrap-run", f'. {shlex.quote(path)}/.labstrap-activate && exec "$@"\n')
    inspection.write(f"{path}/.labstrap-stamp", f"{build.step['in_pod']}\n")
