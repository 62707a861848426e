"""What a profile's `machine` refers to, and only an admin's run reads: signing keys, sources, and roles' files."""

import base64
import os
from pathlib import Path

from bootstrap.errors import Refusal
from bootstrap.fleet import vault
from bootstrap.fleet.ansible_project import VARIABLES
from bootstrap.profiles import sources
from bootstrap.profiles.loading import REQUIREMENTS
from bootstrap.profiles.machine_schema import Machine
from bootstrap.writer import digest

_BEGIN, _END = "-----BEGIN PGP PUBLIC KEY BLOCK-----", "-----END PGP PUBLIC KEY BLOCK-----"
# The first byte of a public key's packet, in each of its forms.
_BINARY = (b"\x98", b"\x99", b"\x9a", b"\xc6")


def read(machine: Machine, folder: Path | None, saved: dict[str, str], notes: list[str]) -> dict[str, str]:
    """`key SOURCE` and `src SOURCE` give a text. `role PATH`, `variables` and `requirements` give a hash of files."""
    found = {}
    for key, names in (("variables", VARIABLES), ("requirements", REQUIREMENTS)):
        if folder and (paths := [folder / name for name in names if (folder / name).exists()]):
            found[key] = digest("".join(map(_hash_of, paths)).encode())
    for settings in (machine, *machine.groups.values()):
        for source in (each.key for each in settings.repositories.values() if _BEGIN not in each.key):
            try:
                found[f"key {source}"] = _armoured(source, sources.read(source))
            except sources.Unavailable as error:
                if f"key {source}" not in saved:
                    raise
                found[f"key {source}"] = saved[f"key {source}"]
                notes.append(
                    f"Using the saved copy of a signing key, since it cannot be read now: {error.problems[-1]}"
                )
        for source in (each.src for each in settings.resources if each.src):
            found[f"src {source}"] = _text_of(source)
        for role in settings.roles:
            if role.is_local:
                found[f"role {role.role}"] = _hash_of(_role_folder(role.role))
            elif role.role.startswith("."):
                problem = f"the role {role.role} is a folder beside the profile, which was given by its address"
                raise Refusal(problem, next_step="Clone the lab's repository, and name the profile's file there.")
    return found


def _armoured(source: str, data: bytes) -> str:
    if _BEGIN.encode() in data and b"PRIVATE KEY" not in data:
        return data.decode(errors="replace")
    if not data.startswith(_BINARY):
        raise Refusal(f"{source}: this is no public signing key", next_step="Name the .asc or .gpg file of its makers.")
    # gpg needs the checksum line to find the end of some keys.
    check = 0xB704CE
    for byte in data:
        check ^= byte << 16
        for _ in range(8):
            check = (check << 1) ^ (0x1864CFB if check & 0x800000 else 0)
    return f"{_BEGIN}\n\n{base64.encodebytes(data).decode()}={base64.b64encode(check.to_bytes(3)).decode()}\n{_END}\n"


def _text_of(source: str) -> str:
    data = sources.read(source)
    next_step = "Copy it with a role, which can use Ansible's `copy`."
    if vault.is_encrypted(data):
        raise Refusal(f"{source}: it is encrypted, and a resource's content is saved in the clear", next_step=next_step)
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise Refusal(f"{source}: a resource's content must be UTF-8 text", next_step=next_step) from None


def _role_folder(path: str) -> Path:
    if not any(Path(path, part).is_dir() for part in ("tasks", "meta")):
        raise Refusal(
            f"{path}: there is no Ansible role here", next_step="Check the path, which starts at the profile."
        )
    return Path(path)


def _hash_of(folder: Path) -> str:
    if folder.is_file():
        return digest(folder.read_bytes())
    # What git does not carry must not tell two clones apart.
    files = sorted(each.relative_to(folder) for each in folder.rglob("*") if each.is_file())
    kept = [each for each in files if not any(part.startswith((".", "__pycache__")) for part in each.parts)]
    return digest(b"".join(os.fsencode(f"{each} {digest((folder / each).read_bytes())}\n") for each in kept))
