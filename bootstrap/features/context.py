"""All that a feature may know."""

import datetime
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from bootstrap import locations
from bootstrap.facts import HostFacts, LaptopFacts
from bootstrap.formats.member import Member
from bootstrap.profiles.answers import Answers
from bootstrap.profiles.schema import Profile
from bootstrap.resources.base import Place


@dataclass(frozen=True)
class Lab:
    """Whom a machine is made ready for."""

    members: Sequence[Member]
    # The ids that are decided. The others wait for a look at the share.
    uids: Mapping[str, int]
    gids: Mapping[str, int]
    has_roster: bool
    today: datetime.date


@dataclass(frozen=True)
class Context:
    name: str
    answers: Answers
    laptop: LaptopFacts
    host: HostFacts
    closed_steps: Collection[str] = ()
    only_looks: bool = True
    # Set for an admin's machine.
    lab: Lab | None = None

    @property
    def again(self) -> str:
        return f"labstrap {'provision' if self.lab else 'setup'} {self.name}"

    @property
    def profile(self) -> Profile:
        return self.answers.profile

    @property
    def user(self) -> str:
        return self.answers.text("user") or self.host.user

    @property
    def key_path(self) -> str:
        return self.path(self.answers.text("key"), "laptop")

    @property
    def member_folder(self) -> str:
        """HOMES/USER; empty if the lab has no share."""
        homes = self.answers.text("homes")
        return self.path(f"{homes.rstrip('/')}/{self.user}") if homes else ""

    @property
    def work_folder(self) -> str:
        return self.member_folder or self.host.home

    def path(self, path: str, place: Place = "remote") -> str:
        return locations.expand(path, self.laptop.home if place == "laptop" else self.host.home)

    def placeholders(self) -> dict[str, str]:
        return self.answers.as_texts() | {"name": self.name, "user": self.user}
