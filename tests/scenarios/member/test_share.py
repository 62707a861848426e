"""The member's folder on the share, and the caches that move there."""

import re
import subprocess
import time

from support.host import HOMES
from support.needs import need, wait_for


def test_without_the_group_it_waits_and_then_resumes_on_a_new_master(laptop, host):
    member = host.add_member(groups=())

    run = laptop.setup_with_share(member, python="venv", git_name="Ada", expect=4)

    assert run.having("waiting") == {"home.directory"}
    assert f"usermod -aG lab {member.name}" in run.results["home.directory"]["next"]
    assert {run.results[each]["blocked_by"] for each in ("caches.cache", "python.env", "modules.activation")} == {
        "home.directory"
    }
    assert run.results["git.name"]["status"] == "ok"
    host.sh(f"usermod -aG lab {member.name}")
    laptop.repair()
    assert member.file(member.folder).group == "lab"


def test_the_request_to_the_admin_is_one_that_works(laptop, host, member):
    homes = f"/mnt/closed-{member.name}"
    host.sh(f"mkdir -m 755 {homes}")
    request = laptop.setup_with_share(member, homes=homes, expect=4).results["home.directory"]["next"]
    host.sh(request.splitlines()[-1])
    assert "home.directory" not in laptop.repair().changed


def test_nothing_is_created_on_a_bare_mount_point(laptop, host, member):
    host.sh(f"mkdir -m 777 /mnt/bare-{member.name}")
    run = laptop.setup_with_share(member, homes=f"/mnt/bare-{member.name}/home", expect=4)
    assert "may not be mounted" in run.results["home.directory"]["detail"]
    assert member.file(f"/mnt/bare-{member.name}").listdir() == []


def test_an_inherited_setgid_bit_is_kept_and_is_no_drift(laptop, host, member):
    host.sh(f"install -d -m 2770 -g lab /mnt/setgid-{member.name}")
    laptop.setup_with_share(member, homes=f"/mnt/setgid-{member.name}")
    assert member.file(f"/mnt/setgid-{member.name}/{member.name}").mode == 0o2755
    laptop.check()


def test_a_move_without_room_waits_and_touches_nothing(laptop, own_host):
    member = own_host.add_member()
    own_host.sh(f"mount -t tmpfs -o size=1m,mode=777 small {HOMES}")
    member.sh("mkdir .cache; head -c 3000000 /dev/urandom >.cache/big")
    run = laptop.setup_with_share(member, expect=4)
    assert run.having("waiting") == {"caches.cache"}
    assert "needs 3.0 MB" in run.results["caches.cache"]["detail"]
    assert member.file(".cache/big").size == 3000000 and not member.file(".cache").is_symlink


def test_a_move_waits_while_an_editor_server_runs(laptop, member):
    member.sh("mkdir -p .vscode-server/bin; cp /bin/sleep .vscode-server/bin/node")
    pid = member.sh('"$HOME/.vscode-server/bin/node" 600 >/dev/null 2>&1 & echo $!').strip()

    run = laptop.setup_with_share(member, expect=4)

    assert run.having("waiting") == {"caches.vscode-server"}
    assert "Kill VS Code Server" in run.results["caches.vscode-server"]["next"]
    onlooker = member.sh('tail -F "$HOME/.vscode-server/log" >/dev/null 2>&1 & echo $!').strip()
    member.sh(f"kill -9 {pid}")
    laptop.repair()
    member.sh(f"kill {onlooker}")
    assert member.file(f"{member.folder}/.vscode-server/bin/node").exists


def test_a_move_killed_halfway_is_finished_by_the_next_run(laptop, member):
    member.sh("mkdir .cache; cd .cache; seq 60000 | split -l 20 -a 4")
    sums = "cd .cache/; find . -type f | sort | xargs md5sum"
    before = member.sh(sums)
    setup = laptop.start("setup", "haas", "--yes", *laptop.answer_flags(member, homes=HOMES))
    share = member.host.root / member.folder[1:]
    wait_for(lambda: any(share.glob(".labstrap-move-*/copy/x*")), "the copy to begin", 90)
    setup.kill()
    member.host.sh(f"pkill -9 -u {member.name}")
    assert not member.file(".cache").is_symlink, "the kill came too late to test anything"

    laptop.repair()

    assert member.sh(sums) == before
    assert member.file(".cache").is_symlink
    assert member.sh("ls -A | grep -c labstrap || :") == "0\n"


