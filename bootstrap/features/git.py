"""The lab's repository, and the name on the member's commits."""

import re
from collections.abc import Iterator

from bootstrap.features.context import Context
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.files.git_setting import GitSetting
from bootstrap.resources.files.repository import Repository

CLONE = "git.repository"


def clone_path(context: Context) -> str:
    """Empty if there is no repository."""
    url = context.answers.text("repo")
    name = re.split("[/:]", url.rstrip("/").removesuffix(".git").rstrip("/"))[-1].strip(".") or "project"
    named = context.answers.text("repo_folder")
    return url and (context.path(named) if named else f"{context.work_folder}/{name}")


def resources(context: Context) -> Iterator[Resource]:
    answers = context.answers
    if answers.text("repo"):
        reason = "The lab's repository"
        yield Repository(**on_host(CLONE, reason), path=clone_path(context), url=answers.text("repo"))
    for part in ("name", "email"):
        if value := answers.text(f"git_{part}"):
            yield GitSetting(
                **on_host(f"git.{part}", f"The {part} on your git commits"),
                path=context.path("~/.gitconfig"),
                key=f"user.{part}",
                value=value,
            )
