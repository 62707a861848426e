"""An environment that holds a member's packages and those of their project. What they add by hand is no drift."""

from typing import Any

from msgspec import structs

from bootstrap.facts import Project
from bootstrap.formats import requirements
from bootstrap.formats.wording import last_lines
from bootstrap.installer.inspection import BARE
from bootstrap.resources.base import Finding, View, edited, missing
from bootstrap.resources.python import inspection
from bootstrap.resources.python.inspection import Action, Inspection
from bootstrap.resources.python.prefix import UNFINISHED, Prefix, version_in
from bootstrap.resources.python.project_source import Source
from bootstrap.transport.queries import Ask, Query


def _is_empty_venv(signs: list[str]) -> bool:
    return "pyvenv.cfg" in signs and requirements.installed_from(signs).keys() <= BARE


def problem_of(source: Source | None, view: View) -> Finding | None:
    if not (source and source.project and source.project.problem):
        return None
    other = f"{source.how_to_set(view)} env_file=FILE"
    next_step = f"Correct that and run this again. Or pick another file, or 'none': {other}"
    return Finding("waiting", f"{source.project.title}: {source.project.problem}", next_step)


def stale_lock(
    source: Source | None, view: View, installed: dict[str, str], by_conda: dict[str, str] | None = None
) -> Finding | None:
    """For an environment that holds all of its lock: what the file that it was made from asks for beyond that."""
    project = source.found if source else None
    if not (project and project.lock):
        return None
    unmet = [requirements.unmet(each, installed) for each in project.requirements]
    unmet += [requirements.unmet(each, by_conda) for each in project.conda] if by_conda else []
    if not (why := next(filter(None, unmet), "")):
        return None
    origin = "its environment file" if project.uses_conda else project.file.rpartition("/")[2]
    commands = {"uv.lock": "uv lock", f"{origin}.lock": f"uv lock --script {origin}"}
    command = "conda-lock lock" if project.uses_conda else commands.get(project.lock)
    instruction = f"Run `{command}` in the project" if command else "Make it again with the tool that wrote it"
    detail = f"{project.lock} is older than {origin}: {why}"
    if source and source.synced:
        return Finding("waiting", detail, f"{instruction} on your laptop, then run there: labstrap sync {view.setup}")
    return view.by_hand(detail, f"{instruction}, and bring the new lock file to the host")


