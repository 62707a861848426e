"""`sync`: what is sent, what is never touched, and the projects that it makes."""

import json
import os
import subprocess

import pytest
from support import packages
from support.needs import need
from support.terminal import Terminal

from bootstrap.engine.sync import sync_plan

AWKWARD = '-a b/it\'s "$(x)" é\\n #1'
# What is smaller travels within a script, and not by rsync.
LARGE = "x" * 50_000
# A stand-in for a Mac's rsync 2.6.9: the options of that version's manual, and its protocol.
OLD_RSYNC = """#!/bin/sh
for word; do
  case $word in
    --timeout=* | --copy-dest=* | --files-from=*) ;;
    --*) echo "rsync: $word: unknown option" >&2; exit 1 ;;
    -*[!vqcarRbulLkKHpEogDtOSnWxBeCITyzP0hi468]*) echo "rsync: $word: unknown option" >&2; exit 1 ;;
  esac
done
/usr/bin/rsync --protocol=29 --old-args "$@" && echo done >>"$HOME/../rsync-runs"
"""


def sent(run):
    return json.loads(run.out)["sync"]


def on_host(member, folder="synced/thesis"):
    listed = member.sh(f"cd {folder}; find . -name .git -prune -o ! -type d -printf '%P\\0'").split("\0")
    return {name: member.read(f"./{folder}/{name}") for name in filter(None, listed)}


@pytest.mark.parametrize("way", ["old rsync", "no rsync there", "a start-up file that prints"])
def test_the_laptops_work_arrives_and_the_hosts_stays(laptop, own_host, way):
    need("rsync", "git")
    member = own_host.add_member(shell="/usr/bin/tcsh" if way == "old rsync" else "/bin/bash")
    laptop.program("rsync", OLD_RSYNC)
    own_host.sh("rm /usr/bin/rsync" if way == "no rsync there" else ":")
    member.sh("sed -i '1i echo hello' .bashrc" if "prints" in way else ":")
    laptop.setup(member)
    files = {name: name for name in ("a.py", "both.py", "there.py", "old/gone.py", "orphan.py", "turns", AWKWARD)}
    files["large"] = LARGE
    folder = laptop.project("thesis", files | {".gitignore": "data/\n", "data/big": "x", "venv/pyvenv.cfg": ""})
    assert laptop.execute(["sh", "-ec", "git init -q; git add a.py; ln -s a.py link"], cwd=folder).code == 0

    first = laptop.run("sync", "haas", cwd=folder / "old")

    assert "Sent 10 files" in first.out and "venv/ is a Python environment" in first.out
    assert on_host(member) == files | {".gitignore": "data/\n", "link": "a.py"}
    assert (laptop.folder / "rsync-runs").exists() == (way == "old rsync")
    assert sent(laptop.sync(folder))["sent"] == []

    member.sh("cd synced/thesis; for f in both.py there.py orphan.py result new.py; do echo host >$f; done; rm link")
    changes = {
        "a.py": "A.py",
        "both.py": "laptop",
        "new.py": "laptop",
        "old/gone.py": None,
        "orphan.py": None,
        "turns": None,
    }
    laptop.project("thesis", changes | {"turns/into": "a folder"})
    (folder / AWKWARD).chmod(0o755)
    before = on_host(member)
    assert sent(laptop.sync(folder, "--dry-run", expect=4))["removed"] == ["old/gone.py", "turns"]
    assert on_host(member) == before

    second = laptop.sync(folder, expect=4)

    assert sent(second)["kept"] == ["both.py", "new.py", "there.py", "orphan.py"]
    assert on_host(member) == {
        **dict.fromkeys(("both.py", "there.py", "orphan.py", "result", "new.py"), "host\n"),
        "large": LARGE,
        "a.py": "A.py",
        "link": "A.py",
        "turns/into": "a folder",
        ".gitignore": "data/\n",
        AWKWARD: AWKWARD,
    }
    assert member.file(f"synced/thesis/{AWKWARD}").mode == 0o755 and not member.file("synced/thesis/old").exists
    member.sh("cd synced/thesis; rm both.py new.py")
    third = sent(laptop.sync(folder))
    assert (third["sent"], third["kept"]) == (["both.py", "new.py"], ["there.py"])
    assert member.sh("ls synced; ls -A synced | grep -e incoming -e pending || :").split() == ["thesis"]


