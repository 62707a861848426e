"""Having conda and pixi pick builds for the jobs' GPUs. By themselves they look at the machine that they run on."""

from __future__ import annotations

import os

from .inspection import Package, read, write
from .step import Build, Failure

VARIABLE = "CONDA_OVERRIDE_CUDA"
# It holds the answer, if there was one, and on a second line the version that was built for.
_RECORD = ".labstrap-cuda"


def override(build: Build) -> dict[str, str]:
    """The variable that tells them, where they would not see it themselves."""
    answer = build.step.get("cuda")
    if answer:
        return {VARIABLE: "" if answer == "none" else answer}
    # A driver on the login node is the best sign of the jobs' own.
    is_known = VARIABLE in build.variables or os.path.exists("/proc/driver/nvidia/version")
    if is_known or not build.step.get("likely_cuda") or not (build.step.get("has_gpus") or _may_have_gpus(build)):
        return {}
    return {VARIABLE: build.step["likely_cuda"]}


def _may_have_gpus(build: Build) -> bool:
    """Only Slurm is asked. Builds for a GPU run without one too, so a wrong yes costs no more than room."""
    try:
        resources = build.run(["timeout", "20", "sinfo", "--all", "--noheader", "--format=%G"], quiet=True)
    except Failure:
        return True
    return "gpu" in resources or not resources


def has_changed(build: Build, variables: dict[str, str]) -> bool:
    return read(f"{build.path}/{_RECORD}").partition("\n")[2] != variables.get(VARIABLE, "")


def is_variant(package: Package) -> bool:
    """Whether it is one of several builds that differ in their use of a GPU."""
    built = os.path.basename(package.record).rpartition("-")[2]
    return package.name == "cuda-version" or any(word in built for word in ("cpu", "cuda", "gpu"))


def record(build: Build, variables: dict[str, str], packages: dict[str, Package]) -> None:
    version, is_news = variables.get(VARIABLE, ""), has_changed(build, variables)
    write(f"{build.path}/{_RECORD}", f"{build.step.get('cuda') or ''}\n{version}")
    is_used = any("cuda" in os.path.basename(each.record) for each in packages.values() if each.manager == "conda")
    if is_news and version and is_used and not (build.step.get("cuda") or build.step.get("lock")):
        build.notice(
            f"Packages for GPUs were picked for a driver of CUDA {version.partition('.')[0]}. "
            "If the jobs have another, or no GPU, say so with --set cuda=VERSION or --set cuda=none."
        )
