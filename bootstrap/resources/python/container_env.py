"""A virtual environment on top of the lab's container, whose Python starts only in there."""

from typing import Self

from bootstrap.formats import quoting
from bootstrap.resources.base import Reversal, Route, Trace, View
from bootstrap.resources.python.pod_env import PodEnv


class ContainerEnv(PodEnv, frozen=True, kw_only=True, tag="container_env"):
    """As with a pod's, a check uses only the shell. `launch` is the words that start the container's Python."""

    @property
    def route(self) -> Route:
        return "build"

    def building(self) -> str:
        return "make a virtual environment on top of the container's Python"

    def whereabouts(self) -> str:
        return "a virtual environment in the container"

    def renaming(self) -> str:
        return f"Rename {self.path}"

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        return Reversal(f"packages are never uninstalled; to delete it: rm -r {quoting.sh(self.path)}")
