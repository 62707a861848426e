"""Lists that `pip freeze` or `conda env export` has written on another system."""

import re

from bootstrap.formats import requirements
from bootstrap.formats.projects.reading import Unusable
from bootstrap.formats.wording import first_few

SYSTEMS = {"win": "Windows", "osx": "a Mac"}
# Parts of those systems, for which Linux has its own or needs none.
_OF_CONDA = {
    "Windows": r"vc|vc\d+[_-]runtime|vcomp\d+|vs20\d\d[_-].*|ucrt|m2w?(64)?-.*|msys2-.*|mingw.*|libwinpthread|icc[_-]rt"
    r"|winpty|win[_-]inet[_-]pton|wincertstore|pywin32.*|pywinpty|pyreadline3?|(console|powershell)[_-]shortcut",
    "a Mac": r"libcxx(abi)?|appnope|pyobjc.*|python\.app|appscript|.*[_-]osx-(64|arm64)|cctools|ld64|tapi|sigtool"
    r"|libgfortran5?|llvm-openmp|tensorflow-deps",
}
_SURE_SIGNS = {"Windows": r"vc|vs20\d\d-runtime|ucrt|pywin32", "a Mac": r"appnope|python-app|pyobjc-core"}
_PLACES = {"Windows": r"[A-Za-z]:[\\/]", "a Mac": r"/Users/|/opt/homebrew/|/usr/local/Caskroom/"}
_PINNED = re.compile(r"([\w.:/-]+)==?([\w.!+]+)(=\S+)?")
# Packages for Windows or a Mac alone, and one that Ubuntu's pip has listed although it does not exist.
_NOT_ON_LINUX = re.compile(
    r"(?i)(pywin32|pypiwin32|pywinpty|windows[_-]curses|appscript|pyobjc[\w-]*)==[\w.]+|pkg[_-]resources==0\.0\.0"
)
# Where conda's makers have built a package, or where Poetry keeps its downloads. Both hold only published packages.
_PUBLISHED = re.compile(r"_\d{13}/|/conda-bld/|/feedstock_root/|/croot/|/pypoetry/(Cache/)?artifacts/")
_ELSEWHERE = re.compile(r"/*[A-Za-z](:|%3A)/|/*(Users|private|var/folders)/")
_ADDRESSED = re.compile(r"([\w.-]+) *@ *file:(\S+)")
REFREEZE = "Where it was made, run this and bring the new file: pip list --format=freeze >requirements.txt"


def system_of(specs: list[str], prefix: str) -> str:
    """The other system on which an environment file was exported; empty for Linux, and for one written by hand."""
    pinned = {requirements.name_of(each): found for each in specs if (found := _PINNED.fullmatch(each))}
    for system, place in _PLACES.items():
        if pinned and (re.match(place, prefix) or any(re.fullmatch(_SURE_SIGNS[system], each) for each in pinned)):
            return system
    is_macs = "libcxx" in pinned and pinned["libcxx"][3] and not any(each.startswith("libgcc") for each in pinned)
    return "a Mac" if is_macs else ""


def for_linux(specs: list[str], system: str) -> tuple[list[str], tuple[str, ...]]:
    """The same packages at the same versions, and what to say about that."""
    if not system:
        return specs, ()
    kept, dropped = [], []
    for spec in specs:
        pinned = _PINNED.fullmatch(spec)
        if pinned and re.fullmatch(_OF_CONDA[system], pinned[1].rpartition("::")[2]):
            dropped.append(pinned[1])
        else:
            kept.append(f"{pinned[1]}=={pinned[2]}" if pinned and pinned[3] and "*" not in spec else spec)
    if kept == specs:
        return specs, ()
    without = f", without that system's own {first_few(dropped, 6)}" if dropped else ""
    return kept, (f"it was exported on {system}, so its packages are installed by name and version{without}",)


def installable(text: str) -> tuple[str, tuple[str, ...]]:
    """Lines for pip, without what only the system that froze them has; and what to say about that."""
    lines, renamed, dropped, lost = [], [], [], []
    for line in text.splitlines(keepends=True):
        addressed = _ADDRESSED.fullmatch(line.strip())
        if _NOT_ON_LINUX.fullmatch(line.strip()):
            dropped.append(requirements.name_of(line))
        elif not (addressed and (_PUBLISHED.search(addressed[2]) or _ELSEWHERE.match(addressed[2]))):
            lines.append(line)
        elif _PUBLISHED.search(addressed[2]) and (version := _version_in(addressed[2], addressed[1])):
            renamed.append(addressed[1])
            lines.append(f"{addressed[1]}=={version}\n")
        else:
            lost.append(addressed[1])
    if lost:
        problem = (
            f"it was frozen on another machine, and gives a path there instead of a version for {first_few(lost, 4)}"
        )
        raise Unusable(
            f"{problem}. Write those lines as NAME==VERSION or NAME. Or, {REFREEZE[0].lower()}{REFREEZE[1:]}"
        )
    notes = [
        *(
            [f"installed by name and version, not from another machine's files: {first_few(renamed, 6)}"]
            * bool(renamed)
        ),
        *([f"left out, since Linux has no such package: {first_few(dropped, 6)}"] * bool(dropped)),
    ]
    return "".join(lines), tuple(notes)


def _version_in(address: str, name: str) -> str:
    archive = re.search(r"/([\w.-]+?)-(\d[\w.!]*?)(-[^/]*\.whl|\.tar\.gz)(#.*)?$", address)
    return archive[2] if archive and requirements.canonical(archive[1]) == requirements.canonical(name) else ""
