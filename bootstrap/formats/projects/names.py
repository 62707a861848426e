"""The names of the files in which projects list their packages."""

import posixpath
import re

PYTHON_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")
CONDA_LOCK, RENV_LOCK = "conda-lock.yml", "renv.lock"
_PLATFORMS = ("linux-64", "linux-aarch64", "osx-arm64", "osx-64", "win-64")
EXPLICIT = [*(f"conda-{platform}.lock" for platform in _PLATFORMS), "spec-file.txt", "explicit.txt"]
CONDA = [f"{name}.{ending}" for name in ("environment", "env", "conda", "conda-env") for ending in ("yml", "yaml")]
_SECOND_BEST = ["environment-dev.yml", "environment-dev.yaml", "environment_dev.yml", "requirement.txt"]
PACKAGES = ("setup.py", "setup.cfg")
# The first that is there decides.
USUAL = [
    *("uv.lock", "pixi.toml", "pixi.lock", *PYTHON_LOCKS[1:], "Pipfile.lock", CONDA_LOCK, *EXPLICIT, *CONDA),
    *("pyproject.toml", "Pipfile", "requirements.txt", *_SECOND_BEST, *PACKAGES),
]
BESIDE = ("pyproject.toml", "pixi.toml", ".python-version", *PACKAGES, "pixi.lock", *PYTHON_LOCKS)

_IMAGE = "Build its image, and name that in the answer image or in the profile's jobs.wrap"
_JULIA = "Install them in a job: labstrap run NAME -- julia --project -e 'using Pkg; Pkg.instantiate()'"
_R = "In R on your laptop, run renv::init(), whose renv.lock labstrap restores"
_ELSE = "Install them with that file's own tool, in `labstrap shell`"
# The package files that labstrap does not install from, each with the way to get its packages.
FOREIGN = {
    **dict.fromkeys(("Project.toml", "Manifest.toml", "JuliaProject.toml", "REQUIRE"), _JULIA),
    **dict.fromkeys(("DESCRIPTION", "install.R", "packrat/packrat.lock", "rproject.toml"), _R),
    **dict.fromkeys(("Dockerfile", "Containerfile", "docker/Dockerfile", ".devcontainer/Dockerfile"), _IMAGE),
    **dict.fromkeys(("Singularity", "Singularity.def", "Apptainer", "apptainer.def", "container.def"), _IMAGE),
    **dict.fromkeys(("spack.yaml", "flake.nix", "default.nix", "shell.nix", "manifest.scm", "apt.txt"), _ELSE),
    **dict.fromkeys(("Cargo.toml", "go.mod", "package.json", "Gemfile", "pom.xml", "build.gradle"), _ELSE),
    **dict.fromkeys(("build.sbt", "stack.yaml", "conanfile.txt", "conanfile.py", "vcpkg.json", "fpm.toml"), _ELSE),
}
_FOR_AN_IMAGE = r"(Docker|Container)file([.-][^/]*)?|[^/]*[.][Dd]ockerfile"
_ANYWHERE = (
    r"(uv|poetry|pdm|renv)[.]lock|pylock[.]([^/]*[.])?toml|[^/]*conda-lock[.]ya?ml|Pipfile|setup[.]py",
    r"(pixi|pyproject|(Julia)?Project)[.]toml|environment[^/]*[.]ya?ml",
    r"([^/]*[_.-])?[Rr]equirements?([_.-][^/]*)?[.]txt|requirements/[^/]*[.]txt",
    _FOR_AN_IMAGE,
)
# The paths of package files in any folder, and the folders whose files are not the project's own. Both suit awk too.
PACKAGE_FILE = f"(^|/)({'|'.join(_ANYWHERE)})$"
PASSED_OVER = r"(^|/)(docs?|node_modules|site-packages|renv|[.]github)/"
# Files with other names are found by a line: a script's dependencies, conda's explicit list, and its environment file.
SEARCHED_FOLDERS, SEARCHED_ENDINGS = (".", "scripts"), (".py", ".txt", ".lock", ".yml", ".yaml")
TELLING_LINE = r"^(# /// script|@EXPLICIT|dependencies:)"

# A lock can be large, so only its checksum is fetched, and once each of what this matches. It suits `grep -E` too.
GIST = "|".join(
    [
        r"^\[\[packages\]\]|^(requires-python|extras|dependency-groups|default-groups) = .*|-cp3[0-9]+-cp3[0-9]+",
        r"^@EXPLICIT|://[^ #]*/(noarch|(linux|osx|win)-[a-z0-9_]+)/(python-[0-9]+\.[0-9]+)?|^ *- [^ :]+\.ya?ml",
        r'"R": *\{|"Version": *"[0-9]+\.[0-9]+\.[0-9]+"',
    ]
)
_LOCK = re.compile(r".*\.lock|pylock\..*toml|.*conda-lock\.ya?ml")


def is_lock(name: str) -> bool:
    return bool(_LOCK.fullmatch(posixpath.basename(name)))


def is_package_file(path: str) -> bool:
    return bool(re.search(PACKAGE_FILE, path)) and not re.search(PASSED_OVER, path)


def advice(path: str) -> str:
    """How to get the packages of a file that labstrap cannot install from; empty if it can."""
    name = posixpath.basename(path)
    return FOREIGN.get(path) or FOREIGN.get(name) or (_IMAGE if re.fullmatch(_FOR_AN_IMAGE, name) else "")


def gist(name: str, text: str) -> str:
    """What follows a lock's checksum. environments.sh makes the same on a host."""
    if posixpath.basename(name) in ("uv.lock", "pixi.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"):
        return ""
    return "".join(dict.fromkeys(f"\n{found[0]}" for found in re.finditer(GIST, text, re.MULTILINE)))
