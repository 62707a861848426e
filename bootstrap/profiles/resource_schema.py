"""The shape of one of a profile's resources, a member's or a machine's."""

from typing import Literal

from msgspec import field

from bootstrap.profiles.question import Section

PATH_KINDS = ("directory", "file", "link", "block", "line")
RESOURCE_KINDS = (*PATH_KINDS, "run")


class LabResource(Section, frozen=True, kw_only=True):
    directory: str = ""
    file: str = ""
    link: str = ""
    block: str = ""
    line: str = ""
    run: str = ""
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
    match: str = ""
    creates: str = ""
    check: str = ""
    folder: str = field(default="", name="in")
    undo: str = ""
    in_job: bool = False
    template: bool = True
    # Whether the profile's further `hosts` get it too. By default, they get what is written in the member's home.
    every_host: bool | None = None

    @property
    def kind(self) -> str:
        return next(kind for kind in RESOURCE_KINDS if getattr(self, kind))

    @property
    def subject(self) -> str:
        """What tells it from others of its kind. A command is known by its proof, so that its text may change."""
        if self.run:
            return self.creates.strip() or " ".join(self.check.split())
        return f"{self.line.strip()} {self.match}" if self.line else str(getattr(self, self.kind))

    @property
    def is_written_in_home(self) -> bool:
        """Tell whether it lies in the member's home, and needs nothing else of a host, as a link or a command may."""
        return self.kind not in ("link", "run") and self.subject.strip().startswith("~/")
