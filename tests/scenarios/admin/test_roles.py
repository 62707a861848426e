"""Ansible as admins write it gives under `provision` what it gives under ansible-playbook."""

import json
import sys
import tarfile

import pytest
from support import tools
from support.admin import NAME, document, log_in, play

SECRETS = ("inline-s3cret", "whole-file-s3cret")
SHOWN = "{{ [from_group, from_host, from_inventory, inline, in_vault, literal, groups.gpu, 'a' | lab.tools.twice] }}\n"


def ansible(laptop, *words):
    environment = laptop.env | {"ANSIBLE_HOME": str(laptop.folder / "ansible"), "PYTHONWARNINGS": "ignore"}
    done = laptop.execute([sys.executable, "-m", "ansible", *words], env=environment)
    assert done.code == 0, done
    return done.out


@pytest.fixture
def galaxy(laptop):
    """The address of a role's archive, and of a collection's."""
    files = {
        "tools/galaxy.yml": "{namespace: lab, name: tools, version: 1.0.0, readme: README.md, authors: [tests]}",
        "tools/README.md": "",
        "tools/plugins/filter/twice.py": "class FilterModule:\n def filters(self): return {'twice': lambda x: x * 2}",
        "motd/meta/main.yml": "galaxy_info: {}",
        "motd/tasks/main.yml": "- copy: {dest: /srv/downloaded, content: yes it is}",
    }
    for name, text in files.items():
        laptop.profile(text, name)
    ansible(laptop, "galaxy", "collection", "build", "tools")
    with tarfile.open(laptop.folder / "motd.tar.gz", "w:gz") as archive:
        archive.add(laptop.folder / "motd", "motd")
    with tools.serving(laptop.folder) as url:
        yield f"{url}/motd.tar.gz", f"{url}/lab-tools-1.0.0.tar.gz"


def test_a_project_gives_what_ansible_playbook_gives(admin, make_bare_host, galaxy):
    node, laptop = make_bare_host(), admin.laptop
    node.let_root_in(admin.key)
    admin.roster({"user": "ada", "key": admin.key, "uid": 3001})
    laptop.profile("open sesame", "password")
    laptop.profile(f"in_vault: {SECRETS[1]}\n", "project/group_vars/gpu/vault.yml")
    vault = ["--vault-password-file", "password"]
    ansible(laptop, "vault", "encrypt", *vault, "project/group_vars/gpu/vault.yml")
    inline = ansible(laptop, "vault", "encrypt_string", *vault, SECRETS[0]).strip()
    roles = f"""roles:
  - role: vendor.show
    vars:
      literal: !unsafe "{{{{ not filled }}}}"
      inline: {inline}
  - greeting
"""
    login = f"ansible_host=127.0.0.1 ansible_port={node.port} ansible_user=root labstrap_host_key={node.fingerprint}"
    tasks = [
        {"name": "Show", "template": {"src": "shown.j2", "dest": "/srv/shown"}},
        {"name": "Members", "copy": {"dest": "/srv/members", "content": "{{ (labstrap_members | d([]))[:1] }}"}},
    ]
    requirements = {"roles": [{"name": "greeting", "src": galaxy[0]}], "collections": [galaxy[1]]}
    for name, text in {
        "hosts.ini": f"[gpu]\ngpu1 {login} from_inventory=1\n",
        "group_vars/gpu/plain.yml": "from_group: two\nfrom_host: overruled\n",
        "host_vars/gpu1.yml": "from_host: three\n",
        "roles/vendor.show/tasks/main.yml": json.dumps(tasks),
        "roles/vendor.show/templates/shown.j2": SHOWN,
        "ansible.cfg": "[defaults]\ninventory = hosts.ini\n",
    }.items():
        laptop.profile(text, f"project/{name}")
    nested = roles.replace("\n", "\n  ")
    laptop.profile(f"- hosts: all\n  {nested}", "project/site.yml")
    laptop.profile(f"name: vision\nextends: ../lab.yml\nmachine:\n  hosts: hosts.ini\n  {nested}", "project/lab.yml")
    command = ["provision", "project/lab.yml", "--roster", "members.csv", "--yes"]

    assert "a vault password is needed for" in laptop.run(*command, expect=2).text
    laptop.env["LABSTRAP_VAULT_PASSWORD"] = "wrong"
    assert "the vault password does not open" in laptop.run(*command, expect=2).text
    laptop.env["ANSIBLE_VAULT_PASSWORD_FILE"] = str(laptop.folder / "password")
    laptop.profile(json.dumps([{"lab.absent.module": {}}]), "project/roles/greeting/tasks/main.yml")
    assert "couldn't resolve module/action 'lab.absent.module'" in laptop.run(*command, expect=2).text
    assert not node.infra.group("vision").exists
    laptop.execute(["rm", "-r", "project/roles/greeting"])

    laptop.profile(json.dumps(requirements), "project/requirements.yml")
    said = laptop.run(*command).text
    assert "+ ['two', 'three', 1, '****', '****'" in said
    assert not any(secret in said + str(laptop.snapshot(state=True)) for secret in SECRETS)
    assert json.loads(node.sh("cat /srv/members")) == [
        {"user": "ada", "uid": 3001, "status": "active", "keys": [admin.key]}
    ]
    ours = node.sh("cat /srv/shown /srv/downloaded; rm /srv/shown /srv/downloaded")
    ansible(laptop, "galaxy", "install", "-r", "project/requirements.yml")
    play(laptop)
    assert node.sh("cat /srv/shown /srv/downloaded") == ours and all(secret in ours for secret in SECRETS)
    laptop.run("export", NAME, "exported")
    exported = laptop.folder / "exported"
    assert "inline: !vault |" in (exported / "site.yml").read_text()
    assert (exported / "host_vars/gpu1/lab.yml").read_text() == "from_host: three\n"
    assert (exported / "requirements.yml").read_text().count("greeting") == 1
    laptop.profile("from_host: four\n", "project/host_vars/gpu1.yml")
    assert "machine.role:vendor.show" in laptop.json("check", "project/lab.yml", expect=1).having("drift")


