"""Installing with pip: where the site asks for it, in a conda environment, or where there is no uv."""

from __future__ import annotations

import contextlib
import glob
import re

from . import seeding
from .inspection import Package, write
from .job import Failure, Job, NeedsAdmin

_BUNDLED = """import ensurepip, sys, sysconfig
print(sysconfig.get_config_var("WHEEL_PKG_DIR") or ensurepip.__path__[0] + "/_bundled")
print(sys.version_info[1])"""
_SITE_PACKAGES = "import sysconfig; print(sysconfig.get_path('purelib'))"


def command(job: Job) -> list[str]:
    own, base = [job.python, "-m", "pip"], [job.step.get("python") or job.python, "-m", "pip", "--python", job.python]
    if job.succeeds([job.python, "-c", "import pip.__main__"]) or add_to(job):
        return own
    # Debian ships venv without the part that installs pip.
    if job.succeeds([*base, "--version"]):
        return base
    raise NeedsAdmin(f"{base[0]} has no pip; the package python3-venv provides it")


def add_to(job: Job) -> bool:
    """Give the environment the pip that comes with its Python. Returns whether it could."""
    wheels = bundled_wheels(job)
    if not wheels:
        return job.succeeds([job.python, "-m", "ensurepip", "--default-pip"])
    try:
        site_packages = job.run([job.python, "-c", _SITE_PACKAGES], quiet=True).splitlines()[-1]
    except Failure:
        return False
    for wheel in wheels:
        seeding.unpack(wheel, site_packages, job.python)
    return True


def bundled_wheels(job: Job) -> list[str]:
    """What ensurepip would install: that of the environment's Python, or else that of labstrap's private one."""
    for python in filter(None, (job.python, job.step.get("python"))):
        with contextlib.suppress(Failure):
            folder, version = job.run([python, "-c", _BUNDLED], quiet=True).splitlines()[-2:]
            names = ("pip", "setuptools") if int(version) < 12 else ("pip",)
            return [path for name in names for path in sorted(glob.glob(f"{glob.escape(folder)}/{name}-*.whl"))[-1:]]
    return []


def install(job: Job, words: list[str], cwd: str = "/") -> None:
    options = ["--disable-pip-version-check", "--no-input", "--retries", "2", "--progress-bar", "off"]
    options += ["--no-index"] if job.step.get("wheel_lookup") else []
    job.run([*command(job), "install", *options, *words], cwd, PIP_SRC=f"{job.path}/src")


def as_file(job: Job, text: str, name: str = "requirements.txt") -> str:
    """Lines that stand for a file in the project's folder. They stay out of argv, as they may hold a password."""
    # An installer looks for the files that they name beside the file itself.
    rooted = re.sub(r"(?m)^(-[rc]|--requirement|--constraint)[ =]*([^/ =][^:\n]*)$", r"\1 ${LABSTRAP_FOLDER}/\2", text)
    job.variables["LABSTRAP_FOLDER"] = job.folder
    write(f"{job.scratch}/{name}", rooted + "\n", 0o600)
    return f"{job.scratch}/{name}"


def wanted(job: Job) -> list[str]:
    """The words for the step's `requirements` and `packages`, and for a requirements file in its folder."""
    is_listed = job.step.get("format") == "requirements"
    files = [job.step["file"]] if is_listed else []
    files += [as_file(job, job.step["requirements"])] if job.step.get("requirements") else []
    packages = job.listed("packages")
    return [*(word for file in files for word in ("--requirement", file)), *(["--", *packages] if packages else [])]


def same_again(package: Package) -> str:
    """The requirement that brings back what is installed."""
    origin = package.origin()
    if not origin.get("url"):
        return f"{package.name}=={package.version}"
    vcs, inside = origin.get("vcs_info"), origin.get("subdirectory")
    url = f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}" if vcs else origin["url"]
    url += f"#subdirectory={inside}" if inside else ""
    return f"-e {url}" if origin.get("dir_info", {}).get("editable") else f"{package.name} @ {url}"
