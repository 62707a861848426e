"""A lab's repository describes whole machines."""

import json
import shutil
import subprocess
import tarfile
from xml.etree import ElementTree

import pytest
from support import machines, tools
from support.admin import NAME, Admin, document, log_in, play, shared_connection
from support.directory import Directory
from support.needs import ROOT, SUPPORT, need, wait_for

EXAMPLE = ROOT / "examples/lab-repository"


@pytest.fixture
def vendor(tmp_path):
    """The address of a signed package repository."""
    need("gpg", "gpg-agent", "dpkg-deb")
    subprocess.run(["sh", SUPPORT / "vendor.sh"], cwd=tmp_path, check=True)
    with tools.serving(tmp_path) as url:
        yield url


def read_every_drop_in(host):
    """As Debian's own sshd_config does."""
    reloads = host.log().count("listening")
    host.sh(f"sed -i 's/labstrap-[*]/*/' {host.folder}/sshd_config; kill -HUP $(cat /run/sshd.pid)")
    wait_for(lambda: host.log().count("listening") > reloads, "sshd to start again")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def git(laptop, *arguments):
    done = laptop.execute(["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *arguments])
    assert done.code == 0, done


def verdicts(run):
    return {(each["host"], each["id"]): each["status"] for each in document(run)["results"] if each["host"]}


def problems(run):
    return {key: status for key, status in verdicts(run).items() if status not in ("ok", "skipped")}


def test_the_example_makes_three_wiped_machines_the_labs(admin, make_bare_host, make_laptop, vendor, index, laptop):
    login = make_bare_host()
    hosts = {"login": login, "gpu1": make_bare_host(share=login.share), "gpu2": make_bare_host(share=login.share)}
    gpu1, gpu2, second, runner = hosts["gpu1"], hosts["gpu2"], Admin(make_laptop()), Admin(make_laptop())
    directory = Directory(*hosts.values())
    for user in ("ada", "bob", "cy", "stranger"):
        directory.add_user(user)
    directory.add_group("vision", 7000, "ada", "bob", "cy")

    lab, key = admin.laptop.folder / "lab", laptop.make_key()
    shutil.copytree(EXAMPLE, lab)
    for name, host in hosts.items():
        read_every_drop_in(host)
        for each in (admin, second, runner):
            host.let_root_in(each.key)
        # Only the vendor's repository is left, so that apt is quick.
        host.sh(f"""rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*
            printf '[global]\\nindex-url = {index.url}\\nconstraint =\\n' >/etc/pip.conf""")
        address = f"127.0.0.1 ansible_port={host.port} labstrap_host_key={host.fingerprint}"
        edit(lab / "hosts.ini", f"{name}.example.org", address)
    edit(lab / "lab.yml", "https://packages.example.org/apt", vendor)
    edit(lab / "lab.yml", "[numpy]", "[model]")
    edit(lab / "lab.yml", "admins: []", f"admins: {json.dumps([admin.key, second.key, runner.key])}")
    subprocess.run(["curl", "-sSo", lab / "keys/vendor.asc", f"{vendor}/vendor.gpg"], check=True)
    for user in ("ada", "bob"):
        edit(lab / "members.csv", f"{user},,", f"{user},{key},")
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "The lab"]):
        git(admin.laptop, "-C", lab, *arguments)

    shown = admin.laptop.run("provision", "lab/lab.yml", "--dry-run", expect=1).text
    assert "+ d /srv/scratch 1777 root root 30d" in shown and "$ gpu-exporter --check %s" in shown
    assert not gpu1.infra.file("/srv/scratch").exists
    assert problems(admin.laptop.json("provision", "lab/lab.yml", "--yes")) == {}
    for host in (gpu1, gpu2):
        assert host.sh("cat /run/gpu-exporter.settings; ls /etc/rc2.d/S*gpu-exporter").startswith("interval=15\n")
    assert gpu2.sh("cat /etc/tmpfiles.d/scratch.conf") == "# For gpu2, in gpu\nd /srv/scratch 1777 root root 30d\n"
    assert not login.infra.package("gpu-exporter").is_installed and not login.infra.file("/srv/scratch").exists
    use = "module load lab/2027 && python -c 'import model; print(model.version)'"
    for name, host in hosts.items():
        assert log_in(laptop, host, "ada", use).out == "1.0\n"
        assert log_in(laptop, host, "ada", "true", password=True).code
        assert bool(log_in(laptop, host, "bob", "true").code) == (name == "gpu1")
        assert host.sh("sudo -l -U ada /bin/sh || :") == ("/bin/sh\n" if name == "gpu1" else "")

    admin.laptop.run("export", NAME, "project")
    recap = play(admin.laptop, "--check", "--limit", "gpu1")
    assert "changed=0" in recap and "Have old files cleaned out of it" in recap

    # Both have only a clone.
    for each in (second, runner):
        git(each.laptop, "clone", "-q", lab, "lab")
    assert "Ansible roles were not looked at (scratch)" in admin.laptop.run("check", NAME).text
    assert not any(
        each.startswith(("machine", "members"))
        for each in second.laptop.json("provision", "lab/lab.yml", "--yes").changed
    )
    gpu1.sh("/etc/init.d/gpu-exporter stop; usermod -aG sudo ada; gpasswd -a stranger sudo")
    gpu2.sh("chmod 700 /srv/scratch")
    home = runner.laptop.snapshot(state=True)
    audit = runner.laptop.json("check", "lab/lab.yml", "--deep", expect=1)
    assert problems(audit) == {
        ("gpu1", "machine.service:gpu-exporter"): "drift",
        ("gpu1", "members.access"): "drift",
        ("gpu2", "machine.role:scratch"): "drift",
    }
    assert verdicts(second.laptop.check(NAME, "--deep", expect=1)) == verdicts(audit)
    for ending in ("xml", "prom", "html"):
        runner.laptop.run("check", "lab/lab.yml", "--limit", "gpu1", "--output", f"audit.{ending}", expect=1)
        assert "machine.service:gpu-exporter" in (runner.laptop.folder / f"audit.{ending}").read_text()
    failed = ElementTree.parse(runner.laptop.folder / "audit.xml").findall("*/testcase[failure]")
    names = [case.get("name").partition("/")[0] for case in failed]
    assert names == ["machine.service:gpu-exporter", "members.access", "members.access"], "the last is its finding"
    assert runner.laptop.snapshot(state=True) == home

    edit(lab / "lab.yml", "interval=15", "interval=often")
    run = admin.repair("--limit", "gpu2", expect=4)
    assert run.having("waiting") == {"machine.resource:exporter"} and [
        each["host"] for each in document(run)["hosts"]
    ] == ["gpu2"]
    assert "/etc/gpu-exporter.conf: interval is no number" in run.results["machine.resource:exporter"]["detail"]

    connections = [shared_connection(laptop, host, "ada") for host in hosts.values()]
    edit(lab / "lab.yml", "interval=often", "interval=5")
    edit(lab / "members.csv", "gpu1,,,", "gpu1,,,left")
    admin.repair()
    assert all(host.sh("cat /run/gpu-exporter.settings") == "interval=5\n" for host in (gpu1, gpu2))
    assert "members.ada.account" in second.laptop.check(NAME, expect=1).having("waiting")
    assert not any(works() for works in connections)
    for host in hosts.values():
        host.sh("cp -p /home/ada/.ssh/authorized_keys.left /home/ada/.ssh/authorized_keys")
        assert log_in(laptop, host, "ada", "true").code and log_in(laptop, host, "ada", "true", password=True).code


