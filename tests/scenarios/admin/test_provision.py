"""One machine, made ready by an admin."""

import datetime
import shlex
import signal

import pytest
from support import tools
from support.admin import NAME, PROFILE, document, log_in
from support.host import HOMES, PASSWORD
from support.needs import wait_for
from support.terminal import Terminal


@pytest.fixture
def node(make_bare_host):
    return make_bare_host()


def test_the_whole_life_of_a_machine(admin, node, laptop, make_laptop):
    admin.roster(
        {"user": "ada", "name": "Ada L", "key": laptop.make_key()},
        {"user": "bob", "uid": 31000, "shell": "zsh", "key": admin.key},
    )
    node.sh("dpkg --purge --force-depends lmod >/dev/null; dpkg --purge --force-depends acl >/dev/null")
    first = admin.provision(node)
    assert {"machine.packages", "machine.group", "members.ada.home"} <= first.changed
    ada, folder = node.infra.user("ada"), node.infra.file(f"{HOMES}/ada")
    assert (ada.group, ada.gecos, node.infra.user("bob").uid) == ("vision", "Ada L", 31000)
    assert (folder.user, folder.group, folder.mode) == ("ada", "vision", 0o755)
    assert node.infra.package("lmod").is_installed
    assert node.infra.file("/mnt/lab/datasets").mode == 0o2775
    assert "default:group:vision:rwx" in node.infra.check_output("getfacl /mnt/lab/models")
    assert node.infra.file("/etc/motd.d/labstrap-vision-machines").contains("module load vision")
    assert node.sh("readlink /home/ada/.cache") == f"{HOMES}/ada/.cache\n"
    use = "module load vision && echo $DATASETS"
    for who, user, command in [
        (laptop, "ada", use),
        (laptop, "ada", f"bash -lc '{use}'"),
        (laptop, "ada", f"echo '{use}' >job.sh; bash job.sh"),
        (admin.laptop, "bob", use),
        (admin.laptop, "bob", f"zsh -lc '{use}'"),
    ]:
        said = log_in(who, node, user, command)
        assert (said.out, said.err) == ("/mnt/lab/datasets\n", ""), command
    assert not admin.repair().changed

    invitation = next(each for each in document(first)["invitations"] if each["user"] == "ada")
    assert document(first)["hosts"] == [{"host": "127.0.0.1", "status": "ok", "fingerprint": node.fingerprint}]
    laptop.profile(PROFILE)
    laptop.nobody_to_prompt()
    laptop.json(*shlex.split(invitation["command"])[1:], "--yes", "--set", "vscode=no", "--set", "python=venv")
    assert laptop.ssh("vision", "module load work vision && which python").out.startswith(f"{HOMES}/ada/")
    laptop.ssh("vision", "echo precious >.cache/result", check=True)
    admin.check()
    ids = node.sh("id ada; id bob")

    node.reinstall()
    assert admin.check(expect=3).having("unknown") == {"ssh.login"}
    # Another admin, who has only the profile and the roster. The uids come from the share.
    node.sh(f"chown -R 41000 {HOMES}/ada")
    other = type(admin)(make_laptop())
    other.laptop.profile((admin.laptop.folder / "members.csv").read_text(), "members.csv")
    other.provision(node)
    assert node.sh("id ada; id bob") == ids.replace(f"uid={ada_uid(ids)}", "uid=41000")
    node.sh(f"chown -R {ada_uid(ids)} {HOMES}/ada")

    node.reinstall()
    again = admin.provision(node)
    assert f"ssh.known_host.[127.0.0.1]:{node.port}" in again.changed and not document(again)["invitations"]
    assert node.sh("id ada; id bob") == ids
    laptop.profile(f"{PROFILE}host_keys: {{127.0.0.1: [{node.fingerprint}]}}\n")
    laptop.repair(name="vision")
    assert laptop.ssh("vision", "module load work && cat .cache/result").out == "precious\n"
    laptop.check()
    admin.check()


def ada_uid(ids):
    return ids.partition("=")[2].partition("(")[0]


