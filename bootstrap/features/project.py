"""Which folder and file decide an environment: a synced folder's, the clone's, or a file on the laptop."""

import posixpath
from typing import Literal, NamedTuple

from msgspec import structs

from bootstrap.errors import Refusal
from bootstrap.facts import Choices, LaptopProject, Project
from bootstrap.features import git
from bootstrap.features.context import Context
from bootstrap.formats import diffs
from bootstrap.profiles.answers import Answers
from bootstrap.resources.python.project_source import Source

FOLDER = "projects.folder"
_IN_A_CONTAINER = "Jobs run in the lab's container, whose own Python conda would hide"
_LARGEST_SAVED = 200_000


class Files(NamedTuple):
    """Where the files lie that decide an environment, and how to read them."""

    folder: str
    choices: Choices


def synced_root(context: Context) -> str:
    """The folder of the synced projects. It lies where jobs can write."""
    variable = context.profile.jobs.submit_from
    return context.path(f"${variable}/labstrap") if variable else f"{context.work_folder}/synced"


def records_folder(context: Context) -> str:
    """Give the folder with a record of each job of `run`."""
    return f"{synced_root(context)}/.runs"


def own_folder(context: Context) -> str:
    """The project's folder, which holds its data and results; empty if there is none."""
    return f"{synced_root(context)}/{context.project}" if context.project else git.clone_path(context)


def folder(context: Context) -> str:
    """Where the member's newest code is. That is a side folder while older jobs use the project's own."""
    return own_folder(context) + context.host.newest_of(context.project).folder


def choices(answers: Answers, platform: str = "") -> Choices:
    with_conda, is_for_site = answers.changed({"python": "conda"}), answers.text("wheelhouse_only") != "no"
    against_conda = (
        rule.why for rule in answers.profile.policy if "python" in rule.when and with_conda.holds(rule.when)
    )
    is_wrapped = answers.profile.jobs.wrap and not answers.scheduler.in_pods
    return Choices(
        file=answers.text("env_file").rpartition("/./")[2],
        extras=tuple(answers.items("extras")),
        groups=tuple(answers.items("groups")),
        pixi_env=answers.text("pixi_env"),
        channels=tuple(answers.items("channels")),
        anaconda=answers.holds("anaconda_channels"),
        is_conda=answers.text("python") == "conda",
        mirror=answers.text("conda_mirror"),
        no_conda=next(against_conda, _IN_A_CONTAINER if is_wrapped else ""),
        processor="" if platform.endswith(("x86_64", "PLATFORM")) else platform.rpartition("-")[2],
        cuda=answers.text("cuda"),
        gpus=_gpus(answers),
        no_uv=answers.profile.python.no_uv if is_for_site else "",
    )


def _gpus(answers: Answers) -> Literal["", "maybe", "yes"]:
    """With no scheduler, jobs run where the environment is built."""
    if not answers.holds("scheduler"):
        return ""
    is_named = any(map(answers.text, ("gpu_type", "gpu_partition", "gpu_account")))
    return "yes" if is_named or answers.scheduler.in_pods else "maybe"


def choices_of(context: Context) -> Choices:
    return choices(context.answers, context.host.platform)


def on_host(context: Context) -> dict[str, Files]:
    """The projects whose files are facts about the host, by their own folders."""
    listed = (each for each in (context, *context.projects()) if _is_in_folder(each))
    return {own_folder(each): Files(folder(each), choices_of(each)) for each in listed}


def _is_in_folder(context: Context) -> bool:
    answers = context.answers
    name, skipped = choices(answers).file, {"git", git.CLONE} & set(answers.items("skip"))
    is_looked_for = name[:1] not in ("/", "~") and name != "none" and bool(name or context.project or not skipped)
    return bool(folder(context)) and is_looked_for


def source(context: Context) -> Source | None:
    """The source of the Python environment."""
    return any_source(context) if context.answers.holds("python") else None


def any_source(context: Context) -> Source | None:
    chosen, on_laptop = choices_of(context), None if context.project else context.laptop.project
    if _is_in_folder(context):
        seen = context.host.projects.get(own_folder(context))
        if seen and chosen.file and not (seen.file or (seen.r and seen.r.file == chosen.file)) and not on_laptop:
            where = "not in the project" if context.project else "neither in the repository nor on this laptop"
            seen = Project(file=chosen.file, problem=f"it is {where}")
        if seen is None or seen.file or (seen.r and seen.r.file == chosen.file) or not on_laptop:
            return Source(folder=folder(context), choices=chosen, project=seen, synced=context.project)
    if chosen.file in ("", "none"):
        return None
    if on_laptop is None and not context.answers.holds("python"):
        return None
    if on_laptop is None:
        raise Refusal(f"env_file: {context.answers.text('env_file')} cannot be read", next_step="Check the path.")
    return _from_laptop(context, on_laptop)


def needs(context: Context) -> tuple[str, ...]:
    return ((context.id(FOLDER) if context.project else git.CLONE),) if _is_in_folder(context) else ()


def _from_laptop(context: Context, found: LaptopProject) -> Source:
    """Its copy on the host lies deep enough for each .. in it."""
    ups = max((path.split("/").count("..") for path in (*found.project.reads, *found.project.local)), default=0)
    tail = (["up"] * ups + found.folder.strip("/").split("/"))[-ups:] if ups else []
    texts = "\n".join(found.texts.values())
    return Source(
        folder=posixpath.join(context.work_folder, "synced", f".files-{context.answers.text('env_name')}", *tail),
        choices=for_file(choices_of(context)),
        project=found.project,
        on_laptop=found.folder,
        texts=found.texts if len(texts) < _LARGEST_SAVED and diffs.mask(texts) == texts else {},
    )


def for_file(chosen: Choices) -> Choices:
    """A laptop's file is read from its own folder."""
    return structs.replace(chosen, file=posixpath.basename(chosen.file))
