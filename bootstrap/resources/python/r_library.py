"""An R library that holds the packages of a project's renv.lock. What a member adds by hand is no drift."""

import posixpath
import re
from typing import ClassVar

from bootstrap.formats.wording import last_lines
from bootstrap.resources.base import Finding, View, edited, missing, role_item
from bootstrap.resources.python import inspection
from bootstrap.resources.python.environment import Environment, problem_of
from bootstrap.resources.python.inspection import Action
from bootstrap.resources.python.prefix import UNFINISHED, Prefix
from bootstrap.resources.python.r_runtime import RRuntime
from bootstrap.transport.queries import Ask, Query
from bootstrap.writer import Item


class RLibrary(Environment, frozen=True, kw_only=True, tag="r_library"):
    runtime: RRuntime
    mirror: str = ""
    # Why there is no R for it; empty if there is one.
    no_r: str = ""

    role = "r_library"
    noun: ClassVar[str] = "an R library"
    mark: ClassVar[str] = ".labstrap-r"

    def queries(self) -> list[Query]:
        """Its lock is among the facts, and the build needs no text of it."""
        of_source = self.source.queries() if self.source else []
        return [each for each in super().queries() if each not in of_source]

    def is_ready_to_apply(self, view: View) -> bool:
        return True

    def inspecting(self, action: Action = "look") -> Ask:
        looks = {"prove": self.runtime.prove, "verify": self.runtime.verify}
        return looks.get(action, self.runtime.look)(self.path)

    def test_in_job(self) -> str:
        return self.runtime.test(self.path)

    def is_built(self, view: View) -> bool:
        return self.mark in self.signs(view)

    def lack(self, view: View) -> Finding | None:
        if not (self.no_r and self.source):
            return None
        next_step = f"Find the site's R with `module spider r`, then run: {self.source.how_to_set(view)} modules=NAME"
        return Finding("waiting", f"no module among the answers brings R. {self.no_r}", next_step)

    def item(self, view: View) -> Item:
        assert self.source
        runtime, keys = self.runtime, Prefix.common_keys(self, view)
        seen = inspection.parse(view[self.inspecting()].text)
        faults = (seen.faults if seen else {}) | view.proved_faults.get(self.id, {})
        keys |= self.source.location() | {"r_base": runtime.base, "modules": runtime.modules, "inside": runtime.inside}
        keys |= {"r_mirror": self.mirror, "damaged": [key.partition(":")[2] for key in faults]}
        return role_item({key: value for key, value in keys.items() if value})

    def compare_contents(self, view: View, signs: list[str]) -> Finding:
        assert self.project
        contents, said = self.contents(), view[self.inspecting()].text
        if problem := problem_of(self.source, view):
            return problem
        if "filled" not in signs or UNFINISHED in signs:
            detail = "it is half built" if UNFINISHED in signs else "it is missing"
            return missing(f"make {self.noun}{contents}", detail=detail)
        if self.mark not in signs and view.settled is None:
            return view.by_hand(f"it exists, and is not {self.noun}", f"Rename {self.shown(view)}")
        if self.mark not in signs or (seen := inspection.parse(said)) is None:
            return edited("its record of its packages is gone", f"restore {self.noun}{contents}")
        built, version = ("".join(re.findall(rf"(?m)^labstrap-r {key} (.*)", said)) for key in ("built", "version"))
        if not self.runtime.inside:
            now = re.search(r"labstrap-r=((\d+\.\d+)\S*) (.*)", said)
            if not now:
                last_words = "".join(f": {line}" for line in last_lines(re.sub("labstrap-r .*", "", said), 1))
                return edited(f"its R does not start{last_words}", f"restore {self.noun}{contents}")
            if f"{now[2]} {now[3]}" != built or self._has_other_commands(built, signs):
                return edited("it was made by another R", "install its packages again")
        if f"env-file={self.project.stamp}" not in signs:
            action = f"install{contents.removeprefix(' with')}"
            return Finding("drift", f"{self.project.title} has changed", cause="profile_changed", action=action)
        if faults := seen.faults | view.proved_faults.get(self.id, {}):
            names = ", ".join(key.partition(":")[2] for key in faults)
            return Finding("drift", inspection.described(faults), cause="edited", action=f"install {names} again")
        if version.split(".")[:2] != self.project.r_version.split(".")[:2]:
            detail = f"R {version}{contents}\nThe lock was made with R {self.project.r_version}"
            return Finding("warning", detail, "If results must be the same, use that version of R.")
        return Finding("ok", f"R {version}{contents}")

    def _has_other_commands(self, built: str, signs: list[str]) -> bool:
        """Its own commands start the R that made it, whichever is wanted now."""
        base = posixpath.basename(self.runtime.base)
        return f"/{base}/" not in built if base else "bin/Rscript" in signs
