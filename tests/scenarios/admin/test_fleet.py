"""Several machines at once, and the exported project."""

import sys

from support.admin import NAME, document, log_in, play
from support.host import HOMES


def test_five_hosts_with_one_dead_give_four_ready(admin, make_bare_host):
    first = make_bare_host()
    hosts = [first, *(make_bare_host(share=first.share) for _ in range(4))]
    admin.roster({"user": "ada", "key": admin.key}, {"user": "bob", "key": admin.key})
    hosts[3].sh("useradd -u 4242 -p '*' bob")
    arguments = admin.arguments(*hosts)
    hosts[1].stop()
    run = admin.laptop.json(*arguments, expect=3)
    assert [each["status"] for each in document(run)["hosts"]] == ["ok", "unknown", "ok", "ok", "ok"]
    alive = [first, *hosts[2:]]
    assert {
        (host.infra.user("bob").uid, host.infra.user("ada").uid, host.infra.group("vision").gid) for host in alive
    } == {(4242, first.infra.file(f"{HOMES}/ada").uid, first.infra.file(f"{HOMES}/ada").gid)}
    made_by = [
        each["host"] for each in document(run)["results"] if each["id"] == "members.ada.home" and each["changed"]
    ]
    assert made_by == [f"127.0.0.1:{first.port}"]
    logins = [host.log().count("Accepted publickey for root") for host in alive]
    admin.repair(expect=3)
    assert [host.log().count("Accepted publickey for root") for host in alive] == logins, "no change, no trial"

    admin.laptop.close_connections()
    hosts[4].sh("gpasswd -d bob vision || :; usermod -g users bob")
    shown = admin.laptop.run("check", expect=1)
    assert shown.text.count("bob is not in the group vision") == 1 and shown.text.count(" ready ") == 3
    admin.repair("--drop", hosts[1].address())
    admin.check()


def test_an_inventory_and_logins_that_prompt(admin, make_bare_host):
    hosts = [make_bare_host(), make_bare_host()]
    for host in hosts:
        boss = host.add_member(groups=[])
        host.sh(f"echo '{boss.name} ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/boss")
    lines = [f"node{n} ansible_port={host.port} labstrap_host_key={host.fingerprint}" for n, host in enumerate(hosts)]
    admin.laptop.profile(
        "\n".join(["[gpu]", *lines, "[all:vars]", "ansible_host=127.0.0.1", f"ansible_user={boss.name}"]), "hosts.ini"
    )
    askpass = (admin.laptop.bin / "askpass").read_text()
    one_at_a_time = 'mkdir "$HOME/asking" || exit 1; sleep 0.3; rmdir "$HOME/asking"\n'
    admin.laptop.program("askpass", askpass.replace("case $1", one_at_a_time + "case $1"))
    admin.roster({"user": "ada", "key": admin.key})
    admin.laptop.run("provision", "lab.yml", "-i", "hosts.ini", "--roster", "members.csv", "--yes")
    assert len(admin.laptop.prompts()) == 2
    # These two do not have one share, so each got its own folder.
    assert all(host.infra.file(f"{HOMES}/ada").user == "ada" for host in hosts)
    admin.laptop.profile("[gpu\n", "broken.ini")
    assert "cannot read it" in admin.laptop.run("provision", NAME, "-i", "broken.ini", expect=2).text


