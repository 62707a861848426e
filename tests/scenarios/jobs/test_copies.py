"""`pull` and `push`."""

import json
import os
import re
import subprocess
import time
import uuid

import pytest
from support.needs import wait_for
from support.week import Week

NAMES = ["plain", "two words", "-rf", "it's $(x) *", "ünï", "back\\slash", "deep/er/file", ".hidden"]
LARGE = 150 * 2**20


@pytest.fixture
def week(laptop, member):
    laptop.setup(member)
    week = Week(laptop, member, "haas")
    week.do("sync")
    return week


def copied(week, *arguments, **settings):
    return json.loads(week.do(*arguments, "--format", "json", **settings).out)["copy"]


def test_any_name_goes_there_and_back_and_nothing_newer_is_overwritten_unasked(week):
    data, member = week.folder / "data", week.member
    week.laptop.project("thesis/data", {name: name for name in NAMES} | {"empty": ""})
    (data / "latest").symlink_to("plain")
    week.do("push", "data")
    week.do("pull", "data", week.laptop.folder / "back")
    subprocess.run(["diff", "-r", "--no-dereference", data, week.laptop.folder / "back"], check=True)
    assert not copied(week, "pull", "data", week.laptop.folder / "back")["copied"], "again, it is the same copy"

    member.sh("cd synced/thesis/data; echo host >plain; touch -d '1 hour' plain")
    (data / "-rf").write_text("laptop")
    os.utime(data / "-rf", (0, os.stat(data / "-rf").st_mtime + 3600))
    assert copied(week, "pull", "data", expect=4)["not_copied"] == ["-rf"]
    assert ((data / "plain").read_text(), (data / "-rf").read_text()) == ("host\n", "laptop")
    member.sh("cd synced/thesis/data; echo newest >./-rf; touch -d '2 hours' ./-rf")
    assert "--force" in week.do("push", "data", expect=4).out and member.read("synced/thesis/data/-rf") == "newest\n"
    week.do("push", "data", "--force")
    assert member.read("synced/thesis/data/-rf") == "laptop"

    week.do("push", "data/plain", "~/elsewhere/")
    week.do("pull", "~/elsewhere")
    assert (week.folder / "elsewhere/plain").read_text() == "host\n"


def test_a_pattern_takes_what_the_hosts_shell_would_and_exclude_leaves_out(week):
    names = "top.csv .hidden.csv odd[1].csv runs/a/m.csv runs/a/big.ckpt runs/b/m.csv runs/b/deep/m.csv runs/ü/m.csv"
    week.member.sh(f"cd synced/thesis; set -f; for f in {names}; do mkdir -p $(dirname $f); echo $f >$f; done")

    def pulled(*arguments):
        target = week.laptop.folder / uuid.uuid4().hex
        copied(week, "pull", arguments[0], target, *arguments[1:])
        return sorted(str(each.relative_to(target)) for each in target.rglob("*") if each.is_file())

    for pattern in ("*.csv", ".*.csv", "**/m.csv", "*/[ab]/*", "r*/?/m.*", "*/*/deep"):
        by_hand = f"cd synced/thesis; LC_ALL=C.UTF-8 bash -O globstar -c 'find {pattern} -type f'"
        assert pulled(pattern) == sorted(set(week.member.sh(by_hand).split())), pattern
    assert pulled("runs", "--exclude", "*.ckpt", "--exclude", "deep/") == ["a/m.csv", "b/m.csv", "ü/m.csv"]
    assert pulled("runs/*", "--exclude", "runs/b", "--exclude", "a/*.c?v") == ["a/big.ckpt", "ü/m.csv"]
    assert pulled("~/synced/thesis/runs/*/*.ckpt") == ["a/big.ckpt"]
    assert copied(week, "pull", "odd[1].csv")["copied"] == [""]
    assert "matches '*.png'" in week.do("pull", "runs/*.png", expect=2).err

    week.do("pull", "runs/[ab]/m.csv")
    assert sorted(each.name for each in (week.folder / "runs").iterdir()) == ["a", "b"]
    week.do("pull", "runs/a/m.csv", "runs/b/m.csv", expect=4)
    assert (week.folder / "runs/b/m.csv").read_text() == "runs/b/m.csv\n", "a pattern without quotes loses nothing"
    assert "in quotes" in week.laptop.run("pull", "a.csv", "b.csv", "c.csv", expect=2).err


