"""One `pull` or `push`: from the paths that were typed to the files that are copied."""

import os
import posixpath
import stat
from collections.abc import Callable, Mapping
from typing import NamedTuple

from bootstrap import locations
from bootstrap.engine.sync.pulled import Copies
from bootstrap.errors import Refusal
from bootstrap.features import project
from bootstrap.jobs.copies import plan, pull, push
from bootstrap.jobs.copies.plan import File, Plan, Tree
from bootstrap.jobs.copies.remote import Remote

_NAMED = 5


class Copied(NamedTuple):
    target: str
    plan: Plan
    size: int
    odd: int


class Copier:
    def __init__(self, remote: Remote) -> None:
        self.remote, self.session = remote, remote.session
        self.context = context = self.session.project_context()
        self.memory = Copies(context.name)
        self.on_host = project.folder(context) if context.project else ""
        self.on_laptop = context.synced[context.project].folder if context.project else ""
        # As with git, a relative path starts at the folder that the command is typed in.
        is_inside = self.on_laptop and locations.lies_in(os.getcwd(), self.on_laptop)
        self.subfolder = os.path.relpath(os.getcwd(), self.on_laptop) if is_inside else "."

    def pull(self, path: str, destination: str | None) -> Copied:
        if _is_relative(path := self._relative_if_in_project(path)):
            inner = self._in_project(path)
            tree = self.remote.tree(self.on_host, inner, is_project=True)
            if not tree and self.subfolder != "." and not path.startswith("."):
                tree = self.remote.tree(self.on_host, inner := posixpath.normpath(path), is_project=True)
            source, usual = plan.joined(self.on_host, inner), plan.joined(self.on_laptop, inner)
        else:
            source = posixpath.normpath(self.context.path(path))
            tree = self.remote.tree(*posixpath.split(source), is_project=False)
            usual = os.path.abspath(posixpath.basename(source))
        if tree is None:
            next_step = f"Check the path. To see whether your job has written it yet: labstrap logs {self.context.name}"
            raise Refusal(f"there is no {source} on the host", next_step=next_step)
        target = usual
        if destination:
            typed = os.path.abspath(os.path.expanduser(destination))
            target = self._inside_or_as(f"{self.context.name}:{source}", typed, os.path.isdir(typed), destination)
        if tree.folders and os.path.lexists(target) and not os.path.isdir(target):
            raise Refusal(f"{target} is a file, and {source} a folder", next_step="Name another DEST.")
        there = pull.local_facts(plan.joined(target, name) for name in tree.files)
        decided = self._decided(tree, target, there, lambda file: self.memory.was_edited(file.path))
        try:
            decided.restless = pull.copy(self.remote, tree, decided.copy, target)
        finally:
            now = pull.local_facts(plan.joined(target, name) for name in decided.copy)
            self.memory.note_pulled(each[:3] for path, each in now.items() if each != there.get(path))
        return self._outcome(target, tree, decided)

    def push(self, path: str, destination: str | None) -> Copied:
        path = self._relative_if_in_project(path)
        inner = self._in_project(path) if _is_relative(path) and (self.on_host or not destination) else None
        source = os.path.abspath(os.path.expanduser(path)) if inner is None else plan.joined(self.on_laptop, inner)
        if not os.path.exists(source):
            raise Refusal(f"there is no {source} on this machine", next_step="Check the path.")
        real, keys = os.path.realpath(source), os.path.realpath(f"{locations.home()}/.ssh")
        if locations.lies_in(keys, real) or locations.lies_in(real, keys):
            raise Refusal(f"{source} holds your ssh keys, so it is not sent", next_step="Name the folder of your data.")
        if destination:
            is_relative = _is_relative(destination := self._relative_if_in_project(destination))
            typed = (
                plan.joined(self.on_host, self._in_project(destination))
                if is_relative
                else self.context.path(destination)
            )
            found = self.remote.facts([typed := posixpath.normpath(typed)], follow=True).get(typed)
            target = self._inside_or_as(source, typed, bool(found and stat.S_ISDIR(found.mode)), destination)
        else:
            target = plan.joined(self.on_host, self._in_project(os.path.basename(source)) if inner is None else inner)
        tree = push.local_tree(source)
        there = self.remote.facts(plan.joined(target, name) for name in tree.files)
        decided = self._decided(tree, target, there, lambda _: False)
        decided.restless = push.copy(self.remote, tree, decided.copy, target)
        return self._outcome(f"{self.context.name}:{target}", tree, decided)

    def _relative_if_in_project(self, path: str) -> str:
        if not path or "\n" in path:
            raise Refusal("a path cannot be empty or hold a line break", next_step="Name a file or a folder.")
        if self.on_laptop and os.path.isabs(path) and locations.lies_in(os.path.normpath(path), self.on_laptop):
            return os.path.relpath(path, f"{self.on_laptop}/{self.subfolder}") + "/" * path.endswith("/")
        return path

    def _in_project(self, path: str) -> str:
        name = self.context.name
        if not self.on_host:
            problem = f"'{path}' would be in a project, but this folder belongs to none that '{name}' has"
            next_step = "Go into your project's folder, or give a full path such as '~/data', with the quotes."
            raise Refusal(problem, next_step=next_step)
        inner = posixpath.normpath(posixpath.join(self.subfolder, path))
        if inner.split("/")[0] == "..":
            next_step = "For what lies elsewhere, give its full path, such as /scratch/data or '~/data'."
            raise Refusal(f"'{path}' is outside the project {self.context.project}", next_step=next_step)
        return "" if inner == "." else inner

    def _inside_or_as(self, source: str, destination: str, is_folder: bool, typed: str) -> str:
        """As with cp, but the same command again goes on with the same copy."""
        if typed.endswith("/") or (is_folder and not self.memory.is_copy(source, destination)):
            return posixpath.join(destination, posixpath.basename(source))
        self.memory.note_copy(source, destination)
        return destination

    def _decided(self, tree: Tree, target: str, there: Mapping[str, File], was_edited: Callable[[File], bool]) -> Plan:
        by_name = {name: there[path] for name in tree.files if (path := plan.joined(target, name)) in there}
        decided = plan.decide(tree.files, by_name, was_edited)
        named = ", ".join(name or posixpath.basename(target) for name in decided.newer[:_NAMED])
        more = f" and {len(decided.newer) - _NAMED} more" if decided.newer[_NAMED:] else ""
        if decided.newer and self.session.dialogue.allows(
            f"At {target}, these are newer: {named}{more}. Overwrite them?"
        ):
            decided.copy, decided.newer = sorted(decided.copy + decided.newer), []
        return decided

    def _outcome(self, target: str, tree: Tree, decided: Plan) -> Copied:
        decided.copy = [name for name in decided.copy if name not in decided.restless]
        return Copied(target, decided, sum(tree.files[name].size for name in decided.copy), tree.odd)


def _is_relative(path: str) -> bool:
    return not (path.startswith(("/", "~/")) or path == "~")
