"""The way in: a key, a Host entry, and the key's place on the host."""

import os
from collections.abc import Iterator

from bootstrap.facts import Hop
from bootstrap.features import host_entries, renewals
from bootstrap.features.context import Context
from bootstrap.formats import diffs, quoting
from bootstrap.profiles import ssh_options
from bootstrap.resources.base import Resource, on_host, on_laptop
from bootstrap.resources.confirmed import Confirmed
from bootstrap.resources.files.directory import Directory
from bootstrap.resources.files.file import File
from bootstrap.resources.files.permissions import Permissions
from bootstrap.resources.notice import Notice
from bootstrap.resources.site.expiry import AccountExpiry
from bootstrap.resources.ssh.agent_key import AgentKey
from bootstrap.resources.ssh.authorized_key import AuthorizedKey
from bootstrap.resources.ssh.certificate import Certificate
from bootstrap.resources.ssh.host_entry import HostEntry, SshInclude
from bootstrap.resources.ssh.known_host import KnownHost
from bootstrap.resources.ssh.ssh_key import SshKey

_COMMANDS = "ssh.commands"


def resources(context: Context) -> Iterator[Resource]:
    yield from () if context.answers.is_local else key(context)
    if commands := login_commands(context):
        yield commands
    yield from renewals.with_proof(context) if may_log_in(context) else ()
    if context.answers.is_local:
        return
    if certificate_path(context) or _certificate_file(context) in context.laptop.certificates:
        yield Certificate(
            **on_laptop("ssh.certificate", "The site's certificate for your key"),
            path=_certificate_file(context),
            is_renewed_by_hand=not certificate_path(context),
        )
    yield from _config(context)
    yield from known_hosts(context)
    yield from () if context.answers.works_in_pod else _on_the_host(context)


def login_commands(context: Context) -> Confirmed | None:
    options = {} if context.answers.is_local else host_entries.lab_options(context)
    texts = {f"ssh's {name}": options[name] for name in ssh_options.COMMANDS if name in options}
    if not context.answers.is_local and (renew := renewals.without_proof(context)):
        texts["when your certificate has expired" if certificate_path(context) else "before each new login"] = renew
    for login in renewals.with_proof(context):
        what = f"your {login.title}{' on the host' if login.place == 'remote' else ''}"
        texts |= {f"to see whether {what} is valid": login.check, f"when {what} has expired": login.renew}
    return Confirmed(**on_laptop(_COMMANDS, "Commands that come with the login"), texts=texts) if texts else None


def may_log_in(context: Context) -> bool:
    commands = login_commands(context)
    return commands is None or context.has_confirmed(commands.commands())


def certificate_path(context: Context) -> str:
    """Empty unless the profile can renew it."""
    has_key = context.key_path or "CertificateFile" in host_entries.lab_options(context)
    return _certificate_file(context) if has_key and renewals.without_proof(context) else ""


def _certificate_file(context: Context) -> str:
    named = host_entries.lab_options(context).get("CertificateFile", "").strip('"')
    return context.path(named, "laptop") if named else f"{context.key_path.removesuffix('.pub')}-cert.pub"


def key(context: Context) -> Iterator[Resource]:
    if not (path := context.key_path):
        return
    if context.answers.text("agent_key"):
        reason = "Which of the agent's keys to log in with"
        content = context.answers.text("agent_key") + "\n"
        yield File(**on_laptop("ssh.key", reason), path=path, access=True, content=content, parent_mode=0o700)
    elif not path.endswith(".pub"):
        yield SshKey(**on_laptop("ssh.key", "Your ssh key"), path=path, access=True)
        if context.laptop.system == "win32":
            return
        yield AgentKey(
            **on_laptop("ssh.agent", "The key in your ssh agent, so that its passphrase is asked once"),
            path=path,
            needs=("ssh.key",),
            keychain=context.laptop.system == "darwin",
            agent=context.laptop.agent,
        )


