"""Where a registry's password is kept."""

import json
from typing import Self

from bootstrap.resources.base import Finding, Offer, Resource, Reversal, Trace, View, edited, missing, octal
from bootstrap.resources.containers.client import FILE, OURS, Client
from bootstrap.resources.files import paths
from bootstrap.transport.queries import Look, Query
from bootstrap.writer import Item, LeftAlone

_PRIVATE = 0o600
# The fault of a store on the laptop that was too slow. It may be asking for its password.
SILENT = "credential_store"


class CredentialStore(Resource, frozen=True, kw_only=True, tag="credential_store"):
    """Chooses a store for this one registry, and leaves the other registries' as they are."""

    client: Client

    def look(self) -> Look:
        return self.client.look()

    def queries(self) -> list[Query]:
        return [self.look(), self.client.stores()]

    def compare(self, view: View) -> Finding:
        client, entry = self.client, view[self.look()]
        if entry.kind == "unreadable":
            return paths.unreadable(self, view, entry)
        if paths.is_obstacle(entry, "file"):
            return view.by_hand(f"it is a {paths.noun(entry.kind)}, wanted a file", f"Rename {self.shown(view)}")
        try:
            named, store = client.named_store(view), self._store(view)
        except LeftAlone as error:
            return paths.broken(self, view, error)
        if not named and client.choice == "auto" and client.is_in_file(view):
            next_step = f"To move it to the keyring: {client.tool} logout {client.registry}; {view.again}"
            return Finding("warning", "your earlier login is in this file in base64, which is no protection", next_step)
        if store is None or (store == OURS and client.choice == "auto" and named != OURS):
            return self._no_store(view, named, can_offer=store is not None)
        if store and store == named:
            return Finding("ok", f"passwords go to docker-credential-{store}")
        if self._is_set_to_the_file(view):
            drift = None if entry.absent else paths.attribute_drift(self, view, entry, entry.mode & _PRIVATE, None)
            return drift or Finding("ok", "in base64 in this file, as you chose")
        line = f'"credHelpers": {json.dumps({client.registry: store})}'
        action = (
            f"keep this registry's password with docker-credential-{store}"
            if store
            else "keep the password in this file, in base64"
        )
        if finding := paths.uneditable(self, view, entry, [line]):
            return finding
        return (
            missing(action, [f"+ {line}"], "it names no store")
            if named is None
            else edited(f"it names {named or 'no store'}", action, [f"+ {line}"])
        )

    def item(self, view: View) -> Item:
        if self._is_set_to_the_file(view):
            return self.as_item("attributes", mode=octal(view[self.look()].mode & _PRIVATE))
        keys = ["credHelpers", self.client.registry]
        # To podman, an empty name is a helper's too.
        if self.client.tool == "podman" and not self._store(view):
            named = {"keys": keys, "value": self.client.named_store(view)}
            return self.as_item("settings", settings=[named], state="absent")
        setting = {"keys": keys, "value": self._store(view), "overwrite": True}
        return self.as_item("settings", settings=[setting], new_mode="0600", parent_mode="0700")

    def trace(self, view: View) -> Trace:
        trace = super().trace(view)
        trace.added = [] if self.client.registry in (self.client.settings(view).get("credHelpers") or {}) else ["store"]
        return trace

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        helpers = self.client.settings(view).get("credHelpers") or {}
        if self.client.registry not in helpers or not trace.added:
            return None
        setting = {"keys": ["credHelpers", self.client.registry], "value": helpers[self.client.registry]}
        return Reversal("take the store's name out", paths.part_removal(self, trace, "settings", settings=[setting]))

    def signature(self) -> object:
        return self.client.registry, self.client.choice

    def claims(self) -> dict[str, object]:
        return {f"{self.path}#{self.client.registry}": True}

    def _is_set_to_the_file(self, view: View) -> bool:
        wanted = None if self.client.tool == "podman" else ""
        return self._store(view) == "" and self.client.named_store(view) == wanted

    def _store(self, view: View) -> str | None:
        """The one to use: empty for the file, None if none works."""
        client, named = self.client, self.client.named_store(view)
        working = [name for name, state in client.states(view).items() if state in ("+", "-")]
        if client.choice != "auto":
            return "" if client.choice == FILE else OURS if OURS in working else None
        # The user's own choice is never replaced unasked, even if it is broken.
        usable = [name for name in working if name in (named, OURS)] if named else working
        return usable[0] if usable else None

    def _no_store(self, view: View, named: str | None, can_offer: bool) -> Finding:
        states = {name: state for name, state in self.client.states(view).items() if state not in ("+", "-")}
        culprit = OURS if self.client.choice == OURS or not named else named
        detail = f"docker-credential-{culprit} does not work: {states.get(culprit, 'it cannot run here')}"
        if not named and self.client.choice == "auto":
            detail = "there is no safe place to keep the password" + (f" ({states[OURS]})" if OURS in states else "")
        if view.only_looks and view.settled and not self.client.has_fault(view, culprit, "absent"):
            return Finding("unknown", detail, "Unlock the keyring, or run this from your desktop's login.")
        if can_offer:
            offer = Offer(f"{detail.capitalize()}. Let labstrap keep it in your keyring?", "credential_store", OURS)
            return Finding(
                "waiting",
                detail,
                f"To keep it in your keyring: {view.again} --set credential_store={OURS}",
                offer=offer,
            )
        advice = (
            "Start or unlock this machine's keyring, the program that keeps passwords, and try again. "
            "Or let the password lie unencrypted (as base64) in a file, where whoever gets that file can read it"
        )
        fault = SILENT if self.place == "laptop" and self.client.has_fault(view, culprit, "silent") else None
        return Finding("waiting", detail, f"{advice}: {view.again} --set credential_store={FILE}", fault=fault)
