"""What differs on Ubuntu, RHEL, Macs and older OpenSSH, put into a Debian host or laptop."""

import json
import time

from support.cluster import DISKUSAGE
from support.needs import need, wait_for

from bootstrap.engine.route import Router
from bootstrap.facts import HostFacts, LaptopFacts
from bootstrap.features import host_entries
from bootstrap.features.context import Context
from bootstrap.formats import quotas
from bootstrap.profiles import loading
from bootstrap.profiles.answers import Answers
from bootstrap.transport.guard import guarded
from bootstrap.transport.host import CommandHost
from bootstrap.transport.host_lock import host_lock
from bootstrap.transport.user_config import UserConfig

RUST_STAT = "/usr/lib/cargo/bin/coreutils/stat"
# Before 8.4, AddKeysToAgent took no time.
OLD_SSH = """#!/bin/sh
for word; do
  [ "$last" = -F ] && grep -qi '^ *addkeystoagent [0-9]' "$word" &&
    echo "$word line 1: unsupported option" >&2 && exit 255
  last=$word
done
exec /usr/bin/ssh "$@"
"""


def test_with_rusts_stat_absent_is_absent_and_closed_is_unknown(laptop, own_host):
    need(RUST_STAT)
    own_host.sh("ln -sf /usr/bin/coreutils /usr/bin/stat")
    assert "os error" in own_host.sh("stat /absent 2>&1 || :")
    member = own_host.add_member()
    laptop.setup_with_share(member, python="venv")
    member.sh("chmod 0 modulefiles")
    assert laptop.check(expect=3).having("unknown") == {"modules.modulefile"}


def test_a_point_release_of_rhel_keeps_the_environment(laptop, own_host):
    release = """rm /etc/os-release; printf 'ID=rocky\\nID_LIKE="rhel fedora"\\nVERSION_ID={}\\n' >/etc/os-release"""
    own_host.sh(release.format("9.4"))
    member = own_host.add_member()
    assert "/rocky9-" in laptop.setup_with_share(member, python="venv", caches="").results["python.env"]["path"]
    own_host.sh(release.format("9.5"))
    laptop.check()

    # As the first release saved it.
    saved = laptop.home / ".local/state/labstrap/setups/haas.json"
    setup = json.loads(saved.read_text())
    setup["host_facts"]["platform"] = setup["host_facts"]["platform"].replace("rocky9", "rocky9.4")
    saved.write_text(json.dumps(setup))
    assert "/rocky9.4-" in laptop.check(expect=1).results["python.env"]["path"]
    own_host.sh(release.format("10.0"))
    assert "/rocky10-" in laptop.check(expect=1).results["python.env"]["path"]


def test_an_idle_timeout_ends_neither_the_lock_nor_the_guard(laptop):
    host = CommandHost(["env", "TMOUT=1", f"HOME={laptop.home}", "bash", "--posix", "-s"])
    cancelled, lock = laptop.home / "cancelled", laptop.home / ".local/state/labstrap/host.lock"
    with host_lock(host, 20), guarded(host, f"touch {cancelled}") as dismiss:
        time.sleep(2.5)
        assert not cancelled.exists() and laptop.execute(["flock", "-n", lock, "true"]).code == 1
        dismiss()
    wait_for(lambda: laptop.execute(["flock", "-n", lock, "true"]).code == 0, "the lock to end")
    assert not cancelled.exists()


def test_a_macs_entry_suits_any_ssh(laptop):
    home = str(laptop.home)
    answers = Answers(loading.load("generic"), {}, {"host": "127.0.0.1", "user": "ada", "key": "~/.ssh/key"})
    route = Router(UserConfig(home, "lab"), home, True, f"{home}/.ssh").route("lab", answers)
    facts = LaptopFacts(home=home, system="darwin", route=route, socket_folder=f"{home}/.ssh")
    laptop.write(".ssh/config", host_entries.render(Context("lab", answers, facts, HostFacts())))
    assert laptop.resolved("lab")["user"] == "ada" and laptop.ssh("-G", "another").code == 0


def test_an_ssh_before_8_4_and_the_users_own_choice_for_the_agent(laptop):
    laptop.program("ssh", OLD_SSH)
    laptop.write(".ssh/config", "Host own\n  HostName 127.0.0.1\nHost second\n  User x\nHost b*\n  AddKeysToAgent no\n")
    for name, wanted in (("a", "true"), ("b", "false")):
        laptop.run(
            "setup", "generic", "-y", "--name", name, "--only", "laptop", "--set=host=127.0.0.1", "--set=user=ada"
        )
        assert laptop.resolved(name)["addkeystoagent"] == wanted


def test_a_banner_does_not_change_the_diagnosis(laptop, own_host):
    own_host.sh("""echo 'Idle sessions are timed out after 30 minutes' >/etc/banner
        echo 'Banner /etc/banner' >/etc/ssh/sshd_config.d/labstrap-banner.conf; kill -HUP $(cat /run/sshd.pid)""")
    wait_for(lambda: own_host.log().count("listening") == 2, "sshd to start again")
    login = laptop.setup(own_host.add_member("key"), expect=None).results["ssh.login"]
    assert login["fault"] == "key_rejected", login


def test_the_alliances_report_for_a_nearly_empty_folder():
    usages = quotas.diskusage_report(DISKUSAGE.replace("25KB/  20TB", "0  B/  18TiB"))
    assert ("/scratch", "bytes", 0, 18 * 1024**4) in [each[:4] for each in usages]
