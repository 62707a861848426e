"""A virtual environment from the lock of Poetry, PDM or Pipenv, from a pylock.toml, or from a script's comment.

The file's own tool lists what is locked, and uv installs that list. So it can come from the site's index.
"""

from __future__ import annotations

import contextlib
import os
import re
import shutil
from typing import Iterator

from . import inspection, lockers, pip, uv
from .step import Failure
from .venvs import Venv, pins

_INDEXES = re.compile(r"(?m)^(-i|--index-url|--extra-index-url|--trusted-host)[ =].*\n")
_PYLOCK_IS_WANTED = {"UV_PREVIEW_FEATURES": "pylock"}


class LockedVenv(Venv):
    def install(self, missing: list[str]) -> None:
        build = self.build
        {
            "poetry": self._from_poetry,
            "pdm": self._from_pdm,
            "pipenv": self._from_pipenv,
            "pylock": self._from_pylock,
            "script": self._from_script,
        }[build.step["locker"]]()
        if build.step.get("is_package"):
            self._install_itself()
        if build.listed("packages"):
            self.uv_install(["--constraint", pins(self), "--", *build.listed("packages")])

    def _from_poetry(self) -> None:
        build, exported = self.build, f"{self.build.scratch}/exported.txt"
        poetry = [lockers.program(build, self.settings, "poetry"), "--no-interaction"]
        variables = {
            "POETRY_CACHE_DIR": f"{build.beside}/.poetry-cache",
            "POETRY_VIRTUALENVS_CREATE": "false",
            "POETRY_KEYRING_ENABLED": "false",
        }
        selection = [*(f"--with={each}" for each in build.listed("groups"))]
        selection += [f"--extras={each}" for each in build.listed("extras")]
        with self._with_a_lock("poetry.lock", [*poetry, "lock"], variables):
            self._ask([*poetry, "export", "--with-credentials", "--output", exported, *selection], variables)
        self._install_list(inspection.read(exported))

    def _from_pdm(self) -> None:
        build, exported = self.build, f"{self.build.scratch}/exported.txt"
        pdm = lockers.program(build, self.settings, "pdm")
        variables = {
            "PDM_PYTHON": build.python,
            "PDM_CHECK_UPDATE": "false",
            "PDM_CACHE_DIR": f"{build.beside}/.pdm-cache",
            "PDM_LOG_DIR": build.scratch,
        }
        self._require([pdm, "lock", "--check"], variables, "pdm lock")
        groups = build.listed("groups") if build.step.get("has_own_groups") else []
        selection = [f"--group={each}" for each in (*build.listed("extras"), *groups)]
        selection += ["--prod"] if build.step.get("has_own_groups") and not groups else []
        lock = inspection.read(f"{build.folder}/pdm.lock")
        if "[[metadata.targets]]" in lock and "inherit_metadata" in lock:
            # Its export would list another platform's packages without a word.
            trying = [pdm, "sync", "--dry-run", "--no-self", *selection]
            self._require(trying, variables, "pdm lock --append --platform linux")
        if "inherit_metadata" in lock:
            self._ask([pdm, "export", "--expandvars", "--output", exported, *selection], variables)
            self._install_list(inspection.read(exported))
            return
        # PDM cannot export the locks of its early releases, but it can install them.
        index = {"PDM_PYPI_URL": self.settings["index-url"]} if self.settings.get("index-url") else {}
        self._ask([pdm, "sync", "--no-self", *selection], {**variables, **index})
        self._note_locked(re.findall(r'(?m)^name = "(.*)"', lock))

    def _from_pipenv(self) -> None:
        build = self.build
        pipenv = lockers.program(build, self.settings, "pipenv")
        variables = {
            "PIPENV_PIPFILE": f"{build.folder}/Pipfile",
            "PIPENV_CACHE_DIR": f"{build.beside}/.pipenv-cache",
            "PIPENV_VERBOSITY": "-1",
            "WORKON_HOME": build.scratch,
        }
        listing = [pipenv, "requirements", f"--categories={' '.join(['packages', *build.listed('groups')])}"]
        if not build.step.get("lock") and "--no-lock" in self._ask([*listing, "--help"], variables):
            text = self._printed([*listing, "--no-lock"], variables)
            self._install_list(text, is_locked=False)
            return
        if build.step.get("lock"):
            self._require([pipenv, "verify"], variables, "pipenv lock")
        mirror = {"PIPENV_PYPI_MIRROR": self.settings["index-url"]} if self.settings.get("index-url") else {}
        with self._with_a_lock("Pipfile.lock", [pipenv, "lock"], {**variables, **mirror}):
            text = self._printed([*listing, "--hash"], variables)
        self._install_list(text)

    def _from_pylock(self) -> None:
        build = self.build
        words = ["--requirement", build.step["lock"], *self.selection()]
        trying = ["pip", "install", "--python", build.python, "--dry-run", "--reinstall", *words]
        planned = re.findall(r"(?m)^ \+ ([\w.-]+)(==\S+)?", self.run_uv(trying, True, **_PYLOCK_IS_WANTED))
        self._note_locked([name for name, _ in planned])
        if self._has_site_index():
            hashes = _hashes(inspection.read(f"{build.folder}/{build.step['lock']}"))
            lines = [f"{name}{version}{hashes[name]}" for name, version in planned if version and hashes.get(name)]
            try:
                self.uv_install(["--no-deps", "--requirement", pip.as_file(build, "\n".join(lines))])
            except Failure:
                build.say("The site's index lacks some of the lock, so the lock's own addresses are tried")
        self.run_uv(["pip", "install", "--python", build.python, *words], False, **_PYLOCK_IS_WANTED)

    def _from_script(self) -> None:
        build, exported = self.build, f"{self.build.scratch}/exported.txt"
        options, variables = (["--frozen"], {}) if build.step.get("lock") else uv.sources(build, self.settings, False)
        words = ["export", "--script", build.step["file"], "--python", build.python, "--emit-index-url", *options]
        if "--emit-index-url" not in self.run_uv(["export", "--help"], True):
            words.remove("--emit-index-url")
        self.run_uv([*words, "--output-file", exported], True, **variables)
        self._install_list(inspection.read(exported))

    def _ask(self, argv: list[str], variables: dict[str, str]) -> str:
        """Run the lock's own tool in the project."""
        build = self.build
        build.say(f"Asking {build.step['locker']} about {build.step.get('lock') or build.step['file']}")
        return build.run(argv, build.folder, True, VIRTUAL_ENV=build.path, PYTHONPATH="", COLUMNS="500", **variables)

    def _printed(self, argv: list[str], variables: dict[str, str]) -> str:
        """What it prints, apart from its warnings."""
        path = f"{self.build.scratch}/printed.txt"
        self._ask(["sh", "-c", 'exec "$@" >"$0"', path, *argv], variables)
        return inspection.read(path)

    def _require(self, argv: list[str], variables: dict[str, str], remedy: str) -> None:
        try:
            self._ask(argv, variables)
        except Failure as reason:
            raise Failure(f"{reason}\nRun `{remedy}` in the project, and bring the new lock to the host.") from None

    @contextlib.contextmanager
    def _with_a_lock(self, name: str, locking: list[str], variables: dict[str, str]) -> Iterator[None]:
        """A lock that is made here leaves the project again, where it would clash with the one that it gets later."""
        build = self.build
        is_made = not os.path.exists(f"{build.folder}/{name}")
        try:
            if is_made:
                self._ask(locking, variables)
            yield
        finally:
            if is_made and os.path.exists(f"{build.folder}/{name}"):
                kept = f"{build.path}/.labstrap-{name}"
                shutil.move(f"{build.folder}/{name}", kept + ".new")
                os.replace(kept + ".new", kept)

    def _has_site_index(self) -> bool:
        return bool(self.settings.get("index-url")) or uv.is_on(self.settings, "no-index")

    def _note_locked(self, names: list[str]) -> None:
        self.locked = [f"pip:{inspection.canonical(name)}" for name in names]

    def _install_list(self, text: str, is_locked: bool = True) -> None:
        """A list names the indexes that its author used. The site's has the same files, as the hashes prove."""
        build, options = self.build, ["--no-deps"] if is_locked else []
        if is_locked:
            self._note_locked(re.findall(r"(?m)^([\w.-]+)(?:\[.*?\])? *(?:==|@)", text))
        plain, complaint = _INDEXES.sub("", text), ""
        if plain == text or (self._has_site_index() and (is_locked or not build.step.get("has_index"))):
            try:
                self.uv_install([*options, "--requirement", pip.as_file(build, plain)])
                return
            except Failure as reason:
                if plain == text or uv.is_on(self.settings, "no-index"):
                    raise
                complaint = f"{reason}\nThe project's own indexes were tried too:\n"
                build.say("The site's index lacks some of the list, so the project's own are tried")
        has_index = bool(re.search(r"(?m)^(-i|--index-url)[ =]", text))
        options += ["--index-strategy=unsafe-best-match"] if is_locked else []
        options += [f"--allow-insecure-host={each}" for each in re.findall(r"(?m)^--trusted-host[ =](\S+)", text)]
        text = re.sub(r"(?m)^--trusted-host.*\n", "", text)
        try:
            self.uv_install([*options, "--requirement", pip.as_file(build, text)], has_index)
        except Failure as reason:
            raise Failure(f"{complaint}{reason}") from None

    def _install_itself(self) -> None:
        build = self.build
        try:
            self.uv_install(["--no-deps", "--editable", "."])
        except Failure:
            # Poetry calls every project a package, and long let those pass that are none.
            if build.step["locker"] != "poetry":
                raise
            build.notice(
                "The project's own code could not be installed as a package, so it imports only from its folder. "
                "If that is meant, write package-mode = false under [tool.poetry]."
            )


def _hashes(pylock: str) -> dict[str, str]:
    """By package, the options that let only the lock's own files pass."""
    found: dict[str, str] = {}
    for entry in pylock.split("[[packages]]")[1:]:
        named = re.search(r"""(?m)^name = ["'](.*)["']""", entry)
        name = inspection.canonical(named[1]) if named else ""
        digests = re.findall(r"""sha256["']? = ["']([0-9a-f]{64})""", entry)
        found[name] = found.get(name, "") + "".join(f" --hash=sha256:{each}" for each in digests)
    return found
