"""Logging in: the only code that makes a new ssh connection."""

import contextlib
import os
import re
import select
import shlex
import subprocess
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bootstrap.facts import Hop
from bootstrap.formats import quoting, ssh_keys
from bootstrap.transport import laptop
from bootstrap.transport.host import SshHost
from bootstrap.transport.user_config import temporary_file

_CONNECT_SECONDS = 10
_QUIET_SECONDS = 30
_PROMPTING_SECONDS = 600
# The server's banner is printed too, and may well speak of sessions that are "timed out".
_OWN_LINE = r"^(?:ssh: .*|nc: .*|channel \d+: .*|\w+ exchange: .*|\w+_\w+: .*|Connection (?:to \S+ port \d+ )?)"
_CAUSES = {
    "changed_key": r"REMOTE HOST IDENTIFICATION HAS CHANGED",
    "unknown_key": r"Host key verification failed",
    "lookup": rf"{_OWN_LINE}Could not resolve hostname",
    "timeout": rf"{_OWN_LINE}(timed out|No route to host|Network is unreachable|Host is down)",
    "refused": rf"{_OWN_LINE}Connection refused",
    "not_forwarded": r"[Ss]tdio forwarding (request )?failed|open failed",
    "too_many_keys": r"Too many authentication failures",
    "denied": r"Permission denied \(|Permission denied, please|: Permission denied\.?$",
    "closed": r"Connection (closed|reset)|kex_exchange_identification",
}
_CHATTER = re.compile(
    r"debug1: |OpenSSH_|Authenticated (to|using) |Transferred: |Bytes per second|ControlSocket |no such identity: "
)
# What ssh says as it gives up. The caller explains that in its own words.
_GIVING_UP = re.compile(
    r"@{59}$|No \S+ host key is known |Host key verification failed|\S+: Permission denied \(|ssh: "
    r"|Received disconnect from |Disconnected from |Connection (closed|reset) by "
)
_ASKED_AGAIN = "Permission denied, please try again."
_HOST_KEY_TYPES = ("ssh-ed25519", "ecdsa-sha2-nistp256", "rsa-sha2-512")


class LoginFailed(Exception):
    def __init__(self, cause: str, hop: Hop, said: str = "", asked_again: bool = False) -> None:
        super().__init__(said)
        self.cause = cause
        self.hop = hop
        self._asked_again = asked_again
        # Whether there was a person for ssh to prompt.
        self.could_prompt = False

    @property
    def offered_prompt(self) -> bool:
        """Whether the host takes a password or a code. After three wrong ones it may list only publickey."""
        return self._asked_again or bool({"password", "keyboard-interactive"} & set(self.methods))

    @property
    def was_prompted(self) -> bool:
        """Whether the person has typed a password or a code, which the host did not take."""
        return self.could_prompt and self.offered_prompt

    @property
    def methods(self) -> list[str]:
        """The ways to log in that the host still offered. Once it has taken a key, publickey is not among them."""
        return "".join(re.findall(r"\(([a-z,-]+)\)\.?$", str(self))).split(",")


class Authentication(NamedTuple):
    by_key: bool
    by_prompt: bool
    # OpenSSH before 8.7 does not say how it logged in.
    is_named: bool = True
    # The file of the spare key that the host took, where `offers_only_named` is set.
    spare_key: str = ""