def test_no_change_to_sshd_or_sudo_shuts_the_admin_out(admin, make_bare_host):
    node = make_bare_host()
    read_every_drop_in(node)
    boss = node.add_member(groups=[])
    boss.authorize(admin.key)
    node.sh(f"echo '{boss.name} ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/boss")
    files = {
        "ssh/sshd_config.d/typo.conf": ("PermitRotLogin no", "sshd rejects its settings"),
        "ssh/sshd_config.d/groups.conf": ("AllowGroups staff", "because of AllowGroups"),
        "ssh/sshd_config.d/keys.conf": (f"Match User {boss.name}\n PubkeyAuthentication no", "PubkeyAuthentication no"),
        "ssh/sshd_config.d/types.conf": (
            "PubkeyAcceptedAlgorithms rsa-sha2-512",
            "put back as it was: /etc/ssh/sshd_config.d/types",
        ),
        "sudoers.d/typo": ("ada ALL=(ALL", "rejects the new file"),
        "sudoers.d/zz": (f"{boss.name} ALL=(ALL) ALL", "could no longer use sudo"),
    }
    resources = [{"file": f"/etc/{path}", "id": path, "content": f"{text}\n"} for path, (text, _) in files.items()]
    admin.profile(f"machine: {json.dumps({'resources': resources})}\n")
    run = admin.provision(node, user=boss.name, expect=4)
    for path, (_, said) in files.items():
        assert said in run.results[f"machine.resource:{path}"]["detail"] and not node.infra.file(f"/etc/{path}").exists
    assert log_in(admin.laptop, node, boss.name, "sudo -n id -u").out == "0\n"


