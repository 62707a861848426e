"""Parts of a build that need no host and no index."""

import os
import shutil
import subprocess
import sys

import pytest

from bootstrap.installer.step import Build, Failure
from bootstrap.installer.venvs import Venv


@pytest.mark.parametrize(("held", "is_kept"), [("wheel-0.40", False), ("model-1.0", True)])
def test_only_an_empty_venv_is_made_anew_for_another_python(tmp_path, held, is_kept):
    wanted, path = os.path.realpath(sys.executable), tmp_path / "project-thesis"
    subprocess.run([wanted, "-m", "venv", "--without-pip", path], check=True)
    other = shutil.copy(wanted, tmp_path / "other")
    (path / "bin/python").unlink()
    (path / "bin/python").symlink_to(other)
    (next(path.glob("lib/*/site-packages")) / f"{held}.dist-info").mkdir()
    build = Build({"path": str(path), "python": wanted, "format": "requirements", "needs_pip": True}, print)

    Venv(build, {}).create()

    assert os.path.realpath(build.python) == (str(other) if is_kept else wanted) and build.python_starts()
    assert bool([*path.glob(f"lib/*/site-packages/{held}.dist-info")]) == is_kept


def test_a_line_that_a_tool_repeats_does_not_push_out_its_reasons(tmp_path):
    script = "echo Error: unsolved; yes unsupported | head -n 40; echo nothing provides six; seq 40; exit 1"
    with pytest.raises(Failure, match="unsolved\nunsupported\nnothing provides six\n"):
        Build({"path": str(tmp_path / "work")}, print).run(["sh", "-c", script])
