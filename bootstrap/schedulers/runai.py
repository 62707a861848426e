"""Run:AI, through the older (v1) or the newer (v2) runai program."""

import json
import math
import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bootstrap.errors import Refusal
from bootstrap.facts import Project
from bootstrap.features import home, kube, pod_envs, project, python, runai_pods, workplace
from bootstrap.features.client_machines import client_machines
from bootstrap.resources.base import Place, Resource
from bootstrap.resources.python.pod_env import PodEnv
from bootstrap.schedulers.base import Job, Start
from bootstrap.schedulers.kubernetes import PodScheduler, carried
from bootstrap.transport.queries import Output


class Runai(PodScheduler):
    # It numbers a workload's pods, and makes another for one that was preempted.
    pod_suffix, python = r"-\d+-\d+", "python3"
    shares_gpus = True
    keeps_time = False

    @property
    def place(self) -> Place:
        return client_machines(self.context)[0].place

    def kubectl(self) -> str:
        return f"{self._environment()}; kubectl -n {shlex.quote(self.context.answers.text('namespace'))}"

    def script(self, command: list[str]) -> str:
        environment = runai_pods.project_environment(self.context)
        command = ["sh", f"{environment}/.labstrap-run", *command] if environment else command
        return self.bare_script(self.with_secrets(command))

    def bare_script(self, command: list[str]) -> str:
        context, request = self.context, self.request
        if not context.laptop.kube_entries or runai_pods.ids(context) is None:
            raise Refusal("the setup is not finished", next_step=f"Run: {context.again}")
        if not runai_pods.image(context):
            raise Refusal("there is no image to run", next_step=f"Name one: {context.again} --set image=IMAGE")
        self.require_allowed()
        # Run:AI has no time limit to ask for.
        packer, words = carried([*(["timeout", f"{request.minutes}m"] if request.has_time_limit else []), *command])
        start = [*self.submit_verb(), self.name, *(word for each in self.options() for word in each), *self.separator()]
        return f"{self._environment()}\n{packer}{shlex.join(start)} {words}\n"

    def submit_verb(self) -> list[str]:
        """The job's name follows it."""
        if self._is_v1():
            return ["runai", "submit", *(["--interactive"] if self.request.interactive else []), "--name"]
        return ["runai", self._kind(), "submit"]

    def options(self) -> list[list[str]]:
        """Each is a flag and its value, or a switch alone."""
        context, answers, is_v1 = self.context, self.context.answers, self._is_v1()
        uid, gid = runai_pods.ids(context) or (0, 0)
        pools, folder = self._pools(), project.folder(context) if context.project else context.member_folder
        options = [
            ("--project", answers.text("project")),
            ("--image", runai_pods.image(context)),
            *self._size(),
            ("--run-as-uid", str(uid)),
            ("--run-as-gid", str(gid)),
            ("--supplemental-groups", ",".join(map(str, runai_pods.other_groups(context)))),
            *(("--node-pools", each) for each in ([",".join(pools)] if is_v1 else pools)),
            ("--existing-pvc", self._volume() if answers.holds("pvc") else ""),
            ("--working-dir", runai_pods.in_pod(context, folder)),
            *(("-e", f"{name}={value}") for name, value in runai_pods.variables(context).items()),
            # Otherwise a job that fails or reaches its time limit runs, and is billed, six more times.
            ("--backoff-limit", "" if is_v1 and self.request.interactive else "0"),
        ]
        # PyTorch's data loaders die in the usual small /dev/shm.
        switches = ["--large-shm", *(["--preemptible"] if self.preemption() else [])]
        switches += [*self.site_words(), *self.request.options]
        return [[flag, value] for flag, value in options if value] + [[switch] for switch in switches]

    def unsupported(self) -> list[str]:
        problems = super().unsupported()
        if self.request.partition and self.request.gpu_model:
            problems.append("a GPU model and --partition both name a node pool here, so give only one of them")
        if sized := [word for word in self.request.options if re.match(r"-g|--(gpu|cpu|memory)(=|$|-.*request)", word)]:
            problems.append(f"the site's limits apply to {sized[0]}, so use --gpus, --cpus or --mem in its place")
        return problems

    @property
    def cluster(self) -> str:
        return f"runai {self.context.answers.text('namespace')}"

    def seen(self, path: str) -> str:
        return runai_pods.in_pod(self.context, path)

    def activation(self) -> list[str]:
        if built := runai_pods.project_environment(self.context):
            return [f". {shlex.quote(f'{built}/.labstrap-activate')}"]
        environment = runai_pods.environment_in_pod(self.context)
        return [f'export PATH={shlex.quote(environment)}/bin:"$PATH"'] if environment else []

    def start(self, start: Start) -> str:
        # The run's own script keeps the time, and so can say why the job has ended.
        self.request = replace(self.request, has_time_limit=False)
        return super().start(start)

    def owner_of(self, pod: dict[str, Any]) -> str:
        """A project's members share one namespace. Each pod of ours names its member, and most others a uid."""
        spec, container = pod["spec"], pod["spec"]["containers"][0]
        user = next((each.get("value") for each in container.get("env", []) if each["name"] == "USER"), "")
        uid = (spec.get("securityContext", {}) | container.get("securityContext", {})).get("runAsUser")
        is_own = user == self.context.user if user else uid == (runai_pods.ids(self.context) or (-1,))[0]
        return "" if is_own else user or pod["metadata"].get("annotations", {}).get("user") or "another member"

    def deletion(self, name: str) -> str:
        project = self.context.answers.text("project")
        kinds = [["delete", "job"]] if self._is_v1() else [["training", "delete"], ["workspace", "delete"]]
        return f"{self._environment()}\n" + " || ".join(
            shlex.join(["runai", *each, name, "-p", project]) for each in kinds
        )

    def separator(self) -> list[str]:
        """--command replaces the entrypoint, which the member's own image needs."""
        return ["--command", "--"] if self.context.answers.text("image") else ["--"]

    def preemption(self) -> str:
        """What to tell of an interactive job that must be preemptible; empty for any other."""
        preemptible = self.context.profile.jobs.preemptible_pools
        pools = " or ".join(each for each in self._pools() if each in preemptible)
        if not (pools and self.request.interactive):
            return ""
        return f"With the node pool {pools}, this pod may be stopped at any time for other jobs. Save often."

    def notes(self, said: Output) -> list[str]:
        return [self.preemption()]

    def folder_in_pod(self) -> str:
        folder = runai_pods.in_pod(self.context, self.context.member_folder)
        return folder and shlex.quote(folder)

    def job(self) -> Job:
        cluster = kube.usual_cluster(self.context)
        cancel = cluster.selecting(self._command("delete", self.name))
        return Job(id=self.name, output=f"`{cluster.kubectl()} logs {self.name}-0-0`", cancel=cancel)

    def is_known(self, job_id: str) -> str:
        # A workload that was preempted has no pod for a while.
        return f"{self._environment()}\n{self._command('describe', job_id)}"

    def image_advice(self) -> list[str]:
        context = self.context
        push = f"If you have not pushed it yet, run build.sh and push.sh in {runai_pods.starter_folder(context)}."
        private = f"If its project on the registry is private, make it public, or run: {context.again} --set robot=NAME"
        return [*(super().image_advice() if context.answers.text("image") else [push]), private]

    def cancel(self, job_id: str, seconds: int = 0, is_ours: str = ":") -> str:
        """It stops trying once `is_ours` fails."""
        delete, pause = self._command("delete", job_id), 2 if seconds <= 60 else 5
        again = f"[ $((tries -= 1)) -ge 0 ] && sleep {pause} && {is_ours} || exit 1"
        trying = f"(tries={seconds // pause}; until {delete}; do {again}; done)" if seconds else delete
        return f"{self._environment()}\n{trying}"

    def editor_job(self) -> str:
        return f"pod={workplace.workload_name(self.context)}-0-0\n{kube.usual_cluster(self.context).api().script}"

    def resources(self, feature: str) -> Iterator[Resource]:
        if feature == "starter":
            from bootstrap.schedulers import runai_starter

            yield from runai_starter.resources(self.context)
        elif feature == "pods":
            yield from self.environments()

    def environments(self) -> Iterator[Resource]:
        context = self.context
        if not (runai_pods.builds_in_pod(context) and (source := project.source(context))):
            return
        path = runai_pods.built_environment(context)
        step: dict[str, Any] = {"path": path}
        program, base = python.tool(context, source.found or Project()).replace("venv", ""), {}
        if program:
            prefix, package = f"{posixpath.dirname(path)}/.{program}-base", python.pinned(context, program).package
            base = python.conda_base(context, id="base", reason="", path=prefix, packages=(package or program,)).keys()
            step[program] = f"{prefix}/bin/pixi" if program == "pixi" else prefix
        logins = map(client_machines(context)[0].id, ("kube.login", "kube.access", "kube.project"))
        yield PodEnv(
            **pod_envs.keys(context, source, step),
            id=context.id(runai_pods.ON_SHARE),
            reason=f"The environment of {context.project or 'your project'}, for pods",
            needs=(home.FOLDER, *project.needs(context), *logins),
            home_pattern=shlex.quote(context.member_folder),
            folder=runai_pods.ENVIRONMENTS,
            kernel="",
            source_in_pod=runai_pods.in_pod(context, source.folder),
            script=f"{context.member_folder}/.labstrap-build{context.project and '-'}{context.project}.sh",
            base=json.dumps(base) if base else "",
            version=python.version(context, source.found) if program == "conda" else "",
            launch="",
        )

    def _pools(self) -> list[str]:
        """Sites name their pools after the GPU model."""
        named = self.request.partition or self.request.gpu_model
        return named.split(",") if named else self.context.answers.items("node_pool")

    def _size(self) -> list[tuple[str, str]]:
        request = self.request
        cpus, memory = str(request.cpus), f"{math.ceil(request.memory / 1024)}G"
        if self._is_v1():
            return [("--gpu", str(request.gpu_fraction or request.gpus or "")), ("--cpu", cpus), ("--memory", memory)]
        portion = [("--gpu-request-type", "portion"), ("--gpu-portion-request", str(request.gpu_fraction))]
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

    def _command(self, verb: str, name: str) -> str:
        words = [verb, "job"] if self._is_v1() else [self._kind(), verb]
        return shlex.join(["runai", *words, name, "-p", self.context.answers.text("project")])

    def _kind(self) -> str:
        return "workspace" if self.request.interactive else "training"

    def _is_v1(self) -> bool:
        return kube.cli(self.context, client_machines(self.context)[0]) == "v1"

    def _environment(self) -> str:
        return kube.usual_cluster(self.context).environment()


SCHEDULER = Runai
