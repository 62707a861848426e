"""The sizes in a project's labstrap.toml."""

import json

from bootstrap.cli import usual_sizes
from bootstrap.engine.sync import project_settings


def test_each_flag_for_a_size_is_a_key():
    flags = {flag for option in usual_sizes._as_flags.params for flag in option.opts}
    assert flags == {f"--{key}" for key in project_settings.SIZES}


def test_they_fill_what_flags_leave_open_and_each_mistake_is_named(local, thesis):
    def run(settings, *flags, expect=0):
        local.project("thesis", {"labstrap.toml": settings})
        return local.run("run", "-d", "--format", "json", *flags, "--", "true", cwd=thesis, expect=expect)

    done = run('name = "usual"\ntime = 08:30:00\narray = "1-2"\npartition = "gpu"\n', "--array", "5")
    (job,) = json.loads(done.out)["jobs"]
    assert (job["name"], job["tasks"]) == ("usual", {"waiting": 1})
    assert "From labstrap.toml: --name=usual --time=08:30:00\n" in done.err and "scheduler: partition" in done.err
    assert "From labstrap.toml: --time=08:30:00\n" in local.run("job", "--print", "--", "true", cwd=thesis).err
    local.run("logs", "-f")

    for settings, causes in [
        ("gpu = 1\nmemory = 2\n", ["'gpu'. Did you mean 'gpus'?", "'memory'. Did you mean 'mem'?"]),
        ('time = 8\ncpus = 0\nmem = ["1G"]', ["write 8h for hours", "cpus: 0 is not", "mem: it should be a number"]),
        ('option = "qos"', ["labstrap.toml: option:"]),
        ("time = 8h", ["line 1", 'time = "8h"']),
        ("[tool.labstrap]\ngpus = 1", ["needs no line"]),
    ]:
        said = run(settings, expect=2).err
        assert all(cause in said for cause in causes), said
    local.project("thesis", {"pyproject.toml": "[tool.labstrap]\ncpus = 2\n"})
    assert "both in labstrap.toml and" in run("gpus = 0", expect=2).err
    assert "From pyproject.toml: --cpus=2" in run("").err
    local.run("logs", "-f")

    assert "thesis/labstrap.toml: gpus = 1" in local.run("sync", "--set", "gpus=1", cwd=thesis, expect=2).err
    assert "labstrap.toml" in local.run("setup", "haas", "--set", "time=8h", expect=2).err
