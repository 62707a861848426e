"""The text of a setup's Host entries."""

import os
import shlex
from collections.abc import Iterator
from fnmatch import fnmatch

from bootstrap import locations
from bootstrap.facts import Hop
from bootstrap.features import pods
from bootstrap.features.context import Context
from bootstrap.formats import quoting
from bootstrap.resources.file import stamp


def render(context: Context) -> str:
    route = context.laptop.route
    entries = [_entry(context, hop, route[index - 1] if index else None) for index, hop in enumerate(route) if hop.ours]
    return stamp(context.name) + "\n".join([*reversed(entries), *_compute_nodes(context), *_pods(context)])


def _compute_nodes(context: Context) -> list[str]:
    """`ssh NODE` for a node on which the member has a job."""
    prefixes, hop = context.profile.login.compute_nodes, context.laptop.route[-1]
    # Patterns have no digit class, and c* would take in far too much.
    patterns = [f"{prefix}{digit}*" for prefix in prefixes for digit in range(10)]
    theirs = [name for name in [*context.laptop.aliases, context.name] if any(fnmatch(name, each) for each in patterns)]
    key = _path(context, context.path(context.answers.text("key"), "laptop"))
    lines = [f"Host {' '.join([*patterns, '!*.*', *(f'!{name}' for name in theirs)])}", f"  ProxyJump {context.name}"]
    lines += [f"  User {hop.user}", f"  IdentityFile {key}"]
    if context.laptop.redirected:
        lines.append(f"  UserKnownHostsFile {quoting.ssh_path(hop.known_hosts)}")
    return ["".join(f"{line}\n" for line in lines)] if patterns else []


def _pods(context: Context) -> Iterator[str]:
    """Connecting through one of these starts a pod, so labstrap never does."""
    laptop, hop = context.laptop, context.laptop.route[-1]
    config = ["-F", f"{laptop.home}/.ssh/config"] if laptop.redirected else []
    for workspace in pods.workspaces(context):
        launch = shlex.join([*pods.launcher(context, workspace), "-H", "-N", pods.pod_name(context, workspace)])
        options = {
            "User": hop.user,
            "IdentityFile": _path(context, context.path(context.answers.text("key"), "laptop")),
            "ProxyCommand": shlex.join(["ssh", *config, context.name, launch]).replace("%", "%%"),
            "UserKnownHostsFile": quoting.ssh_path(hop.known_hosts) if laptop.redirected else "",
        }
        lines = [
            f"Host {pods.alias(context, workspace)}",
            *(f"  {key} {value}" for key, value in options.items() if value),
        ]
        yield "".join(f"{line}\n" for line in lines)


def _entry(context: Context, hop: Hop, through: Hop | None) -> str:
    laptop = context.laptop
    key = context.path(context.answers.text("key"), "laptop")
    login = {"HostName": hop.hostname, "User": hop.user, "Port": str(hop.port), "IdentityFile": _path(context, key)}
    if through:
        login["ProxyJump"] = through.alias
    elif context.answers.text("jump") == "none":
        login["ProxyJump"] = "none"
    if laptop.redirected:
        login["UserKnownHostsFile"] = quoting.ssh_path(hop.known_hosts)
    comforts = {
        # A jump host may know another of the user's keys.
        "IdentitiesOnly": "yes" if hop.alias == context.name and not context.lab else "",
        "AddKeysToAgent": "yes",
        "ServerAliveInterval": "30",
        "ServerAliveCountMax": "4",
        "ControlMaster": "auto",
        "ControlPersist": context.answers.text("persist"),
    }
    options = login | hop.carried | {name: value for name, value in comforts.items() if name.lower() not in hop.chosen}
    lines = [f"Host {hop.alias}", *(f"  {name} {value}" for name, value in options.items() if value)]
    if laptop.system == "darwin":
        # Only Apple's ssh knows UseKeychain. ssh keeps the first IgnoreUnknown, so this must not leak to other hosts.
        lines += ["  IgnoreUnknown UseKeychain", "  UseKeychain yes"]
    if "controlpath" not in hop.chosen:
        lines += _socket(context, hop)
    return "".join(f"{line}\n" for line in lines)


def _socket(context: Context, hop: Hop) -> list[str]:
    folder = os.path.dirname(hop.socket)
    if folder != context.laptop.socket_folder:
        return [f"  ControlPath {_path(context, hop.socket)}"]
    # With %r, `ssh other@NAME` does not ride this user's connection.
    line = f"  ControlPath {_path(context, hop.socket.removesuffix(hop.user), '%r')}"
    if locations.lies_in(folder, context.laptop.home):
        return [line]
    # A folder under /tmp vanishes at a restart, and somebody else could then make it.
    return [f'Match originalhost {hop.alias} exec "test -O {folder}"', line]


def _path(context: Context, path: str, token: str = "") -> str:
    shown = path if context.laptop.redirected else locations.abbreviate(path, context.laptop.home)
    return quoting.ssh_word(shown.replace("%", "%%") + token)
