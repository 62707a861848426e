"""Homes on real kernel NFS, with root squashed and quotas."""

import pytest
from support.admin import PROFILE
from support.nfs import ADDRESS, NfsMachine


@pytest.fixture
def nfs(admin):
    machine = NfsMachine()
    admin.laptop.write(".ssh/config", machine.route)
    admin.laptop.env["LABSTRAP_DEADLINE"] = "60"
    yield machine
    admin.laptop.close_connections()
    machine.destroy()


def mounting(point, source, version):
    return f"machine:\n  mounts:\n    {point}: {{source: '127.0.0.1:{source}', options: 'vers={version},noac'}}\n"


def test_homes_that_only_the_file_servers_admin_can_make(admin, nfs):
    """The accounts' own homes are on the share, so Ansible's temporary files must not be."""
    nfs.sh(
        "mkdir /srv/export/home; install -d -m 700 -o 2001 -g 5000 /srv/export/home/ada; "
        "setquota -u 2001 0 400 0 0 /srv"
    )
    nfs.sh("mount -t nfs -o vers=3,noac 127.0.0.1:/srv/export/home /home")
    admin.profile(mounting("/home", "/srv/export/home", 3), PROFILE.replace("/mnt/lab/home", "/home"))
    admin.roster({"user": "ada", "key": admin.key, "sudo": "yes"}, {"user": "bob", "key": admin.key})
    run = admin.provision(nfs, expect=4)
    assert run.having("waiting") == {"members.bob.home"}
    assert nfs.infra.file("/etc/fstab").contains("/srv/export/home /home nfs")
    assert (nfs.infra.user("ada").uid, nfs.infra.group("vision").gid) == (2001, 5000)
    keys = nfs.infra.file("/srv/export/home/ada/.ssh/authorized_keys")
    assert (keys.uid, keys.mode) == (2001, 0o600) and nfs.infra.run("ls /home/ada").failed

    nfs.sh(run.results["members.bob.home"]["next"].splitlines()[-1])
    # Through sudo, from an account whose home root cannot read.
    assert "members.bob.keys" in admin.provision(nfs, user="ada").changed
    assert nfs.infra.file("/srv/export/home/bob").user == "bob"
    assert nfs.sh("find /srv/export -user nobody -o -name '.ansible*'") == ""

    nfs.sh("runuser -u ada -- sh -c 'head -c 1M /dev/zero >/home/ada/filler' || :")
    before = keys.content
    admin.roster(
        {"user": "ada", "key": admin.laptop.make_key("other"), "sudo": "yes"}, {"user": "bob", "key": admin.key}
    )
    run = admin.repair(expect=1)
    assert run.having("drift") == {"members.ada.keys"} and "quota" in run.results["members.ada.keys"]["detail"]
    assert keys.content == before


def test_a_share_that_the_group_can_write_to(admin, nfs):
    nfs.sh("chgrp 5000 /srv/export; chmod 775 /srv/export; install -d -m 770 -g 5000 /srv/export/home")
    nfs.sh("install -d -m 700 -o 2002 -g 5000 /srv/export/home/bob")
    admin.profile(mounting("/mnt/lab", "/", "4.2"))
    admin.roster({"user": "ada", "key": admin.key}, {"user": "bob", "key": admin.key})
    run = admin.provision(nfs)
    assert run.having("warning") == {"data.datasets", "data.models", "members.access"}
    assert "no POSIX ACLs" in run.results["data.models"]["detail"]
    assert "logs in as root" in run.results["members.access"]["detail"], "the test's own key is in no roster"
    folder, datasets = nfs.infra.file("/srv/export/home/ada"), nfs.infra.file("/srv/export/datasets")
    assert (folder.user, folder.gid, folder.mode, datasets.gid, datasets.mode) == ("ada", 5000, 0o755, 5000, 0o2775)
    assert nfs.infra.mount_point("/mnt/lab").filesystem == "nfs4"
    assert nfs.infra.user("bob").uid == 2002 and nfs.infra.file("/srv/export/home/bob/.conda").user == "bob"

    nfs.sh("rpc.nfsd 0")
    admin.laptop.env["LABSTRAP_DEADLINE"] = "8"
    hung = admin.check(expect=3)
    assert "machine.share" in hung.having("unknown") and hung.results["members.ada.account"]["status"] == "ok"
    assert hung.results["members.ada.account"]["host"] == ADDRESS


def test_doctor_names_a_full_quota_a_stale_mount_and_a_hung_one(admin, nfs):
    laptop = admin.laptop
    nfs.sh(f"""useradd -m -u 2001 -p '*' ada; install -d -o ada /home/ada/.ssh /srv/export/lab /srv/export/lab/ada
        echo '{admin.key}' >/home/ada/.ssh/authorized_keys; mount -t nfs -o vers=3,noac 127.0.0.1:/srv/export/lab /mnt
        runuser -u ada -- sh -c 'head -c 90k /dev/zero >/mnt/ada/data'; setquota -u ada 0 80 0 0 /srv
        rpc.rquotad 2>/dev/null || :""")
    answers = {
        "host": ADDRESS,
        "user": "ada",
        "host_key": nfs.fingerprint,
        "homes": "/mnt",
        "python": "none",
        "vscode": "no",
        "caches": "",
    }
    laptop.run("setup", "haas", "--yes", *(f"--set={key}={value}" for key, value in answers.items()))
    assert laptop.json("doctor", expect=1).having("drift") == {"doctor.quota_bytes"}
    nfs.sh("rm -r /srv/export/lab")
    assert laptop.json("doctor", expect=4).having("waiting") == {"doctor.stale_mount"}
    nfs.sh("rpc.nfsd 0")
    laptop.env["LABSTRAP_DEADLINE"] = "5"
    assert laptop.json("doctor", expect=4).having("waiting") == {"doctor.hung_mount"}
