"""A member's rights on a cluster, Run:AI's login and project, and what the Kubernetes API says about them."""

import json
import re
import shlex
from pathlib import Path

from msgspec import Struct

from bootstrap.formats import quoting
from bootstrap.resources.base import Finding, View, listing, message_for, missing
from bootstrap.resources.command import BOUNDED, PATH, Command, SecretSource
from bootstrap.resources.kube.config import configs, effective
from bootstrap.resources.site import expiry
from bootstrap.transport.executor import Executor
from bootstrap.transport.queries import Ask, Look, Query
from bootstrap.writer import Item, LeftAlone, Outcome

# Where the newer runai keeps its settings and its login.
_FOLDER = "${RUNAI_CLI_CONFIG_PATH:-$HOME/.runai}"
_SETTINGS = f'"{_FOLDER}/${{RUNAI_CLI_CONFIG_FILE:-config.json}}"'
_TOKENS = rf"""{BOUNDED}
stored_token() {{ sed -n 's/.*"accessToken": *"\([^"]*\)".*/\1/p' "{_FOLDER}/authentication.json" 2>/dev/null; }}
fresh_token() {{ bounded 10 runai auth get-token --output plaintext </dev/null 2>/dev/null; }}"""
_ADDRESS = Ask(f"""grep -El '"https?://' {_SETTINGS} 2>/dev/null""")
NOT_ASKED, _NO_CONNECTION = "not asked", "no connection"


class Cluster(Struct, frozen=True, kw_only=True, omit_defaults=True):
    files: tuple[str, ...]
    # A kubeconfig that only makes our context the current one, for runai, which knows no other.
    selector: str
    context: str
    project: str
    namespace: str
    # The version of runai. It is empty on plain Kubernetes.
    cli: str
    pvc: str = ""
    secret: str = ""
    network: str = ""
    may_refresh: bool = False
    # Of the control plane, for the newer runai.
    url: str = ""
    # The Secret with the member's tokens.
    tokens: str = ""
    # Where kubectl is on the ssh host and the laptop has no kubeconfig: a command that runs a script of sh there.
    through: tuple[str, ...] = ()

    def environment(self) -> str:
        if self.through:
            return f"export {PATH}" + (f'; kubectl() {{ command {self._in_context()} "$@"; }}' if self.context else "")
        return f"export {PATH} SUPPRESS_DEPRECATION_MESSAGE=true {self._selection()}"

    def kubectl(self) -> str:
        """For a person to paste, whose current context may be another."""
        return f"{self._in_context()} -n {self.namespace}"

    def from_laptop(self, script: str) -> str:
        """Write a script for the laptop that runs this one where kubectl is. It stays out of every argv."""
        script = f"{self.environment()}\n{script}"
        whole = quoting.sh(f"there() {{\n{script}\n}}\nthere </dev/null")
        return f"printf '%s\\n' {whole} | {shlex.join(self.through)}" if self.through else script

    def _in_context(self) -> str:
        return f"kubectl --context {quoting.sh(self.context)}" if self.context else "kubectl"

    def selecting(self, runai: str) -> str:
        """The same for a runai command, which has no flag for the context."""
        return f"env {self._selection()} {runai}"

    def token_script(self) -> str:
        """It prints the newer runai's token, renewed if need be."""
        return f"{self.environment()}\n{_TOKENS}\nfresh_token"

    def _selection(self) -> str:
        return f"KUBECONFIG={quoting.sh(':'.join([self.selector, *self.files]))}"

    def api(self, workload: str = "") -> Ask:
        values = {"context": self.context, "namespace": self.namespace, "pvc": self.pvc, "secret": self.secret}
        values |= {
            "tokens": self.tokens,
            "may_refresh": "yes" * self.may_refresh,
            "is_plain": "" if self.cli else "yes",
        }
        given = " ".join(f"{name}={quoting.sh(value)}" for name, value in values.items())
        script = f"{_TOKENS}\n{given} workload={workload}\n{Path(__file__).with_name('kube_api.sh').read_text()}"
        lost = f" || echo failure={_NO_CONNECTION}" if self.through else ""
        return Ask(self.from_laptop(script) + lost, touches="the API")

    def said(self, view: View) -> dict[str, str]:
        return dict(re.findall(r"^(\w+)=(.*)$", view[self.api()].text, re.MULTILINE))

    def entries(self, view: View) -> tuple[dict[str, object], dict[str, object]]:
        """The bodies of the context and of its user."""
        try:
            found = configs(view, self.files)
        except LeftAlone:
            return {}, {}
        context = (effective(found, "contexts", self.context) or {}).get("context") or {}
        return context, (effective(found, "users", context.get("user", "")) or {}).get("user") or {}


