"""Machines that were kept by hand are described, brought into agreement, and made again."""

import csv
import subprocess
import sys

import pytest
from support.admin import document, log_in
from support.needs import ROOT
from support.nfs import ADDRESS, NfsMachine


def by_hand(ids, key, gid):
    """A script that makes accounts as admins do, each with a group of its own."""
    accounts = "".join(
        f"""useradd -m -l -s /bin/bash -u {uid} -c '{user.title()},,,' -G vision {user}
        runuser -u {user} -- sh -c "umask 077; mkdir ~/.ssh; echo '{key}' >~/.ssh/authorized_keys; echo {user} >~/mine"
        """
        for user, uid in ids.items()
    )
    # A test host begins with this machine's accounts.
    clearing = "awk -F: '$3 >= 1000 && $3 < 65534 { print $1 }' /etc/passwd | xargs -rn1 userdel"
    return f"{clearing}\ngroupadd -g {gid} vision\n{accounts}"


def test_one_machine_is_described_so_that_check_passes_and_is_not_changed(admin, make_bare_host):
    node, laptop = make_bare_host(), admin.laptop
    node.let_root_in(admin.key)
    node.sh(f"""{by_hand({"ada": 3101, "bob": 3102}, admin.key, 3500)}
        useradd -l -M -u 64030 -s /usr/sbin/nologin batch-daemon
        groupadd -g 3600 thesis; usermod -aG thesis,sudo ada; usermod -e 2099-01-31 -s /bin/sh bob
        echo '%vision ALL=(root) NOPASSWD: /usr/bin/id' >/etc/sudoers.d/reset; chmod 440 /etc/sudoers.d/reset
        echo 'from="192.0.2.1" {laptop.make_key("limited")}' >>/home/bob/.ssh/authorized_keys
        install -d -m 700 -o ada /mnt/lab/home/ada""")
    listing = "find /etc /home /root /mnt /var/lib -newer /run/before ! -type d"
    node.sh("touch /run/before")
    hosts = [node.address(), "lab", "--set", f"host_key={node.fingerprint}", "--set", "homes=/mnt/lab/home"]
    before = laptop.snapshot(state=True)
    said = laptop.run("adopt", *hosts).text
    assert "with 1 machine and 2 members" in said and "Left out for bob: SHA256:" in said
    assert node.sh(listing) == "" and laptop.snapshot(state=True) == before
    with open(laptop.folder / "lab/members.csv") as roster:
        assert [[value for value in row.values() if value] for row in csv.DictReader(roster)] == [
            ["ada", "Ada", "3101", "ada thesis", "yes", admin.key],
            ["bob", "Bob", "3102", "bob", "/bin/sh", "2099-01-31", admin.key],
        ]
    assert laptop.json("check", "lab/lab.yml").having("warning") == {"members.roster"}
    assert "not an empty folder" in laptop.run("adopt", *hosts, expect=2).text
    down = laptop.run("adopt", node.address(), "ssh://root@127.0.0.1:1", "other", *hosts[2:], expect=3).text
    assert "127.0.0.1:1" in down and not (laptop.folder / "other").exists()

    laptop.run("provision", "lab/lab.yml", "--yes")
    assert log_in(laptop, node, "bob", "sudo -n id -u").out == "0\n"
    assert node.sh("getent passwd ada; stat -c %G%a /mnt/lab/home/ada").split(":")[4::2] == [
        "Ada,,,",
        "/bin/bash\nroot700\n",
    ]


@pytest.fixture
def pair(admin):
    first = NfsMachine()
    second = NfsMachine(beside=first)
    admin.laptop.write(".ssh/config", first.route + second.route)
    admin.laptop.env["LABSTRAP_DEADLINE"] = "90"
    yield first, second
    admin.laptop.close_connections()
    second.destroy()
    first.destroy()


