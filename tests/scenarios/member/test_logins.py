"""One login a run, verified host keys, and a clear word when there is no way in."""

import os
import re
import signal
import socket

import pytest
from support.host import HOMES
from support.needs import free_port, wait_for
from support.packages import UNREACHABLE_PROGRAM


@pytest.fixture
def two_factor(laptop, host):
    member = host.add_member("totp")
    member.authorize(laptop.make_key())
    return member


def test_a_whole_two_factor_setup_is_one_authentication_and_check_is_none(laptop, two_factor):
    laptop.setup_with_share(two_factor, "generic", python="venv")
    assert two_factor.logins() == ["keyboard-interactive/pam"]
    connections = two_factor.connections()

    laptop.check()
    assert laptop.ssh("generic", "true").code == 0
    assert two_factor.connections() == connections
    assert len(laptop.prompts()) == 1


def test_without_a_master_check_is_unknown_and_sends_no_push(laptop, two_factor):
    # The site says that there is no second factor; the login shows otherwise.
    laptop.setup_with_share(two_factor)
    laptop.close_connections()
    connections = two_factor.connections()

    run = laptop.check(expect=3)

    assert run.having("unknown") == {"ssh.login"}
    assert run.results["ssh.login"]["next"] == "labstrap login haas"
    assert run.results["home.directory"]["blocked_by"] == "ssh.login"
    assert run.results["ssh.host_entry"]["status"] == "ok"
    assert two_factor.connections() == connections
    laptop.check("--only", "laptop")

    laptop.run("login", "haas")
    laptop.check()
    assert two_factor.connections() == connections + 1


def test_without_a_second_factor_check_logs_in_by_key_and_leaves(laptop, member):
    laptop.setup(member)
    laptop.close_connections()
    laptop.check()
    assert member.logins() == ["password", "publickey", "publickey"]
    assert not laptop.sockets()

    member.sh("rm .ssh/authorized_keys")
    assert laptop.check(expect=3).having("unknown") == {"ssh.login"}
    assert len(laptop.prompts()) == 1


@pytest.mark.parametrize(
    ("more", "when"),
    [
        ("", "[ -s .local/state/labstrap/host.holder ]"),
        (UNREACHABLE_PROGRAM, "[[ $BASH_EXECUTION_STRING = *python* ]]"),
    ],
    ids=["the writer", "ansible"],
)
def test_a_master_that_dies_during_a_run_is_not_replaced(laptop, two_factor, more, when):
    laptop.setup(two_factor, laptop.profile("name: lab\n"))
    connections = two_factor.connections()
    # The login shell starts for every command, so this ends the connection as the work begins.
    two_factor.write(".bashrc", f"! {when} || kill -9 $PPID\n")
    laptop.profile(f"name: lab\n{more}")

    run = laptop.repair("--set", f"homes={HOMES}", "--set", "software=~/software", name="lab", expect=3)

    assert run.having("unknown") == {"ssh.login"}
    assert two_factor.connections() == connections


def test_a_frozen_master_is_replaced_once(laptop, member):
    laptop.setup(member)
    laptop.env["LABSTRAP_DEADLINE"] = "3"
    server_side = member.host.sh(f"pgrep -u {member.name} sshd").split()
    member.host.sh(f"kill -STOP {' '.join(server_side)}")
    master = int(re.search(r"pid=(\d+)", laptop.ssh("-O", "check", "haas").err)[1])
    try:
        laptop.repair()
    finally:
        os.kill(master, signal.SIGKILL)
    assert member.logins() == ["password", "publickey", "publickey"]


def test_with_no_way_in_the_admin_gets_the_public_key_and_the_next_run_resumes(laptop, host):
    member = host.add_member("key")

    run = laptop.setup_with_share(member, expect=4)

    public_key = (laptop.home / ".ssh/id_ed25519.pub").read_text().strip()
    assert run.having("waiting") == {"ssh.login"}
    assert public_key in run.results["ssh.login"]["next"]
    member.authorize(public_key)
    laptop.repair()
    assert member.file(member.folder).is_directory


def test_yes_accepts_no_unknown_host_key(laptop, member):
    run = laptop.setup(member, host_key=None, expect=4)
    assert f"--set host_key={member.host.fingerprint}" in run.results["ssh.login"]["next"]
    assert member.logins() == laptop.prompts() == []
    assert not (laptop.home / ".ssh/known_hosts").exists()


def test_a_key_other_than_the_expected_one_is_refused_even_if_on_record(laptop, member):
    laptop.write(".ssh/known_hosts", f"[127.0.0.1]:{member.host.port} {member.host.public_key}\n")
    run = laptop.setup(member, host_key="SHA256:" + "A" * 43, expect=4)
    assert "Do not log in" in run.results["ssh.login"]["next"]
    assert member.logins() == laptop.prompts() == []


