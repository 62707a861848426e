"""What lives in a launcher's pods, as the login node sees it with a little shell and no pod."""

import datetime
import re

from bootstrap.formats import sizes
from bootstrap.resources.base import Finding, Point, Resource, View, listing
from bootstrap.resources.storage.quota import NEARLY_FULL
from bootstrap.transport.login_shell import in_login_shell
from bootstrap.transport.queries import Ask, Query

_IDLE_HOURS = 3
# $home is a pattern, since only the site knows on which file system a workspace lies.
ENTER = 'for home in {home}; do cd "$home" 2>/dev/null && break; done || {{ echo no-home; exit 0; }}\n'


class PodHome(Resource, frozen=True, kw_only=True, tag="pod_home"):
    """The site shows quotas only on a web page, so the home is measured against the answer."""

    home_pattern: str
    megabytes: int

    has_claims = False

    def compare(self, view: View) -> Finding:
        said = view[self.query()].text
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

    def query(self) -> Ask:
        return Ask(
            ENTER.format(home=self.home_pattern) + "timeout 12 du -sk . 2>/dev/null", touches=f"du {self.home_pattern}"
        )


class IdlePods(Resource, frozen=True, kw_only=True, tag="idle_pods"):
    """Whether a pod is busy cannot be seen from outside, so one that has run for hours is pointed out."""

    kubectl: str = "kubectl"

    has_claims = False

    def queries(self) -> list[Query]:
        columns = "NAME:.metadata.name,PHASE:.status.phase,SINCE:.status.startTime"
        options = f'--cache-dir "$cache" --request-timeout 8s --no-headers -o custom-columns={columns}'
        listing = f"cache=$(mktemp -d); {self.kubectl} get pods {options}"
        return [Ask(in_login_shell(f'{listing}; status=$?; rm -r "$cache"; exit $status'), touches="the API")]

    def compare(self, view: View) -> Finding:
        said, now = view.seen[self.queries()[0]], datetime.datetime.now(datetime.UTC)
        if said.status:
            return Finding("unknown", f"kubectl cannot list your pods: {said.text.strip()[-200:]}", "Try again later.")
        running = re.findall(r"^(\S+)\s+Running\s+(\d{4}-\S+Z)$", said.text, re.MULTILINE)
        hours = {name: (now - datetime.datetime.fromisoformat(since)).total_seconds() / 3600 for name, since in running}
        if old := [name for name in hours if hours[name] >= _IDLE_HOURS]:
            points = (Point(name, f"{name} has run for {hours[name]:.0f} hours") for name in old)
            ending = f"{self.kubectl} delete pod {' '.join(old)}"
            return listing(points, f"An idle pod still holds its resources. To end it, run there: {ending}")
        return Finding("ok", f"{len(running)} pod(s) running, none for long")
