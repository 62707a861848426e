"""Getting onto the host: through the open master, or by one login with a verified host key."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator

from bootstrap.dialogue import Dialogue
from bootstrap.discover import laptop_answers
from bootstrap.facts import Hop, TrustedKey
from bootstrap.features import host_entries, ssh
from bootstrap.features.context import Context
from bootstrap.formats import ssh_keys
from bootstrap.login import login_failures, renewing
from bootstrap.login.unreachable import Unreachable
from bootstrap.resources.base import Finding
from bootstrap.state.store import Setup
from bootstrap.transport import laptop
from bootstrap.transport.host import SshHost
from bootstrap.transport.login import Authentication, LoginFailed, SshLogin
from bootstrap.transport.user_config import UserConfig
from bootstrap.writer import LocalDisk

# sshd hangs up after six tries, and a password may need some of them.
_TRIES, _SPARE_KEYS, _SPARE_KEYS_AT_JUMP = 6, 2, 4
# For a master that is closed when the run ends; it only bounds the life of a killed run's.
_WHILE_RUNNING, _WHILE_TRYING = "10m", "2"


class Access:
    def __init__(self, setup: Setup, dialogue: Dialogue, context: Callable[[], Context]) -> None:
        self.setup = setup
        self.dialogue = dialogue
        self.context = context
        # How this run logged in; None while it has not.
        self.authentication: Authentication | None = None
        # Whether a login was refused because the host takes keys alone, so that nobody was prompted.
        self.needs_key = False
        self.opened: list[SshHost] = []
        # Folders made for a socket before any preview, deepest first, until a journal has them.
        self.made_folders: list[str] = []
        # By alias, the key file that a jump host has turned out to want. Empty if only the agent has that key.
        self.jump_keys: dict[str, str] = {}
        self._scratch = ""
        self._last_login: SshLogin | None = None

    def open_master(self) -> SshHost | None:
        return _master_of(self.context().laptop.route[-1])

    def log_in(self, leave_no_trace: bool = False, may_trust: bool = True) -> SshHost:
        """With `leave_no_trace` no folder is made. Without `may_trust` only a recorded host key is accepted."""
        through = None
        if not ssh.may_log_in(self.context()):
            detail = "the profile's login runs commands that you have not confirmed"
            raise Unreachable(Finding("waiting", detail, self.context().again))
        renewing.before_login(self.context(), self.dialogue)
        try:
            for hop in self.context().laptop.route:
                through = _master_of(hop) or self._enter(hop, through, leave_no_trace, may_trust)
        except LoginFailed as failure:
            self.needs_key = failure.cause == "denied" and not failure.offered_prompt
            raise Unreachable(login_failures.explain(failure, self.context(), self.dialogue.can_log_in)) from None
        assert through is not None
        return through

    def key_alone_fails(self) -> str:
        """Log in by key, with no prompt, and leave. Returns ssh's complaint, if any."""
        try:
            self._host_login().prove_key()
        except LoginFailed as failure:
            return str(failure) or failure.cause
        return ""

    @contextlib.contextmanager
    def second_login(self) -> Iterator[SshHost]:
        """Log in anew, with no prompt, beside the open connection. Raises LoginFailed."""
        with tempfile.TemporaryDirectory(prefix="labstrap-", dir="/tmp") as folder:
            master = SshHost(f"{folder}/master")
            self._host_login().open_master(master.socket, _WHILE_TRYING, [], None)
            try:
                yield master
            finally:
                master.control("exit")

    def jump_host_needs_person(self) -> bool:
        route = self.context().laptop.route
        try:
            if route[1:]:
                self._ssh_login(route[0], None).prove_key()
        except LoginFailed as failure:
            return failure.cause == "denied"
        return False

    def obstacle(self, with_key: bool) -> Finding | None:
        """What a new login would meet. It prompts for nothing, and without `with_key` offers no credentials."""
        *jumps, last = self.context().laptop.route
        through = None
        try:
            renewing.require_valid(self.context())
            for hop in jumps:
                master = _master_of(hop)
                if master is None:
                    self._ssh_login(hop, through).verify_host_key()
                    if not with_key:
                        return None
                through = master or self._enter(hop, through, leave_no_trace=False, may_trust=False)
            login = self._ssh_login(last, through)
            login.verify_host_key()
            if with_key:
                login.prove_key()
        except LoginFailed as failure:
            could_prompt = self.dialogue.can_log_in and not login_failures.key_is_locked(self.context())
            return login_failures.explain(failure, self.context(), could_prompt)
        except Unreachable as expired:
            return expired.finding
        return None

    def offers_password(self) -> bool:
        try:
            return self._host_login().offers_password()
        except LoginFailed:
            return False

    def release(self) -> None:
        """Close the masters whose sockets are in our own folder."""
        laptop = self.context().laptop
        for hop in reversed(laptop.route):
            if os.path.dirname(hop.socket) == laptop.socket_folder:
                SshHost(hop.socket).stop()

    def close(self, keep_open: bool, keep_folders: bool) -> None:
        keep_open = keep_open and not self._scratch and self.context().answers.text("persist") != "no"
        if not keep_open or (self.made_folders and not keep_folders):
            for master in reversed(self.opened):
                master.stop()
        if not keep_folders:
            for folder in self.made_folders:
                LocalDisk().remove_if_empty(folder)
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _host_login(self) -> SshLogin:
        route = self.context().laptop.route
        return self._last_login or self._ssh_login(route[-1], _master_of(route[-2]) if route[1:] else None)

    def _ssh_login(self, hop: Hop, through: SshHost | None) -> SshLogin:
        context = self.context()
        config = UserConfig(context.laptop.home, context.name)
        if context.laptop.ssh_config_problem:
            config.text = ""
        login = SshLogin(hop, config.behind(host_entries.render(context)), through)
        trusted = self.setup.trusted_keys.get(hop.known_as)
        if trusted and set(recorded_keys(hop)) <= set(trusted.superseded):
            login.trusted_key = trusted.key
        return login

    def _enter(self, hop: Hop, through: SshHost | None, leave_no_trace: bool, may_trust: bool) -> SshHost:
        login, expected = self._ssh_login(hop, through), self._expected(hop)
        on_record = [login.trusted_key] if login.trusted_key else recorded_keys(hop)
        if expected and not set(map(ssh_keys.fingerprint, on_record)) & set(expected):
            self._verify_key(login, expected, may_trust, "changed_key" if on_record else "unknown_key")
        master = SshHost(self._socket(hop, leave_no_trace))
        try:
            authentication = self._authenticate(login, master.socket)
        except LoginFailed as failure:
            if failure.cause not in ("unknown_key", "changed_key"):
                raise
            self._verify_key(login, expected, may_trust, failure.cause)
            authentication = self._authenticate(login, master.socket)
        self.opened.append(master)
        if hop.alias == self.setup.name:
            self.authentication, self._last_login = authentication, login
        return master

    def _authenticate(self, login: SshLogin, socket: str) -> Authentication:
        """Until our key is installed, or a jump host's is known, the user's other keys are offered too."""
        context, dialogue, hop = self.context(), self.dialogue, login.hop
        is_first = "ssh.authorized_key" not in self.setup.settled and hop.ours
        dialogue.progress(f"Logging in to {hop.hostname} as {hop.user}")
        if hop.alias == context.name or not hop.ours or context.lab or not context.key_path:
            host = context.answers.text("host") if hop.alias == context.name else hop.hostname
            others = laptop_answers.other_keys(context.name, host, context.key_path) if is_first else []
            return self._with_others(login, socket, others, _SPARE_KEYS, is_first)
        if context.answers.text("jump_key"):
            return self._with_others(login, socket, [], 0, is_first)
        login.offers_only_named = "identitiesonly" not in hop.chosen
        others = laptop_answers.other_keys(context.name, hop.hostname, context.key_path)
        self.jump_keys[hop.alias] = context.key_path
        # ssh would offer the agent's keys first, so ours gets a try of its own, which prompts for nothing.
        try:
            if others:
                return login.open_master(socket, self._persist(), [], None)
        except LoginFailed as failure:
            if failure.cause != "denied":
                raise
            others = others if "publickey" in failure.methods else []
        how = self._with_others(login, socket, others, _SPARE_KEYS_AT_JUMP, is_first)
        if others and (how.by_key or not how.is_named):
            self.jump_keys[hop.alias] = how.spare_key
        return how

    def _persist(self) -> str:
        persist = self.context().answers.text("persist")
        return _WHILE_RUNNING if persist in ("", "no") else persist

    def _with_others(
        self, login: SshLogin, socket: str, others: list[str], spare: int, is_first: bool
    ) -> Authentication:
        """Log in with the first `spare` of the other keys beside ours, and if need be once more with the rest."""
        dialogue, persist = self.dialogue, self._persist()
        try:
            return self._open_master(login, socket, persist, others[:spare], is_first)
        except LoginFailed as failure:
            if failure.cause not in ("denied", "too_many_keys") or not others[spare:]:
                raise
            # The user is never prompted a second time.
            may_prompt = dialogue.can_log_in and failure.methods == ["publickey"] and not failure.was_prompted
            say = dialogue.say_above_prompt if may_prompt else None
            with dialogue.paused(), contextlib.suppress(LoginFailed):
                return login.open_master(socket, persist, others[spare:][: _TRIES - _SPARE_KEYS], say)
            raise

    def _open_master(
        self, login: SshLogin, socket: str, persist: str, spare: list[str], is_first: bool
    ) -> Authentication:
        context, dialogue = self.context(), self.dialogue
        rules, keyless = context.profile.login, False
        is_first_in_person = is_first and login.hop.alias == context.name and dialogue.can_log_in
        if is_first_in_person and rules.keys_hide_prompts:
            try:
                return login.open_master(socket, persist, spare, None)
            except LoginFailed as failure:
                if failure.cause != "denied":
                    raise
                keyless = re.search(r"\(.*publickey.*(password|keyboard-interactive)", str(failure)) is not None
        with dialogue.paused():
            if is_first_in_person and rules.before_first:
                dialogue.say(rules.before_first)
            relay = dialogue.say_above_prompt if dialogue.can_log_in else None
            return login.open_master(socket, persist, spare, relay, keyless)

    def _expected(self, hop: Hop) -> list[str]:
        """List the fingerprints that anybody with a say has given for a host.

        An invitation's are saved as answers, and must not outrank a later one in the lab's profile.
        """
        context = self.context()
        answers, labs = context.answers, context.profile.answers
        expected = [answers.text("host_key")] if hop.alias == context.name else []
        if any(expected) and all(answers.text(key) == labs.get(key, answers.text(key)) for key in ("host", "port")):
            expected.append(str(labs.get("host_key", "")))
        given = (each.rpartition("=") for each in answers.items("known_keys"))
        expected += [key for name, _, key in given if name.lower() == host_and_port(hop)]
        return list(dict.fromkeys(filter(None, [*expected, *context.profile.host_keys.get(hop.hostname.lower(), [])])))

    def _verify_key(self, login: SshLogin, expected: list[str], may_trust: bool, cause: str) -> None:
        hop = login.hop
        if not may_trust:
            raise LoginFailed(cause, hop)
        key = login.offered_key(expected)
        recorded = list(dict.fromkeys(filter(None, [*recorded_keys(hop), login.trusted_key])))
        offered, earlier = ssh_keys.fingerprint(key), [*map(ssh_keys.fingerprint, recorded)]
        if expected and offered not in expected:
            raise Unreachable(login_failures.unexpected_key(hop, self.context(), offered, expected))
        if not expected and not self.dialogue.trusts(hop, offered, earlier, self.context().profile.help.fingerprints):
            raise Unreachable(login_failures.unconfirmed_key(hop, self.context(), offered, earlier))
        login.trusted_key = key
        self.setup.trusted_keys[hop.known_as] = TrustedKey(key, tuple(each for each in recorded if each != key))

    def _socket(self, hop: Hop, leave_no_trace: bool) -> str:
        folder = missing = os.path.dirname(hop.socket)
        if not os.path.isdir(folder) and not leave_no_trace:
            while not os.path.isdir(missing):
                self.made_folders.append(missing)
                missing = os.path.dirname(missing)
            with contextlib.suppress(OSError):
                LocalDisk().make_directories(folder, 0o700)
        if _is_safe(folder) and os.access(folder, os.W_OK):
            return hop.socket
        self._scratch = self._scratch or tempfile.mkdtemp(prefix="labstrap-", dir="/tmp")
        return os.path.join(self._scratch, str(len(self.opened)))


def host_and_port(hop: Hop) -> str:
    return hop.hostname.lower() if hop.port == 22 else f"{hop.hostname.lower()}:{hop.port}"


def recorded_keys(hop: Hop) -> list[str]:
    return ssh_keys.known_keys(laptop.read(hop.known_hosts), hop.known_as)


def _is_safe(folder: str) -> bool:
    return os.path.isdir(folder) and os.stat(folder).st_uid in (0, os.getuid())


def _master_of(hop: Hop) -> SshHost | None:
    master = SshHost(hop.socket)
    with contextlib.suppress(OSError):
        # Somebody else's socket would be somebody else's host.
        if os.stat(hop.socket).st_uid == os.getuid() and master.is_open():
            return master
    return None
