"""`job` where a job is a pod: through runai, or through a site's launcher."""

import secrets
import shlex
import time
from collections.abc import Callable

from bootstrap.engine import acting
from bootstrap.engine.access import Unreachable
from bootstrap.engine.session import Session
from bootstrap.engine.submitting import (
    Job,
    import_test,
    logged_in,
    not_accepted,
    note_test_output,
    require_proof,
    run_on_host,
)
from bootstrap.errors import Refusal, Stopped
from bootstrap.features import desks, job_limits, pod_envs, pods, project, python, workloads, workplace
from bootstrap.features.job_limits import Request
from bootstrap.resources.base import Finding
from bootstrap.transport.guard import guarded
from bootstrap.transport.hands import ThisMachine
from bootstrap.transport.host import HostLost
from bootstrap.transport.queries import Output

SCHEDULERS = ("runai", "launcher")
_REPORT = """echo "node=$(uname -n)"
echo "python=$({python} -c 'import sys; print(sys.prefix)')"
echo "gpus=${{NVIDIA_VISIBLE_DEVICES-}}\""""


def choose_workspace(session: Session, named: str | None, preferred: str | None = None) -> str:
    """The named one, else the preferred one if the setup has it, else its first."""
    spaces = pods.workspaces(session.context())
    if named is not None and named not in spaces:
        next_step = f"Add it: {session.again} --set workspaces=..."
        raise Refusal(f"'{named}' is not one of this setup's workspaces", next_step=next_step)
    return next((each for each in (named, preferred, *spaces) if each and each in spaces), "")


