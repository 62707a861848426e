"""Plain Kubernetes. A job is a Job, which Kueue admits where the cluster has it."""

import re
import shlex

from bootstrap.errors import Stopped
from bootstrap.features import kube, pods
from bootstrap.schedulers import kubernetes_manifest, kubernetes_queue, pod_queue
from bootstrap.schedulers.base import Accepted, Job
from bootstrap.schedulers.kubernetes_manifest import MEMBER
from bootstrap.schedulers.listed import Listed
from bootstrap.schedulers.on_volume import VolumeScheduler

_END = "LABSTRAP_MANIFEST"


class Kubernetes(VolumeScheduler):
    def accepted(self, job_id: str, said: str) -> Accepted:
        kubectl, is_bare = (
            kube.usual_cluster(self.context).kubectl(),
            kubernetes_manifest.is_bare(self.context, self.request),
        )
        name = f"{'pod' if is_bare else 'job'}/{job_id}"
        job = Job(id=job_id, output=f"`{kubectl} logs {name}`", cancel=f"{kubectl} delete {name}")
        return Accepted(job, self.size._replace(minutes=self.request.minutes if self.request.has_time_limit else 0))

    def pods(self) -> str:
        return f"{self._get()} pods -l {self._own()} -o json"

    def queue(self, job_id: str = "", with_past: bool = True) -> str:
        # A member may be forbidden the others, which only explain a wait.
        return f"""listed=$({self._get()} jobs,pods -l {self._own()} -o json) || exit
printf '%s\\n' "$listed"
({self._get()} events --field-selector type=Warning -o json) 2>/dev/null
case $listed in *'"suspend": true'*) ({self._get()} workloads.kueue.x-k8s.io -o json) 2>/dev/null ;; esac
:"""

    def read_queue(self, text: str) -> list[Listed]:
        return kubernetes_queue.read(pod_queue.items(text))

    def owner(self, job_id: str) -> str:
        label = shlex.quote(f'jsonpath={{.metadata.labels.{MEMBER}}}{{"\\n"}}')
        return f"{self._get()} job {shlex.quote(job_id)} -o {label} | sed 's/^$/another-member/; s/^/owner=/'"

    def deletion(self, name: str) -> str:
        return f"{self.kubectl()} --request-timeout 60s delete job,pod {name} --ignore-not-found --wait=false"

    def has_volume_on_one_node(self) -> str:
        modes = f"{self._get()} pvc {kube.claim(self.context)} -o 'jsonpath={{.spec.accessModes}}'"
        return f"modes=$({modes}) && case $modes in *Many*) false ;; esac"

    def never_starts(self, job: Listed, first: str = "") -> Stopped:
        if job.reason.startswith(pod_queue.NOT_PULLED):
            return super().never_starts(job, first)
        advice = f"Ask for another size or queue, or show this to {self.context.profile.help.admin}."
        return Stopped(f"job {job.id} cannot start:", job.error, next_step="\n".join(filter(None, [first, advice])))

    def _starting(self, name: str, command: list[str]) -> str:
        import yaml

        if not self.is_set_up:
            raise self.context.unfinished()
        self.require_allowed()
        manifest = kubernetes_manifest.of(self.context, self.request, self.size, name, command, self._working_folder())
        # Each line of a text is indented or escaped, so none can end the document early.
        text = yaml.safe_dump(manifest, sort_keys=False, width=10**6)
        return f"{self.kubectl()} --request-timeout 60s create -f - <<'{_END}'\n{text}{_END}\n"

    def _unsupported(self) -> list[str]:
        problems = super()._unsupported()
        if self.request.options:
            problems.append("a Kubernetes job takes no --option; a profile can add to its pod under `kubernetes`")
        if not re.fullmatch(r"[\w.-]*", kubernetes_manifest.queue(self.context, self.request)):
            problems.append("a job goes to one queue here")
        return problems

    def _image_advice(self) -> list[str]:
        return [*super()._image_advice(), f"If it is private: {self.context.again} --set robot=ACCOUNT"]

    def _get(self) -> str:
        return f"{self.kubectl()} --request-timeout 20s get"

    def _own(self) -> str:
        return f"{MEMBER}={pods.label(self.context.user)}"


SCHEDULER = Kubernetes
