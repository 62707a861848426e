"""What is refused, or asked about, before anything of a folder is sent."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence

from bootstrap import locations
from bootstrap.dialogue import Dialogue
from bootstrap.engine.sync import project_settings
from bootstrap.errors import Refusal
from bootstrap.formats import projects, sizes

_HUGE_BYTES, _HUGE_FILES = 200_000_000, 10_000
_PROJECT_MARKS = (".gitignore", project_settings.FILE, *projects.USUAL)
_SOURCE = re.compile(r".*\.(py|ipynb|sh|sbatch|slurm|R|r|jl|m|c|cc|cpp|cu|f90|rs|go|smk|nf)|Makefile|Snakefile")
_PRIVATE_KEY = re.compile(rb"\s*(-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----|PuTTY-User-Key-File-)")


def require_sendable(folder: str) -> None:
    real, home = os.path.realpath(folder), os.path.realpath(locations.home())
    if not os.path.isdir(real):
        raise Refusal(f"{folder} is not a folder", next_step="Name your project's folder.")
    if locations.lies_in(home, real) or locations.lies_in(real, f"{home}/.ssh"):
        problem = f"{folder} {'is your home folder, and ' if real == home else ''}holds your keys, so it is not sent"
        raise Refusal(problem, next_step="Go into your project's folder, or name it.")
    if not shutil.which("git"):
        raise Refusal("the git command was not found", next_step="Install git, which reads .gitignore for labstrap.")


def require_project(folder: str, dialogue: Dialogue) -> None:
    """For a folder that was never sent, and that is meant only because the command was typed in it."""
    if _is_project(folder) or dialogue.allows(f"{folder} does not look like a project. Send all of it?"):
        return
    advice = "Go into your project's folder. To send this one all the same, add --yes."
    raise Refusal(f"nothing was sent, since {folder} does not look like a project", next_step=advice)


def _is_project(folder: str) -> bool:
    import platformdirs

    names = os.listdir(folder)
    if ".git" in names:
        return True
    # A downloaded script does not make one of these a project.
    usual = (platformdirs.user_downloads_dir(), platformdirs.user_desktop_dir(), platformdirs.user_documents_dir())
    is_personal = os.path.basename(folder) in ("Downloads", "Desktop", "Documents", "tmp")
    if is_personal or folder in map(os.path.realpath, usual):
        return False
    return any(name in _PROJECT_MARKS or _SOURCE.fullmatch(name) for name in names)


def is_private_key(beginning: bytes) -> bool:
    return bool(_PRIVATE_KEY.match(beginning))


def require_keys_allowed(keys: Sequence[str], dialogue: Dialogue) -> None:
    situation = f"{', '.join(keys[:3])} {'is a private key' if len(keys) == 1 else 'are private keys'}"
    if keys and not dialogue.allows(f"{situation}. Send the project all the same?"):
        advice = "Name it in the folder's .gitignore. To send it all the same, add --yes."
        raise Refusal(f"nothing was sent, since {situation}", next_step=advice)


def require_agreed_size(new: Mapping[str, int], dialogue: Dialogue) -> None:
    """`new` has the size of each file that is new or changed."""
    total = sum(new.values())
    if total < _HUGE_BYTES and len(new) < _HUGE_FILES:
        return
    weights = Counter[str]()
    for path, size in new.items():
        weights["".join(path.partition("/")[:2])] += size + _HUGE_BYTES // _HUGE_FILES
    largest = ", ".join(name for name, _ in weights.most_common(3))
    situation = f"is {len(new):,} new or changed file(s) of {sizes.shown_bytes(total)}, most in {largest}"
    if not dialogue.allows(f"That {situation}. Send it all?"):
        advice = "Name what need not go in the folder's .gitignore. To send it all the same, add --yes."
        raise Refusal(f"nothing was sent, since that {situation}", next_step=advice)
