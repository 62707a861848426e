"""Cloning a repository on the host, a private one too."""

import os
import re
import shlex
from typing import NamedTuple

from bootstrap import locations
from bootstrap.engine import clients
from bootstrap.engine.builds.environments import SHELL, Listener
from bootstrap.engine.session import Session
from bootstrap.facts import Hop
from bootstrap.formats import ssh_keys
from bootstrap.profiles.schema import GitHost
from bootstrap.resources.base import Finding, View
from bootstrap.resources.files.repository import Repository
from bootstrap.resources.ssh.agent_key import agent_keys
from bootstrap.transport import laptop
from bootstrap.transport.host import Host, SshHost
from bootstrap.transport.streaming import stream
from bootstrap.writer import DONE, Item

# The fault of a clone that waits until a person has given the git server the host's key.
NEEDS_KEY = "git_key"
_KEY = ".ssh/labstrap_git_ed25519"
_SECONDS = 60
_MAKE_KEY = """umask 077; mkdir -p "$HOME/.ssh"
[ -e "$HOME/{key}" ] || ssh-keygen -q -t ed25519 -N '' -C {comment} -f "$HOME/{key}" >&2
ssh-keygen -y -f "$HOME/{key}\""""


class Address(NamedTuple):
    """A repository as ssh reaches it."""

    url: str
    user: str
    host: str
    port: str


def by_ssh(url: str) -> Address | None:
    if web := re.fullmatch(r"https://(\w[^/:]*)(?::\d+)?/(.+)", url):
        return Address(f"git@{web[1]}:{web[2]}", "git", web[1], "")
    forms = (r"ssh://(?:([^@/]+)@)?(\w[^/:]*)(?::(\d+))?/.*", r"(?:([^@/:]+)@)?(\w[^/:]*)():(?!//).*")
    found = next(filter(None, (re.fullmatch(form, url) for form in forms)), None)
    return Address(url, found[1] or "", found[2], found[3] or "") if found else None


def clone(session: Session, host: Host, resource: Repository, view: View) -> Finding | None:
    """Returns what to report if it fails."""
    return _Cloning(session, host, resource, view).run()


