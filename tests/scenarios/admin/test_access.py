"""Who can get into a machine is what the roster says."""

import json
import re
import subprocess

import pytest
from support import machines
from support.admin import NAME, Admin, document, log_in, shared_connection
from support.directory import Directory
from support.host import HOMES
from support.needs import need, wait_for

from bootstrap.formats import ssh_keys, sudoers
from bootstrap.resources.machine import ways_in
from bootstrap.resources.machine.account_list import ACCESS


def test_who_has_left_is_out_and_an_older_roster_lets_nobody_back(admin, make_bare_host, make_laptop):
    node, down = make_bare_host(), make_bare_host()
    adas, bobs, bobs_new, other = make_laptop(), make_laptop(), make_laptop(), Admin(make_laptop())
    ada = {"user": "ada", "key": adas.make_key(), "groups": "docker"}
    bob = {"user": "bob", "key": bobs.make_key(), "sudo": "yes"}
    admin.roster(ada, bob)
    other.roster(ada, bob)
    admin.provision(node, down)
    assert not {each for each in other.provision(node).changed if each.startswith("members.")}
    still_works = shared_connection(adas, node, "ada")
    work = "head -c 3M /dev/urandom >.cache/data; echo '@daily true' | crontab; nohup sleep 900 >/dev/null 2>&1 &"
    assert log_in(adas, node, "ada", work).code == 0 and still_works()
    node.sh("usermod -aG video ada")
    node.let_root_in(ada["key"])
    is_still_root, admins_own = (shared_connection(each, node, "root") for each in (adas, admin.laptop))
    node.sh(f"echo 'ada ALL=(ALL) ALL' >/etc/sudoers.d/ada; echo '{bob['key']}' >>/home/bob/.ssh/authorized_keys")
    down.stop()

    admin.roster(ada | {"status": "left"}, bob | {"key": bobs_new.make_key()})
    said = admin.laptop.run("provision", NAME, "--yes", expect=3).text
    assert not still_works() and log_in(adas, node, "ada", "true").code != 0
    assert not is_still_root() and admins_own() and node.sh("cat /etc/sudoers.d/ada").startswith("# Disabled")
    assert log_in(adas, node, "root", "true").code and "never deleted" not in said.rpartition("changes for")[2]
    assert node.sh("id -Gn ada") == "vision\n" and node.sh("pgrep -u ada -x sleep")
    assert "1 running process (sleep;" in said and "set aside a crontab" in said and f"{HOMES}/ada (3 MB)" in said
    assert f"Not reached: 127.0.0.1:{down.port}. Those who have left (ada)" in said
    assert node.infra.file(f"{HOMES}/ada/.cache/data").size == 3 * 2**20

    held = {"members.roster", "members.ada.account", "members.bob.keys"}
    assert other.check(expect=4).having("waiting") == held
    run = other.repair(expect=4)
    assert not run.changed and "taken away by root@" in run.results["members.roster"]["detail"]
    # An edit makes it a roster that no machine has seen, and it is older all the same.
    other.roster(ada, bob, {"user": "cy", "key": other.key})
    assert other.repair(expect=4).having("waiting") == held and log_in(other.laptop, node, "cy", "true").code == 0
    assert log_in(adas, node, "ada", "true").code != 0 and log_in(bobs, node, "bob", "true").code != 0
    assert log_in(bobs_new, node, "bob", "true").code == 0

    other.repair("--give-back")
    assert log_in(adas, node, "ada", "id -Gn; crontab -l").out == "vision docker\n@daily true\n"
    other.roster(ada)
    assert "bob can still become root" in other.repair().results["members.unlisted"]["detail"]


