"""What a job, a shell or a notebook starts with: the Python environment, the tokens, and the place of caches."""

import re
import shlex

from bootstrap.features import lab_variables, project, secrets
from bootstrap.features.context import Context
from bootstrap.schedulers.base import Scheduler
from bootstrap.transport.shell_library import Library

_LIBRARY = Library(__file__, "environment.sh")


def lines(scheduler: Scheduler) -> list[str]:
    """Each is a command that fails if the environment cannot be had."""
    context = scheduler.context
    tokens = scheduler.seen(secrets.path(context))
    large = _large_storage(context, context.member_folder and scheduler.seen(context.member_folder), scheduler.is_batch)
    variables = lab_variables.in_shell(context, "sh") if scheduler.in_pods else []
    surroundings = _surroundings(tokens, large, context.profile.jobs.offline)
    return [
        *scheduler.activation(),
        *variables,
        surroundings,
        *_for_project(context, scheduler.seen(project.folder(context))),
    ]


def _for_project(context: Context, folder: str) -> list[str]:
    """Lines by which imports and `uv run` find this folder's code and the built environment."""
    if not (context.answers.holds("python") and folder):
        return []
    prefix = '"${VIRTUAL_ENV:-${CONDA_PREFIX-}}"'
    own = [f"export LABSTRAP_CODE={shlex.quote(folder)}"] if context.project else []
    return [*own, f"labstrap_for_uv {prefix} {shlex.quote(folder)}"]


def on_login_host(context: Context) -> str:
    surroundings = _surroundings(secrets.path(context), shlex.quote(context.member_folder), is_offline=False)
    return "\n".join([surroundings, *_for_project(context, project.folder(context))])


def script(scheduler: Scheduler) -> str:
    return "\n".join(f"{line} || exit" if line.startswith(("module", ". ")) else line for line in lines(scheduler))


def offline_note(context: Context) -> str:
    rules = context.profile.jobs
    if not rules.offline:
        # A profile that was pinned before it had the key says it here.
        return rules.note
    where = f"{_large_storage(context, context.member_folder, is_batch=True)}/.cache/huggingface"
    return (
        "Jobs here have no internet, so Hugging Face and W&B are set to work offline. Download models and data "
        f"beforehand on the login host, with HF_HOME={where}"
    )


def _large_storage(context: Context, own_folder: str, is_batch: bool) -> str:
    """As a word for the shell."""
    variable = context.profile.jobs.submit_from
    return f'"${variable or "SCRATCH"}"' if is_batch and (variable or not own_folder) else shlex.quote(own_folder)


def _surroundings(tokens: str, large: str, is_offline: bool) -> str:
    # Grid Engine takes a terminal's command only up to 4,096 characters.
    functions = re.sub(r"(?m)^ *#.*\n|^ +", "", _LIBRARY.text)
    return f"{functions}labstrap_environment {shlex.quote(tokens)} {large} {'yes' if is_offline else repr('')}"
