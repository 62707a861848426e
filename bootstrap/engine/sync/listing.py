"""What of a laptop's folder is sent. git decides what .gitignore leaves out."""

import contextlib
import os
import posixpath
import re
import stat
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from bootstrap import locations
from bootstrap.engine.sync import laptop_git, project_settings
from bootstrap.errors import Refusal
from bootstrap.profiles.values import CONTROL_CHARACTER

# Made for this machine, and of no use on another.
_NEVER = ("__pycache__", ".venv", ".pixi", ".DS_Store", "*.labstrap-part")
_ENVIRONMENT_MARKS = ("/pyvenv.cfg", "/conda-meta/history")
# Files that only keep their folder in git. links.sh has the same names.
_PLACEHOLDER = re.compile(r"\.gitkeep|\.keep|\.gitignore|\.placeholder|(?i:readme)(\.(md|txt|rst))?")
# Ignored files that a program is likely to read.
_SETTINGS = re.compile(r"(.*/)?\.env(\.\w+)?|(.*/)?(conf|configs?|settings)/.*\.(ya?ml|toml|json|ini|cfg|py)")


@dataclass
class Listing:
    files: dict[str, os.stat_result] = field(default_factory=dict)
    # What is left out although .gitignore does not say so, each with the reason.
    left_out: list[str] = field(default_factory=list)
    # Folders with no file to send, and those that only their owner can enter.
    empty_folders: list[str] = field(default_factory=list)
    private_folders: list[str] = field(default_factory=list)
    # What a job may miss: ignored settings, and links that lead out of the project.
    missed: list[str] = field(default_factory=list)
    # Links that are sent as the files that they lead to.
    followed: set[str] = field(default_factory=set)

    def include(self, inner: "Listing", prefix: str) -> None:
        self.files |= {prefix + path: each for path, each in inner.files.items()}
        self.followed |= {prefix + path for path in inner.followed}
        for name in ("left_out", "empty_folders", "private_folders", "missed"):
            getattr(self, name).extend(prefix + each for each in getattr(inner, name))

    def placeholders(self) -> set[str]:
        """The files that keep a folder of data in git, such as data/.gitkeep."""
        named = {path for path in self.files if "/" in path and _PLACEHOLDER.fullmatch(path.rpartition("/")[2])}
        with_code = folders_above(self.files.keys() - named) if named else set()
        return {path for path in named if posixpath.dirname(path) not in with_code}


def of_folder(folder: str) -> Listing:
    names, ignored = _names(folder)
    environments = [
        name.removesuffix(mark) + "/" for name in names for mark in _ENVIRONMENT_MARKS if name.endswith(mark)
    ]
    listing = Listing(left_out=[f"{each} is a Python environment, which works only here" for each in environments])
    unwanted = tuple(environments)
    skipped = {name.rstrip("/") for name in (*ignored, *environments)}
    for name in (name for name in names if not name.startswith(unwanted)):
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            found = os.lstat(f"{folder}/{name}")
            if stat.S_ISDIR(found.st_mode) and not _has_control_character(name):
                # A submodule, or another repository inside this one.
                listing.include(of_folder(f"{folder}/{name}"), name.rstrip("/") + "/")
                skipped.add(name.rstrip("/"))
            else:
                _add_file(listing, folder, name, found)
    listing.missed += filter(_SETTINGS.fullmatch, ignored)
    for path in project_settings.included(folder):
        _include(listing, folder, path)
    _add_folders(listing, folder, skipped)
    return listing


def _has_control_character(name: str) -> bool:
    return not name.isprintable() and bool(CONTROL_CHARACTER.search(name.encode(errors="replace").decode()))


def _add_file(listing: Listing, folder: str, name: str, found: os.stat_result) -> None:
    path = f"{folder}/{name}"
    if _has_control_character(name):
        listing.left_out.append(f"{name!r} has a line break or another control character in its name")
    elif stat.S_ISLNK(found.st_mode):
        listing.files[name] = found
        if os.path.exists(path) and not locations.lies_in(os.path.realpath(path), os.path.realpath(folder)):
            listing.missed.append(name)
    elif os.access(path, os.R_OK):
        listing.files[name] = found
    else:
        listing.left_out.append(f"{name} cannot be read")


def _include(listing: Listing, folder: str, path: str) -> None:
    """Send what the project's settings name, although it is ignored. A link is sent as what it leads to."""
    whole = f"{folder}/{path}"
    keys = os.path.realpath(f"{locations.home()}/.ssh")
    if locations.lies_in(keys, os.path.realpath(whole)):
        raise Refusal(f"{whole} holds your ssh keys, so it is not sent", next_step="Take it out of `include`.")
    listing.missed = [each for each in listing.missed if not locations.lies_in(f"{folder}/{each}", whole)]
    if os.path.isfile(whole):
        _add_file(listing, folder, path, os.stat(whole))
        listing.followed.update([path] if os.path.islink(whole) else [])
        return
    listing.files.pop(path, None)
    for parent, folders, names in os.walk(whole):
        folders[:] = [name for name in folders if name not in (".git", *_NEVER)]
        for name in names:
            _add_file(listing, folder, os.path.relpath(f"{parent}/{name}", folder), os.lstat(f"{parent}/{name}"))


def _add_folders(listing: Listing, folder: str, skipped: set[str]) -> None:
    """git knows no folders, so they are looked for. An ignored one counts only if it is empty, as `logs` often is."""
    filled = folders_above(listing.files)
    waiting = [("", False)]
    while waiting:
        parent, is_parent_private = waiting.pop()
        with contextlib.suppress(OSError), os.scandir(f"{folder}/{parent}") as entries:
            for entry in [each for each in entries if each.is_dir(follow_symlinks=False)]:
                path = posixpath.join(parent, entry.name)
                if entry.name in (".git", *_NEVER) or _has_control_character(path):
                    continue
                if path in skipped and path not in filled and not _is_empty(entry.path):
                    continue
                is_private = not entry.stat().st_mode & 0o011
                listing.private_folders += [path] if is_private and not is_parent_private else []
                listing.empty_folders += [] if path in filled else [path]
                waiting += [] if path in skipped else [(path, is_private or is_parent_private)]


def _is_empty(folder: str) -> bool:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        return not any(entries)
    return False


def folders_above(paths: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders


def _names(folder: str) -> tuple[list[str], list[str]]:
    """The files to send, and the topmost of what is ignored."""
    names, ignored = _listed(folder, [])
    if not names or names == ["./"]:
        # No repository, or one further up that ignores this folder.
        laptop_git.require_trusted(folder)
        with tempfile.TemporaryDirectory() as empty:
            laptop_git.output(empty, "init", "--quiet", "--bare", "--template=")
            names, ignored = _listed(folder, [f"--git-dir={empty}", "--work-tree=."])
    if names is None:
        raise Refusal(f"git cannot list the files of {folder}", next_step="Run `git status` there to see why.")
    return names, ignored or []


def _listed(folder: str, options: list[str]) -> tuple[list[str] | None, list[str] | None]:
    def ask(*which: str) -> list[str] | None:
        excluded = (f"--exclude={each}" for each in _NEVER)
        said = laptop_git.output(
            folder, *options, "ls-files", "-z", "--others", "--exclude-standard", *which, *excluded
        )
        return None if said is None else list(dict.fromkeys(filter(None, os.fsdecode(said).split("\0"))))

    with ThreadPoolExecutor(1) as meanwhile:
        ignored = meanwhile.submit(ask, "--ignored", "--directory")
        return ask("--cached"), ignored.result()
