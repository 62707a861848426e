"""One tree from the project's folder and its side folders, as it will be when those are folded back."""

import posixpath
import re
from dataclasses import dataclass, field

from bootstrap import locations
from bootstrap.projects.copy_plan import Tree


@dataclass
class Part:
    """What one folder has at the path. Its names start at the folder's top."""

    folder: str
    tree: Tree = field(default_factory=Tree)
    # Its code, as it was sent.
    code: set[str] = field(default_factory=set)
    # In a side folder: what jobs have made, each as high up as possible, and what takes the place of the project's.
    own: list[str] = field(default_factory=list)
    newer: set[str] = field(default_factory=set)


def joined(parts: list[Part], project: str, newest: str, path: str) -> Tree:
    """The tree at this path of the project's. The project's own folder comes first."""
    whole = Tree()
    link_back = re.compile(rf"(\.\./)+{re.escape(project)}(\+\d+)?/.*")
    for part in parts:
        side, is_own_folder = posixpath.basename(part.folder), posixpath.basename(part.folder) == project
        taken = {*whole.files, *whole.folders, *whole.links}
        tree = part.tree
        if not is_own_folder:
            tree.links = {name: address for name, address in tree.links.items() if not link_back.fullmatch(address)}
        if side != newest:
            tree.files = {name: file for name, file in tree.files.items() if name not in part.code}
        # A name that two folders have is never merged.
        clashes = {name for name in part.own if name not in part.newer and name in taken}
        if taken and any(name not in part.newer and _is_within(path, name) for name in part.own):
            whole.elsewhere.append(f"{part.folder}/{path}")
            continue
        for name, file in tree.files.items():
            # What the project's folder has in the place of code is a job's edit.
            if name not in part.code or name not in whole.files:
                whole.files[_renamed(name, clashes, side)] = file
        whole.links |= {_renamed(name, clashes, side): address for name, address in tree.links.items()}
        whole.folders |= {_renamed(name, clashes, side) for name in tree.folders}
        whole.private |= {_renamed(name, clashes, side) for name in tree.private}
        whole.odd += tree.odd
    return whole.below(path)


def _is_within(path: str, folder: str) -> bool:
    return locations.lies_in(f"/{path}", f"/{folder}")


def _renamed(name: str, clashes: set[str], side: str) -> str:
    top = name
    while clashes and top and top not in clashes:
        top = posixpath.dirname(top)
    return f"{top}.from-{side}{name.removeprefix(top)}" if top in clashes else name
