"""What can keep `ssh NAME` from working before it reaches the network."""

import os
import shlex
import socket
import stat

from bootstrap.discover.route import MAX_SOCKET
from bootstrap.engine.session import Session
from bootstrap.features import host_entries
from bootstrap.formats import ssh_keys
from bootstrap.resources.base import Finding
from bootstrap.resources.ssh.host_entry import what_shadows
from bootstrap.transport import laptop
from bootstrap.transport.host import SshHost
from bootstrap.transport.queries import Look
from bootstrap.transport.user_config import BrokenConfig, UserConfig

# Linux allows four bytes more than macOS.
_LINUX_EXTRA = 4


def permissions(session: Session) -> Finding | None:
    config, key = f"{session.laptop.home}/.ssh/config", session.context().key_path
    for path, forbidden, why in ((config, 0o022, "refuses to start"), (key, 0o077, "ignores the key")):
        entry = laptop.look(Look(path, read=True))
        is_concerned = path == config or ssh_keys.is_private_key(entry.content)
        if entry.kind == "file" and entry.mode & forbidden and is_concerned:
            detail = f"{path} has mode {entry.mode:04o}, so ssh {why}"
            return Finding("drift", detail, f"Run: chmod 600 {shlex.quote(path)}", fault="laptop_permissions")
    return None


def config(session: Session) -> Finding | None:
    name, home = session.setup.name, session.laptop.home
    if problem := session.laptop.ssh_config_problem:
        next_step = "Open that file in an editor, and correct or delete that line."
        return Finding("drift", f"ssh rejects {home}/.ssh/config: {problem}", next_step, fault="ssh_config")
    if session.context().lab or {"ssh", "ssh.include"} & set(session.answers.items("skip")):
        return None
    shadow = what_shadows(home, name, host_entries.render(session.context()))
    if shadow is None or not os.path.exists(UserConfig(home, name).fragment):
        return Finding("drift", f"ssh has no entry for {name}", session.again, fault="ssh_config")
    if not shadow:
        return None
    where = f"{home}/.ssh/config, {shadow}" if shadow.startswith("line") else shadow
    return Finding("drift", f"your own config shadows the entry: {where}", session.again, fault="shadowed_entry")


def sockets(session: Session) -> Finding | None:
    user_config = UserConfig(session.laptop.home, session.setup.name)
    limit = MAX_SOCKET + (_LINUX_EXTRA if session.laptop.system == "linux" else 0)
    try:
        used = user_config.resolve(session.setup.name, user_config.text).get("controlpath", [""])[0]
    except BrokenConfig:
        used = ""
    if len(os.fsencode(used)) > limit and not session.context().lab:
        directives = user_config.directives()
        places = [f"{path}, line {each.line}" for path, each in directives if each.keyword == "controlpath"]
        detail = f"the socket's path has {len(os.fsencode(used))} bytes, and ssh can use {limit}: {used}"
        next_step = f"Shorten ControlPath in {places[0]}, such as to ~/.ssh/%C" if places else session.again
        return Finding("drift", detail, next_step, fault="long_socket")
    for path in (hop.socket for hop in session.laptop.route if os.path.lexists(hop.socket)):
        if not SshHost(path).is_open():
            why = "its connection has frozen" if _is_listening(path) else "no connection is behind it"
            detail = f"the socket {path} is stale: {why}"
            return Finding("drift", detail, f"Run: rm {shlex.quote(path)}", fault="stale_socket")
    return None


def _is_listening(path: str) -> bool:
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(1)
        return stat.S_ISSOCK(os.lstat(path).st_mode) and client.connect_ex(path) == 0
