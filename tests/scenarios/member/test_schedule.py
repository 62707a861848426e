"""Periodic checks, with a real cron and a real systemd."""

import datetime
import fcntl
import os
import plistlib
import re
import subprocess
import sys
import time

import jeepney
import pytest
from jeepney.io.blocking import open_dbus_connection
from support import timers
from support.needs import SUPPORT, need, wait_for
from support.secrets import start_keyring
from support.timers import webhook

from bootstrap.timers import notifications, settings, systems

THEIRS = b"MAILTO=''\n# caf\xe9\n5 4 1 1 * true 100\\%\n"


@pytest.fixture
def desk(make_laptop):
    return timers.with_own_cron(make_laptop("it's 100% home"))


def tick(laptop, expect=0):
    """As the timer does."""
    run = laptop.execute([laptop.home / ".local/state/labstrap/schedule/check"], env={"PATH": "/usr/bin:/bin"})
    assert expect in (None, run.code), run
    return run


def turn_back(laptop, name, days):
    file = laptop.home / f".local/state/labstrap/history/{name}.json"
    earlier = datetime.date.today() - datetime.timedelta(days=days)
    file.write_text(file.read_text().replace(str(datetime.date.today()), str(earlier)))
    return str(earlier)


def test_real_cron_runs_the_line_and_the_webhook_hears_of_changes_only(desk, member):
    desk.setup_with_share(member)
    desk.sh("crontab -", stdin=THEIRS)
    with webhook() as (url, posts, answers):
        desk.env["LABSTRAP_WEBHOOK_URL"] = url
        flags = ["--every", "1m", "--notify", "webhook", "--report", "prometheus=drift.prom"]
        said = [desk.run("schedule", "install", *flags).text for _ in range(2)]
        table = desk.sh("crontab -l")
        assert table.startswith(THEIRS) and table.count(b"\n") == 4
        desk.close_connections()
        prompts = desk.prompts()
        member.sh(f"chmod 777 {member.folder}")
        desk.sh("cron")
        wait_for(lambda: posts, "cron", 80)
        desk.sh("kill $(cat /run/crond.pid)")
        assert "drift: home.directory" in posts[0] and "labstrap setup haas" in posts[0]
        wait_for(lambda: not desk.sh("pgrep -f 'schedul[e] run' || :"), "the run to end")
        assert member.file(member.folder).mode == 0o777 and "home.directory" in (desk.folder / "drift.prom").read_text()
        assert tick(desk).text == "" and len(posts) == 1

        member.sh(f"chmod 755 {member.folder}")
        answers += [500, 500]
        said.append(desk.run("schedule", "test", expect=1).text)
        said += [tick(desk, expect=1).text, desk.run("schedule").text]
        assert "answered 500" in said[-1]
        desk.run("schedule", "install", *flags)
        tick(desk)
        assert len(posts) == 2 and "mended: home.directory" in posts[1] and desk.prompts() == prompts
    holders = {
        name: mode for name, (mode, content) in desk.snapshot(state=True).items() if "very-secret" in str(content)
    }
    assert list(holders.values()) == [0o600] and "very-secret" not in str(said) + str(table)
    desk.run("schedule", "remove")
    assert desk.sh("crontab -l") == THEIRS
    assert not (desk.home / ".local/state/labstrap/schedule").exists()


