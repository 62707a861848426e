"""Python package requirements: splitting a list of them, and judging them against what is installed."""

import functools
import importlib
import re
import threading

_NAME = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?")
_USUAL = re.compile(rf"{_NAME.pattern}(?:[<>=!]=\d+(?:\.\d+)*)?", re.ASCII)
# A comma separates two requirements unless it is inside [extras] or starts another version clause.
_SEPARATOR = re.compile(r",(?![^\[]*\])(?!\s*[<>=!~])")
# No version of Python gets this many releases.
LAST_RELEASE = 40


def warm_up() -> None:
    """Import the library that judges them while the caller waits for the network."""
    threading.Thread(target=importlib.import_module, args=["packaging.requirements"]).start()


def split(text: str) -> list[str]:
    return [part.strip() for part in _SEPARATOR.split(text) if part.strip()]


def canonical(name: str) -> str:
    """Normalise a package's name. `packaging.utils` would do it, but takes longer to import than a check takes."""
    return re.sub(r"[-_.]+", "-", name).lower()


def problem(requirement: str) -> str:
    if _USUAL.fullmatch(requirement):
        return ""
    from packaging.requirements import InvalidRequirement, Requirement

    try:
        Requirement(requirement)
    except InvalidRequirement:
        return f"'{requirement}' is not a package requirement, such as numpy or numpy>=1.26 (separate them by commas)"
    return ""


def name_of(requirement: str) -> str:
    return canonical(re.split(r"[^\w.-]", requirement.rpartition("::")[2])[0])


def from_conda(spec: str) -> str:
    """As far as pip's notation can say the same; else the bare name."""
    spec = spec.rpartition("::")[2]
    if "://" in spec:
        return spec.rpartition("/")[2].rsplit("-", 2)[0]
    match = re.fullmatch(r"([\w.-]+)\s*(==|=|)\s*(\d[\w.]*?)\.?\*?(?:[= ]\S*)?", spec)
    if match and (match[2] or " " in spec):
        exact = match[2] == "==" and "*" not in spec
        spec = f"{match[1]}=={match[3]}{'' if exact else '.*'}"
    return spec if not problem(spec) and "[" not in spec else re.split(r"[^\w.-]", spec)[0]


def allows_python(specifier: str, version: str) -> bool:
    """Whether some release of a version such as 3.11 will do."""
    return not specifier or bool(allowed_releases(specifier, version))


@functools.cache
def allowed_releases(specifier: str, version: str) -> tuple[str, ...]:
    """Those releases of a version such as 3.11 that will do, the oldest first. A bar separates alternatives."""
    releases = [".".join([*version.split(".")[:2], str(number)]) for number in range(LAST_RELEASE + 1)]
    if not specifier:
        return tuple(releases)
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        alternatives = [SpecifierSet(each) for each in specifier.split("|")]
    except InvalidSpecifier:
        # The installer will say what is wrong with it.
        return tuple(releases)
    return tuple(each for each in releases if any(alternative.contains(each) for alternative in alternatives))


def installed_from(names: list[str]) -> dict[str, str]:
    """Versions by package, from the names of *.dist-info and *.egg-info folders."""
    found = (re.fullmatch(r"([^-/]+)-([^-]+).*\.(?:dist|egg)-info", name) for name in names)
    return {canonical(match[1]): match[2] for match in found if match}


def unmet(requirement: str, installed: dict[str, str]) -> str:
    """Why the requirement is not met; empty if it is."""
    if re.fullmatch(r"[\w.-]+", requirement):
        return "" if canonical(requirement) in installed else f"{requirement} is not installed"
    from packaging.requirements import Requirement
    from packaging.version import InvalidVersion, Version

    wanted = Requirement(requirement)
    version = installed.get(canonical(wanted.name))
    if version is None:
        # Only the host's own pip can say whether a marker applies there.
        return "" if wanted.marker else f"{wanted.name} is not installed"
    try:
        matches = wanted.specifier.contains(Version(version), prereleases=True)
    except InvalidVersion:
        # conda's versions, such as 1.1.1w, are beyond pip's notation.
        matches = True
    return "" if matches or wanted.marker else f"{wanted.name} is {version}, wanted {wanted.specifier}"
