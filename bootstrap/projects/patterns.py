"""Which files below a folder of the host's `pull` takes: those that a pattern matches and --exclude does not."""

import itertools
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from bootstrap.projects.copy_plan import Tree

_ANY_FOLDERS = "**"
# What a side folder's result is called when the project has one of the same name.
_FROM_SIDE = re.compile(r"\.from-[\w.-]+\+\d+$")


def is_pattern(path: str) -> bool:
    return bool(re.search(r"[*?[]", path))


def split(pattern: str) -> tuple[str, tuple[str, ...]]:
    """Give the folder that a pattern starts in, and its parts from the first wildcard on."""
    parts = pattern.split("/")
    plain = list(itertools.takewhile(lambda part: not is_pattern(part), parts))
    folder = "/".join(plain) or ("/" if pattern.startswith("/") else ".")
    return folder, tuple(part for part in parts[len(plain) :] if part not in ("", "."))


@dataclass(frozen=True)
class Selection:
    """A pattern matches as in a shell, and an exclusion as in .gitignore."""

    # With none, all is taken.
    parts: tuple[str, ...] = ()
    excluded: Sequence[str] = ()
    # The folder as it was typed, since an exclusion may repeat it.
    typed: str = "."

    def pruning(self, depth: int) -> list[str]:
        """Write the words by which `find` passes over what cannot be wanted. It starts `depth` folders down."""

        def deeper(levels: int) -> list[str]:
            return ["-path", "." + "/*" * (depth + levels)]

        # Only the star is sure to mean the same to every `find`.
        words = []
        for level, part in enumerate(itertools.takewhile(lambda part: part != _ANY_FOLDERS, self.parts), 1):
            loose = re.sub(r"\[.*\]|[?[\\]", "*", part)
            words += [*deeper(level), "!", *deeper(level + 1), "!", "-name", loose, "-prune", "-o"]
        for name in (each for each in self.excluded if not re.search(r"[?[\\/\n]", each) and each):
            words += [*deeper(1), "-name", name, "-prune", "-o"]
        return words

    def of(self, tree: Tree) -> Tree:
        def is_taken(name: str, is_folder: bool = False) -> bool:
            path = [_FROM_SIDE.sub("", part) for part in name.split("/") if part]
            return _begins_with(path, self.parts, False) and not self._is_excluded(path, is_folder)

        if not (self.parts or self.excluded):
            return tree
        files = {name: file for name, file in tree.files.items() if is_taken(name)}
        links = {name: address for name, address in tree.links.items() if is_taken(name)}
        folders = {name for name in tree.folders if is_taken(name, is_folder=True)}
        for name in (*files, *links, *folders):
            while name and (name := posixpath.dirname(name)) not in folders:
                folders.add(name)
        return replace(tree, files=files, links=links, folders=folders)

    def _is_excluded(self, path: list[str], is_folder: bool) -> bool:
        as_typed = [*(part for part in self.typed.split("/") if part not in ("", ".")), *path]
        for exclusion in self.excluded:
            parts = [part for part in exclusion.split("/") if part not in ("", ".")]
            # A slash at the end means a folder, and one elsewhere ties it to the top.
            end = -1 if exclusion.endswith("/") and not is_folder else None
            if "/" in exclusion.rstrip("/"):
                is_match = any(_begins_with(each[:end], parts, True) for each in (path, as_typed))
            else:
                is_match = _begins_with(path[:end], [_ANY_FOLDERS, *parts], True)
            if parts and is_match:
                return True
        return False


def _begins_with(path: Sequence[str], parts: Sequence[str], sees_hidden: bool) -> bool:
    """Tell whether the pattern's parts match the path or a folder that it lies in."""
    if not parts or not path:
        return not parts
    is_visible = sees_hidden or not path[0].startswith(".") or parts[0].startswith(".")
    if parts[0] == _ANY_FOLDERS:
        return _begins_with(path, parts[1:], sees_hidden) or (is_visible and _begins_with(path[1:], parts, sees_hidden))
    return is_visible and fnmatchcase(path[0], parts[0]) and _begins_with(path[1:], parts[1:], sees_hidden)
