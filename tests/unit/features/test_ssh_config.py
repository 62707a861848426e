"""The user's own ssh config, judged by `ssh -G`."""

import os
import shutil

import pytest


def configure(laptop, *flags, expect=0, **answers):
    answers = {"host": "node.example.org", "user": "ada", "python": "none", "vscode": "no"} | answers
    settings = [word for key, value in answers.items() if value for word in ("--set", f"{key}={value}")]
    return laptop.json(
        "setup", "generic", "--name", "lab", "--yes", "--only", "laptop", *settings, *flags, expect=expect
    )


@pytest.mark.parametrize(
    "theirs",
    [
        "Host *\n  User wrong\n  Port 2222\n",
        "Host other\n  User x\n",
        "Host *\n  HostName %h.example.org\n",
        "ServerAliveInterval 7\nHost other\n  Port 23\n",
        "Match final all\n  ForwardAgent Yes\nMatch host=*\n  Port 22 # usual\nMatch all\n",
    ],
)
def test_ours_resolves_as_wanted_and_other_hosts_as_before(laptop, theirs):
    laptop.write(".ssh/config", theirs, 0o600)
    before = {name: laptop.ssh("-G", name).out for name in ("other", "a")}
    configure(laptop, port="22")
    ours = laptop.resolved("lab")
    assert (ours["hostname"], ours["user"], ours["port"]) == ("node.example.org", "ada", "22")
    assert ours["controlmaster"] == "auto"
    assert {name: laptop.ssh("-G", name).out for name in before} == before
    assert (laptop.home / ".ssh/config").read_text().endswith(theirs)


def test_sharing_and_keep_alives_that_the_user_chose_are_kept(laptop):
    laptop.write(
        ".ssh/config", f"Host *\n  ServerAliveInterval 7\n  ControlPersist 99\n  ControlPath {laptop.home}/cm/%C\n"
    )
    configure(laptop)
    ours = laptop.resolved("lab")
    assert (ours["serveraliveinterval"], ours["controlpersist"]) == ("7", "99")
    assert os.path.dirname(ours["controlpath"]) == str(laptop.home / "cm")
    assert (laptop.home / "cm").stat().st_mode & 0o777 == 0o700
    (laptop.home / "cm").rmdir()
    assert laptop.check("--only", "laptop", expect=1).having("drift") == {"ssh.sockets"}


@pytest.mark.parametrize("socket", ["d" * 60 + "/%C", "one-for-all-hosts"])
def test_a_socket_of_the_users_that_cannot_work_is_overridden(laptop, socket):
    laptop.write(".ssh/config", f"Host *\n  ControlPath {laptop.home}/{socket}\n")
    configure(laptop)
    assert laptop.resolved("lab")["controlpath"].startswith(str(laptop.home / ".ssh/labstrap"))


def test_a_long_home_gets_a_short_private_socket_folder(make_laptop, member):
    laptop = make_laptop('a rather long home folder, with 100% "odd" café\'s in it ' + "x" * 20)
    folder = laptop.setup(member).results["ssh.sockets"]["path"]
    try:
        assert folder.startswith("/tmp/labstrap-") and os.stat(folder).st_mode & 0o777 == 0o700
        assert laptop.ssh("haas", "true").code == 0
        assert member.logins() == ["password", "publickey"]
        laptop.close_connections()
    finally:
        shutil.rmtree(folder)
    assert laptop.check(expect=1).having("drift") == {"ssh.sockets"}
    assert laptop.ssh("haas", "true").code == 0, "after a restart ssh still works, only without sharing"


def test_what_shadows_the_entry_is_named_with_its_line(laptop):
    configure(laptop)
    config = laptop.home / ".ssh/config"
    config.write_text("# mine\nUser wrong\n" + config.read_text())
    assert f"{config}, line 2, sets user" in laptop.check("--only", "laptop", expect=1).results["ssh.include"]["detail"]
    laptop.repair("--only", "laptop", name="lab")
    assert (laptop.resolved("lab")["user"], laptop.resolved("other")["user"]) == ("ada", "wrong")


def test_an_include_that_fell_into_a_host_block_is_drift(laptop):
    configure(laptop)
    config = laptop.home / ".ssh/config"
    config.write_text("Host other\n  User x\n" + config.read_text())
    assert laptop.check("--only", "laptop", expect=1).having("drift") == {"ssh.include"}
    laptop.repair("--only", "laptop", name="lab")
    assert config.read_text().count("Include") == 1
    assert laptop.resolved("lab")["hostname"] == "node.example.org"


def test_a_name_that_is_the_users_own_alias_is_refused(laptop):
    laptop.write(".ssh/config", f"Include {laptop.write('.ssh/more', 'Host x lab')}\n")
    before = laptop.snapshot(state=True)
    assert "more, line 1" in configure(laptop, expect=2).err
    assert laptop.snapshot(state=True) == before


def test_the_login_is_discovered_through_includes_and_match_lines(laptop, host):
    member = host.add_member("key")
    member.authorize(laptop.make_key("special"))
    laptop.make_key()
    entry = f"Host node\n HostName 127.0.0.1\n User {member.name}\n Port {host.port}\n"
    entry += f" IdentityFile {laptop.home}/.ssh/special\n"
    laptop.write(
        ".ssh/config",
        f"Include {laptop.write('.ssh/more', entry)}\n"
        "Match final all\n  ForwardAgent Yes\nMatch host=*\n RemoteCommand tmux\n",
    )
    run = laptop.setup_with_share(member, host="node", user=None, port=None)
    assert run.results["ssh.key"]["path"].endswith("special")
    assert member.logins() == ["publickey"]


def test_a_linked_config_stays_a_link(laptop):
    target = laptop.write("dotfiles/ssh", "Host other\n")
    (laptop.home / ".ssh").mkdir()
    (laptop.home / ".ssh/config").symlink_to("../dotfiles/ssh")
    configure(laptop)
    assert (laptop.home / ".ssh/config").is_symlink()
    assert target.read_text().startswith("Include ")


def test_a_read_only_config_gets_its_line_by_hand_and_the_rest_goes_on(laptop, member):
    target = laptop.write("store/ssh", "Host other\n", 0o444)
    (laptop.home / ".ssh").mkdir()
    (laptop.home / ".ssh/config").symlink_to(target)

    run = laptop.setup_with_share(member, expect=4)

    assert run.having("waiting") == {"ssh.include"}
    assert target.read_text() == "Host other\n"
    assert member.file(member.folder).is_directory
    target.chmod(0o644)
    target.write_text(run.results["ssh.include"]["next"].splitlines()[-1].strip() + "\nHost other\n")
    target.chmod(0o444)
    laptop.check()


def test_a_broken_config_is_left_alone_with_its_line(laptop):
    config = laptop.write(".ssh/config", "Host other\n  Prot 22\n")
    assert "line 2" in configure(laptop, expect=4).results["ssh.include"]["detail"]
    assert config.read_text() == "Host other\n  Prot 22\n"
