"""A profile in a git repository: REPOSITORY[//PATH][#REF]. The user's own git fetches it, with their credentials."""

import functools
import os
import posixpath
import re
import shlex
import subprocess
import tempfile
from typing import NamedTuple

from bootstrap import locations

_USUAL_FILES = ("labstrap.yml", "labstrap.yaml", "lab.yml", "lab.yaml")
_ADDRESS = re.compile(
    r"(?P<marked>git\+)?(?P<start>(?P<scheme>ssh|https|file)://|\w[\w.-]*@\w[\w.-]*:|\w[\w.-]+:(?=[^/].*\.git))"
    r"(?P<rest>[^#?]+)(?:(?:#|\?ref=)(?P<ref>\w[\w./-]*))?"
)
_PROMPTING_SECONDS = 600


class Failed(Exception):
    """git could not fetch it."""


class Address(NamedTuple):
    repository: str
    # Empty for the repository's usual file, and for its default branch.
    path: str = ""
    ref: str = ""

    def __str__(self) -> str:
        mark = "git+" if parse(self.repository) is None else ""
        return f"{mark}{self.repository}{self.path and f'//{self.path}'}{self.ref and f'#{self.ref}'}"

    def beside(self, path: str) -> "Address":
        return self._replace(path=posixpath.normpath(posixpath.join("/", posixpath.dirname(self.path), path))[1:])

    @property
    def stem(self) -> str:
        return self.repository if posixpath.basename(self.path) in ("", *_USUAL_FILES) else self.path


def parse(target: str) -> Address | None:
    if not (found := _ADDRESS.fullmatch(target)):
        return None
    is_git = found["marked"] or found["scheme"] in (None, "ssh")
    repository, _, path = found["rest"].partition("//")
    # Over https, lab.git/plain/lab.yml is a file on a web server.
    if is_git and not path and ".git/" in repository:
        repository, path = repository.replace(".git/", ".git//", 1).split("//")
    if not (is_git or repository.rstrip("/").endswith(".git")):
        return None
    return Address(found["start"] + repository.rstrip("/"), path.strip("/"), found["ref"] or "")


def read(address: Address, seconds: float, may_prompt: bool) -> bytes:
    """Raises Failed, or LookupError if the repository lacks the file."""
    folder = _fetched(address.repository, address.ref, seconds, may_prompt).name
    files = os.fsdecode(_git(folder, "ls-tree", "-rz", "--name-only", "FETCH_HEAD")).split("\0")
    profiles = [each for each in files if each.endswith((".yml", ".yaml")) and not each.startswith(".")]
    on_top = [each for each in profiles if "/" not in each]
    path = address.path or next((each for each in _USUAL_FILES if each in files), "" if on_top[1:] else "".join(on_top))
    if not path or path not in files:
        listed = f"It has: {', '.join(profiles[:8])}" if profiles else "It has no .yml file"
        raise LookupError(f"the repository has no file {path or _USUAL_FILES[0]}. {listed}")
    return _git(folder, "cat-file", "blob", f"FETCH_HEAD:{path}")


@functools.cache
def _fetched(repository: str, ref: str, seconds: float, may_prompt: bool) -> "tempfile.TemporaryDirectory[str]":
    """Once for each command, so that all files of a profile come from one commit."""
    folder = tempfile.TemporaryDirectory(prefix="labstrap-")
    _git(folder.name, "init", "--quiet", "--bare")
    environment = {"GIT_ALLOW_PROTOCOL": "ssh:https:file", "GIT_SSH_COMMAND": _ssh(folder.name, may_prompt)}
    if not may_prompt:
        environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "false", "GCM_INTERACTIVE": "never"}
    # A plain web server cannot leave out the history.
    depth = [] if repository.startswith("https") else ["--depth", "1"]
    fetch = ["fetch", "--quiet", "--no-tags", *depth, "--", repository, ref or "HEAD"]
    try:
        _git(folder.name, *fetch, seconds=_PROMPTING_SECONDS if may_prompt else seconds, **environment)
    except Failed as error:
        hint = ". A commit must be given with all its digits" if re.fullmatch("[0-9a-f]{7,39}", ref) else ""
        raise Failed(f"{error}{hint}") from None
    return folder


def _ssh(folder: str, may_prompt: bool) -> str:
    own = _git(folder, "config", "--default", "", "core.sshCommand").decode().strip()
    config = f"{locations.home()}/.ssh/config"
    usual = f"ssh -F {shlex.quote(config)}" if locations.home_is_redirected() and os.path.exists(config) else "ssh"
    options = " -oConnectTimeout=15" + ("" if may_prompt else " -oBatchMode=yes")
    return (os.environ.get("GIT_SSH_COMMAND") or own or usual) + options


def _git(folder: str, *arguments: str, seconds: float = 60, **environment: str) -> bytes:
    argv = ["git", f"--git-dir={folder}", *arguments]
    try:
        done = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds, env=os.environ | environment
        )
    except FileNotFoundError:
        raise Failed("git is not installed on this laptop") from None
    except subprocess.TimeoutExpired:
        raise Failed(f"git got no answer within {seconds:.0f} seconds") from None
    if done.returncode:
        raise Failed(" ".join(done.stderr.decode(errors="replace").strip().split("\n\n")[0].split()))
    return done.stdout