def test_sudo_with_a_password_and_the_admin_is_never_locked_out(admin, node):
    boss = node.add_member(groups=["sudo"])
    admin.roster({"user": boss.name, "status": "left"}, {"user": "ada", "sudo": "yes", "key": admin.key})
    admin.laptop.env["LABSTRAP_SUDO_PASSWORD"] = "wrong"
    assert admin.provision(node, user=boss.name, expect=4).having("waiting") == {"ssh.login"}
    admin.laptop.env["LABSTRAP_SUDO_PASSWORD"] = PASSWORD
    run = admin.provision(node, user=boss.name)
    assert run.having("warning") == {f"members.{boss.name}.admin"}
    assert boss.logins() == ["password"]
    assert PASSWORD not in run.out + run.err + str(admin.laptop.snapshot(state=True))
    assert node.sh(f"getent shadow {boss.name}").split(":")[7] == ""
    assert log_in(admin.laptop, node, "ada", "sudo -n id -u").out == "0\n"
    assert "sudo" in admin.check(expect=3).results["ssh.login"]["detail"]

    admin.roster({"user": "ada", "key": admin.key})
    assert "members.ada.account" not in admin.provision(node, user="ada").changed
    assert admin.check().having("warning") == {"members.unlisted", "members.access"}


def test_the_sudo_password_is_asked_for_on_a_terminal(admin, node):
    boss = node.add_member(groups=["sudo"])
    boss.authorize(admin.key)
    terminal = Terminal(admin.laptop, *admin.arguments(node, user=boss.name)[:-1])
    terminal.answer("sudo password", PASSWORD)
    terminal.answer("Go ahead")
    assert terminal.exit_code() == 0
    assert node.infra.group("vision").exists


def test_leaving_returning_and_being_forgotten(admin, node, laptop):
    ada = {"user": "ada", "key": laptop.make_key(), "sudo": "yes", "groups": "docker", "expires": "2099-01-31"}
    admin.roster(ada, {"user": "bob"}, {"user": "old", "key": admin.key, "expires": "2020-01-01"})
    assert admin.provision(node).having("warning") == {"members.bob.keys"}
    assert log_in(laptop, node, "ada", "id -Gn; echo data >.cache/mine").out == "vision docker\n"
    assert log_in(admin.laptop, node, "old", "true").code != 0

    admin.roster(ada | {"status": "left"}, {"user": "old", "status": "left"})
    assert "roster.source" in admin.check().having("warning")
    run = admin.repair()
    assert "bob" in run.results["members.unlisted"]["detail"] and node.infra.user("bob").exists
    assert log_in(laptop, node, "ada", "true").code != 0
    assert not node.sh("grep -rl ada /etc/sudoers.d || :")
    assert not node.infra.file("/home/ada/.ssh/authorized_keys").exists
    assert node.infra.file(f"{HOMES}/ada/.cache/mine").content == b"data\n"

    admin.roster(ada | {"sudo": "no"})
    admin.repair()
    admin.roster(ada | {"sudo": "no", "groups": ""})
    admin.repair()
    assert log_in(laptop, node, "ada", "id -Gn").out == "vision\n"


def test_a_directory_that_comes_up_late(admin, node):
    admin.profile("  accounts: ldap\n")
    admin.roster({"user": "ada", "key": admin.key})
    run = admin.provision(node, expect=4)
    assert run.having("waiting") == {"machine.group"} and not node.infra.user("ada").exists
    node.sh("groupadd -g 7000 vision")
    assert admin.repair(expect=4).having("waiting") == {"members.ada.account"}
    # The name service is all that labstrap sees of a directory.
    node.sh("useradd -M -u 150000 -l -p '*' ada")
    admin.repair()
    assert log_in(admin.laptop, node, "ada", f"stat -c %u:%g {HOMES}/ada").out == "150000:7000\n"
    admin.roster({"user": "ada", "status": "left"})
    admin.repair()
    node.sh("cp -p /home/ada/.ssh/authorized_keys.left /home/ada/.ssh/authorized_keys")
    assert log_in(admin.laptop, node, "ada", "true").code != 0


def test_links_that_a_member_planted_are_not_followed(admin, node):
    admin.roster({"user": "eve", "key": admin.key})
    admin.provision(node)
    node.sh("install -d -m 700 /etc/vault; echo secret >/etc/vault/file; chmod 600 /etc/vault/file")
    node.sh(
        (
            f"ln -s /etc/vault {HOMES}/new; mkdir {HOMES}/next; "
            f"ln -sf /etc/vault/file .ssh/authorized_keys; rm .cache; rmdir {HOMES}/eve/.cache"
        ),
        "eve",
    )
    node.sh(f"ln -s /etc/vault {HOMES}/eve/.cache; mkdir .cache; touch .cache/planted", "eve")
    before = node.sh("ls -laR --time-style=full-iso /etc/vault | grep -v '[.][.]$'; cat /etc/vault/file")
    admin.roster(*({"user": user, "key": admin.key} for user in ("eve", "new", "next")))
    run = admin.repair(expect=None)
    assert node.sh("ls -laR --time-style=full-iso /etc/vault | grep -v '[.][.]$'; cat /etc/vault/file") == before
    assert {"members.new.home", "members.next.home"} <= run.having("waiting")
    assert run.results["members.eve.keys"]["status"] != "ok" and "secret" not in run.out
    assert node.infra.user("next").uid != node.infra.user("eve").uid


