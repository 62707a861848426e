"""A site's own launcher script, which starts pods from the login node. The profile gives its options."""

import math
import posixpath
import shlex
from collections.abc import Iterator

from bootstrap import locations
from bootstrap.errors import Refusal
from bootstrap.features import pod_envs, pods, project, python
from bootstrap.formats import sizes, templates
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.files.file import File, stamp
from bootstrap.resources.kube.pods import IdlePods, PodHome
from bootstrap.resources.python.pod_env import PodEnv
from bootstrap.schedulers.base import Accepted, Job
from bootstrap.schedulers.pods import PodScheduler, carried
from bootstrap.schedulers.request import Request
from bootstrap.transport.login_shell import in_login_shell

_SCRIPT = "pods.env_script"
_IN_POD = """#!/bin/sh
{stamp}# It runs in a pod, never on the login node. labstrap writes the build beside it, and removes that afterwards.
exec sh "$(dirname "$0")"/{build}
"""


class Launcher(PodScheduler):
    def kubectl(self) -> str:
        file = self.context.profile.pods.kubectl_setup
        return f"test -r {shlex.quote(file)} && source {shlex.quote(file)} >/dev/null; kubectl" if file else "kubectl"

    def launch(self, *uses: str, pod: str = "", rest: str = "") -> str:
        """Write lines of bash that start a pod, with the profile's options for these uses. `rest` follows as it is."""
        context, request = self.context, self.request
        rules = context.profile.pods.launcher
        self.require_allowed()
        words = pods.launcher(context, request.workspace, ["size", self._gpu_use(), "image", *uses], self._values(pod))
        words[1:1] = [*self._site_words(bool(request.gpus)), *request.options]
        prepare = context.answers.filled(rules.prepare)
        first = (f"{prepare} || exit\n" if prepare else "") + f"export {rules.time_variable}={request.minutes * 60}\n"
        return first + " ".join(filter(None, [shlex.join(words), rest]))

    def require_allowed(self) -> None:
        super().require_allowed()
        option = self.context.profile.pods.launcher.options.get(self._gpu_use(), "") if self.request.gpus else ""
        known = self.context.placeholders() | self._values("")
        if lacking := [key for key in templates.keys_used(option) if not known.get(key)]:
            problem = f"a GPU needs the answer {lacking[0]}, or its pod is never scheduled"
            raise Refusal(problem, next_step=f"Give it: {self.context.again} --set {lacking[0]}=VALUE")

    def path_in_job(self, path: str) -> str:
        if not locations.lies_in(path, self.context.host.home):
            return ""
        return posixpath.normpath(pods.seen_in_pod(self.context, self.request.workspace, path))

    def activation(self) -> list[str]:
        context = self.context
        folder = f"{context.profile.pods.home}/{context.user}/.venvs/{python.env_folder_name(context)}"
        return [f". {shlex.quote(f'{folder}/bin/activate')}"] if context.answers.holds("python") else []

    def accepted(self, job_id: str, said: str) -> Accepted:
        kubectl = self.kubectl()
        job = Job(id=job_id, output=f"`{kubectl} logs {job_id}`", cancel=f"{kubectl} delete pod {job_id}")
        return Accepted(job, self.size)

    def deletion(self, name: str) -> str:
        return f"{self.kubectl()} delete pod --ignore-not-found {name}"

    def editor_job(self) -> str:
        running = "--request-timeout 8s --ignore-not-found -o 'jsonpath=job|{.metadata.name}|{.status.phase}'"
        pod = pods.pod_name(self.context, self.request.workspace)
        return in_login_shell(f"{self.kubectl()} get pod {pod} {running}")

    def resources(self, feature: str) -> Iterator[Resource]:
        if feature != "pods":
            return
        yield from self.environments()
        spaces = pods.workspaces(self.context)
        if len(set(map(pods.label, spaces))) < len(spaces):
            raise Refusal("workspaces: two of them would get the same pod name", next_step="Leave one of them out.")
        for workspace in spaces:
            yield from self._for_workspace(workspace)
        yield IdlePods(**on_host("pods.idle", "Pods that may have been forgotten"), kubectl=self.kubectl())

    def environments(self) -> Iterator[Resource]:
        context = self.context
        if not context.answers.holds("python"):
            return
        script, build = f".labstrap-{context.name}-env.sh", f".labstrap-{context.name}-build.sh"
        yield File(
            **on_host(_SCRIPT, "What a pod runs to make your environment"),
            path=context.path(f"~/{script}"),
            content=_IN_POD.format(stamp=stamp(context.name), build=build),
            mode=0o755,
        )
        source, name = project.source(context), python.env_folder_name(context)
        if source and not locations.lies_in(source.folder, context.host.home):
            raise Refusal(f"pods cannot see {source.folder}", next_step="Add --set homes= to keep it in your home.")
        what = f"The environment of {context.project}" if context.project else "Your Python environment"
        for workspace in pods.workspaces(context):
            builder = Launcher(context, Request("env", cpus=2, megabytes=8192, workspace=workspace))
            yield PodEnv(
                **pod_envs.keys(
                    context, source, {"path": f"~/.venvs/{name}", "kernel": context.answers.text("env_name")}
                ),
                id=context.id(f"pods.env.{pods.label(workspace)}"),
                reason=f"{what} and Jupyter kernel{f' in {workspace}' if workspace else ''}",
                needs=(_SCRIPT, *project.needs(context)),
                home_pattern=pods.home_pattern(context, workspace),
                kernel=context.answers.text("env_name"),
                source_in_pod=pods.seen_in_pod(context, workspace, source.folder) if source else "",
                script=context.path(f"~/{build}"),
                launch=builder.launch("script", rest=shlex.quote(pods.path_in_pod(context, workspace, script))),
            )

    def _starting(self, name: str, command: list[str]) -> str:
        packer, words = carried(command)
        return f"{packer}{self.launch('job', pod=name, rest=words)}\n"

    def _values(self, pod: str) -> dict[str, str]:
        request = self.request
        return {
            "cpus": str(request.cpus),
            "gigabytes": str(math.ceil(self.size.megabytes / 1024)),
            "gpus": str(request.gpus or ""),
            "gpu_model": request.gpu_model,
            "pod": pod or self._name,
        }

    def _gpu_use(self) -> str:
        return "gpu_model" if self.request.gpu_model else "gpus"

    def _unsupported(self) -> list[str]:
        request, has_models = self.request, "gpu_model" in self.context.profile.pods.launcher.options
        given = {"--partition": request.partition, "GPU model": request.gpu_model and not has_models}
        return [*super()._unsupported(), *(f"this site's launcher takes no {what}" for what in given if given[what])]

    def _folder_to_write_in(self) -> str:
        return '"$HOME"'

    def _for_workspace(self, workspace: str) -> Iterator[Resource]:
        context, answers, name = self.context, self.context.answers, pods.label(workspace)
        request = Request(
            name,
            minutes=sizes.minutes(answers.text("lifetime")),
            cpus=int(answers.text("cpus")),
            gpus=int(answers.text("gpus")),
            megabytes=sizes.megabytes(answers.text("memory")),
            workspace=workspace,
        )
        uses, alias = ["ssh", "background"] if answers.holds("background") else ["ssh"], pods.alias(context, workspace)
        command = Launcher(context, request).launch(*uses, pod=pods.pod_name(context, workspace), rest='"$@"')
        advice = f"# Run it before `ssh {alias}`: with no such pod, connecting starts a tiny one.\n"
        yield File(
            **on_host(f"pods.launch.{name}", f"Starts your pod{f' in {workspace}' if workspace else ''}"),
            path=context.path(f"~/launch-{alias}.sh"),
            content=f"#!/bin/bash -l\n{stamp(context.name)}{advice}{command}\n",
            mode=0o755,
        )
        yield PodHome(
            **on_host(f"pods.home.{name}", "Room in the pod's home"),
            home_pattern=pods.home_pattern(context, workspace),
            megabytes=sizes.megabytes(answers.text("home_quota")),
        )


SCHEDULER = Launcher
