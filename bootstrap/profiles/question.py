"""A question of a profile, and the types of its answer."""

from typing import Literal

from msgspec import Struct

Answer = str | list[str]
AnswerType = Literal[
    "text",
    "choice",
    "yes_no",
    "list",
    "user",
    "host",
    "port",
    "jump",
    "fingerprint",
    "duration",
    "laptop_path",
    "remote_path",
    "group",
    "mode",
    "name",
    "version",
    "packages",
    "caches",
    "repository",
    "email",
    "url",
    "env_file",
    "module",
    "modules",
    "names",
    "source",
    "label",
    "number",
    "image",
    "registry",
    "memory",
    "time",
    "date",
    "folder_or_none",
    "system_packages",
    "channels",
]


class Section(Struct, frozen=True, kw_only=True, omit_defaults=True):
    pass


class Question(Section, frozen=True, kw_only=True):
    prompt: str = ""
    help: str = ""
    type: AnswerType = "text"
    default: Answer = ""
    choices: list[str] = []
    # "review" is offered only in the review, and "without_lab" is left to a lab profile where there is one.
    # "admin" is for `provision`, and never shown to a member.
    asked: Literal["always", "without_lab", "review", "admin"] = "always"
    when: str = ""
    required: bool = False
    # Patterns that an answer must not match, each with the explanation to give.
    mistakes: dict[str, str] = {}
    # It differs for each member, so `profile new` leaves it out.
    personal: bool = False