def test_a_host_that_missed_a_roster_gives_no_key_back_through_a_shared_home(admin, make_bare_host, make_laptop):
    node = make_bare_host()
    late, adas, other = make_bare_host(share=node.share), make_laptop(), Admin(make_laptop())
    for host in (node, late):
        host.sh("mkdir -p /mnt/homes; mount --bind /mnt/homes /home")
    ada = {"user": "ada", "key": adas.make_key()}
    admin.roster(ada)
    other.roster(ada)
    admin.provision(node)
    admin.roster({"user": "ada", "key": admin.key}, {"user": "bob", "key": admin.key})
    admin.repair()
    other.profile("  exclusive: yes\n")
    assert "members.ada.account" in other.provision(node, late, expect=4).having("waiting")
    assert admin.check().results["members.roster"]["status"] == "ok", "the old roster took nothing from bob"
    assert log_in(adas, node, "ada", "true").code and log_in(admin.laptop, node, "ada", "true").code == 0


def test_a_clash_of_ids_holds_no_revocation_back(admin, make_bare_host, laptop):
    node, old, new = make_bare_host(), laptop.make_key(), admin.key
    admin.roster({"user": "ada", "key": new, "sudo": "yes"}, {"user": "bob", "key": old, "groups": "docker"})
    admin.provision(node)
    node.sh(f"groupmod --gid 1700 vision; echo '{old}' >>/home/bob/.ssh/authorized_keys")
    still_works = shared_connection(admin.laptop, node, "ada")
    admin.roster({"user": "ada", "key": new, "expires": "2020-06-01"}, {"user": "bob", "key": new})
    assert "let it expire 2020-06-01" in admin.laptop.run("provision", NAME, "--yes", expect=4).text
    assert log_in(admin.laptop, node, "ada", "true").code and not still_works()
    assert log_in(laptop, node, "bob", "true").code and "docker" not in node.sh("id -Gn bob")
    assert "ada" not in node.sh("ls /etc/sudoers.d")
    assert not admin.repair(expect=4).changed


def test_the_audit_agrees_with_a_real_login_by_each_way(admin, make_bare_host, laptop):
    node, key = make_bare_host(), laptop.make_key()
    name, authority = ssh_keys.fingerprint(key), admin.laptop.make_key("authority")
    signing = ["-s", admin.laptop.home / ".ssh/authority", "-I", "x", "-n", "root", laptop.home / ".ssh/id_ed25519.pub"]
    subprocess.run(["ssh-keygen", "-q", *signing], check=True)
    rule = {"file": "/etc/sudoers.d/gpu-reset", "content": "%vision ALL=(root) NOPASSWD: /usr/bin/nvidia-smi\n"}
    admin.profile(f"  caches: []\nmachine: {json.dumps({'resources': [rule]})}\n")
    admin.roster({"user": "ada", "key": admin.key})
    assert not admin.provision(node).having("warning")
    node.sh(f"""cd /etc/ssh; echo '{authority}' >ca.pub; mkdir keys; echo '{key}' | tee keys/root keys/ada
        printf '#!/bin/sh\\ncat /etc/ssh/keys/root\\n' >command; chmod 755 command""")

    def audit(settings):
        machines.configure_sshd(node, settings)
        found = admin.check().results["members.access"]
        return "" if found["status"] == "ok" else found["detail"]

    files = "AuthorizedKeysFile .ssh/authorized_keys /etc/ssh/keys/%u"
    for settings, user, said in [
        ("", "root", ""),
        ("TrustedUserCAKeys /etc/ssh/ca.pub", "root", f"authority {ssh_keys.fingerprint(authority)} (/etc/ssh/ca.pub)"),
        ("authorizedkeyscommand /etc/ssh/command\nAuthorizedKeysCommandUser nobody", "root", "root included"),
        (files, "root", f"the key {name} logs in as root (/etc/ssh/keys/root)"),
        (f"Match Group vision\n {files}", "ada", f"the key {name} logs in as ada (/etc/ssh/keys/ada)"),
        (f"Match User ada\n {files}\n PubkeyAuthentication no", "ada", ""),
        (f"Match Address 127.0.0.0/8\n {files}", "root", "other rules for some addresses"),
    ]:
        found = audit(settings)
        assert said in found and bool(found) == (log_in(laptop, node, user, "true").code == 0), (settings, found)

    node.sh("passwd -dq root; echo 'ada ALL=(root) /usr/bin/id' >/etc/sudoers.d/one")
    assert log_in(admin.laptop, node, "ada", "su -c 'id -u'").out == "0\n"
    assert audit("").split("; ") == [
        "root has an empty password, so anybody here may be able to become root",
        "ada can run only /usr/bin/id through sudo (/etc/sudoers.d/one, line 1)",
    ]
    machines.configure_sshd(node, files)
    assert not admin.repair("--set", "exclusive=yes").having("warning") and not admin.repair().changed
    assert all(log_in(laptop, node, user, "true").code for user in ("root", "ada"))
    assert log_in(admin.laptop, node, "ada", "su -c true").code and node.sh(f"cat {rule['file']}") == rule["content"]