class PodJob:
    """With no command it is the test job."""

    def __init__(
        self,
        session: Session,
        request: Request,
        command: list[str] | None,
        workspace: str | None,
        is_bare: bool = False,
    ) -> None:
        """A bare one runs outside the project's environment."""
        self.session, self.context, self.is_bare = session, session.project_context(), is_bare
        self.request, self.command = request, command
        self.is_runai = session.answers.text("scheduler") == "runai"
        self.name = f"{pods.label(request.name)[:40]}-{secrets.token_hex(3)}"
        self.workspace = choose_workspace(session, workspace)

    def script(self) -> str:
        return self._for_runai() if self.is_runai else self._for_launcher()

    def submit(self, wait_minutes: int) -> Job:
        script, context = self.script(), self.context
        if self.is_runai and context.member_folder and "home.directory" not in self.session.setup.settled:
            raise Refusal(
                "your folder on the share does not exist yet, and a pod cannot make it",
                next_step=f"Run: labstrap setup {context.name}",
            )
        self.session.dialogue.progress("Submitting the job")
        said = self._run(script)
        if said.status:
            raise not_accepted("the job", said.text)
        pod = f"{self.name}-0-0" if self.is_runai else self.name
        delete = workloads.delete_verb(context, self.request.interactive)
        job = Job(
            id=self.name,
            output=f"`{self._kubectl()} logs {pod}`",
            cancel=f"{delete} {self.name}" if self.is_runai else f"kubectl delete pod {pod}",
        )
        if self.command is None:
            try:
                self._follow(job, pod, wait_minutes)
            finally:
                self._run(f"{self._environment()}\n{job.cancel}")
        return job

    def run_to_its_end(self, minutes: int, meanwhile: Callable[[], None]) -> None:
        """The workload is deleted afterwards, also if labstrap is killed."""
        desk = logged_in(self.session) if desks.desks(self.context)[0].place == "remote" else ThisMachine()
        ending = f"{self._environment()}\n{workloads.delete_verb(self.context, False)} {self.name}"
        with guarded(desk, ending) as dismiss:
            try:
                if (said := self._run(self.script())).status:
                    raise not_accepted("the pod", said.text)
                self._wait(f"{self.name}-0-0", minutes, meanwhile)
            finally:
                self._run(ending)
                dismiss()

    def _wait(self, pod: str, minutes: int, meanwhile: Callable[[], None] | None = None) -> str:
        """Returns how it ended."""
        kubectl, began = f"{self._environment()}\n{self._kubectl()} --request-timeout 20s", time.monotonic()
        get_phase = f"{kubectl} get pod {pod} -o 'jsonpath={{.status.phase}}' 2>/dev/null"
        while (phase := self._run(get_phase).text.strip()) not in ("Succeeded", "Failed"):
            if meanwhile and phase == "Running":
                meanwhile()
            else:
                waiting = f"Waiting for job {self.name} ({phase.lower() or 'submitted'}); Ctrl-C deletes it"
                self.session.dialogue.progress(waiting)
            if time.monotonic() - began > minutes * 60:
                next_step = "Try again when the cluster has room, or with a longer --wait."
                raise Unreachable(
                    Finding("unknown", f"job {self.name} was deleted after {minutes} minute(s): {phase}", next_step)
                )
            time.sleep(min(1 + (time.monotonic() - began) / 10, 10))
        return phase

    def _follow(self, job: Job, pod: str, minutes: int) -> None:
        phase, kubectl = self._wait(pod, minutes), f"{self._environment()}\n{self._kubectl()} --request-timeout 20s"
        # The termination message stays readable where logs are not.
        said = self._run(
            f"{kubectl} get pod {pod} -o 'jsonpath={{.status.containerStatuses[0].state.terminated.message}}'"
        ).text
        note_test_output(job, said)
        if phase == "Failed" or not job.node:
            lines = (said or self._run(f"{kubectl} logs {pod}").text).strip().splitlines()[-6:]
            raise Stopped(f"job {job.id} failed:", *lines, next_step=f"Run: labstrap check {self.context.name}")
        job.gpus = job.gpus.replace("void", "")
        require_proof(self.session, job, said)

    def _words(self, interpreter: str, must_write: str) -> list[str]:
        if self.command:
            return self.command
        proof = (
            f'[ -w {must_write} ] || {{ echo "cannot write in "{must_write}" as $(id)"; exit 1; }}; '
            if must_write
            else ""
        )
        lines = [
            f"exec >/dev/termination-log 2>&1; {proof}{_REPORT.format(python=interpreter)}",
            import_test(self.session),
        ]
        return ["sh", "-c", "\n".join(filter(None, lines))]

    def _entering(self) -> list[str]:
        """The words that put a command in the project's environment on the share."""
        environment = "" if self.is_bare else workloads.project_environment(self.context)
        if environment and self.context.id(pod_envs.ON_SHARE) not in self.session.setup.settled:
            raise Refusal("the project's environment has not been built yet", next_step=f"Run: {self.session.again}")
        return ["sh", f"{environment}/.labstrap-run"] if environment else []

    def _for_runai(self) -> str:
        context, request = self.context, self.request
        if not context.laptop.kube_entries or workloads.ids(context) is None:
            raise Refusal("the setup is not finished", next_step=f"Run: labstrap setup {context.name}")
        if not workloads.image(context):
            raise Refusal(
                "there is no image to run", next_step=f"Name one: labstrap setup {context.name} --set image=IMAGE"
            )
        if problems := job_limits.objections(context, request):
            raise Refusal(*problems, next_step="Ask for another size.")
        folder = workloads.in_pod(context, context.member_folder)
        # Run:AI has no time limit to ask for.
        limit = ["timeout", f"{request.minutes}m"] if request.has_time_limit else []
        words = [
            *workloads.submit_verb(context, request.interactive),
            self.name,
            *workloads.submit_options(context, request),
            *workloads.before_command(context),
            *limit,
            *self._entering(),
            *self._words("python3", shlex.quote(folder) if folder else ""),
        ]
        return f"{self._environment()}\n{shlex.join(words)}\n"

    def _for_launcher(self) -> str:
        answers = self.context.answers
        if self.request.interactive:
            raise Refusal("--interactive is for Run:AI", next_step="Run your launch script on the login node.")
        words = self._words("python", '"$HOME"')
        if answers.holds("python"):
            activation = f'. "$HOME/.venvs/{python.env_folder_name(self.context)}/bin/activate"'
            words = ["bash", "-c", f'{activation} && exec "$@"', "job", *words]
        if self.context.project:
            folder = pods.seen_in_pod(self.context, self.workspace, project.folder(self.context))
            words = ["sh", "-c", 'cd "$0" && exec "$@"', folder, *words]
        launch = pods.launch(self.context, self.workspace, self.request, f"-N {self.name} -B -- {shlex.join(words)}")
        return f"{launch}\n"

    def _environment(self) -> str:
        return workplace.runai_prelude(self.context)[0] if self.is_runai else ":"

    def _kubectl(self) -> str:
        return workplace.runai_prelude(self.context)[1] if self.is_runai else "kubectl"

    def _run(self, script: str) -> Output:
        if not self.is_runai or desks.desks(self.context)[0].place == "remote":
            return run_on_host(self.session, script)
        try:
            return acting.hands(self.session, "laptop").run(script)
        except HostLost as error:
            raise Unreachable(Finding("unknown", f"runai: {error}", self.context.profile.help.network)) from None
