"""A robot account's login, stored in the project so that the cluster can pull private images."""

import base64
import json
from fnmatch import fnmatch
from typing import Self

from bootstrap.formats import quoting
from bootstrap.resources.base import Finding, Reversal, Trace, View, edited, missing
from bootstrap.resources.command import SecretSource
from bootstrap.resources.kube.access import OnCluster
from bootstrap.transport.executor import Executor
from bootstrap.transport.queries import Output
from bootstrap.writer import Outcome

ROBOT_SECRET = "LABSTRAP_ROBOT_SECRET"


class PullSecret(OnCluster, frozen=True, kw_only=True, tag="pull_secret"):
    registry: str
    robot: str

    def compare(self, view: View) -> Finding:
        found = self.cluster.said(view).get("secret")
        if found == "yes":
            return self._compare_existing(view)
        if found == "no":
            return missing(
                f"store {self.robot}'s secret as {self.cluster.secret}, for pods of the default service account"
            )
        return self.unseen(view) or Finding(
            "unknown", "you may not look at secrets", f"Ask {view.admin} for the right."
        )

    def act(self, view: View, executor: Executor, secret: SecretSource) -> Outcome:
        name, base = self.cluster.secret, f"/api/v1/namespaces/{self.cluster.namespace}"
        if self.cluster.said(view).get("secret") != "yes":
            password = secret(f"{self.robot}@{self.registry}", ROBOT_SECRET, f"Secret of {self.robot}")
            if password is None:
                return Outcome(self.id, "left_alone", f"it needs the robot's secret, from a terminal or {ROBOT_SECRET}")
            created = self._kubectl(executor, f"create --raw {base}/secrets -f - >/dev/null", self._manifest(password))
            if created.status:
                return Outcome(self.id, "failed", created.text)
        account = self._kubectl(executor, f"get --raw {base}/serviceaccounts/default 2>/dev/null")
        if not account.status:
            names = [each["name"] for each in json.loads(account.text).get("imagePullSecrets", [])]
            patch = json.dumps({"imagePullSecrets": [{"name": each} for each in dict.fromkeys([*names, name])]})
            account = self._kubectl(executor, f"patch serviceaccount default -p {quoting.sh(patch)}")
        return Outcome(self.id, "changed", f"ask {view.admin} to attach it to your pods" if account.status else "")

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        return Reversal(f"jobs may need it; to delete it: {self._deletion()}")

    def _compare_existing(self, view: View) -> Finding:
        said, name = self.cluster.said(view), self.cluster.secret
        named = [_host_of(each) for each in said.get("registries", "").split() if each != "auths"]
        if "no_login" in said or (named and not any(fnmatch(_host_of(self.registry), each) for each in named)):
            detail = f"the secret {name} holds no login for {self.registry}"
            return view.by_hand(detail, "If no colleague's job needs it, delete it", [self._deletion()])
        detail = f"the default service account does not use {name}"
        if said.get("detached") == "mendable":
            return edited(detail, "attach it")
        if "detached" in said:
            return Finding("warning", detail, f"Ask {view.admin} to attach it to your pods.")
        return Finding("ok", f"the secret {name} exists")

    def _deletion(self) -> str:
        return f"{self.cluster.kubectl()} delete secret {self.cluster.secret}"

    def _kubectl(self, executor: Executor, arguments: str, stdin: str = "") -> Output:
        kubectl = f"kubectl --request-timeout 20s -n {self.cluster.namespace} {arguments}"
        return executor.run(self.cluster.from_laptop(f"printf %s {quoting.sh(stdin)} | {kubectl}"))

    def _manifest(self, password: str) -> str:
        auths = {"auths": {self.registry: {"auth": base64.b64encode(f"{self.robot}:{password}".encode()).decode()}}}
        about = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": self.cluster.secret}}
        content = {"type": "kubernetes.io/dockerconfigjson", "stringData": {".dockerconfigjson": json.dumps(auths)}}
        return json.dumps(about | content)


def _host_of(registry: str) -> str:
    host = registry.split("://")[-1].partition("/")[0].lower()
    return "docker.io" if host.endswith(".docker.io") else host
