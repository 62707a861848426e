"""The files in which a project says what it needs. Their own tools install them; they are read here only to plan."""

import posixpath
import re

from msgspec import structs

from bootstrap.facts import Choices, Format, Project
from bootstrap.formats.projects import names
from bootstrap.formats.projects.names import USUAL as USUAL
from bootstrap.formats.projects.reading import Files, Reading, Unusable
from bootstrap.formats.wording import first_few
from bootstrap.writer import digest

CHANNEL = "conda-forge"
_ENDINGS = (".txt", ".in", ".yml", ".yaml", ".py", ".lock")


def is_known(name: str) -> bool:
    return name.lower().endswith(_ENDINGS) or names.is_lock(name) or posixpath.basename(name) in USUAL


def to_fetch(choices: Choices) -> list[str]:
    """The files to read first. The result's `reads` then names any further ones."""
    beside = [posixpath.join(posixpath.dirname(choices.file), each) for each in names.BESIDE]
    return list(dict.fromkeys([*([choices.file] if choices.file else USUAL), *beside, names.RENV_LOCK]))


def read(texts: dict[str, str], choices: Choices) -> Reading:
    """`texts` holds the files that exist, by their path from the project's folder.

    A lock's text is its checksum and gist, and a script's is its block of dependencies. A file that was only noticed
    has no text.
    """
    files = Files(texts)
    is_for_r = posixpath.basename(choices.file) == names.RENV_LOCK
    chosen = Reading(Project()) if is_for_r else _for_python(files, _candidates(texts, choices), choices)
    project, lock = chosen.project, choices.file if is_for_r else names.RENV_LOCK
    r = _read_one(files, lock, choices) if lock in texts else None
    known = {*USUAL, *names.BESIDE} - {*names.EXPLICIT}
    known |= {*project.reads, project.file, lock, *(["DESCRIPTION"] if r else [])}
    # The packages in a project's subfolders are mostly installed through its own list.
    parts = ("/pyproject.toml", "/setup.py") if project.file else ()
    unused = [name for name in texts if name not in known and not name.endswith((".py.lock", *parts))]
    unused = sorted(unused, key=_promise) if not choices.file else []
    notes: tuple[str, ...] = (f"labstrap does not install from {first_few(unused, 8)}",) if unused else ()
    for_r = structs.replace(r.project, notes=() if project.file else notes) if r else None
    notes = (*project.notes, *notes) if project.file else ()
    return chosen._replace(project=structs.replace(project, unused=tuple(unused), notes=notes, r=for_r))


def _promise(name: str) -> tuple[bool, bool, int, str]:
    """Puts first the file that is the likeliest answer to env_file."""
    return bool(names.advice(name)), not names.is_lock(name), name.count("/"), name


def _candidates(texts: dict[str, str], choices: Choices) -> list[str]:
    """The files that may decide, the best first."""
    if choices.file:
        return [choices.file] if choices.file in texts else []
    others = sorted(name for name in texts if name not in USUAL)
    explicit = [name for name in (*names.EXPLICIT, *others) if re.search(r"(?m)^@EXPLICIT", texts.get(name, ""))]
    explicit.sort(key=lambda name: f"/linux-{choices.processor or '64'}/" not in texts[name])
    scripts = [name for name in others if name.endswith(".py") and texts[name].startswith("# /// script")]
    place, usual = USUAL.index(names.EXPLICIT[0]), [name for name in USUAL if name not in names.EXPLICIT]
    return [name for name in (*usual[:place], *explicit, *usual[place:], *scripts) if name in texts]


def _for_python(files: Files, candidates: list[str], choices: Choices) -> Reading:
    readings = [reading for name in candidates if (reading := _read_one(files, name, choices))]
    if not readings:
        return Reading(Project())
    allowed = [each for each in readings if not (choices.no_conda and each.project.uses_conda)]
    chosen = (allowed or readings)[0]
    project = chosen.project
    if not allowed:
        project = structs.replace(project, problem=f"it needs conda packages. {choices.no_conda}")
    # A conda lock stands for the files that it was made from.
    used = (
        project.title,
        project.file,
        *(project.reads if project.format == "conda" and project.lock else ()),
        *names.PACKAGES,
    )
    others = dict.fromkeys(each.project.title for each in readings if each.project.title not in used)
    notes = [f"{', '.join(others)} is not used; the answer env_file picks a file"] if others else []
    unused = {
        "extras": choices.extras and not (project.problem or "extras" in chosen.step),
        "groups": choices.groups and not (project.problem or "groups" in chosen.step),
        "pixi_env": choices.pixi_env and project.format != "pixi",
        "channels": choices.channels and (project.format == "pixi" or not (project.uses_conda or choices.is_conda)),
    }
    notes += [f"the answer {key} does not apply to it" for key, is_unused in unused.items() if is_unused]
    # Those that were passed over are named here, and not again among the unused.
    reads = dict.fromkeys(
        [*project.reads, *(name for name in candidates if name not in USUAL or name in names.EXPLICIT)]
    )
    return chosen._replace(project=structs.replace(project, notes=(*project.notes, *notes), reads=tuple(reads)))


def _format_of(name: str, text: str) -> Format:
    base = posixpath.basename(name)
    if base == names.RENV_LOCK:
        return "renv"
    if base.startswith("Pipfile"):
        return "pipenv"
    if base.startswith("pixi") and base.endswith((".toml", ".lock")):
        return "pixi"
    if base in names.PACKAGES:
        return "package"
    if base.lower().endswith((".py", ".py.lock")):
        return "script"
    if base.lower().endswith(".toml") or base in names.PYTHON_LOCKS:
        return "pyproject"
    is_condas = re.search(r"(?m)^(@EXPLICIT|# \$ conda create --name)", text)
    return "conda" if is_condas or base.lower().endswith((".yml", ".yaml", ".lock")) else "requirements"


def _read_one(files: Files, name: str, choices: Choices) -> Reading | None:
    """None for a file that says nothing about packages, such as a pyproject.toml with only a linter's settings."""
    text = files.get(name) or ""
    files.asked.clear()
    kind = _format_of(name, text)
    try:
        reading = _read_as(kind, files, name, text, choices)
    except Unusable as error:
        reading = Reading(Project(file=name, format=kind, problem=str(error)))
    if reading is None:
        return None
    stamp = digest(repr(reading.identity).encode())[:16]
    return reading._replace(project=structs.replace(reading.project, stamp=stamp, reads=tuple(files.asked)))


def _read_as(kind: Format, files: Files, name: str, text: str, choices: Choices) -> Reading | None:
    """Each reader is imported only for a project that needs it, since every check comes this way."""
    if kind in ("pyproject", "pixi"):
        from bootstrap.formats.projects import toml

        return toml.read(files, name, choices)
    if kind in ("requirements", "package"):
        from bootstrap.formats.projects import pip

        return pip.read_package(files, name) if kind == "package" else pip.read(files, name)
    if kind == "conda":
        from bootstrap.formats.projects import conda, conda_locks

        if names.is_lock(name) or re.search(r"(?m)^@EXPLICIT", text):
            return conda_locks.read(files, name, choices)
        return (conda.read if name.lower().endswith((".yml", ".yaml")) else conda.read_list)(files, name, choices)
    from bootstrap.formats.projects import pipfile, renv, script

    return {"pipenv": pipfile.read, "renv": renv.read, "script": script.read}[kind](files, name, choices)
