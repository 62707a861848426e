"""`pull` and `push`."""

import json
import os
import re
import subprocess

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
