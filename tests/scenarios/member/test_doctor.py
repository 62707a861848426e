"""Each cause, staged on a real service."""

import json
import os
import re
import signal
import socket

import pytest
from support import runai
from support.kube import token_of
from support.needs import free_port
from support.secrets import start_keyring


def cause(laptop, *names):
    """The last link that is not in order, and what is said about it."""
    results = [each for each in laptop.json("doctor", *names, expect=None).results.values() if each["status"] != "ok"]
    assert results and results[-1]["next"], results
    return results[-1]["id"].removeprefix("doctor."), f"{results[-1]['detail']} {results[-1]['next']}"


def test_on_the_laptop(laptop, member):
    laptop.setup(member)
    before = laptop.snapshot()
    assert "Everything on the way works" in laptop.run("doctor").out and laptop.snapshot() == before
    config, key = laptop.home / ".ssh/config", laptop.home / ".ssh/id_ed25519"
    ours = config.read_text()

    key.chmod(0o644)
    assert cause(laptop) == ("laptop_permissions", f"{key} has mode 0644, so ssh ignores the key Run: chmod 600 {key}")
    key.chmod(0o600)
    config.write_text(f"Host *\n  User somebody\n{ours}")
    name, said = cause(laptop)
    assert name == "shadowed_entry" and f"{config}, line 2" in said
    config.write_text(f"{ours}\nHost *\n  Bogus option\n")
    assert cause(laptop)[0] == "ssh_config"
    config.write_text(f"ControlPath /tmp/{'long' * 30}-%C\n{ours}")
    name, said = cause(laptop)
    assert name == "long_socket" and "line 1" in said and "too long" in laptop.ssh("haas", "true").err
    config.write_text(ours)

    master = int(re.search(r"pid=(\d+)", laptop.ssh("-O", "check", "haas").err)[1])
    os.kill(master, signal.SIGKILL)
    name, said = cause(laptop)
    assert name == "stale_socket" and str(laptop.sockets()[0]) in said


def test_on_the_way(laptop, own_host):
    member = own_host.add_member()
    laptop.setup(member)
    laptop.close_connections()
    laptop.nobody_to_prompt()
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        laptop.setup(member, "haas", "--name", "port", port=unused.getsockname()[1], expect=3)
        assert cause(laptop, "port")[0] == "port"
    laptop.setup(member, "haas", "--name", "jump", jump=f"127.0.0.1:{free_port()}", expect=3)
    assert cause(laptop, "jump")[0] == "jump_host"
    laptop.setup(member, "haas", "--name", "beyond", jump=f"127.0.0.1:{own_host.port}", port=free_port(), expect=3)
    assert cause(laptop, "beyond")[0] == "jump_host"
    laptop.close_connections()
    own_host.reinstall()
    assert cause(laptop, "haas")[0] == "host_key"

    # With no network at all, nothing leaves this machine.
    outside = laptop.argv
    laptop.argv = lambda *arguments: ["unshare", "--net", *outside(*arguments)]
    for name, address, expected in (("lookup", "node.invalid", "name_lookup"), ("vpn", "192.0.2.1", "network")):
        laptop.setup(member, "haas", "--name", name, host=address, expect=3)
        found, said = cause(laptop, name)
        assert found == expected and "vpn.epfl.ch" in said


def test_at_the_door(laptop, member):
    laptop.setup(member)
    member.sh("chmod g+w .ssh")
    name, said = cause(laptop)
    assert name == "host_permissions" and f"{member.home}/.ssh " in said
    member.sh("chmod g-w .ssh; mv .ssh/authorized_keys aside")
    assert cause(laptop)[0] == "key_rejected"
    laptop.close_connections()
    laptop.nobody_to_prompt()
    assert cause(laptop)[0] == "key_rejected"

    member.sh("mv aside .ssh/authorized_keys")
    laptop.start_agent()
    for number in range(7):
        laptop.make_key(f"other{number}")
        laptop.execute(["ssh-add", laptop.home / f".ssh/other{number}"])
    with open(laptop.home / ".ssh/config", "a") as config:
        config.write("Host *\n  IdentitiesOnly no\n")
    assert cause(laptop)[0] == "too_many_keys"


def test_on_the_host(laptop, own_host):
    member = own_host.add_member()
    own_host.sh("mount -t tmpfs -o size=2m,nr_inodes=200 tmpfs /mnt/lab; install -d -m 770 -g lab /mnt/lab/home")
    laptop.setup_with_share(member)
    member.sh("sed -i '2i echo Welcome, my secret plan' .bashrc")
    name, said = cause(laptop)
    assert name == "startup_prints" and "~/.bashrc, line 2," in said
    ticket = laptop.run("doctor", "--report", expect=1).out
    assert ticket.startswith("To: support-icit@epfl.ch") and member.name in ticket and "secret plan" not in ticket
    member.sh("sed -i 2d .bashrc; printf '# >>> conda initialize >>>\\n# <<< conda initialize <<<\\n' >>.bashrc")
    assert cause(laptop)[0] == "conda_init"
    member.sh("sed -i /conda/d .bashrc")

    member.sh(f"head -c 3M /dev/zero >{member.folder}/large || :")
    assert cause(laptop)[0] == "quota_bytes"
    laptop.profile("name: lab\nextends: haas\nresources: [{file: '{{ homes }}/{{ user }}/note', content: text}]\n")
    failed = laptop.setup_with_share(member, "lab.yml", expect=1)
    assert json.loads(failed.out)["diagnosis"]["id"] == "doctor.quota_bytes"
    member.sh(f"cd {member.folder}; rm large; touch $(seq 300) 2>/dev/null || :")
    assert cause(laptop, "haas")[0] == "quota_files"

    own_host.sh(f"gpasswd -d {member.name} lab")
    laptop.close_connections()
    assert cause(laptop, "haas")[0] == "missing_group"


def test_a_ticket_leaves_out_the_laptops_paths(laptop, member):
    laptop.setup(member)
    (laptop.home / ".ssh/id_ed25519").chmod(0o644)
    ticket = laptop.run("doctor", "haas", "--report", expect=1).out
    assert "~/.ssh/id_ed25519" in ticket and str(laptop.home) not in ticket


@pytest.mark.parametrize("broken", ["kube_token", "credential_store"])
def test_beyond_the_host(laptop, member, kube, project, broken):
    given = runai.answers(laptop, kube, project, image="example.org/lab/base:1")
    if broken == "credential_store":
        start_keyring(laptop)
        laptop.env["PATH"] += ":/usr/local/bin"
        laptop.write(".docker/config.json", '{"credsStore": "desktop"}')
        given |= {"registry": "127.0.0.1:1", "skip": "starter"}
    laptop.setup_with_share(member, "runai", expect=None, **given)
    if broken == "kube_token":
        laptop.execute(
            ["kubectl", "config", "set-credentials", "runai-user", f"--token={token_of('ada', expiry=1000)}"]
        )
    assert cause(laptop)[0] == broken


def test_a_key_that_no_agent_holds_and_a_login_shell_that_ends(laptop, member):
    laptop.make_key(passphrase="open-sesame")
    laptop.setup(member, scheduler="slurm")
    assert "doctor.locked_key" in laptop.json("doctor").having("warning")
    laptop.install_editor()
    assert "ssh-add" in laptop.run("code", "haas", expect=2).err
    member.write(".bash_profile", "exec zsh -l\n")
    name, said = cause(laptop)
    assert name == "login_shell" and ".bash_profile, line 1" in said
