"""A copy of a virtual environment in which some packages are exchanged for exact others, as an earlier job had them."""

from __future__ import annotations

from . import inspection, pip
from .venvs import Venv


class Exchanged(Venv):
    def install(self, missing: list[str]) -> None:
        """The list is whole, so no dependency is looked for."""
        build, wanted = self.build, self.build.listed("packages")
        present = inspection.installed(build.path)
        # pip must outlive the exchange, and its installation replaces it.
        leaving = [name for name in build.listed("uninstall") if f"pip:{name}" in present and name != "pip"]
        if leaving and self._uv:
            self.run_uv(["pip", "uninstall", "--python", build.python, *leaving])
        elif leaving:
            build.run([*pip.command(build), "uninstall", "--yes", *leaving])
        if wanted:
            words = ["--no-deps", "--requirement", pip.as_file(build, "\n".join(wanted))]
            self.uv_install(words) if self._uv else pip.install(build, words)
