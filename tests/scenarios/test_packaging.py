"""The installed package runs the demo: outside the checkout, with its environment off PATH, and not as root."""

import os
import shutil
import subprocess
import sys

from support import tools
from support.needs import ROOT, need

NOBODY = 65534


def test_a_wheel_and_a_git_install_each_run_the_demo(laptop):
    need("git", "/usr/bin/python3")
    source, venv = laptop.folder / "source", laptop.folder / "venv"
    shutil.copytree(ROOT, source, symlinks=True, ignore=shutil.ignore_patterns(".*", "__pycache__", "dist"))
    commit = "git init -q && git add . && git -c user.name=Test -c user.email=test@example.org commit -qm Copy"
    subprocess.run(commit, shell=True, cwd=source, check=True)
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", venv], check=True)
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", laptop.folder, source], check=True)
    pip += ["--python", venv / "bin/python"]
    laptop.folder.chmod(0o755)
    source.chmod(0o700)
    account = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}

    variables = {"UV_DEFAULT_INDEX": index} | os.environ if (index := tools.index_of_pip()) else None
    # uv brings the dependencies too. Python compiles what it uses, which is a small part of them.
    by_uv = [tools.uv(), "pip", "install", "--quiet", "--no-cache", "--python", venv, *laptop.folder.glob("*.whl")]
    for installing in (by_uv, [*pip, "install", "--no-compile", f"git+file://{source}"]):
        subprocess.run(installing, check=True, env=variables)
        subprocess.run(["chmod", "-R", "a+w", venv / "lib"], check=True)
        run = laptop.execute([venv / "bin/labstrap", "demo"], cwd="/", **account)
        assert run.code == 0, run
        assert "mode is 0777, wanted 0750" in run.text and "back byte for byte" in run.text
        assert "epoch 3: loss 0.33" in run.text and "Copied 1 file" in run.text
        assert len(run.text.split()) < 700 and "setenv(" not in run.text and "unset -f" not in run.text
        assert laptop.snapshot(state=True) == {}
        subprocess.run([*pip, "uninstall", "--yes", "labstrap"], check=True)
