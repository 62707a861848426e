"""What is particular to Windows's ssh: a key that is copied there, and permissions that are ACLs."""

import re
from typing import Self

from bootstrap.resources.base import Finding, Offer, Resource, Reversal, Trace, View, missing
from bootstrap.resources.files import paths
from bootstrap.transport import laptop
from bootstrap.transport.queries import Call, Look, Output, Query
from bootstrap.writer import ABSENT, Item

_QUESTION = (
    "VS Code uses Windows's ssh, which cannot read your key in WSL. Copy the private key to your Windows profile?"
)
_NOT_RUN = (124, 126, 127)


class KeyCopy(Resource, frozen=True, kw_only=True, tag="key_copy"):
    """The key's text is read when it is copied, and never saved or shown."""

    source: str
    has_consent: bool = False

    reads_content = True

    def queries(self) -> list[Query]:
        return [self.look(), Look(self.source, read=True)]

    def compare(self, view: View) -> Finding:
        copy, source = view[self.look()], view[Look(self.source, read=True)]
        if not self.has_consent:
            next_step = (
                f"To copy it: {view.again} --set windows_key=yes\n"
                f"To keep it in WSL only: {view.again} --set windows_key=no"
            )
            return Finding(
                "warning",
                "Windows's ssh has no key, so VS Code will ask for a password",
                next_step,
                offer=Offer(_QUESTION, "windows_key", "yes"),
            )
        if copy.kind == "unreadable":
            return paths.unreadable(self, view, copy)
        if copy.absent:
            return missing(f"copy {self.shown(view, self.source)} there")
        if copy.content != source.content:
            return view.by_hand("it is not the key that this setup uses", f"Rename or delete {self.path}")
        return Finding("ok", "a copy of your key")

    def item(self, view: View) -> Item:
        return self.as_item(
            "file", content=laptop.read(self.source).decode(), expected=ABSENT, new_mode="0600", parent_mode="0700"
        )

    def trace(self, view: View) -> Trace:
        return Trace()

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        return None if view[self.look()].absent else Reversal("a key is never deleted")


class WindowsSsh(Resource, frozen=True, kw_only=True, tag="windows_ssh"):
    """Windows's own ssh judges its files, since their modes say nothing there."""

    program: str
    alias: str
    # Both as Windows writes them.
    config: str
    key: str = ""

    has_claims = False

    def queries(self) -> list[Query]:
        keygen = re.sub(r"(?i)ssh(\.exe)?$", r"ssh-keygen\1", self.program)
        argvs = [(self.program, "-G", self.alias), *([(keygen, "-y", "-P", "", "-f", self.key)] if self.key else [])]
        return [Call(laptop.run, (argv,)) for argv in argvs] if self.program else []

    def compare(self, view: View) -> Finding:
        said: list[Output] = [view.seen[query] for query in self.queries()]
        if not said:
            return Finding(
                "warning", "Windows has no ssh", "Add OpenSSH Client under Settings > System > Optional features."
            )
        if said[0].status in _NOT_RUN:
            return Finding(
                "unknown", f"Windows's ssh could not be run: {said[0].text.strip()}", "Run this in a WSL terminal."
            )
        for path, output in zip((self.config, self.key), said, strict=False):
            if output.status and re.search("Bad owner or permissions|[Bb]ad permissions|UNPROTECTED", output.text):
                commands = [
                    f'icacls "{path}" /reset',
                    f'icacls "{path}" /inheritance:r /grant:r "%USERNAME%:F" *S-1-5-18:F',
                ]
                return view.by_hand(
                    f"Windows's ssh refuses {path}, which another account can use", "Run this in cmd", commands
                )
        if said[0].status:
            return view.by_hand(
                f"Windows's ssh rejects its config: {said[0].text.strip()[-200:]}", f"Correct that in {self.config}"
            )
        return Finding("ok", "Windows's ssh accepts its files")
