"""The questionnaire, through a real terminal."""

import json

import pytest
from support.host import HOMES, PASSWORD
from support.needs import wait_for
from support.packages import make_repository, offer_packages
from support.terminal import CLEAR_LINE, Terminal

CTRL_C = "\x03"
ON_LAPTOP = {"file": "~/note", "place": "laptop", "content": "2"}
KUBECONFIG = """current-context: a
clusters: [{name: a, cluster: {server: "https://127.0.0.1:1"}}]
users: [{name: a, user: {}}]
contexts: [{name: a, context: {cluster: a, user: a}}]
"""


def log_in(terminal):
    terminal.answer("Trust this key?", "y")
    terminal.answer("password:", PASSWORD)


def broken_words(terminal):
    """The rows that reach the right edge of 80 columns, where the terminal has cut them."""
    return [row for row in terminal.text.splitlines() if len(row) == 80]


def last_preview(terminal):
    terminal.sees("Go ahead?")
    return terminal.text.rpartition("\n\n")[2].splitlines()


def test_a_newcomer_says_where_and_who_logs_in_once_and_chooses_among_what_is_found(laptop, make_laptop, cluster):
    member = cluster.add_user()
    offer_packages(member, labtools="1.0", extra="1.0")
    laptop.start_agent()
    folder = laptop.project("thesis", {"requirements.txt": "labtools\n", "train.py": "import labtools; print('done')"})
    before = laptop.snapshot(state=True)
    terminal = Terminal(laptop, "setup", folder=folder)
    terminal.choose("Another cluster")
    terminal.answer("address of the machine", f"127.0.0.1:{cluster.port}")
    terminal.answer("user name", member.name)
    terminal.answer("call it", CLEAR_LINE + "Big One")
    terminal.answer("lower-case letters", CLEAR_LINE + "big")
    log_in(terminal)
    terminal.sees("The host has the scheduler slurm, GPUs (h100")
    terminal.sees("/mnt/project/def-pi")
    terminal.choose(HOMES)
    terminal.choose("This folder's project")
    assert len(last_preview(terminal)) <= 23 and "ServerAliveInterval" not in terminal.text
    assert len(terminal.questions()) == 6, "with the choice of the site"
    terminal.child.send("c")
    terminal.choose("GPU model")
    terminal.choose("l40s")
    terminal.sees("want to change", times=2)
    terminal.choose("Python packages")
    terminal.answer("Separated by commas", "extra")
    terminal.sees("want to change", times=3)
    terminal.choose("Done")
    terminal.sees("Go ahead?", times=2)
    terminal.child.send("d")
    terminal.sees("Go ahead?", times=3)
    assert f"+   User {member.name}" in terminal.text and "--gpus=l40s:1" in terminal.text
    assert laptop.snapshot(state=True).keys() - before.keys() == {".ssh", ".ssh/labstrap"}, "only the socket's folder"
    terminal.child.send("y\r")
    for prompt in ("Enter passphrase", "same passphrase again", "Enter passphrase for /"):
        terminal.answer(prompt, "open-sesame")

    assert terminal.exit_code() == 0, terminal.text
    card = terminal.text[terminal.text.index("'big' is ready") :]
    assert len(card.splitlines()) <= 23 and PASSWORD not in terminal.text and "no such identity" not in terminal.text
    assert member.logins() == ["password"] and member.file(member.folder).group == "lab"
    assert member.file(f"{member.folder}/synced/thesis/train.py").exists
    assert laptop.run("run", "big", "--", "python", "train.py", cwd=folder).out == "done\n"
    saved = (laptop.home / ".local/state/labstrap/setups/big.json").read_text()
    assert set(json.loads(saved)["inputs"]["given"]) == {"host", "user", "port", "homes", "gpu_type", "packages"}
    assert PASSWORD not in saved and "open-sesame" not in saved
    again = Terminal(laptop, "setup", "big")
    assert again.exit_code() == 0 and "?" not in again.text

    second = make_laptop()
    terminal = Terminal(second, "setup", "generic", "--name", "big")
    terminal.answer("address of the machine", f"ssh -p {cluster.port} {member.name}@127.0.0.1")
    log_in(terminal)
    terminal.answer("Use the same answers here?")
    assert "GPU model for jobs: l40s" in terminal.text
    assert not any("environment" in line for line in last_preview(terminal)), "it is there already"
    terminal.answer("Go ahead?", "n")
    assert terminal.exit_code() == 2 and "--set packages=extra" in terminal.text.replace("\n", "")
    assert second.snapshot(state=True) == {}


