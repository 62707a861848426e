"""A machine with real kernel NFS, root squash and quotas: User-Mode Linux, in a network namespace of its own."""

import os
import shutil
import subprocess
from pathlib import Path

import testinfra

from support.needs import SYSTEM_PATH, need, need_root, new_folder, wait_for

ADDRESS = "10.231.0.2"
_BOOT = """ip link set lo up; ip tuntap add tap0 mode tap; ip address add 10.231.0.1/24 dev tap0; ip link set tap0 up
# The guest drops frames that the kernel has merged.
ip link set tap0 gso_max_segs 1
exec linux.uml mem=1G uml_dir="$0" root=/dev/root rootfstype=hostfs ro init="$0/init" DIR="$0" ubd0="$0/disk" \
  vec0:transport=tap,ifname=tap0 con=null con0=null,fd:1"""


class NfsMachine:
    hostname, port, own_shells = ADDRESS, 22, 1

    def __init__(self):
        need_root()
        need("linux.uml", "rpc.nfsd", "setquota", "nc", "ip", "mkfs.ext4")
        self.folder = folder = new_folder("lsn-")
        env = {"PATH": SYSTEM_PATH}
        shutil.copy(Path(__file__).with_name("nfs.sh"), folder / "init")
        prepare = "chmod +x init; truncate -s 256M disk; mkfs.ext4 -q -O quota disk\n"
        prepare += "for name in key hostkey; do ssh-keygen -q -t ed25519 -N '' -f $name; done"
        subprocess.run(["sh", "-ec", prepare], cwd=folder, env=env, check=True)
        with open(folder / "log", "w") as log:
            self._process = subprocess.Popen(
                ["unshare", "--net", "--pid", "--fork", "--kill-child", "sh", "-ec", _BOOT, folder],
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        own = os.readlink("/proc/self/ns/net")
        wait_for(lambda: os.readlink(f"/proc/{self._process.pid}/ns/net") != own, "the network namespace")
        (folder / "known_hosts").write_text(f"{ADDRESS} {(folder / 'hostkey.pub').read_text()}")
        self.route = f"Host {ADDRESS}\n  ProxyCommand nsenter -t {self._process.pid} -n nc %h %p\n"
        options = (
            f"  User root\n  IdentityFile {folder}/key\n  UserKnownHostsFile {folder}/known_hosts\n  BatchMode yes\n"
        )
        (folder / "config").write_text(f"{self.route}{options}  ConnectTimeout 5\n")
        self.infra = testinfra.get_host(
            f"ssh://{ADDRESS}", ssh_config=str(folder / "config"), controlpersist=0, timeout=20
        )
        wait_for(lambda: self._ssh("true").returncode == 0, "the guest", 90)
        self.fingerprint = subprocess.check_output(["ssh-keygen", "-lf", folder / "hostkey.pub"], text=True).split()[1]

    def destroy(self):
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self.folder)

    def sh(self, script):
        done = self._ssh(f"set -e; export PATH={SYSTEM_PATH}\n{script}")
        assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
        return done.stdout

    def on_server(self, path):
        return path.replace("/mnt", "/srv/export/lab", 1)

    def let_root_in(self, public_key):
        self.sh(f"echo '{public_key}' >>/root/.ssh/authorized_keys")

    def address(self, user="root"):
        return f"{user}@{ADDRESS}"

    def _ssh(self, script):
        argv = ["ssh", "-F", self.folder / "config", ADDRESS, "sh -s"]
        return subprocess.run(argv, input=script, capture_output=True, text=True, timeout=120)
