"""What all that has an interpreter of its own shares: environments, conda itself, and a private Python."""

from typing import Any, ClassVar, Self

from msgspec import field

from bootstrap.formats import quoting
from bootstrap.resources.base import Finding, Resource, Reversal, Trace, View, edited, missing
from bootstrap.resources.files import built, ownership, paths
from bootstrap.resources.python.project_source import SHELL
from bootstrap.resources.storage.space import Space
from bootstrap.transport.queries import Ask, Query

UNFINISHED = ".labstrap-unfinished"


def state_of(path: str) -> Ask:
    return SHELL.ask("prefix_state", path, touches=path)


def version_in(signs: list[str]) -> str:
    return next((sign.removeprefix("version=") for sign in signs if sign.startswith("version=")), "")


class Prefix(Resource, frozen=True, kw_only=True):
    version: str = ""
    packages: tuple[str, ...] = ()
    space: Space = field(default=Space(), name="ground")

    usual_route = "build"
    noun: ClassVar[str]
    # What marks a folder as one.
    mark: ClassVar[str]

    def queries(self) -> list[Query]:
        return [self.look(), state_of(self.path), *self.space.queries(self.path)]

    def compare(self, view: View) -> Finding:
        entry = view[self.look()]
        if finding := ownership.taken_by_root(self, view, entry, self.path):
            return finding
        finding = built.unusable(self, view, "directory", self.rights_of_others()) or self.compare_contents(
            view, self.signs(view)
        )
        if not finding.action:
            return finding
        if entry.absent and not entry.writable:
            return paths.cannot_write(self, view, entry)
        return self.lack(view) or self.space.obstacle(view, self.path) or finding

    def signs(self, view: View) -> list[str]:
        return view[state_of(self.path)].text.split()

    def lack(self, view: View) -> Finding | None:
        """What the host lacks for building it."""
        return None

    def parts(self) -> tuple[str, ...]:
        """What a whole one has, beside its mark."""
        return ("bin/python",)

    def rights_of_others(self) -> int:
        return 0

    def contents(self) -> str:
        return f" with {', '.join(self.packages)}" if self.packages else ""

    def common_keys(self, view: View) -> dict[str, Any]:
        return {"id": self.id, "path": self.path, **built.displacing(self, view, "directory")}

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        if view[self.look()].absent:
            return None
        return Reversal(f"packages are never uninstalled; to delete it: rm -r {quoting.sh(self.path)}")

    def signature(self) -> object:
        return self.noun, self.version, self.packages

    def claims(self) -> dict[str, object]:
        # Packages add up, so two setups can share an environment.
        return {self.path: (self.noun, self.version)}

    def compare_contents(self, view: View, signs: list[str]) -> Finding:
        contents, version = self.contents(), version_in(signs)
        if view[self.look()].absent or (view[self.look()].kind == "directory" and "filled" not in signs):
            return missing(f"make {self.noun}{contents}")
        if UNFINISHED in signs:
            return missing(f"finish {self.noun}{contents}", detail="it is half built")
        if self.mark not in signs and (not isinstance(view.settled, type(self)) or "filled" not in signs):
            return view.by_hand(
                f"it exists, and is not {self.noun}", f"Rename {self.shown(view)}, or choose another env_name"
            )
        if not {self.mark, *self.parts()} <= set(signs):
            return edited("its interpreter or another part of it is gone", f"rebuild {self.noun}{contents}")
        if self.version and version and not f"{version}.".startswith(".".join(self.version.split(".")[:2]) + "."):
            return self.wrong_version(view, version, self.version)
        return Finding("ok", f"Python {version}{contents}" if version else contents.removeprefix(" with "))

    def wrong_version(self, view: View, version: str, wanted: str) -> Finding:
        instruction = f"Delete {self.shown(view)}, or choose another name with --set env_name=NAME"
        return view.by_hand(f"it has Python {version}, wanted {wanted}", instruction)
