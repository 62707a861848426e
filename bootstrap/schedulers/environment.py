"""The one environment of `run`, `job`, `shell`, `code` and `tunnel`: the packages, the tokens, and the caches."""

import re
import shlex
from collections.abc import Sequence

from bootstrap.features import lab_variables, project, secrets
from bootstrap.features.context import Context
from bootstrap.schedulers.base import Scheduler
from bootstrap.schedulers.direct import Direct
from bootstrap.schedulers.request import Commands, Request
from bootstrap.transport.shell_library import Library

_LIBRARY = Library(__file__, "environment.sh")
# The member's .bashrc may put another Python first, or leave the folder.
_START_UP = '[ ! -r ~/.bashrc ] || . ~/.bashrc; PATH=$LABSTRAP_PATH:$PATH; cd "$LABSTRAP_FOLDER"'
_SHELL = f"""export LABSTRAP_PATH="$PATH" LABSTRAP_FOLDER="$PWD"
command -v bash >/dev/null || exec sh
exec bash -c 'exec bash --rcfile <(echo "$0")' {shlex.quote(_START_UP)}"""


def script(scheduler: Scheduler) -> str:
    """Write the lines that enter the environment in a job. They end the shell if it cannot be had."""
    return _script(scheduler, is_job=True)


def on_login_host(context: Context) -> str:
    """Write the same for the login host, which has the internet and a home that can be written to."""
    return _script(Direct(context, Request("login")), is_job=False)


def of_command(scheduler: Scheduler, words: Sequence[str]) -> Commands:
    """Give what a job runs to start a program in the environment."""
    folder = scheduler.path_in_job(project.folder(scheduler.context)) if scheduler.context.project else ""
    # A batch job starts in the folder that it was submitted from.
    entering = f"\ncd {shlex.quote(folder)} || exit" if folder and scheduler.kind.in_pods else ""
    return Commands(script(scheduler) + entering, words, launcher(scheduler, words[0]))


def launcher(scheduler: Scheduler, program: str) -> str:
    """Write what goes before a member's program, to start it for each task and in the lab's container."""
    wrap = scheduler.wrap() if is_wrapped(scheduler, program) else ""
    return scheduler.on_each_task((wrap.split() or [program])[0]) + wrap


def is_wrapped(scheduler: Scheduler, commands: str) -> bool:
    """Tell whether commands run in the container. Those that start containers or a job's steps must stay outside."""
    code = re.sub(r"(?m)^\s*#.*", "", commands)
    return bool(scheduler.wrap()) and not re.search(r"\b(srun|mpirun|mpiexec|apptainer|singularity)\b", code)


def interactive_shell(wrap: str) -> str:
    """Write the lines that go on from the environment to a shell for the member, in the container if there is one."""
    return f"exec {wrap}sh -c {shlex.quote(_SHELL)}" if wrap else _SHELL


def offline_note(context: Context) -> str:
    rules = context.profile.jobs
    if not rules.offline:
        return rules.note
    where = f"{_large_storage(context, context.member_folder)}/.cache/huggingface"
    return (
        "Jobs here have no internet, so Hugging Face and W&B are set to work offline. Download models and data "
        f"beforehand on the login host, with HF_HOME={where}"
    )


def _script(scheduler: Scheduler, is_job: bool) -> str:
    context, rules = scheduler.context, scheduler.context.profile.jobs
    activation = [f"{line} || exit" if line.startswith(("module", ". ")) else line for line in scheduler.activation()]
    variables = lab_variables.in_shell(context, "sh") if scheduler.kind.in_pods else []
    # Grid Engine takes a terminal's command only up to 4,096 characters.
    functions = re.sub(r"(?m)^ *#.*\n|^ +|^\n", "", _LIBRARY.text).rstrip()
    tokens = shlex.quote(scheduler.path_in_job(secrets.path(context)))
    large = _large_storage(context, context.member_folder and scheduler.path_in_job(context.member_folder))
    calls = [f"labstrap_environment {tokens} {large}"]
    if is_job and rules.offline:
        calls.append("labstrap_offline")
    if is_job and scheduler.kind.is_batch:
        unless = "" if rules.submit_from else '[ -w "$HOME" ] || '
        calls.append(f"{unless}labstrap_without_home {large}")
    return "\n".join([*activation, *variables, functions, *calls, *_for_project(scheduler)])


def _for_project(scheduler: Scheduler) -> list[str]:
    """Write the lines by which imports and `uv run` find this folder's code and the built environment."""
    context = scheduler.context
    folder = project.folder(context) and scheduler.path_in_job(project.folder(context))
    if not (context.answers.holds("python") and folder):
        return []
    prefix = '"${VIRTUAL_ENV:-${CONDA_PREFIX-}}"'
    own = [f"export LABSTRAP_CODE={shlex.quote(folder)}"] if context.project else []
    return [*own, f"labstrap_for_uv {prefix} {shlex.quote(folder)}"]


def _large_storage(context: Context, own_folder: str) -> str:
    """Name the folder for caches, as a word for the shell."""
    variable = context.profile.jobs.submit_from
    if context.answers.scheduler.is_batch and (variable or not own_folder):
        return f'"${variable or "SCRATCH"}"'
    return shlex.quote(own_folder)
