"""Files from the laptop into a folder of the host's, over the open connection."""

import base64
import contextlib
import io
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Collection
from typing import IO, Literal, NamedTuple

from bootstrap.errors import Stopped
from bootstrap.transport import probe
from bootstrap.transport.host import Host, SshHost, ended, read_until, send

_STALL_SECONDS = 300
# Up to this many bytes travel within a script, which spares round trips.
LARGEST_IN_SCRIPT = 48_000
# Old and new rsync quote other paths differently, and each login shell reads them in its own way.
_PLAIN_PATH = re.compile(r"[\w@%+=,./-]+", re.ASCII)


class Files(NamedTuple):
    """Files of one folder on the laptop."""

    folder: str
    paths: list[str]
    # Links that are sent as the files that they lead to.
    followed: Collection[str] = ()


def as_script(files: Files, target: str) -> str:
    """A script that holds the files, and puts them in a new folder."""
    packed = io.BytesIO()
    _pack(files, packed, "w|gz", lambda _: None)
    return f"{printing(packed.getvalue())} | gzip -d | {{ {_unpacking(target)}; }}"


def printing(data: bytes) -> str:
    """A command that prints these bytes."""
    return f"printf %s {base64.b64encode(data).decode()} | base64 -d"


def copy(host: Host, files: Files, target: str, basis: str, has_rsync: bool, progress: Callable[[str], None]) -> None:
    """`basis` is a folder that holds earlier versions. Where rsync is missing or fails, tar does it."""
    paths = files.paths

    def count(done: int) -> None:
        if done and done % max(len(paths) // 20, 50) == 0:
            progress(f"Sent {min(done, len(paths)):,} of {len(paths):,} files")

    progress(f"Sending {len(paths):,} file(s)")
    can_rsync = has_rsync and shutil.which("rsync") and _PLAIN_PATH.fullmatch(target + basis)
    has_followed = not set(files.followed).isdisjoint(paths)
    if has_followed or not (
        isinstance(host, SshHost) and can_rsync and _by_rsync(host, files.folder, paths, target, basis, count)
    ):
        host.with_room(lambda: _by_tar(host, files, target, count))


def _by_rsync(
    host: SshHost, source: str, paths: list[str], target: str, basis: str, count: Callable[[int], None]
) -> bool:
    """With only the options of 2.6.9, which Macs have. Without -p and -g, folders keep the share's setgid bit."""
    # rsync splits this itself, and knows only doubled quotes.
    ssh = " ".join("'" + word.replace("'", "''") + "'" for word in ["ssh", *host.riding_options()])
    options = ["-ltvzI", f"--timeout={_STALL_SECONDS}", *([f"--copy-dest={basis}"] if basis else []), "-e", ssh]
    with tempfile.NamedTemporaryFile() as names:
        names.write(os.fsencode("".join(f"./{path}\n" for path in paths)))
        names.flush()
        argv = ["rsync", *options, f"--files-from={names.name}", "./", f"labstrap:{target}/"]
        quiet = subprocess.DEVNULL
        started = subprocess.Popen(
            argv, cwd=source, stdin=quiet, stdout=subprocess.PIPE, stderr=quiet, start_new_session=True
        )
        with ended(started) as process:
            assert process.stdout
            for number, _ in enumerate(process.stdout):
                count(number)
            return process.wait() == 0


def _unpacking(target: str) -> str:
    folder = shlex.quote(target)
    return f"rm -rf {folder} && mkdir {folder} && chmod go-rwx {folder} && tar -xmof - -C {folder}"


def _pack(files: Files, stream: IO[bytes], mode: Literal["w|", "w|gz"], count: Callable[[int], None]) -> None:
    import tarfile

    with tarfile.open(fileobj=stream, mode=mode) as archive:
        for number, path in enumerate(files.paths):
            whole = f"{files.folder}/{path}"
            # Otherwise a second name of one file would be sent as a hard link.
            archive.inodes.clear()  # type: ignore[attr-defined]
            # The caller sees that it has gone.
            with contextlib.suppress(FileNotFoundError):
                archive.add(os.path.realpath(whole) if path in files.followed else whole, path, recursive=False)
            count(number)


def _by_tar(host: Host, files: Files, target: str, count: Callable[[int], None]) -> None:
    with ended(host.start()) as process:
        assert process.stdin
        unpack = f"said=$({{ {_unpacking(target)}; }} 2>&1)"
        send(
            process,
            f'echo @@ready; {unpack}; status=$?; cat >/dev/null; printf "%s\\n@@status %s\\n" "$said" $status; exit\n',
        )
        read_until(process, rb"@@ready\n", probe.deadline())
        with contextlib.suppress(BrokenPipeError), process.stdin:
            _pack(files, process.stdin, "w|", count)
        said = read_until(process, rb"(?s)(.*)@@status (\d+)\n", _STALL_SECONDS)
    if int(said[2]):
        lines = said[1].decode(errors="replace").strip().splitlines()[:3]
        raise Stopped(
            "the files could not be written on the host:", *lines, next_step="Make room there, and try again."
        )
