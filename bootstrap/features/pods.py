"""The names and paths of the pods that a site's launcher starts, one for each workspace."""

import posixpath
import re
import shlex

from bootstrap.features.context import Context
from bootstrap.formats import templates


def workspaces(context: Context) -> list[str]:
    """List the workspaces. The empty name stands for the personal area."""
    return (context.answers.items("workspaces") or [""]) if context.answers.scheduler.has_workspaces else []


def label(workspace: str) -> str:
    return re.sub("[^a-z0-9]+", "-", workspace.lower()).strip("-") or "pod"


def alias(context: Context, workspace: str) -> str:
    return f"{context.name}-{label(workspace)}"


def pod_name(context: Context, workspace: str) -> str:
    return f"{label(context.user)}-{label(workspace)}"[:63].rstrip("-")


def launcher(context: Context, workspace: str, uses: list[str], values: dict[str, str]) -> list[str]:
    """Give the launcher, and its options for these uses. An option is left out if one of its values is empty."""
    known, options = context.placeholders() | {"workspace": workspace} | values, context.profile.pods.launcher.options
    chosen = [options.get(use, "") for use in ("workspace", *uses)]
    filled = (option for option in chosen if all(map(known.get, templates.keys_used(option))))
    words = (word for option in filled for word in re.findall(r"(?:\{\{.*?\}\}|\S)+", option))
    return [context.answers.text("launcher"), *(templates.render(word, known) for word in words)]


def proxy_command(context: Context, workspace: str) -> list[str]:
    """Give the command that connects ssh to the workspace's pod, and starts one if there is none."""
    return launcher(context, workspace, ["ssh"], {"pod": pod_name(context, workspace)})


def path_in_pod(context: Context, workspace: str, name: str) -> str:
    """Give a pod's path for a file in the personal area, which a workspace's pod sees in a folder of its home."""
    area = f"{context.profile.pods.launcher.personal_area}/" if workspace else ""
    return f"{context.profile.pods.home}/{context.user}/{area}{name}"


def seen_in_pod(context: Context, workspace: str, path: str) -> str:
    """Give a pod's path for one in the home on the login node."""
    return path_in_pod(context, workspace, posixpath.relpath(path, context.host.home))


def home_pattern(context: Context, workspace: str) -> str:
    """Where the login node sees a pod's home, as a pattern for the shell."""
    root = context.profile.pods.workspaces
    return f"{root}/{shlex.quote(workspace)}/home/{shlex.quote(context.user)}" if workspace else '"$HOME"'
