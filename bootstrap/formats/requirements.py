"""Python package requirements: splitting a list of them, and judging them against what is installed."""

import re

_NAME = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?")
# A comma separates two requirements unless it is inside [extras] or starts another version clause.
_SEPARATOR = re.compile(r",(?![^\[]*\])(?!\s*[<>=!~])")


def split(text: str) -> list[str]:
    return [part.strip() for part in _SEPARATOR.split(text) if part.strip()]


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def problem(requirement: str) -> str:
    if _NAME.fullmatch(requirement):
        return ""
    from packaging.requirements import InvalidRequirement, Requirement

    try:
        Requirement(requirement)
    except InvalidRequirement:
        return f"'{requirement}' is not a package requirement, such as numpy or numpy>=1.26 (separate them by commas)"
    return ""


def name_of(requirement: str) -> str:
    return canonical(re.split(r"[^\w.-]", requirement)[0])


def installed_from(names: list[str]) -> dict[str, str]:
    """Versions by package, from the names of *.dist-info and *.egg-info folders and of conda-meta/*.json files."""
    forms = (r"conda-meta/(.+)-([^-]+)-[^-]+\.json", r"([^-]+)-([^-]+).*\.(?:dist|egg)-info")
    found = (re.fullmatch(form, name) for form in forms for name in names)
    return {canonical(match[1]): match[2] for match in found if match}


def unmet(requirement: str, installed: dict[str, str]) -> str:
    """Why the requirement is not met; empty if it is."""
    if _NAME.fullmatch(requirement):
        return "" if canonical(requirement) in installed else f"{requirement} is not installed"
    from packaging.requirements import Requirement
    from packaging.version import InvalidVersion

    wanted = Requirement(requirement)
    version = installed.get(canonical(wanted.name))
    if version is None:
        # Only the host's own pip can say whether a marker applies there.
        return "" if wanted.marker else f"{wanted.name} is not installed"
    try:
        matches = wanted.specifier.contains(version, prereleases=True)
    except InvalidVersion:
        matches = not wanted.specifier
    return "" if matches or wanted.marker else f"{wanted.name} is {version}, wanted {wanted.specifier}"
