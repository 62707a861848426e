"""A fleet's hosts, from the command line or from an Ansible inventory."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from bootstrap.errors import Refusal
from bootstrap.fleet.ansible_project import AnsibleProject
from bootstrap.formats import ssh_config
from bootstrap.profiles import sources
from bootstrap.profiles.answers import Layer, checked
from bootstrap.profiles.question import Question

MAX_HOSTS = 5000
_VARIABLES = {
    "host": ("ansible_host", "ansible_ssh_host"),
    "user": ("ansible_user", "ansible_ssh_user"),
    "port": ("ansible_port", "ansible_ssh_port"),
    "key": ("ansible_ssh_private_key_file", "ansible_private_key_file"),
    "host_key": ("labstrap_host_key", "host_key"),
}


class Login(NamedTuple):
    given: Layer
    # From an inventory.
    name: str = ""
    groups: tuple[str, ...] = ()
    is_listed: bool = False


def of_profile(hosts: list[str] | str, questions: dict[str, Question], project: AnsibleProject) -> list[Login]:
    if isinstance(hosts, list) or not hosts:
        return [Login(named(each.strip(), questions), is_listed=True) for each in hosts]
    with on_disk(hosts) as path:
        return [each._replace(is_listed=True) for each in of_inventory(path, questions, project)]


@contextlib.contextmanager
def on_disk(source: str) -> Iterator[str]:
    """Give the path of an inventory, which may have been named by its address."""
    if not sources.is_url(source):
        yield source
        return
    with tempfile.TemporaryDirectory(prefix="labstrap-") as folder:
        # Ansible tells an inventory's format by its name.
        copy = Path(folder, os.path.basename(re.split("[#?]", source)[0]))
        copy.write_bytes(sources.read(source))
        yield str(copy)


def named(text: str, questions: dict[str, Question]) -> Layer:
    to = ssh_config.parse_destination(text.rstrip("/"))
    if to is None:
        raise Refusal(f"'{text}' is not a host", next_step="Write [user@]host, or ssh://user@host:port.")
    return _checked({"host": to.host, "user": to.user, "port": str(to.port or "")}, questions, text)


def of_inventory(path: str, questions: dict[str, Question], project: AnsibleProject) -> list[Login]:
    """Ansible reads it, so every format, range, plugin and host_vars folder works."""
    listing = _listing(path, project)
    variables = listing.get("_meta", {}).get("hostvars", {})
    names = dict.fromkeys(
        name for group, content in listing.items() if group != "_meta" for name in content.get("hosts", [])
    )
    names = dict.fromkeys(_plain(name) for name in names)
    if not names:
        raise Refusal(f"{path}: the inventory has no host")
    refuse_too_many(len(names))
    hosts, members = [], {group: _hosts_in(group, listing) for group in listing.keys() - {"_meta", "all", "ungrouped"}}
    for name in names:
        own = variables.get(name, {})
        login = {
            key: next((_plain(own[each]) for each in aliases if each in own), "") for key, aliases in _VARIABLES.items()
        }
        login["host"] = "local" if _plain(own.get("ansible_connection")) == "local" else login["host"] or name
        groups = tuple(sorted(group for group, inside in members.items() if name in inside))
        hosts.append(Login(_checked(login, questions, f"{path}, host {name}"), name, groups))
    return hosts


def _hosts_in(group: str, listing: dict[str, Any]) -> set[str]:
    content = listing.get(group, {})
    below = (_hosts_in(_plain(child), listing) for child in content.get("children", []))
    return set(map(_plain, content.get("hosts", []))).union(*below)


def refuse_too_many(count: int) -> None:
    if count > MAX_HOSTS:
        raise Refusal(
            f"that is more than {MAX_HOSTS:,} hosts", next_step="Provision a few, and use `labstrap export` for all."
        )


def _checked(login: dict[str, str], questions: dict[str, Question], origin: str) -> Layer:
    given = {key: value for key, value in login.items() if value}
    layer, problems = checked(given, questions, dict.fromkeys(given, origin), os.getcwd())
    if problems:
        raise Refusal(*problems)
    return layer


def _plain(value: Any) -> str:
    return str(value.get("__ansible_unsafe", "") if isinstance(value, dict) else value)


def _listing(path: str, project: AnsibleProject) -> dict[str, Any]:
    if "," not in path and not os.path.exists(path):
        raise Refusal(f"{path}: there is no such inventory", next_step="Check the path.")
    project.unlock_inventory(path)
    strict = {"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "1", "ANSIBLE_INVENTORY_UNPARSED_FAILED": "1"}
    argv = [sys.executable, "-P", "-m", "ansible", "inventory", "--list", f"--inventory={path}"]
    environment = project.environment() | strict
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=environment)
    if done.returncode:
        said = [line for line in done.stderr.splitlines() if line.startswith("[")]
        raise Refusal(
            f"{path}: Ansible cannot read it. {' '.join(said[-2:])[:400]}",
            next_step=f"See: ansible-inventory -i {path} --list",
        )
    listing: dict[str, Any] = json.loads(done.stdout)
    return listing
