"""Where profiles and answers come from: the bundled sites, files, https addresses and git repositories."""

import os
import re
import stat
import sys

from bootstrap import locations
from bootstrap.errors import Refusal
from bootstrap.profiles import repositories
from bootstrap.transport import web

MAX_BYTES = 5_000_000
_NOT_A_PAGE = "Use the address of the raw file, or that of its repository, which ends in .git."


class Unavailable(Refusal):
    """The source could not be read just now, so a pinned copy may stand in."""


def site_names() -> list[str]:
    return sorted(path.stem for path in locations.bundled("site-profiles").glob("[a-z]*.yml"))


def site_file(name: str) -> str:
    return str(locations.bundled("site-profiles") / f"{name}.yml")


def is_url(source: str) -> bool:
    return bool(re.match(r"[A-Za-z][A-Za-z0-9+.-]*://", source) or repositories.parse(source))


def is_location(target: str) -> bool:
    """Whether a target names a file or an address, and not a site or a setup."""
    return "/" in target or target.lower().endswith((".yml", ".yaml")) or is_url(target)


def read(source: str, seconds: float = 15, may_prompt: bool = True) -> bytes:
    if re.match(r"(?i)[^/]*(https?://[^/]*@|//[^/]*:[^/]*@)", source):
        next_step = "Leave out all before the @. For a private repository, give its git address, and git will log in."
        raise Refusal("an address must not hold a password", next_step=next_step)
    if address := repositories.parse(source):
        data = _from_git(address, seconds, may_prompt and sys.stderr.isatty())
    else:
        data = _download(source, seconds) if is_url(source) else _read_file(source)
    if len(data) > MAX_BYTES:
        next_step = "Check that you named the right file."
        raise Refusal(f"{source}: it is larger than {MAX_BYTES // 1_000_000} MB", next_step=next_step)
    return data


def _from_git(address: repositories.Address, seconds: float, may_prompt: bool) -> bytes:
    try:
        return repositories.read(address, seconds, may_prompt)
    except LookupError as error:
        next_step = f"Name the file after two slashes: {address._replace(path='FILE.yml')}"
        raise Unavailable(f"{address}: {error}", next_step=next_step) from None
    except repositories.Failed as error:
        next_step = f"Check the address, and that this works: git ls-remote {address.repository}"
        raise Unavailable(f"{address}: {error}", next_step=next_step) from None


def _read_file(path: str) -> bytes:
    try:
        if stat.S_ISDIR(os.stat(path).st_mode):
            raise Refusal(f"{path}: it is a folder, not a file", next_step="Name the file in it.")
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except ValueError:
        raise Refusal(f"{path}: this is not a path", next_step="Check the path.") from None
    except OSError as error:
        raise Unavailable(f"{path}: {error.strerror}", next_step="Check the path.") from None


def _download(url: str, seconds: float) -> bytes:
    if not url.lower().startswith("https://"):
        next_step = "Use an https:// or a git address, or download the file and name its path."
        raise Refusal(f"{url}: a profile can write files, so it is fetched only over https", next_step=next_step)
    checking = "Check the address, and whether it needs the VPN."
    try:
        status, reason, data = web.fetch(url, seconds, MAX_BYTES + 1, schemes=["https"])
    except web.NoAnswer as error:
        raise Unavailable(f"{url}: {error}", next_step=checking) from None
    if status // 100 != 2:
        raise Unavailable(f"{url}: {reason}", next_step=checking)
    if re.match(rb"\s*<(!doctype|html)", data, re.IGNORECASE):
        raise Unavailable(f"{url}: this is a web page, not a profile", next_step=_NOT_A_PAGE)
    return data
