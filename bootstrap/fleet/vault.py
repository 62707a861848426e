"""Ansible Vault: finding what is encrypted, proving the password, and keeping the secrets out of what is shown."""

import json
import re
import subprocess
import sys
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

MASK = "****"
_HEADER = b"$ANSIBLE_VAULT;"
_ENCRYPTED = re.compile(r"(?m)^[ \t]*\$ANSIBLE_VAULT;.*(\r?\n[ \t]*[0-9a-f]+[ \t]*(?=\r?$))+")
_LARGEST_FILE = 5_000_000
# Masking anything shorter would hide ordinary words, and so show where the secret's letters are.
_SHORTEST_SECRET = 4
# Ansible finds the passwords in its own way. It prints a plain text, or null, for each encrypted one.
_DECRYPT = """import json, sys
from ansible import constants
from ansible.cli import CLI
from ansible.errors import AnsibleError
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.vault import VaultLib
secrets = CLI.setup_vault_secrets(DataLoader(), vault_ids=constants.DEFAULT_VAULT_IDENTITY_LIST, auto_prompt=False)
def opened(text):
    try:
        return VaultLib(secrets).decrypt(text).decode(errors="replace")
    except AnsibleError:
        return None
print(json.dumps([bool(secrets), list(map(opened, json.load(sys.stdin)))]))"""


class NoPassword(Exception):
    """Ansible has none, or could not read it. The text is Ansible's, if it has said anything."""


def is_encrypted(data: bytes) -> bool:
    return data.startswith(_HEADER)


def in_value(value: Any) -> Iterator[str]:
    """Give the encrypted texts in a role's variables."""
    if isinstance(value, dict) and "__ansible_vault" in value:
        yield value["__ansible_vault"]
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from in_value(each)


def in_files(tops: Iterable[Path], whole_only: bool = False) -> dict[str, str]:
    """Give the encrypted texts in these files and folders, each with its file."""
    found: dict[str, str] = {}
    for file in (each for top in tops for each in (top, *top.rglob("*"))):
        if file.is_file() and file.stat().st_size < _LARGEST_FILE:
            data = file.read_bytes()
            if is_encrypted(data) or (_HEADER in data and not whole_only):
                texts = (each[0] for each in _ENCRYPTED.finditer(data.decode(errors="replace")))
                found |= dict.fromkeys(map(textwrap.dedent, texts), str(file))
    return found


def decrypted(texts: list[str], environment: dict[str, str]) -> list[str | None]:
    """Give None for a text that no password opens."""
    argv = [sys.executable, "-P", "-c", _DECRYPT]
    done = subprocess.run(argv, input=json.dumps(texts), capture_output=True, text=True, env=environment)
    if done.returncode:
        raise NoPassword(done.stderr.strip().rpartition("\n")[2].partition(": ")[2])
    has_password, opened = json.loads(done.stdout.splitlines()[-1])
    if not has_password:
        raise NoPassword("")
    return list(opened)


def secrets_in(text: str) -> set[str]:
    """Give each form in which a part of this plain text could be shown. A file of variables has several values."""
    try:
        document = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError:
        document = None
    values = [text, *_values(document)] if isinstance(document, dict | list) else [text]
    lines = {line.strip() for value in values for line in value.splitlines()}
    forms = {form for line in lines for form in (line, json.dumps(line)[1:-1], repr(line)[1:-1])}
    return {form for form in forms if len(form) >= _SHORTEST_SECRET}


def _values(document: Any) -> Iterator[str]:
    if isinstance(document, str):
        yield document
    else:
        for each in document.values() if isinstance(document, dict) else document:
            yield from _values(each)


def masked(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text
