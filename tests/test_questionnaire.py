"""The questionnaire, through a real terminal."""

import json

import pytest
from support.host import HOMES, PASSWORD
from support.packages import make_repository
from support.terminal import CLEAR_LINE, Terminal


def test_a_newcomer_answers_reviews_confirms_and_logs_in_once(laptop, member):
    laptop.start_agent()
    terminal = Terminal(laptop, "setup")
    terminal.choose("EPFL HaaS")
    terminal.answer("Host name:", "iccluster042")
    terminal.answer("write the whole name", CLEAR_LINE + "127.0.0.1")
    terminal.answer("GASPAR user name:", "ada@epfl.ch")
    terminal.answer("this is an e-mail address", CLEAR_LINE + "mistyped")
    terminal.answer("Shared folder", HOMES)
    terminal.answer("Unix group:", "lab")
    terminal.choose("none")
    terminal.answer("Git repository")
    terminal.answer("Set up VS Code", "n")
    terminal.sees("All correct")
    terminal.choose("user  ")
    terminal.answer("GASPAR user name:", CLEAR_LINE + member.name, times=2)
    terminal.sees("Review.", times=2)
    terminal.choose("Other settings")
    terminal.choose("port  ")
    terminal.answer("ssh port:", CLEAR_LINE + str(member.host.port))
    terminal.sees("Review.", times=3)
    terminal.choose("All correct")
    terminal.sees("Go ahead?")
    assert f"+   User {member.name}" in terminal.text
    assert laptop.snapshot(state=True) == {}
    terminal.answer("Go ahead?", "y")
    terminal.answer("Enter passphrase", "open-sesame")
    terminal.answer("same passphrase again", "open-sesame")
    terminal.answer("Enter passphrase for /", "open-sesame")
    terminal.sees(member.host.fingerprint)
    terminal.answer("Trust this key?", "y")
    terminal.answer("password:", PASSWORD)

    assert terminal.exit_code() == 0, terminal.text
    assert "'haas' is ready" in terminal.text and PASSWORD not in terminal.text
    assert member.logins() == ["password", "publickey"]
    assert member.file(member.folder).group == "lab"
    assert laptop.execute(["ssh-keygen", "-y", "-P", "", "-f", laptop.home / ".ssh/id_ed25519"]).code != 0
    saved = (laptop.home / ".local/state/labstrap/setups/haas.json").read_text()
    assert set(json.loads(saved)["inputs"]["given"]) == {"host", "user", "port", "homes", "group", "python", "vscode"}
    assert PASSWORD not in saved and "open-sesame" not in saved

    again = Terminal(laptop, "setup", "haas")
    assert again.exit_code() == 0
    assert "?" not in again.text


def test_a_complete_lab_profile_leaves_five_questions_at_most(laptop, member):
    answers = f"host: 127.0.0.1, homes: {HOMES}, repo: '{make_repository(member)}'"
    laptop.profile(f"name: vision\nextends: haas\nanswers: {{{answers}}}\n")
    terminal = Terminal(laptop, "setup")
    terminal.choose("My lab gave me a profile")
    terminal.answer("path or address", "lab.yaml")
    terminal.answer("No such file", CLEAR_LINE + "lab.yml")
    terminal.answer("GASPAR user name:", member.name)
    terminal.answer("Your name", "Ada Lovelace")
    terminal.answer("e-mail address,", "ada@example.org")
    terminal.answer("Set up VS Code")
    terminal.choose("All correct")
    terminal.answer("Go ahead?", "n")
    assert terminal.exit_code() == 2
    assert "--set 'git_name=Ada Lovelace'" in terminal.text.replace("\n", "")
    assert laptop.snapshot(state=True) == {}


def test_a_changed_host_key_shows_both_fingerprints_and_is_replaced_on_confirmation(laptop, member):
    member.authorize(laptop.make_key())
    stale = " ".join(laptop.make_key("stale").split()[:2])
    fingerprint = laptop.execute(["ssh-keygen", "-lf", laptop.home / ".ssh/stale.pub"]).out.split()[1]
    known_hosts = laptop.write(".ssh/known_hosts", f"other,[127.0.0.1]:{member.host.port} {stale}\n")
    terminal = Terminal(laptop, "setup", "haas", "--yes", *laptop.answer_flags(member, host_key=None))
    terminal.sees("Replace the old key")
    assert fingerprint in terminal.text and member.host.fingerprint in terminal.text
    terminal.answer("Replace the old key", "y")
    assert terminal.exit_code() == 0, terminal.text
    assert known_hosts.read_text() == f"other {stale}\n[127.0.0.1]:{member.host.port} {member.host.public_key}\n"


@pytest.mark.parametrize("key", ["\x03", "\x04"])
def test_ctrl_c_and_ctrl_d_stop_with_nothing_changed(laptop, key):
    terminal = Terminal(laptop, "setup", "haas")
    terminal.sees("Host name:")
    terminal.child.send(key)
    assert terminal.exit_code() == 130
    assert "Traceback" not in terminal.text
    assert laptop.snapshot(state=True) == {}
