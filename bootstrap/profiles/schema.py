"""The shape of a site or lab profile. docs/profiles.md describes each key."""

from typing import Literal

from msgspec import Struct

FORMAT = 1
RESOURCE_KINDS = ("directory", "file", "link", "block")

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
    asked: Literal["always", "without_lab", "review"] = "always"
    when: str = ""
    required: bool = False
    # Patterns that an answer must not match, each with the explanation to give.
    mistakes: dict[str, str] = {}


class Help(Section, frozen=True, kw_only=True):
    admin: str = "your lab's admin"
    desk: str = ""
    network: str = ""


class Rule(Section, frozen=True, kw_only=True):
    """Answers that the site forbids."""

    when: str = ""
    why: str = ""


class Guidance(Section, frozen=True, kw_only=True):
    """What a person does elsewhere, shown by `labstrap sites` and when a login fails for one of `after`."""

    title: str = ""
    hosts: str = "*"
    after: list[str] = []
    steps: list[str] = []


class LabResource(Section, frozen=True, kw_only=True):
    directory: str = ""
    file: str = ""
    link: str = ""
    block: str = ""
    id: str = ""
    place: Literal["laptop", "remote"] = "remote"
    reason: str = ""
    when: str = ""
    mode: str = ""
    group: str = ""
    content: str | None = None
    to: str = ""
    at: Literal["top", "end"] = "end"
    comment: str = "#"
    template: bool = True

    @property
    def kind(self) -> str:
        return next(kind for kind in RESOURCE_KINDS if getattr(self, kind))


class Profile(Section, frozen=True, kw_only=True):
    format: int = FORMAT
    name: str = ""
    extends: str = ""
    title: str = ""
    description: str = ""
    checked: str = ""
    sources: list[str] = []
    help: Help = Help()
    # Host names that mean labstrap was started on the site instead of on a laptop.
    markers: list[str] = []
    host_keys: dict[str, list[str]] = {}
    policy: list[Rule] = []
    guidance: list[Guidance] = []
    questions: dict[str, Question] = {}
    answers: dict[str, Answer] = {}
    resources: list[LabResource] = []


class Pinned(Struct, frozen=True, kw_only=True):
    """A profile merged with all that it extends, as a setup keeps it."""

    profile: Profile
    site: str
    # A site's name, an absolute path or a URL.
    source: str
    # The hash of each of the lab's own files, by path or URL.
    hashes: dict[str, str] = {}
    # The file and line of each value, by its dotted key.
    origins: dict[str, str] = {}

    @property
    def has_lab(self) -> bool:
        return bool(self.hashes)