def test_hosts_change_in_batches_that_stop_at_the_first_failure(admin, make_bare_host):
    hosts = [make_bare_host() for _ in range(3)]
    admin.profile("  caches: []\n")
    admin.roster({"user": "ada", "key": admin.key})
    admin.provision(*hosts)
    tasks = [
        {"name": "Begin", "copy": {"dest": "/srv/begun", "content": "x"}},
        {"name": "Read each", "command": "cat {{ item }}", "loop": ["/etc/hostname", "/srv/needed"]},
    ]
    admin.laptop.profile(json.dumps(tasks), "roles/fragile/tasks/main.yml")
    admin.profile("  caches: []\nmachine: {roles: [fragile], batch: 1}\n")
    admin.roster({"user": "ada", "status": "left"})
    hosts[0].sh("touch /srv/needed")
    run = admin.repair(expect=1)
    assert [each["status"] for each in document(run)["hosts"]] == ["ok", "drift", "waiting"]
    assert [host.infra.file("/srv/begun").exists for host in hosts] == [True, True, False]
    assert all(log_in(admin.laptop, host, "ada", "true").code for host in hosts)
    (failed,) = (each for each in document(run)["results"] if each["cause"] == "failed")
    assert "Read each" in failed["detail"] and "/srv/needed: No such file" in failed["detail"]
    assert "it changed: Begin" in failed["detail"] and failed["changed"]
    with open(failed["next"].split()[-1]) as log:
        assert "TASK [fragile : Read each]" in log.read()
    assert "its last run here did not finish" in admin.laptop.run("check", NAME, expect=1).text

    admin.laptop.profile(json.dumps([{"debug": {}, "changed_when": True}]), "roles/restless/tasks/main.yml")
    admin.laptop.profile(json.dumps(tasks[:1]).replace("begun", "next"), "roles/next/tasks/main.yml")
    admin.profile("  caches: []\nmachine: {roles: [restless, next]}\n")
    run = admin.repair("--limit", f"127.0.0.1:{hosts[0].port}", expect=1)
    assert run.having("drift") == {"machine.role:restless"} and hosts[0].infra.file("/srv/next").exists


def test_sources_owners_absence_and_versions(admin, make_bare_host):
    node = make_bare_host()
    admin.laptop.profile("{{ as it is }}\n", "files/tool.conf")
    resources = [
        {"file": "/etc/tool.conf", "src": "tool.conf", "owner": "ada", "mode": "0640"},
        {"directory": "/srv/adas", "owner": "ada"},
        {"file": "/etc/old.conf", "state": "absent"},
        {"link": "/etc/old.link", "state": "absent"},
        {"directory": "/srv/full", "state": "absent"},
    ]
    version = node.sh("dpkg-query -W -f '${Version}' acl")
    node.sh("echo old >/etc/old.conf; chown daemon /etc/old.conf; ln -s / /etc/old.link; mkdir -p /srv/full/data")
    admin.roster({"user": "ada", "key": admin.key})
    admin.profile(f"machine: {json.dumps({'resources': resources, 'packages': [f'acl={version[:3]}*']})}\n")
    assert admin.provision(node, expect=4).having("waiting") == {"machine.resource:/srv/full"}
    said = node.sh("cat /etc/tool.conf; stat -c %U%a /etc/tool.conf /srv/adas; ls -d /etc/old.* /srv/full/* || :")
    assert said == "{{ as it is }}\nada640\nada755\n/srv/full/data\n"
    node.sh("rmdir /srv/full/data; chown root /etc/tool.conf")
    assert admin.repair().changed == {"machine.resource:/srv/full", "machine.resource:/etc/tool.conf"}

    admin.profile(f"machine: {json.dumps({'resources': resources, 'packages': ['acl=0.1']})}\n")
    assert admin.repair("--dry-run", expect=1).having("drift") == {"machine.lab_packages"}
    admin.laptop.run("remove", NAME, "--yes")
    assert node.sh("cat /etc/old.conf; stat -c %U /etc/old.conf; readlink /etc/old.link") == "old\ndaemon\n/\n"
