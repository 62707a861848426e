"""The Windows side of a laptop, where VS Code and its ssh run."""

import ntpath
import re
import shlex
from collections.abc import Iterator

from bootstrap import locations
from bootstrap.facts import Windows
from bootstrap.features import host_entries
from bootstrap.features.context import Context
from bootstrap.formats import quoting
from bootstrap.profiles import ssh_options
from bootstrap.resources.base import Resource, on_laptop
from bootstrap.resources.files.block import Block
from bootstrap.resources.kube.config import KubeConfig
from bootstrap.resources.notice import Notice
from bootstrap.resources.ssh.known_host import KnownHost
from bootstrap.resources.ssh.windows import KeyCopy, WindowsSsh

# Connection sharing breaks Windows's ssh, and the rest of what is left out names files in WSL.
_KEPT = ("Host", "HostName", "User", "Port", "ProxyJump", "HostKeyAlias", "ServerAliveInterval", "ServerAliveCountMax")


def is_wanted(context: Context) -> bool:
    return (
        bool(context.laptop.windows) and not context.answers.is_local and "windows" not in context.answers.items("skip")
    )


def translated(context: Context, entries: str, known_hosts: str = "") -> str:
    """Host entries as Windows's ssh can read them."""
    lines = []
    for line in entries.splitlines():
        keyword, _, value = line.strip().partition(" ")
        if keyword in _KEPT or (keyword in ssh_options.PORTABLE and keyword in host_entries.lab_options(context)):
            lines.append(line)
        elif keyword == "IdentityFile" and _key(context):
            lines.append(f"  IdentityFile {quoting.ssh_path(_key(context))}")
        elif keyword == "UserKnownHostsFile" and known_hosts:
            lines.append(f"  UserKnownHostsFile {known_hosts}")
        elif keyword == "ProxyCommand" and value.startswith("ssh "):
            # No shell reads it there, so it has no quotes.
            words = shlex.split(value)
            lines.append(f"  ProxyCommand ssh.exe {' '.join(words[3:] if words[1] == '-F' else words[1:])}")
    # The last line gives the user's own options below their scope back.
    return "\n".join([*lines, "Host *"])


def resources(context: Context) -> Iterator[Resource]:
    laptop = context.laptop
    if laptop.windows_problem:
        skipping = f"{context.again} --set skip=windows"
        yield Notice(
            **on_laptop("windows.profile", "Your Windows profile"),
            status="warning",
            detail=laptop.windows_problem,
            next_step=f"Turn on interop in /etc/wsl.conf; or, if VS Code does not run on Windows: {skipping}",
        )
    if laptop.windows is None or context.answers.is_local:
        return
    if context.name in laptop.windows_aliases:
        yield Notice(
            **on_laptop("windows.alias", "The setup's name on Windows"),
            status="waiting",
            detail=f"'{context.name}' is already a Host in {laptop.windows.profile}/.ssh/config",
            next_step=f"Rename that Host, then run: {context.again}",
        )
        return
    yield from _ssh(context, laptop.windows)
    if laptop.system == "win32":
        detail = "the host's part needs WSL, since Ansible and shared connections do not run on Windows"
        yield Notice(**on_laptop("windows.wsl", "WSL"), status="waiting", detail=detail, next_step=locations.GET_WSL)
    elif laptop.kube_entries and context.answers.text("kubeconfig"):
        path = f"{laptop.windows.profile}/.kube/config"
        yield KubeConfig(
            **on_laptop("windows.kubeconfig", "The cluster in Windows's kubeconfig, which VS Code reads"),
            path=path,
            files=(path,),
            entries=laptop.kube_entries,
            may_replace=context.answers.holds("kube_replace"),
            on_windows=True,
        )


def _ssh(context: Context, windows: Windows) -> Iterator[Resource]:
    laptop = context.laptop
    is_native, folder = laptop.system == "win32", f"{windows.profile}/.ssh"
    theirs = [
        f"Host {hop.alias}\n  HostName {hop.hostname}\n  User {hop.user}\n  Port {hop.port}\n  IdentityFile -\n"
        for hop in laptop.route
        if not (hop.ours or is_native)
    ]
    yield Block(
        **on_laptop(
            "windows.ssh_config", f"The Host entry for Windows's own ssh{'' if is_native else ', which VS Code uses'}"
        ),
        path=f"{folder}/config",
        label=f"{context.name} hosts",
        content=translated(context, "".join([*theirs, host_entries.render(context)])),
        at="top",
    )
    yield from _known_hosts(context, f"{folder}/known_hosts")
    key = _key(context)
    is_file = context.key_path and not context.key_path.endswith(".pub")
    if is_file and not is_native and context.answers.text("windows_key") != "no":
        yield KeyCopy(
            **on_laptop("windows.key", "Your private key, for Windows's ssh"),
            path=f"{folder}/labstrap-{context.name}",
            needs=("ssh.key",),
            source=context.key_path,
            has_consent=bool(key),
        )
    yield WindowsSsh(
        **on_laptop("windows.ssh", "Windows's ssh accepts its files"),
        program=windows.ssh,
        alias=context.name,
        config=ntpath.join(windows.native_profile, ".ssh", "config"),
        key=ntpath.normpath(re.sub("^~", lambda _: windows.native_profile, key)) if key else "",
    )


def _known_hosts(context: Context, path: str) -> Iterator[Resource]:
    laptop = context.laptop
    for hop in laptop.route:
        trusted = laptop.trusted_keys.get(hop.known_as)
        if key := trusted.key if trusted else laptop.recorded_keys.get(hop.known_as):
            yield KnownHost(
                **on_laptop(
                    "windows.known_host" if hop.alias == context.name else f"windows.known_host.{hop.hostname}",
                    f"The key by which Windows's ssh recognises {hop.hostname}",
                ),
                path=path,
                name=hop.known_as,
                key=key,
                superseded=trusted.superseded if trusted else (),
            )


def _key(context: Context) -> str:
    """As Windows's ssh finds it; empty if it has none."""
    if context.laptop.system == "win32" or not context.key_path:
        return context.key_path and context.answers.text("key")
    is_copied = context.answers.holds("windows_key") and not context.answers.text("key").endswith(".pub")
    return f"~/.ssh/labstrap-{context.name}" if is_copied else ""
