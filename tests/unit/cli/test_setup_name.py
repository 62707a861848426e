"""Leaving out NAME, with setups whose host is this machine."""

import json


def test_with_one_setup_every_command_does_without_its_name(local, thesis):
    def do(*words, **settings):
        return local.run(*words, cwd=thesis, **settings)

    assert "Using" not in do("run", "--name", "haas", "--", "sh", "train.sh", "haas", "--", "-v").err
    do("pull", "results")
    assert (thesis / "results/words").read_text() == "haas -- -v\n"
    do("pull", "results", "copy")
    do("pull", "--force", "haas", "results", "named")
    assert (thesis / "copy/words").exists() and (thesis / "named/words").exists()
    (job,) = json.loads(do("run", "-d", "--format", "json", "--", "haas").out)["jobs"]
    assert "haas" in do("logs", job["id"], "-f").out, "after -- it is the job's command, which is not found"
    assert "Nothing to cancel" in do("cancel", job["id"]).out
    assert "No secrets" in do("secret", "list").out
    assert "leave the value out" in do("secret", "set", "HF_TOKEN", "value", expect=2).err

    for slip in ("run hass -- sh train.sh", "run Haas sh", "logs hass", "pull hass results", "tunnel hass jupyter"):
        assert "Did you mean 'haas'?" in do(*slip.split(), expect=2).err
    assert "no setup named 'other'" in do("run", "other", "--", "true", expect=2).err
    assert "labstrap run -- sh ..." in do("run", "sh", "train.sh", "--lr", "1", expect=2).err
    assert "Missing argument 'PATH'" in do("pull", "haas", expect=2).err
    assert "`labstrap logs haas`" in do("haas", "logs", expect=2).err

    assert "Using the setup haas" in do("undo", "--dry-run", expect=None).err
    assert "labstrap remove haas" in do("remove", "--yes", expect=2).err
    assert "not confirmed" in do("remove", expect=2).err


def test_with_several_the_project_decides(local, thesis):
    def used(*words, cwd=thesis):
        return local.run(*words, cwd=cwd).err.partition("\n")[0]

    local.setup_here("euler")
    assert "These fit: euler, haas" in local.run("sync", cwd=thesis, expect=2).err
    for name in ("haas", "euler", "haas"):
        local.run("sync", name, cwd=thesis)
        assert used("sync") == f"Using the setup {name}, where this project was last sent."
    local.run("sync", "euler", "--dry-run", cwd=thesis)
    (thesis / "inner").mkdir()
    assert "haas" in used("secret", "list", cwd=thesis / "inner")
    assert "haas" in used("sync", thesis, cwd=local.folder)
    assert "haas" in used("pull", "--project", "thesis", "train.sh", cwd=local.folder)
    assert "These fit" in local.run("logs", expect=2).err

    local.project("thesis", {"pyproject.toml": '[tool.labstrap]\nsetup = "euler"\n'})
    assert used("secret", "list") == "Using the setup euler, which pyproject.toml names."
    assert "These fit" in local.run("undo", cwd=thesis, expect=2).err, "a project does not decide what is taken back"
    local.project("thesis", {"pyproject.toml": None, "labstrap.toml": 'setup = "eulr"\n'})
    assert "Did you mean 'euler'?" in local.run("sync", cwd=thesis, expect=2).err
    local.run("sync", "haas", cwd=thesis)


def test_saved_jobs_are_shown_with_no_setup(local, thesis, make_laptop):
    local.run("run", "--", "sh", "train.sh", "a word", cwd=thesis)
    colleague = make_laptop()
    (colleague.folder / "job.json").write_text(local.json("show").out)
    assert "train.sh 'a word'" in colleague.run("show", "job.json").out


def test_with_no_setup_the_next_step_is_to_make_one(laptop):
    assert "labstrap setup" in laptop.run("run", "--", "true", expect=2).err
    assert "no setup named 'haas'" in laptop.run("logs", "haas", expect=2).err