def test_the_exported_project_converges_a_fresh_host(admin, make_bare_host):
    node, laptop = make_bare_host(), admin.laptop
    admin.roster(
        {"user": "ada", "name": "{{ 7 * 7 }}", "key": admin.key, "sudo": "x"}, {"user": "gone", "status": "left"}
    )
    admin.provision(node)
    laptop.run("export", NAME, "project")
    assert "not an empty folder" in laptop.run("export", NAME, "h", expect=2).err
    assert {path.name for path in (laptop.folder / "project/roles").iterdir()} == {"files", "packages"}
    assert not [path for path in (laptop.folder / "project").rglob("*") if path.is_symlink()]
    node.reinstall()
    node.sh("rm -r /mnt/lab/*")
    node.let_root_in(admin.key)
    laptop.write(".ssh/known_hosts", f"[127.0.0.1]:{node.port} {node.public_key}\n")

    assert "changed=0" not in play(laptop, "--check") and not node.infra.group("vision").exists
    play(laptop)
    assert "changed=0" in play(laptop)
    admin.check()
    assert node.infra.user("ada").gecos == "{{ 7 * 7 }}" and log_in(laptop, node, "ada", "module load vision").code == 0

    project = laptop.folder / "project"
    mine = f"labstrap_more_members: [{{user: cy, uid: 33000, keys: ['{admin.key}']}}]\n"
    (project / "group_vars/all/mine.yml").write_text(mine)
    (project / "site.yml").write_text(edited := (project / "site.yml").read_text() + "# mine\n")
    admin.roster({"user": "ada", "key": (key := laptop.make_key("second"))})
    admin.repair("--set", "skip=members.ada")
    admin.repair("--unset", "skip", "--only", "laptop")
    laptop.run("export", NAME, "project")
    assert (project / "site.yml").read_text() == edited and (project / "group_vars/all/mine.yml").read_text() == mine
    node.sh("echo scribble >>/etc/motd.d/labstrap-vision-machines")
    shown = play(laptop, "--tags", "members", "--diff")
    assert f"+{key}" in shown and f"-{admin.key}" in shown and '-"ada" ALL=(ALL)' in shown and "+useradd" in shown
    assert log_in(laptop, node, "cy", "id -u").out == "33000\n" and "scribble" in node.sh("cat /etc/motd.d/*")
    assert "-scribble" in play(laptop, "--tags", "machine", "--check", "--diff")


def test_a_members_setup_is_exported_too(local):
    local.profile("name: lab\nextends: generic\nresources:\n  - {file: ~/note, content: hello}\n")
    local.run("setup", "lab.yml", "--yes", "--set", "host=local", "--set", "python=none")
    local.run("export", "lab", "project")
    (local.host_home / "note").unlink()
    argv = [sys.executable, "-m", "ansible", "playbook", "site.yml"]
    done = local.execute(
        argv, cwd=local.folder / "project", env=local.env | {"ANSIBLE_HOME": str(local.folder / "ansible")}
    )
    assert done.code == 0 and (local.host_home / "note").read_text() == "hello"


def test_undo_follows_the_runs_and_not_the_time_zone(admin, make_bare_host):
    node, motd = make_bare_host(), f"/etc/motd.d/labstrap-{NAME}"
    admin.laptop.env["TZ"] = "EAST-12"
    admin.provision(node)
    admin.laptop.env["TZ"] = "WEST+12"
    admin.repair("--set", "conventions=wiki")
    assert admin.laptop.json("undo", NAME, "--yes").changed == {"machine.motd"}
    assert node.infra.file(motd).exists and not node.infra.file(motd).contains("wiki")


def test_undo_hands_a_shared_host_key_over_and_remove_lists_the_packages(admin, make_bare_host):
    node, laptop = make_bare_host(), admin.laptop
    known_hosts = laptop.home / ".ssh/known_hosts"
    node.sh("dpkg --purge --force-depends acl >/dev/null")
    admin.provision(node)
    laptop.setup(node.add_member(groups=[]))
    undone = laptop.json("undo", NAME, "--yes").results[f"ssh.known_host.[127.0.0.1]:{node.port}"]
    assert undone["detail"] == "left: the setup haas uses it too" and known_hosts.exists()
    assert "machine.packages" in laptop.json("remove", NAME, "--yes").having("warning")
    laptop.run("remove", "haas", "--yes")
    assert not known_hosts.exists()


def test_the_journal_is_saved_before_the_laptop_is_edited(admin, make_bare_host):
    laptop, arguments = admin.laptop, admin.arguments(make_bare_host())
    dying = """import os
from bootstrap.writer.disk import LocalDisk
def write(disk, path, *rest, usual=LocalDisk.write):
    usual(disk, path, *rest)
    if path.endswith("/known_hosts"):
        os._exit(9)
LocalDisk.write = write
import bootstrap.__main__"""
    assert laptop.execute([sys.executable, "-c", dying, *arguments]).code == 9
    assert (laptop.home / ".ssh/known_hosts").exists()
    laptop.run("remove", NAME, "--yes")
    assert not (laptop.home / ".ssh/known_hosts").exists()
