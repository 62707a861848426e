"""The whole of a new member's first day on HaaS, over real ssh."""

import json
import stat

from support.host import HOMES
from support.packages import make_repository, offer_packages

SETTINGS = ".config/Code/User/settings.json"


def everything(member):
    offer_packages(member)
    git = {"repo": make_repository(member), "git_name": "Ada Lovelace", "git_email": "ada@example.org"}
    return {"homes": HOMES, "group": "lab", "python": "venv", "packages": "labtools", "vscode": "yes", **git}


def test_from_an_empty_home_and_a_password(laptop, member):
    laptop.install_editor()
    laptop.start_agent()
    member.write(".cache/model.bin", "weights")

    run = laptop.run("setup", "haas", "--yes", *laptop.answer_flags(member, **everything(member)), umask=0)

    assert member.logins() == ["password", "publickey"], "one prompt, and one proof of the new key"
    assert len(laptop.prompts()) == 1
    for path, mode in {".ssh": 0o700, ".ssh/config": 0o600, ".ssh/id_ed25519": 0o600, ".ssh/labstrap": 0o700}.items():
        assert stat.S_IMODE((laptop.home / path).stat().st_mode) == mode
    public_key = (laptop.home / ".ssh/id_ed25519.pub").read_text()
    assert laptop.execute(["ssh-add", "-L"]).out == public_key
    assert member.file(".ssh/authorized_keys").content_string == public_key
    assert (member.file(".ssh").mode, member.file(".ssh/authorized_keys").mode) == (0o700, 0o600)
    assert json.loads((laptop.home / SETTINGS).read_text())["remote.SSH.remotePlatform"] == {"haas": "linux"}
    assert (laptop.home / ".vscode/extensions/ms-vscode-remote.remote-ssh-1.0.0").is_dir()
    folder = member.file(member.folder)
    assert (folder.user, folder.group, folder.mode) == (member.name, "lab", 0o755)
    for name in (".cache", ".conda", ".vscode-server"):
        assert member.file(name).is_symlink
        assert member.file(name).linked_to == f"{member.folder}/{name}"
    assert member.file(f"{member.folder}/.cache/model.bin").content_string == "weights"
    assert member.file(f"{member.folder}/project/README").content_string == "hello\n"
    assert member.sh("git config user.name; git config user.email") == "Ada Lovelace\nada@example.org\n"
    for promised in ("'haas' is ready", "ssh haas", "module load work", "labstrap code haas"):
        assert promised in run.text

    laptop.close_connections()
    laptop.nobody_to_prompt()
    command = "module load work && python -c 'import labtools, sys; print(sys.prefix)'"
    for login in (laptop.ssh("haas", command), laptop.ssh("haas", "bash -l", stdin=None, input=command)):
        assert login.out.startswith(f"{member.folder}/envs/"), login
    (laptop.folder / "FOLDER").mkdir()
    (laptop.folder / "FOLDER/file").write_text("data")
    laptop.run(*run.out.split("To copy data there: labstrap ")[1].splitlines()[0].split())
    assert member.file(f"{member.folder}/FOLDER/file").content_string == "data"


def test_a_second_setup_changes_nothing_and_starts_no_ansible(laptop, member):
    laptop.install_editor()
    laptop.setup(member, **everything(member))
    before, sessions = (laptop.snapshot(state=True), member.snapshot()), member.sessions()
    laptop.env["PYTHONPROFILEIMPORTTIME"] = "1"

    again = laptop.json("setup", "haas")

    assert not again.changed
    assert (laptop.snapshot(state=True), member.snapshot()) == before
    assert member.sessions() == sessions + 1
    assert "msgspec" in again.err and "ansible" not in again.err


def test_check_makes_one_round_trip_and_imports_nothing_heavy(laptop, member):
    laptop.install_editor()
    laptop.setup(member, **everything(member))
    before, sessions, logins = (laptop.snapshot(state=True), member.snapshot()), member.sessions(), member.logins()
    laptop.env["PYTHONPROFILEIMPORTTIME"] = "1"

    run = laptop.check()

    assert {each["status"] for each in run.results.values()} == {"ok"}
    assert (member.sessions(), member.logins()) == (sessions + 1, logins)
    assert (laptop.snapshot(state=True), member.snapshot()) == before
    imported = {line.split("|")[-1].strip().split(".")[0] for line in run.err.splitlines()}
    assert "msgspec" in imported
    assert not imported & {"ansible", "ansible_runner", "fabric", "paramiko", "questionary", "rich", "yaml"}


