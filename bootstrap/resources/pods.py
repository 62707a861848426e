"""What lives in a launcher's pods, as the login node sees it with a little shell and no pod."""

import datetime
import re
from typing import Self

from bootstrap.files.edits import Item
from bootstrap.formats import quoting, sizes
from bootstrap.resources.base import Finding, Resource, Reversal, Trace, View, edited, missing
from bootstrap.resources.command import DISPLACE, Command
from bootstrap.resources.meter import NEARLY_FULL
from bootstrap.transport.login_shell import in_login_shell
from bootstrap.transport.queries import Ask, Query

_IDLE_HOURS = 3
# $home is a pattern, since only the site knows on which file system a workspace lies.
_ENTER = 'for home in {home}; do cd "$home" 2>/dev/null && break; done || {{ echo no-home; exit 0; }}\n'
_STATE = """[ -f .local/share/jupyter/kernels/{kernel}/kernel.json ] && echo kernel
path=.venvs/{name}
if [ -d "$path" ]; then
  [ -r "$path" ] && [ -x "$path" ] || echo closed
  [ -w "$path" ] || [ -z "$(find "$path" -maxdepth 0 -type d -user 0)" ] || echo "roots=$PWD/$path"
elif [ -L "$path" ]; then
  echo link
elif [ -e "$path" ]; then
  echo obstacle
fi
cd "$path" 2>/dev/null && [ -f pyvenv.cfg ] || exit 0
echo "stamp=$(cat .labstrap-stamp 2>/dev/null)"
while read -r package; do
  ls -d "${{package%-*.dist-info}}"-*.dist-info >/dev/null 2>&1 || echo "gone=${{package##*/}}"
done 2>/dev/null <.labstrap-installed
exit 0"""


class PodEnv(Command, frozen=True, kw_only=True, tag="pod_env"):
    """A venv and its Jupyter kernel, which only a pod may make."""

    home_pattern: str
    name: str
    # Changes with the packages and the image. The script in the pod records it last.
    stamp: str
    launch: str

    def queries(self) -> list[Query]:
        return [self._state()]

    def compare(self, view: View) -> Finding:
        said = view[self._state()].text.split()
        action = "start a small pod with no GPU, which makes it and ends"
        gone = [word.removeprefix("gone=").split("-")[0] for word in said if word.startswith("gone=")]
        if taken := re.search(r"(?m)^roots=(.*)", view[self._state()].text):
            command = f"chown -hR {view.host.uid} {quoting.sh(taken[1])}"
            return view.ask_admin("it belongs to root", f"{taken[1]} should be mine. Could you run:", command)
        if "link" in said:
            return view.by_hand("it is a link that leads nowhere here", f"In a pod, rename ~/.venvs/{self.name}")
        if "obstacle" in said and view.settled is None:
            return view.by_hand("it is no folder", f"In a pod, rename ~/.venvs/{self.name}")
        if "obstacle" in said:
            return edited("it is no folder", f"rename it to *.displaced, and {action}")
        if "closed" in said:
            return edited("its mode shuts you out", "open it again")
        if not any(word.startswith("stamp=") for word in said):
            return missing(action)
        if f"stamp={self.stamp}" not in said:
            return Finding(
                "drift",
                "it is half built, or was made for other packages or another image",
                cause="missing",
                action=action,
            )
        if gone or "kernel" not in said:
            return edited(f"{', '.join(gone) or 'its Jupyter kernel'} is gone", action)
        return Finding("ok", f"~/.venvs/{self.name} in the pod, with a Jupyter kernel")

    def item(self, view: View) -> Item:
        said = view[self._state()].text.split()
        beside_it = f"{_ENTER.format(home=self.home_pattern)}path=.venvs/{quoting.sh(self.name)}"
        if "closed" in said:
            return self.as_item("script", script=f'{beside_it}\nchmod u+rwx "$path"')
        clearing = f"({beside_it}\n{DISPLACE}) || exit\n" if "obstacle" in said else ""
        return self.as_item("script", script=clearing + in_login_shell(self.launch), seconds=3600)

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        return Reversal(f"packages are never uninstalled; in a pod it is ~/.venvs/{self.name}")

    def signature(self) -> object:
        return self.name, self.stamp

    def _state(self) -> Ask:
        state = _STATE.format(name=quoting.sh(self.name), kernel=quoting.sh(self.name.lower()))
        return Ask(_ENTER.format(home=self.home_pattern) + state, touches="the workspaces")


class PodHome(Resource, frozen=True, kw_only=True, tag="pod_home"):
    """The site shows quotas only on a web page, so the home is measured against the answer."""

    home_pattern: str
    megabytes: int

    def queries(self) -> list[Query]:
        return [self._size()]

    def compare(self, view: View) -> Finding:
        said = view[self._size()].text
        if said.strip() == "no-home":
            return Finding(
                "warning",
                "the workspace has no home of yours yet",
                "Check its name with `workspace -l`; a first pod makes one.",
            )
        measured = re.search(r"^(\d+)\s+\.$", said, re.MULTILINE)
        if measured is None:
            return Finding(
                "unknown", "du could not measure the home in time", "See the disk quota page on the site's portal."
            )
        used, limit = int(measured[1]) * 1024, self.megabytes * 1024**2
        detail = f"{sizes.shown_bytes(used)} used, {used / limit:.0%} of home_quota"
        advice = "A full home starts no pod. Look at .vscode-server, .local and Jupyter's trash"
        next_step = f"{advice}; or, if yours is larger: {view.again} --set home_quota=SIZE"
        return Finding("warning", detail, next_step) if used >= limit * NEARLY_FULL else Finding("ok", detail)

    def claims(self) -> dict[str, object]:
        return {}

    def _size(self) -> Ask:
        return Ask(
            _ENTER.format(home=self.home_pattern) + "timeout 12 du -sk . 2>/dev/null", touches=f"du {self.home_pattern}"
        )


class IdlePods(Resource, frozen=True, kw_only=True, tag="idle_pods"):
    """Whether a pod is busy cannot be seen from outside, so one that has run for hours is pointed out."""

    def queries(self) -> list[Query]:
        columns = "NAME:.metadata.name,PHASE:.status.phase,SINCE:.status.startTime"
        options = f'--cache-dir "$cache" --request-timeout 8s --no-headers -o custom-columns={columns}'
        listing = f"cache=$(mktemp -d); kubectl get pods {options}"
        return [Ask(in_login_shell(f'{listing}; status=$?; rm -r "$cache"; exit $status'), touches="the API")]

    def compare(self, view: View) -> Finding:
        said, now = view.seen[self.queries()[0]], datetime.datetime.now(datetime.UTC)
        if said.status:
            return Finding("unknown", f"kubectl cannot list your pods: {said.text.strip()[-200:]}", "Try again later.")
        running = re.findall(r"^(\S+)\s+Running\s+(\d{4}-\S+Z)$", said.text, re.MULTILINE)
        hours = {name: (now - datetime.datetime.fromisoformat(since)).total_seconds() / 3600 for name, since in running}
        if old := [name for name in hours if hours[name] >= _IDLE_HOURS]:
            detail = "; ".join(f"{name} has run for {hours[name]:.0f} hours" for name in old)
            return Finding(
                "warning",
                detail,
                f"An idle pod still holds its resources. To end it, run there: kubectl delete pod {' '.join(old)}",
            )
        return Finding("ok", f"{len(running)} pod(s) running, none for long")

    def claims(self) -> dict[str, object]:
        return {}
