"""Answers that the laptop already holds: in its ssh config, its ~/.ssh and its agent."""

import contextlib
import glob
import os
import sys

from bootstrap import locations
from bootstrap.discover import windows_facts
from bootstrap.discover.editors import editors
from bootstrap.formats import ssh_keys
from bootstrap.profiles import values
from bootstrap.profiles.answers import Answers, Layer
from bootstrap.profiles.question import Question
from bootstrap.resources.ssh.agent_key import agent_keys
from bootstrap.resources.ssh.ssh_key import public_key_of
from bootstrap.transport import laptop
from bootstrap.transport.user_config import BrokenConfig, Options, UserConfig, agent_socket

_USUAL_KEYS = ("id_ed25519", "id_ecdsa", "id_rsa", "id_ed25519_sk", "id_ecdsa_sk")
_FROM_CONFIG = {"user": Question(type="user"), "port": Question(type="port"), "jump": Question(type="jump")}


def discover(name: str, host: str) -> Layer:
    if host in ("", "local"):
        return {}
    home = locations.home()
    options = _options(name, host)
    found: Layer = {}
    for key, question in _FROM_CONFIG.items():
        for value in options.get("proxyjump" if key == "jump" else key, []):
            with contextlib.suppress(ValueError):
                found[key] = values.normalise(question, value)
    if keys := _key_files(options):
        return found | {"key": locations.abbreviate(keys[0], home)}
    if in_agent := agent_keys(agent_socket(options, home)):
        return found | {"key": f"~/.ssh/labstrap/{name}.pub", "agent_key": ssh_keys.bare_key(in_agent[0])}
    is_taken = os.path.lexists(f"{home}/.ssh/id_ed25519") or os.path.lexists(f"{home}/.ssh/id_ed25519.pub")
    return found | {"key": "~/.ssh/id_ed25519_labstrap" if is_taken else "~/.ssh/id_ed25519"}


def habits(answers: Answers) -> Layer:
    """What spares a newcomer a question: whether there is an editor, and the name on their commits."""
    found: Layer = {}
    installed = editors(locations.home(), sys.platform, set(), windows_facts.find(None)[0])
    if not any(each.program or os.path.exists(each.settings) for each in installed):
        found["vscode"] = "no"
    for part in ("name", "email") if answers.holds("repo") else ():
        said = laptop.run(["git", "config", "--global", f"user.{part}"])
        with contextlib.suppress(ValueError):
            if not said.status:
                found[f"git_{part}"] = values.normalise(answers.questions[f"git_{part}"], said.text.strip())
    return found


def other_keys(name: str, host: str, own: str) -> list[str]:
    """What else plain ssh might log in with: the paths of key files, and the public keys that only its agent has."""
    options = _options(name, host)
    in_agent = agent_keys(agent_socket(options, locations.home())) or []
    files = {ssh_keys.bare_key(public_key_of(path)) or path: path for path in reversed(_key_files(options))}
    configured = [path for path in reversed(files.values()) if path in _configured(options)]
    every = [*configured, *(files.get(key, key) for key in map(ssh_keys.bare_key, in_agent)), *reversed(files.values())]
    return [each for each in dict.fromkeys(every) if each not in (own, ssh_keys.bare_key(public_key_of(own)))]


def _options(name: str, host: str) -> Options:
    try:
        return UserConfig(locations.home(), name).chosen_for(host)
    except BrokenConfig:
        return {}


def _configured(options: Options) -> list[str]:
    listed = options.get("identityfile", [])
    # With no IdentityFile of the user's, ssh lists all its defaults.
    listed = [] if {"~/.ssh/id_rsa", "~/.ssh/id_ecdsa_sk"} <= set(listed) else listed
    return [locations.expand(each, locations.home()) for each in listed]


def _key_files(options: Options) -> list[str]:
    return [*filter(_is_usable, _configured(options)), *private_keys()]


def private_keys() -> list[str]:
    """The private keys in ~/.ssh, those with the usual names first."""
    folder = os.path.join(locations.home(), ".ssh")
    names = dict.fromkeys([*_USUAL_KEYS, *sorted(glob.glob("*", root_dir=folder))])
    return [path for name in names if not name.endswith(".pub") and _is_usable(path := os.path.join(folder, name))]


def _is_usable(path: str) -> bool:
    content = laptop.read(path)
    is_agents = path.endswith(".pub") and bool(ssh_keys.keys_in(content))
    return (is_agents or ssh_keys.is_private_key(content)) and not values.CONTROL_CHARACTER.search(path)
