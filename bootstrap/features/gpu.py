"""A machine's NVIDIA cards: the driver's packages, the loaded driver, and the proof that each card computes."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bootstrap.features.context import Context
from bootstrap.profiles.machine_schema import Gpu
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.machine.gpu import GpuDriver, GpuPackages, GpuProof
from bootstrap.resources.notice import Notice

DRIVER, PACKAGES, PROOF = "machine.gpu", "machine.gpu.packages", "machine.gpu.proof"
_LATEST = "latest"


def resources(context: Context, base_packages: str) -> Iterator[Resource]:
    assert context.lab
    wanted = context.profile.machine.gpu
    if not wanted.driver:
        yield GpuDriver(**on_host(DRIVER, "The GPU driver"))
        return
    heading = on_host(PACKAGES, "The GPU driver's packages, held at their version")
    try:
        yield GpuPackages(**heading, needs=(base_packages,), **_recipe(wanted, context.host.platform))
    except LookupError as problem:
        next_step = "Change machine.gpu in the profile, or install the driver with a role."
        yield Notice(**heading, status="waiting", detail=str(problem), next_step=next_step)
    yield GpuDriver(**on_host(DRIVER, "The GPU driver"), needs=(PACKAGES,), is_managed=True)
    members = (each.user for each in context.lab.members if each.status == "active" and each.user != context.user)
    user = next(members, "nobody")
    yield GpuProof(**on_host(PROOF, "Each GPU computes"), needs=(DRIVER, f"members.{user}.account"), user=user)


@functools.cache
def _recipes() -> Any:
    import yaml

    return yaml.safe_load(Path(__file__).with_name("gpu_drivers.yml").read_text())


def _recipe(wanted: Gpu, platform: str) -> dict[str, Any]:
    """Give the fields of the packages' resource. Raises LookupError with the reason if there is no recipe."""
    system, _, processor = platform.rpartition("-")
    recipe = next((each for name, each in _recipes()[wanted.source].items() if re.match(name, system)), None)
    if recipe is None:
        raise LookupError(
            f"labstrap does not know how to install the driver on {system} from the source {wanted.source}"
        )
    branch = "" if wanted.driver.lower() == _LATEST else wanted.driver
    if recipe.get("needs_branch") and not branch:
        raise LookupError(f"the packages of {system} are named after a branch, so machine.gpu.driver must be one")
    recipe = recipe | ({} if branch else recipe.get("latest", {}))
    recipe |= recipe.get("toolkit", {}) if wanted.container_toolkit else {}
    words = {
        **{name: wanted.mirror.rstrip("/") or address for name, address in _recipes()["addresses"].items()},
        "branch": branch,
        "release": re.sub(r"^(rocky|almalinux|centos|ol)", "rhel", system).replace(".", ""),
        "processor": {"aarch64": "sbsa"}.get(processor, processor),
        "debian_processor": {"aarch64": "arm64", "x86_64": "amd64"}.get(processor, processor),
    }

    def filled(entry: str | list[str]) -> str:
        text = entry if isinstance(entry, str) else entry[wanted.kernel_module == "proprietary"]
        return text.format(**words) if branch or "{branch}" not in text else ""

    toolkit = ["nvidia-container-toolkit"] if wanted.container_toolkit else []
    return {
        "branch": branch,
        "first": tuple(filter(None, map(filled, recipe["first"]))),
        "packages": (*map(filled, recipe["packages"]), *toolkit),
        **{key: filled(recipe.get(key, "")) for key in ("repository", "key", "stream")},
    }
