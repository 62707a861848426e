"""The key pair on the laptop."""

import os
import subprocess
import sys
from typing import Self

from msgspec import structs

from bootstrap import locations
from bootstrap.formats import ssh_keys
from bootstrap.resources.base import NO_KEY_YET, Finding, Resource, Reversal, Trace, View, edited, missing, octal
from bootstrap.resources.files import built, ownership, paths
from bootstrap.transport import laptop
from bootstrap.transport.queries import Look, Query
from bootstrap.writer import Outcome, Writer
from bootstrap.writer.disk import beside

_OTHERS = 0o077


def public_key_of(path: str) -> str:
    """The public key with its comment; empty if it cannot be had without a passphrase."""
    if path.endswith(".pub"):
        return laptop.read(path).decode(errors="replace").strip()
    private = laptop.read(path)
    written = laptop.read(path + ".pub").decode(errors="replace").strip().split("\n")[0].strip()
    derived = ssh_keys.public_half(private)
    return (
        written if private and ssh_keys.bare_key(written) and derived in ("", ssh_keys.bare_key(written)) else derived
    )


def why_ignored(path: str) -> str:
    """Why ssh would not use a private key that is there; empty if it would."""
    entry, public = laptop.look(Look(path, read=True)), ssh_keys.keys_in(laptop.read(path + ".pub"))
    if not ssh_keys.is_private_key(entry.content):
        return ""
    if entry.mode & _OTHERS and not locations.is_native_windows() and entry.uid == os.getuid():
        return "others can read it"
    is_anothers = public and ssh_keys.public_half(entry.content) not in ("", public[0])
    return "its .pub file belongs to another key" if is_anothers else ""


class SshKey(Resource, frozen=True, kw_only=True, tag="ssh_key"):
    may_prompt = True
    before_prompt = (
        "A key is a file on this laptop that logs you in instead of a password. Its passphrase is a new password that "
        "you choose now, and that protects the key if the laptop is lost. Nothing shows while you type. For none, "
        "press Enter twice."
    )
    reads_content = True

    def queries(self) -> list[Query]:
        return [self.look(), self._public()]

    def compare(self, view: View) -> Finding:
        entry = view[self.look()]
        if entry.kind == "unreadable":
            return paths.unreadable(self, view, entry)
        if finding := built.broken_link(self, view):
            return finding
        if entry.absent:
            how = "ssh-keygen asks for a passphrase" if view.interactive else "with no terminal it gets no passphrase"
            return structs.replace(missing(f"make a new ed25519 key; {how}"), fault=NO_KEY_YET)
        if not ssh_keys.is_private_key(entry.content):
            return Finding("waiting", "it is not a private ssh key", f"Name another: {view.again} --set key=PATH")
        if finding := ownership.another_owner(self, view, entry):
            return finding
        if entry.mode & _OTHERS and view.laptop.system != "win32":
            wanted = octal(entry.mode & ~_OTHERS)
            return edited(f"mode is {octal(entry.mode)}, so ssh ignores the key; wanted {wanted}", f"chmod {wanted}")
        if not self._public_is_right(view):
            return missing("write its public half again", detail="its .pub file is missing or belongs to another key")
        return Finding("ok", ssh_keys.fingerprint(view[self._public()].content.decode(errors="replace")))

    def perform(self, view: View, writer: Writer) -> Outcome:
        entry = view[self.look()]
        if entry.absent:
            return self._generate(view, writer)
        outcome = writer.apply(self.as_item("attributes", mode=octal(entry.mode & ~_OTHERS)))
        if self._public_is_right(view):
            return outcome
        public = ssh_keys.public_half(entry.content) or _keygen(view, "-y", "-f", self.path, quiet=["-P", ""]).stdout
        if not public:
            return Outcome(self.id, "failed", "ssh-keygen could not read the key; a passphrase needs a terminal")
        return self._write_public(writer, public)

    def trace(self, view: View) -> Trace:
        return Trace(kind=view[self.look()].kind)

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        made_here = trace.kind == "absent" and not view[self.look()].absent
        return Reversal("a key is never deleted") if made_here else None

    def _public(self) -> Look:
        return Look(self.path + ".pub", read=True)

    def _public_is_right(self, view: View) -> bool:
        written = ssh_keys.keys_in(view[self._public()].content)
        return bool(written) and ssh_keys.public_half(view[self.look()].content) in ("", written[0])

    def _generate(self, view: View, writer: Writer) -> Outcome:
        draft, disk = beside(self.path), writer.disk
        try:
            disk.make_directories(os.path.dirname(self.path), 0o700)
            for leftover in (draft, draft + ".pub"):
                disk.remove(leftover)
            made = _keygen(view, "-q", "-t", "ed25519", "-f", draft, quiet=["-N", ""], has_result=False)
            if made.returncode:
                return Outcome(self.id, "failed", f"ssh-keygen failed: {made.stderr or made.stdout or 'see above'}")
            # Unlike a rename, a link never replaces a key that has appeared meanwhile.
            os.link(draft, self.path)
            return self._write_public(writer, laptop.read(draft + ".pub").decode())
        except OSError as error:
            return Outcome(self.id, "failed", str(error.strerror))
        finally:
            for leftover in (draft, draft + ".pub"):
                disk.remove(leftover)

    def _write_public(self, writer: Writer, public: str) -> Outcome:
        item = self.as_item("file", content=public.strip() + "\n", mode="0644") | {"path": self.path + ".pub"}
        return writer.apply(item)._replace(before="", after="")


def _keygen(
    view: View, *arguments: str, quiet: list[str], has_result: bool = True
) -> "subprocess.CompletedProcess[str]":
    argv = ["ssh-keygen", *arguments, *([] if view.interactive else quiet)]
    complaints = None if view.interactive else subprocess.PIPE
    # That two passphrases differ is said on stdout, which may be meant for JSON.
    output = subprocess.PIPE if has_result or not view.interactive else sys.stderr
    return subprocess.run(argv, stdout=output, stderr=complaints, text=True)