@pytest.mark.parametrize(
    ("commands", "allows_anything"),
    [
        ("(ALL:ALL) NOPASSWD: ALL", True),
        ("(root) /usr/bin/id, SHELLS", True),
        ("/usr/bin/id : gpu1, gpu2 = (root) ALL", True),
        ("ALL, !/usr/bin/passwd # nearly", True),
        ("CWD=/tmp /usr/sbin/", True),
        ("(root) NOPASSWD:SETENV: /usr/bin/nvidia-smi -r, /bin/sh /opt/reset.sh", False),
    ],
)
def test_what_a_sudo_rule_allows(commands, allows_anything):
    (rule,) = sudoers.rules([("file", 1, "Cmnd_Alias SHELLS = /bin/bash"), ("file", 2, f"ada ALL = {commands}")])
    assert rule.allows_anything == allows_anything


def test_roots_other_keys_stay_while_the_admins_own_may_not_work(admin, make_bare_host):
    node, work = make_bare_host(), admin.laptop.make_key("work")
    node.let_root_in(work)
    node.let_root_in(f'from="192.0.2.1" {admin.key}')
    keys = "".join(f"IdentityFile {admin.laptop.home}/.ssh/{name}\n" for name in ("id_ed25519", "work"))
    admin.laptop.write(".ssh/config", keys)
    admin.profile("  exclusive: yes\n")
    admin.roster({"user": "ada", "key": admin.key})
    flags = ["--set", f"host_key={node.fingerprint}", "--roster", "members.csv", "--yes"]
    run = admin.laptop.json("provision", "lab.yml", node.address("root"), *flags, expect=4)
    assert run.having("waiting") == {"members.access"} and work in node.sh("cat /root/.ssh/authorized_keys")


def test_access_beyond_the_roster_is_named_and_with_exclusive_taken_away(admin, make_bare_host, make_laptop):
    node, adas, strangers = make_bare_host(), make_laptop(), make_laptop()
    boss, foreign = node.add_member(groups=["sudo"]), strangers.make_key()
    boss.authorize(admin.key)
    node.sh(f"echo '{boss.name} ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/boss; groupadd -f docker")
    ada = {"user": "ada", "key": adas.make_key()}
    admin.roster(ada, {"user": "bob", "key": admin.key, "sudo": "yes"})
    assert not admin.provision(node, user=boss.name).having("warning")

    eve = node.add_member(groups=[])
    eve.authorize(foreign)
    node.let_root_in(foreign)
    node.sh(f"""usermod -aG sudo,docker ada; echo '{foreign}' >>/home/ada/.ssh/authorized_keys
        printf 'User_Alias OLD = {eve.name}\\nOLD ALL=(ALL) \\\\\\n  NOPASSWD: ALL\\n' >/etc/sudoers.d/old""")
    still_works = shared_connection(strangers, node, eve.name)
    assert log_in(strangers, node, eve.name, "sudo -n id -u").out == "0\n"
    admin.roster(ada)
    admin.repair()
    run = admin.check()
    assert run.having("warning") == {"members.access", "members.ada.keys", "members.unlisted"}
    assert ssh_keys.fingerprint(foreign) in run.results["members.ada.keys"]["detail"]
    assert run.results["members.access"]["detail"].split("; ") == [
        "bob can log in with a key",
        f"{eve.name} can log in with a key or a password",
        "ada can become root through the group sudo",
        "ada can become root through the group docker",
        "bob can use sudo with no password (/etc/sudoers.d/labstrap-vision+bob, line 1)",
        f"{eve.name} can use sudo with no password (/etc/sudoers.d/old, line 2)",
        f"the key {ssh_keys.fingerprint(foreign)} logs in as root",
    ]

    admin.profile("  exclusive: yes\n")
    assert admin.repair("--dry-run", expect=1).having("drift") == {"members.access", "members.ada.keys"}
    assert not admin.repair().having("warning") and not still_works()
    assert all(log_in(strangers, node, user, "true").code for user in ("root", "ada", eve.name))
    assert log_in(admin.laptop, node, "bob", "true").code and log_in(adas, node, "ada", "id -Gn").out == "vision\n"
    assert foreign in node.sh("cat /home/ada/.ssh/authorized_keys.revoked")
    node.sh(f"visudo -cf /etc/sudoers.d/old; ! sudo -l -U {eve.name} /bin/sh")
    assert log_in(admin.laptop, node, boss.name, "sudo -n id -u").out == "0\n"


