"""Run:AI, through the older (v1) or the newer (v2) runai program."""

import math
import re
import shlex
from collections.abc import Iterator
from typing import Any

from bootstrap.errors import Refusal
from bootstrap.features import kube, runai_pods
from bootstrap.features.client_places import client_places
from bootstrap.resources.base import Resource
from bootstrap.schedulers import runai_starter
from bootstrap.schedulers.base import Accepted, Job
from bootstrap.schedulers.on_volume import VolumeScheduler
from bootstrap.schedulers.pods import carried, task_name
from bootstrap.schedulers.request import Request

# Version 3 has a new name for this option, and older ones know only the old.
_PORTION = "--gpu-portion-request"
_NEW_PORTION = "--gpu-memory-portion-request"


class Runai(VolumeScheduler):
    # It numbers a workload's pods, and makes another for one that was preempted.
    pod_suffix = r"-\d+-\d+"
    shares_gpus = True
    cannot_repeat = "a job has no time limit unless you give one, and Run:AI itself starts a preempted job again"

    def submit_verb(self) -> list[str]:
        """Give the words that the job's name follows."""
        if self._is_v1():
            return ["runai", "submit", *(["--interactive"] if self.request.interactive else []), "--name"]
        return ["runai", self._kinds()[0], "submit"]

    def options(self) -> list[list[str]]:
        """List the options, each as a flag and its value, or as a switch alone."""
        context, answers, is_v1 = self.context, self.context.answers, self._is_v1()
        uid, gid = runai_pods.ids(context) or (0, 0)
        pools = self._pools()
        options = [
            ("--project", answers.text("project")),
            ("--image", runai_pods.image(context)),
            *self._size_options(),
            ("--run-as-uid", str(uid)),
            ("--run-as-gid", str(gid)),
            ("--supplemental-groups", ",".join(map(str, runai_pods.other_groups(context)))),
            *(("--node-pools", each) for each in ([",".join(pools)] if is_v1 else pools)),
            ("--existing-pvc", self._volume() if answers.holds("pvc") else ""),
            ("--working-dir", self._working_folder()),
            *(("-e", f"{name}={value}") for name, value in runai_pods.variables(context).items()),
            # Otherwise a job that fails or reaches its time limit runs, and is billed, six more times.
            ("--backoff-limit", "" if is_v1 and self.request.interactive else "0"),
        ]
        # PyTorch's data loaders die in the usual small /dev/shm.
        switches = ["--large-shm", *(["--preemptible"] if self.preemption() else [])]
        switches += [*self._site_words(bool(self.request.gpus)), *self.request.options]
        return [[flag, value] for flag, value in options if value] + [[switch] for switch in switches]

    def separator(self) -> list[str]:
        """Give the words before the command. --command replaces the entrypoint, which the member's own image needs."""
        return ["--command", "--"] if self.context.answers.text("image") else ["--"]

    def preemption(self) -> str:
        """Say that an interactive job must be preemptible, if it must."""
        preemptible = self.context.profile.jobs.preemptible_pools
        pools = " or ".join(pool for pool in self._pools() if pool in preemptible)
        if not (pools and self.request.interactive):
            return ""
        return f"With the node pool {pools}, this pod may be stopped at any time for other jobs. Save often."

    def accepted(self, job_id: str, said: str) -> Accepted:
        cluster = kube.usual_cluster(self.context)
        cancel = cluster.selecting(self._command("delete", job_id, self._kinds()[0]))
        job = Job(id=job_id, output=f"`{cluster.kubectl()} logs {job_id}-0-0`", cancel=cancel)
        size = self.size._replace(minutes=self.request.minutes if self.request.has_time_limit else 0)
        return Accepted(job, size, [self.preemption()])

    def is_known(self, job_id: str, task: str = "") -> str:
        # A workload that was preempted has no pod for a while.
        return f"{self._environment()}\n{self._command('describe', task_name(job_id, task), self._kinds()[0])}"

    def deletion(self, name: str) -> str:
        deletions = dict.fromkeys(self._command("delete", name, kind) for kind in self._kinds())
        return f"{self._environment()}\n{' || '.join(deletions)}"

    def resources(self, feature: str) -> Iterator[Resource]:
        yield from runai_starter.resources(self.context, self._example) if feature == "starter" else ()
        yield from super().resources(feature)

    def _example(self, request: Request) -> runai_starter.Example:
        other = Runai(self.context, request)
        return runai_starter.Example(other.submit_verb(), other.options(), other.separator(), other.preemption())

    def _starting(self, name: str, command: list[str]) -> str:
        if not self.is_set_up:
            raise self.context.unfinished()
        if not runai_pods.image(self.context):
            raise Refusal("there is no image to run", next_step=f"Name one: {self.context.again} --set image=IMAGE")
        self.require_allowed()
        packer, words = carried(command)
        start = [*self.submit_verb(), name, *(word for option in self.options() for word in option), *self.separator()]
        line = shlex.join(start)
        if _PORTION in start:
            known = f"{shlex.join(self.submit_verb())} --help 2>&1 | grep -o -e {_NEW_PORTION} | head -n 1"
            line = f"portion=$({known})\n" + line.replace(_PORTION, f'"${{portion:-{_PORTION}}}"', 1)
        return f"{self._environment()}\n{packer}{line} {words}\n"

    def _unsupported(self) -> list[str]:
        problems = super()._unsupported()
        if self.request.partition and self.request.gpu_model:
            problems.append("a GPU model and --partition both name a node pool here, so give only one of them")
        if sized := [word for word in self.request.options if re.match(r"-g|--(gpu|cpu|memory)(=|$|-.*request)", word)]:
            problems.append(f"the site's limits apply to {sized[0]}, so use --gpus, --cpus or --mem in its place")
        return problems

    def _owner(self, pod: dict[str, Any]) -> str:
        # A project's members share one namespace. Each pod of ours names its member, and most others a uid.
        spec = pod["spec"]
        container = spec["containers"][0]
        user = next((setting.get("value") for setting in container.get("env", []) if setting["name"] == "USER"), "")
        uid = (spec.get("securityContext", {}) | container.get("securityContext", {})).get("runAsUser")
        is_own = user == self.context.user if user else uid == (runai_pods.ids(self.context) or (-1,))[0]
        return "" if is_own else user or pod["metadata"].get("annotations", {}).get("user") or "another member"

    def _image_advice(self) -> list[str]:
        context = self.context
        push = f"If you have not pushed it yet, run build.sh and push.sh in {runai_pods.starter_folder(context)}."
        private = f"If its project on the registry is private, make it public, or run: {context.again} --set robot=NAME"
        return [*(super()._image_advice() if context.answers.text("image") else [push]), private]

    def _pools(self) -> list[str]:
        """List the node pools. Sites name them after the GPU model."""
        named = self.request.partition or self.request.gpu_model
        return named.split(",") if named else self.context.answers.items("node_pool")

    def _size_options(self) -> list[tuple[str, str]]:
        request = self.request
        cpus, memory = str(request.cpus), f"{math.ceil(self.size.megabytes / 1024)}G"
        if self._is_v1():
            return [("--gpu", str(request.gpu_fraction or request.gpus or "")), ("--cpu", cpus), ("--memory", memory)]
        portion = [("--gpu-request-type", "portion"), (_PORTION, str(request.gpu_fraction))]
        return [
            ("--gpu-devices-request", str(request.gpus or "")),
            *(portion if request.gpu_fraction else []),
            ("--cpu-core-request", cpus),
            ("--cpu-memory-request", memory),
        ]

    def _volume(self) -> str:
        if "," in (path := self.context.answers.text("pvc_path")):
            raise Refusal(
                f"pvc_path: runai would end '{path}' at its comma; unless it is given, it follows share or homes",
                next_step="Name another place in the pod with --set pvc_path=FOLDER.",
            )
        return f"claimname={self.context.answers.text('pvc')},path={path}"

    def _command(self, verb: str, name: str, kind: str) -> str:
        words = [verb, "job"] if self._is_v1() else [kind, verb]
        return shlex.join(["runai", *words, name, "-p", self.context.answers.text("project")])

    def _kinds(self) -> list[str]:
        """List the kinds of workload, this job's first."""
        return ["workspace", "training"] if self.request.interactive else ["training", "workspace"]

    def _is_v1(self) -> bool:
        return kube.cli(self.context, client_places(self.context)[0]) == "v1"


SCHEDULER = Runai
