"""The laptop's repository: where it is, and what a host needs so that git answers there as it does here."""

import contextlib
import os
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bootstrap.errors import Refusal
from bootstrap.writer import digest

# The ways in which `git describe` and the tools that take a version from it look for a tag.
_DESCRIPTIONS: tuple[list[str], ...] = ([], ["--tags"], ["--tags", "--match=*[0-9]*"])
_SUBMODULE = "160000"


def output(folder: str, *words: str, feed: str = "") -> bytes | None:
    """What git prints; None if it fails."""
    with contextlib.suppress(OSError):
        done = subprocess.run(["git", *words], cwd=folder, input=feed.encode(), capture_output=True)
        return None if done.returncode else done.stdout
    return None


def repository_around(folder: str) -> str:
    """Its top folder; empty if there is none."""
    return _text(folder, "rev-parse", "--show-toplevel")


def require_trusted(folder: str) -> None:
    """Refuse a repository that git will not read, since its rules for what to leave out would be ignored."""
    if not any(
        (each / ".git/HEAD").exists() or (each / ".git").is_file() for each in (Path(folder), *Path(folder).parents)
    ):
        return
    done = subprocess.run(["git", "rev-parse"], cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        problem = f"nothing was sent, since git refuses the repository of {folder}:"
        raise Refusal(problem, *done.stderr.strip().splitlines(), next_step="Do what git says, and try again.")


@dataclass(frozen=True)
class Repository:
    """The state of a repository whose top folder is the project's."""

    folder: str
    commit: str
    # The full name of its branch; empty with a detached HEAD.
    branch: str
    # For `git update-index --index-info`: how the index differs from the commit.
    staged: list[str]
    # It changes with anything that the host's copy shows.
    stamp: str

    def for_host(self, known_tree: str) -> tuple[bytes, str]:
        """A pack of the objects that a host with this tree lacks, and the call that makes a .git from them."""
        tags = self._nearest_tags()
        commits, shallow = self._history(tags)
        refs = [*_lines(self.folder, "show-ref", "--tags", "--", *tags)] if tags else []
        refs = [line for line in refs if line.partition(" ")[2] in tags]
        # Of earlier commits only the messages go, and none of their files.
        known = (
            [f"^{known_tree}"] if known_tree and output(self.folder, "cat-file", "-e", known_tree) is not None else []
        )
        objects = [*commits, *(line.partition(" ")[0] for line in refs)]
        objects += [line[:40] for line in self._tree_objects(known)]
        objects += [line.split()[1] for line in self.staged if line.split()[0] not in ("0", _SUBMODULE)]
        pack = output(self.folder, "pack-objects", "--stdout", "--quiet", feed="".join(f"{each}\n" for each in objects))
        if pack is None:
            raise Refusal(f"git cannot read the last commit of {self.folder}", next_step="Run `git fsck` there.")
        refs += [f"{self.commit} {self.branch}"] if self.branch else []
        # Without the filter's program, such as git-lfs, the host would take those files as changed.
        filtered = _text(self.folder, "ls-files", "-z", ":(attr:filter=lfs)", ":(attr:filter=git-crypt)").split("\0")
        lists = (sorted(refs, key=lambda line: line[41:]), shallow, self._config(), self.staged, filter(None, filtered))
        call = shlex.join(["place_git", self.commit, self.branch, *("\n".join(each) for each in lists)])
        return pack, f": {self.stamp}\n{call}"

    def _tree_objects(self, known: list[str]) -> list[str]:
        return _lines(self.folder, "rev-list", "--objects", "--no-object-names", f"{self.commit}^{{tree}}", *known)

    def _nearest_tags(self) -> list[str]:
        """And all others at the same commits, since git chooses among those."""
        nearest = {_text(self.folder, "describe", "--abbrev=0", *way, self.commit) for way in _DESCRIPTIONS}
        places = [f"--points-at=refs/tags/{name}^{{commit}}" for name in nearest if name]
        return _lines(self.folder, "for-each-ref", "--format=%(refname)", *places, "refs/tags") if places else []

    def _history(self, tags: list[str]) -> tuple[list[str], list[str]]:
        """The commits that `git describe` counts, and those of them whose parents are left out."""
        bases = [f"{tag}^{{commit}}" for tag in tags] or [self.commit]
        while True:
            base = _text(self.folder, "merge-base", "--octopus", *bases)
            listed = _lines(self.folder, "rev-list", "--boundary", self.commit, *([f"^{base}"] if base else []))
            bases = [line[1:] for line in listed if line.startswith("-")]
            # A branch that began before the base is counted right only with the way back to where it began.
            if not set(bases) - {base}:
                break
            bases.append(base)
        commits = [*(line for line in listed if not line.startswith("-")), *filter(None, [base])]
        rows = _lines(self.folder, "rev-list", "--no-walk", "--parents", "--stdin", feed="\n".join(commits) + "\n")
        shallow_here = Path(self.folder, _text(self.folder, "rev-parse", "--git-path", "shallow"))
        cut = set(shallow_here.read_text().split()) if shallow_here.is_file() else set()
        sent = set(commits)
        return commits, [commit for commit, *parents in map(str.split, rows) if commit in cut or set(parents) - sent]

    def _config(self) -> list[str]:
        length = len(_text(self.folder, "rev-parse", "--short", self.commit))
        lines = ["[core]", "repositoryformatversion = 0", "logallrefupdates = true", f"abbrev = {length}"]
        for key in ("autocrlf", "filemode"):
            value = _text(self.folder, "config", f"core.{key}")
            lines += [f"{key} = {value}"] if value.isalnum() else []
        lines += ["[gc]", "auto = 0"]
        # Trackers record the address. A user name or a token in it stays here.
        address = re.sub(r"(?<=://)[^/]*@|[?#].*", "", _text(self.folder, "config", "remote.origin.url"))
        if re.fullmatch(r"[\w@:/.~+%-]+", address):
            lines += ['[remote "origin"]', f"url = {address}"]
        return lines


def repository_at(folder: str) -> Repository | None:
    """None unless the folder is the top of a repository that has a commit."""
    if not os.path.exists(f"{folder}/.git"):
        return None
    questions = [
        ["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"],
        ["diff-index", "--cached", "--no-renames", "-z", "HEAD"],
        ["show-ref", "--tags"],
    ]
    with ThreadPoolExecutor(len(questions)) as pool:
        head, changes, tags = pool.map(lambda words: _text(folder, *words), questions)
    commit, _, branch = head.partition("\n")
    # A repository with SHA-256 names is left out, since many hosts' git cannot read one.
    if len(commit) != 40:
        return None
    rows = re.findall(r":\d+ (\d+) \w+ (\w+) \w+\0([^\0\n]*)\0", changes)
    staged = [f"{mode.lstrip('0') or '0'} {name}\t{path}" for mode, name, path in rows]
    stamp = digest(os.fsencode(f"{head} {changes} {tags}"))[:20]
    return Repository(folder, commit, "" if branch == "HEAD" else branch, staged, stamp)


def _text(folder: str, *words: str, feed: str = "") -> str:
    return os.fsdecode(output(folder, *words, feed=feed) or b"").removesuffix("\n")


def _lines(folder: str, *words: str, feed: str = "") -> list[str]:
    return _text(folder, *words, feed=feed).splitlines()