def test_no_command_or_role_shuts_the_admin_out(admin, make_bare_host):
    need("iptables", "nft")
    node = make_bare_host(has_own_network=True)
    read_every_drop_in(node)
    boss = node.add_member(groups=["sudo"])
    boss.authorize(admin.key)
    node.sh("echo '%sudo ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/admins")
    harm = {
        f": >{boss.home}/.ssh/authorized_keys": f"{boss.home}/.ssh/authorized_keys",
        f"gpasswd -d {boss.name} sudo": f"the account {boss.name}",
        "echo oops >/etc/sudoers.d/admins; echo '# harmless' >/etc/ssh/note": "/etc/sudoers.d/admins",
        "sed -i '1i account required pam_deny.so' /etc/pam.d/sshd": "/etc/pam.d/sshd",
        "iptables -A INPUT -p tcp --syn -j REJECT": "the firewall's rules",
        "nft 'add table inet t; add chain inet t c { type filter hook input priority 0; }; "
        "add rule inet t c tcp flags syn reject'": "the firewall's rules",
    }
    resources = [{"id": str(n), "run": f"{run}; touch /srv/{n}", "creates": f"/srv/{n}"} for n, run in enumerate(harm)]
    # sshd would read this only at its next start.
    task = {"copy": {"dest": "/etc/ssh/sshd_config.d/hard.conf", "content": "AllowUsers nobody\n"}}
    admin.laptop.profile(json.dumps([task]), "roles/harden/tasks/main.yml")
    admin.profile(f"machine: {json.dumps({'resources': resources, 'roles': [{'role': 'harden'}]})}\n")
    run = admin.provision(node, user=boss.name, expect=4)
    for n, restored in enumerate(harm.values()):
        assert run.results[f"machine.resource:{n}"]["detail"].endswith(f"put back as it was: {restored}")
    assert "because of AllowUsers" in run.results["machine.role:harden"]["detail"]
    assert log_in(admin.laptop, node, boss.name, "sudo -n ls /etc/ssh/note").code == 0


def test_a_run_that_is_killed_in_a_harmful_step_leaves_the_admin_a_way_in(admin, make_bare_host):
    node = make_bare_host()
    admin.profile('machine: {resources: [{run: ": >.ssh/authorized_keys; touch /srv/a; sleep 60", creates: /srv/b}]}\n')
    running = admin.laptop.start(*admin.arguments(node))
    wait_for((node.root / "srv/a").exists, "the step", 60)
    running.kill()
    running.communicate()
    wait_for(lambda: log_in(admin.laptop, node, "root", "true").code == 0, "the key to be back")


def test_where_no_login_can_be_tried_the_admin_keeps_every_key(admin, make_bare_host):
    node = make_bare_host()
    read_every_drop_in(node)
    resources = [
        {"id": "keys", "file": "/root/.ssh/authorized_keys", "content": "# none\n"},
        {"id": "revoked", "file": "/etc/ssh/sshd_config.d/a.conf", "content": "RevokedKeys /etc/ssh/revoked\n"},
        {"id": "home", "directory": "/root", "mode": "0777"},
    ]
    admin.profile(f"  second_factor: yes\nmachine: {json.dumps({'resources': resources})}\n")
    run = admin.provision(node, expect=4)
    assert run.having("waiting") == {f"machine.resource:{each['id']}" for each in resources}
    assert log_in(admin.laptop, node, "root", "true").code == 0


def test_a_service_under_systemd(admin, make_bare_host):
    node = make_bare_host()

    def describe(word, state="running"):
        unit = (
            f"[Service]\nExecStart=sh -c 'echo {word} >/run/said; exec sleep 900'\n[Install]\nWantedBy=default.target\n"
        )
        resource = {"file": "/etc/systemd/user/agent.service", "content": unit, "restart": "agent"}
        admin.profile(f"machine: {json.dumps({'resources': [resource], 'services': {'agent': state}})}\n")

    with machines.under_systemd(node):
        describe("one")
        admin.provision(node)
        assert node.sh("systemctl is-enabled agent; cat /run/said") == "enabled\none\n"
        describe("two")
        assert "machine.service:agent" in admin.repair().changed and node.sh("cat /run/said") == "two\n"
        describe("two", "stopped")
        admin.repair()
        assert node.sh("systemctl is-enabled agent || systemctl is-active agent || :") == "disabled\ninactive\n"