def test_each_thing_broken_by_hand_is_named_and_mended(laptop, member):
    laptop.install_editor()
    laptop.setup(member, **everything(member))
    environment = laptop.check().results["python.env"]["path"]
    on_laptop = {
        "ssh.key": "chmod 644 .ssh/id_ed25519",
        "ssh.sockets": "chmod 755 .ssh/labstrap",
        "ssh.host_entry": "sed -i 's/Port .*/Port 1/' .ssh/labstrap/haas.conf",
        "ssh.include": "sed -i /Include/d .ssh/config",
        "ssh.config_mode": "chmod 666 .ssh/config",
        "ssh.known_host": "rm .ssh/known_hosts",
        "vscode.settings": f"sed -i s/linux/windows/ {SETTINGS}",
        "vscode.extension": "rm -r .vscode/extensions/*",
    }
    on_host = {
        "ssh.authorized_key": ": >.ssh/authorized_keys",
        "ssh.home_mode": "chmod g+w .",
        "ssh.folder_mode": "chmod 777 .ssh",
        "home.directory": f"chmod 777 {member.folder}; chgrp {member.name} {member.folder}",
        "caches.cache": "rm .cache; mkdir .cache; echo new >.cache/since",
        "caches.conda": "ln -sfn /tmp .conda",
        "caches.vscode-server": f"rmdir {member.folder}/.vscode-server",
        "git.repository": f"rm -rf {member.folder}/project",
        "git.name": "git config --global user.name Nobody",
        "git.email": "git config --global --unset user.email",
        "python.env": f"rm -r {environment}/lib/*/site-packages/labtools*",
        "modules.modulefile": "echo 'error(' >>modulefiles/work.lua",
        "modules.shell": "sed -i '/unset -f/d' .bashrc",
        "modules.login": "cp /etc/skel/.profile .",
    }
    broken = set()
    for name, damage in (on_laptop | on_host).items():
        laptop.execute(damage, shell=True, cwd=laptop.home) if name in on_laptop else member.sh(damage)
        broken.add(name)
        assert laptop.check(expect=1).having("drift") == broken

    found = laptop.check(expect=1).results
    assert (found["home.directory"]["cause"], found["git.repository"]["cause"]) == ("edited", "missing")
    assert "mode is 0777, wanted 0755" in found["home.directory"]["detail"]
    assert found["home.directory"]["next"] == "labstrap setup haas"
    assert laptop.repair().changed == broken
    laptop.close_connections()
    laptop.check()
    assert member.file(f"{member.folder}/.cache/since").exists


def test_a_reinstalled_host_gets_everything_back_from_the_share(laptop, own_host):
    member = own_host.add_member()
    member.write(".cache/model.bin", "weights")
    laptop.setup(member, **everything(member))
    member.write(f"{member.folder}/project/thesis.tex", "three years")
    laptop.write(".ssh/known_hosts", (laptop.home / ".ssh/known_hosts").read_text() + f"other {own_host.public_key}\n")
    old_key, old_fingerprint = own_host.public_key, own_host.fingerprint
    own_host.reinstall()
    member = own_host.add_member(uid=member.uid)
    member.write(".cache/model.bin", "other weights")

    assert laptop.check(expect=3).having("unknown") == {"ssh.login"}
    refused = laptop.repair(expect=4).results["ssh.login"]["detail"]
    assert old_fingerprint in refused and own_host.fingerprint in refused
    assert member.logins() == []

    run = laptop.repair("--set", f"host_key={own_host.fingerprint}")

    assert not run.changed & {"python.env", "git.repository", "home.directory"}
    assert set((laptop.home / ".ssh/known_hosts").read_text().splitlines()) == {
        f"other {old_key}",
        f"[127.0.0.1]:{own_host.port} {own_host.public_key}",
    }
    assert member.read(".cache/model.bin") == "weights"
    assert member.read(".cache/model.bin.from-test-node") == "other weights"
    assert member.read(f"{member.folder}/project/thesis.tex") == "three years"
    assert laptop.ssh("haas", "module load work && python -c 'import labtools'").code == 0
    laptop.check()


def test_remove_gives_edited_files_back_byte_for_byte(laptop, member):
    laptop.install_editor()
    laptop.make_key()
    laptop.write(".ssh/config", b"# caf\xe9\r\nHost other\r\n  User me", 0o640)
    laptop.write(".ssh/known_hosts", f"other {member.host.public_key}")
    laptop.write(SETTINGS, '\ufeff{\r\n\t// mine\r\n\t"editor.fontSize": 14, /* big */\r\n}')
    (laptop.home / ".vscode/extensions/ms-vscode-remote.remote-ssh-0.9").mkdir(parents=True)
    member.write(".cache/model.bin", "weights")
    on_laptop, on_host = laptop.snapshot(), {name: member.read(name) for name in (".bashrc", ".profile")}
    laptop.setup(member, **everything(member))
    assert laptop.snapshot() != on_laptop

    run = laptop.json("remove", "haas", "--yes")

    assert laptop.snapshot() == on_laptop
    assert {name: member.read(name) for name in on_host} == on_host
    for gone in (".ssh", ".gitconfig", "modulefiles", ".conda"):
        assert not member.file(gone).exists and not member.file(gone).is_symlink
    assert member.read(".cache/model.bin") == "weights"
    assert run.having("warning") == {"caches.cache", "home.directory", "python.env", "git.repository"}
    assert "no setup" in laptop.run("check", expect=2).err


def test_dry_run_writes_nothing_and_exits_as_check_would(laptop, member):
    flags = laptop.answer_flags(member, homes=HOMES)
    assumed = laptop.run("setup", "haas", "--dry-run", *flags, expect=1)
    assert laptop.snapshot(state=True) == {}
    assert "as for a new account" in assumed.text and "+ Host haas" in assumed.text
    assert member.connections() == 0

    member.authorize(laptop.make_key())
    member.write(".cache/model.bin", "weights")
    before = laptop.snapshot(state=True), member.snapshot()
    seen = laptop.run("setup", "haas", "--dry-run", *flags, expect=1)
    assert f"move it to {member.folder}/.cache" in seen.text
    assert "add --yes" in laptop.run("setup", "haas", *flags, expect=2).err
    assert (laptop.snapshot(state=True), member.snapshot()) == before
    assert not laptop.sockets()
