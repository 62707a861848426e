"""The host's files, for `pull` and `push`."""

import contextlib
import os
import posixpath
import re
import shlex
import time
from collections.abc import Iterable, Iterator

from bootstrap.engine.job_host import JobHost
from bootstrap.engine.session import Session
from bootstrap.errors import Stopped
from bootstrap.features import project
from bootstrap.features.context import Context
from bootstrap.formats import sizes
from bootstrap.formats.wording import last_lines
from bootstrap.projects import results
from bootstrap.projects.copy_plan import File, Tree
from bootstrap.projects.patterns import Selection
from bootstrap.projects.results import Part
from bootstrap.transport.shell_library import Library

LIBRARY = Library(__file__, "remote.sh")
_FACTS = re.compile(r"(\d+) (-?\d+) ([0-9a-fA-F]+) (.*)")
_SILENCE = 300


class Remote:
    def __init__(self, host: JobHost) -> None:
        self.session, self.shell = host.session, host.shell

    def run(self, script: str, problem: str, feed: bytes | None = None) -> bytes:
        reply = self.shell.run(script, _SILENCE, feed)
        if reply.status:
            next_step = "See whether it is full or not yours. Then run the command again, which goes on from here."
            raise Stopped(f"{problem}:", *last_lines(reply.err, 3), next_step=next_step)
        return reply.out

    def facts(self, paths: Iterable[str], follow: bool = False) -> dict[str, File]:
        """Of those that exist."""
        feed = os.fsencode("\0".join(paths))
        return read_facts(self.run(f"facts {'-L' * follow}", "the host's files cannot be looked at", feed))

    def hashes(self, paths: Iterable[str]) -> dict[str, str]:
        said = os.fsdecode(self.run("contents", "the host's files cannot be read", os.fsencode("\0".join(paths))))
        return {path: digest for digest, path in re.findall(r"(?m)^([0-9a-f]{64}) [ *](.*)$", said)}

    def tree(self, path: str, selection: Selection) -> Tree | None:
        folder, name = posixpath.split(path)
        (part,) = self._parts(["listing", folder, f"./{name}"], folder, path, selection)
        return _selected(part.tree.below(name), selection)

    def tree_in_project(self, context: Context, path: str, selection: Selection) -> Tree | None:
        """With what jobs have written in side folders."""
        own, newest = project.own_folder(context), posixpath.basename(project.folder(context))
        call = ["project_listing", context.project, f"./{path}".removesuffix("/")]
        parts = self._parts(call, own, f"{own}/{path}", selection)
        return _selected(results.joined(parts[1:], context.project, newest, path), selection)

    def _parts(self, call: list[str], folder: str, what: str, selection: Selection) -> list[Part]:
        """`call` ends with the path to list, which begins with a dot."""
        parts, link = [Part(folder)], ""
        pruning = "\n".join(selection.pruning(call[-1].rstrip("/").count("/")))
        said = self.run(f"pruning={shlex.quote(pruning)}; {shlex.join(call)}", f"{what} cannot be read")
        for line in filter(None, os.fsdecode(said).split("\n")):
            kind, _, rest = line.partition(" ")
            part, found = parts[-1], _FACTS.fullmatch(line)
            name = "" if rest == "." else (found[4] if found else rest).removeprefix("./")
            if kind == "@root":
                parts.append(Part(rest))
            elif kind == "to":
                part.tree.links[link] = rest
            elif kind == "odd" or ".." in name.split("/") or name.startswith("/"):
                part.tree.odd += 1
            elif kind == "link":
                link = name
            elif kind == "own":
                part.own.append(name)
            elif found:
                part.tree.files[name] = _file(found)._replace(path=f"{part.folder}/{name}")
            else:
                sets = {
                    "code": part.code,
                    "newer": part.newer,
                    "folder": part.tree.folders,
                    "private": part.tree.private,
                }
                sets.get(kind, set()).add(name)
        return parts

    @contextlib.contextmanager
    def showing_progress(self, verb: str, total: int) -> Iterator["Progress"]:
        progress = Progress(self.session, verb, total)
        self.shell.on_bytes = progress.add
        try:
            yield progress
        finally:
            self.shell.on_bytes = lambda _: None


class Progress:
    def __init__(self, session: Session, verb: str, total: int) -> None:
        self._dialogue, self._verb, self._total = session.dialogue, verb, total
        self._done, self._skipped, self._began = 0, 0, time.monotonic()
        self._due = self._began

    def skip(self, size: int) -> None:
        """An earlier try has copied that much."""
        self._skipped += size

    def add(self, size: int) -> None:
        self._done += size
        if (now := time.monotonic()) < self._due or not self._done:
            return
        spent, done = now - self._began, min(self._done + self._skipped, self._total)
        # Ever more rarely, since without a terminal each is a line of the log.
        self._due = now + min(0.5 + spent / 20, 5)
        seconds = (self._total - done) * spent / self._done
        left = (
            ""
            if spent < 2
            else f", about {seconds:.0f} s left"
            if seconds < 120
            else f", about {seconds / 60:.0f} min left"
        )
        self._dialogue.progress(f"{self._verb} {sizes.shown_bytes(done)} of {sizes.shown_bytes(self._total)}{left}")


def _selected(tree: Tree, selection: Selection) -> Tree | None:
    tree = selection.of(tree)
    return tree if tree.files or tree.folders else None


def read_facts(said: bytes) -> dict[str, File]:
    return {found[4]: _file(found) for found in map(_FACTS.fullmatch, os.fsdecode(said).split("\n")) if found}


def _file(found: re.Match[str]) -> File:
    return File(found[4], int(found[1]), int(found[2]), int(found[3], 16))
