"""The text of a setup's Host entries."""

import os
import shlex
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch

from bootstrap import locations
from bootstrap.facts import Hop
from bootstrap.features import pods
from bootstrap.features.context import Context
from bootstrap.formats import quoting
from bootstrap.profiles import ssh_options
from bootstrap.resources.files.file import stamp


def render(context: Context) -> str:
    route = context.laptop.route
    entries = [_entry(context, hop, route[index - 1] if index else None) for index, hop in enumerate(route) if hop.ours]
    return stamp(context.name) + "\n".join([*reversed(entries), *_compute_nodes(context), *_pods(context)])


def entry_text(patterns: str, options: dict[str, str], further: Iterable[str] = ()) -> str:
    """Options with no value are left out."""
    lines = [f"Host {patterns}", *(f"  {name} {value}" for name, value in options.items() if value), *further]
    return "".join(f"{line}\n" for line in lines)


def lab_options(context: Context) -> dict[str, str]:
    """They are for members. An option that uses an empty answer is left out."""
    written = {} if context.lab else context.profile.ssh_options
    options = {ssh_options.spelled(name): context.answers.filled(value.strip()) for name, value in written.items()}
    options |= {"PermitLocalCommand": "yes"} if options.get("LocalCommand") else {}
    return {name: value for name, value in options.items() if value}


def ssh_command(context: Context) -> list[str]:
    """An ssh that reads the config which includes our entries."""
    return ["ssh", "-F", f"{context.laptop.home}/.ssh/config"] if context.laptop.redirected else ["ssh"]


def proxy_command(words: list[str]) -> str:
    return " ".join(map(quoting.proxy_word, words)).replace("%", "%%")


def through_login(context: Context, command: list[str]) -> str:
    """A ProxyCommand that runs `command` on the host."""
    if context.answers.is_local:
        return proxy_command(command)
    return proxy_command([*ssh_command(context), context.name, *map(shlex.quote, command)])


def _compute_nodes(context: Context) -> Iterator[str]:
    """`ssh NODE` for a node on which the member has a job."""
    prefixes, hop = context.profile.login.compute_nodes, context.laptop.route[-1]
    if not prefixes:
        return
    patterns = [pattern for prefix in prefixes for pattern in _node_patterns(prefix)]
    names = [*context.laptop.aliases, context.name, *context.profile.hosts]
    theirs = [name for name in dict.fromkeys(names) if any(fnmatch(name, each) for each in patterns)]
    options = {
        "ProxyJump": context.name,
        "User": hop.user,
        "IdentityFile": _path(context, context.key_path),
        "UserKnownHostsFile": _known_hosts(context, hop),
    }
    yield entry_text(" ".join([*patterns, "!*.*", *(f"!{name}" for name in theirs)]), options)


def _node_patterns(prefix: str) -> list[str]:
    if set("*?") & set(prefix):
        return [prefix]
    # Patterns have no digit class, and c* would take in far too much.
    return [f"{prefix}{digit}*" for digit in range(10)] if prefix[-1].isalnum() else [f"{prefix}*"]


def _pods(context: Context) -> Iterator[str]:
    """Connecting through one of these starts a pod, so labstrap never does."""
    hop = context.laptop.route[-1]
    for workspace in pods.workspaces(context):
        launch = pods.proxy_command(context, workspace)
        options = {
            "User": hop.user,
            "IdentityFile": _path(context, context.key_path),
            "ProxyCommand": through_login(context, launch),
            "UserKnownHostsFile": _known_hosts(context, hop),
        }
        yield entry_text(pods.alias(context, workspace), options)


def _entry(context: Context, hop: Hop, through: Hop | None) -> str:
    is_known_jump = hop.alias != context.name and context.answers.holds("jump_key")
    key = _path(
        context, context.path(context.answers.text("jump_key"), "laptop") if is_known_jump else context.key_path
    )
    login = {"HostName": hop.hostname, "User": hop.user, "Port": str(hop.port), "IdentityFile": key}
    if not key and hop.alias == context.name and not context.lab:
        login["PubkeyAuthentication"] = "no"
    if through:
        login["ProxyJump"] = through.alias
    elif context.answers.text("jump") == "none":
        login["ProxyJump"] = "none"
    if known_hosts := _known_hosts(context, hop):
        login["UserKnownHostsFile"] = known_hosts
    comforts = {
        # Until its key is known, a jump host may want any of the user's.
        "IdentitiesOnly": "yes" if is_known_jump or (hop.alias == context.name and key and not context.lab) else "",
        "AddKeysToAgent": "yes",
        "ServerAliveInterval": "30",
        "ServerAliveCountMax": "4",
        "ControlMaster": "auto",
        "ControlPersist": context.answers.text("persist"),
    }
    options = login | hop.carried | {name: value for name, value in comforts.items() if name.lower() not in hop.chosen}
    if hop.alias == context.name:
        options |= {
            name: value for name, value in lab_options(context).items() if name != "ProxyCommand" or not through
        }
        options |= {"ProxyJump": ""} if "ProxyCommand" in lab_options(context) and not through else {}
    # No UseKeychain: any ssh but Apple's would stop at it, for every host, whichever block it stands in.
    return entry_text(hop.alias, options, [] if "controlpath" in hop.chosen else _socket(context, hop))


def _known_hosts(context: Context, hop: Hop) -> str:
    """Empty where ssh finds the file by itself."""
    return quoting.ssh_path(hop.known_hosts) if context.laptop.redirected else ""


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
    return path and quoting.ssh_word(shown.replace("%", "%%") + token)
