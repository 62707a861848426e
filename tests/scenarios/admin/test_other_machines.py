"""What an admin meets on Ubuntu and RHEL, and what a member meets with SELinux, an old ssh or a Mac's files."""

import ctypes
import os
from pathlib import Path
from types import SimpleNamespace

from support import machines
from support.admin import log_in
from support.host import PASSWORD
from support.needs import need, wait_for

from bootstrap import locations
from bootstrap.transport import ansible
from bootstrap.transport.host import LocalHost
from bootstrap.writer import syscalls
from bootstrap.writer.disk import LocalDisk


def test_ubuntus_sudo_rs_with_a_password_and_its_stat(admin, make_bare_host):
    node = make_bare_host()
    machines.use_sudo_rs(node)
    need("/usr/bin/coreutils")
    node.sh("ln -sf /usr/bin/coreutils /usr/bin/stat")
    boss = node.add_member(groups=["sudo"])
    admin.roster({"user": "ada.l", "sudo": "yes", "key": admin.key})
    admin.laptop.env["LABSTRAP_SUDO_PASSWORD"] = "wrong"
    login = admin.provision(node, user=boss.name, expect=4).results["ssh.login"]
    assert "Authentication failed" in login["detail"] and "Check the password" in login["next"]
    admin.laptop.env["LABSTRAP_SUDO_PASSWORD"] = PASSWORD
    admin.provision(node, user=boss.name)
    assert log_in(admin.laptop, node, "ada.l", "sudo -V; sudo -n id -u").out.split()[::2] == ["sudo-rs", "0"]


def test_rhel_8_from_nothing_to_a_member_who_has_left(admin, make_bare_host):
    node = make_bare_host()
    machines.become_rhel_8(node)
    node.sh("groupadd vision; useradd -m -u 150000 -l -p '*' ada")
    config = node.sh("cat /etc/ssh/sshd_config")
    admin.profile("  accounts: ldap\n")
    admin.roster({"user": "ada", "status": "left"})
    assert "machine.packages" in admin.provision(node).changed
    node.sh("rpm -q python3.11 epel-release Lmod lua-posix; grep -q labstrap /etc/bashrc")
    node.sh(f"mkdir .ssh; echo '{admin.key}' >.ssh/authorized_keys", "ada")
    assert log_in(admin.laptop, node, "ada", "true").code == 255 and "listed in DenyUsers" in node.log()

    # Every package is there now, but no Python that Ansible runs on.
    node.sh("rpm -e python3.11")
    admin.roster({"user": "ada", "key": admin.key})
    admin.repair()
    assert log_in(admin.laptop, node, "ada", "true").code == 0 and node.sh("cat /etc/ssh/sshd_config") == config

    admin.laptop.profile(machines.sign_a_package(node), "vendor.asc")
    repository = "{vendor: {dnf: 'file:///srv/vendor', key: vendor.asc}}"
    admin.profile(
        f"  accounts: ldap\n  roster_only: yes\nmachine: {{packages: [tool=1-*], repositories: {repository}}}\n"
    )
    admin.repair()
    assert node.sh("rpm -q tool; grep ^AllowUsers /etc/ssh/sshd_config").split("\n") == [
        "tool-1-1.noarch",
        "AllowUsers root",
        "AllowUsers ada",
        "",
    ]

    # As on Rocky 9, where EPEL is there already. A name that is unknown holds up no other.
    script = (locations.bundled("playbooks") / "roles/packages/files/dnf.sh").read_bytes()
    node.sh("""rpm -e Lmod lua-posix; sed -i 's/rhel 8/rhel 9/' /etc/rpm/macros; cd /etc/yum.repos.d
        sed -i '/^.codeready.*[0-9]-rpms/,$ { s/^.codeready.*/[crb]/; s/^enabled.*/enabled=0/; }' redhat.repo""")
    assert node.sh("pretend=yes sh -s Lmod; ! rpm -q Lmod >/dev/null", stdin=script) == "changed\n"
    assert node.sh("sh -s unknown Lmod || echo failed; rpm -q --quiet Lmod", stdin=script) == "changed\nfailed\n"


def test_selinux_and_homes_on_nfs(admin, laptop, own_host):
    member = own_host.add_member()
    laptop.setup(member)
    machines.enforce_selinux(own_host)
    # As under the policy, sshd reads no member's keys.
    own_host.sh("""echo 'AuthorizedKeysFile /root/.ssh/authorized_keys' >/etc/ssh/sshd_config.d/labstrap-keys.conf
        kill -HUP $(cat /run/sshd.pid)""")
    wait_for(lambda: own_host.log().count("listening") == 2, "sshd to start again")
    said = laptop.json("doctor", expect=4).results["doctor.selinux"]
    assert "setsebool -P use_nfs_home_dirs on" in said["next"]

    admin.roster({"user": "ada", "key": admin.key})
    assert "machine.selinux" in admin.provision(own_host, flags=["--set", "group=lab"]).changed
    assert own_host.sh("cat /sys/fs/selinux/booleans/use_nfs_home_dirs") == "1 1"


def test_an_ssh_that_does_not_name_its_method_still_proves_the_keys_upload(laptop, host):
    # Today's, with its messages cut to those before 8.7.
    today = Path("/usr/bin/ssh").read_bytes()
    old = today.replace(b' using "%s".\0', b".".ljust(13, b"\0")).replace(
        b'using "%s" with partial success.', b"with partial success.".ljust(32, b"\0")
    )
    assert old != today and len(old) == len(today)
    (laptop.bin / "ssh").write_bytes(old)
    (laptop.bin / "ssh").chmod(0o755)
    step = "{title: Upload your key, how: Paste it., proof: key_login, optional_when: host!=local}"
    laptop.profile(f"name: lab\nextends: generic\nsteps: {{key: {step}}}\n")
    key, with_code, with_password = laptop.make_key(), host.add_member("totp"), host.add_member()
    with_code.authorize(key)
    assert laptop.setup(with_code, "lab.yml").results["steps.key"]["status"] == "ok"
    assert len(laptop.prompts()) == 1
    run = laptop.setup(with_password, "lab.yml", "--name", "other", skip="ssh.authorized_key")
    assert run.results["steps.key"]["status"] == "warning"


def test_a_rewrite_on_a_mac_keeps_the_acl_and_the_extended_attributes(tmp_path, monkeypatch):
    """With copyfile(3) as its manual has it. Python has no calls for these there."""
    names = {1 << 0: "user.acl", 1 << 2: "user.com.apple.FinderInfo"}

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_uint32)
    def copyfile(original, copy, state, flags):
        for name in (name for flag, name in names.items() if flags & flag):
            os.setxattr(copy, name, os.getxattr(original, name))
        return 0

    (file := tmp_path / "config").write_text("old")
    for name in names.values():
        os.setxattr(file, name, b"kept")
    monkeypatch.delattr(os, "listxattr")
    monkeypatch.setattr(syscalls, "_library", SimpleNamespace(copyfile=copyfile))
    LocalDisk().write(str(file), b"new", b"old", None, None)
    assert file.read_text() == "new" and {os.getxattr(file, name) for name in names.values()} == {b"kept"}


def test_the_usual_remedy_for_a_macs_fork_crash_reaches_ansible(monkeypatch):
    monkeypatch.setenv("OBJC_DISABLE_INITIALIZE_FORK_SAFETY", "YES")
    monkeypatch.setenv("TOKEN", "secret")
    passed = ansible._environment(LocalHost(), "/folder")
    assert passed["OBJC_DISABLE_INITIALIZE_FORK_SAFETY"] == "YES" and "TOKEN" not in passed
