"""A month of scheduled checks under a real systemd timer, on the history that format 1 has left."""

import contextlib
import datetime
import json
import os
import re
import time

import pytest
from support import timers
from support.needs import wait_for
from support.releases import FORMAT_1, Release

# ssh meets what it would meet off the VPN.
OFF_THE_VPN = '#!/bin/sh\nexec unshare --net /usr/bin/ssh "$@"\n'


class Calendar:
    """Days pass in that all which labstrap has noted grows older. systemd then finds its timer overdue."""

    def __init__(self, laptop, posts):
        self.laptop, self.posts = laptop, posts
        self.state = laptop.home / ".local/state/labstrap"
        self.day = 0

    def messages_after(self, days):
        self.day += days
        for file in self.state.glob("history/*.json"):
            file.write_text(re.sub(r"\d{4}-\d\d-\d\d", lambda day: self._earlier(day[0], days), file.read_text()))
        for file in self.state.glob("memos/*/*"):
            os.utime(file, (file.stat().st_mtime - days * 86400,) * 2)
        settings = self.state / "schedule/settings.json"
        settings.write_text(json.dumps(json.loads(settings.read_text()) | {"last_run": ""}))
        self.posts.clear()
        # systemd would otherwise refuse so many starts in so short a time.
        self.laptop.systemctl("reset-failed")
        self.laptop.systemctl("stop", "labstrap-check.timer")
        os.utime(self.laptop.home / ".local/share/systemd/timers/stamp-labstrap-check.timer", (time.time() - 2e5,) * 2)
        self.laptop.systemctl("start", "labstrap-check.timer")
        wait_for(lambda: json.loads(settings.read_text())["last_run"], "the timer's run", 60)
        wait_for(lambda: "activating" not in self.laptop.systemctl("is-active", "labstrap-check").out, "its end")
        return list(self.posts)

    def the_one_line_after(self, days):
        (message,) = self.messages_after(days)
        title, line, *_ = message.splitlines()
        assert re.search(r": 1 (new|mended)\W*$", title), message
        return line

    def _earlier(self, day, days):
        return str(datetime.date.fromisoformat(day) - datetime.timedelta(days=days))


@contextlib.contextmanager
def own_names(cluster):
    """A partition and a module that the test may take away."""
    cluster.sh("scontrol create partition=short-2025 nodes=ALL; scontrol create partition=short-2026 nodes=ALL")
    cluster.sh("mkdir /opt/site/modules/labtool; touch /opt/site/modules/labtool/1.0.lua")
    try:
        yield
    finally:
        cluster.sh(
            "rm -r /opt/site/modules/labtool; for year in 5 6; do scontrol delete partition=short-202$year || :; done"
        )


@pytest.mark.timeout(900)
def test_each_event_of_a_month_is_told_once_and_nothing_else_is(admin, make_bare_host, cluster):
    laptop, node, member = admin.laptop, make_bare_host(), cluster.add_user()
    old = Release(laptop, FORMAT_1)
    admin.roster({"user": "ada", "key": admin.key})
    node.sh("mkdir /srv/data; mount -t tmpfs -o size=20m tmpfs /srv/data")
    with own_names(cluster), timers.webhook() as (url, posts, _):
        old.run(*admin.arguments(node))
        laptop.profile(
            "name: lab\nextends: generic\nanswers: {partition: short-2025, modules: labtool/1.0, second_factor: no}\n",
            "l.yml",
        )
        old.run("setup", "l.yml", "--yes", *laptop.answer_flags(member))
        node.sh(f"echo {laptop.make_key('first')} >>/root/.ssh/authorized_keys; useradd -p any-hash-will-do guest")
        assert "logs in as root" in old.run("check").out
        laptop.close_connections()
        with timers.user_manager(laptop):
            laptop.env["LABSTRAP_WEBHOOK_URL"] = url
            # The channel is in use already, so that what the trial finds would be sent.
            for file in laptop.home.glob(".local/state/labstrap/history/*.json"):
                history = json.loads(file.read_text())
                file.write_text(json.dumps(history | {"told": {"webhook": len(history["events"])}}))
            laptop.run("schedule", "install", "--every", "daily", "--notify", "webhook", "--report", "html=lab.html")
            play(Calendar(laptop, posts), laptop, node, cluster)
    assert "<h3>Members</h3>" in (laptop.folder / "lab.html").read_text()


def play(month, laptop, node, cluster):
    assert month.messages_after(1) == [], "old news"

    node.sh("useradd newguy; echo 'newguy ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/new")
    assert "newguy can use sudo with no password" in month.the_one_line_after(2)
    node.sh("sed -i '1i # A comment moves the rule.' /etc/sudoers.d/new; head -c 19M /dev/zero >/srv/data/a")
    assert "/srv/data is 95% full" in month.the_one_line_after(3)
    node.sh("head -c 600K /dev/zero >/srv/data/b")
    assert month.messages_after(1) == []
    node.sh("cat /dev/zero >/srv/data/c 2>/dev/null || :")
    assert "/srv/data is 100% full" in month.the_one_line_after(1)

    cluster.sh("scontrol delete partition=short-2025")
    assert month.messages_after(0) == [], "the scheduler is asked once a day"
    assert "no partition short-2025; the nearest is short-2026" in month.the_one_line_after(3)
    cluster.sh("cd /opt/site/modules/labtool; mv 1.0.lua 1.1.lua")
    assert "no module labtool/1.0; the nearest is labtool/1.1" in month.the_one_line_after(4)

    laptop.program("ssh", OFF_THE_VPN)
    assert month.messages_after(1) == []
    away = month.messages_after(3)
    assert len(away) == 2 and all("1 new" in each and "last seen on" in each for each in away), "one for each setup"
    assert month.messages_after(3) == []
    (laptop.bin / "ssh").unlink()
    back = month.messages_after(1)
    assert len(back) == 2 and all(each.count("mended: ") == 1 and "ssh.login" in each for each in back)

    node.sh("rm /etc/sudoers.d/new")
    assert "no longer so: newguy can use sudo" in month.the_one_line_after(4)
    assert month.messages_after(3) == [] and month.day == 30
