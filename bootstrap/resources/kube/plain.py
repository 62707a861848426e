"""The login to a plain Kubernetes cluster, and the volume claim that is made there if need be."""

import json
import time
from typing import Self

from bootstrap.formats import quoting
from bootstrap.resources.base import Finding, Reversal, Trace, View, listing, missing
from bootstrap.resources.command import SecretSource
from bootstrap.resources.kube.access import NOT_ASKED, Cluster, OnCluster, is_rejection
from bootstrap.resources.site import expiry
from bootstrap.transport.executor import Executor
from bootstrap.writer import Outcome

# Such a claim gets its volume only once a pod uses it.
_WAITS_FOR_POD = ("WaitForFirstConsumer", "WaitForPodScheduled")
_BINDING_SECONDS = 30


def signing_in(cluster: Cluster) -> str:
    """Write a command that makes kubectl fetch a token. It fails only if that does not work."""
    return cluster.from_laptop("kubectl get --raw /api >/dev/null")


class SignIn(OnCluster, frozen=True, kw_only=True, tag="kube_sign_in"):
    may_prompt = True

    def compare(self, view: View) -> Finding:
        said, user = self.cluster.said(view), self.cluster.entries(view)[1]
        failure, can_renew = said.get("failure", ""), "exec" in user or "auth-provider" in user
        lacks_entries = not self.cluster.through and not self.cluster.entries(view)[0]
        is_due = failure == NOT_ASKED or (can_renew and is_rejection(failure))
        if (lacks_entries and view.settled is None) or (is_due and not view.only_looks):
            return missing("sign in with kubectl, which may open your browser", detail="you are not signed in")
        if is_rejection(failure) and not can_renew:
            next_step = f"Get a new kubeconfig from {view.admin}, and put its token into yours. Then run: {view.again}"
            return Finding(
                "waiting", "the cluster does not accept the login in your kubeconfig", next_step, fault="kube_token"
            )
        if unseen := self.unseen(view):
            return unseen
        if ending := list(expiry.of_kube_user(user)):
            return listing(ending, f"Before then, ask {view.admin} for a new kubeconfig.")
        return Finding("ok", f"signed in as {said['user']}" if said.get("user") else "the cluster accepts your login")

    def act(self, view: View, executor: Executor, secret: SecretSource) -> Outcome:
        failed = executor.attend(signing_in(self.cluster))
        return Outcome(self.id, "left_alone", "kubectl could not sign in") if failed else Outcome(self.id, "changed")


class Claim(OnCluster, frozen=True, kw_only=True, tag="kube_claim"):
    # With no size, it is never made.
    size: str = ""
    storage_class: str = ""
    access_mode: str = ""

    def signature(self) -> object:
        return self.cluster.namespace, self.cluster.pvc

    def identity(self) -> tuple[str, ...]:
        return *super().identity(), self.cluster.namespace, self.cluster.pvc

    def compare(self, view: View) -> Finding:
        name, said = self.cluster.pvc, self.cluster.said(view)
        is_lacking = said.get("pvc") == "no"
        # Before the cluster can be asked, the preview must still show what may be made.
        if self.size and (is_lacking or ("pvc" not in said and view.settled is None)):
            kind = f" of the class {self.storage_class}" if self.storage_class else ""
            action = f"claim {self.size}{kind} as {name}{'' if is_lacking else ', unless that exists'}"
            return missing(action, detail=f"{self.cluster.namespace} has no claim {name}")
        if is_lacking:
            next_step = f"`{self.cluster.kubectl()} get pvc` lists yours; then run: {view.again} --set pvc=NAME"
            return Finding("waiting", f"{self.cluster.namespace} has no claim {name}", next_step)
        if said.get("pvc") != "yes":
            return self.unseen(view) or Finding(
                "unknown", "you may not look at claims", f"Ask {view.admin} about {name}."
            )
        reason, _, message = said.get("unbound", "").partition(":")
        if "unbound" not in said or reason in _WAITS_FOR_POD:
            return Finding("ok", f"{name} exists")
        next_step = (
            f"If its class, size or access is wrong, delete it with `{self._deletion()}`, and run {view.again} "
            f"with --set pvc_class=NAME, pvc_size=SIZE or pvc_access=MODE. Otherwise ask {view.admin}."
        )
        return Finding(
            "waiting", f"the claim {name} has no volume: {message.strip() or 'none has come yet'}", next_step
        )

    def act(self, view: View, executor: Executor, secret: SecretSource) -> Outcome:
        kubectl = f"kubectl --request-timeout 20s -n {self.cluster.namespace}"
        made = executor.run(
            self.cluster.from_laptop(f"printf %s {quoting.sh(self._manifest())} | {kubectl} create -f -")
        )
        if made.status:
            return Outcome(self.id, "failed", made.text)
        end = time.monotonic() + _BINDING_SECONDS
        while time.monotonic() < end and _is_being_provided(executor.run(self.cluster.api().script).text):
            time.sleep(1)
        return Outcome(self.id, "changed")

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        is_gone = self.cluster.said(view).get("pvc") == "no"
        advice = f"to delete them all, with the site's kubeconfig: {self._deletion()}"
        return None if is_gone else Reversal(f"it holds your files; {advice}")

    def _deletion(self) -> str:
        return f"{self.cluster.kubectl()} delete pvc {self.cluster.pvc}"

    def _manifest(self) -> str:
        spec: dict[str, object] = {"accessModes": [self.access_mode], "resources": {"requests": {"storage": self.size}}}
        spec |= {"storageClassName": self.storage_class} if self.storage_class else {}
        about = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": self.cluster.pvc}}
        return json.dumps(about | {"spec": spec})


def _is_being_provided(said: str) -> bool:
    last = [line for line in said.splitlines() if line.startswith("unbound=")][-1:]
    return any(line.startswith(("unbound=:", "unbound=ExternalProvisioning", "unbound=Provisioning:")) for line in last)
