"""What lies beside a lab's profile for Ansible: ansible.cfg, variables, requirements and the vault."""

import atexit
import configparser
import functools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from bootstrap import locations
from bootstrap.dialogue import Dialogue
from bootstrap.errors import Refusal
from bootstrap.fleet import vault
from bootstrap.profiles.loading import REQUIREMENTS
from bootstrap.profiles.machine_schema import AnsibleRole
from bootstrap.profiles.schema import Pinned
from bootstrap.transport.ansible import utf8_locale
from bootstrap.writer import digest

VARIABLES = ("group_vars", "host_vars")
_PASSWORD_FILE = "ANSIBLE_VAULT_PASSWORD_FILE"
# Ansible runs a password file that is a program. So a typed password reaches it without being written down.
_TYPED = "LABSTRAP_VAULT_PASSWORD"
_TELL_PASSWORD = f"#!/bin/sh\nprintf '%s\\n' \"${_TYPED}\"\n"
_USUAL_PATHS = {
    "roles": "~/.ansible/roles:/usr/share/ansible/roles:/etc/ansible/roles",
    "collections": "~/.ansible/collections:/usr/share/ansible/collections",
}


class AnsibleProject:
    def __init__(self, pinned: Pinned, dialogue: Dialogue) -> None:
        self._dialogue = dialogue
        # It is None for a profile that was given by its address.
        self.folder = Path(pinned.source).parent if pinned.source.startswith("/") else None
        self._password: dict[str, str] = {}
        self._opened: set[str] = set()
        self._secrets: set[str] = set()

    def environment(self) -> dict[str, str]:
        """Give the admin's own environment, as ansible-playbook would have it in the profile's folder."""
        own = {name: value for name, value in os.environ.items() if not name.startswith("LABSTRAP_")}
        if _PASSWORD_FILE in own:
            own[_PASSWORD_FILE] = os.path.abspath(os.path.expanduser(own[_PASSWORD_FILE]))
        config = {"ANSIBLE_CONFIG": str(self._config_file)} if self._config_file else {}
        home = {} if os.path.isdir(os.path.expanduser("~/.ansible")) else {"ANSIBLE_HOME": f"{self._scratch}/home"}
        quiet = {"LC_ALL": utf8_locale(), "PYTHONWARNINGS": "ignore", "ANSIBLE_LOCAL_TEMP": f"{self._scratch}/tmp"}
        return home | own | config | quiet | self._password

    def masked(self, text: str) -> str:
        return vault.masked(text, self._secrets)

    def unlock_inventory(self, path: str) -> None:
        """Listing an inventory opens only those files of variables that are encrypted whole."""
        self._unlock(vault.in_files(_with_variables(path), whole_only=True))

    def unlock_roles(self, roles: Sequence[AnsibleRole], inventories: Iterable[str]) -> None:
        places = [each for path in inventories for each in _with_variables(path)]
        places += [self.folder / name for name in (*VARIABLES, "vars", "files")] if self.folder else []
        places += [Path(role.role) for role in roles if role.is_local]
        own = {text: f"the variables of the role {role.name}" for role in roles for text in vault.in_value(role.vars)}
        self._unlock(own)
        self._unlock(vault.in_files(places))

    def search_paths(self, role: AnsibleRole) -> dict[str, str]:
        """Fetch what is missing, and give the variables by which Ansible finds the role and its collections."""
        downloads = [self._requirements()]
        if not self._has(role, downloads[0]):
            name = role.collection or role.name
            wanted = ["collection", "install", ":".join(filter(None, [name, role.version]))]
            wanted = wanted if role.collection else ["role", "install", f"{role.role},{role.version},{name}"]
            downloads.insert(0, self._fetched(f"{role.role} {role.version}".encode(), [wanted], role.role))
        return {
            f"ANSIBLE_{kind.upper()}_PATH": ":".join([*(str(each) for each in downloads if each), *self._paths(kind)])
            for kind in _USUAL_PATHS
        }

    def _has(self, role: AnsibleRole, required: Path | None) -> bool:
        if role.is_local or role.version:
            return role.is_local
        kind, name = ("collections", f"ansible_collections/{role.collection}") if role.collection else ("roles", "")
        folders = [*([str(required)] if required else []), *self._paths(kind)]
        return any(os.path.isdir(f"{folder}/{name.replace('.', '/') or role.role}") for folder in folders)

    def _paths(self, kind: str) -> list[str]:
        config = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=";", strict=False)
        config.read(filter(None, [self._config_file]))
        written = os.environ.get(f"ANSIBLE_{kind.upper()}_PATH") or config.get("defaults", f"{kind}_path", fallback="")
        paths = [kind, *(written or _USUAL_PATHS[kind]).split(":")]
        return [str((self.folder or self._scratch) / os.path.expanduser(path)) for path in paths]

    def _requirements(self) -> Path | None:
        files = [file for name in REQUIREMENTS if self.folder and (file := self.folder / name).is_file()]
        commands = [["install", "--role-file", str(file)] for file in files]
        names = ", ".join(file.name for file in files)
        return self._fetched(b"".join(file.read_bytes() for file in files), commands, names) if files else None

    def _fetched(self, key: bytes, commands: list[list[str]], what: str) -> Path:
        """Give the folder to which ansible-galaxy has brought something, once for each key."""
        folder = locations.state_directory() / "galaxy" / digest(key)[:16]
        if folder.exists():
            return folder
        self._dialogue.progress(f"Fetching {what}")
        folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
            target = Path(draft, "all")
            target.mkdir()
            paths = {"ANSIBLE_ROLES_PATH": str(target), "ANSIBLE_COLLECTIONS_PATH": str(target)}
            for command in commands:
                done = subprocess.run(
                    [sys.executable, "-P", "-m", "ansible", "galaxy", *command],
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    text=True,
                    env=self.environment() | paths,
                    cwd=self.folder,
                )
                if done.returncode:
                    problem = f"ansible-galaxy could not fetch {what}: {' '.join(done.stderr.split())[:600]}"
                    raise Refusal(problem, next_step="Check that name and version, and the network.")
            target.rename(folder)
        return folder

    def _unlock(self, encrypted: dict[str, str]) -> None:
        """Prove the password on these texts, each with its origin, and note their secrets."""
        texts = [text for text in encrypted if text not in self._opened]
        if not texts:
            return
        try:
            opened = vault.decrypted(texts, self.environment())
        except vault.NoPassword as complaint:
            self._ask_for_password(encrypted[texts[0]], str(complaint))
            opened = vault.decrypted(texts, self.environment())
        # Some may be for another vault, which these machines do not need. Ansible says so if they do.
        if not self._opened and all(text is None for text in opened):
            next_step = "Check the password, then try again. Nothing was changed."
            raise Refusal(f"the vault password does not open {encrypted[texts[0]]}", next_step=next_step)
        self._opened.update(texts)
        self._secrets.update(secret for text in opened for secret in vault.secrets_in(text or ""))

    def _ask_for_password(self, origin: str, complaint: str) -> None:
        password = None if complaint else os.environ.get(_TYPED) or self._dialogue.secret("Ansible Vault password")
        if not password:
            next_step = f"Name its file in {_PASSWORD_FILE} or in ansible.cfg, or run `provision` in a terminal."
            problem = f"a vault password is needed for {origin}"
            raise Refusal(": ".join(filter(None, [problem, complaint])), next_step=next_step)
        program = self._scratch / "password"
        program.write_text(_TELL_PASSWORD)
        program.chmod(0o700)
        self._password = {_TYPED: password, _PASSWORD_FILE: str(program)}

    @functools.cached_property
    def _config_file(self) -> Path | None:
        named = [os.environ.get("ANSIBLE_CONFIG"), self.folder and self.folder / "ansible.cfg", "~/.ansible.cfg"]
        files = (Path(each).expanduser().absolute() for each in named if each)
        return next((file for file in files if file.is_file()), None)

    @functools.cached_property
    def _scratch(self) -> Path:
        folder = tempfile.mkdtemp(prefix="labstrap-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)


def _with_variables(inventory: str) -> list[Path]:
    path = Path(inventory)
    return [path] if path.is_dir() else [path, *(path.parent / name for name in VARIABLES)]
