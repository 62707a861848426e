"""Why a login failed, and the one next step."""

import shlex
from fnmatch import fnmatch

from msgspec import structs

from bootstrap.facts import Hop
from bootstrap.features import host_entries
from bootstrap.features.context import Context
from bootstrap.formats import ssh_keys
from bootstrap.profiles.known_logins import KERBEROS
from bootstrap.resources.base import Finding, message_for
from bootstrap.resources.ssh.agent_key import agent_keys
from bootstrap.resources.ssh.expiring_login import EXPIRED
from bootstrap.resources.ssh.ssh_key import why_ignored
from bootstrap.transport import laptop
from bootstrap.transport.login import LoginFailed

STARTUP_BLOCKS = "startup_blocks"
_FAULTS = {
    "lookup": "name_lookup",
    "timeout": "network",
    "refused": "port",
    "closed": "port",
    "not_forwarded": "jump_host",
    "too_many_keys": "too_many_keys",
    "changed_key": "host_key",
    "unknown_key": "host_key",
    "denied": "key_rejected",
}


def explain(failure: LoginFailed, context: Context, could_prompt: bool) -> Finding:
    hop, help, again = failure.hop, context.profile.help, context.again
    network = f"{help.network} " if help.network else ""
    where = hop.hostname if hop.port == 22 else f"{hop.hostname}, port {hop.port},"
    desk = f" If it lasts, ask {help.desk or help.admin}."
    # A setup that has worked needs no repair when only the way to its host is down.
    retry = "try again" if context.host.known else f"run: {again}"
    if failure.cause == "denied" and _lacks_ticket(failure, context):
        detail = f"{hop.hostname} takes a Kerberos ticket, and yours has expired, or you have none yet"
        next_step = f"Run: kinit {hop.user}@REALM, with your site's realm. Then run: labstrap login {context.name}"
        return Finding("waiting", detail, next_step, fault=EXPIRED)
    if failure.cause == "denied" and (why := why_ignored(context.key_path)):
        return Finding("waiting", f"ssh ignores your key, since {why}", again, fault="key_rejected")
    if failure.cause == "denied" and not could_prompt and key_is_locked(context):
        key = shlex.quote(context.key_path)
        detail = "your key has a passphrase, and no ssh agent holds it"
        return Finding("waiting", detail, f"Run: ssh-add {key}", fault="locked_key")
    if failure.cause == "denied":
        denial = (
            _wrong_password(failure, context, retry) if failure.was_prompted else _denied(hop, context, could_prompt)
        )
        finding = _with_guidance(denial, failure, context)
        return finding if hop.alias == context.name else structs.replace(finding, fault="jump_host")
    detail, next_step = {
        "lookup": (
            f"the name {hop.hostname} was not found",
            f"{network}Check its spelling and your network, then {retry}",
        ),
        "timeout": (
            f"{where} did not answer: the connection timed out",
            f"{network or 'Check your network, and whether the site needs a VPN. '}Then {retry}",
        ),
        "refused": (
            f"{where} refused the connection",
            f"Check the port, and that the machine has finished starting. Then {retry}",
        ),
        "closed": (f"{where} closed the connection before the login", f"Wait a few minutes, then {retry}.{desk}"),
        "not_forwarded": (
            f"the jump host could not reach {where.rstrip(',')}",
            f"Check the host's name and port, and that it is running. Then {retry}",
        ),
        "too_many_keys": (
            f"{hop.hostname} hung up after too many keys or wrong passwords",
            (f"Check your password and user name, then {retry}\n" if failure.was_prompted else "")
            + f"Name the right key: {again} --set {'key' if hop.alias == context.name else 'jump_key'}=PATH",
        ),
        "changed_key": (
            f"the host key of {hop.hostname} has changed: it was reinstalled, or another machine poses as it",
            f"To compare the fingerprints, run in a terminal: {again}",
        ),
        "unknown_key": (
            f"the host key of {hop.hostname} is not on record",
            f"To confirm it, run in a terminal: {again}",
        ),
    }.get(
        failure.cause,
        (f"ssh could not log in to {hop.hostname}: {failure}", f"Run `ssh -v {hop.alias}` to see more.{desk}"),
    )
    is_at_jump_host = hop.alias != context.name
    finding = Finding("unknown", f"at the jump host: {detail}" if is_at_jump_host else detail, next_step)
    return structs.replace(_with_guidance(finding, failure, context), is_at_jump_host=is_at_jump_host)