@pytest.mark.parametrize("in_fstab", [True, False])
def test_nothing_is_made_on_a_bare_mount_point(admin, node, in_fstab):

    point = "/media" if not in_fstab else "/srv/share"
    node.sh("mkdir -p /srv/share/home; echo 'nas:/lab /srv/share nfs defaults 0 0' >>/etc/fstab" if in_fstab else ":")
    admin.roster({"user": "ada", "key": admin.key})
    before = node.sh(f"find {point}")
    run = admin.provision(node, flags=["--set", f"homes={point}/home"], expect=4)
    assert run.having("waiting") == {"machine.share"} and "mounted" in run.results["machine.share"]["detail"]
    assert node.sh(f"find {point}") == before and not node.infra.user("ada").exists


def test_warnings_about_the_machine(admin, node):
    soon = datetime.date.today() + datetime.timedelta(days=3)
    node.sh("""mount -t tmpfs -o size=20m tmpfs /home; useradd hoarder
        install -d /home/hoarder/miniconda3/pkgs; head -c 19M /dev/zero >/home/hoarder/miniconda3/pkgs/torch
        chown -R hoarder /home/hoarder
        mkdir /srv/many /srv/image; mount -t tmpfs -o nr_inodes=100 tmpfs /srv/many; mkdir /srv/many/tiny
        (cd /srv/many/tiny; touch $(seq 98))
        mount -t tmpfs -o size=4k tmpfs /srv/image; echo >/srv/image/a; mount -o remount,ro /srv/image
        mount -t tmpfs tmpfs /sys/bus; card=/sys/bus/pci/devices/0000:01:00.0; mkdir -p $card
        echo 0x10de >$card/vendor; echo 0x030200 >$card/class""")
    run = admin.provision(node, flags=["--set", f"reserved_until={soon}"])
    assert run.having("warning") == {"machine.disk", "machine.gpu", "machine.reservation"}
    space, inodes = (each for each in run.results["machine.disk"]["findings"] if not each["id"].endswith(":/"))
    assert "/home/hoarder (19 MB). It belongs to hoarder (19 MB)" in space["detail"]
    assert "/home/hoarder/miniconda3/pkgs (19 MB): its owner can run `conda clean --all`" in space["next"]
    assert "100% of its inodes" in inodes["detail"] and "/srv/many/tiny (99 files)" in inodes["detail"]
    assert "hoarder" not in admin.laptop.run("login", NAME).text
    (admin.laptop.home / f".local/state/labstrap/history/{NAME}.json").unlink()
    assert "hoarder" in admin.laptop.run("login", NAME).err, "an overdue check"


def test_a_machine_without_python_gets_it_and_a_shared_conda_and_kubectl(admin, node, mirror, tmp_path):
    node.sh(
        "dpkg --purge --force-depends python3 python3-minimal python3.11 python3.11-minimal >/dev/null 2>&1; "
        "rm -rf /usr/local/bin/python*; apt-get -qqy -f remove >/dev/null 2>&1"
    )
    node.sh("rm -f /usr/bin/kubectl /usr/local/bin/kubectl")
    (tmp_path / "kubectl").write_text("#!/bin/sh\necho a client\n")
    (tmp_path / tools.micromamba_archive().name).symlink_to(tools.micromamba_archive())
    admin.roster({"user": "ada", "key": admin.key})
    admin.profile(
        "  install_tools: yes\nprograms:\n  kubectl: {url: 'https://downloads.example.org/kubectl'}\n"
        "questions:\n  install_tools: {type: yes_no}\n"
    )
    with tools.serving(tmp_path) as url:
        run = admin.provision(node, flags=["--set", "python=conda", "--set", f"download_mirror={url}"])
        assert {"machine.conda", "machine.kubectl"} <= run.changed
        node.sh("chmod 700 /opt/conda")
        assert admin.repair().changed == {"machine.conda"}
    said = log_in(admin.laptop, node, "ada", "module load vision && kubectl && conda config --show channels")
    assert said.out.split() == ["a", "client", "channels:", "-", "conda-forge", "-", "nodefaults"]


