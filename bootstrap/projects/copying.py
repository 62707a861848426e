"""One `pull` or `push`: from the paths that were typed to the files that are copied."""

import functools
import os
import posixpath
import re
import shlex
import stat
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from bootstrap import locations
from bootstrap.engine.job_host import JobHost
from bootstrap.engine.sync import listing, transfer
from bootstrap.engine.sync.pulled import Copies, hash_of
from bootstrap.errors import Refusal
from bootstrap.features import project
from bootstrap.formats.wording import first_few
from bootstrap.projects import copy_plan, patterns, pull, push, tidying
from bootstrap.projects.copy_plan import File, History, Plan, Tree
from bootstrap.projects.patterns import Selection
from bootstrap.projects.remote import Remote

_NAMED = 5


class Copied(NamedTuple):
    target: str
    plan: Plan
    size: int
    odd: int
    notes: list[str]


class Copier:
    def __init__(self, host: JobHost, name: str, is_forced: bool) -> None:
        """`name` is the project's, or empty for none."""
        self.remote = Remote(host)
        self.session = host.session
        self.is_forced = is_forced
        self.folders = tidying.tidied(host, name) if name else None
        self.context = context = self.session.context(name)
        self.memory = Copies(context.name)
        self.on_host = project.own_folder(context) if context.project else ""
        self.on_laptop = context.synced[context.project].folder if context.project else ""
        # As with git, a relative path starts at the folder that the command is typed in.
        is_inside = self.on_laptop and locations.lies_in(os.getcwd(), self.on_laptop)
        self.subfolder = os.path.relpath(os.getcwd(), self.on_laptop) if is_inside else "."

    def pull(self, path: str, destination: str | None, excluded: Sequence[str] = ()) -> Copied:
        path = self._relative_if_in_project(path)
        tree, source, target = self._found(path, Selection((), excluded, path))
        # A name may well hold a bracket or a star, and then it means itself.
        is_pattern = tree is None and patterns.is_pattern(path)
        if is_pattern:
            folder, parts = patterns.split(path)
            tree, source, target = self._found(folder, Selection(parts, excluded, folder))
            target = target if _is_relative(folder) else os.getcwd()
        if tree is None:
            next_step = f"Check the path. To see what your latest job has written: labstrap show {self.context.name}"
            lack = f"nothing in {source} matches '{'/'.join(parts)}'" if is_pattern else f"there is no {source}"
            raise Refusal(f"{lack} on the host", next_step=next_step)
        if destination:
            target = os.path.abspath(os.path.expanduser(destination))
        if destination and not is_pattern:
            target = self._inside_or_as(f"{self.context.name}:{source}", target, os.path.isdir(target), destination)
        if tree.folders and os.path.lexists(target) and not os.path.isdir(target):
            raise Refusal(f"{target} is a file, and {source} a folder", next_step="Name another DEST.")
        there = pull.local_facts(copy_plan.joined(target, name) for name in tree.files)
        pairs = {name: (copy_plan.joined(target, name), file.path) for name, file in tree.files.items()}
        is_slip = bool(destination) and self._is_another_result(path, source, target)

        def history_of(name: str) -> History:
            return History(True) if is_slip else self._history_for_pull(pairs[name][0])

        decided = self._decided(tree, target, there, pairs, history_of)
        notes = [
            f"A job with other code has made its own {each}. To fetch that, give this path." for each in tree.elsewhere
        ]
        notes += self._adapt_links(tree, source)
        try:
            pull.copy(self.remote, tree, decided, target)
        finally:
            now = pull.local_facts(copy_plan.joined(target, name) for name in decided.copy)
            arrived = [name for name in decided.copy if now.get(pairs[name][0]) != there.get(pairs[name][0])]
            self.memory.note("pulled", [pairs[name] for name in arrived])
        self.memory.note("pushed", [pairs[name] for name in decided.compared])
        return self._outcome(target, tree, decided, notes)

    def push(self, path: str, destination: str | None) -> Copied:
        path = self._relative_if_in_project(path)
        inner = self._in_project(path) if _is_relative(path) and (self.on_host or not destination) else None
        source = os.path.abspath(os.path.expanduser(path)) if inner is None else copy_plan.joined(self.on_laptop, inner)
        if not os.path.exists(source):
            raise Refusal(f"there is no {source} on this machine", next_step="Check the path.")
        real, keys = os.path.realpath(source), os.path.realpath(f"{locations.home()}/.ssh")
        if locations.lies_in(keys, real) or locations.lies_in(real, keys):
            raise Refusal(f"{source} holds your ssh keys, so it is not sent", next_step="Name the folder of your data.")
        if destination:
            is_relative = _is_relative(destination := self._relative_if_in_project(destination))
            typed = (
                copy_plan.joined(self.on_host, self._in_project(destination))
                if is_relative
                else self.context.path(destination)
            )
            found = self.remote.facts([typed := posixpath.normpath(typed)], follow=True).get(typed)
            target = self._inside_or_as(source, typed, bool(found and stat.S_ISDIR(found.mode)), destination)
        else:
            target = copy_plan.joined(
                self.on_host, self._in_project(os.path.basename(source)) if inner is None else inner
            )
        if self.folders and os.path.relpath(target, self.on_host) in self._sent:
            target = copy_plan.joined(project.folder(self.context), os.path.relpath(target, self.on_host))
        tree = push.local_tree(source)
        notes = self._keep_private(source, target, tree)
        there = self.remote.facts(copy_plan.joined(target, name) for name in tree.files)
        pairs = {name: (file.path, copy_plan.joined(target, name)) for name, file in tree.files.items()}
        decided = self._decided(tree, target, there, pairs, lambda name: self._history_for_push(*pairs[name]))
        self._spare_live_code(decided, target)
        decided.restless = push.copy(self.remote, tree, decided.copy, target)
        arrived = {*decided.copy, *decided.compared} - {*decided.restless}
        self.memory.note("pushed", [pairs[name] for name in arrived])
        return self._outcome(f"{self.context.name}:{target}", tree, decided, notes)

    def _found(self, path: str, selection: Selection) -> tuple[Tree | None, str, str]:
        """Give what the host has at a typed path, its full path there, and its usual place on the laptop."""
        if not _is_relative(path):
            source = posixpath.normpath(self.context.path(path))
            return self.remote.tree(source, selection), source, os.path.abspath(posixpath.basename(source))
        inner = self._in_project(path)
        tree = self.remote.tree_in_project(self.context, inner, selection)
        if not tree and self.subfolder != "." and not path.startswith("."):
            tree = self.remote.tree_in_project(self.context, inner := posixpath.normpath(path), selection)
        return tree, copy_plan.joined(self.on_host, inner), copy_plan.joined(self.on_laptop, inner)

    def _is_another_result(self, path: str, source: str, target: str) -> bool:
        """Tell whether the shell may have turned a pattern without quotes into PATH and DEST, two earlier results."""
        copy = self.memory.last_copy(target) if self.on_laptop and os.path.isfile(path) else None
        own_place = posixpath.join(self.on_host, os.path.relpath(target, self.on_laptop)) if copy else ""
        return bool(copy and copy.on_host == own_place != source)

    @functools.cached_property
    def _sent(self) -> dict[str, str]:
        """The hash of each of the project's files as `sync` has last sent it."""
        file = transfer.memory_file(self.session.setup, self.on_laptop, self.on_host)
        return transfer.remembered(file).sent if self.on_host else {}

    @functools.cached_property
    def _code(self) -> set[str]:
        """The laptop's files that `sync` would send."""
        return set(listing.of_folder(self.on_laptop).files) if os.path.isdir(self.on_laptop) else set()

    def _history_for_pull(self, here: str) -> History:
        """What is only on the laptop must not be lost, whichever file has the later time."""
        copy = self.memory.last_copy(here)
        if self.memory.is_as_copied(here, os.stat(here)):
            return History(False, bool(copy and copy.is_certain) and not self.is_forced)
        inner = os.path.relpath(here, self.on_laptop) if self.on_laptop else ""
        if inner in self._sent:
            return History(hash_of(here) != self._sent[inner])
        return History(True if copy or inner in self._code else None)

    def _history_for_push(self, here: str, there: str) -> History:
        copy = self.memory.last_copy(here)
        if copy and copy.on_host == there and self.memory.is_as_copied(here, os.stat(here)):
            # The laptop's is as it was, so any difference was made on the host.
            return History(True, copy.is_certain and not self.is_forced)
        return History()

    def _spare_live_code(self, decided: Plan, target: str) -> None:
        if not self.folders or self.is_forced:
            return
        folder, _, inner = os.path.relpath(target, posixpath.dirname(self.on_host)).partition("/")
        code = {name for name in decided.copy if posixpath.join(inner, name).rstrip("/") in self._sent}
        if code and folder.partition("+")[0] == self.context.project and self.folders.live.in_folder(folder):
            decided.in_use = sorted(code)
            decided.copy = [name for name in decided.copy if name not in code]

    def _keep_private(self, source: str, target: str, tree: Tree) -> list[str]:
        """Outside the projects' folder, nothing else shields what was out of others' reach on the laptop."""
        is_shielded = locations.lies_in(target, project.synced_root(self.context))
        if is_shielded or not push.is_private(source) or (tree.folders and target in self.remote.facts([target])):
            return []
        if tree.folders:
            tree.private.add("")
        else:
            tree.files = {name: file._replace(mode=file.mode & ~0o077) for name, file in tree.files.items()}
        return [f"Only you can read it, as on this machine. To share it, run there: chmod g+rX {shlex.quote(target)}"]

    def _adapt_links(self, tree: Tree, source: str) -> list[str]:
        """A link to a full path in the project becomes relative, to work here. Returns what to say of others."""
        in_project = re.compile(rf".*/(?:synced|labstrap)/{re.escape(self.context.project)}(?:\+\d+)?(/.*)?")
        foreign = []
        for name, address in tree.links.items():
            found = in_project.fullmatch(address) if self.on_host and locations.lies_in(source, self.on_host) else None
            meant = self.on_host + (found[1] or "") if found else address
            if found or locations.lies_in(address, source):
                tree.links[name] = posixpath.relpath(meant, posixpath.dirname(copy_plan.joined(source, name)))
            elif address.startswith("/"):
                foreign.append(f"{name} is a link to {address}, which is a path on the host.")
        return foreign[:_NAMED]

    def _relative_if_in_project(self, path: str) -> str:
        if not path or "\n" in path:
            raise Refusal("a path cannot be empty or hold a line break", next_step="Name a file or a folder.")
        if self.on_laptop and os.path.isabs(path) and locations.lies_in(os.path.normpath(path), self.on_laptop):
            return os.path.relpath(path, f"{self.on_laptop}/{self.subfolder}") + "/" * path.endswith("/")
        return path

    def _in_project(self, path: str) -> str:
        name = self.context.name
        if not self.on_host:
            problem = f"you are not in a project that was sent to '{name}', so it is unclear where '{path}' is"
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

    def _decided(
        self,
        tree: Tree,
        target: str,
        there: Mapping[str, File],
        pairs: Mapping[str, tuple[str, str]],
        history_of: Callable[[str], History],
    ) -> Plan:
        """`pairs` has each name's path on the laptop and on the host."""

        def equal_among(names: list[str]) -> set[str]:
            self.session.dialogue.progress(f"Comparing {len(names):,} file(s)")
            on_host = self.remote.hashes(pairs[name][1] for name in names)
            return {name for name in names if on_host.get(pairs[name][1]) == hash_of(pairs[name][0])}

        by_name = {name: there[path] for name in tree.files if (path := copy_plan.joined(target, name)) in there}
        decided = copy_plan.decide(tree.files, by_name, history_of, equal_among)
        named = first_few([name or posixpath.basename(target) for name in decided.newer], _NAMED)
        if decided.newer and self.session.dialogue.allows(
            f"At {target}, these are newer or edited: {named}. Overwrite them?"
        ):
            decided.copy, decided.newer = sorted(decided.copy + decided.newer), []
        return decided

    def _outcome(self, target: str, tree: Tree, decided: Plan, notes: list[str]) -> Copied:
        decided.copy = [name for name in decided.copy if name not in decided.restless]
        return Copied(target, decided, sum(tree.files[name].size for name in decided.copy), tree.odd, notes)


def _is_relative(path: str) -> bool:
    return not (path.startswith(("/", "~/")) or path == "~")
