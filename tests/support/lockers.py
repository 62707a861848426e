"""The real Poetry, PDM, Pipenv and conda-lock, for making locks and for comparing what they install."""

import json
import subprocess

from support import tools

PACKAGES = ("poetry", "poetry-plugin-export", "pdm", "hishel<2", "pipenv")
VERSIONS = """import importlib.metadata as m, json
print(json.dumps({each.name: each.version for each in m.distributions() if each.name not in ("pip", "setuptools")}))"""


def program(name):
    """From the same wheels that a test's index offers to the host."""
    packages = ("conda-lock",) if name == "conda-lock" else PACKAGES
    wheels, folder = tools.wheels(*packages), tools.FOLDER / f"locker-{packages[0]}"
    with tools.making(folder.name) as is_due:
        if is_due:
            uv = [tools.uv(), "--quiet", "--no-config", "--no-cache"]
            subprocess.run([*uv, "venv", "--clear", "--python", "/usr/bin/python3", folder], check=True)
            options = ["--python", folder / "bin/python", "--no-index", "--find-links", wheels, "--compile-bytecode"]
            subprocess.run([*uv, "pip", "install", *options, *packages], check=True)
    return folder / "bin" / name


class Author:
    """A project's author, with a virtual environment that the project's own tool fills."""

    def __init__(self, laptop, folder):
        self.folder, self.environment = folder, laptop.folder / f"venv-{folder.name}"
        subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", self.environment], check=True)
        self._variables = {
            "HOME": str(laptop.folder / "author"),
            "PATH": f"{self.environment}/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "COLUMNS": "500",
            "VIRTUAL_ENV": str(self.environment),
            "PDM_PYTHON": str(self.environment / "bin/python"),
            "PDM_CHECK_UPDATE": "false",
            "POETRY_KEYRING_ENABLED": "false",
            "PIP_CONFIG_FILE": "/dev/null",
        }

    def run(self, name, *words, fails=False, **variables):
        argv = [tools.uv() if name == "uv" else program(name), *words]
        done = subprocess.run(argv, cwd=self.folder, env=self._variables | variables, capture_output=True, text=True)
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        return done.stdout + done.stderr

    def versions(self):
        return json.loads(subprocess.check_output([self.environment / "bin/python", "-c", VERSIONS], cwd="/"))