def _config(context: Context) -> Iterator[Resource]:
    laptop = context.laptop
    folder, config = os.path.join(laptop.home, ".ssh", "labstrap"), os.path.join(laptop.home, ".ssh", "config")
    entries = host_entries.render(context)
    for number, path in enumerate(dict.fromkeys(os.path.dirname(hop.socket) for hop in laptop.route), 1):
        yield Directory(
            **on_laptop(
                "ssh.sockets" + (f".{number}" if number > 1 else ""),
                "The folder for the shared connection, which spares you further logins",
            ),
            path=path,
            access=True,
            # A folder of the user's own choice, such as /tmp, keeps its mode.
            mode=0o700 if path == laptop.socket_folder else None,
            new_mode=0o700,
            parent_mode=0o700,
        )
    yield HostEntry(
        **on_laptop("ssh.host_entry", f"The Host entry that makes `ssh {context.name}` work"),
        path=os.path.join(folder, f"{context.name}.conf"),
        access=True,
        needs=(_COMMANDS,),
        content=entries,
        mode=0o600,
        parent_mode=0o700,
    )
    pattern = quoting.ssh_word(quoting.ssh_glob(folder) + "/*.conf") if laptop.redirected else "~/.ssh/labstrap/*.conf"
    yield SshInclude(
        **on_laptop("ssh.include", "One line in your ssh config that reads labstrap's entries"),
        path=config,
        access=True,
        line=f"Include {pattern}",
        entries=entries,
    )
    reason = "ssh refuses a config that others can write to"
    yield Permissions(**on_laptop("ssh.config_mode", reason), path=config, access=True)


def known_hosts(context: Context) -> Iterator[Resource]:
    for hop in context.laptop.route:
        if trusted := context.laptop.trusted_keys.get(hop.known_as):
            yield KnownHost(
                **on_laptop(_known_host_id(context, hop), f"The key by which ssh recognises {hop.hostname}"),
                path=hop.known_hosts,
                access=True,
                name=hop.known_as,
                key=trusted.key,
                superseded=trusted.superseded,
            )


def _known_host_id(context: Context, hop: Hop) -> str:
    if context.lab:
        return f"ssh.known_host.{hop.known_as}"
    return "ssh.known_host" if hop.alias == context.name else f"ssh.known_host.{hop.hostname}"


def _on_the_host(context: Context) -> Iterator[Resource]:
    keys = context.path("~/.ssh/authorized_keys")
    for name, path in (("home_mode", "~"), ("folder_mode", "~/.ssh"), ("authorized_keys_mode", keys)):
        reason = "sshd ignores your keys if others can write here"
        yield Permissions(**on_host(f"ssh.{name}", reason), path=context.path(path), access=True)
    login = context.profile.login
    # An installed key would get round the end of a certificate or a ticket.
    if context.key_path and not (login.renew and login.place == "laptop"):
        yield AuthorizedKey(
            **on_host("ssh.authorized_key", "Your public key on the host"),
            path=keys,
            needs=("ssh.key",),
            access=True,
            key=context.laptop.public_key,
        )
    yield AccountExpiry(**on_host("ssh.account", "Your account and password are not about to expire"))
    if blocker := context.host.login_blocker:
        yield Notice(
            **on_host("ssh.login_shell", "Job scripts and the site's commands run in a login shell"),
            status="waiting" if context.answers.holds("scheduler") else "warning",
            detail=f"{blocker} in every login shell of bash, so a job would end before its command",
            next_step="Let that line run only in a terminal: case $- in *i*) THE LINE ;; esac",
        )
    if noise := context.host.startup_noise:
        yield Notice(
            **on_host("ssh.startup", "Start-up files that print break scp, rsync and editors"),
            status="warning",
            detail=f"a start-up file prints text on every connection: {diffs.mask(noise.splitlines()[0])[:80]}",
            next_step="Let it print only in a terminal; in ~/.bashrc: case $- in *i*) echo ... ;; esac",
        )
