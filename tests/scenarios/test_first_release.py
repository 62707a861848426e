"""What the first release's own code has stored or exported, in today's hands."""

import sys

import yaml
from support.admin import NAME
from support.needs import ROOT
from support.releases import Release

PLAYBOOK = ROOT / "playbooks/member.yml"


def test_its_setup_is_checked_undone_and_removed_and_its_export_runs(laptop, member):
    old = Release(laptop)
    member.authorize(laptop.make_key())
    before = laptop.snapshot()
    laptop.profile("name: lab\nextends: haas\nresources:\n  - {file: ~/note, content: hello}\n")
    old.run("setup", "lab.yml", "--yes", *laptop.answer_flags(member))
    old.run("setup", "lab", "--yes", "--set", "git_name=Ada")
    old.run("export", "lab", "project")
    assert old.has_written("lab")

    laptop.check()
    assert laptop.json("undo", "lab", "--yes").changed == {"git.name"}
    laptop.check()
    laptop.run("remove", "lab", "--yes")
    assert laptop.snapshot() == before and not member.file("note").exists

    # As it was exported, and its variables with today's roles.
    project, known = laptop.folder / "project", laptop.folder / "known_hosts"
    known.write_text(f"[127.0.0.1]:{member.host.port} {member.host.public_key}\n")
    ssh = f"-F /dev/null -oUserKnownHostsFile={known} -i {laptop.home}/.ssh/id_ed25519"
    assert yaml.safe_load((project / "group_vars/all.yml").read_text())["labstrap_steps"]
    for playbook in ("site.yml", PLAYBOOK):
        env = laptop.env | {"ANSIBLE_SSH_ARGS": ssh, "ANSIBLE_HOME": str(laptop.folder / "ansible")}
        done = laptop.execute([sys.executable, "-m", "ansible", "playbook", playbook], cwd=project, env=env)
        assert done.code == 0 and member.read("note") == "hello", done
        member.sh("rm note")


def test_its_fleet_is_checked_undone_and_removed(admin, make_bare_host):
    old, laptop, first = Release(admin.laptop), admin.laptop, make_bare_host()
    nodes = [first, make_bare_host(share=first.share)]
    admin.roster({"user": "ada", "key": admin.key})
    old.run(*admin.arguments(*nodes))
    old.run("provision", NAME, "--yes", "--set", "conventions=wiki")
    assert old.has_written(NAME)
    motd = f"/etc/motd.d/labstrap-{NAME}"

    admin.check()
    assert laptop.json("undo", NAME, "--yes").changed == {"machine.motd"}
    assert not any(node.infra.file(motd).contains("wiki") for node in nodes)
    admin.check()
    laptop.run("remove", NAME, "--yes")
    assert not any(node.infra.file(motd).exists for node in nodes)
    assert all(node.infra.user("ada").exists for node in nodes)
    assert laptop.run("check", expect=2).text.startswith("labstrap: there is no setup")
