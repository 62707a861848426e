"""The site's entries in the user's kubeconfig."""

import json
from typing import Any, Self

from bootstrap.formats import diffs, kubeconfig
from bootstrap.formats.kubeconfig import Config, Entry
from bootstrap.resources.base import Finding, Offer, Reversal, Trace, View, edited, missing, octal
from bootstrap.resources.command import Command
from bootstrap.resources.files import paths
from bootstrap.transport.queries import Look, Query
from bootstrap.writer import ABSENT, Item, LeftAlone, digest

_MODE = 0o600
_CURRENT = "current-context"


def configs(view: View, files: tuple[str, ...]) -> list[Config]:
    found = []
    for file in files:
        try:
            found.append(kubeconfig.parse(view[Look(file, read=True)].content))
        except ValueError as error:
            raise LeftAlone(f"{file}, {error}") from None
    return found


def effective(found: list[Config], section: str, name: str) -> Entry | None:
    """Of a KUBECONFIG list, the first file to define a name gives the whole entry."""
    return next(filter(None, (kubeconfig.find(config, section, name) for config in found)), None)


class KubeConfig(Command, frozen=True, kw_only=True, tag="kubeconfig"):
    """Its path is the first of `files`, where our entries win. It holds credentials, so Ansible never sees it."""

    files: tuple[str, ...]
    # By section, as JSON, and with no secrets.
    entries: str
    may_replace: bool = False
    # Modes mean nothing there, and credentials go there only with consent.
    on_windows: bool = False

    reads_content = True

    def queries(self) -> list[Query]:
        return [Look(file, read=True) for file in self.files]

    def compare(self, view: View) -> Finding:
        entry = view[self.look()]
        for file in self.files:
            if view[Look(file, read=True)].kind == "unreadable":
                return paths.unreadable(self, view, view[Look(file, read=True)])
        try:
            absent, differing = self._absent(view), self._differing(view)
        except LeftAlone as error:
            return view.by_hand(f"left alone: {error}", "Correct that in the file")
        if not absent and not differing:
            drift = None if entry.absent or self.on_windows else paths.attribute_drift(self, view, entry, _MODE, None)
            return drift or Finding("ok", f"it has the context {self._wanted()['contexts']['name']}")
        lines = [
            line for section in (*absent, *differing) for line in kubeconfig.shown({section: [self._wanted()[section]]})
        ]
        if finding := paths.uneditable(self, view, entry, lines):
            return finding
        if not differing:
            return missing(
                "add the site's entries, keeping yours", diffs.diff([], lines), "it lacks the site's entries"
            )
        detail = "; ".join(
            f"{self._label(section)} differs in {', '.join(keys)}" for section, keys in differing.items()
        )
        if view.settled is None and not self.may_replace:
            next_step = f"Rename yours; or, to replace it and keep a backup: {view.again} --set kube_replace=yes"
            offer = Offer(f"In {self.shown(view)}, your {detail}. Replace it with the site's?", "kube_replace", "yes")
            return Finding("waiting", f"your {detail} from the site's", next_step, offer=offer)
        return edited(detail, "restore the site's values, keeping any login", diffs.diff([], lines))

    def item(self, view: View) -> Item:
        found, absent, differing = configs(view, self.files), self._absent(view), self._differing(view)
        if not absent and not differing:
            return self.as_item("attributes", mode=octal(_MODE))
        # Only the copy that was just read has the credentials that a lab's own file may bring.
        source: dict[str, Any] = json.loads(
            self.entries if self.on_windows else view.laptop.kube_source or self.entries
        )
        changes: dict[tuple[str, str], Entry | None] = {}
        for section in (*absent, *differing):
            name = source[section]["name"]
            # A stranger's tokens under the same name were issued for another server.
            actual = effective(found, section, name) if view.settled else None
            changes[section, name] = kubeconfig.mended(source[section], actual)
        current = None if any(config.get(_CURRENT) for config in found) else source["contexts"]["name"]
        return self._writing(view, kubeconfig.edited(view[self.look()].content, changes, current), _MODE)

    def trace(self, view: View) -> Trace:
        trace = super().trace(view)
        has_current = any(config.get(_CURRENT) for config in configs(view, self.files))
        trace.added = self._absent(view) + ([] if has_current else [_CURRENT])
        return trace

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        entry, lock = view[self.look()], f"{self.path}.lock"
        if entry.kind != "file":
            return None
        if digest(entry.content) == trace.digest:
            return paths.earlier_attributes(self, view, trace, _MODE)
        if digest(entry.content) == trace.after:
            mode = octal(trace.mode if trace.digest != ABSENT else entry.mode)
            return Reversal(
                "take the site's entries out",
                self.as_removal("file", trace, rewind=paths.rewind(trace), mode=mode, lock=lock),
            )
        config, wanted = configs(view, (self.path,))[0], self._wanted()
        ours: dict[tuple[str, str], Entry | None] = {
            (each, wanted[each]["name"]): None for each in trace.added if each in wanted
        }
        links = [
            each.get("context") or {} for each in config.get("contexts") or [] if ("contexts", each["name"]) not in ours
        ]
        ours = {key: None for key in ours if not any(link.get(kubeconfig.SECTIONS[key[0]]) == key[1] for link in links)}
        if not any(kubeconfig.find(config, *key) for key in ours):
            return None if trace.added else Reversal("it was changed since, and an older copy would undo a login")
        is_current = ("contexts", config.get(_CURRENT)) in ours
        content = kubeconfig.edited(entry.content, ours, "" if is_current else None)
        return Reversal("take the site's entries out", self._writing(view, content, entry.mode))

    def signature(self) -> object:
        return self.entries

    def claims(self) -> dict[str, object]:
        return {f"{self.path}#{self._label(section)}": entry for section, entry in self._wanted().items()}

    def _wanted(self) -> dict[str, Entry]:
        return dict(json.loads(self.entries))

    def _label(self, section: str) -> str:
        return f"{kubeconfig.SECTIONS[section]} {self._wanted()[section]['name']}"

    def _absent(self, view: View) -> list[str]:
        found = configs(view, self.files)
        return [section for section, entry in self._wanted().items() if not effective(found, section, entry["name"])]

    def _differing(self, view: View) -> dict[str, list[str]]:
        found, differing = configs(view, self.files), {}
        for section, entry in self._wanted().items():
            actual = effective(found, section, entry["name"])
            keys = kubeconfig.differences(entry, actual) if actual else []
            # The newer runai points the context at a user entry of its own.
            if (
                actual
                and "user" in keys
                and section == "contexts"
                and effective(found, "users", actual["context"].get("user"))
            ):
                keys.remove("user")
            if keys:
                differing[section] = keys
        return differing

    def _writing(self, view: View, content: bytes, mode: int) -> Item:
        entry = view[self.look()]
        return self.as_item(
            "file",
            content=content.decode(errors="surrogateescape"),
            expected=ABSENT if entry.absent else digest(entry.content),
            mode=octal(mode),
            parent_mode="0700",
            lock=f"{self.path}.lock",
        )
