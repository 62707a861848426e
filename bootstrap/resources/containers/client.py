"""docker or podman: its config, and the credential stores that it can use."""

import json
import re
import shlex
from typing import Any

from msgspec import Struct

from bootstrap.formats import quoting
from bootstrap.resources.base import View
from bootstrap.resources.command import PATH
from bootstrap.transport.queries import Ask, Look
from bootstrap.transport.shell_library import Library
from bootstrap.writer import LeftAlone

OURS, FILE = "labstrap", "file"
_SHELL = Library(__file__, "../clients.sh", "stores.sh")


class Client(Struct, frozen=True, kw_only=True, omit_defaults=True):
    # docker or podman, and its config file.
    tool: str
    config: str
    registry: str
    # auto, labstrap or file.
    choice: str
    # labstrap's own Python, where its helper can run.
    python: str = ""

    def look(self) -> Look:
        return Look(self.config, read=True)

    def stores(self) -> Ask:
        candidates = {"auto": f"osxkeychain secretservice pass {OURS if self.python else ''}", OURS: OURS}.get(
            self.choice, ""
        )
        call = shlex.join(["stores", self.registry, self.config, self.python, self.choice, candidates])
        return Ask(f"{PATH}\n{call}", library=_SHELL.text, touches="the credential store")

    def states(self, view: View) -> dict[str, str]:
        """By store: + if it has the registry's login, - if not, or else what is wrong with it."""
        return dict(re.findall(r"^([\w.-]+)\|(.*)$", view[self.stores()].text, re.MULTILINE))

    def has_fault(self, view: View, store: str, fault: str) -> bool:
        """Tell whether a store is `absent`, or has kept `silent`."""
        return f"@{fault} {store}" in view[self.stores()].text.splitlines()

    def settings(self, view: View) -> dict[str, Any]:
        try:
            found = json.loads(view[self.look()].content.strip() or "{}")
        except (ValueError, RecursionError) as error:
            raise LeftAlone(f"line {getattr(error, 'lineno', 1)}: this is not valid JSON") from None
        if not isinstance(found, dict) or not all(
            isinstance(found.get(key) or {}, dict) for key in ("auths", "credHelpers")
        ):
            raise LeftAlone("line 1: this is not a Docker config")
        return found

    def named_store(self, view: View) -> str | None:
        """Empty for the file itself, and None if the config does not say."""
        settings = self.settings(view)
        general = settings.get("credsStore") if self.tool == "docker" else None
        store = (settings.get("credHelpers") or {}).get(self.registry, general or None)
        return None if store is None else str(store)

    def is_in_file(self, view: View) -> bool:
        auths = self.settings(view).get("auths") or {}
        return any(
            key.split("://")[-1].rstrip("/") == self.registry and "auth" in (entry or {})
            for key, entry in auths.items()
        )

    def command(self, verb: str) -> str:
        if self.tool == "docker":
            return f"docker --config {quoting.sh(self.config.rpartition('/')[0])} {verb}"
        # podman's usual file is gone after a restart.
        return f"podman {verb} --authfile {quoting.sh(self.config)}"
