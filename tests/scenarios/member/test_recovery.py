"""A link that goes silent, a share that hangs, a saved setup that is lost, and a second laptop."""

import contextlib
import os
import platform
import re
import signal
import subprocess
import time

import pytest
from support.needs import need, wait_for
from support.packages import offer_packages

from bootstrap.transport.host import CommandHost
from bootstrap.transport.host_lock import host_lock
from bootstrap.transport.open_shell import HostBusy

STATE = ".local/state/labstrap"
# A FUSE mount whose server never answers.
HANG = "exec 3<>/dev/fuse; mount -i -t fuse.hung -o fd=3,rootmode=40000,user_id=0,group_id=0,allow_other hung /mnt/lab"
# Ansible sleeps for 0 seconds, and the lock for 1.
COUNTING_SLEEP = b'#!/bin/sh\n/usr/bin/sleep "$1"; [ "$1" -le 1 ] || echo waited >>/run/lock/waits\n'


def master_of(laptop):
    said = laptop.ssh("-O", "check", "haas").err
    return int(re.search(r"pid=(\d+)", said)[1])


@pytest.mark.parametrize("shell", ["dash", "bash"])
def test_a_live_run_keeps_its_lock_and_is_named(laptop, shell):
    host = CommandHost(["env", f"HOME={laptop.home}", shell, "-s"])
    with host_lock(host, 1.5) as held:
        time.sleep(4.5)
        with pytest.raises(HostBusy, match=re.escape(platform.node())), host_lock(host, 1.5):
            pass
        assert not held.has_lapsed()
    with host_lock(host, 1.5):
        pass
    assert os.listdir(laptop.home / STATE) == ["host.lock"]


def test_after_a_link_went_silent_during_a_build_the_next_run_resumes(laptop, member):
    offer_packages(member, alpha="1.0")
    laptop.setup(member)
    # The build asks a login shell for its settings, which holds it here.
    member.sh(
        "echo '[ -d .venvs/work ] && touch building && while [ -e hold ]; do sleep 0.1; done' >>.profile; touch hold"
    )
    laptop.env["LABSTRAP_DEADLINE"] = "5"
    first = laptop.start("setup", "haas", "--yes", "--set", "python=venv", "--set", "packages=alpha")
    wait_for(lambda: member.file("building").exists, "the build", 90)
    # As a closed lid does: the host sees a connection that is open, and hears nothing.
    master = master_of(laptop)
    os.kill(master, signal.SIGSTOP)
    try:
        first.kill()
        first.wait()
        for socket in laptop.sockets():
            socket.unlink()
        member.sh("sed -i /building/d .profile; rm hold; git config --global user.name Eve")
        assert member.sh(f"flock -n {STATE}/host.lock true || echo held") == "held\n"
        del laptop.env["LABSTRAP_DEADLINE"]
        assert "git.email" in laptop.repair("--set", "git_email=ada@example.org").changed
    finally:
        os.kill(master, signal.SIGKILL)
    assert laptop.ssh("haas", "module load work; python -c 'import alpha'").code == 0


def test_a_share_that_hangs_during_a_run_is_given_up_once(laptop, own_host):
    need("/dev/fuse")
    member = own_host.add_member()
    laptop.setup(member, git_name="Ada")
    laptop.env["LABSTRAP_DEADLINE"] = "2"
    # It hangs once the run has looked, and holds the lock.
    wait = f"until [ -s {member.home}/{STATE}/host.holder ]; do sleep 0.01; done"
    server = subprocess.Popen(own_host.argv(f"{wait}; {HANG}; read -r _"), stdin=subprocess.PIPE)
    try:
        settings = ["--set", "homes=/mnt/lab/home", "--set", "group=lab", "--set", "caches="]
        run = laptop.repair(*settings, expect=3)
        assert run.having("unknown") == {"home.directory"} and not run.having("drift")

        # A look's watchdog sleeps to its end only if something hangs. This run has work elsewhere, so it looks often.
        own_host.sh("cat >/usr/local/bin/sleep; chmod +x /usr/local/bin/sleep", stdin=COUNTING_SLEEP)
        own_host.sh("install -m 666 /dev/null /run/lock/waits")
        assert laptop.repair("--set", "git_email=ada@example.org", expect=3).changed == {"git.email"}
        assert own_host.sh("cat /run/lock/waits") == "waited\n"
    finally:
        with contextlib.suppress(subprocess.TimeoutExpired):
            server.communicate(b"\n", 5)
        server.kill()


def test_a_lost_saved_setup_has_a_spare_and_its_files_have_marks(laptop, member):
    member.authorize(laptop.make_key())
    before = laptop.snapshot(), member.read(".bashrc"), member.read(".profile")
    answers = {"python": "venv", "git_name": "Ada"}
    laptop.setup(member, **answers)
    saved = laptop.home / STATE / "setups/haas.json"
    whole = saved.read_bytes()

    saved.write_bytes(whole[:100])
    assert "is damaged" in laptop.check().results["setup.record"]["detail"]
    assert not laptop.repair().changed
    assert (laptop.home / STATE / "backups/haas.json.damaged").read_bytes() == whole[:100]
    assert "setup.record" not in laptop.check().results
    saved.unlink()
    assert "is gone" in laptop.check().results["setup.record"]["detail"]
    assert "git.name" in laptop.json("remove", "haas", "--dry-run").results

    (laptop.home / STATE / "spare/haas.json").unlink()
    assert "its record was lost" in laptop.run("remove", "haas", "--yes", expect=2).text
    laptop.setup(member, persist="1h", **answers)
    said = laptop.run("remove", "haas", "--yes").text
    assert "bear no mark" in said and "haas:~/.gitconfig" in said
    assert (member.read(".bashrc"), member.read(".profile")) == before[1:]
    assert not member.file("modulefiles/work.lua").exists
    assert set(laptop.snapshot()) - set(before[0]) <= {".ssh/known_hosts", ".ssh/labstrap"}


def test_what_another_laptop_uses_goes_with_the_last_of_them(laptop, make_laptop, member):
    other, answers = make_laptop(), {"python": "venv", "git_name": "Ada"}
    before = member.read(".bashrc")
    laptop.setup(member, **answers)
    other.setup(member, **answers)

    removed = laptop.json("remove", "haas", "--yes")
    assert f"another laptop ({platform.node()}) uses it too" in removed.results["modules.modulefile"]["detail"]
    assert removed.results["ssh.authorized_key"]["changed"]
    other.check()

    assert other.json("remove", "haas", "--yes").changed >= {"modules.modulefile", "git.name"}
    assert member.read(".bashrc") == before and not member.file(".gitconfig").exists
    assert not member.file(f"{STATE}/laptops").exists