def test_a_dry_run_undo_and_remove(admin, node):
    admin.roster({"user": "ada", "key": admin.key})
    bashrc, home = node.sh("cat /etc/bash.bashrc"), admin.laptop.snapshot(state=True)
    shown = admin.laptop.run(*admin.arguments(node), "--dry-run", expect=1)
    assert "create the account with uid" in shown.text and admin.laptop.snapshot(state=True) == home
    assert not node.infra.group("vision").exists
    admin.provision(node)
    admin.repair("--set", "conventions=the wiki")
    admin.laptop.run("undo", NAME, "--yes")
    assert "the wiki" not in node.sh("cat /etc/motd.d/*")
    admin.check()
    assert "labstrap provision" in admin.laptop.run("setup", NAME, "--yes", expect=2).text
    assert "127.0.0.1" in admin.laptop.run("list").out
    assert [each["user"] for each in document(admin.repair("--invite", "ada"))["invitations"]] == ["ada"]
    assert "ada" in admin.laptop.run("provision", NAME, "--invite", "adda", expect=2).err
    admin.roster({"user": "ada"})
    shown = admin.laptop.run("provision", NAME, "--dry-run", expect=1).text
    assert "ada will have no way to log in" in shown and "- SHA256:" in shown
    assert "No key for ada" in admin.laptop.run("roster", "members.csv").out

    assert admin.laptop.sockets() and "keep their logins" in admin.laptop.run("remove", NAME, "--yes").text
    assert not admin.laptop.sockets()
    assert node.sh("cat /etc/bash.bashrc") == bashrc and not node.infra.file("/opt/modulefiles").exists
    assert log_in(admin.laptop, node, "ada", "true").code == 0
    admin.laptop.run("check", expect=2)


def test_a_site_where_nobody_is_root_is_refused(laptop):
    assert "no user is root there" in laptop.run("provision", "euler", "root@127.0.0.1:1", expect=2).text


def test_a_mount_never_comes_to_hide_files(admin, node):
    node.sh("mkdir /srv/data; touch /srv/data/file")
    mounts = "".join(f"    {point}: {{source: '127.0.0.1:/x'}}\n" for point in ("/home", "/srv/data"))
    admin.profile(f"machine:\n  mounts:\n{mounts}")
    admin.roster({"user": "ada", "key": admin.key})
    before = node.sh("cat /etc/fstab")
    run = admin.provision(node, expect=4)
    assert run.having("waiting") == {"machine.mount:/home", "machine.mount:/srv/data"}
    assert node.sh("cat /etc/fstab") == before and "members.ada.caches" in run.changed


def test_a_uid_on_the_share_that_a_stranger_holds_is_not_replaced(admin, node):
    node.sh(f"useradd -u 1500 ubuntu; install -d -o 1500 {HOMES}/ada")
    admin.roster({"user": "ada", "key": admin.key})
    assert "belongs to ubuntu" in admin.provision(node, expect=4).results["members.ada.account"]["detail"]
    node.sh("userdel ubuntu")
    admin.repair()
    assert node.infra.user("ada").uid == 1500


def test_two_labs_and_two_admins_on_one_machine(admin, node, make_laptop):
    admin.roster({"user": "ada", "key": admin.key, "sudo": "yes", "groups": "video"}, {"user": "bob", "status": "left"})
    admin.provision(node)
    other = type(admin)(make_laptop())
    other.profile(text=PROFILE.replace("name: vision", "name: nlp"))
    other.roster({"user": "ada"})
    other.provision(node)
    admin.check()
    other.roster({"user": "ada", "status": "left"})
    assert "vision" in other.provision(node, expect=4).results["members.ada.account"]["detail"]
    admin.check()
    other.profile()
    other.roster({"user": "ada", "key": admin.key})
    other.provision(node)
    assert log_in(admin.laptop, node, "ada", "id -Gn; sudo -n true").out == "vision\n"


def test_ctrl_c_stops_the_host_too_and_loses_no_invitation(admin, node):
    admin.roster(*({"user": f"u{number}", "key": admin.key} for number in range(60)))
    running = admin.laptop.start(*admin.arguments(node))
    wait_for(lambda: "u3:" in (node.root / "etc/passwd").read_text(), "the first accounts", 90)
    running.send_signal(signal.SIGINT)
    assert running.wait() == 130
    wait_for(lambda: not node.sh("pgrep -x 'python3.*' || :"), "the writer to end")
    assert not node.infra.user("u59").exists
    assert len(document(admin.repair())["invitations"]) == 60
