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
    "known_keys",
    "duration",
    "laptop_path",
    "remote_path",
    "group",
    "mode",
    "name",
    "version",
    "cuda",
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
    "quantity",
    "time",
    "date",
    "folder_or_none",
    "system_packages",
    "channels",
    "partitions",
]
# What a first login finds out about a host.
Topic = Literal[
    "accounts", "partitions", "gpu_partitions", "gpu_models", "modules", "groups", "shares", "labs", "workspaces"
]


class Section(Struct, frozen=True, kw_only=True, omit_defaults=True):
    pass


class Question(Section, frozen=True, kw_only=True):
    prompt: str = ""
    help: str = ""
    type: AnswerType = "text"
    default: Answer = ""
    choices: list[str] = []
    # What is shown for a choice.
    titles: dict[str, str] = {}
    # "review" is offered only in the review, and "without_lab" is left to a lab profile where there is one.
    # "lab" is asked by `profile new`, and otherwise as "review". "admin" is for `provision`, and no member sees it.
    asked: Literal["always", "without_lab", "lab", "review", "admin"] = "always"
    # The question and its help as `profile new` puts them to the admin.
    lab_prompt: str = ""
    lab_help: str = ""
    # What the login finds of this is offered as choices. If that is nothing, only a required question is asked.
    offers: Topic | None = None
    when: str = ""
    required: bool = False
    # Patterns that an answer must not match, each with the explanation to give.
    mistakes: dict[str, str] = {}
    # It differs for each member, so `profile new` leaves it out.
    personal: bool = False