@pytest.mark.parametrize("verb", ["push", "pull"])
def test_a_copy_that_is_killed_leaves_the_old_file_and_goes_on_later(week, verb):
    here, there = week.folder / "data", week.member.host.root / f"home/{week.member.name}/synced/thesis/data"
    week.do("push", "data")
    source, target = (here, there) if verb == "push" else (there, here)
    (source / "set.csv").write_bytes(content := os.urandom(2**20) * (LARGE // 2**20))
    os.utime(source / "set.csv", (0, os.stat(target / "set.csv").st_mtime + 5))

    copying = week.start(verb, "data")
    part = wait_for(lambda: [each for each in target.glob(".*-part") if each.stat().st_size > 2**23], "a beginning")[0]
    copying.kill()
    copying.wait()
    assert (target / "set.csv").read_text() == "1,2\n"
    # The mark shows that the beginning is not copied again.
    with open(part, "r+b") as file:
        file.write(b"mark")
    assert re.search(r"(Sent|Fetched) .* of 15\d", week.do(verb, "data").err)
    assert (target / "set.csv").read_bytes() == b"mark" + content[4:] and not list(target.glob(".*-part"))


def test_pull_spares_an_unsent_edit_and_a_clash_is_settled_with_pull_or_push(week):
    def on_host(script):
        return week.member.sh(f"cd synced/thesis; {script}")

    week.laptop.project("thesis", {"settings.py": "rate = 2\n", "new.py": "mine\n"})
    on_host("for name in settings.py new.py train.py; do echo job >$name; touch -d '1 hour' $name; done")
    assert copied(week, "pull", ".", expect=4)["not_copied"] == ["new.py", "settings.py"]
    assert [(week.folder / name).read_text() for name in ("settings.py", "train.py")] == ["rate = 2\n", "job\n"]

    refused = week.do("run", "--", "true", expect=4).text
    assert "labstrap pull haas FILE --force" in refused and "labstrap push haas FILE --force" in refused
    week.do("pull", "new.py", "--force")
    week.do("push", "settings.py", "--force")
    assert week.do("run", "--", "cat", "new.py", "settings.py").out == "job\nrate = 2\n"


def test_equal_content_is_no_clash_whatever_the_times_say(week, host):
    other = host.add_member()
    week.laptop.setup(other, "generic", "--name", "other")
    week.do("run", "--", "sh", "-c", "echo 1 >result")
    week.laptop.run("run", "other", "--", "sh", "-c", "echo other >result", cwd=week.folder)
    week.do("pull", "result")
    week.do("run", "--", "sh", "-c", "echo 2 >result")
    os.utime(week.folder / "result", (0, time.time() + 3600))
    week.do("run", "--", "true")
    assert week.laptop.run("run", "other", "--", "cat", "result", cwd=week.folder).out == "other\n"
    assert copied(week, "pull", "result")["copied"] and (week.folder / "result").read_text() == "2\n"

    table = week.folder / "data/set.csv"
    os.utime(table, (0, ahead := int(time.time()) + 3600))
    week.do("push", "data")
    table.write_text("3,4\n")
    os.utime(table, (0, ahead))
    assert copied(week, "push", "data", expect=4)["not_copied"] == ["set.csv"]
    week.do("push", "data", "--force")
    assert week.member.read("synced/thesis/data/set.csv") == "3,4\n"
    week.member.sh("echo 5,6 >synced/thesis/data/set.csv")
    assert copied(week, "push", "data", expect=4)["not_copied"] == ["set.csv"], "a job's work is not overwritten"
    week.do("pull", "data")
    assert table.read_text() == "5,6\n"


def test_a_growing_log_comes_as_far_as_it_goes_and_links_work_here(week):
    writing = """mkdir -p out/7; ln -s $PWD/out/7 out/LATEST; ln -s /usr out/system
        while :; do echo line; sleep 0.001; done >out/7/log"""
    job = week.submit("--", "sh", "-c", writing)
    wait_for(lambda: week.member.file("synced/thesis/out/7/log").exists, "the log")
    said = week.do("pull", "out").out
    assert (week.folder / "out/LATEST/log").read_text().startswith("line\nline\n")
    assert "system is a link to /usr" in said
    week.do("cancel", job)
