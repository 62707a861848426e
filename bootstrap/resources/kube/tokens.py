"""A token that jobs need, in the member's Kubernetes Secret. Its value is never read back."""

import base64
import json
import re
from typing import Self

from bootstrap.formats import quoting
from bootstrap.resources.base import Finding, Reversal, Trace, View, missing
from bootstrap.resources.command import SecretSource
from bootstrap.resources.kube.access import OnCluster
from bootstrap.resources.secret import ask_and_write
from bootstrap.transport.executor import Executor
from bootstrap.transport.queries import Ask
from bootstrap.writer import Outcome


class KubeToken(OnCluster, frozen=True, kw_only=True, tag="kube_token"):
    key: str

    may_prompt = True

    @property
    def store(self) -> str:
        return f"the Secret {self.cluster.tokens}"

    def query(self) -> Ask:
        return self.cluster.api()

    def keys_in(self, said: str) -> list[str] | None:
        """Give None if the Secret could not be read."""
        found = re.search(r"(?m)^tokens=(.*)$", said)
        return sorted(found[1].split()) if found else None

    def compare(self, view: View) -> Finding:
        keys = self.keys_in(view[self.query()].text)
        if keys is None and (view.settled or "allowed" in self.cluster.said(view)):
            return self.unseen(view) or Finding("waiting", f"you may not read {self.store}", f"Ask {view.admin}.")
        if self.key not in (keys or ()):
            return missing(f"ask for it, and keep it in {self.store}", detail="it is not set")
        return Finding("ok", "it is set")

    def act(self, view: View, executor: Executor, secret: SecretSource) -> Outcome:
        return ask_and_write(self.id, self.key, self.writing, view, executor, secret)

    def writing(self, text: str) -> str:
        """Write the script that sets it, or with no text removes it. It must travel on stdin."""
        kubectl, name = f"kubectl --request-timeout 20s -n {self.cluster.namespace}", self.cluster.tokens
        patch = json.dumps({"data": {self.key: base64.b64encode(text.encode()).decode() or None}})
        return self.cluster.from_laptop(
            f"{kubectl} create secret generic {name} >/dev/null 2>&1\n"
            f"printf %s {quoting.sh(patch)} | {kubectl} patch secret {name} --type merge --patch-file /dev/stdin"
        )

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        keys = self.keys_in(view[self.query()].text)
        if keys is not None and self.key not in keys:
            return None
        deletion = f"{self.cluster.kubectl()} delete secret {self.cluster.tokens}"
        return Reversal(f"waiting jobs may need it; to delete all your tokens, with the site's kubeconfig: {deletion}")

    def identity(self) -> tuple[str, ...]:
        return (*super().identity(), self.key)