class Environment(Prefix, frozen=True, kw_only=True):
    source: Source | None = None
    # The first release saved only these of its project: a file's name, its place in the clone, its text on the laptop.
    env_file: str = ""
    in_clone: str = ""
    env_text: str | None = None

    @property
    def project(self) -> Project | None:
        return self.source.found if self.source else None

    def queries(self) -> list[Query]:
        return [*super().queries(), self.inspecting(), *(self.source.queries() if self.source else [])]

    def inspecting(self, action: Action = "look") -> Ask:
        return inspection.ask(self.path, self.loaded_modules(), action, self.roots())

    def test_in_job(self) -> str:
        """The shell by which a job proves its packages; empty if it has none."""
        return inspection.command("python", "test", self.roots()) if self.roots() or self.project else ""

    def verification(self) -> str:
        """The script that reads every installed file."""
        return self.inspecting("verify").script

    def read_verification(self, said: str) -> dict[str, str]:
        seen = inspection.parse(said)
        return seen.faults if seen else {":its Python": "could not verify it"}

    def loaded_modules(self) -> tuple[str, ...]:
        """Those without which its Python may not start."""
        return ()

    def needed(self) -> dict[str, list[str]]:
        """The requirements that can be judged, by who installs them."""
        project = self.project or Project()
        return {
            "conda": [*project.conda],
            "pip": [*(each.rpartition("::")[2] for each in self.packages), *project.requirements],
        }

    def roots(self) -> list[str]:
        """The keys of the packages that were asked for by name."""
        named = [f"{by}:{requirements.name_of(each)}" for by, listed in self.needed().items() for each in listed]
        return list(dict.fromkeys([*named, *(self.project.roots if self.project else ())]))

    def provided(self, view: View) -> dict[str, str]:
        """Packages that it sees without holding them."""
        return {}

    def contents(self) -> str:
        wanted = [*self.packages, *filter(None, [self.source.described() if self.source else ""])]
        return (f" with {', '.join(wanted)}" if wanted else "") + (self.source.notes() if self.source else "")

    def is_built(self, view: View) -> bool:
        return "bin/python" in self.signs(view)

    def is_ready_to_apply(self, view: View) -> bool:
        return self.source is None or self.source.is_at_hand(view)

    def common_keys(self, view: View) -> dict[str, Any]:
        keys = super().common_keys(view) | (self.source.step(view) if self.source else {})
        keys |= {"roots": self.roots(), "deep": bool(view.proved_faults.get(self.id))}
        keys |= {"displace": "yes"} if self._is_another_kind(self.signs(view)) else {}
        return {key: value for key, value in keys.items() if value}

    def signature(self) -> object:
        return super().signature(), self.project.stamp if self.project else ""

    def compare_contents(self, view: View, signs: list[str]) -> Finding:
        if problem := problem_of(self.source, view):
            return problem
        if self.source and self.project and self._is_another_kind(signs):
            return self._in_place_of_another(view, self.source, signs)
        finding, version = super().compare_contents(view, signs), version_in(signs)
        if finding.status != "ok":
            return finding
        if (
            self.project
            and not self.project.uses_conda
            and not requirements.allows_python(self.project.python, version)
        ):
            return self.wrong_version(view, version, f"{self.project.python} by {self.project.file}")
        said = view[self.inspecting()].text
        if inspection.is_too_old(said):
            return Finding("warning", "its Python is older than 3.6, so its packages cannot be looked at")
        if (seen := inspection.parse(said)) is None:
            last_words = "".join(f": {line}" for line in last_lines(said, 1))
            return edited(f"its Python does not start{last_words}", f"rebuild {self.noun}{self.contents()}")
        return self._compare_packages(view, signs, seen) or structs.replace(finding, detail=self._detail(finding))

    def wrong_version(self, view: View, version: str, wanted: str) -> Finding:
        if self.project and _is_empty_venv(self.signs(view)):
            return edited(f"it has Python {version}, wanted {wanted}", f"make the empty one anew{self.contents()}")
        if self.source and self.source.synced:
            instruction = f"Delete {self.shown(view)}, noting first what you have installed there by hand"
            return view.by_hand(f"it has Python {version}, wanted {wanted}", instruction)
        return super().wrong_version(view, version, wanted)

    def _detail(self, finding: Finding) -> str:
        detail, line_break, notes = finding.detail.partition("\n")
        if (
            self.source
            and self.source.project
            and not (self.project or self.source.project.r or self.source.project.unused)
        ):
            detail += "; its project has no file that lists packages"
        return detail + line_break + notes

    def _compare_packages(self, view: View, signs: list[str], seen: Inspection) -> Finding | None:
        project = self.project
        if project and f"env-file={project.stamp}" not in signs:
            action = f"install{self.contents().removeprefix(' with')}"
            is_new = not any(sign.startswith("env-file=") for sign in signs)
            detail = f"{project.title} {'has not been installed' if is_new else 'has changed'}"
            return Finding("drift", detail, cause="profile_changed", action=action)
        installed = {"conda": seen.versions("conda"), "pip": self.provided(view) | seen.versions("pip")}
        unmet = {
            each: why
            for by, listed in self.needed().items()
            for each in listed
            if (why := requirements.unmet(each, installed[by]))
        }
        faults = seen.faults | view.proved_faults.get(self.id, {})
        if not faults and (finding := stale_lock(self.source, view, installed["pip"], installed["conda"])):
            return finding
        if unmet:
            return Finding("drift", "; ".join(unmet.values()), cause="edited", action=f"install {', '.join(unmet)}")
        if faults:
            names = ", ".join(key.partition(":")[2] for key in faults)
            return Finding("drift", inspection.described(faults), cause="edited", action=f"install {names} again")
        if seen.sees_user_site:
            return missing("hide ~/.local from it", detail="it imports the packages in ~/.local before its own")
        if seen.lost_links:
            return missing("link it into the project again", detail=f"{self.shown(view, seen.lost_links[0])} is gone")
        return None

    def _is_another_kind(self, signs: list[str]) -> bool:
        """The project's files ask for another tool than the one that made it."""
        if not self.project or (UNFINISHED in signs and "bin/python" not in signs):
            return False
        is_pixis = "conda-meta/pixi_env_prefix" in signs
        made_by = "pyvenv.cfg" if "pyvenv.cfg" in signs else "conda-meta" if "conda-meta" in signs else self.mark
        return made_by != self.mark or (is_pixis != (self.project.format == "pixi") and "bin/python" in signs)

    def _in_place_of_another(self, view: View, source: Source, signs: list[str]) -> Finding:
        assert source.project
        detail = f"{source.project.title} needs {self.noun}, and this is another kind"
        if _is_empty_venv(signs):
            return edited(detail, f"rename the empty one to *.displaced, and make {self.noun}{self.contents()}")
        second = (
            f"Delete {self.shown(view)}" if source.synced else f"For a second one: {view.again} --set env_name=NAME"
        )
        keep = f"To go on with this one, pick a file that fits it, or 'none': {source.how_to_set(view)} env_file=FILE"
        return Finding("waiting", f"{detail}, which is kept with all that it holds", f"{second}\n{keep}")
