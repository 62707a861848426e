"""Periodic checks, with a real cron."""

import contextlib
import datetime
import fcntl
import http.server
import json
import os
import plistlib
import re
import subprocess
import threading

import jeepney
import pytest
from jeepney.io.blocking import open_dbus_connection
from support.needs import SYSTEM_PATH, need, need_root, wait_for
from support.secrets import start_keyring

THEIRS = b"MAILTO=''\n# caf\xe9\n5 4 1 1 * true 100\\%\n"


_OWN_CRON = """for folder in /run /etc/cron.d /var/spool/cron/crontabs; do
  mount -t tmpfs -o mode=755 tmpfs $folder
done
touch /run/empty; mount --bind /run/empty /etc/crontab; echo ready; while :; do sleep 3600 & wait $! || :; done"""


@pytest.fixture
def desk(make_laptop):
    """A laptop in namespaces of its own, so that its cron and its crontab are not this machine's."""
    need_root()
    need("crontab", "cron")
    laptop = make_laptop("it's 100% home")
    isolated = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-ec", _OWN_CRON]
    holder = laptop.keep(isolated, stdout=subprocess.PIPE)
    assert holder.stdout.readline() == b"ready\n"
    first = subprocess.check_output(["ps", "-o", "pid=", "--ppid", str(holder.pid)], text=True).strip()
    inside, outside = ["nsenter", "-t", first, "-m", "-p", f"--wd={laptop.folder}"], laptop.argv
    laptop.argv = lambda *arguments: [*inside, *outside(*arguments)]
    laptop.sh = lambda script, stdin=b"": subprocess.check_output(
        [*inside, "sh", "-ec", script], input=stdin, env={"PATH": SYSTEM_PATH}
    )
    return laptop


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


@contextlib.contextmanager
def webhook():
    posts, answers = [], []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            text, status = (
                json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"],
                answers.pop() if answers else 200,
            )
            posts.extend([text] if status == 200 else [])
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/hooks/very-secret", posts, answers
        server.shutdown()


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


@pytest.mark.parametrize("every", ["15m", "1h", "6h", "daily", "weekly"])
def test_systemd_accepts_the_units_and_launchd_gets_a_calendar(make_laptop, every):
    """Neither manager can run here, so their commands are stand-ins."""
    need("systemd-analyze")
    laptop = make_laptop('a "100%" $home')
    laptop.run("setup", "generic", "--yes", "--set", "host=local", "--set", "python=none")
    for name in ("systemctl", "launchctl"):
        laptop.program(name, "#!/bin/sh\n")
    laptop.program("systemd-run", """#!/bin/sh\nshift 6; exec sh "$(printf %s "$1" | sed 's/[$][$]/$/g')" "$2"\n""")
    laptop.run("schedule", "install", "--with", "systemd", "--every", every)
    units = sorted((laptop.home / ".config/systemd/user").iterdir())
    copies = [laptop.folder / unit.name for unit in units]
    for unit, copy in zip(units, copies, strict=True):
        copy.write_text(unit.read_text())
    judged = laptop.execute(["systemd-analyze", "verify", *copies])
    assert (judged.code, judged.out + judged.err) == (0, "")
    calendar = re.search("OnCalendar=(.*)", units[1].read_text())[1]
    times = subprocess.check_output(
        ["systemd-analyze", "calendar", "--iterations=2", calendar], text=True, env=os.environ | {"TZ": "UTC"}
    )
    first, second = map(datetime.datetime.fromisoformat, re.findall(r"\w{3} (\d{4}-\S+ \S+) UTC", times))
    minutes = {"15m": 15, "1h": 60, "6h": 360, "daily": 1440, "weekly": 10080}[every]
    assert second - first == datetime.timedelta(minutes=minutes)

    laptop.run("schedule", "install", "--with", "launchd", "--every", every)
    agent = plistlib.loads((laptop.home / "Library/LaunchAgents/labstrap-check.plist").read_bytes())
    assert len(agent["StartCalendarInterval"]) == {15: 4, 60: 24, 360: 4}.get(minutes, 1) and not units[0].exists()