def test_a_hashed_entry_counts_as_on_record(laptop, member):
    known_hosts = laptop.write(".ssh/known_hosts", f"[127.0.0.1]:{member.host.port} {member.host.public_key}\n")
    laptop.execute(["ssh-keygen", "-H", "-f", known_hosts])
    hashed = known_hosts.read_text()
    laptop.setup(member)
    assert known_hosts.read_text() == hashed


@pytest.mark.parametrize("gateways_key", ["ours", "other5"])
def test_each_hop_is_offered_its_key_whatever_the_agent_holds(laptop, own_host, member, gateways_key):
    guest = own_host.add_member("key", uid=29999)
    laptop.write(".ssh/known_hosts", f"[127.0.0.1]:{own_host.port} {own_host.public_key}\n")
    laptop.start_agent()
    keys = {name: laptop.make_key(name) for name in ("ours", *(f"other{number}" for number in range(6)))}
    laptop.execute(["ssh-add", *sorted(laptop.home.glob(".ssh/other?"))])
    guest.authorize(keys[gateways_key])
    member.authorize(keys["ours"])
    laptop.setup(member, jump=f"{guest.name}@127.0.0.1:{own_host.port}", key="~/.ssh/ours")
    laptop.close_connections()
    assert laptop.ssh("-oBatchMode=yes", "haas", "id -un").out == f"{member.name}\n"
    assert ("Failed publickey" in own_host.log()) == (gateways_key != "ours")


def test_through_a_jump_host(laptop, own_host, member):
    guest = own_host.add_member(uid=29999)
    laptop.write(".ssh/known_hosts", f"[127.0.0.1]:{own_host.port} {own_host.public_key}\n")

    laptop.setup_with_share(member, jump=f"{guest.name}@127.0.0.1:{own_host.port}")

    assert guest.logins() == ["password"]
    assert laptop.resolved("haas")["proxyjump"] == "haas.jump"
    laptop.ssh("-O", "exit", "haas")
    assert laptop.ssh("haas", "id -un").out == f"{member.name}\n"
    assert guest.logins() == ["password"]
    unreachable = laptop.setup(
        member, "haas", "--name", "b", jump=f"{guest.name}@127.0.0.1:{own_host.port}", port=free_port(), expect=3
    )
    assert "jump host could not reach" in unreachable.results["ssh.login"]["detail"]


@pytest.mark.parametrize(
    ("said", "detail", "next_step"),
    [
        ("ssh: connect to host x port 22: Connection timed out", "timed out", "vpn.epfl.ch"),
        ("ssh: Could not resolve hostname x: Name or service not known", "was not found", "vpn.epfl.ch"),
    ],
)
def test_a_network_failure_is_named_with_the_vpn(laptop, member, said, detail, next_step):
    # A stand-in, since a real timeout or lookup would leave this machine.
    laptop.program(
        "ssh", f'#!/bin/sh\ncase " $* " in *" -G "*) exec /usr/bin/ssh "$@" ;; esac\necho "{said}" >&2; exit 255\n'
    )
    run = laptop.setup(member, expect=3)
    assert detail in run.results["ssh.login"]["detail"] and next_step in run.results["ssh.login"]["next"]
    assert run.changed >= {"ssh.key", "ssh.host_entry", "ssh.include"}, "the local work is kept"


def test_a_closed_port_is_named(laptop, member):
    assert "refused" in laptop.setup(member, port=free_port(), expect=3).results["ssh.login"]["detail"]


def test_only_laptop_contacts_no_host(laptop, member):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        laptop.make_key()
        run = laptop.setup(member, "haas", "--only", "laptop", port=listener.getsockname()[1])
        laptop.check("--only", "laptop")
        laptop.json("remove", "haas", "--yes", "--only", "laptop")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert {each["place"] for each in run.results.values()} == {"laptop"}


def test_persist_no_leaves_no_connection(laptop, member):
    laptop.setup(member, persist="no")
    assert not laptop.sockets()


def test_started_on_the_site_itself_it_says_where_to_run(laptop, member):
    argv = laptop.argv("setup", "haas", "--yes", *laptop.answer_flags(member))
    run = laptop.execute(["unshare", "--uts", "sh", "-c", 'hostname iccluster042; exec "$@"', "sh", *argv])
    assert run.code == 2
    assert "on your laptop" in run.err and "host=local" in run.err
    assert laptop.snapshot(state=True) == {}


def test_a_host_that_allows_one_session_at_a_time(laptop, own_host):
    own_host.sh("echo MaxSessions 1 >/etc/ssh/sshd_config.d/labstrap-one.conf; kill -HUP $(cat /run/sshd.pid)")
    wait_for(lambda: own_host.log().count("listening") == 2, "sshd")
    member = own_host.add_member()
    assert "home.directory" in laptop.setup_with_share(member).changed
    assert "no more sessions" in own_host.log() and member.logins().count("password") == 1
