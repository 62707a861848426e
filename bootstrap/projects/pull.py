"""Files from the host to the laptop. Each grows under another name, and takes its place only when it is whole."""

import contextlib
import glob
import os
import shlex
from collections.abc import Iterable
from typing import Literal

from bootstrap.engine.sync.pulled import hash_of
from bootstrap.projects import copy_plan
from bootstrap.projects.copy_plan import PIECE, File, Plan, Tree
from bootstrap.projects.remote import Progress, Remote, read_facts

_TRIES = 3


def local_facts(paths: Iterable[str]) -> dict[str, File]:
    found = {}
    for path in paths:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            about = os.lstat(path)
            found[path] = File(path, about.st_size, int(about.st_mtime), about.st_mode)
    return found


def copy(remote: Remote, tree: Tree, decided: Plan, target: str) -> None:
    """Files that keep changing are noted in the plan."""
    for name in sorted(tree.folders):
        os.makedirs(copy_plan.joined(target, name), 0o700 if name in tree.private else 0o777, exist_ok=True)
    with remote.showing_progress("Fetched", sum(tree.files[name].size for name in decided.copy)) as progress:
        for batch in copy_plan.batches(decided.copy, tree.files):
            if len(batch) > 1 and _together(
                remote, {copy_plan.joined(target, name): tree.files[name] for name in batch}
            ):
                continue
            for name in batch:
                outcome = _alone(remote, copy_plan.joined(target, name), tree.files[name], progress)
                {"whole": [], "growing": decided.growing, "restless": decided.restless}[outcome].append(name)
    for name, address in tree.links.items():
        path = copy_plan.joined(target, name)
        if os.path.lexists(path) and not os.path.islink(path):
            decided.blocked.append(name)
        elif not os.path.islink(path) or os.readlink(path) != address:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(path + copy_plan.PART)
            os.symlink(address, path + copy_plan.PART)
            os.replace(path + copy_plan.PART, path)


def _read(remote: Remote, reading: str, files: Iterable[File]) -> tuple[bytes, dict[str, File]]:
    """The bytes, and the files as they are afterwards."""
    paths, mark = shlex.join(each.path for each in files), remote.shell.mark
    script = f"""{reading}; status=$?; echo {mark}; printf '%s\\0' {paths} | facts -L
for path in {paths}; do [ -e "$path" ] || exit 0; done; exit $status"""
    data, _, facts = remote.run(script, "a file cannot be read on the host").rpartition(f"{mark}\n".encode())
    return data, read_facts(facts)


def _together(remote: Remote, files: dict[str, File]) -> bool:
    reading = f"printf '%s\\0' {shlex.join(each.path for each in files.values())} | xargs -0 cat"
    data, after = _read(remote, reading, files.values())
    if len(data) != sum(each.size for each in files.values()) or any(after.get(f.path) != f for f in files.values()):
        return False
    start = 0
    for path, file in files.items():
        with open(_started(path, file), "r+b") as part:
            part.write(data[start : start + file.size])
        _place(path, file)
        start += file.size
    return True


def _alone(remote: Remote, path: str, file: File, progress: Progress) -> Literal["whole", "growing", "restless"]:
    for _ in range(_TRIES):
        now: File | None = file
        draft = _started(path, file)
        with open(draft, "r+b") as part:
            first = part.seek(0, os.SEEK_END) // PIECE
            progress.skip(part.seek(first * PIECE))
            for piece in range(first, max(-(-file.size // PIECE), first + 1)):
                reading = (
                    f"dd if={shlex.quote(file.path)} bs=65536 skip={piece * PIECE // 65536} count={PIECE // 65536}"
                )
                data, after = _read(remote, reading, [file])
                now = after.get(file.path)
                if now != file and not (now and now.size > file.size):
                    break
                part.write(data[: file.size - part.tell()])
                part.flush()
            os.fsync(part.fileno())
            has_all = part.tell() == file.size
        if has_all and (now == file or _is_beginning_of_log(remote, draft, path, file)):
            _place(path, file)
            return "whole" if now == file else "growing"
        os.unlink(draft)
        if now is None:
            break
        file = now
    return "restless"


def _is_beginning_of_log(remote: Remote, draft: str, path: str, file: File) -> bool:
    """A part of a log is of use, and a part of a checkpoint is not. So it must be text, and lose nothing of the old."""
    with open(draft, "rb") as new:
        if b"\0" in new.read(8192) and ".tfevents." not in os.path.basename(path):
            return False
        new.seek(0)
        with contextlib.suppress(FileNotFoundError), open(path, "rb") as old:
            while block := old.read(PIECE):
                if new.read(len(block)) != block:
                    return False
    hashing = f'use_folder / ""; head -c {file.size} {shlex.quote(file.path)} | $sha'
    return remote.run(hashing, "a file cannot be read on the host").decode().startswith(hash_of(draft))


def _started(path: str, file: File) -> str:
    part, start = copy_plan.part_of(path, file)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    for stale in set(glob.glob(f"{glob.escape(start)}*{copy_plan.PART}")) - {part} if file.size > PIECE else ():
        os.unlink(stale)
    os.close(os.open(part, os.O_CREAT | os.O_WRONLY, file.mode & 0o777 | 0o600))
    return part


def _place(path: str, file: File) -> None:
    part = copy_plan.part_of(path, file)[0]
    os.utime(part, (file.time, file.time))
    os.replace(part, path)