class SshLogin:
    """One hop, reached directly or through the open master of the hop before it."""

    def __init__(self, hop: Hop, config: str, through: SshHost | None) -> None:
        self.hop = hop
        self.config = config
        self.through = through
        # A verified host key that is not in known_hosts yet.
        self.trusted_key = ""
        # Whether the agent's other keys are kept back, also where the Host entry does not say so.
        self.offers_only_named = False

    def open_master(
        self,
        socket: str,
        persist: str,
        spare_keys: Sequence[str],
        relay: Callable[[str], None] | None,
        keyless: bool = False,
    ) -> Authentication:
        """Log in once. A spare key is a path or a public key.

        With no `relay` for the server's messages, nobody is there to be prompted.
        """
        options = ["ControlMaster=auto", f"ControlPersist={persist}", f"ControlPath={quoting.ssh_path(socket)}"]
        options += ["PreferredAuthentications=keyboard-interactive,password"] if keyless else []
        with contextlib.ExitStack() as stack:
            # A file with a public key picks that key in the agent.
            paths = [key if os.path.isabs(key) else stack.enter_context(temporary_file(key)) for key in spare_keys]
            options += [f"IdentityFile={quoting.ssh_path(path)}" for path in paths]
            # A smart card's keys have no file.
            options += ["IdentitiesOnly=no"] if "PKCS11Provider" in self.hop.carried else []
            options += ["IdentitiesOnly=yes", "LogLevel=DEBUG1"] if self.offers_only_named else []
            said = self._verified(options, ["-f", "-N"], relay)
        methods = re.findall(r'Authenticated (?:to .* )?using "([\w-]+)"', said)
        # OpenSSH before 8.7 does not name the method, so assume that it prompted if it could.
        prompted = {"password", "keyboard-interactive"} & set(methods) if methods else relay
        taken = (path for path in spare_keys if f"Server accepts key: {path} " in said)
        return Authentication("publickey" in methods, bool(prompted), bool(methods), next(taken, ""))

    def prove_key(self) -> None:
        """Log in with no prompt, by key or with a Kerberos ticket, and leave."""
        self._verified(["ControlPath=none", "PreferredAuthentications=gssapi-with-mic,publickey"], [], None)

    def verify_host_key(self) -> None:
        """No login is attempted."""
        try:
            self._verified(["ControlPath=none", "PreferredAuthentications=none"], [], None)
        except LoginFailed as failure:
            if failure.cause != "denied":
                raise

    def offered_key(self, expected: Sequence[str]) -> str:
        """The host's key, of a type with an expected fingerprint if it has one. No login is attempted."""
        first = self._knock([])[0]
        if not expected or ssh_keys.fingerprint(first) in expected:
            return first
        for kind in _HOST_KEY_TYPES:
            try:
                key = self._knock([f"HostKeyAlgorithms={kind}"])[0]
            except LoginFailed:
                continue
            if ssh_keys.fingerprint(key) in expected:
                return key
        return first

    def offers_password(self) -> bool:
        return re.search(r"Permission denied \(.*(password|keyboard-interactive)", self._knock([])[1]) is not None

    def _knock(self, options: list[str]) -> tuple[str, str]:
        with temporary_file("") as scratch:
            options = [
                *options,
                f"UserKnownHostsFile={quoting.ssh_path(scratch)}",
                f"GlobalKnownHostsFile={os.devnull}",
                "StrictHostKeyChecking=accept-new",
                "PreferredAuthentications=none",
                "ControlPath=none",
            ]
            said = self._ssh(options, [], None)[1]
            keys = ssh_keys.keys_in(laptop.read(scratch))
        if not keys:
            raise self._failure(said)
        return keys[0], said

    def _verified(self, options: list[str], flags: list[str], relay: Callable[[str], None] | None) -> str:
        with temporary_file(f"{self.hop.known_as} {self.trusted_key}\n") as trusted:
            if self.trusted_key:
                options = [*options, f"UserKnownHostsFile={quoting.ssh_path(trusted)}"]
            status, said = self._ssh([*options, "StrictHostKeyChecking=yes"], flags, relay)
        if status:
            failure = self._failure(said)
            failure.could_prompt = relay is not None
            raise failure
        return said

    def _ssh(self, options: list[str], flags: list[str], relay: Callable[[str], None] | None) -> tuple[int, str]:
        options = [
            *options,
            f"BatchMode={'no' if relay else 'yes'}",
            f"ConnectTimeout={_CONNECT_SECONDS}",
            "LogLevel=VERBOSE",
            "UpdateHostKeys=no",
            "CheckHostIP=no",
            "RemoteCommand=none",
            "ClearAllForwardings=yes",
        ]
        if self.through:
            riding = shlex.join(self.through.riding_options()).replace("%", "%%")
            options.append(f"ProxyCommand=ssh {riding} -W '[%h]:%p' labstrap")
        with temporary_file(self.config) as config:
            command = [] if "-N" in flags else ["exit"]
            argv = ["ssh", "-F", config, "-T", *flags, *(f"-o{each}" for each in options), self.hop.alias, *command]
            return _converse(argv, relay)

    def _failure(self, said: str) -> LoginFailed:
        said = re.sub(r"(?m)^debug1: .*\n?", "", said)
        cause = next((name for name, pattern in _CAUSES.items() if re.search(pattern, said, re.MULTILINE)), "other")
        if cause == "closed" and self.through and "UNKNOWN port" in said:
            cause = "not_forwarded"
        return LoginFailed(cause, self.hop, said.strip().split("\n")[-1], _ASKED_AGAIN in said)


def _converse(argv: list[str], relay: Callable[[str], None] | None) -> tuple[int, str]:
    """Run ssh, passing on banners and second-factor instructions while it waits for the person."""
    null = subprocess.DEVNULL
    # Without a session of its own, ssh and its proxies could still prompt on the terminal.
    process = subprocess.Popen(argv, stdin=null, stdout=null, stderr=subprocess.PIPE, start_new_session=not relay)
    assert process.stderr is not None
    end = time.monotonic() + (_PROMPTING_SECONDS if relay else _QUIET_SECONDS)
    said = unshown = ""
    try:
        while time.monotonic() < end:
            exited = process.poll() is not None
            ready = select.select([process.stderr], [], [], 0 if exited else 0.02)[0]
            more = os.read(process.stderr.fileno(), 65536).decode(errors="replace").replace("\r", "") if ready else ""
            said, unshown = said + more, unshown + more
            if not ready and not exited and relay and unshown:
                # It has paused for the person, or is only slow to end.
                for line in [] if _CAUSES["changed_key"] in said else unshown.splitlines():
                    if not (_CHATTER.match(line) or _GIVING_UP.match(line)):
                        relay(line)
                unshown = ""
            if exited and not more:
                return process.returncode, said
            if ready and not more:
                time.sleep(0.002)
        return 255, said + "\nConnection timed out"
    finally:
        if process.poll() is None:
            process.terminate()
            process.wait()
        process.stderr.close()
