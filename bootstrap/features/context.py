"""All that a feature may know."""

import datetime
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from msgspec import Struct

from bootstrap import locations
from bootstrap.errors import Refusal
from bootstrap.facts import HostFacts, LaptopFacts
from bootstrap.features.throwaway import Throwaway
from bootstrap.formats import templates, variables
from bootstrap.formats.member import Member
from bootstrap.profiles.answers import Answers, Layer
from bootstrap.profiles.schema import Profile
from bootstrap.resources.base import Commands, Place
from bootstrap.resources.machine.roster_record import Applied


class Synced(Struct, frozen=True):
    """A project that `sync` has sent: its folder on the laptop, and the answers that it has of its own."""

    folder: str
    answers: Layer = {}


@dataclass(frozen=True)
class Lab:
    """Whom a machine is made ready for."""

    members: Sequence[Member]
    # The ids that are decided. The others wait for a look at the share.
    uids: Mapping[str, int]
    gids: Mapping[str, int]
    has_roster: bool
    today: datetime.date
    # Who runs labstrap, and up to when they know the machine's record of rosters.
    admin: str = ""
    agreed: str = ""
    revoked_elsewhere: dict[str, dict[str, Applied]] = field(default_factory=dict)
    # The whole roster's hash; and who is shut out of this machine, only because they belong on others.
    roster: str = ""
    elsewhere: Collection[str] = ()
    # The machine's groups of hosts, and what was read of the files that the profile refers to.
    groups: Sequence[str] = ()
    attachments: Mapping[str, str] = field(default_factory=dict)
    # What Ansible calls the machine.
    inventory_name: str = ""
    # Whether it is the first of the machines that this command looks at.
    is_first: bool = True
    # What the admin has allowed for this run.
    may_renumber: bool = False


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
    synced: Mapping[str, Synced] = field(default_factory=dict)
    # The synced project that it is about; empty for the setup itself.
    project: str = ""
    # Whether this laptop knows of a token on the host.
    has_secrets: bool = False
    # The stamps of the profile's commands that the member has confirmed.
    confirmed: Collection[str] = ()
    # For one of a profile's further `hosts`, the name of the first host's setup.
    parent: str = ""
    # Whether nothing on the host has been set up yet.
    is_new: bool = False
    # Whether a run has signed in to a Kubernetes cluster, so that its login plugin will hardly open a browser again.
    is_signed_in: bool = False
    # Set in a rehearsal.
    throwaway: Throwaway | None = None

    def of_project(self, name: str) -> "Context":
        """A project has the setup's answers, but for those that speak of the setup's own environment."""
        own: Layer = dict.fromkeys(("repo", "packages", "env_file", "extras", "groups", "pixi_env"), "")
        answers = self.answers.changed(own | self.synced[name].answers | {"env_name": name})
        return replace(self, answers=answers, project=name)

    def projects(self) -> list["Context"]:
        return [self.of_project(name) for name in self.synced]

    def id(self, usual: str) -> str:
        """The id of a resource that each project has for itself."""
        return f"projects.{self.project}.{usual.partition('.')[2]}" if self.project else usual

    @property
    def is_further(self) -> bool:
        return bool(self.parent)

    @property
    def has_parents_home(self) -> bool:
        """Whether this is a further host with the same home as the first, whose setup has left its record there."""
        return self.is_further and any(name.endswith(f".{self.parent}.json") for name in self.host.laptops)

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
        """Empty where logins are by password alone."""
        return self.path(self.answers.text("key"), "laptop") if self.answers.holds("key") else ""

    @property
    def member_folder(self) -> str:
        """HOMES/USER; empty if the lab has no share."""
        homes = self.answers.text("homes")
        return self.path(f"{homes.rstrip('/')}/{self.user}") if homes else ""

    @property
    def work_folder(self) -> str:
        return self.member_folder or self.host.home

    def path(self, path: str, place: Place = "remote") -> str:
        if place == "remote" and "$" in path:
            path = variables.expand(path, self.host.variables)
            # With a variable that the host lacks, it is only looked at.
            path = f"/{path}" if variables.starts_with_one(path) and self.host.known else path
        if place == "laptop":
            return locations.expand(path, self.laptop.home)
        path = locations.expand(path, self.host.home)
        return self.throwaway.moved(path) if self.throwaway else path

    def unfinished(self) -> Refusal:
        return Refusal("the setup is not finished", next_step=f"First run: {self.again}")

    def filled(self, text: str) -> str:
        return templates.render(text, self.placeholders())

    def has_confirmed(self, commands: Commands | None) -> bool:
        return commands is None or commands.stamp in self.confirmed

    def placeholders(self) -> dict[str, str]:
        return self.answers.as_texts() | {"name": self.name, "user": self.user}
