"""The own code of earlier releases, from the git history."""

import json
import subprocess
import sys

from support import tools
from support.needs import ROOT, lacking

FIRST, FORMAT_1 = "69e1cd9", "9719755"


class Release:
    def __init__(self, laptop, commit=FIRST):
        self.laptop, self.folder = laptop, tools.FOLDER / f"release-{commit}"
        with tools.making(self.folder.name) as is_due:
            if is_due:
                archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
                if archive.returncode:
                    lacking(f"this checkout lacks the commit {commit}")
                self.folder.mkdir(exist_ok=True)
                subprocess.run(["tar", "-x"], input=archive.stdout, cwd=self.folder, check=True)

    def run(self, *arguments, **settings):
        env = self.laptop.env | {"PYTHONPATH": str(self.folder)}
        done = self.laptop.execute([sys.executable, "-P", "-m", "bootstrap", *map(str, arguments)], env=env, **settings)
        assert done.code == 0, done
        return done

    def has_written(self, name):
        """Whether the first release has. Later ones number their runs."""
        saved = json.loads((self.laptop.home / f".local/state/labstrap/setups/{name}.json").read_text())
        runs = (saved["fleet"]["machines"][0] if saved["fleet"] else saved)["journal"]
        return runs and not any("number" in run for run in runs)