def test_a_file_that_changes_on_either_side_during_the_transfer(laptop, member):
    laptop.setup(member)
    folder = laptop.project("thesis", {"a": "1", "b": "1", "c": "1"})
    laptop.sync(folder)
    laptop.project("thesis", {"a": "2", "b": "2", "c": None, "d": LARGE})
    there = member.host.root / member.home[1:] / "synced/thesis"
    meanwhile = f"echo host | tee {there}/a {there}/c {there}/d; echo 3 >{folder}/b; rm $0"
    laptop.program("rsync", f'#!/bin/sh\n/usr/bin/rsync "$@" || exit\n{meanwhile}\n')
    laptop.sync(folder, expect=4)
    assert on_host(member) == {"a": "host\n", "b": "3\n", "c": "host\n", "d": "host\n"}


def test_a_result_that_was_copied_to_the_laptop_stays_the_hosts(laptop, member):
    laptop.setup(member)
    laptop.sync(laptop.project("thesis", {"a": "1"}))
    member.write("synced/thesis/results/m.csv", "made there")
    laptop.sync(laptop.project("thesis", {"results/m.csv": "made there"}))
    laptop.sync(laptop.project("thesis", {"results/m.csv": "edited here"}), expect=4)
    laptop.sync(laptop.project("thesis", {"results/m.csv": None}))
    assert on_host(member) == {"a": "1", "results/m.csv": "made there"}


def test_a_second_laptop_takes_over_and_what_only_the_first_has_is_set_aside(laptop, make_laptop, member):
    other = make_laptop()
    for each, files in ((laptop, {"a": "1", "model/__init__.py": "old"}), (other, {"a": "2", "model.py": "new"})):
        each.setup(member)
        each.sync(each.project("thesis", files))
        member.sh("cd synced/thesis; python3 -c 'import model' 2>/dev/null || :")
    assert member.sh("cd synced/thesis; ls -d model*; cat ../.thesis.labstrap/removed/model/*") == "model.py\nold"
    run = laptop.sync(laptop.project("thesis", {"a": "3"}))
    assert "model.py" in run.results["projects.thesis.of_others"]["detail"]
    assert member.sh("cd synced/thesis; cat a; ls -d model*") == "3model\n"


def test_the_home_is_refused_and_something_huge_is_asked_about(laptop, member):
    laptop.setup_with_share(member, caches="", home_mode="2750")
    for folder in (laptop.home, "/", laptop.home / ".ssh"):
        assert "holds your keys" in laptop.run("sync", "haas", folder, expect=2).err
    assert "your home folder" in laptop.run("sync", "haas", cwd=laptop.home, expect=2).err
    folder = laptop.project("thesis", {"a.py": "", "runs/model.bin": ""})
    os.truncate(folder / "runs/model.bin", 201_000_000)
    assert "most in runs/" in laptop.run("sync", "haas", folder, expect=2).err
    terminal = Terminal(laptop, "sync", "haas", str(folder))
    terminal.answer("Send it all?", "n")
    assert terminal.exit_code() == 2 and not member.file(f"{member.folder}/synced").exists
    laptop.sync(folder, "--yes")
    assert member.file(f"{member.folder}/synced/thesis/runs/model.bin").group == "lab"
    laptop.sync(folder)