def test_a_real_directory(admin, make_bare_host, laptop):
    node, key = make_bare_host(), laptop.make_key()
    directory = Directory(node)
    for user in ("ada", "bob", "old", "stranger"):
        directory.add_user(user)
    directory.add_group("vision", 7000, "ada", "old")
    admin.profile("  accounts: ldap\n")
    ada, bob, old = ({"user": user, "key": key} for user in ("ada", "bob", "old"))
    admin.roster(ada | {"groups": "docker", "expires": "2099-01-01"}, bob, old | {"expires": "2020-01-01"})
    assert log_in(laptop, node, "old", "true", password=True).code == 0
    run = admin.provision(node, expect=4)
    assert run.having("waiting") == {"members.bob.groups"} and "****" not in run.out
    assert "could you add bob to the group vision?" in run.results["members.bob.groups"]["next"]
    assert "anybody in the directory" in run.results["members.access"]["detail"]
    assert log_in(laptop, node, "old", "true").code and log_in(laptop, node, "old", "true", password=True).code
    assert set(log_in(laptop, node, "ada", "id -Gn").out.split()) == {"users", "vision", "docker"}
    assert log_in(laptop, node, "stranger", "true", password=True).code == 0

    directory.join("bob", "vision")
    master = f"-oControlPath={laptop.folder}/stranger", "-oControlMaster=yes", "-oControlPersist=600"
    log_in(laptop, node, "stranger", "true", *master, password=True)
    assert "stranger may no longer" in admin.repair("--set", "roster_only=yes").results["members.logins"]["detail"]
    log_in(laptop, node, "stranger", "true", master[0], "-Oexit")
    node.sh("echo 'AllowUsers ada stranger' >/etc/ssh/sshd_config.d/labstrap-test.conf")
    assert admin.check(expect=4).results["members.logins"]["detail"].endswith("also lets in stranger")
    node.sh("rm /etc/ssh/sshd_config.d/labstrap-test.conf")
    assert not admin.check().having("warning")
    assert log_in(laptop, node, "stranger", "true", password=True).code
    assert log_in(laptop, node, "bob", f"stat -c %U:%G {HOMES}/bob", password=True).out == "bob:vision\n"

    connections = [shared_connection(laptop, node, user) for user in ("ada", "bob")]
    log_in(laptop, node, "ada", "echo '@daily true' | crontab; echo true | at now + 1 day")
    with machines.lingering(node, "ada") as is_running:
        admin.roster(ada | {"expires": "2020-01-01"}, bob, old | {"expires": "2020-01-01"})
        assert "a crontab and lingering services and at jobs" in admin.laptop.run("provision", NAME, "--yes").text
        wait_for(lambda: not is_running(), "her service to end")
    assert not node.sh("atq; crontab -lu ada || :; ls /var/lib/systemd/linger")
    assert len(node.sh("find /var/lib/labstrap/left/ada -type f").split()) == 3
    directory.delete_user("ada")
    admin.roster(ada | {"status": "left"}, old)
    admin.repair("--give-back")
    assert not any(works() for works in connections) and "ada" not in node.sh("grep ^docker: /etc/group")
    assert log_in(laptop, node, "bob", "true").code and log_in(laptop, node, "old", "true").code == 0
    admin.repair("--set", "roster_only=no")
    assert log_in(laptop, node, "stranger", "true", password=True).code == 0


