"""Bringing what earlier releases saved on the laptop into today's shape. `projects.migration` does so for a host.

The first release and format 1 wrote the same format number, so each step tells by the data whether it is due.
"""

from typing import TYPE_CHECKING

from msgspec import structs

from bootstrap.profiles.answers import Answers
from bootstrap.resources import AnyResource
from bootstrap.resources.python.environment import Environment
from bootstrap.state.journal import Inputs

if TYPE_CHECKING:
    from bootstrap.state.store import Setup


def migrate(setup: "Setup") -> None:
    """Change a setup that has just been read. It is saved so with its next change."""
    setup.inputs = _with_launcher(setup.inputs)
    for run in setup.journal:
        run.before = run.before and _with_launcher(run.before)
    _keep_activation_scripts(setup)


def env_file_text(settled: AnyResource, path: str) -> str | None:
    """Give the text that an env_file last had, from an environment that the first release saved with no source."""
    return settled.env_text if isinstance(settled, Environment) and path.endswith(settled.env_file) else None


def _with_launcher(inputs: Inputs) -> Inputs:
    """Give a pinned profile the options of DSMLP's launcher, which the first release had built in."""
    profile = inputs.pinned.profile
    if profile.pods.launcher.options or not profile.pods.home:
        return inputs
    if not Answers(inputs.pinned, inputs.discovered, inputs.given).scheduler.has_workspaces:
        return inputs
    from bootstrap.profiles import loading

    pods = structs.replace(profile.pods, launcher=loading.load("dsmlp").profile.pods.launcher)
    return structs.replace(inputs, pinned=structs.replace(inputs.pinned, profile=structs.replace(profile, pods=pods)))


def _keep_activation_scripts(setup: "Setup") -> None:
    """Spare the scripts that were written beside a Tcl modulefile, since the member's own scripts may source them."""
    if setup.host_facts.tcl_modules:
        for step in setup.steps():
            if step.resource.id.rpartition(".")[2] in ("script", "terminal_script"):
                step.stays_until_removal = True
