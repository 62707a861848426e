"""A virtual environment."""

from typing import ClassVar

from bootstrap.formats import requirements
from bootstrap.resources.base import Finding, View, role_item
from bootstrap.resources.python.environment import Environment
from bootstrap.transport.login_shell import in_login_shell, loading
from bootstrap.transport.queries import Ask, Query
from bootstrap.writer import Item

# pip does not install what a module such as scipy-stack provides.
_FROM_MODULES = """IFS=:
for folder in $PYTHONPATH; do ls "$folder"; done
for prefix in $EBPYTHONPREFIXES; do ls "$prefix"/lib/python{version}*/site-packages; done"""


class PythonEnv(Environment, frozen=True, kw_only=True, tag="python_env"):
    # The base interpreter; empty if the host has none that fits.
    python: str
    modules: tuple[str, ...] = ()
    tool: str = "venv"
    # With a command that looks packages up in the site's wheelhouse, pip uses no index.
    wheel_lookup: str = ""
    # The wheel to fetch if the host has no uv.
    uv: str = ""
    uv_sha256: str = ""

    role = "python_env"
    noun: ClassVar[str] = "a virtual environment"
    mark: ClassVar[str] = "pyvenv.cfg"

    def parts(self) -> tuple[str, ...]:
        return "bin/activate", "bin/python"

    def loaded_modules(self) -> tuple[str, ...]:
        return self.modules

    def queries(self) -> list[Query]:
        return [*super().queries(), *self._from_modules()]

    def lack(self, view: View) -> Finding | None:
        if self.modules and not view.host.has_modules:
            detail = f"the host has no `module` command to load {', '.join(self.modules)} with"
            return view.ask_admin(detail, "I find no `module` command there. Is that the right host?")
        if named := [each for each in self.packages if "::" in each]:
            return view.by_hand(
                f"{named[0]} names a conda channel", "Take that out of packages, or answer python=conda"
            )
        allowed = self.project.python if self.project else ""
        if self.source and self.version and not requirements.allows_python(allowed, self.version):
            next_step = f"See which there are with `module spider python`, then run: {self.source.how_to_set(view)}"
            detail = f"the project needs Python {allowed}, and the module is for {self.version}"
            return Finding("waiting", detail, f"{next_step} python_version=VERSION")
        if self.python:
            return None
        wanted = f"Python {self.version or allowed or '3.8 or newer'}"
        versions = {".".join(map(str, each.version)) for each in [*view.host.pythons, *view.host.searched_pythons]} - {
            "0.0"
        }
        found = f", only {', '.join(sorted(versions))}" if versions else ""
        detail = f"the host has no {wanted}, as a program or a module{found}; and a private one is not allowed"
        return view.ask_admin(detail, f"Could you install {wanted} there, with venv?")

    def compare_contents(self, view: View, signs: list[str]) -> Finding:
        finding = super().compare_contents(view, signs)
        if finding.status != "ok" or "pip" in requirements.installed_from(signs):
            return finding
        install = f"{self.shown(view)}/bin/python -m ensurepip --default-pip"
        next_step = f"On the host, run: {install}\nIf that fails, ask {view.admin} for the package python3-venv."
        return Finding("warning", f"{finding.detail}\nIt has no pip, so `pip install` would not reach it", next_step)

    def provided(self, view: View) -> dict[str, str]:
        return requirements.installed_from(
            [name for query in self._from_modules() for name in view[query].text.split()]
        )

    def item(self, view: View) -> Item:
        names = [requirements.name_of(each) for each in self.needed()["pip"] if ";" not in each]
        lookup = {"names": names} if self.wheel_lookup else {}
        return role_item({**self.common_keys(view), **self.tools(), "packages": self.packages, **lookup})

    def tools(self) -> dict[str, object]:
        """Give the keys of a step that say with what it is built."""
        keys = {"python": self.python, "modules": self.modules, "tool": self.tool}
        lookup = {"wheel_lookup": self.wheel_lookup} if self.wheel_lookup else {}
        return {**keys, **lookup, "uv": self.uv, "uv_sha256": self.uv_sha256}

    def _from_modules(self) -> list[Ask]:
        if not self.modules or not (self.packages or self.project):
            return []
        listing = _FROM_MODULES.format(version=".".join(self.version.split(".")[:2]))
        return [Ask(in_login_shell(f"{loading(self.modules)}\n{listing}"), touches="the modules")]
