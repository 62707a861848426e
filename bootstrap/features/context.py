"""All that a feature may know."""

from collections.abc import Collection
from dataclasses import dataclass

from bootstrap import locations
from bootstrap.facts import HostFacts, LaptopFacts
from bootstrap.profiles.answers import Answers
from bootstrap.profiles.schema import Profile
from bootstrap.resources.base import Place


@dataclass(frozen=True)
class Context:
    name: str
    answers: Answers
    laptop: LaptopFacts
    host: HostFacts
    closed_steps: Collection[str] = ()
    only_looks: bool = True

    @property
    def profile(self) -> Profile:
        return self.answers.profile

    @property
    def user(self) -> str:
        return self.answers.text("user") or self.host.user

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
