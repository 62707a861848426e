"""A virtual environment."""

from typing import ClassVar

from bootstrap.files.edits import Item
from bootstrap.formats import requirements
from bootstrap.resources.base import Finding, View
from bootstrap.resources.environment import Environment
from bootstrap.transport.login_shell import in_login_shell, loading
from bootstrap.transport.queries import Ask, Query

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

    role: ClassVar[str] = "python_env"
    noun: ClassVar[str] = "a virtual environment"
    mark: ClassVar[str] = "pyvenv.cfg"

    def parts(self) -> tuple[str, ...]:
        return "bin/activate", "bin/python"

    def queries(self) -> list[Query]:
        return [*super().queries(), *self._from_modules()]

    def lack(self, view: View) -> Finding | None:
        if self.modules and not view.host.lmod:
            detail = f"the host has no Lmod to load {', '.join(self.modules)} with"
            return view.ask_admin(detail, "I find no `module` command there. Is that the right host?")
        if self.python:
            return None
        wanted = f"Python {self.version or '3.8 or newer'}"
        versions = {".".join(map(str, each.version)) for each in [*view.host.pythons, *view.host.searched_pythons]} - {
            "0.0"
        }
        found = f", only {', '.join(sorted(versions))}" if versions else ""
        detail = f"the host has no {wanted}, as a program or a module{found}; and a private one is not allowed"
        return view.ask_admin(detail, f"Could you install {wanted} there, with venv?")

    def provided(self, view: View) -> dict[str, str]:
        return requirements.installed_from(
            [name for query in self._from_modules() for name in view[query].text.split()]
        )

    def item(self, view: View) -> Item:
        listed = self.listed(view)
        names = [
            requirements.name_of(each)
            for each in (*self.packages, *(listed.checkable() if listed else ()))
            if ";" not in each
        ]
        keys = {"python": self.python, "modules": self.modules, "tool": self.tool, "packages": self.packages}
        lookup = {"wheel_lookup": self.wheel_lookup, "names": names} if self.wheel_lookup else {}
        return {**self.common_keys(view), **keys, **lookup}

    def _from_modules(self) -> list[Ask]:
        if not self.modules or not (self.packages or self.env_file):
            return []
        listing = _FROM_MODULES.format(version=".".join(self.version.split(".")[:2]))
        return [Ask(in_login_shell(f"{loading(self.modules)}\n{listing}"), touches="the modules")]