def _lacks_ticket(failure: LoginFailed, context: Context) -> bool:
    """Many hosts offer Kerberos in vain, so the profile must ask for it, or the host take nothing else."""
    options = failure.hop.carried | host_entries.lab_options(context)
    is_asked = options.get("GSSAPIAuthentication", "").lower() == "yes"
    is_used = is_asked or all(method.startswith("gssapi") for method in failure.methods)
    return "gssapi-with-mic" in failure.methods and is_used and laptop.run(KERBEROS.check.split()).status != 0


def blocked_by_startup(culprit: str, again: str) -> Finding:
    detail = f"on the host, {culprit} whenever ssh runs a command, which breaks labstrap, scp and editors"
    advice = "Log in, and let that line run only in a terminal. In ~/.bashrc: case $- in *i*) THE LINE ;; esac"
    return Finding("waiting", detail, f"{advice}\nThen run: {again}", fault=STARTUP_BLOCKS)


def key_is_locked(context: Context) -> bool:
    """Whether the key has a passphrase and is in no agent, so that using it needs a prompt."""
    key = laptop.read(context.key_path)
    if not ssh_keys.has_passphrase(key):
        return False
    in_agent = agent_keys(context.laptop.agent) or []
    return ssh_keys.bare_key(context.laptop.public_key) not in map(ssh_keys.bare_key, in_agent)


def unconfirmed_key(hop: Hop, context: Context, offered: str, recorded: list[str]) -> Finding:
    detail = f"the host key of {hop.hostname}, {offered}, has not been trusted yet"
    if recorded:
        detail = f"the host key of {hop.hostname} has changed from {', '.join(recorded)} to {offered}"
    again = context.again
    command = f"{again} --set host_key={offered}" if hop.alias == context.name else f"{again} (in a terminal)"
    next_step = f"Ask {context.profile.help.admin} whether that is the right one. If so: {command}"
    return Finding("waiting", detail, next_step, fault="host_key")


def unexpected_key(hop: Hop, context: Context, offered: str, expected: list[str]) -> Finding:
    detail = f"{hop.hostname} offers the host key {offered}, but {' or '.join(expected)} is expected"
    help = context.profile.help
    advice = f"Do not log in. Ask {help.desk or help.admin} whether the host has a new key"
    return Finding("waiting", detail, f"{advice}; only then run: {context.again} --set host_key=NEW", fault="host_key")


def _wrong_password(failure: LoginFailed, context: Context, retry: str) -> Finding:
    hop = failure.hop
    # A host that has taken the key and asks for more knows the user.
    wrong = (
        "the password or the code" if failure.methods == ["keyboard-interactive"] else "the password or the user name"
    )
    lines = [f"Check what you typed, then {retry}"]
    if hop.alias == context.name:
        lines.append(f"If '{hop.user}' is not your user name, run: {context.again} --set user=NAME")
    if context.laptop.public_key:
        lines.append(f"You may have no password there. {_request_for_access(hop, context)}")
    return Finding("waiting", f"{hop.hostname} did not let {hop.user} in: {wrong} may be wrong", "\n".join(lines))


def _request_for_access(hop: Hop, context: Context) -> str:
    line = f"Hello, I cannot log in to {hop.hostname} as {hop.user}. Could you give me access with this public key?"
    return message_for(context.profile.help.admin, [line, f"  {context.laptop.public_key}"], context.again)


def _denied(hop: Hop, context: Context, could_prompt: bool) -> Finding:
    again, request = context.again, _request_for_access(hop, context)
    first = f"If '{hop.user}' is not your user name, run: {again} --set user=NAME"
    if not could_prompt:
        first = f"If you have a password or a second factor there, run in a terminal: {again}"
    next_step = f"{first}\n{request}" if context.laptop.public_key else first
    return Finding("waiting", f"{hop.hostname} did not let {hop.user} in", next_step)


def _with_guidance(finding: Finding, failure: LoginFailed, context: Context) -> Finding:
    lines = [finding.next_step]
    for guidance in context.profile.guidance:
        if failure.cause in guidance.after and fnmatch(failure.hop.hostname, guidance.hosts):
            lines += [f"{guidance.title}:", *(f"- {step}" for step in guidance.steps)]
    return Finding(finding.status, finding.detail, "\n".join(lines), fault=_FAULTS.get(failure.cause, "login"))
