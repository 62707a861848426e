"""What is sent, and who can read it there."""

import pytest
from support.week import Week


@pytest.fixture
def week(laptop, member):
    laptop.setup_with_share(member, caches="", home_mode="2755")
    return Week(laptop, member, "haas", **{".env": "TOKEN=a\n", "notes/diary": ""})


def can_read(other, path):
    return other.sh(f"cat {path} >/dev/null 2>&1 && echo yes || :") == "yes\n"


def test_nobody_else_reads_a_project_until_it_is_shared(week, host):
    member, other, root = week.member, host.add_member(), f"{week.member.folder}/synced"
    member.write(f"{root}/earlier/.env", "TOKEN=b\n")
    assert can_read(other, f"{root}/earlier/.env")
    (week.folder / "notes").chmod(0o700)
    week.do("run", "--", "true")
    assert not any(can_read(other, f"{root}/{path}") for path in ("thesis/.env", "earlier/.env"))

    member.sh(f"chmod g+rx {root} {root}/thesis")
    week.edit(settings_py="rate = 2\n")
    week.do("run", "--", "true")
    assert can_read(other, f"{root}/thesis/settings.py")
    hidden = ("thesis/notes/diary", "earlier/.env", ".thesis.sent", ".runs/*/log", ".thesis.labstrap/turn")
    assert not any(can_read(other, f"{root}/{path}") for path in hidden)

    assert "Only you can read it" in week.do("push", "data", f"{member.folder}/").out
    week.do("push", "data/set.csv", f"{member.folder}/")
    assert not any(can_read(other, f"{member.folder}/{path}") for path in ("data/set.csv", "set.csv"))

    week.laptop.project("thesis", {".gitignore": "data/\n.env\n"})
    week.do("sync")
    week.laptop.project("thesis", {".env": None})
    week.do("sync")
    assert member.sh(f"find {root}/thesis {root}/.thesis.labstrap -name .env") == ""


def test_what_a_job_would_miss_is_named_once_and_can_be_sent_always(week):
    laptop = week.laptop
    laptop.project("elsewhere", {"lib/tool.py": "shared\n", "table.csv": "1\n"})
    laptop.project(
        "thesis", {".gitignore": "data/\n.env\nconfigs/local/default.yaml\n", "configs/local/default.yaml": "a\n"}
    )
    (week.folder / "lib").symlink_to("../elsewhere/lib")
    (week.folder / "table.csv").symlink_to(laptop.home / "elsewhere/table.csv")
    said = week.do("run", "--", "true").text
    assert all(each in said for each in (".env", "configs/local/default.yaml", "lib", "table.csv", "labstrap.toml"))
    assert "may miss" not in week.do("run", "--", "true").text

    week.edit(labstrap_toml='include = [".env", "configs/local/*.yaml", "lib", "table.csv"]\n')
    run = week.do("run", "--", "cat", ".env", "configs/local/default.yaml", "lib/tool.py", "table.csv")
    assert run.out == "TOKEN=a\na\nshared\n1\n" and "Nothing to send" in week.do("sync").out
    for text, cause in [
        ("inclde = []", "'include'"),
        ('include = ["../x"]', "not inside"),
        ("include = [", "labstrap.toml"),
    ]:
        week.edit(labstrap_toml=text)
        assert cause in week.do("sync", expect=2).err


def test_a_folder_that_is_no_project_and_a_private_key_are_asked_about(week):
    laptop = week.laptop
    downloads = laptop.project("Downloads", {"train.py": "", "tax.pdf": ""})
    for folder in (downloads, laptop.project("letters", {"a.docx": ""})):
        assert "does not look like a project" in laptop.run("run", "haas", "--", "true", cwd=folder, expect=2).err
    (week.folder / "deploy").write_bytes((laptop.home / ".ssh/id_ed25519").read_bytes())
    assert "deploy is a private key" in week.do("run", "--", "true", expect=2).err
    assert not week.member.file(f"{week.member.folder}/synced").exists
    week.do("sync", "--yes")
    week.do("run", "--", "test", "-e", "deploy")
