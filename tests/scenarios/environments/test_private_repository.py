"""A repository behind a real sshd of its own, which knows only the keys that it was given."""

import json
import re

import pytest
from support import packages
from support.terminal import Terminal

from bootstrap.engine.builds.clones import by_ssh


@pytest.fixture
def server(own_host):
    """The account that holds the repository, with its address as `url`."""
    git = own_host.add_member("key")
    path = packages.make_repository(git, **{"requirements.txt": "model\n"}).removeprefix("file://")
    git.url = f"ssh://{git.name}@127.0.0.1:{own_host.port}{path}"
    return git


def test_through_the_agent_to_a_job_with_one_login(laptop, cluster, server, index):
    member = cluster.add_user("key")
    index.offer(member)
    key = laptop.make_key()
    member.authorize(key)
    server.authorize(key)
    laptop.start_agent()
    laptop.execute(["ssh-add", laptop.home / ".ssh/id_ed25519"])
    flags = laptop.answer_flags(member, repo=server.url, python="venv", scheduler="slurm", homes="", packages="")
    terminal = Terminal(
        laptop, "setup", "haas", *flags, "--set=git_name=Ada", "--set=git_email=ada@example.org", "--set=group="
    )
    terminal.answer("Go ahead?")
    terminal.sees(server.host.fingerprint)
    terminal.answer("Trust this key?", "y")
    terminal.answer("for this clone only?", "y")
    terminal.sees("could not be seen before")
    terminal.answer("Go ahead?", times=2)
    assert terminal.exit_code() == 0, terminal.text

    assert json.loads(laptop.json("job", "haas", "--test").out)["job"]["imported"] == ["model"]
    assert cluster.sh(f"find /tmp -maxdepth 1 -name 'labstrap-agent.*' -user {member.name}") == ""
    assert laptop.ssh("haas", "git -C project fetch").code, "the agent is no longer there"
    assert len(member.logins()) == 1


def test_with_no_consent_the_host_gets_a_key_and_the_servers_key_is_verified(laptop, member, server):
    server.authorize(laptop.make_key())
    laptop.start_agent()
    laptop.execute(["ssh-add", laptop.home / ".ssh/id_ed25519"])
    unknown = laptop.setup(member, repo=server.url, expect=4).results["git.repository"]
    assert f"git_host_key={server.host.fingerprint}" in unknown["next"]
    wrong = laptop.repair("--set", f"git_host_key={member.host.fingerprint}", expect=4).results["git.repository"]
    assert "not the expected one" in wrong["detail"] and not member.file(".ssh/known_hosts").exists

    waiting = laptop.repair("--set", f"git_host_key={server.host.fingerprint}", expect=4).results["git.repository"]

    key = re.search(r"ssh-ed25519 \S+", waiting["next"])[0]
    assert server.logins() == [] and "Paste this line" in waiting["next"]
    terminal = Terminal(laptop, "setup", "haas", "--set", "forward_agent=no")
    terminal.answer("Go ahead?")
    terminal.sees("Have you added it?")
    server.authorize(key)
    terminal.answer("Have you added it?")
    assert terminal.exit_code() == 0, terminal.text
    member.sh("git -C project pull -q")


def test_a_profile_can_describe_the_labs_git_server(laptop, member, server):
    about = {"fingerprints": [server.host.fingerprint], "keys_page": "https://git.example.org/keys"}
    profile = laptop.profile(json.dumps({"extends": "haas", "git_hosts": {"127.0.0.1": about}}))
    waiting = laptop.setup(member, profile, repo=server.url, forward_agent="no", expect=4).results["git.repository"]
    assert about["keys_page"] in waiting["next"], "the server's key needed no confirmation"


def test_a_server_that_does_not_answer_is_not_taken_for_a_private_one(laptop, member):
    failed = laptop.setup(member, repo="ssh://git@127.0.0.1:1/lab.git", expect=1).results["git.repository"]
    assert "Check the address" in failed["next"] and "port 1" in failed["detail"]


@pytest.mark.parametrize(
    ("url", "wanted"),
    [
        ("https://example.org/lab/x.git", ("git@example.org:lab/x.git", "git", "example.org", "")),
        ("git@example.org:lab/x", ("git@example.org:lab/x", "git", "example.org", "")),
        ("ssh://example.org:2222/x", ("ssh://example.org:2222/x", "", "example.org", "2222")),
        ("file:///mnt/x", None),
        ("/mnt/a:b", None),
    ],
)
def test_addresses(url, wanted):
    assert by_ssh(url) == wanted