def test_an_alias_has_its_own_port_and_a_machine_with_two_names_is_noticed(admin, make_bare_host):
    login, node = make_bare_host(), make_bare_host()
    node.let_root_in(admin.key)
    admin.profile(f"  port: {login.port}\n")
    aliases = f"Host gpu1 gpu-one\n HostName 127.0.0.1\n Port {node.port}\n"
    admin.laptop.write(".ssh/config", aliases)
    flags = ["--set", f"host_key={node.fingerprint}", "--yes"]
    run = admin.laptop.json("provision", "lab.yml", "gpu1", "gpu-one", *flags, expect=4)
    assert [each["status"] for each in document(run)["hosts"]] == ["ok", "waiting"]
    assert run.results["ssh.login"]["detail"] == "it is the same machine as gpu1"
    assert node.infra.group("vision").exists and "onnection" not in login.log()
    admin.repair("--drop", "gpu-one")


def test_whom_sudos_rules_are_for():
    text = 'Defaults env_reset\nUser_Alias A = ada, B : B = "%domain users", !bob\n#1001, A ALL=ALL\n%a\\ b x = ALL'
    found = sudoers.rules(("file", number, line) for number, line in enumerate(text.split("\n"), 1))
    assert [rule.names for rule in found] == [["#1001", "ada", "%domain users"], ["%a b"]]


@pytest.mark.parametrize("shell", ["dash", "bash"])
def test_sudos_rules_are_read_from_each_file_that_visudo_reads(tmp_path, shell):
    need("visudo")
    (tmp_path / "more").mkdir()
    for name, text in {
        "sudoers": '# A comment\n\n#1001 ALL=ALL\n  @include "one file"\n#includedir\tmore \n',
        "one file": "ada ALL=/bin/ls, \\\n  /bin/cat\n",
        "more/read": "bob ALL=ALL",
        "more/not.read": "eve ALL=ALL\n",
    }.items():
        (tmp_path / name).write_text(text)
    script = ways_in.SHELL.script("sudo_lines", tmp_path / "sudoers", 0)
    rows = [each.split("\t")[1:] for each in subprocess.check_output([shell, "-c", script], text=True).splitlines()]
    judged = subprocess.check_output(["/usr/sbin/visudo", "-cf", tmp_path / "sudoers"], text=True)
    assert {path for path, _, _ in rows} == set(re.findall(r"(?m)^(.*): parsed OK", judged))
    assert [(number, line) for _, number, line in rows if "include" not in line] == [
        ("3", "#1001 ALL=ALL"),
        ("1", "ada ALL=/bin/ls, \\"),
        ("2", "  /bin/cat"),
        ("1", "bob ALL=ALL"),
    ]


def test_labstraps_own_look_is_not_among_the_processes_of_who_has_left(member):
    as_member = f"setpriv --reuid {member.uid} --regid {member.uid} --clear-groups"
    started = f"until [ $(pgrep -u {member.uid} -cx 'sleep|tail') = 2 ]; do :; done"
    work = f"setsid {as_member} sleep 60 & theirs=$!; {as_member} tail -f /dev/null & ours=$!; {started}"
    said = member.host.sh(
        f"set +e; {ACCESS.text}sizes_until=0; {work}; leftovers {member.name} '' /none; kill $theirs $ours"
    )
    assert re.findall(r"(?m)^process \d+ (.*)", said) == ["sleep"]