def test_two_hosts_with_swapped_uids_are_adopted_renumbered_and_made_again(admin, pair):
    (first, second), laptop = pair, admin.laptop
    first.sh("""install -d -m 775 -g 3500 /srv/export/home; cd /srv/export/home
        install -d -m 770 -o 3101 -g 3500 ada; install -d -m 700 -o 3102 -g 3500 bob""")
    for machine, ids in zip(pair, ({"ada": 3101, "bob": 3102}, {"bob": 3101, "ada": 3102}), strict=True):
        machine.let_root_in(admin.key)
        machine.sh(f"""{by_hand(ids, admin.key, 3500)}
            echo '{ADDRESS}:/srv/export /mnt/lab nfs vers=3,noac,nolock 0 0' >>/etc/fstab
            mkdir /mnt/lab; mount /mnt/lab""")
    first.sh("runuser -u bob -- sh -c 'umask 077; echo secret >/mnt/lab/home/bob/diary'")
    assert second.sh("runuser -u ada -- sh -c 'cd /mnt/lab/home; touch ada/from-second; cat bob/diary'") == "secret\n"

    keys = [f"--set=host_key={machine.fingerprint}" for machine in pair]
    run = laptop.json("adopt", *(machine.address() for machine in pair), "lab", *keys, expect=4)
    assert [each["status"] for each in document(run)["hosts"]] == ["warning", "waiting"]
    assert (
        "ada has bob's uid 3102 here, and so can read and change bob's shared files"
        in run.results["members.ids"]["detail"]
    )

    run = laptop.json("provision", "lab/lab.yml", "--yes", "--renumber", expect=4)
    assert run.having("waiting") == {"members.ids"}, "root is squashed, and one file on the share has her earlier uid"
    first.sh(run.results["members.ids"]["next"].partition("\n")[2])
    laptop.run("provision", "lab/lab.yml", "--yes")
    owners = "id -u ada; id -g ada; stat -c %U:%G /home/ada/mine /home/bob/mine"
    assert first.sh(owners) == second.sh(owners) == "3101\n3101\nada:ada\nbob:bob\n"

    inventory = laptop.folder / "lab/hosts.ini"
    laptop.close_connections()
    for machine in (second, first):
        earlier = machine.fingerprint
        machine.reinstall()
        machine.let_root_in(admin.key)
        inventory.write_text(inventory.read_text().replace(earlier, machine.fingerprint))
    subprocess.run(["rm", "-r", laptop.home / ".local"], check=True)
    laptop.run("provision", "lab/lab.yml", "--yes")
    for machine in pair:
        as_member = ["ssh", "-F", laptop.home / ".ssh/config", f"-oUserKnownHostsFile={laptop.home}/.ssh/known_hosts"]
        as_member += ["-i", laptop.home / ".ssh/id_ed25519", "-oBatchMode=yes"]
        for user, file in (("ada", "from-second"), ("bob", "diary")):
            look = f"stat -c %U:%G /mnt/lab/home/{user}/{file}; cat /mnt/lab/home/bob/diary"
            said = laptop.execute([*as_member, machine.address(user), look]).out.split()
            assert said == [f"{user}:{user}", *["secret"] * (user == "bob")]


# It is killed at the given step of a swap, on one folder in the place of the machine's disks.
SWAP = """import itertools, os, pwd, sys
from bootstrap.writer.admin import accounts, renumbering
steps, usual = itertools.count(1), accounts.Accounts.run
def step():
    if next(steps) == int(sys.argv[1]):
        os._exit(9)
accounts.Accounts.run = lambda *arguments: (usual(*arguments), step())
renumbering.own_disks = lambda shares: (["/srv/disk"], set())
ada, bob = (pwd.getpwnam(user).pw_uid for user in ("ada", "bob"))
moves = [[kind, *move] for kind in ("uid", "gid") for move in (("ada", ada, bob), ("bob", bob, ada))]
renumbering.Renumbering({"moves": moves, "reserved": [], "shares": []}, step, len).run()"""


def test_a_swap_that_is_killed_at_any_step_is_finished_by_the_next_run(own_host):
    own_host.sh("""useradd -l -m -u 3101 ada; useradd -l -m -u 3102 bob; mkdir /srv/disk; cd /srv/disk
        install -m 4755 -o ada -g bob /dev/null tool; install -d -o bob -g bob data; setfacl -m u:ada:r,d:g:ada:rx data
        ln -s /etc/hostname link; chown -h ada link""")
    state = "getent passwd ada bob | cut -d: -f1,6; id -gn ada; cd /srv/disk\n"
    state += "stat -c '%n %U:%G %a' * /etc/hostname; getfacl data"
    before, swap = own_host.sh(state), f'PYTHONPATH={ROOT} {sys.executable} -c "$(cat /srv/swap.py)"'
    own_host.sh("cat >/srv/swap.py", stdin=SWAP.encode())
    for number, step in enumerate((1, 2, 5, 8, 10, 11, 14, 18), 1):
        assert own_host.sh(f"{swap} {step} || echo $?; {swap} 0; id -u ada") == f"9\n{3101 + number % 2}\n"
        assert own_host.sh(state) == before, step
