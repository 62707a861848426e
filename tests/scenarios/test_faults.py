"""A seeded campaign of interruptions. LABSTRAP_CAMPAIGN=N runs each pair of operation and fault at N points."""

import contextlib
import os
import random
import re
import signal

import pytest
from support import campaign, copy_campaign
from support.nfs import NfsMachine
from support.terminal import Terminal

OPERATIONS = {
    "setup": campaign.Setup,
    "provision": campaign.Provision,
    "move": campaign.CacheMove,
    "undo": campaign.Undo,
    "sync": copy_campaign.Sync,
    "push": copy_campaign.Push,
    "pull": copy_campaign.Pull,
    "fold": copy_campaign.Fold,
}
ON_NFS = ("quota", "hung_server")
POINTS = int(os.environ.get("LABSTRAP_CAMPAIGN", "0"))
SHORT = [
    ("setup", "kill"),
    ("move", "dead_master"),
    ("provision", "full_disk"),
    ("undo", "ctrl_c"),
    ("move", "second_run"),
    ("setup", "edit"),
    ("move", "live_writer"),
    ("move", "edit_between"),
    ("setup", "live_writer"),
    ("sync", "host_kill"),
    ("push", "dead_master"),
    ("pull", "kill"),
    ("fold", "host_kill"),
]
LONG = [
    (name, fault, seed)
    for name, operation in OPERATIONS.items()
    for fault in operation.faults
    for seed in range(-(-POINTS // 5) if fault in ON_NFS else min(POINTS, 1) if fault == "edit" else POINTS)
]


@pytest.fixture
def machine(request, laptop):
    if request.node.callspec.params["fault"] not in ON_NFS:
        host = request.getfixturevalue("own_host")
        host.sh("mount -t tmpfs -o size=8m,mode=755 tmpfs /mnt; mount -t tmpfs -o size=8m,mode=755 tmpfs /home")
        yield host
        return
    nfs = NfsMachine()
    nfs.sh("mkdir /srv/export/lab; mount -t nfs -o vers=3,noac,nolock 127.0.0.1:/srv/export/lab /mnt")
    laptop.write(".ssh/config", nfs.route)
    laptop.env["LABSTRAP_DEADLINE"] = "90"
    yield nfs
    laptop.close_connections()
    nfs.destroy()


@contextlib.contextmanager
def striking(fault, operation, running):
    laptop, machine = operation.laptop, operation.machine
    if fault in ("kill", "ctrl_c", "edit_between"):
        running.send_signal(signal.SIGKILL if fault == "kill" else signal.SIGINT)
    elif fault == "dead_master":
        for socket in laptop.sockets():
            said = laptop.execute(["ssh", "-F", os.devnull, "-S", socket, "-O", "check", "any"]).err
            for pid in re.findall(r"pid=(\d+)", said):
                os.kill(int(pid), signal.SIGKILL)
    elif fault == "host_kill":
        machine.sh(f"pkill -9 -u {operation.uid} || :")
    elif fault == "full_disk":
        machine.sh("for disk in /mnt /home; do cat /dev/zero >$disk/.filler || :; done 2>/dev/null")
    elif fault == "second_run":
        assert laptop.run(*operation.argv, expect=None).code in (0, 2)
    elif fault == "quota":
        machine.sh(f"for n in $(seq 0 {campaign.MEMBERS}); do setquota -u $(({operation.uid} + n)) 0 1 0 1 /srv; done")
    elif fault == "hung_server":
        machine.sh("rpc.nfsd 0")
    yield
    if fault == "full_disk":
        machine.sh("rm /mnt/.filler /home/.filler")
    elif fault == "quota":
        machine.sh(f"for n in $(seq 0 {campaign.MEMBERS}); do setquota -u $(({operation.uid} + n)) 0 0 0 0 /srv; done")
    elif fault == "hung_server":
        machine.sh("rpc.nfsd 4")


def until(condition):
    return f"try=0; until {condition}; do [ $((try += 1)) -lt 20000 ] || exit 1; done"


def edit_after_the_preview(operation):
    terminal = Terminal(operation.laptop, *operation.argv[:-1])
    terminal.sees("Go ahead?")
    home = f"/home/{operation.user}"
    paths = {
        campaign.CacheMove: [f"{home}/.cache/d/late"],
        campaign.Provision: [f"{home}x0/.ssh/authorized_keys"],
    }.get(type(operation), [f"{operation.folder}/f1", f"{operation.folder}/b1"])
    for path in paths:
        operation.machine.sh(f"echo '# late edit' >>{path}; chown {operation.uid} {path}")
    terminal.answer("Go ahead?")
    code = terminal.exit_code()
    assert code in (0, 1), terminal.text
    for path in paths:
        operation.machine.sh(f"grep -q 'late edit' {path}")
    return f"exit {code}"


@pytest.mark.timeout(1800)
@pytest.mark.parametrize(("name", "fault", "seed"), LONG or [(*pair, 1) for pair in SHORT])
def test_no_fault_does_harm(laptop, machine, name, fault, seed, record_property):
    chance = random.Random(f"{name} {fault} {seed}")
    machine.sh(f"install -d -m 1777 {machine.on_server('/mnt/home')}")
    operation = OPERATIONS[name](laptop, machine, "/mnt/home", "ada", 2001)
    operation.prepare()
    if fault == "edit":
        record_property("fault", (fault, edit_after_the_preview(operation)))
        laptop.run(*operation.argv, expect=0 if operation.check else None)
        return
    running = laptop.start(*operation.argv)
    # Most of a run's time is spent before the first write, so most points are set by its progress.
    if seed % 3 == 2:
        point = f"sleep {chance.uniform(0.2, 4):.2f}"
    elif fault == "live_writer":
        point = f"{until(operation.first_write())}; sleep {chance.uniform(0, 0.05):.3f}"
    else:
        point = until(operation.mark(chance.uniform(0.02, 0.98)))
    if fault == "live_writer":
        machine.sh(operation.live_writer(point))
    else:
        # The work on the host would go on for a moment, and be done. This host runs no other Python.
        stop = "; kill -9 $(pgrep -f ^/usr/bin/python) || :" if fault == "edit_between" else ""
        machine.sh(point + stop)
    was_running = running.poll() is None
    with striking(fault, operation, running):
        assert running.wait(1500) != 70
        record_property("fault", (fault, f"exit {running.returncode}" if was_running else "had ended"))
        operation.assert_whole()
    campaign.assert_nothing_lingers(operation)
    operation.assert_whole()
    if fault == "edit_between":
        operation.edit_between()
    again = laptop.run(*operation.argv, expect=0 if operation.check else None)
    assert again.code == 0 or "no run left" in again.text, again
    operation.assert_done()
    if fault == "live_writer":
        operation.assert_live_writes_stayed()
    elif fault == "edit_between":
        operation.assert_edits_stayed()
    if operation.check:
        laptop.run(*operation.check)
