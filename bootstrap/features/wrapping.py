"""The lab's container (`jobs.wrap`), as builds need it."""

import re
import shlex

from bootstrap import locations
from bootstrap.features.context import Context


def is_wanted(context: Context) -> bool:
    return bool(context.profile.jobs.wrap.strip()) and not context.answers.scheduler.in_pods


def words(context: Context, *visible: str) -> str:
    """Shell to put before a command, ending in a space; empty if there is no container."""
    text, own = context.filled(context.profile.jobs.wrap).strip(), context.member_folder
    # They show a container only the home and the current folder, and a job's links lead to the rest of this one.
    folders = [own, *(each for each in visible if each and not (own and locations.lies_in(each, own)))]
    listed = shlex.quote(",".join(each for each in folders if re.fullmatch("[^,:]+", each)))
    if listed == "''" or not re.match(r"(\S*/)?(apptainer|singularity) ", text):
        return text and f"{text} "
    binds = (f'{name}={listed}"${{{name}:+,${name}}}"' for name in ("APPTAINER_BIND", "SINGULARITY_BIND"))
    return f"env {' '.join(binds)} {text} "


def for_builds(context: Context, *visible: str) -> str:
    """The same outside a job. There srun starts one of its own, and must be told who pays for it."""
    if not is_wanted(context):
        return ""
    account, partitions = context.answers.text("account"), context.answers.items("partition")
    options = ["--ntasks=1", "--time=60", *([f"--account={account}"] if account else [])]
    options += [f"--partition={','.join(partitions)}"] if partitions else []
    text = words(context, *visible)
    return f"srun {shlex.join(options)} {text.removeprefix('srun ')}" if text.startswith("srun ") else text


def modules(context: Context) -> tuple[str, ...]:
    """One of them may bring the program that starts it."""
    return tuple(dict.fromkeys([*context.profile.jobs.modules, *context.answers.items("modules")]))


def needs(context: Context) -> tuple[str, ...]:
    """The images that labstrap makes, of which the container may be one."""
    return tuple(f"containers.image.{name}" for name in context.profile.images) if is_wanted(context) else ()


def identity(context: Context) -> str:
    """It changes when the container does."""
    images = context.profile.images
    text = context.filled(context.profile.jobs.wrap).strip()
    return repr([text, *((each.pull, each.definition) for name, each in images.items() if f"{name}.sif" in text)])
