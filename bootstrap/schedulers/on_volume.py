"""What Run:AI and plain Kubernetes share: pods that mount the member's folder, and build their environments in it."""

import json
import posixpath
import shlex
from collections.abc import Iterator
from typing import Any

from bootstrap.facts import Project
from bootstrap.features import home, kube, pod_envs, project, python, runai_pods, workplace
from bootstrap.features.client_places import client_places
from bootstrap.resources.base import Place, Resource
from bootstrap.resources.python.pod_env import PodEnv
from bootstrap.schedulers.pods import PodScheduler
from bootstrap.schedulers.request import Commands


class VolumeScheduler(PodScheduler):
    keeps_time = False

    @property
    def place(self) -> Place:
        return client_places(self.context)[0].place

    @property
    def cluster(self) -> str:
        return f"{self.context.answers.text('scheduler')} {self.context.answers.text('namespace')}"

    @property
    def is_set_up(self) -> bool:
        return kube.is_known(self.context) and (self.context.answers.works_in_pod or bool(runai_pods.ids(self.context)))

    def kubectl(self) -> str:
        return f"{self._environment()}; kubectl -n {shlex.quote(self.context.answers.text('namespace'))}"

    def script(self, commands: Commands) -> str:
        return super().script(self._with_time_limit(commands))

    def submit(self, commands: Commands, folder: str = "") -> str:
        return super().submit(self._with_time_limit(commands), folder)

    def pods(self) -> str:
        """Write the quickest command whose output `read_queue` takes. It need not tell why a job waits."""
        return self.queue(with_past=False)

    def has_volume_on_one_node(self) -> str:
        """Write a command that succeeds if only the pods of one node at a time can mount the member's volume."""
        return "false"

    def path_in_job(self, path: str) -> str:
        return runai_pods.in_pod(self.context, path)

    def activation(self) -> list[str]:
        if built := runai_pods.project_environment(self.context):
            return [f". {shlex.quote(f'{built}/.labstrap-activate')}"]
        environment = runai_pods.environment_in_pod(self.context)
        return [f'export PATH={shlex.quote(environment)}/bin:"$PATH"'] if environment else []

    def editor_job(self) -> str:
        return kube.usual_cluster(self.context).api(workplace.workload_name(self.context)).script

    def resources(self, feature: str) -> Iterator[Resource]:
        yield from self.environments() if feature == "pods" else ()

    def environments(self) -> Iterator[Resource]:
        context = self.context
        if not runai_pods.builds_in_pod(context):
            return
        source, path = project.source(context), runai_pods.built_environment(context)
        found = source.found if source else None
        step: dict[str, Any] = {"path": path}
        program, base = python.tool(context, found or Project()).replace("venv", ""), {}
        if program:
            prefix, package = f"{posixpath.dirname(path)}/.{program}-base", python.pinned(context, program).package
            base = python.conda_base(context, id="base", reason="", path=prefix, packages=(package or program,)).keys()
            step[program] = f"{prefix}/bin/pixi" if program == "pixi" else prefix
        logins = map(client_places(context)[0].id, ("kube.login", "kube.access", "kube.project"))
        yield PodEnv(
            **pod_envs.keys(context, source, step),
            id=context.id(runai_pods.ON_SHARE),
            reason=f"The environment of {context.project or 'your project'}, for pods",
            needs=(home.FOLDER, *project.needs(context), *logins),
            home_pattern=shlex.quote(context.member_folder),
            folder=runai_pods.ENVIRONMENTS,
            kernel="",
            source_in_pod=runai_pods.in_pod(context, source.folder) if source else "",
            script=f"{context.member_folder}/.labstrap-build{context.project and '-'}{context.project}.sh",
            base=json.dumps(base) if base else "",
            version=python.version(context, found) if program == "conda" else "",
            launch="",
        )

    def _with_time_limit(self, commands: Commands) -> Commands:
        """End the program at its time limit, which does not count the wait. The script of `run` does that itself."""
        if not self.request.has_time_limit:
            return commands
        return commands._replace(words=["timeout", f"{self.request.minutes}m", *commands.words])

    def _working_folder(self) -> str:
        """Give the folder that a pod starts in. One that is missing would be made for root."""
        context = self.context
        if self.request.holds_files:
            return context.answers.text("pvc_path")
        return self.path_in_job(project.folder(context) if context.project else context.member_folder)

    def _folder_to_write_in(self) -> str:
        folder = self.path_in_job(self.context.member_folder)
        return folder and shlex.quote(folder)

    def _environment(self) -> str:
        return kube.usual_cluster(self.context).environment()
