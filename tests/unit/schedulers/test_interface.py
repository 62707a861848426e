"""A new scheduler is one file and one row, as docs/architecture.md says."""

import re
import shutil

from support.needs import ROOT

from bootstrap.profiles.scheduler_kinds import SCHEDULERS

# It runs each job at once, as its submit program is the shell.
TOY = """import shlex
from bootstrap.schedulers.batch import BatchScheduler


class Toy(BatchScheduler):
    directive, submit_program, cancel_program, id_pattern, task_variable = "#TOY", "toy", "kill", r"job (\\d+)", "TASK"

    def options(self):
        return [f"minutes={self.size.minutes}"]

    def queue(self, job_id="", with_past=True):
        return ":"

    def read_queue(self, text):
        return []

    def cancel(self, job_id, tasks=(), is_whole=True):
        return ":"

    def join(self, job, script, has_tty):
        return script

    def _handing_over(self, commands):
        return f"bash -lc {shlex.quote(self.script(commands))} >{self._output_file('7')} 2>&1; echo job 7"


SCHEDULER = Toy
"""


def test_a_new_scheduler_is_one_file_and_one_row(local):
    source = local.folder / "source"
    for folder in ("bootstrap", "site-profiles", "playbooks"):
        shutil.copytree(ROOT / folder, source / folder, symlinks=True)
    (source / "bootstrap/schedulers/toy.py").write_text(TOY)
    table = source / "bootstrap/profiles/scheduler_kinds.py"
    table.write_text(table.read_text().replace("SCHEDULERS = {", 'SCHEDULERS = {\n    "toy": Kind("batch"),'))
    project = local.project("thesis", {"train.py": "print('trained')\n"})

    def labstrap(*arguments):
        argv = [ROOT / ".venv/bin/python", "-P", "-m", "bootstrap", *arguments]
        done = local.execute(argv, env=local.env | {"PYTHONPATH": str(source)}, cwd=project)
        assert done.code == 0, done
        return done

    answers = ("host=local", "scheduler=toy", "python=none", "vscode=no")
    labstrap("setup", "generic", "--yes", *(word for answer in answers for word in ("--set", answer)))
    assert "#TOY minutes=60" in (local.host_home / "jobs/generic/cpu.toy").read_text()
    assert "ran on" in labstrap("job", "generic", "--test").out
    assert labstrap("run", "generic", "--", "python3", "train.py").out == "trained\n"


def test_no_other_code_knows_a_scheduler_by_name():
    names = "|".join(SCHEDULERS)
    naming = re.compile(
        rf'scheduler!?=[\w|]*\b({names})\b|"scheduler"\) *(==|!=|in|not in) *\(?"({names})|"(slurm|lsf)"'
    )
    own = ("schedulers", "scheduler_kinds.py")
    files = (path for path in (ROOT / "bootstrap").rglob("*.py") if not set(own) & set(path.parts))
    assert not [path for path in files if naming.search(path.read_text())]
