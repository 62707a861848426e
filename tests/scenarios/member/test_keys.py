"""Finding, making and installing the member's key."""

import pytest


def test_an_existing_key_is_reused_whatever_its_name(laptop, host):
    member = host.add_member("key")
    member.authorize(laptop.make_key("work_rsa", "rsa"))
    run = laptop.setup(member)
    assert run.results["ssh.key"]["path"] == str(laptop.home / ".ssh/work_rsa")
    assert not run.changed & {"ssh.key", "ssh.authorized_key"}
    assert not (laptop.home / ".ssh/id_ed25519").exists()


def test_a_missing_public_half_is_derived_without_the_passphrase(laptop, member):
    public_key = laptop.make_key(passphrase="open-sesame")
    (laptop.home / ".ssh/id_ed25519.pub").unlink()
    laptop.setup(member)
    assert member.read(".ssh/authorized_keys").split()[:2] == public_key.split()[:2]
    assert (laptop.home / ".ssh/id_ed25519.pub").read_text().split()[:2] == public_key.split()[:2]


def test_a_key_that_lives_only_in_the_agent_is_used(laptop, member):
    laptop.start_agent()
    public_key = laptop.make_key()
    laptop.execute(["ssh-add", laptop.home / ".ssh/id_ed25519"])
    for name in ("id_ed25519", "id_ed25519.pub"):
        (laptop.home / ".ssh" / name).unlink()
    laptop.setup(member)
    assert member.read(".ssh/authorized_keys").split() == public_key.split()[:2]
    assert member.logins() == ["password", "publickey"]


def test_another_of_the_users_keys_opens_the_way_for_the_chosen_one(laptop, host):
    member = host.add_member("key")
    member.authorize(laptop.make_key("old"))
    laptop.setup(member, key="~/.ssh/new")
    assert (laptop.home / ".ssh/new.pub").read_text() in member.read(".ssh/authorized_keys")


def test_a_key_with_options_or_no_final_newline_stays_whole(laptop, member):
    theirs = f'from="10.0.0.1" {laptop.make_key("other")}'
    member.write(".ssh/authorized_keys", theirs, "600")
    public_key = laptop.make_key()
    laptop.setup(member)
    assert member.read(".ssh/authorized_keys") == f"{theirs}\n{public_key}\n"


def test_only_the_offending_write_bits_are_removed(laptop, member):
    member.sh("mkdir -m 775 .ssh; chmod 2775 .")
    laptop.setup(member)
    assert (member.file(".").mode, member.file(".ssh").mode) == (0o2755, 0o755)
    assert member.logins() == ["password", "publickey"]


def test_the_last_way_to_log_in_is_never_removed(laptop, member):
    laptop.setup(member)
    member.host.sh(f"usermod -aG keyonly {member.name}")
    run = laptop.json("remove", "haas", "--yes")
    assert "only way to log in" in run.results["ssh.authorized_key"]["detail"]
    assert member.read(".ssh/authorized_keys") == (laptop.home / ".ssh/id_ed25519.pub").read_text()


def test_an_authorised_key_that_ssh_ignores_is_mended_before_the_login(laptop, host):
    member, key = host.add_member("key"), laptop.home / ".ssh/id_ed25519"
    member.authorize(laptop.make_key())
    key.chmod(0o644)
    assert "ssh.key" in laptop.setup(member).changed
    assert member.logins() == ["publickey"]

    laptop.close_connections()
    key.chmod(0o644)
    assert "others can read it" in laptop.check(expect=1).results["ssh.login"]["detail"]
    assert laptop.repair().changed == {"ssh.key"}


@pytest.mark.parametrize(("login", "keys"), [("key", 1), ("totp", 5)])
def test_keys_that_only_the_agent_named_in_the_config_has(laptop, host, login, keys):
    member = host.add_member(login)
    laptop.start_agent()
    for number in range(keys):
        public = laptop.make_key(f"key{number}")
        assert laptop.execute(["ssh-add", laptop.home / f".ssh/key{number}"]).code == 0
    member.authorize(public)
    for file in laptop.home.glob(".ssh/key*"):
        file.unlink()
    laptop.write(".ssh/config", f"Host 127.0.0.1\n  IdentityAgent {laptop.env.pop('SSH_AUTH_SOCK')}\n")

    laptop.setup(member)

    assert not list(laptop.home.glob(".ssh/id_*")) and len(member.logins()) == 1
    assert len(laptop.prompts()) == (login == "totp")
    laptop.close_connections()
    assert laptop.ssh("haas", "true").code == 0
