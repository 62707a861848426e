"""What a lab's profile says about logging in: ssh's options, certificates, no key at all, and further hosts."""

import json

from support.host import HOMES
from support.needs import wait_for
from support.terminal import Terminal


def profile(laptop, **keys):
    return laptop.profile(json.dumps({"name": "haas", "extends": "haas"} | keys, indent=1))


def test_an_ssh_option_that_runs_a_command_waits_for_confirmation(laptop, member):
    member.authorize(laptop.make_key())
    mark = laptop.folder / "ran"
    options = {"ciphers": "aes256-ctr", "ProxyCommand": f"sh -c 'touch {mark}; exec nc %h %p'"}
    name = profile(laptop, ssh_options=options, login={"compute_nodes": ["cn-", "fc"]})
    flags = laptop.answer_flags(member)
    assert "$ sh -c 'touch" in laptop.run("setup", name, "--dry-run", *flags, expect=1).out
    terminal = Terminal(laptop, "setup", name, *flags)
    terminal.answer("Go ahead?", "n")
    assert terminal.exit_code() == 2 and "! Run: sh -c 'touch" in terminal.text and not mark.exists()

    laptop.setup(member, name)
    assert mark.exists() and laptop.resolved("haas")["ciphers"] == "aes256-ctr"
    jumps = {node: laptop.resolved(node).get("proxyjump") for node in ("cn-a003", "fc101", "fconline")}
    assert jumps == {"cn-a003": "haas", "fc101": "haas", "fconline": None}

    laptop.close_connections()
    profile(laptop, ssh_options=options | {"ProxyCommand": f"sh -c 'touch {mark}-2; exec nc %h %p'"})
    laptop.run("setup", "haas", expect=2)
    laptop.check()
    assert not mark.with_name("ran-2").exists()


def test_a_certificate_is_renewed_by_a_login_and_never_by_a_check(laptop, own_host):
    member, authority = own_host.add_member("key"), laptop.make_key("authority")
    own_host.sh(f"""echo '{authority}' >/etc/ssh/authority
        echo 'TrustedUserCAKeys /etc/ssh/authority' >/etc/ssh/sshd_config.d/labstrap-authority.conf
        kill -HUP $(cat /run/sshd.pid)""")
    wait_for(lambda: own_host.log().count("listening") > 1, "sshd")
    (laptop.home / ".ssh/authority.pub").unlink()
    signing = f"ssh-keygen -q -s ~/.ssh/authority -I lab -n {member.name} -V {{}} ~/.ssh/id_ed25519.pub"
    renewals = laptop.home / "renewals"

    renew = f"echo >>{renewals}; {signing.format('+1h')}"
    laptop.setup(member, profile(laptop, login={"renew": renew}), key="~/.ssh/id_ed25519")
    assert renewals.read_text() == "\n" and member.logins() == ["publickey"]
    assert not member.file(".ssh/authorized_keys").exists, "which would outlast the certificate"

    laptop.execute(["sh", "-c", signing.format("-2h:-1h")])
    laptop.close_connections()
    checked = laptop.check(expect=3).results
    assert (
        "was valid until" in checked["ssh.certificate"]["detail"]
        and checked["ssh.login"]["next"] == "labstrap login haas"
    )
    assert renewals.read_text() == "\n"
    laptop.run("login", "haas")
    assert renewals.read_text() == "\n\n" and not laptop.check().having("warning")


def test_with_the_key_none_there_is_no_key(laptop, member):
    run = laptop.setup(member, profile(laptop, answers={"key": "none"}))
    assert not {"ssh.key", "ssh.authorized_key"} & set(run.results) and member.logins() == ["password"]
    assert not list(laptop.folder.rglob("none*")) and not list(laptop.home.glob(".ssh/id_*"))
    assert laptop.ssh("haas", "true").code == 0
    laptop.run("doctor", "haas")
    laptop.json("remove", "haas", "--yes")


def test_further_hosts_come_and_go_with_the_profile(laptop, member, own_host):
    there = own_host.add_member(uid=member.uid)
    laptop.write(".ssh/config", "Host taken\n  User mine\n", 0o600)
    laptop.install_editor()
    address, keys = f"127.0.0.1:{own_host.port}", {"host_keys": {"127.0.0.1": [member.host.fingerprint]}}
    own_host.sh(f"rmdir {HOMES}")
    run = laptop.setup_with_share(member, profile(laptop, **keys, hosts={"data": address}), vscode="yes", expect=4)
    assert run.having("waiting") == {"hosts.data.ssh.login"} and "setup data --set host_key" in run.text
    laptop.repair("--set", f"host_key={own_host.fingerprint}", name="data")
    laptop.close_connections()
    assert laptop.ssh("-oBatchMode=yes", "data", "pwd").out == f"{there.home}\n"
    laptop.run("code", "data")
    assert laptop.opened() == f"vscode-remote://ssh-remote+data{there.home}", "it does not mount the share"

    there.sh(": >.ssh/authorized_keys")
    drifted = [each for each in json.loads(laptop.check("haas", expect=1).out)["results"] if each["status"] == "drift"]
    assert [(each["setup"], each["id"]) for each in drifted] == [("data", "ssh.authorized_key")]
    assert laptop.repair().changed == {"hosts.data.ssh.authorized_key"}
    laptop.json("undo", "haas", "--yes")
    assert not there.read(".ssh/authorized_keys") and member.file(member.folder).exists
    laptop.repair()

    keys["resources"] = [
        {"block": "~/.bashrc", "content": "umask 002"},
        {"file": "~/where", "content": "{{ homes }}"},
        {"run": "touch first", "creates": "~/first"},
        {"run": "touch every", "creates": "~/every", "every_host": True},
    ]
    profile(laptop, **keys, hosts={"data": address})
    laptop.repair()
    assert "umask 002" in there.read(".bashrc") and there.sh("ls").split() == ["every"]

    profile(laptop, **keys, hosts={"taken": f"127.0.0.1:{member.host.port}"})
    laptop.repair()
    assert "umask 002" not in there.read(".bashrc") and member.read(".bashrc").count("umask 002") == 1
    assert sorted(path.stem for path in laptop.home.glob(".ssh/labstrap/*.conf")) == ["haas", "haas-taken"]
    assert laptop.resolved("taken")["user"] == "mine" and "ssh-" not in there.sh("cat .ssh/authorized_keys || :")
    laptop.json("remove", "haas", "--yes")
    assert "No setup yet" in laptop.run("list").out
    assert (laptop.home / ".ssh/config").read_text() == "Host taken\n  User mine\n"