def test_commands_a_downloaded_role_and_what_was_meant_for_the_machine(admin, make_bare_host, tmp_path):
    node = make_bare_host()
    node.let_root_in(admin.key)
    admin.roster({"user": "ada", "key": admin.key})
    for path, text in {
        "meta/main.yml": "galaxy_info: {}\n",
        "tasks/main.yml": "- {name: Read it, shell: cat /etc/untuned}\n"
        "- shell: echo '{{ numbers | sum }} {{ word }} {{ not off_ }}' >>/etc/tuned\n",
    }.items():
        (tmp_path / "tune" / path).parent.mkdir(parents=True)
        (tmp_path / "tune" / path).write_text(text)
    with tarfile.open(tmp_path / "tune.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "tune", "tune")
    with tools.serving(tmp_path) as url:
        admin.profile(f"""host_keys:
  127.0.0.1: [{node.fingerprint}]
resources:
  - {{file: /etc/issue.net, content: ours}}
machine:
  hosts: ["{node.address()}"]
  roster: members.csv
  resources:
    - {{id: swap, run: touch /etc/ran, check: "touch /etc/checked; test -e /etc/ran", undo: rm /etc/ran}}
    - {{line: /etc/login.defs, match: ^UMASK, content: UMASK 027}}
  roles:
    - {{role: "{url}/tune.tar.gz", vars: {{numbers: [1, 2], word: "007", off_: no}}}}
""")
        admin.laptop.run("provision", "lab.yml", expect=2)
        assert not node.infra.file("/etc/checked").exists, "not even a check runs unconfirmed"
        failed = admin.provision(expect=1).results["machine.role:tune"]["detail"]
        assert "Read it" in failed and "/etc/untuned: No such file" in failed
        node.sh("touch /etc/untuned")
        run = admin.provision()
    assert (
        run.having("warning") == {"machine.resources"}
        and "/etc/issue.net" in run.results["machine.resources"]["detail"]
    )
    assert not admin.repair().changed
    assert node.sh("cat /etc/ran /etc/tuned; grep ^UMASK /etc/login.defs") == "3 007 True\nUMASK 027\n"
    admin.laptop.run("export", NAME, "project")
    assert f"src: {url}/tune.tar.gz" in (admin.laptop.folder / "project/requirements.yml").read_text()
    node.sh("rm /etc/ran")
    assert admin.laptop.json("check", "lab.yml", expect=1).having("drift") == {"machine.resource:swap"}
    admin.repair()
    admin.laptop.run("remove", NAME, "--yes")
    assert not node.infra.file("/etc/ran").exists and "027" not in node.sh("grep ^UMASK /etc/login.defs")


@pytest.mark.parametrize(
    ("machine", "said"),
    [
        ("{hosts: [127.0.0.1, 127.0.0.1]}", "names one machine twice"),
        (
            "{hosts: [127.0.0.1], groups: {gpu1: {hosts: ['127.*']}}, roster: members.csv}",
            "no host or group is named 'gpu11'. Did you mean 'gpu1'?",
        ),
        ("{hosts: [127.0.0.1], groups: {gpu: {hosts: ['gpu*']}}}", "machine.groups.gpu: no host or group"),
        ("{groups: {gpu: {answers: {group: other}}}}", "lab.yml:9: group is the same on all machines"),
        ("{services: {ssh: stopped}}", "nobody could log in again"),
        ("{repositories: {x: {apt: 'https://example.org a b'}}}", "needs its signing 'key'"),
        ("{resources: [{directory: /a, place: laptop}]}", "takes no place, in_job"),
        ("{resources: [{run: a, creates: /a, in_job: yes}]}", "takes no place, in_job"),
        ("{roles: [{role: missing}]}", "roles/missing: there is no Ansible role here"),
    ],
)
def test_a_mistake_in_the_machines_part_is_refused_before_any_login(admin, machine, said):
    admin.profile(f"machine: {machine}\n")
    admin.roster({"user": "ada", "sudo": "gpu11"})
    assert said in admin.laptop.run("provision", "lab.yml", "--yes", expect=2).text
