"""Files from the laptop to the host. Each arrives under another name, and takes its place only when it is whole."""

import io
import itertools
import os
import posixpath
import shlex
import stat
import tarfile
import time
from pathlib import Path

from bootstrap.projects import copy_plan
from bootstrap.projects.copy_plan import PART, PIECE, File, Tree
from bootstrap.projects.remote import Progress, Remote


def local_tree(top: str) -> Tree:
    tree, waiting = Tree(), [""]
    while waiting:
        path = copy_plan.joined(top, name := waiting.pop())
        about = os.lstat(path) if name else os.stat(path)
        if "\n" in name:
            tree.odd += 1
        elif stat.S_ISDIR(about.st_mode):
            tree.folders.add(name)
            if not about.st_mode & 0o011:
                tree.private.add(name)
            inside = (each for each in os.listdir(path) if each != "__pycache__" and not each.endswith(PART))
            waiting += [posixpath.join(name, each) for each in inside]
        elif stat.S_ISLNK(about.st_mode):
            tree.links[name] = os.readlink(path)
        elif stat.S_ISREG(about.st_mode):
            tree.files[name] = _as_it_is(path)
        else:
            tree.odd += 1
    return tree


def copy(remote: Remote, tree: Tree, names: list[str], target: str) -> list[str]:
    """Returns the names of the files that changed meanwhile."""
    problem, restless = f"{target} cannot be written", []
    folders = [copy_plan.joined(target, name) for name in sorted(tree.folders)] or [posixpath.dirname(target)]
    # A folder that is there already keeps its mode, which may be the member's way to share it.
    private = [shlex.quote(copy_plan.joined(target, name)) for name in sorted(tree.private)]
    closing = [f"exists {each} || {{ mkdir -p {each} && chmod go-rwx {each}; }} || exit" for each in private]
    remote.run("\n".join([*closing, "xargs -0 mkdir -p"]), problem, os.fsencode("\0".join(folders)))
    with remote.showing_progress("Sent", sum(tree.files[name].size for name in names)) as progress:
        for batch in copy_plan.batches(names, tree.files):
            if len(batch) > 1:
                restless += _together(remote, {name: tree.files[name] for name in batch}, target)
            elif not _alone(remote, copy_plan.joined(target, batch[0]), tree.files[batch[0]], progress):
                restless += batch
    links = [shlex.join([address, copy_plan.joined(target, name)]) for name, address in tree.links.items()]
    remote.run(
        "\n".join(['link() { exists "$2" || ln -s -- "$1" "$2" || exit; }', *(f"link {each}" for each in links)]),
        problem,
    )
    return restless


def _as_it_is(path: str) -> File:
    about = os.stat(path)
    return File(path, about.st_size, int(about.st_mtime), about.st_mode)


def _together(remote: Remote, files: dict[str, File], target: str) -> list[str]:
    packed, steady = io.BytesIO(), []
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for name, file in files.items():
            with open(file.path, "rb") as opened:
                data = opened.read(file.size)
            if _as_it_is(file.path) == file:
                member = tarfile.TarInfo(name)
                member.size, member.mtime, member.mode = len(data), file.time, file.mode & 0o777
                archive.addfile(member, io.BytesIO(data))
                steady.append(name)
    side = shlex.quote(f"{target}/.incoming{PART}") + ".$$"
    moves = [
        shlex.join(["mv", "-f", *(f"./{name}" for name in group), f"{copy_plan.joined(target, folder)}/"])
        for folder, group in itertools.groupby(sorted(steady, key=posixpath.dirname), posixpath.dirname)
    ]
    # The umask applies to root's tar too.
    steps = [f"mkdir {side}", f"cd {side}", "TAR_OPTIONS=--no-same-permissions tar -xof -", *moves]
    script = f"({' && '.join(steps)}); status=$?; rm -rf {side}; exit $status"
    remote.run(script, f"{target} cannot be written", packed.getvalue())
    return [name for name in files if name not in steady]


def _alone(remote: Remote, path: str, file: File, progress: Progress) -> bool:
    problem, (part, start) = f"{path} cannot be written", map(shlex.quote, copy_plan.part_of(path, file))
    stale = f'for each in {start}*{PART}; do [ "$each" = {part} ] || rm -f "$each"; done'
    first = int(remote.run(f"{stale}; umask 077; : >>{part} && wc -c <{part}", problem)) // PIECE
    progress.skip(first * PIECE)
    with open(file.path, "rb") as opened:
        opened.seek(first * PIECE)
        for piece in range(first, -(-file.size // PIECE)):
            # At a fixed place, in case a lost connection's last piece arrives late.
            writing = f"dd of={part} bs=65536 seek={piece * PIECE // 65536} conv=notrunc"
            remote.run(writing, problem, opened.read(PIECE))
    if _as_it_is(file.path).version != file.version:
        remote.run(f"rm -f {part}", problem)
        return False
    when = time.strftime("%Y%m%d%H%M.%S", time.gmtime(file.time))
    remote.run(f"place {part} {shlex.quote(path)} {file.mode & 0o777:o} {when} {file.size}", problem)
    return True


def is_private(path: str) -> bool:
    """Whether a folder above it keeps everybody else out, as a home often does."""
    return any(not parent.stat().st_mode & 0o011 for parent in Path(os.path.realpath(path)).parents)
