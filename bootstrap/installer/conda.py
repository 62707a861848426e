"""Environments of conda packages, made by conda or by pixi."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import re
import shutil

from . import cuda, inspection, pip
from .builders import Builder, displace, forget, remove
from .inspection import CondaPackage, Package
from .step import CREDENTIALS, Failure
from .venvs import pins

# Unlike a venv, a conda environment prefers what is in ~/.local. This holds however its Python is started.
_ISOLATION = (
    "import site, sys; site.ENABLE_USER_SITE = False; "
    "sys.path[:] = list(filter(site.getusersitepackages().__ne__, sys.path))\n"
)
_OUR_CONDARC = re.compile(r'channels:\n(  - ".*"\n)+  - nodefaults\n')
_SET_BY_THE_MODULE = re.compile(r"CONDA_(PREFIX.*|DEFAULT_ENV|SHLVL)|PIXI_(IN_SHELL|PROMPT)|_|SHLVL|PWD|OLDPWD")


class _OfCondaPackages(Builder):
    def create(self) -> None:
        build = self.build
        self.for_gpus = cuda.override(build)
        build.variables.update(self.for_gpus)
        os.makedirs(f"{build.path}/conda-meta", exist_ok=True)
        open(f"{build.path}/conda-meta/history", "a").close()
        python = inspection.installed(build.path).get("conda:python")
        if isinstance(python, CondaPackage) and not build.python_starts():
            self.reinstall([python])

    def reinstall(self, damaged: list[Package]) -> None:
        ours = [each for each in damaged if isinstance(each, CondaPackage)]
        for package in ours:
            # Its files are hard links into the cache, so the damage is there too.
            unpacked = package.about().get("extracted_package_dir") or ""
            if os.path.realpath(unpacked).startswith(os.path.realpath(self.build.beside) + "/."):
                remove(unpacked)
        if ours:
            self.reinstall_conda(ours)
        super().reinstall([each for each in damaged if each not in ours])

    def reinstall_conda(self, damaged: list[CondaPackage]) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        cuda.record(self.build, self.for_gpus, inspection.installed(self.build.path))

    def isolate(self) -> None:
        for folder in glob.glob(f"{glob.escape(self.build.path)}/lib/python3*/site-packages"):
            inspection.write(f"{folder}/labstrap-no-user-site.pth", _ISOLATION)


class Conda(_OfCondaPackages):
    def install(self, missing: list[str]) -> None:
        build = self.build
        packages = inspection.installed(build.path)
        needed = inspection.read_json(f"{build.path}/{inspection.MANIFEST}").get("needed", {})
        gone = [key for key in missing if key.startswith("conda:") and key not in packages]
        names = [os.path.basename(needed[key]["record"]).rsplit("-", 2)[0] for key in gone if key in needed]
        # conda keeps any build that will do, such as the CPU's.
        unfit = [each.name for each in packages.values() if each.manager == "conda" and cuda.is_variant(each)]
        if unfit and cuda.has_changed(build, self.for_gpus):
            self.conda(["--force-remove", "--override-channels", "--channel=local", *unfit], "remove")
            names += [each for each in unfit if f"conda:{inspection.canonical(each)}" not in needed]
        self.solve([], [*build.listed("specs"), *names])
        self.isolate()
        if words := pip.wanted(build):
            pip.install(build, words, build.folder)
        self.set_variables()

    def solve(self, options: list[str], wanted: list[str]) -> None:
        build = self.build
        channels = build.listed("channels") or [build.step["channel"]]
        condarc = f"{build.path}/.condarc"
        if not os.path.exists(condarc) or _OUR_CONDARC.fullmatch(inspection.read(condarc)):
            lines = "".join(f"  - {json.dumps(each)}\n" for each in channels)
            inspection.write(condarc, f"channels:\n{lines}  - nodefaults\n", 0o600)
        # Not `conda env update`: only this keeps out the channels of the account's own .condarc, and their terms.
        specs = [spec.rpartition("::") for spec in wanted]
        aliases = self._aliases([*channels, *(channel for channel, _, _ in specs)])
        options = [*options, "--override-channels", *(f"--channel={aliases.get(each, each)}" for each in channels)]
        self.conda([*options, *(aliases.get(channel, channel) + mark + rest for channel, mark, rest in specs)])

    def reinstall_conda(self, damaged: list[CondaPackage]) -> None:
        addresses = [each.about().get("url") for each in damaged]
        for package in damaged:
            forget(package)
        if any(addresses):
            with contextlib.suppress(Failure):
                self.conda(list(filter(None, addresses)))

    def _aliases(self, channels: list[str]) -> dict[str, str]:
        """Names for the addresses that hold a password, which others could read in argv."""
        aliases = {each: f"private-{number}" for number, each in enumerate(channels) if CREDENTIALS.search(each)}
        if aliases:
            settings = {"custom_multichannels": {name: [address] for address, name in aliases.items()}}
            self.build.variables["CONDARC"] = f"{self.build.scratch}/channels.yml"
            inspection.write(self.build.variables["CONDARC"], json.dumps(settings), 0o600)
        return aliases

    def conda(self, words: list[str], verb: str = "install") -> None:
        build = self.build
        argv = [
            f"{os.path.expanduser(build.step['conda'])}/bin/conda",
            verb,
            "--yes",
            "--quiet",
            "--prefix",
            build.path,
            *words,
        ]
        build.say("Asking conda for the packages")
        build.run(argv, CONDA_PKGS_DIRS=f"{build.beside}/.pkgs")

    def set_variables(self) -> None:
        """Where `conda activate` looks for them. Those that the member has set stay."""
        path, ours = f"{self.build.path}/conda-meta/state", f"{self.build.path}/.labstrap-variables"
        state, earlier = inspection.read_json(path), os.listdir(ours) if os.path.isdir(ours) else []
        kept = {name: value for name, value in state.get("env_vars", {}).items() if name not in earlier}
        if state or self.variables:
            inspection.write(path, json.dumps({**state, "env_vars": {**kept, **self.variables}}), 0o600)


class Pixi(_OfCondaPackages):
    def install(self, missing: list[str]) -> None:
        build = self.build
        self._link()
        # Its note that all is well would spare it the look.
        remove(f"{build.path}/conda-meta/pixi")
        lock = f"{build.folder}/pixi.lock"
        is_locked = os.path.exists(lock)
        try:
            build.say("Asking pixi for the packages")
            self._pixi("install", *(["--locked"] if is_locked else []))
            said = self._pixi("shell-hook", "--frozen", "--json", quiet=True)
        finally:
            # A lock made here would clash with the one that the project gets later.
            if not is_locked and os.path.exists(lock):
                shutil.move(lock, f"{build.path}/.labstrap-pixi.lock")
        if not os.path.exists(build.python):
            raise Failure("the environment has no Python. On your laptop, run: pixi add python")
        found = json.loads(next(line for line in said.splitlines() if line.startswith("{")))["environment_variables"]
        old = build.variables.get("PATH", "").split(":")
        added = [each for each in found.pop("PATH", "").split(":") if each not in (*old, f"{self.links[0]}/bin")]
        self.variables = {name: value for name, value in found.items() if not _SET_BY_THE_MODULE.fullmatch(name)}
        # So that `pixi run` works on the login node too.
        self.variables.update(self.for_gpus)
        self.variables.update({"PATH": ":".join(added)} if added else {})
        self.isolate()
        packages = inspection.installed(build.path).items()
        self.locked = [
            key
            for key, each in packages
            if key.startswith("conda:") or each.is_condas() or each.part("INSTALLER").strip() == "uv-pixi"
        ]
        if build.listed("packages"):
            pip.install(build, ["--constraint", pins(self), "--", *build.listed("packages")])

    def reinstall_conda(self, damaged: list[CondaPackage]) -> None:
        for package in damaged:
            forget(package)

    def install_alone(self, package: Package, file: str) -> None:
        # pixi brings back its own, but not from a cache that shares the damage.
        remove(f"{self.build.beside}/.pixi-cache/uv-cache")
        if package.key not in inspection.read_json(f"{self.build.path}/{inspection.MANIFEST}").get("locked", []):
            super().install_alone(package, file)

    def _link(self) -> None:
        """pixi keeps an environment in the project's folder. Through a link, `pixi run` there finds this one."""
        build = self.build
        link = f"{build.folder}/.pixi/envs/{build.step.get('pixi_env') or 'default'}"
        self.links = [link]
        if os.path.realpath(link) == os.path.realpath(build.path):
            return
        if os.path.islink(link):
            os.unlink(link)
        elif os.path.exists(link):
            build.notice(f"The environment that pixi had made by hand is now {displace(link)}")
        os.makedirs(os.path.dirname(link), exist_ok=True)
        os.symlink(build.path, link)

    def _pixi(self, verb: str, *words: str, quiet: bool = False) -> str:
        build = self.build
        options = ["--manifest-path", build.step["file"], "--environment", build.step.get("pixi_env") or "default"]
        variables = {"PIXI_CACHE_DIR": f"{build.beside}/.pixi-cache"}
        talk = [] if quiet else ["--verbose"]
        return build.run([build.step["pixi"], verb, *options, *talk, *words], build.folder, quiet, **variables)
