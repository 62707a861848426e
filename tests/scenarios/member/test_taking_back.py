"""undo, remove, dropped resources, and setups that share a laptop."""

import fcntl
import json
import subprocess

import pytest
from support.needs import wait_for

SETTINGS = ".config/Code/User/settings.json"


def apply(laptop, *resources, name="lab", expect=0):
    """Laptop resources only, which need no host."""
    listed = json.dumps([{"place": "laptop"} | resource for resource in resources])
    laptop.profile(f"answers: {{host: local, python: none}}\nresources: {listed}\n", f"{name}.yml")
    return laptop.json("setup", f"{name}.yml", "--yes", expect=expect)


def test_each_undo_goes_one_run_further_back(local):
    file = local.write("a", "theirs", 0o640)
    apply(local, {"file": "~/a", "content": "one"})
    apply(local, {"file": "~/a", "content": "two", "mode": "600"}, {"link": "~/deep/er/link", "to": "a"})
    local.run("undo", "lab", expect=2)
    local.run("undo", "lab", "--dry-run")
    assert file.read_text() == "two"

    local.run("undo", "lab", "--yes")
    assert local.snapshot() == {"a": (0o640, b"one")}
    assert not local.check().having("drift"), "the profile went back too"
    local.run("undo", "lab", "--yes")
    assert local.snapshot() == {"a": (0o640, b"theirs")}
    assert "no run left" in local.run("undo", "lab", "--yes", expect=2).err


def test_what_the_user_wrote_since_stays(local):
    bashrc = local.write(".bashrc", "one\r\n")
    apply(local, {"block": "~/.bashrc", "content": "ours"}, {"file": "~/d/a", "content": "x"}, {"directory": "~/d"})
    bashrc.write_bytes(b"zero\r\n" + bashrc.read_bytes() + b"two\r\n")
    local.write("d/a", "mine now")
    assert local.json("remove", "lab", "--yes").having("warning") == {"file:~/d/a", "directory:~/d"}
    assert bashrc.read_bytes() == b"zero\r\none\r\ntwo\r\n"
    assert (local.home / "d/a").read_text() == "mine now"


def test_remove_reaches_the_beginning_past_the_bounds_on_journal_and_backups(local):
    file = local.write("a", "theirs")
    for number in range(23):
        apply(local, {"file": "~/a", "content": str(number)})
    state = local.home / ".local/state/labstrap"
    assert len(json.loads((state / "setups/lab.json").read_text())["journal"]) == 20
    assert len(list(state.glob("backups/*/*"))) < 23
    assert {path.stat().st_mode & 0o777 for path in state.rglob("*") if path.is_file()} == {0o600}
    local.run("remove", "lab", "--yes")
    assert file.read_text() == "theirs"


def test_a_resource_dropped_from_the_profile_is_offered_for_removal(local):
    kept = {"file": "~/kept", "content": "x"}
    apply(local, kept, {"file": "~/old", "content": "x"})
    local.profile((local.folder / "lab.yml").read_text().replace("~/old", "~/new"))
    offered = local.json("setup", "lab", "--dry-run", expect=1).results["file:~/old"]
    assert (offered["cause"], offered["action"]) == ("profile_changed", "delete the file")
    local.repair(name="lab")
    assert set(local.snapshot()) == {"kept", "new"}
    local.run("undo", "lab", "--yes")
    assert set(local.snapshot()) == {"kept", "old"}
    local.run("remove", "lab", "--yes")
    assert local.snapshot() == {}


def test_a_skipped_resource_is_left_alone(local):
    apply(local, {"file": "~/a", "content": "x", "id": "notes"})
    local.write("a", "mine")
    assert local.repair("--set", "skip=notes", name="lab").having("skipped") == {"notes"}
    local.check()
    assert (local.home / "a").read_text() == "mine"


def test_where_two_setups_disagree_the_later_waits(local):
    apply(local, {"file": "~/a", "content": "first"}, name="one")
    run = apply(local, {"file": "~/a", "content": "second"}, name="two", expect=4)
    assert "'one'" in run.results["file:~/a"]["detail"]
    assert (local.home / "a").read_text() == "first"


@pytest.mark.parametrize("order", [("one", "two"), ("two", "one")])
@pytest.mark.parametrize("has_files", [True, False])
def test_two_setups_share_one_laptop_and_the_last_leaves_it_as_it_was(laptop, host, order, has_files):
    laptop.install_editor()
    (laptop.home / ".vscode/extensions/ms-vscode-remote.remote-ssh-0.9").mkdir(parents=True)
    public_key = laptop.make_key()
    if has_files:
        laptop.write(".ssh/config", "Host other")
        laptop.write(SETTINGS, '{"a": 1}')
        laptop.write(".bashrc", "no newline")
    laptop.profile("extends: haas\nresources: [{block: ~/.bashrc, content: 'true', place: laptop}]\n")
    before = laptop.snapshot()
    members = {name: host.add_member() for name in ("one", "two")}
    for name, member in members.items():
        member.authorize(public_key)
        laptop.setup(member, "lab.yml", "--name", name, vscode="yes")
    assert {name: laptop.ssh(name, "id -un").out.strip() for name in members} == {n: m.name for n, m in members.items()}
    assert [row["name"] for row in json.loads(laptop.json("list").out)["setups"]] == ["one", "two"]

    laptop.run("remove", order[0], "--yes")
    laptop.check()
    assert laptop.ssh(order[1], "true").code == 0
    assert order[0] not in (laptop.home / SETTINGS).read_text()
    laptop.run("remove", order[1], "--yes")
    assert laptop.snapshot() == before


