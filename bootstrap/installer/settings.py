"""The settings that an installer runs with: the site's, and none of the account's that would misplace a package."""

from __future__ import annotations

import configparser
import contextlib
import io
import os
import re
import shlex
import subprocess

from .inspection import read, write
from .step import Build, Failure

_MARK = "@@labstrap-variables"
_LOAD = """module load {0} >/dev/null 2>&1 ||
  {{ printf '@@labstrap-unloadable %s ' {0}; module -t avail {1} 2>&1 | grep -v '[:/]$' | xargs; exit; }}
"""
_MISPLACING = ("user", "target", "prefix", "root", "python", "require-virtualenv", "dry-run", "no-deps", "upgrade")
_OF_ANOTHER_ENVIRONMENT = re.compile(
    r"PYTHONHOME|PYTHONSTARTUP|VIRTUAL_ENV|CONDA_(PREFIX.*|DEFAULT_ENV|SHLVL)|PIXI_(PROJECT|ENVIRONMENT|IN_SHELL).*"
    r"|UV_(PYTHON|PROJECT.*|SYSTEM_PYTHON|FROZEN|LOCKED|NO_SYNC|MANAGED_PYTHON)"
)
_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")


def prepare(build: Build) -> dict[str, str]:
    """Set the build's variables, and return pip's settings."""
    variables = _of_a_login(build)
    settings = _pip_settings(variables, build.path)
    if settings.get("user", "").lower() in ("1", "true", "yes", "on"):
        build.say("Your pip settings say user = true, which does not apply to this environment")
    settings = {key: value for key, value in settings.items() if key not in _MISPLACING}
    variables = {
        name: value
        for name, value in variables.items()
        if not (name.startswith("PIP_") or _OF_ANOTHER_ENVIRONMENT.fullmatch(name))
    }
    home = os.path.expanduser("~").rstrip("/") + "/"
    sites = [
        each for each in variables.pop("PYTHONPATH", "").split(":") if each[:1] == "/" and not each.startswith(home)
    ]
    config, text = configparser.RawConfigParser(), io.StringIO()
    config["global"] = {"cache-dir": f"{build.beside}/.pip-cache", **settings}
    config.write(text)
    write(f"{build.scratch}/pip.conf", text.getvalue(), 0o600)
    build.variables = {
        # A login node is shared.
        **dict.fromkeys(("MAX_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL", "CARGO_BUILD_JOBS", "UV_CONCURRENT_BUILDS"), "4"),
        **dict.fromkeys(("UV_CONCURRENT_INSTALLS", "RAYON_NUM_THREADS"), "4"),
        **_for_the_network(settings, variables),
        **variables,
        **({"PYTHONPATH": ":".join(sites)} if sites else {}),
        **dict.fromkeys(("PYTHONNOUSERSITE", "PYTHONUNBUFFERED", "NO_COLOR"), "1"),
        "PIP_CONFIG_FILE": f"{build.scratch}/pip.conf",
        "PIP_USER": "0",
        "GIT_TERMINAL_PROMPT": "0",
        # /tmp is often too small to unpack a large package in.
        "TMPDIR": build.scratch,
    }
    # Such a project takes its version from git, which knows nothing of a folder that was sent from no repository.
    about = re.search(r"(?ms)^\[project\].*?^name *= *[\"']([\w.-]+)", read(f"{build.folder}/pyproject.toml"))
    if about and not os.path.exists(f"{build.folder}/.git"):
        name = re.sub(r"[-_.]+", "_", about[1]).upper()
        build.variables.setdefault(f"SETUPTOOLS_SCM_PRETEND_VERSION_FOR_{name}", "0+synced")
    return settings


def _of_a_login(build: Build) -> dict[str, str]:
    """A site names its index and its proxy in the login shell's files, or in modules."""
    modules = build.listed("modules")
    if build.step.get("in_pod"):
        return dict(os.environ)
    loading = "".join(_LOAD.format(shlex.quote(each), shlex.quote(each.partition("/")[0])) for each in modules)
    said = ""
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        argv = ["bash", "-lc", f"{loading}printf {_MARK}; env -0"]
        said = os.fsdecode(subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=120).stdout)
    unloadable = re.search(r"@@labstrap-unloadable (\S+) (.*)", said)
    if unloadable:
        raise Failure(f"the module {unloadable[1]} cannot be loaded. There are: {unloadable[2]}")
    if modules and _MARK not in said:
        raise Failure(f"a login shell did not get as far as loading {modules[0]}; look at your start-up files")
    found = dict(each.split("=", 1) for each in said.partition(_MARK)[2].split("\0") if "=" in each)
    return found or dict(os.environ)


def _pip_settings(variables: dict[str, str], environment: str) -> dict[str, str]:
    """As pip merges them. uv reads none of them, and a host may have no pip to ask."""
    named = variables.get("PIP_CONFIG_FILE", "")
    system = [f"{each}/pip/pip.conf" for each in (variables.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")]
    own = ["~/.pip/pip.conf", f"{variables.get('XDG_CONFIG_HOME') or '~/.config'}/pip/pip.conf"]
    paths = [*system, "/etc/pip.conf", *([] if os.path.exists(named) else own), f"{environment}/pip.conf", named]
    config = configparser.RawConfigParser(strict=False)
    try:
        config.read([] if named == os.devnull else map(os.path.expanduser, paths), "utf-8")
    except (configparser.Error, UnicodeDecodeError) as error:
        raise Failure(f"pip's settings cannot be read: {error}") from None
    pairs = [pair for section in ("global", "install") if section in config for pair in config.items(section)]
    pairs += [(name[4:], value) for name, value in variables.items() if name.startswith("PIP_") and value]
    pairs = [(key.lower().replace("_", "-").lstrip("-"), value) for key, value in pairs]
    settings = dict(pairs)
    # A login shell's wheel folder does not hide the account's own.
    if folders := [value for key, value in pairs if key == "find-links"]:
        settings["find-links"] = " ".join(dict.fromkeys(" ".join(folders).split()))
    settings.pop("config-file", None)
    return settings


def _for_the_network(settings: dict[str, str], variables: dict[str, str]) -> dict[str, str]:
    """uv, pixi and conda bring certificates of their own, which lack those that the host's admin has added."""
    bundles = (settings.get("cert"), variables.get("REQUESTS_CA_BUNDLE"), variables.get("CURL_CA_BUNDLE"), *_BUNDLES)
    bundle = next((each for each in bundles if each and os.path.isfile(each)), "")
    found = dict.fromkeys(("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"), bundle)
    found["SSL_CLIENT_CERT"] = settings.get("client-cert", "")
    found.update(dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), settings.get("proxy", "")))
    return {name: value for name, value in found.items() if value}