class _Cloning:
    def __init__(self, session: Session, host: Host, resource: Repository, view: View) -> None:
        self.session, self.host, self.resource, self.view = session, host, resource, view
        self.said: list[str] = []

    def run(self) -> Finding | None:
        if self._clones(self.resource.url):
            return None
        # Whether the server lets us in shows in git's status alone. Its words differ by server and by language.
        is_refused, address = any("labstrap-cannot-read" in line for line in self.said), by_ssh(self.resource.url)
        offered, recorded = self._host_keys(address) if address and is_refused else ("", b"")
        if not (address and offered):
            return self._failed("Check the address, and that the host can reach it")
        if obstacle := self._trust(address, offered, recorded):
            return obstacle
        own = f"{self.view.host.home}/{_KEY}"
        has_own = self._run(f"[ -f {shlex.quote(own)} ] && echo yes").strip()
        if self._clones(address.url) or (has_own and self._clones(address.url, identity=own)):
            return None
        return None if self._clones_through_agent(address) else self._with_own_key(address, own)

    def _clones(self, url: str, first: str = "", identity: str = "") -> bool:
        listener = Listener(self.session.dialogue, "Cloning the repository")
        script = SHELL.script(
            "clone", self.resource.path, url, identity, self.resource.item(self.view).get("displace", "")
        )
        status = stream(self.host, f"{first}\n(\n{script}\n)", listener)
        self.said = listener.last_lines
        return status == 0

    def _run(self, script: str) -> str:
        return self.host.run(script, _SECONDS).readable

    def _git_said(self) -> str:
        return "".join(f"\n  {line}" for line in self.said if "labstrap-cannot-read" not in line)

    def _failed(self, instruction: str) -> Finding:
        next_step = f"{instruction}, then run: {self.view.again}"
        return Finding("drift", f"git could not clone it:{self._git_said()}", next_step, "failed")

    def _host_keys(self, address: Address) -> tuple[str, bytes]:
        """The known_hosts line for what the server offers, if it answers; and all that the host has on record."""
        words = [*(["-p", address.port] if address.port else []), *(["-l", address.user] if address.user else [])]
        said = self._run(SHELL.script("offered_key", *words, "--", address.host))
        offered, _, recorded = said.partition("@@recorded")
        return next((line for line in offered.splitlines() if ssh_keys.bare_key(line)), ""), recorded.encode()

    def _trust(self, address: Address, line: str, recorded: bytes) -> Finding | None:
        name, key, answers = line.split()[0], ssh_keys.bare_key(line), self.session.answers
        fingerprint, known = ssh_keys.fingerprint(key), ssh_keys.known_keys(recorded, name)
        if key in known or (known and all(each.split()[0] != key.split()[0] for each in known)):
            return None
        expected = answers.items("git_host_key") or self._about(address).fingerprints
        if (expected and fingerprint not in expected) or known:
            detail = f"{address.host} shows the key {fingerprint}, which is not the expected one, so it was not used"
            forget = f"If they confirm it, run on the host: ssh-keygen -R {shlex.quote(name)}\n" if known else ""
            again = f"{self.view.again} --set git_host_key=FINGERPRINT"
            return Finding("waiting", detail, f"Ask its admin for its fingerprint. {forget}Then run: {again}")
        on_laptop = ssh_keys.known_keys(laptop.read(f"{locations.home()}/.ssh/known_hosts"), name)
        hop = Hop(alias=name, hostname=address.host, user="", port=0, socket="", known_hosts="", known_as=name)
        if not (expected or key in on_laptop or self.session.dialogue.trusts(hop, fingerprint, [], "")):
            detail = f"the git server {address.host} shows the key {fingerprint}, which nobody has confirmed"
            again = f"{self.view.again} --set git_host_key={fingerprint}"
            return Finding(
                "waiting", detail, f"Compare it with the one that its admin gives. If it is right, run: {again}"
            )
        path = f"{self.view.host.home}/.ssh/known_hosts"
        item = Item(id="known", kind="line", path=path, content=f"{name} {key}", new_mode="0600", parent_mode="0700")
        outcome = clients.executor(self.session, "remote").apply(item)
        if outcome.status in DONE:
            return None
        return self.view.by_hand(f"{path}: {outcome.message}", "Add this line to it", [f"{name} {key}"])

    def _clones_through_agent(self, address: Address) -> bool:
        """A socket of its own, since a master that was opened without ForwardAgent forwards no agent."""
        host, named, dialogue = self.host, self.session.laptop.agent, self.session.dialogue
        agent = os.environ.get("SSH_AUTH_SOCK", "") if named is None else named
        answer = self.session.answers.text("forward_agent")
        if not isinstance(host, SshHost) or answer == "no" or not (agent and agent_keys(agent)):
            return False
        situation = (
            f"The repository is private. {self.session.host_label} can clone it with the keys in your ssh agent, which "
            "its admins could also use during those seconds. Otherwise it gets a key of its own, for you to register"
        )
        if answer != "yes" and not dialogue.agrees(f"{situation}. Use your agent, for this clone only?"):
            return False
        folder = self._run("mktemp -d /tmp/labstrap-agent.XXXXXXXX").strip()
        route, removal = f"-R{folder}/socket:{agent}", f"rm -rf {shlex.quote(folder)}"
        try:
            if not (folder and host.control("forward", route)):
                dialogue.say("The host does not allow your agent to be forwarded.")
                return False
            # Even if labstrap is killed, nothing leads to the agent afterwards.
            first = f"trap {shlex.quote(removal)} EXIT; trap 'exit 1' TERM; export SSH_AUTH_SOCK={folder}/socket"
            return self._clones(address.url, first)
        finally:
            host.control("cancel", route)
            self._run(removal)

    def _with_own_key(self, address: Address, own: str) -> Finding | None:
        facts, dialogue = self.view.host, self.session.dialogue
        comment = f"{facts.user}@{facts.hostname}"
        key = ssh_keys.bare_key(self._run(_MAKE_KEY.format(key=_KEY, comment=shlex.quote(comment))))
        if not key:
            return self._failed(f"Log in, and make a key with `ssh-keygen -t ed25519 -f ~/{_KEY}`")
        page = self._about(address).keys_page or f"the page for SSH keys in your account's settings at {address.host}"
        request = f"The host now has a key of its own. Paste this line into {page}\n  {key} {comment}"
        while dialogue.waits_for(request, "Have you added it?"):
            if self._clones(address.url, identity=own):
                return None
            dialogue.say(f"The server still refuses:{self._git_said()}")
        by_agent = f"\nOr load your own key with ssh-add, and run: {self.view.again} --set forward_agent=yes"
        next_step = f"{request}\nThen run: {self.view.again}{by_agent if isinstance(self.host, SshHost) else ''}"
        return Finding(
            "waiting", f"the host may not read the repository:{self._git_said()}", next_step, fault=NEEDS_KEY
        )

    def _about(self, address: Address) -> GitHost:
        return self.session.answers.profile.git_hosts.get(address.host.lower(), GitHost())