def test_a_host_that_is_gone_keeps_the_setup_until_it_is_forgotten(laptop, own_host):
    member = own_host.add_member()
    laptop.setup_with_share(member, caches="")
    own_host.sh("pkill sshd")
    laptop.json("remove", "haas", "--yes", expect=3)
    assert (laptop.home / ".ssh/labstrap/haas.conf").exists(), "access goes last"
    laptop.run("remove", "haas", "--yes", "--forget")
    assert set(laptop.snapshot()) == {".ssh", ".ssh/id_ed25519", ".ssh/id_ed25519.pub"}
    assert "No setup yet" in laptop.run("list").out


def test_a_new_host_moves_the_setup_and_leaves_the_old_one_alone(laptop, host, own_host):
    old, new = host.add_member(), own_host.add_member(uid=28888)
    laptop.setup_with_share(old, caches="")
    laptop.setup_with_share(new, caches="", host="localhost")
    assert laptop.ssh("haas", "id -un").out == f"{new.name}\n"
    laptop.run("remove", "haas", "--yes")
    assert old.file(old.folder).exists and not new.file(new.folder).exists
    assert not (laptop.home / ".ssh/config").exists()


def test_a_second_run_on_the_laptop_is_refused(local):
    apply(local, {"file": "~/a", "content": "x"})
    with open(local.home / ".local/state/labstrap/lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another labstrap run" in local.run("remove", "lab", "--yes", expect=2).err
        local.check()


def test_a_run_from_another_laptop_is_refused_until_that_one_dies(laptop, member):
    member.authorize(laptop.make_key())
    member.sh("mkdir -p .local/state/labstrap")
    hold = "exec 9>>.local/state/labstrap/host.lock; flock 9; echo held; read -r _"
    other = subprocess.Popen(member.host.argv(hold, member.name), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    wait_for(other.stdout.readline, "the lock")
    before = laptop.snapshot(state=True)
    assert "another labstrap run" in laptop.setup_with_share(member, caches="", expect=2).err
    assert laptop.snapshot(state=True) == before
    other.communicate(b"\n")
    laptop.setup_with_share(member, caches="")


@pytest.mark.parametrize(("content", "cause"), [('{"format": 2}', "newer labstrap"), ('{"format": 1, "na', "damaged")])
def test_a_newer_or_damaged_setup_is_refused_and_not_overwritten(local, content, cause):
    saved = local.write(".local/state/labstrap/setups/lab.json", content)
    assert cause in apply(local, expect=2).err
    assert cause in local.run("check", expect=2).err
    assert saved.read_text() == content


def test_what_one_setup_repaired_or_recorded_stays_for_the_other(laptop, member):
    for name in ("one", "two"):
        laptop.setup(member, "haas", "--name", name)
    (laptop.home / ".ssh/config").write_text("")
    member.sh(": >.ssh/authorized_keys")
    laptop.repair(name="one")
    laptop.run("remove", "one", "--yes")
    laptop.close_connections()
    laptop.nobody_to_prompt()
    assert laptop.ssh("two", "true").code == 0
    laptop.check()


def test_two_setups_of_one_lab_both_follow_its_change(local):
    for name in ("one", "two"):
        apply(local, {"file": "~/a", "content": "old"}, name=name)
    apply(local, {"file": "~/a", "content": "new"}, name="one", expect=4)
    apply(local, {"file": "~/a", "content": "new"}, name="two")
    local.check()


def test_a_mistyped_user_does_not_lose_the_journal(laptop, member):
    laptop.setup(member, git_name="Ada")
    laptop.nobody_to_prompt()
    laptop.repair("--set", "user=typo", expect=4)
    laptop.repair("--set", f"user={member.name}")
    laptop.run("remove", "haas", "--yes")
    assert not member.file(".gitconfig").exists


def test_later_changes_by_the_user_are_not_undone(local):
    (local.home / "d").mkdir()
    (local.home / "d").chmod(0o777)
    kept = [{"directory": "~/d", "mode": "755"}, {"block": "~/rc", "content": "ours"}]
    apply(local, *kept, {"file": "~/old", "content": "x"})
    apply(local, *kept)
    local.write("old", "mine")
    local.run("undo", "lab", "--yes")
    (local.home / "d").chmod(0o700)
    local.write("rc", (local.home / "rc").read_text().replace("ours", "ours\nmine"))
    before = local.snapshot()
    local.run("remove", "lab", "--yes")
    assert local.snapshot() == before


def test_a_resource_that_gets_an_id_is_still_the_same_file(local):
    file = local.write("a", "mine")
    apply(local, {"file": "~/a", "content": "one"})
    apply(local, {"file": "~/a", "content": "two", "id": "conf"})
    local.run("remove", "lab", "--yes")
    assert file.read_text() == "mine"


@pytest.mark.parametrize(
    "resource",
    [{"block": "~/.ssh/config", "content": "ForwardAgnt yes"}, {"file": "~/.bashrc", "content": "if true; then"}],
)
def test_a_profile_cannot_break_a_file_that_has_a_judge(local, resource):
    assert "would reject it" in apply(local, resource, expect=4).text
    assert local.snapshot() == {}


def test_one_damaged_setup_does_not_stop_the_check_of_the_others(local):
    apply(local, {"file": "~/a", "content": "x"})
    local.write(".local/state/labstrap/setups/broken.json", "{")
    assert local.check(expect=3).having("ok") >= {"file:~/a"}