@pytest.mark.parametrize(
    ("site", "script", "count"),
    [
        ("haas", ["address>HOST", "GASPAR>USER", "LOGIN", "be kept>", "work with>"], 4),
        ("euler", ["ETH user>USER", "LOGIN", "be kept>", "work with>"], 3),
        ("oasis", ["account yet>USER", "address>HOST", "LOGIN", "research group>", "work with>"], 4),
        ("alliance", ["account yet>USER", "cluster do you>", "LOGIN", "pay for>", "work with>"], 4),
        ("dsmlp", ["account yet>USER", "LOGIN", "work with>", "How many GPUs>\x151", "How large>"], 4),
        ("runai", ["Run:AI cluster>", "GASPAR>USER", "LOGIN", "short name>", "be kept>", "work with>", "image>"], 6),
    ],
)
def test_each_site_asks_six_questions_at_most(laptop, cluster, site, script, count):
    member = cluster.add_user()
    cluster.sh(f"groupadd -f rrg-pi; usermod -aG rrg-pi {member.name}")
    address = f"127.0.0.1:{cluster.port}"
    nowhere = {"kubeconfig": laptop.folder / "kubeconfig", "registry": "127.0.0.1:1", "runai_url": "http://127.0.0.1:1"}
    laptop.profile(KUBECONFIG, "kubeconfig")
    answers = ({} if "address>HOST" in script else {"host": address}) | (nowhere if site == "runai" else {})
    terminal = Terminal(laptop, "setup", site, *(f"--set={key}={value}" for key, value in answers.items()), columns=80)
    for step in script:
        question, _, typed = step.replace(">HOST", f">{address}").replace(">USER", f">{member.name}").partition(">")
        log_in(terminal) if step == "LOGIN" else terminal.answer(question, typed)
    assert len(last_preview(terminal)) <= 23
    assert len(terminal.questions()) == count, terminal.text
    assert site != "euler" or ("accept the use policy" in terminal.prose and "ETH publishes" in terminal.prose)
    assert not broken_words(terminal) and not any(row.endswith(" ...") for row in last_preview(terminal))
    assert "?:" not in terminal.text and "****" not in terminal.text
    terminal.answer("Go ahead?", "n")
    assert terminal.exit_code() == 2 and member.logins() == ["password"]
    assert set(laptop.snapshot(state=True)) <= {".cache"}, "which podman makes when it is asked for its version"


def test_with_no_account_yet_nothing_else_is_asked(laptop):
    terminal = Terminal(laptop, "setup", "alliance", "--set", "host=127.0.0.1:1")
    terminal.answer("Do you have an account yet?")
    assert terminal.exit_code() == 4
    assert "Get a CCDB account" in terminal.text and len(terminal.questions()) == 1
    assert laptop.snapshot(state=True) == {}


def test_a_labs_profile_leaves_the_user_name_and_a_failed_login_is_corrected_at_once(laptop, member):
    laptop.write(".gitconfig", "[user]\nname = Ada Lovelace\nemail = ada@example.org\n")
    answers = f"host: '127.0.0.1:1', homes: {HOMES}, repo: '{make_repository(member)}'"
    laptop.profile(f"name: vision\nextends: haas\nanswers: {{{answers}}}\n")
    terminal = Terminal(laptop, "setup")
    terminal.choose("My lab gave me a profile")
    terminal.answer("path or address", "lab.yaml")
    terminal.answer("No such file", CLEAR_LINE + "lab.yml")
    terminal.answer("GASPAR user name:", "ada@epfl.ch")
    terminal.answer("this is an e-mail address", CLEAR_LINE + member.name)
    terminal.sees("refused the connection")
    terminal.choose("Correct the host")
    terminal.answer("address of the machine", f":{member.host.port}")
    log_in(terminal)
    terminal.sees("Go ahead?")
    terminal.child.send("d")
    terminal.sees("user.name = Ada Lovelace")
    terminal.answer("Go ahead?", "n", times=2)
    assert terminal.exit_code() == 2
    assert f"--set port={member.host.port}" in terminal.text.replace("\n", "")
    assert set(laptop.snapshot(state=True)) == {".gitconfig"}


def test_on_a_host_that_takes_only_keys_the_key_is_made_first_and_the_share_is_asked_for_later(laptop, host):
    member = host.add_member("key")
    terminal = Terminal(laptop, "setup", "haas", *laptop.answer_flags(member))
    terminal.sees("a guess until the login")
    assert "takes no password" in terminal.text
    terminal.answer("Go ahead?")
    terminal.answer("Enter passphrase")
    terminal.answer("same passphrase")
    assert terminal.exit_code() == 4 and not terminal.questions()
    assert (laptop.home / ".ssh/id_ed25519.pub").read_text().split()[1] in terminal.text.replace("\n", "")
    assert "a new password that you choose now" in terminal.prose

    misspelt = laptop.run("setup", "haas", "--dry-run", "--set", "user=other", expect=None)
    assert "is left there" not in misspelt.text, "nothing was made for the first user name"
    member.authorize((laptop.home / ".ssh/id_ed25519.pub").read_text().strip())
    terminal = Terminal(laptop, "setup", "haas", columns=80)
    terminal.choose(HOMES)
    terminal.answer("Go ahead?")
    assert terminal.exit_code() == 0 and len(terminal.questions()) == 1, terminal.text
    assert member.file(".cache").linked_to == f"{member.folder}/.cache"
    assert not broken_words(terminal)

    terminal = Terminal(laptop, "setup")
    terminal.choose("EPFL HaaS: a further setup")
    terminal.answer("call it")
    terminal.sees("address of the machine")
    terminal.child.send(CTRL_C)
    assert terminal.exit_code() == 130 and "haas2" in terminal.text


