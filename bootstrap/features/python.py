"""The member's Python environment."""

from collections.abc import Iterator

from bootstrap.features.context import Context
from bootstrap.resources.base import Resource
from bootstrap.resources.python_env import PythonEnv

ENVIRONMENT = "python.env"


def env_path(context: Context) -> str:
    """Empty if no environment is wanted. On a share it is apart by platform, since other machines mount it too."""
    name = context.answers.text("env_name")
    if not context.answers.holds("python"):
        return ""
    if context.member_folder:
        return f"{context.member_folder}/envs/{context.host.platform}/{name}"
    return context.path(f"~/.venvs/{name}")


def resources(context: Context) -> Iterator[Resource]:
    if not env_path(context):
        return
    version = context.answers.text("python_version")
    yield PythonEnv(
        id=ENVIRONMENT,
        place="remote",
        reason="Your Python environment",
        path=env_path(context),
        python=context.host.python(version) if context.host.known else "python3",
        version=version,
        packages=tuple(context.answers.items("packages")),
    )