def writing_unseen(member, path):
    """Until its stdin closes. It is root's process, which the member cannot look into."""
    script = f"exec 3>>{member.home}/{path}; echo open; read -r _ || echo last >&3"
    writer = subprocess.Popen(member.host.argv(script), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert writer.stdout.readline() == b"open\n"
    return writer


def test_the_size_is_previewed_and_progress_shown_while_a_writer_is_waited_for(laptop, member):
    member.sh("mkdir .cache; head -c 3000000 /dev/urandom >.cache/big; ln .cache/big .cache/same; touch .cache/log")
    writer = writing_unseen(member, ".cache/log")
    flags = laptop.answer_flags(member, homes=HOMES, caches=".cache")
    setup, said = laptop.start("setup", "haas", "--yes", *flags, stdout=subprocess.PIPE), ""
    try:
        while "log open for writing" not in said and (line := setup.stderr.readline()):
            said += line
    finally:
        writer.communicate()
    said = " ".join((said + "".join(setup.communicate())).split())

    assert setup.returncode == 0, said
    assert f"move it to {member.folder}/.cache (3 MB in 3 files)" in said
    assert f"Moving {member.home}/.cache: waiting, since a program has log open for writing" in said
    assert member.read(f"{member.folder}/.cache/log") == "last\n"
    assert member.sh(f"ls /tmp/labstrap-progress-{member.uid} 2>/dev/null || :") == ""


def test_a_folder_too_large_to_count_gives_a_lower_bound_and_a_moved_one_is_not_counted(laptop, own_host):
    member = own_host.add_member()
    member.write(".cache/file", "data")
    calls = f"{member.home}/counted"
    slow = f"#!/bin/sh\ncase $* in *-xdev*) echo >>{calls}; echo 5000 1 7; exec sleep 100;; esac\n"
    own_host.sh("cat >/usr/local/bin/find; chmod 755 /usr/local/bin/find", stdin=f'{slow}/usr/bin/find "$@"'.encode())
    laptop.env["LABSTRAP_DEADLINE"] = "8"
    run = laptop.run("setup", "haas", "--yes", *laptop.answer_flags(member, homes=HOMES, caches=".cache"))
    assert re.search(r"move it to \S+ \(at least 5 kB in 1 file\)", run.text)
    member.sh(f"rm {calls}")
    laptop.check()
    assert not member.file(calls).exists


def test_remove_takes_an_unfinished_copy_away(laptop, member):
    member.sh("mkdir .cache; echo data >.cache/file; echo closed >.cache/unreadable; chmod 0 .cache/unreadable")
    assert "unreadable" in laptop.setup_with_share(member, caches=".cache", expect=1).results["caches.cache"]["detail"]
    laptop.json("remove", "haas", "--yes")
    assert member.sh(f"find . {HOMES} -user {member.name} -name '*.labstrap-*' 2>/dev/null || :") == ""
    assert member.read(".cache/file") == "data\n"


def test_the_admins_run_gives_the_size_names_a_clash_and_finishes_a_move(admin, make_bare_host):
    node = make_bare_host()
    admin.profile("  caches: [.cache]\n  skip: [machine.packages]\n")
    admin.roster({"user": "ada", "key": admin.key})
    admin.provision(node)
    node.sh("echo theirs >.cache/token; rm .cache; mkdir .cache; echo ours >.cache/token", "ada")

    run = admin.laptop.run(*admin.arguments(node))

    assert "(5 B in 1 file)" in run.text and "kept as token.from-node1" in run.text
    node.sh("mkdir .cache.labstrap-moving; echo late >.cache.labstrap-moving/late", "ada")
    assert admin.check(expect=1).having("drift") == {"members.ada.caches"}
    admin.repair()
    assert node.sh("cat .cache/*; ls -d .cache*", "ada") == "late\ntheirs\nours\n.cache\n"


def test_a_link_of_the_users_own_is_kept(laptop, member):
    member.sh("mkdir elsewhere; ln -s elsewhere .cache")
    assert laptop.setup_with_share(member).having("warning") == {"caches.cache"}
    assert laptop.repair().having("warning") == {"caches.cache"}
    assert member.file(".cache").linked_to == f"{member.home}/elsewhere"


def test_a_hung_mount_is_unknown_and_spoils_nothing_else(laptop, own_host):
    need("/dev/fuse")
    member = own_host.add_member()
    laptop.setup_with_share(member, git_name="Ada")
    member.sh("git config --global user.name Eve")
    # A FUSE mount whose server never answers.
    mount = (
        "exec 3<>/dev/fuse; mount -i -t fuse.hung -o fd=3,rootmode=40000,user_id=0,group_id=0,allow_other hung /mnt/lab"
    )
    server = subprocess.Popen(
        own_host.argv(f"{mount}; echo mounted; read -r _"), stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    try:
        assert server.stdout.readline() == b"mounted\n"
        laptop.env["LABSTRAP_DEADLINE"] = "3"
        began = time.monotonic()
        run = laptop.check(expect=1)
        assert time.monotonic() - began < 12
    finally:
        server.communicate(b"\n")
    assert run.having("unknown") == {"home.directory"}
    assert run.results["caches.cache"]["blocked_by"] == "home.directory"
    assert run.having("drift") == {"git.name"}


def test_a_private_folder_is_not_opened_by_the_default_mode(laptop, member):
    member.sh(f"mkdir -m 700 {member.folder}")
    laptop.setup_with_share(member, caches="")
    assert (member.file(member.folder).mode, member.file(member.folder).group) == (0o700, "lab")


def test_cached_data_is_never_cut_off_from_its_link(laptop, host, member):
    old, new = f"/mnt/old-{member.name}", f"/mnt/new-{member.name}"
    host.sh(f"mkdir -m 777 {old} {new}")
    member.write(".conda/data", "precious")
    laptop.setup_with_share(member, homes=old, caches=".conda")
    assert old in laptop.repair("--set", f"homes={new}", expect=4).results["caches.conda"]["detail"]
    host.sh(f"mount -t tmpfs unmounted {old}")
    assert "not mounted" in laptop.json("remove", "haas", "--yes").results["caches.conda"]["detail"]
    host.sh(f"umount {old}")
    assert member.read(".conda/data") == "precious"


def test_a_git_name_in_the_xdg_file_is_the_users_own_too(laptop, member):
    member.write(".config/git/config", "[user]\nname = My Own\n")
    assert laptop.setup(member, git_name="Lab Name", git_email="a@example.org").having("warning") == {"git.name"}
    assert member.sh("git config user.name") == "My Own\n"