class OnCluster(Command, frozen=True, kw_only=True):
    cluster: Cluster

    def queries(self) -> list[Query]:
        return [*(Look(file, read=True) for file in self.cluster.files), self.cluster.api()]

    def signature(self) -> object:
        return self.cluster.context, self.cluster.project

    def unseen(self, view: View) -> Finding | None:
        failure = self.cluster.said(view).get("failure", "" if view[self.cluster.api()].text else "no answer")
        if failure == NOT_ASKED:
            detail = f"not asked, since a program gives your token, and a check runs none. This asks: {view.again}"
            return Finding("skipped", detail)
        if failure == _NO_CONNECTION:
            return Finding("unknown", "kubectl is on the host, so it needs a login", f"labstrap login {view.setup}")
        if is_rejection(failure):
            return Finding(
                "unknown",
                "the token has run out, and a check never renews it",
                f"`{self.cluster.kubectl()} get pods` does; so does: {view.again}",
                fault="kube_token",
            )
        next_step = f"{self.cluster.network} Then try again.".strip()
        return Finding("unknown", f"the cluster could not be asked: {failure[:200]}", next_step) if failure else None


class KubeLogin(OnCluster, frozen=True, kw_only=True, tag="kube_login"):
    may_prompt = True

    def queries(self) -> list[Query]:
        return [*super().queries(), *([] if self.cluster.cli == "v1" else [_ADDRESS])]

    def compare(self, view: View) -> Finding:
        if self._lacks_address(view):
            if not self.cluster.url:
                next_step = f"Give the address of your cluster's Run:AI web page: {view.again} --set runai_url=URL"
                return Finding("waiting", "runai does not know where to log in", next_step)
            return self._to_log_in(view, "you are not logged in to Run:AI")
        user, said = json.dumps(self.cluster.entries(view)[1], default=str), self.cluster.said(view)
        if said.get("failure") == NOT_ASKED and (unseen := self.unseen(view)):
            return unseen
        has_login = re.search(r'"(token|id-token|refresh-token|exec|tokenFile|client-key[\w-]*)": ("[^"]|\{)', user)
        may_renew = not self.cluster.may_refresh and re.search('"(refresh-token|exec)"', user)
        if has_login and (may_renew or not is_rejection(said.get("failure", ""))):
            if ending := list(expiry.of_kube_user(self.cluster.entries(view)[1])):
                return listing(ending, f"Before then, log in again with `runai login`, or ask {view.admin}.")
            return Finding("ok", f"logged in as {said['user']}" if said.get("user") else "the kubeconfig holds a login")
        detail = "the cluster no longer accepts your login" if has_login else "you are not logged in to Run:AI"
        return self._to_log_in(view, detail)

    def _lacks_address(self, view: View) -> bool:
        return self.cluster.cli != "v1" and not view[_ADDRESS].text

    def _to_log_in(self, view: View, detail: str) -> Finding:
        if view.interactive:
            first = f"point runai at {self.cluster.url}, and " if self._lacks_address(view) else ""
            return missing(f"{first}run `runai login`, which gives you a link for your browser", detail=detail)
        return Finding(
            "waiting", detail, f"The login needs a browser. Run in a terminal: {view.again}", fault="kube_token"
        )

    def act(self, view: View, executor: Executor, secret: SecretSource) -> Outcome:
        way = " remote-browser" if self.place == "remote" else ""
        login = "runai login" if self.cluster.cli == "v1" else f"runai login{way} && {self._store_token()}"
        if self._lacks_address(view):
            setting = f"{self.cluster.environment()}\nrunai config set --cp-url {quoting.sh(self.cluster.url)}"
            if (said := executor.run(setting)).status:
                return Outcome(self.id, "failed", said.text)
        failed = executor.attend(f"{self.cluster.environment()}; {login}")
        return Outcome(self.id, "left_alone", "the login was not completed") if failed else Outcome(self.id, "changed")

    def _store_token(self) -> str:
        """Its user entry goes to the first file, which must not be the selector. So the context switches briefly."""
        files, use = quoting.sh(":".join(self.cluster.files)), "kubectl config use-context >/dev/null"
        return (
            f"export KUBECONFIG={files} && theirs=$(kubectl config current-context) && "
            f"trap '{use} \"$theirs\"' EXIT && {use} {quoting.sh(self.cluster.context)} && runai kubeconfig set"
        )