def test_two_projects_side_by_side(laptop, cluster, index):
    member = cluster.add_user()
    index.offer(member)
    laptop.install_editor()
    laptop.setup_with_share(member, python="venv", packages="plots", scheduler="slurm", caches="")
    first = laptop.project("first", {"requirements.txt": "model\nmaths==1.0\n", "run.py": "import maths"})
    second = laptop.project("my second", packages.own_package("second", ["maths==2.0"]))

    laptop.sync(first)
    run = laptop.sync(second)

    def version(module):
        return laptop.ssh("haas", f"module load {module} && python -c 'import maths; print(maths.version)'").out

    assert [version(each) for each in ("first", "my-second", "work")] == ["1.0\n", "2.0\n", ""]
    job = json.loads(laptop.run("job", "haas", "--test", "--format", "json", cwd=first).out)["job"]
    assert job["imported"] == ["model", "maths"] and job["output"].startswith(f"{member.folder}/synced/first/")
    assert "module load my-second" in laptop.run("tunnel", "haas", "jupyter", "--print", "--project", "my-second").out
    laptop.run("code", "haas", "--on-login", cwd=second)
    assert laptop.opened().endswith("/synced/my-second")
    settings = json.loads(member.read(f"{member.folder}/synced/my-second/.vscode/settings.json"))
    assert settings["python.defaultInterpreterPath"] == run.results["projects.my-second.env"]["path"] + "/bin/python"
    clash = laptop.project("elsewhere/first", {"a": ""})
    assert "--as NAME" in laptop.run("sync", "haas", clash, expect=2).err
    assert "means something else" in laptop.run("sync", "haas", clash, "--as", "work", expect=2).err

    laptop.run("undo", "haas", "--yes")
    assert not member.file("modulefiles/my-second.lua").exists and version("first") == "1.0\n"
    assert member.file(f"{member.folder}/synced/my-second/second.py").exists
    assert not [name for name in laptop.check().results if "second" in name]

    laptop.project("first", {"requirements.txt": "model\nmaths==2.0\n", "gpu.txt": "mine\n"})
    assert "Ansible" not in laptop.sync(first).err and version("first") == "2.0\n"
    assert "gpu.txt" in laptop.sync(first, "--set", "env_file=gpu.txt").results["projects.first.env"]["detail"]
    member.sh(f"rm {member.folder}/envs/*/project-first/lib/*/site-packages/mine.py")
    assert laptop.check(expect=1).having("drift") == {"projects.first.env"}
    laptop.repair()
    member.sh(f"rm -r {member.folder}/synced/first")
    assert laptop.check(expect=1).results["projects.first.folder"]["next"] == f"labstrap sync haas {first}"
    laptop.sync(first)
    assert "synced/first" in laptop.run("remove", "haas", "--yes").text
    assert len(laptop.prompts()) == 1


def test_submodules_and_a_folder_that_is_no_repository(laptop, member):
    laptop.setup(member)
    folder = laptop.project(
        "thesis", {".gitignore": "*.log\n", "a.log": "", "lib/.gitignore": "*.o\n", "lib/b.o": "", "lib/b": ""}
    )
    subprocess.run(["git", "init", "-q"], cwd=folder / "lib", env=laptop.env, check=True)
    assert sent(laptop.sync(folder))["sent"] == [".gitignore", "lib/.gitignore", "lib/b"]


@pytest.mark.parametrize(
    ("laptops", "recorded", "hosts", "wanted"),
    [
        ("new", ["-"], "", "add"),
        ("new", ["old"], "old", "replace"),
        ("newer", ["old", "new"], "new", "replace"),
        ("same", ["old"], "same", "adopt"),
        ("new", ["old"], "theirs", "clashes"),
        ("old", ["old"], "theirs", "edited"),
        (None, ["old"], "old", "remove"),
        (None, ["old"], "", "forget"),
    ],
)
def test_each_files_fate(laptops, recorded, hosts, wanted):
    plan = sync_plan.plan(
        {"f": laptops} if laptops else {}, {"f": recorded}, {"f": hosts}, [] if laptops else ["f"], []
    )
    assert [name for name, files in vars(plan).items() if files] == [wanted]
