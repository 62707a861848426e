"""Where a rehearsal puts what a first day would put in the member's own places."""

from dataclasses import dataclass, field

from bootstrap import locations

PREFIX = ".labstrap-test-"


@dataclass
class Throwaway:
    """A hidden folder in each place of the tester's, such as their home, their folder on a share, and their scratch.

    So each thing lies on the storage, and under the rules, that a new member would meet.
    """

    # The name of each such folder.
    name: str
    user: str
    real_home: str
    # The folders that paths have been moved to so far.
    roots: set[str] = field(default_factory=set)

    @property
    def home(self) -> str:
        return f"{self.real_home}/{self.name}"

    def moved(self, path: str) -> str:
        """Give what stands in for a path. One that is not the tester's own stays as it is."""
        # Such as ~/projects/LAB/USER, which leads through a link that the site has put in every real home.
        if locations.lies_in(path, self.home) and self.user in path.removeprefix(self.home).split("/"):
            path = self.real_home + path.removeprefix(self.home)
        parts = path.split("/")
        if self.name in parts:
            return path
        depths = [depth for depth, part in enumerate(parts, 1) if part == self.user]
        depths += [self.real_home.count("/") + 1] if locations.lies_in(path, self.real_home) else []
        if not depths:
            return path
        root = "/".join([*parts[: max(depths)], self.name])
        self.roots.add(root)
        return "/".join([root, *parts[max(depths) :]])

    def as_for_a_member(self, text: str) -> str:
        """Take the hidden folders out of a message."""
        return text.replace(f"/{self.name}", "")
