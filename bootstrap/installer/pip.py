"""Installing with pip: where the site asks for it, in a conda environment, or where there is no uv."""

from __future__ import annotations

import contextlib
import glob
import re

from . import seeding
from .inspection import Package, write
from .step import Build, Failure, NeedsAdmin

_BUNDLED = """import ensurepip, sys, sysconfig
print(sysconfig.get_config_var("WHEEL_PKG_DIR") or ensurepip.__path__[0] + "/_bundled")
print(sys.version_info[1])"""
_SITE_PACKAGES = "import sysconfig; print(sysconfig.get_path('purelib'))"


def command(build: Build) -> list[str]:
    own, base = (
        [build.python, "-m", "pip"],
        [build.step.get("python") or build.python, "-m", "pip", "--python", build.python],
    )
    if build.succeeds([build.python, "-c", "import pip.__main__"]) or add_to(build):
        return own
    # Debian ships venv without the part that installs pip.
    if build.succeeds([*base, "--version"]):
        return base
    raise NeedsAdmin(f"{base[0]} has no pip; the package python3-venv provides it")


def add_to(build: Build) -> bool:
    """Give the environment the pip that comes with its Python. Returns whether it could."""
    wheels = bundled_wheels(build)
    if not wheels:
        return build.succeeds([build.python, "-m", "ensurepip", "--default-pip"])
    try:
        site_packages = build.run([build.python, "-c", _SITE_PACKAGES], quiet=True).splitlines()[-1]
    except Failure:
        return False
    for wheel in wheels:
        seeding.unpack(wheel, site_packages, build.python)
    return True


def bundled_wheels(build: Build) -> list[str]:
    """What ensurepip would install: that of the environment's Python, or else that of labstrap's private one."""
    for python in filter(None, (build.python, build.step.get("python"))):
        with contextlib.suppress(Failure):
            folder, version = build.run([python, "-c", _BUNDLED], quiet=True).splitlines()[-2:]
            names = ("pip", "setuptools") if int(version) < 12 else ("pip",)
            return [path for name in names for path in sorted(glob.glob(f"{glob.escape(folder)}/{name}-*.whl"))[-1:]]
    return []


def install(build: Build, words: list[str], cwd: str = "/") -> None:
    options = ["--disable-pip-version-check", "--no-input", "--retries", "2", "--progress-bar", "off"]
    options += ["--no-index"] if build.step.get("wheel_lookup") else []
    build.run([*command(build), "install", *options, *words], cwd, PIP_SRC=f"{build.path}/src")


def as_file(build: Build, text: str, name: str = "requirements.txt") -> str:
    """Lines that stand for a file in the project's folder. They stay out of argv, as they may hold a password."""
    # An installer looks for the files that they name beside the file itself.
    rooted = re.sub(r"(?m)^(-[rc]|--requirement|--constraint)[ =]*([^/ =][^:\n]*)$", r"\1 ${LABSTRAP_FOLDER}/\2", text)
    build.variables["LABSTRAP_FOLDER"] = build.folder
    write(f"{build.scratch}/{name}", rooted + "\n", 0o600)
    return f"{build.scratch}/{name}"


def wanted(build: Build) -> list[str]:
    """The words for the step's `requirements` and `packages`, and for a requirements file in its folder."""
    is_listed = build.step.get("format") == "requirements" and not build.step.get("is_rewritten")
    files = [build.step["file"]] if is_listed else []
    files += [as_file(build, build.step["requirements"])] if build.step.get("requirements") else []
    packages = build.listed("packages")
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