class KubeAccess(OnCluster, frozen=True, kw_only=True, tag="kube_access"):
    derived = True

    def compare(self, view: View) -> Finding:
        cluster, said = self.cluster, self.cluster.said(view)
        if unseen := self.unseen(view):
            return unseen
        who = said.get("user") or "me"
        if not cluster.cli and (said.get("allowed") != "yes" or "forbidden" in said):
            return self._not_allowed(view, who, said.get("forbidden") if said.get("allowed") == "yes" else "list pods")
        if said.get("allowed") != "yes":
            request = [f"Hello, could you add {who} to the lab's Run:AI group? I need the project {cluster.project}."]
            next_step = message_for(view.admin, request, view.again)
            other = f"If your project has another name, run: {view.again} --set project=NAME"
            return Finding(
                "waiting", f"you have no rights in the namespace {cluster.namespace}", f"{other}\n{next_step}"
            )
        return Finding("ok", f"{who} may work in {cluster.namespace}")

    def _not_allowed(self, view: View, who: str, what: str | None) -> Finding:
        namespace = self.cluster.namespace
        request = message_for(
            view.admin, [f"Hello, could you let {who} {what} in the namespace {namespace}?"], view.again
        )
        other = f"If your namespace has another name, run: {view.again} --set namespace=NAME"
        return Finding("waiting", f"you may not {what} in the namespace {namespace}", f"{other}\n{request}")


class KubeVolume(OnCluster, frozen=True, kw_only=True, tag="kube_volume"):
    derived = True

    def compare(self, view: View) -> Finding:
        cluster, found = self.cluster, self.cluster.said(view).get("pvc")
        if found == "yes":
            return Finding("ok", f"{cluster.pvc} exists")
        listing = f"`{cluster.kubectl()} get pvc` lists yours; then run: {view.again} --set pvc=NAME"
        if found == "no":
            return Finding(
                "waiting", f"{cluster.namespace} has no PVC named {cluster.pvc}, so no job would start", listing
            )
        return self.unseen(view) or Finding(
            "unknown", "you may not look at PVCs", f"Ask {view.admin} about {cluster.pvc}."
        )


class KubeProject(OnCluster, frozen=True, kw_only=True, tag="kube_project"):
    def queries(self) -> list[Query]:
        return [*(Look(file, read=True) for file in self.cluster.files), self._newer_state()]

    def compare(self, view: View) -> Finding:
        cluster = self.cluster
        is_v1 = cluster.cli == "v1"
        if cluster.entries(view)[0].get("namespace") == cluster.namespace if is_v1 else view[self._newer_state()].text:
            return Finding("ok", f"runai uses {cluster.project}")
        return missing(f"run `{self._command()}`", detail=f"{cluster.project} is not runai's project")

    def item(self, view: View) -> Item:
        return self.as_item("script", script=f"{self.cluster.environment()}\n{self._command()}")

    def _command(self) -> str:
        verb = "config project" if self.cluster.cli == "v1" else "project set"
        return f"runai {verb} {quoting.sh(self.cluster.project)}"

    def _newer_state(self) -> Ask:
        return Ask(f"grep -Fl {quoting.sh(json.dumps(self.cluster.project))} {_SETTINGS} 2>/dev/null")


def is_rejection(failure: str) -> bool:
    return re.search(r"Unauthorized|must be logged in|refresh token|id-token", failure) is not None
