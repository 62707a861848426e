"""Finding or fetching uv, and telling it what the site has told pip."""

from __future__ import annotations

import contextlib
import glob
import html
import http.client
import os
import re
import shutil
import urllib.parse
import urllib.request
import zipfile

from . import pip
from .inspection import file_hash
from .step import Build, Failure

# The first that installs dependency groups, and reads today's lock files.
_OLDEST = (0, 7)


def find(build: Build) -> str:
    """The host's own, or the pinned one if it was fetched before. Empty if there is neither."""
    folders = [build.variables.get("PATH", ""), *map(os.path.expanduser, ("~/.local/bin", "~/.cargo/bin"))]
    for program in filter(None, (shutil.which("uv", path=":".join(folders)), shutil.which(_pinned(build)))):
        try:
            version = re.search(r"(\d+)\.(\d+)", build.run([program, "--version"], quiet=True))
        except Failure:
            continue
        if version and (int(version[1]), int(version[2])) >= _OLDEST:
            return program
    return ""


def fetch(build: Build, settings: dict[str, str]) -> str:
    """Its makers' wheel, through the host's own index, which works where GitHub is closed. Raises Failure."""
    if not build.step.get("uv"):
        raise Failure("no uv is pinned for this processor")
    if _is_surely_absent(settings):
        raise Failure("your pip settings allow only folders of wheels, and those hold no uv")
    build.say(f"Fetching {build.step['uv']}")
    folder = f"{build.scratch}/uv"
    os.makedirs(folder, exist_ok=True)
    if not _download_directly(build, settings, f"{folder}/uv.whl"):
        options = ["--disable-pip-version-check", "--no-input", "--no-deps", "--only-binary", ":all:", "--retries", "1"]
        build.run(
            [*pip.command(build), "download", *options, "--no-cache-dir", "--dest", folder, build.step["uv"]],
            quiet=True,
        )
    wheel = max(glob.glob(f"{glob.escape(folder)}/*.whl"), key=os.path.getmtime)
    if file_hash(wheel) != build.step["uv_sha256"]:
        raise Failure(f"the index's {os.path.basename(wheel)} does not have the pinned SHA-256, so it was not used")
    with zipfile.ZipFile(wheel) as archive:
        program = archive.extract(next(name for name in archive.namelist() if name.endswith("/scripts/uv")), folder)
    os.chmod(program, 0o755)
    os.makedirs(os.path.dirname(_pinned(build)), exist_ok=True)
    os.replace(program, _pinned(build))
    return _pinned(build)


def _is_surely_absent(settings: dict[str, str]) -> bool:
    """Whether pip would look only in folders that lack it. Its start takes longer than this look."""
    places = [os.path.expanduser(each) for each in settings.get("find-links", "").split()]
    if not is_on(settings, "no-index") or not all(map(os.path.isdir, places)):
        return False
    return not any(glob.glob(f"{glob.escape(place)}/{name}") for place in places for name in ("uv-*", "*.htm*"))


def _download_directly(build: Build, settings: dict[str, str], to: str) -> bool:
    """From an index that is simply there, which spares pip's start. Passwords, proxies and the like are left to pip."""
    page = f"{settings.get('index-url', '').rstrip('/')}/uv/"
    has_proxy = any(name.lower() in ("http_proxy", "https_proxy") for name in build.variables)
    if not re.fullmatch(r"https?://[^@]*", page) or has_proxy or is_on(settings, "no-index"):
        return False
    with contextlib.suppress(OSError, ValueError, http.client.HTTPException):
        with urllib.request.urlopen(page, timeout=15) as listing:
            link = re.search(
                rf'href="([^"#]*)#sha256={build.step["uv_sha256"]}"', listing.read().decode(errors="replace")
            )
        if link:
            address = urllib.parse.urljoin(listing.url, html.unescape(link[1]))
            with urllib.request.urlopen(address, timeout=15) as wheel, open(to, "wb") as file:
                shutil.copyfileobj(wheel, file)
            return True
    return False


def _pinned(build: Build) -> str:
    return f"{build.beside}/.tools/{build.step.get('uv', 'uv').replace('==', '-')}"


def is_on(settings: dict[str, str], key: str) -> bool:
    return settings.get(key, "").lower() in ("1", "true", "yes", "on")


def basics(build: Build, settings: dict[str, str]) -> dict[str, str]:
    found = {
        "UV_CACHE_DIR": f"{build.beside}/.uv-cache",
        "UV_PYTHON_DOWNLOADS": "never",
        "UV_PROJECT_ENVIRONMENT": build.path,
        "UV_INSECURE_HOST": build.variables.get("UV_INSECURE_HOST")
        or " ".join(settings.get("trusted-host", "").split()),
    }
    return {name: value for name, value in found.items() if value}


def sources(build: Build, settings: dict[str, str], has_own_index: bool) -> tuple[list[str], dict[str, str]]:
    """Options and variables. Addresses go by the environment, as they may hold a password."""

    def places(key: str) -> list[str]:
        # pip passes over a folder that is not there, and uv stops at it.
        named = (os.path.expanduser(each) for each in settings.get(key, "").split())
        return [each for each in named if re.match("https?:", each) or os.path.exists(re.sub("^file://", "", each))]

    found = {
        "UV_INDEX_URL": "" if has_own_index else settings.get("index-url", ""),
        "UV_EXTRA_INDEX_URL": " ".join(places("extra-index-url")),
        "UV_FIND_LINKS": ",".join(places("find-links")),
        "UV_CONSTRAINT": " ".join(places("constraint")),
    }
    if found["UV_EXTRA_INDEX_URL"] or build.step.get("format", "requirements") == "requirements":
        # As pip does, and as files and sites that name a second index expect.
        found["UV_INDEX_STRATEGY"] = "unsafe-best-match"
    options = ["--no-index"] if is_on(settings, "no-index") else []
    for key in ("only-binary", "no-binary"):
        options += [f"--{key}={each}" for each in re.split(r"[\s,]+", settings.get(key, "")) if each]
    return options, {name: value for name, value in found.items() if value and name not in build.variables}
