"""What virtual and conda environments share. Packages that the member adds are no drift."""

from typing import ClassVar, Self

from bootstrap.files.disk import digest
from bootstrap.formats import env_files, quoting, requirements, text
from bootstrap.formats.env_files import EnvFile
from bootstrap.resources import built, ownership, paths
from bootstrap.resources.base import Finding, Resource, Reversal, Trace, View, edited, missing
from bootstrap.resources.ground import Ground
from bootstrap.transport.queries import Ask, Look, Query

UNFINISHED = ".labstrap-unfinished"
_STATE = """cd {path} 2>/dev/null || exit 0
for sign in .labstrap-unfinished pyvenv.cfg conda-meta bin/activate bin/python bin/conda; do
  [ -e $sign ] && echo $sign
done
[ -n "$(ls -A)" ] && echo filled
[ -f .labstrap-env-file ] && echo "env-file=$(cat .labstrap-env-file)"
python=$(readlink -f bin/python) && python=${{python##*/}} && [ -d "lib/$python" ] || case $python in
  python3.*) ;;
  *) python='python3*' ;;
esac
for lib in lib/$python; do [ -d "$lib" ] && [ ! -L "$lib" ] && echo "version=${{lib#lib/python}}"; done
for found in lib/$python/site-packages/*.dist-info; do [ -e "$found/RECORD" ] && echo "${{found##*/}}"; done
for found in conda-meta/*.json; do echo "$found"; done
exit 0"""


def state_of(path: str) -> Ask:
    return Ask(_STATE.format(path=quoting.sh(path)), touches=path)


class Environment(Resource, frozen=True, kw_only=True):
    version: str = ""
    packages: tuple[str, ...] = ()
    # The name of a requirements.txt or environment.yml; where it would be in the clone; its content on the laptop.
    env_file: str = ""
    in_clone: str = ""
    env_text: str | None = None
    ground: Ground = Ground()

    noun: ClassVar[str]
    # What marks a folder as one.
    mark: ClassVar[str]

    def queries(self) -> list[Query]:
        in_clone = [Look(self.in_clone, read=True)] if self.in_clone else []
        return [self.look(), state_of(self.path), *self.ground.queries(self.path), *in_clone]

    def compare(self, view: View) -> Finding:
        entry = view[self.look()]
        if finding := ownership.taken_by_root(self, view, entry, self.path):
            return finding
        try:
            listed = self.listed(view)
        except ValueError as error:
            return view.by_hand(f"{self.env_file}: {error}", "Correct that")
        finding = built.unusable(self, view, "directory", self.rights_of_others()) or self._compare_contents(
            view, view[state_of(self.path)].text.split(), listed
        )
        if not finding.action:
            return finding
        if entry.absent and not entry.writable:
            return paths.cannot_write(self, view, entry)
        return self.lack(view) or self.ground.obstacle(view, self.path) or finding

    def lack(self, view: View) -> Finding | None:
        """What the host lacks for building it."""
        return None

    def parts(self) -> tuple[str, ...]:
        """What a whole one has, beside its mark."""
        return ("bin/python",)

    def rights_of_others(self) -> int:
        return 0

    def provided(self, view: View) -> dict[str, str]:
        """Packages that it sees without holding them."""
        return {}

    def listed(self, view: View) -> EnvFile | None:
        """None if there is no env_file, or the clone that should hold it is yet to be made."""
        entry = view[Look(self.in_clone, read=True)] if self.in_clone else None
        if entry and entry.kind == "file":
            return env_files.parse(self.env_file, text.decode(entry.content))
        if self.env_file and self.env_text is not None and not self.awaits_clone(view):
            return env_files.parse(self.env_file, self.env_text)
        if self.env_file and not self.awaits_clone(view):
            raise ValueError(f"it is {'neither in the repository nor' if self.in_clone else 'not'} on this laptop")
        return None

    def awaits_clone(self, view: View) -> bool:
        if not self.in_clone:
            return False
        entry, clone = view[Look(self.in_clone, read=True)], self.in_clone.removesuffix(self.env_file)
        return not view.host.known or (entry.absent and not f"{entry.anchor}/".startswith(clone))

    def is_ready_to_apply(self, view: View) -> bool:
        return not self.awaits_clone(view)

    def common_keys(self, view: View) -> dict[str, str]:
        """For the role. With an env_file: what pip reads, where its relative paths start, and what to stamp."""
        keys = {"id": self.id, "path": self.path, **built.displacing(self, view, "directory")}
        if listed := self.listed(view):
            keys |= {"requirements": listed.pip, "folder": self.in_clone.rpartition("/")[0], "stamp": _stamp(listed)}
        return keys

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        if view[self.look()].absent:
            return None
        return Reversal(f"packages are never uninstalled; to delete it: rm -r {quoting.sh(self.path)}")

    def signature(self) -> object:
        return self.noun, self.version, self.packages, self.env_file, self.env_text

    def claims(self) -> dict[str, object]:
        # Packages add up, so two setups can share an environment.
        return {self.path: (self.noun, self.version)}

    def _compare_contents(self, view: View, signs: list[str], listed: EnvFile | None) -> Finding:
        wanted = [*self.packages, *([f"the packages of {self.env_file}"] if self.env_file else [])]
        contents = f" with {', '.join(wanted)}" if wanted else ""
        if listed and listed.ignored_channels:
            contents += f" (from {env_files.CHANNEL}, not from {', '.join(listed.ignored_channels)})"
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
        version = next((sign.removeprefix("version=") for sign in signs if sign.startswith("version=")), "")
        if self.version and version and not f"{version}.".startswith(".".join(self.version.split(".")[:2]) + "."):
            instruction = f"Delete {self.shown(view)}, or choose another name with --set env_name=NAME"
            return view.by_hand(f"it has Python {version}, wanted {self.version}", instruction)
        installed = self.provided(view) | requirements.installed_from(signs)
        needed = [*self.packages, *(listed.checkable() if listed else [])]
        if unmet := {each: why for each in needed if (why := requirements.unmet(each, installed))}:
            return Finding("drift", "; ".join(unmet.values()), cause="edited", action=f"install {', '.join(unmet)}")
        if listed and f"env-file={_stamp(listed)}" not in signs:
            action = f"install what {self.env_file} lists"
            return Finding("drift", f"{self.env_file} has changed", cause="profile_changed", action=action)
        return Finding("ok", f"Python {version}{contents}")


def _stamp(listed: EnvFile) -> str:
    return digest(repr((listed.conda, listed.pip)).encode())[:16]
