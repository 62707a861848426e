"""A virtual environment with packages in it. Packages that the member adds are no drift."""

from typing import ClassVar, Self

from bootstrap.files.edits import Item
from bootstrap.formats import quoting, requirements
from bootstrap.resources import paths
from bootstrap.resources.base import Finding, Resource, Reversal, Trace, View, edited, missing
from bootstrap.transport.queries import Ask, Query

_STATE = """cd {path} 2>/dev/null || exit 0
for sign in .labstrap-unfinished pyvenv.cfg bin/activate bin/python; do [ -e $sign ] && echo $sign; done
[ -n "$(ls -A)" ] && echo filled
python=$(readlink -f bin/python) && python=${{python##*/}} && [ -d "lib/$python" ] || case $python in
  python3.*) ;;
  *) python='python3*' ;;
esac
for lib in lib/$python; do [ -d "$lib" ] && echo "version=${{lib#lib/python}}"; done
for found in lib/$python/site-packages/*.dist-info; do [ -e "$found/RECORD" ] && echo "${{found##*/}}"; done
exit 0"""


class PythonEnv(Resource, frozen=True, kw_only=True, tag="python_env"):
    # The base interpreter; empty if the host has none that fits.
    python: str
    version: str = ""
    packages: tuple[str, ...] = ()

    role: ClassVar[str] = "python_env"

    def queries(self) -> list[Query]:
        return [self.look(), self._state()]

    def compare(self, view: View) -> Finding:
        entry, signs = view[self.look()], view[self._state()].text.split()
        if entry.kind == "unreadable":
            return paths.unreadable(entry)
        finding = self._compare_contents(view, signs)
        if finding.action and not self.python:
            wanted = f"Python {self.version or '3.8 or newer'}"
            return view.ask_admin(f"the host has no {wanted}", f"Could you install {wanted} there, with venv?")
        if finding.action and entry.absent and not entry.writable:
            return paths.cannot_write(self, view, entry)
        return finding

    def item(self, view: View) -> Item:
        return {"id": self.id, "path": self.path, "python": self.python, "packages": self.packages}

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        if view[self.look()].absent:
            return None
        return Reversal(f"packages are never uninstalled; to delete it: rm -r {quoting.sh(self.path)}")

    def signature(self) -> object:
        return self.version, self.packages

    def claims(self) -> dict[str, object]:
        # Packages add up, so two setups can share an environment.
        return {self.path: ("python_env", self.version)}

    def _compare_contents(self, view: View, signs: list[str]) -> Finding:
        with_packages = f" with {', '.join(self.packages)}" if self.packages else ""
        if view[self.look()].absent or (view[self.look()].kind == "directory" and "filled" not in signs):
            return missing(f"make a virtual environment{with_packages}")
        if ".labstrap-unfinished" in signs:
            return missing(f"finish the environment{with_packages}", detail="it is half built")
        if "pyvenv.cfg" not in signs and (view.settled is None or "filled" not in signs):
            return view.by_hand("it exists, and is not a virtual environment", f"Rename {self.shown(view)}")
        if not {"pyvenv.cfg", "bin/activate", "bin/python"} <= set(signs):
            return edited("its interpreter or activation files are gone", f"rebuild the environment{with_packages}")
        version = next((sign.removeprefix("version=") for sign in signs if sign.startswith("version=")), "")
        if self.version and version and not f"{version}.".startswith(".".join(self.version.split(".")[:2]) + "."):
            instruction = f"Delete {self.shown(view)}, or choose another name with --set env_name=NAME"
            return view.by_hand(f"it has Python {version}, wanted {self.version}", instruction)
        installed = requirements.installed_from(signs)
        unmet = {each: why for each in self.packages if (why := requirements.unmet(each, installed))}
        if unmet:
            return Finding("drift", "; ".join(unmet.values()), cause="edited", action=f"install {', '.join(unmet)}")
        return Finding("ok", f"Python {version}{with_packages}")

    def _state(self) -> Ask:
        return Ask(_STATE.format(path=quoting.sh(self.path)), touches=self.path)