def test_three_wrong_passwords_are_said_and_ctrl_c_forgets_nothing(laptop, member):
    # A busy laptop's ssh is slow to end, and its last words must not be taken for a message to the person.
    laptop.program("ssh", '#!/bin/sh\n/usr/bin/ssh "$@"; ended=$?\n[ $ended != 255 ] || sleep 0.1\nexit $ended\n')
    call = ("setup", "generic", "--set", "vscode=no")
    terminal = Terminal(laptop, *call, columns=80)
    terminal.answer("address of the machine", f"127.0.0.1:{member.host.port}")
    terminal.answer("user name", member.name)
    terminal.answer("call it", CLEAR_LINE + "big")
    terminal.answer("Trust this key?", "y")
    for attempt in range(3):
        terminal.sees("please try again", times=attempt)
        terminal.sees("password:", times=attempt + 1)
        assert terminal.text.endswith("password:"), "the cursor stands at the prompt"
        terminal.answer("password:", "wrong")
    terminal.sees("What now?")
    assert "the password or the user name may be wrong" in terminal.prose
    assert "strict checking" not in terminal.text and "(publickey" not in terminal.text
    terminal.choose("Try again")
    terminal.answer("password:", PASSWORD, times=4)
    terminal.choose(HOMES)
    terminal.sees("work with?")
    terminal.child.send(CTRL_C)
    assert terminal.exit_code() == 130 and "Your answers are kept" in terminal.text
    assert laptop.snapshot() == {}

    terminal = Terminal(laptop, *call, columns=80)
    terminal.answer("Go on with them?")
    terminal.answer("password:", PASSWORD)
    terminal.choose("Something else")
    assert len(last_preview(terminal)) <= 23 and "Trust this key" not in terminal.text
    terminal.answer("Go ahead?")
    terminal.sees("Enter passphrase")
    terminal.child.send(CTRL_C)
    assert terminal.exit_code() == 130 and "To go on: labstrap setup big" in terminal.text
    assert len(terminal.questions()) == 2 and not broken_words(terminal)
    assert not list(laptop.home.glob(".local/state/labstrap/unfinished/*"))
    laptop.repair(name="big")
    assert member.file(member.folder).exists

    laptop.close_connections()
    laptop.program("ssh", '#!/bin/sh\nexec /usr/bin/ssh -p 1 "$@"\n')
    for command in (["queue", "big"], ["run", "big", "--project", "none", "--", "true"]):
        said = laptop.run(*command, expect=3).text
        assert "refused the connection" in said and "try again" in said and "labstrap setup" not in said


def test_a_preview_that_is_left_open_stops_no_other_setup_and_a_run_at_work_is_waited_for(local):
    gate = local.folder / "gate"
    slow = {"run": f"until [ -e {gate} ]; do sleep 0.05; done; touch ~/done", "creates": "~/done"}
    for name, resources in {"one": [slow], "two": [{"file": "~/two", "content": "2"}]}.items():
        answers = {"host": "local", "python": "none"}
        local.profile(json.dumps({"name": name, "answers": answers, "resources": resources}), f"{name}.yml")
    local.run("setup", "two.yml", "--yes")
    (local.host_home / "two").unlink()
    first = Terminal(local, "setup", "one.yml")
    first.sees("Go ahead?")
    local.repair(name="two")

    local.profile(json.dumps({"name": "two", "answers": answers, "resources": [ON_LAPTOP]}), "two.yml")
    second = Terminal(local, "setup", "two", "--only", "laptop")
    second.sees("Go ahead?")
    assert f"for 'two' (process {second.child.pid}," in local.run("remove", "two", "--yes", expect=2).err
    first.answer("Go ahead?")
    wait_for((local.home / ".local/state/labstrap/lock.holder").exists, "the first run to begin")
    second.answer("Go ahead?")
    second.sees(f"Waiting for another labstrap run for 'one' (process {first.child.pid},")
    gate.touch()
    assert (first.exit_code(), second.exit_code()) == (0, 0), first.text + second.text
    assert (local.home / "note").read_text() == "2"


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
    terminal.sees("address of the machine")
    terminal.child.send(key)
    assert terminal.exit_code() == 130
    assert "Traceback" not in terminal.text
    assert laptop.snapshot(state=True) == {}
