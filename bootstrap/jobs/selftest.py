"""`job --test`: a tiny job that proves where it ran, and that the environment's packages import there."""

import re
import secrets
import shlex

from bootstrap.engine.compare import Comparison
from bootstrap.engine.submission import Submission
from bootstrap.errors import Stopped
from bootstrap.features import python
from bootstrap.formats.wording import last_lines
from bootstrap.resources.python.environment import Environment
from bootstrap.resources.python.pod_env import PodEnv
from bootstrap.schedulers import environment
from bootstrap.schedulers.base import ENDED, Job, Scheduler
from bootstrap.schedulers.request import Commands
from bootstrap.transport.host_lock import STATE_FOLDER

# An image may have only python3.
_ANY_PYTHON = 'command -v python >/dev/null || python() { python3 "$@" 2>/dev/null; }'
# Some sites accept a model's name and give any GPU, so the test tells which it got. A slice has no number to ask by.
_GPU_MODEL = """models() { nvidia-smi --query-gpu=name --format=csv,noheader "$@" 2>/dev/null; }
found=$(models -i "${CUDA_VISIBLE_DEVICES:-0}") || found=$(models) || found=
echo "gpu_model=$found" | head -n 1"""
_NOT_SHARED = "labstrap-sees-no-file"


def commands(scheduler: Scheduler, proof: str = "") -> Commands:
    """Write the test job. `proof` is a file of the login host's that it must see."""
    lines = [
        _ANY_PYTHON if scheduler.wrap() or scheduler.kind.in_pods else "",
        'echo "node=$(uname -n)"',
        """echo "python=$(python -c 'import sys; print(sys.prefix)' 2>/dev/null)\"""",
        f'echo "gpus=${{{scheduler.gpu_variable}-}}"',
        _GPU_MODEL if scheduler.request.gpus else "",
        *dict.fromkeys(resource.test_in_job() for resource in _environments(scheduler)),
    ]
    test = environment.of_command(scheduler, ["sh", "-c", "\n".join(filter(None, lines))])
    seeing = f"[ -e {shlex.quote(proof)} ] || {{ echo {_NOT_SHARED}; exit 1; }}" if proof else ""
    # A site may start a job with nothing of the submitter's environment.
    throwaway = scheduler.context.throwaway
    entering = f"export HOME={shlex.quote(throwaway.home)}" if throwaway else ""
    return test._replace(prelude="\n".join(filter(None, [scheduler.test_opening(), seeing, entering, test.prelude])))


def run(submission: Submission, folder: str, minutes: int) -> Job:
    """Submit the test job, wait for it, and fill in what it has found."""
    scheduler = submission.scheduler
    proof = _leave_proof(submission) if scheduler.kind.is_batch else ""
    with submission.temporary(commands(scheduler, proof), folder) as job:
        submission.wait_for_end(minutes)
        output = submission.output()
    found = dict(re.findall(r"(?m)^(node|python|gpus|gpu_model)=(.*)$", output))
    job.node = found.get("node", "")
    job.environment = found.get("python", "")
    job.gpus = found.get("gpus", "").replace("void", "")
    job.gpu_model = found.get("gpu_model", "")
    job.imported = " ".join(re.findall(r"(?m)^imported=(.*)$", output)).split()
    _require_right_place(submission, output)
    _require_packages(submission, output)
    submission.remove_output()
    return job


def _leave_proof(submission: Submission) -> str:
    """Write a file that only a node which shares the login host's home can see."""
    folder = f"{submission.scheduler.context.host.home}/{STATE_FOLDER}/seen-by-jobs"
    file = f"{folder}/{secrets.token_hex(4)}"
    clearing = f"find {shlex.quote(folder)} -type f -mtime +1 -delete"
    writing = f"umask 077 && mkdir -p {shlex.quote(folder)} && {clearing} && : >{shlex.quote(file)}"
    return "" if submission.session.logged_in().run(writing, 60).status else file


def _environments(scheduler: Scheduler) -> list[Environment | PodEnv]:
    return [resource for resource in scheduler.environments() if isinstance(resource, Environment | PodEnv)]


def _require_right_place(submission: Submission, output: str) -> None:
    context, job, in_pods = submission.scheduler.context, submission.job, submission.scheduler.kind.in_pods
    if _NOT_SHARED in output:
        problem = f"job {job.id} ran on a node that does not see your files, so jobs would lack your code and packages"
        advice = "A scheduler that the profile describes then needs `shares_files: no`."
        raise Stopped(problem, next_step=f"Tell {context.profile.help.admin}. {advice}")
    wanted = "" if in_pods else python.env_path(context)
    is_elsewhere = wanted and job.environment != wanted and job.environment != _resolved(submission, wanted)
    if is_elsewhere or not job.node or (submission.listed and submission.listed.state == "failed"):
        lines = [line for line in output.splitlines() if line.strip() and line != ENDED][-6:]
        what = "failed:" if in_pods else f"did not run in your environment. From {job.output}:"
        next_step = f"Run: labstrap check {context.name}"
        raise Stopped(f"job {job.id} {what}", *(lines or ["it left no output"]), next_step=next_step)


def _resolved(submission: Submission, folder: str) -> str:
    return submission.session.logged_in().run(f"cd {shlex.quote(folder)} && pwd -P", 60).text.strip()


def _require_packages(submission: Submission, output: str) -> None:
    """Pass the test only if the packages import, and are those that the project's files ask for now."""
    session, job, environments = submission.session, submission.job, _environments(submission.scheduler)
    problems = re.findall(r"(?m)^broken=(.*)$", output)
    if any(resource.test_in_job() for resource in environments) and "imported=" not in output:
        problems += last_lines(output, 4)
    if not problems and session.host and environments:
        findings = filter(None, map(Comparison(session).findings.get, (resource.id for resource in environments)))
        problems = [finding.detail for finding in findings if finding.status in ("drift", "waiting")]
    if problems:
        problem = f"job {job.id} ran on {job.node}, but its environment is not ready:"
        raise Stopped(problem, *problems, next_step=f"Run: {session.again}")