def test_a_second_factor_is_never_asked_for_and_a_long_absence_is_said_once(desk, host):
    member = host.add_member("totp")
    member.authorize(desk.make_key())
    desk.profile("name: lab\nextends: generic\n")
    desk.setup(member, "lab.yml")
    assert "labstrap login lab" in desk.run("schedule", "install", "--notify", "mail").text
    desk.close_connections()
    connections = member.connections()
    assert tick(desk).out == ""
    day = turn_back(desk, "lab", 4)
    assert f"last seen on {day}" in tick(desk).out
    assert tick(desk).out == "" and member.connections() == connections

    desk.profile("name: lab\nextends: generic\ntitle: Changed\n")
    assert "profile.source" in desk.run("login", "lab").err
    assert "profile.source" not in desk.run("login", "lab").err
    with open(desk.home / ".local/state/labstrap/schedule/lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert tick(desk).out == ""
    assert "has changed since" in (said := tick(desk).out) and "mended: ssh.login" in said


def test_a_sites_rules_hold(desk, member):
    desk.profile("name: lab\nextends: haas\nunattended: {no_logins: Robots are banned., no_timers: No cron here.}\n")
    desk.setup(member, "lab.yml")
    desk.close_connections()
    connections = member.connections()
    assert "Robots are banned" in desk.run("schedule", "install").text
    tick(desk)
    assert member.connections() == connections
    desk.run("setup", "lab.yml", "--name", "here", "--yes", "--set", "host=local", "--set", "python=none")
    assert "No cron here" in desk.run("schedule", "install", expect=2).text


def test_installing_says_that_the_timer_has_no_agent(desk, member):
    desk.start_agent()
    desk.make_key(passphrase="open-sesame")
    desk.setup(member)
    assert "The timer cannot log in" in desk.run("schedule", "install", expect=3).text


def test_a_desktop_notification_reaches_the_bus(desk, member):
    need("notify-send")
    start_keyring(desk)
    desk.setup(member)
    desk.run("schedule", "install")
    (desk.home / ".ssh/config").chmod(0o666)
    assert "desktop" in tick(desk, expect=1).err
    replies = {
        "GetServerInformation": ("ssss", ("test", "", "", "1.2")),
        "GetCapabilities": ("as", ([],)),
        "Notify": ("u", (1,)),
    }
    with open_dbus_connection(desk.env["DBUS_SESSION_BUS_ADDRESS"]) as bus:
        bus.send_and_get_reply(jeepney.message_bus.RequestName("org.freedesktop.Notifications"))
        running, method = desk.keep([desk.home / ".local/state/labstrap/schedule/check"], env={}), ""
        while method != "Notify":
            call = bus.receive(timeout=30)
            if (method := call.header.fields.get(jeepney.HeaderFields.member)) in replies:
                bus.send(jeepney.new_method_return(call, *replies[method]))
        assert running.wait() == 0
    assert call.body[3] == "labstrap haas: 1 new" and "ssh.config_mode" in call.body[4]


@pytest.fixture
def user_manager(make_laptop):
    with timers.user_manager(make_laptop('a "100%" $home')) as laptop:
        yield laptop


def test_a_real_systemd_runs_the_timer(user_manager):
    laptop, stamp = user_manager, user_manager.home / ".local/share/systemd/timers/stamp-labstrap-check.timer"
    laptop.profile("name: lab\nextends: generic\nresources: [{id: note, file: ~/note, content: text}]\n")
    laptop.run("setup", "lab.yml", "--yes", "--set", "host=local", "--set", "python=none")
    said = laptop.run("schedule", "install", "--notify", "mail", "--report", "json=drift.json").text
    assert "Every 6h, systemd checks" in said and '"drift"' not in (laptop.folder / "drift.json").read_text()

    # The laptop was off at the timer's last moment, so it makes up for that now.
    (laptop.home / "note").unlink()
    laptop.systemctl("stop", "labstrap-check.timer")
    assert "switched off" in laptop.run("schedule", expect=1).text
    os.utime(stamp, (time.time() - 86400,) * 2)
    laptop.systemctl("start", "labstrap-check.timer")
    wait_for(lambda: '"drift"' in (laptop.folder / "drift.json").read_text(), "the timer's run")
    laptop.run("schedule")
    laptop.run("schedule", "remove")
    assert "labstrap" not in laptop.systemctl("list-timers", "--all").out


@pytest.mark.parametrize(("minutes", "moments"), [(15, 4), (60, 24), (360, 4), (1440, 1), (10080, 1)])
def test_the_calendars_keep_the_interval(minutes, moments):
    need("systemd-analyze")
    calendar = re.search("OnCalendar=(.*)", systems.Systemd().units(minutes)["timer"])[1]
    times = subprocess.check_output(
        ["systemd-analyze", "calendar", "--iterations=2", calendar], text=True, env=os.environ | {"TZ": "UTC"}
    )
    first, second = map(datetime.datetime.fromisoformat, re.findall(r"\w{3} (\d{4}-\S+ \S+) UTC", times))
    assert second - first == datetime.timedelta(minutes=minutes)
    assert len(systems.Launchd().moments(minutes)) == moments


def test_on_a_mac_the_trial_is_launchds_and_its_agent_outlasts_a_restart(laptop, member):
    laptop.program("launchctl", f'#!/bin/sh\nexec {sys.executable} {SUPPORT}/launchctl_stand_in.py "$@"\n')
    laptop.start_agent()
    laptop.make_key(passphrase="open-sesame")
    laptop.setup(member)
    assert laptop.execute(["ssh-add", laptop.home / ".ssh/id_ed25519"]).code == 0
    (laptop.folder / "agent-of-launchd").symlink_to(laptop.env["SSH_AUTH_SOCK"])
    laptop.env["SSH_AUTH_SOCK"] = "/var/run/com.apple.launchd.BeforeRestart/Listeners"
    (laptop.home / "Documents").mkdir()
    said = laptop.run("schedule", "install", "--report", f"html={laptop.home}/Documents/lab.html", expect=3).text
    assert "macOS keeps a timer out of Documents" in said and "cannot log in" not in said
    assert "Every 1d, launchd" in laptop.run("schedule", "install", "--every", "daily").text
    agent = plistlib.loads((laptop.folder / "launchd/labstrap-check").read_bytes())
    assert len(agent["StartCalendarInterval"]) == 1
    laptop.run("schedule", "remove")
    assert not list((laptop.folder / "launchd").iterdir()) and not list(laptop.home.glob("Library/LaunchAgents/*"))


@pytest.mark.parametrize(
    ("socket", "lasts"),
    [
        ("/home/ada/.ssh/agent/s.Ab1.agent.Cd2", False),
        ("/var/folders/x/T//ssh-XXXXab12/agent.42", False),
        ("/run/user/1000/vscode-ssh-auth-sock-17", False),
        ("/run/user/1000/keyring/ssh", True),
        ("/Users/ada/.1password/agent.sock", True),
    ],
)
def test_the_timer_keeps_only_an_agent_that_lasts(tmp_path, monkeypatch, socket, lasts):
    monkeypatch.setattr(settings, "launcher", lambda: tmp_path / "check")
    monkeypatch.setenv("SSH_AUTH_SOCK", socket)
    settings.write_launcher()
    assert (socket in (tmp_path / "check").read_text()) == lasts


@pytest.mark.parametrize(
    "path",
    [
        "/api/webhooks/123/token",
        "/api/v10/webhooks/123/token/slack?thread_id=1",
        "/workflows/abc/triggers/manual/paths/invoke?sig=x",
        "/powerautomate/automations/direct/workflows/abc/triggers/manual/paths/invoke?sig=x",
    ],
)
def test_discord_and_teams_show_the_message(tmp_path, monkeypatch, path):
    monkeypatch.setattr(settings, "path_of", lambda name: tmp_path / name)
    body = "drift: <a> @everyone\n" + "\U0001f600 long\n" * 400 + "Next: labstrap check lab"
    with webhook(path) as (url, posts, _):
        notifications.keep_webhook(url)
        assert notifications.send("webhook", "labstrap lab: 1 new", body, print) == ""
    assert all(part in posts[0] for part in ("lab: 1 new", "drift: <a> @everyone", "Next: labstrap check lab"))
