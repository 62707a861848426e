"""What `undo` does besides taking a run back."""

import json

NEARLY_FULL = """Disk quotas for user ada (uid 1001):
  Filesystem blocks quota limit grace files quota limit grace
  /dev/sda1 950 1000 1000 1 0 0"""


def apply(laptop, *resources, user="ada"):
    laptop.profile(f"answers: {{host: local, python: none}}\nresources: {json.dumps(resources)}\n")
    laptop.run("setup", "lab.yml", "--yes", "--set", f"user={user}")


def test_undoing_a_move_brings_the_earlier_journal_back(local):
    greeting = {"file": "~/greeting", "place": "laptop", "content": "{{ user }}"}
    apply(local, greeting, {"file": "~/there", "content": "one"})
    apply(local, greeting, user="typo")
    local.run("undo", "lab", "--yes")
    assert "file:~/there" in local.json("remove", "lab", "--dry-run").results


def test_undo_runs_an_overdue_check_that_leaves_out_what_it_took_back(local):
    local.program("quota", f"#!/bin/sh\necho '{NEARLY_FULL}'\n")
    files = [{"file": f"~/{name}", "place": "laptop", "content": name} for name in ("first", "second")]
    apply(local, files[0])
    apply(local, *files)
    history = local.home / ".local/state/labstrap/history/lab.json"
    history.unlink()
    assert "overdue" not in local.run("undo", "lab", "--dry-run").err
    assert "overdue" not in local.run("undo", "lab", "--yes", "--only", "laptop").err

    run = local.json("undo", "lab", "--yes")
    assert list(run.results) == ["file:~/first"]
    for told in (run.err.partition("overdue check")[2], history.read_text()):
        assert "storage.quota" in told and "drift" not in told


def test_a_jobs_own_flags_are_not_labstraps(laptop):
    assert laptop.run("job", "none", "--", "train", "--format", "json", expect=2).out == ""


def test_remove_lists_the_environment_that_an_undo_had_left(local):
    flags = ["--yes", "--set=host=local", "--set=vscode=no", "--set=python=venv"]
    local.run("setup", "generic", *flags)
    local.run("undo", "generic", "--yes")
    assert "generic" in local.run("setup", "generik", expect=2).err.partition("no setup or site")[2]
    local.run("check", "--output", "page.html", expect=1)
    assert "<html" in (local.folder / "page.html").read_text()
    assert "python.env" in local.json("remove", "generic", "--yes").having("warning")


def test_undo_puts_back_what_a_repair_had_set_aside(local):
    apply(local, {"directory": "~/runs", "place": "laptop"})
    (local.home / "runs").rmdir()
    local.write("runs.displaced", "an older one")
    mine = local.write("runs", "my notes")
    local.run("setup", "lab", "--yes")
    assert mine.is_dir() and (local.home / "runs.displaced-2").read_text() == "my notes"
    assert "runs.displaced-2 back" in local.run("undo", "lab", "--yes").text
    assert mine.read_text() == "my notes" and [each.name for each in local.home.glob("runs.*")] == ["runs.displaced"]


def test_an_unknown_scheduler_is_refused_with_its_line(laptop):
    laptop.profile("extends: generic\nquestions:\n  scheduler: {choices: [pbs], default: pbs}\n")
    said = laptop.run("profile", "validate", "lab.yml", expect=2).text
    assert "lab.yml:3" in said and "no scheduler 'pbs', only slurm" in said
